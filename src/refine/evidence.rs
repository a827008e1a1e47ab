//! What a change does to the rows, counted on all of them, as a person who scores both texts would find.

use std::rc::Rc;

use super::draft::Draft;
use crate::symbolic::{RowSet, Truths};

/// Compares a theory that has a change with the same theory without it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Evidence {
    /// The errors of the theory as it was written that it makes right.
    pub fixes: usize,
    /// The rows that it makes wrong, and that were right.
    pub breaks: usize,
    /// The rows that it makes wrong, and that had no answer.
    pub misanswers: usize,
    /// The rows that were right as written, and that the other changes would break without it.
    pub spares: usize,
}

pub(super) struct Outcome {
    pub right: RowSet,
    answered: RowSet,
}

impl Outcome {
    pub fn evidence(&self, without: &Outcome, written: &Outcome) -> Evidence {
        let won = self.right.without(&without.right);
        Evidence {
            fixes: won.without(&written.right).count(),
            breaks: without.right.without(&self.right).count(),
            misanswers: self.answered.without(&self.right).without(&without.answered).count(),
            spares: won.count_shared(&written.right),
        }
    }
}

impl Evidence {
    /// A clause to go after the fixes and breaks, or nothing.
    pub(super) fn misanswers_wording(&self) -> String {
        match self.misanswers {
            0 => String::new(),
            1 => "; 1 unanswered row becomes wrong".to_owned(),
            rows => format!("; {rows} unanswered rows become wrong"),
        }
    }
}

impl Draft<'_> {
    pub fn outcome(&self) -> Outcome {
        self.outcome_of(&self.truths)
    }

    pub fn outcome_of(&self, truths: &[Rc<Truths>]) -> Outcome {
        let every_row = RowSet::empty(self.outline.rows()).complement();
        Outcome {
            right: self.answered_within(truths, |class| &self.outline.labelled[usize::from(class)]),
            answered: self.answered_within(truths, |_| &every_row),
        }
    }
}
