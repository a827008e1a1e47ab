//! A draft with its score.

use std::rc::Rc;

use super::edits::EditCosts;
use super::objective::Objective;
use crate::model::symbolic::{RowSet, Truths};
use crate::refine::graph::{Draft, Move, Patch};

/// Savings smaller than this are rounding error.
pub(crate) const NEGLIGIBLE: f64 = 1e-6;

#[derive(Clone)]
pub(crate) struct Hypothesis<'a> {
    pub draft: Draft<'a>,
    pub objective: &'a Objective,
    /// The rows that it answers rightly, of those on which moves are judged.
    pub right: RowSet,
    /// The weight of those rows that it does not.
    pub errors: f64,
    errors_cost: f64,
}

impl<'a> Hypothesis<'a> {
    pub fn new(draft: Draft<'a>, objective: &'a Objective) -> Hypothesis<'a> {
        let right = draft.answered_within(&draft.truths, |class| &objective.targets[class]);
        let errors = (objective.total - objective.weights.sum(&right)).max(0.0);
        Hypothesis { draft, objective, right, errors, errors_cost: objective.errors_cost(errors) }
    }

    pub fn after(&self, step: &Move) -> Hypothesis<'a> {
        Hypothesis::new(step.made_in(&self.draft), self.objective)
    }

    /// The same theory with edits that were found elsewhere, in place of its own.
    pub fn patched(&self, patch: Patch) -> Hypothesis<'a> {
        Hypothesis::new(Draft::new(self.draft.original, patch), self.objective)
    }

    /// What [`Hypothesis::right`] would be if the nodes had these values.
    pub fn right_under(&self, truths: &[Rc<Truths>]) -> RowSet {
        self.draft.answered_within(truths, |class| &self.objective.targets[class])
    }

    pub fn edit_costs(&self) -> EditCosts<'_> {
        EditCosts { draft: &self.draft, variable: self.objective.variable_cost }
    }

    pub fn cost(&self) -> f64 {
        self.errors_cost + self.edit_costs().total()
    }

    pub fn beats(&self, other: &Hypothesis) -> bool {
        self.cost() < other.cost() - NEGLIGIBLE
    }

    /// The nats that it would save to make so many fewer errors.
    pub fn saving(&self, gain: f64) -> f64 {
        if gain == 0.0 { 0.0 } else { self.errors_cost - self.objective.errors_cost(self.errors - gain) }
    }
}
