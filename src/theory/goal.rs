//! What is wanted of the answers. A goal moves answers, and never probabilities.

use serde::{Deserialize, Serialize};

use crate::theory::schema::Code;
use crate::theory::syntax::Comparison;

/// The goals of a theory or a model.
///
/// With none, the aim is the fewest errors, without catching less of a rare class than the written rules do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Goal {
    /// Empty, or for each class the cost of missing one of its rows.
    pub costs: Vec<f64>,
    /// The least share of a class's rows that must get it as their answer.
    pub min_recall: Vec<ClassShare>,
    /// The greatest share of all rows that may get a class as their answer.
    pub max_rate: Vec<ClassShare>,
}

/// A bound on a share of rows, for one class.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClassShare {
    /// The class's code.
    pub class: Code,
    /// Above 0, and at most 1.
    pub share: f64,
}

/// What a `goal` statement sets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum GoalKind {
    Cost,
    Recall,
    Rate,
}

impl GoalKind {
    pub const ALL: [GoalKind; 3] = [GoalKind::Cost, GoalKind::Recall, GoalKind::Rate];

    pub fn word(self) -> &'static str {
        match self {
            GoalKind::Cost => "cost",
            GoalKind::Recall => "recall",
            GoalKind::Rate => "rate",
        }
    }

    pub fn comparison(self) -> Comparison {
        match self {
            GoalKind::Cost => Comparison::Equal,
            GoalKind::Recall => Comparison::AtLeast,
            GoalKind::Rate => Comparison::AtMost,
        }
    }
}

impl Goal {
    /// The least and the greatest cost of a miss.
    pub const COSTS: std::ops::RangeInclusive<f64> = 1e-6..=1e6;

    /// Whether no goal is given.
    pub fn is_empty(&self) -> bool {
        self.costs.is_empty() && !self.has_bounds()
    }

    /// Whether it bounds a recall or a rate.
    pub fn has_bounds(&self) -> bool {
        !self.min_recall.is_empty() || !self.max_rate.is_empty()
    }

    /// The cost of missing a row of this class.
    pub fn cost(&self, class: Code) -> f64 {
        self.costs.get(usize::from(class)).copied().unwrap_or(1.0)
    }

    /// Whether its numbers are in range, for an output with so many classes.
    pub(crate) fn fits(&self, classes: usize) -> bool {
        let mut bounds = self.min_recall.iter().chain(&self.max_rate);
        [0, classes].contains(&self.costs.len())
            && self.costs.iter().all(|&cost| cost > 0.0 && cost.is_finite())
            && bounds.all(|bound| usize::from(bound.class) < classes && bound.share > 0.0 && bound.share <= 1.0)
    }
}
