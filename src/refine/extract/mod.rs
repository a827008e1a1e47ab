//! Rules read off a trained network. Of the search, it uses only the refitting of constants.

mod extraction;
mod guarantees;
mod pruning;
mod writer;

pub use extraction::{Extraction, RuleSource, extract};
