//! What a change does to the rows, counted on all of them, as a person who scores both texts would find.

use std::rc::Rc;

use super::hypothesis::Hypothesis;
use super::objective::Objective;
use crate::evaluate::{Estimate, wilson_interval};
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
    /// How often searches on other parts of the rows made it too, if there were any.
    pub folds: Option<FoldSupport>,
}

/// How many more rows get a class that is rare or that the goal favours. Fewer are negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Catches {
    /// Those that have it.
    pub caught: isize,
    /// Those that do not.
    pub false_alarms: isize,
    /// How many rows have it in all.
    pub class_rows: usize,
}

/// How many folds found an edit: one of the same kind, in the same place, that differs at most in its constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FoldSupport {
    /// Those that did.
    pub found: usize,
    /// All the folds.
    pub of: usize,
}

impl ChangeEvidence {
    pub(crate) fn moves_no_row(&self) -> bool {
        self.fixes + self.breaks + self.spares + self.misanswers == 0
    }

    /// Of the rows that it makes right or wrong, the share that it makes right, with Wilson's 95% interval.
    pub fn share_right(&self) -> Option<Estimate> {
        share(self.fixes + self.spares, self.breaks + self.misanswers)
    }
}

impl Catches {
    /// Of the rows that get the class or lose it, the share that have it, with Wilson's 95% interval. There is none
    /// if the catches and the false alarms go opposite ways.
    pub fn share_of_class(&self) -> Option<Estimate> {
        let is_one_way = self.caught.signum() * self.false_alarms.signum() >= 0;
        share(self.caught.unsigned_abs(), self.false_alarms.unsigned_abs()).filter(|_| is_one_way)
    }
}

fn share(hits: usize, others: usize) -> Option<Estimate> {
    let (rows, (low, high)) = (hits + others, wilson_interval(hits, hits + others));
    (rows > 0).then(|| Estimate { value: hits as f64 / rows as f64, low, high })
}

/// The rows that get an answer, and those of them whose answer is their label.
pub(crate) struct Correctness {
    pub right: RowSet,
    answered: RowSet,
    /// Those of the objective's watched classes, counted from none.
    catches: Option<Catches>,
}

impl Correctness {
    pub fn of(hypothesis: &Hypothesis) -> Correctness {
        Correctness::under(hypothesis, &hypothesis.draft.truths)
    }

    pub fn under(Hypothesis { draft, objective, .. }: &Hypothesis, truths: &[Rc<Truths>]) -> Correctness {
        let (right, Truths { holds: all, fails: none }) =
            (draft.answered_within(truths, |class| &objective.labelled[class]), draft.uniform(true));
        let catches = (!objective.watched.is_empty()).then(|| {
            let is_watched = |class: usize| objective.watched.iter().any(|&it| usize::from(it) == class);
            let given = draft.answered_within(truths, |class| if is_watched(class) { &all } else { &none });
            let class_rows = objective.watched.iter().map(|&it| objective.labelled[usize::from(it)].count()).sum();
            let caught = given.count_shared(&right) as isize;
            Catches { caught, false_alarms: given.count() as isize - caught, class_rows }
        });
        Correctness { right, answered: draft.answered_within(truths, |_| &all), catches }
    }

    /// How many more rows it has right than another, where each class has a weight.
    pub fn gain(&self, other: &Correctness, objective: &Objective, weights: &[f64]) -> f64 {
        let more = |rows| objective.weights.shared(&self.right, rows) - objective.weights.shared(&other.right, rows);
        objective.labelled.iter().zip(weights).map(|(rows, weight)| weight * more(rows)).sum()
    }

    pub fn evidence(&self, without: &Correctness, written: &Correctness) -> ChangeEvidence {
        let won = self.right.without(&without.right);
        ChangeEvidence {
            fixes: won.without(&written.right).count(),
            breaks: without.right.without(&self.right).count(),
            misanswers: self.answered.without(&self.right).without(&without.answered).count(),
            spares: won.count_shared(&written.right),
            catches: self.catches.zip(without.catches).map(|(with, without)| Catches {
                caught: with.caught - without.caught,
                false_alarms: with.false_alarms - without.false_alarms,
                ..with
            }),
            folds: None,
        }
    }
}
