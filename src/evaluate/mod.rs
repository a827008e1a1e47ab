//! Scores answers against labels.

mod changes;
mod confusion;
mod goal;
mod outcomes;
mod scorecard;
mod standing;
mod statistics;

pub use changes::{ChangedRows, Changes};
pub use confusion::{ClassScore, Confusion};
pub use goal::{ClassWeights, GoalError, GoalOptions, class_and_number, rare_classes};
pub use outcomes::{OutcomeCounts, OutcomeError, OutcomeTable};
pub(crate) use scorecard::likelihoods;
pub use scorecard::{MemberScore, Scorecard, Temperament};
pub(crate) use standing::{Fate, Standing};
pub use statistics::Mean;
#[doc(hidden)]
pub use statistics::paired_t_test;
pub(crate) use statistics::{is_clear_gain, mcnemar_z, wilson_interval};
