//! Everything that answers, and nothing that learns. A model is a schema, a scorer that gives probabilities, a policy
//! that turns them into answers, and its provenance.

mod background;
mod breakdown;
mod column;
mod expert;
mod file;
mod format;
pub(crate) mod mixture;
#[doc(hidden)]
pub mod network;
mod policy;
mod probabilities;
mod provenance;
mod row;
#[doc(hidden)]
pub mod symbolic;
mod threshold;

pub(crate) use background::{Background, Distribution, QUANTILES, rounded};
pub use breakdown::Breakdown;
pub use column::ColumnScorer;
pub use expert::{Expert, Member, MemberRole, Mixture, Prediction, Scorer};
pub(crate) use expert::{Guarantor, declare};
pub use file::ModelError;
#[doc(hidden)]
pub use file::is_model;
pub(crate) use policy::{ABOVE_ANY, LEAD, LEAST};
pub use policy::{Override, Policy, Threshold};
#[doc(hidden)]
pub use probabilities::most_probable;
pub(crate) use probabilities::or_prior;
pub use provenance::{Method, NetworkSettings, Procedure, Provenance, Recipe, Training};
pub use row::RowPrediction;
pub use threshold::ThresholdError;
