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
pub(crate) use standing::{Fate, Standing};
pub use statistics::Mean;
#[doc(hidden)]
pub use statistics::paired_t_test;
pub(crate) use statistics::{is_clear_gain, mcnemar_z, wilson_interval};
