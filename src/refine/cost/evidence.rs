//! What a change does to the rows, counted on all of them, as a person who scores both texts would find.

use std::rc::Rc;

use super::hypothesis::Hypothesis;
use super::objective::given;
use crate::model::symbolic::{RowSet, Truths};

/// Compares a theory that has a change with the same theory without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChangeEvidence {
    /// The errors of the theory as it was written that it makes right.
    pub fixes: usize,
    /// The rows that it makes wrong, and that were right.
    pub breaks: usize,
    /// The rows that it makes wrong, and that had no answer.
    pub misanswers: usize,
    /// The rows that were right as written, and that the other changes would break without it.
    pub spares: usize,
    /// What it does for the classes that are rare or that the goal favours, if there are any.
    pub catches: Option<Catches>,
}

/// How many more rows get a class that is rare or that the goal favours. Fewer are negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Catches {
    /// Those that have it.
    pub caught: isize,
    /// Those that do not.
    pub false_alarms: isize,
}

impl ChangeEvidence {
    /// A clause to go after the fixes and breaks, or nothing.
    pub(crate) fn further_wording(&self) -> String {
        let more = |rows: isize, one: &str, several: &str| match rows {
            0 => format!("the same {several}"),
            _ => {
                let (size, way) = (rows.abs(), if rows > 0 { "more" } else { "fewer" });
                format!("{size} {way} {}", if size == 1 { one } else { several })
            }
        };
        let catches = self.catches.map(|Catches { caught, false_alarms }| {
            format!(" ({}, {})", more(caught, "catch", "catches"), more(false_alarms, "false alarm", "false alarms"))
        });
        catches.unwrap_or_default() + &self.misanswers_wording()
    }

    fn misanswers_wording(&self) -> String {
        match self.misanswers {
            0 => String::new(),
            1 => "; 1 unanswered row becomes wrong".to_owned(),
            rows => format!("; {rows} unanswered rows become wrong"),
        }
    }
}

/// The rows that get an answer, and those of them whose answer is their label.
pub(crate) struct Correctness {
    pub right: RowSet,
    answered: RowSet,
    /// The catches and false alarms of the objective's watched classes.
    watched: Option<[isize; 2]>,
}

impl Correctness {
    pub fn of(hypothesis: &Hypothesis) -> Correctness {
        Correctness::under(hypothesis, &hypothesis.draft.truths)
    }

    pub fn under(Hypothesis { draft, objective, .. }: &Hypothesis, truths: &[Rc<Truths>]) -> Correctness {
        let (right, all) = (draft.answered_within(truths, |class| &objective.labelled[class]), draft.uniform(true));
        let given = (!objective.watched.is_empty()).then(|| given(draft, truths, &objective.watched));
        let watched = given.map(|given| [given.and(&right), given.without(&right)].map(|rows| rows.count() as isize));
        Correctness { right, answered: draft.answered_within(truths, |_| &all.holds), watched }
    }

    pub fn evidence(&self, without: &Correctness, written: &Correctness) -> ChangeEvidence {
        let won = self.right.without(&without.right);
        ChangeEvidence {
            fixes: won.without(&written.right).count(),
            breaks: without.right.without(&self.right).count(),
            misanswers: self.answered.without(&self.right).without(&without.answered).count(),
            spares: won.count_shared(&written.right),
            catches: (self.watched.zip(without.watched))
                .map(|(with, without)| Catches { caught: with[0] - without[0], false_alarms: with[1] - without[1] }),
        }
    }
}
