//! Rules that imitate a trained model.

mod extraction;
mod guarantees;
mod imitation;
mod pruning;
mod writer;

pub use extraction::{Extraction, RuleSource, extract};
