//! What the data says of a theory as it stands: how each rule fares, and which single edits would help most.

mod candidates;
mod diagnosis;
mod findings;

pub(crate) use diagnosis::diagnosis;
pub use diagnosis::{Diagnosis, RuleScore, diagnose, diagnose_for};
pub use findings::Finding;
