//! What a change does to the rows, counted on all of them, as a person who scores both texts would find.

use std::rc::Rc;

use super::hypothesis::Hypothesis;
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
}

impl ChangeEvidence {
    /// A clause to go after the fixes and breaks, or nothing.
    pub(crate) fn misanswers_wording(&self) -> String {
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
}

impl Correctness {
    pub fn of(hypothesis: &Hypothesis) -> Correctness {
        Correctness::under(hypothesis, &hypothesis.draft.truths)
    }

    pub fn under(Hypothesis { draft, objective, .. }: &Hypothesis, truths: &[Rc<Truths>]) -> Correctness {
        let (right, all) = (draft.answered_within(truths, |class| &objective.labelled[class]), draft.uniform(true));
        Correctness { right, answered: draft.answered_within(truths, |_| &all.holds) }
    }

    pub fn evidence(&self, without: &Correctness, written: &Correctness) -> ChangeEvidence {
        let won = self.right.without(&without.right);
        ChangeEvidence {
            fixes: won.without(&written.right).count(),
            breaks: without.right.without(&self.right).count(),
            misanswers: self.answered.without(&self.right).without(&without.answered).count(),
            spares: won.count_shared(&written.right),
        }
    }
}
