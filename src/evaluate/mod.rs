//! Scores answers against labels.

mod confusion;
mod goal;
mod scorecard;
mod standing;
mod statistics;

pub use confusion::{ClassScore, Confusion};
pub use goal::{ClassWeights, GoalError, GoalOptions, class_and_number, rare_classes};
pub(crate) use scorecard::likelihoods;
pub use scorecard::{MemberScore, Scorecard, Temperament};
pub use standing::{Fate, Standing};
pub use statistics::{Mean, is_clear_gain, mcnemar_z, paired_t_test, wilson_interval};
