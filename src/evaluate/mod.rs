//! Scores answers against labels.

mod assessment;
mod calibration;
mod changes;
mod confusion;
mod contribution;
mod estimate;
mod goal;
mod outcomes;
mod ranking;
mod reversal;
mod scorecard;
mod statistics;

pub use assessment::{Assessment, RiskScore, RiskScoreError};
pub use calibration::{Calibration, CalibrationBin};
pub use changes::{ChangedRows, Changes};
pub use confusion::{BoundCheck, ClassScore, Confusion};
pub use contribution::{Contribution, Effect, Removal};
pub use estimate::Estimate;
#[cfg(feature = "train")]
pub(crate) use estimate::Tally;
pub use goal::{ClassWeights, GoalError, GoalOptions, class_and_number, rare_classes};
pub use outcomes::{OutcomeCounts, OutcomeError, OutcomeTable};
pub use ranking::{CurvePoint, Ranking, net_benefit};
pub use reversal::Reversal;
pub(crate) use reversal::levels;
pub(crate) use scorecard::likelihoods;
pub use scorecard::{MemberScore, Scorecard, Temperament, positive_class};
pub use statistics::Mean;
#[doc(hidden)]
pub use statistics::paired_t_test;
pub(crate) use statistics::wilson_interval;
