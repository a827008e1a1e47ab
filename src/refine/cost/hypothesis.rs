//! A draft with its score.

use std::rc::Rc;

use super::edits::EditCosts;
use super::objective::Objective;
use crate::model::symbolic::{RowSet, Truths};
use crate::refine::graph::{Draft, Move};

/// Savings smaller than this are rounding error.
pub(crate) const NEGLIGIBLE: f64 = 1e-6;
/// The nats for each row by which a bound is missed.
const SHORTFALL: f64 = 1e3;

#[derive(Clone)]
pub(crate) struct Hypothesis<'a> {
    pub draft: Draft<'a>,
    pub objective: &'a Objective,
    /// The rows that it answers rightly, of those on which moves are judged.
    pub right: RowSet,
    /// The weight of those rows that it does not.
    pub errors: f64,
    /// By how many rows it misses the objective's bounds.
    pub shortfall: f64,
    errors_cost: f64,
}

impl<'a> Hypothesis<'a> {
    pub fn new(draft: Draft<'a>, objective: &'a Objective) -> Hypothesis<'a> {
        let right = draft.answered_within(&draft.truths, |class| &objective.targets[class]);
        let errors = (objective.total - objective.weights.sum(&right)).max(0.0);
        let shortfall = objective.total_shortfall(&draft, &draft.truths);
        Hypothesis { draft, objective, right, errors, shortfall, errors_cost: objective.errors_cost(errors) }
    }

    pub fn after(&self, step: &Move) -> Hypothesis<'a> {
        let mut draft = self.draft.clone();
        let changed = step.apply(&mut draft);
        draft.refresh(&changed);
        Hypothesis::new(draft, self.objective)
    }

    /// What [`Hypothesis::right`] would be if the nodes had these values.
    pub fn right_under(&self, truths: &[Rc<Truths>]) -> RowSet {
        self.draft.answered_within(truths, |class| &self.objective.targets[class])
    }

    pub fn edit_costs(&self) -> EditCosts<'_> {
        EditCosts { draft: &self.draft, variable: self.objective.variable_cost }
    }

    /// Missing a bound costs more than any errors do.
    pub fn cost(&self) -> f64 {
        let penalty = if self.shortfall > 0.0 { SHORTFALL * (self.objective.total + self.shortfall) } else { 0.0 };
        self.errors_cost + self.edit_costs().total() + penalty
    }

    pub fn beats(&self, other: &Hypothesis) -> bool {
        self.cost() < other.cost() - NEGLIGIBLE
    }

    /// The nats that it would save to make so many fewer errors.
    pub fn saving(&self, gain: f64) -> f64 {
        if gain == 0.0 { 0.0 } else { self.errors_cost - self.objective.errors_cost(self.errors - gain) }
    }
}
