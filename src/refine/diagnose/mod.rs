//! What the data says of a theory as it stands: how each rule fares, and which single edits would help most.

mod candidates;
mod diagnosis;
mod findings;
mod parts;
mod rule_scores;

pub(crate) use diagnosis::diagnosis;
pub use diagnosis::{Diagnosis, diagnose, diagnose_for};
pub use findings::Finding;
pub use rule_scores::{RuleScore, rule_scores};
