//! Goals as users give them beside a theory, and which classes are rare.

use std::str::FromStr;

use super::confusion::Confusion;
use crate::model::Expert;
use crate::table::Examples;
use crate::theory::schema::{Code, Schema, UnknownClass};
use crate::theory::{ClassShare, Goal};

/// A class is rare when the commonest has more than so many times its rows.
const RARITY: f64 = 3.0;

/// Goals by the names of classes. Each kind that is given replaces the theory's or the model's goals of that kind.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GoalOptions {
    /// What missing a row of each class costs.
    pub class_weights: Option<ClassWeights>,
    /// The least share of a class's rows to catch.
    pub min_recall: Vec<(String, f64)>,
    /// The greatest share of all rows to give a class to.
    pub max_rate: Vec<(String, f64)>,
}

/// What missing a row of each class costs.
#[derive(Clone, Debug, PartialEq)]
pub enum ClassWeights {
    /// Plain accuracy, however rare a class is.
    Equal,
    /// Each class counts as much in all as any other.
    Balanced,
    /// Classes that are not named cost 1.
    Named(Vec<(String, f64)>),
}

/// Why a goal cannot be set, or met.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GoalError {
    /// A cost is out of range.
    #[error("a class's weight must lie between 1e-6 and 1e6, and {0:e} does not")]
    BadWeight(f64),
    /// A recall or a rate is no share.
    #[error("a recall or a rate must be above 0 and at most 1, as in `0.95` for 95%, and {0} is not")]
    BadShare(f64),
    /// The output has no such class.
    #[error(transparent)]
    UnknownClass(#[from] UnknownClass),
    /// No row has the class whose recall is bounded.
    #[error("no row has the class `{0}`, so its recall cannot be measured")]
    AbsentClass(String),
    /// The guarantees, or another goal, leave too few of a class's rows to catch.
    #[error("a recall of {wanted} for `{class}` cannot be met: {cause}, the most is {:.3}", (nearest * 1e3).floor() / 1e3)]
    Recall {
        /// The class's name.
        class: String,
        /// The goal.
        wanted: f64,
        /// The highest that can be met.
        nearest: f64,
        /// What stands in the way.
        cause: &'static str,
    },
    /// The guarantees, or another goal, give a class to too many rows.
    #[error("a rate of {wanted} for `{class}` cannot be met: {cause}, the least is {:.3}", (nearest * 1e3).ceil() / 1e3)]
    Rate {
        /// The class's name.
        class: String,
        /// The goal.
        wanted: f64,
        /// The lowest that can be met.
        nearest: f64,
        /// What stands in the way.
        cause: &'static str,
    },
}

/// Reads `sick=0.98`.
pub fn class_and_number(text: &str) -> Option<(String, f64)> {
    let (class, number) = text.rsplit_once('=')?;
    Some((class.trim().to_string(), number.trim().parse().ok()?))
}

impl FromStr for ClassWeights {
    type Err = &'static str;

    /// Reads `equal`, `balanced`, or a list such as `sick=5,well=1`.
    fn from_str(text: &str) -> Result<ClassWeights, &'static str> {
        let pair = |pair| class_and_number(pair).filter(|(_, weight)| Goal::COSTS.contains(weight));
        match text {
            "equal" => Some(ClassWeights::Equal),
            "balanced" => Some(ClassWeights::Balanced),
            _ => text.split(',').map(pair).collect::<Option<_>>().map(ClassWeights::Named),
        }
        .ok_or("give `equal`, `balanced`, or a list such as `sick=5,well=1` with weights from 1e-6 to 1e6")
    }
}

impl GoalOptions {
    /// The fewest errors, with no regard for a rare class.
    pub fn plain_accuracy() -> GoalOptions {
        GoalOptions { class_weights: Some(ClassWeights::Equal), ..GoalOptions::default() }
    }

    /// An expert's goal with these options in force, for rows with these labels.
    pub fn resolve(&self, expert: &Expert, examples: &Examples) -> Result<Goal, GoalError> {
        self.apply(expert.goal().clone(), expert.schema(), &examples.class_shares(expert.schema().class_count()))
    }

    /// An expert's goal with these options in force, for the rows that it was scored on.
    pub fn resolve_scored(&self, expert: &Expert, confusion: &Confusion) -> Result<Goal, GoalError> {
        let classes = expert.schema().class_count();
        let (weights, total) = (confusion.class_weights(classes), confusion.total_weight());
        // The cost of a class that does not occur is never counted, but it must be finite.
        let absent = if total > 0.0 { confusion.commonest(classes).1 } else { 1.0 };
        let shares = weights.iter().map(|&weight| if weight > 0.0 { weight / total } else { absent } as f32);
        self.apply(expert.goal().clone(), expert.schema(), &shares.collect::<Vec<_>>())
    }

    /// A goal with these options in force, where the classes have these shares of the rows.
    pub fn apply(&self, mut goal: Goal, schema: &Schema, shares: &[f32]) -> Result<Goal, GoalError> {
        if let Some(weights) = &self.class_weights {
            goal.costs = weights.costs(schema, shares)?;
        }
        for (given, bounds) in [(&self.min_recall, &mut goal.min_recall), (&self.max_rate, &mut goal.max_rate)] {
            let bound = |&(ref name, share): &(String, f64)| match share > 0.0 && share <= 1.0 {
                true => Ok(ClassShare { class: schema.class_named(name)?, share }),
                false => Err(GoalError::BadShare(share)),
            };
            if !given.is_empty() {
                *bounds = given.iter().map(bound).collect::<Result<_, _>>()?;
            }
        }
        Ok(goal)
    }
}

impl ClassWeights {
    fn costs(&self, schema: &Schema, shares: &[f32]) -> Result<Vec<f64>, GoalError> {
        let (mut costs, commonest) = (vec![1.0; shares.len()], shares.iter().copied().fold(0.0, f32::max));
        match self {
            ClassWeights::Equal => {}
            ClassWeights::Balanced => costs = shares.iter().map(|share| f64::from(commonest / share)).collect(),
            ClassWeights::Named(named) => {
                for (name, weight) in named {
                    let class = schema.class_named(name)?;
                    costs[usize::from(class)] =
                        if Goal::COSTS.contains(weight) { *weight } else { Err(GoalError::BadWeight(*weight))? };
                }
            }
        }
        Ok(costs)
    }
}

/// The classes that occur and are rare, given each class's rows.
pub fn rare_classes(rows: &[f64]) -> Vec<Code> {
    let commonest = rows.iter().copied().fold(0.0, f64::max);
    (0..).zip(rows).filter(|&(_, &rows)| rows > 0.0 && commonest > RARITY * rows).map(|(class, _)| class).collect()
}
