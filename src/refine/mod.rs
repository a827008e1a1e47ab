//! Better rules from data: a search over small edits to a theory's own text.
//!
//! `refine` takes the moves one after another, and `diagnose` reports the best single ones. Both judge a move by the
//! same description length, and score it on sets of rows without evaluating the theory again.

mod changes;
mod constants;
mod cost;
mod descent;
mod draft;
mod grow;
mod line;
mod moves;
mod node;
mod outline;
mod rewrite;
mod search;
mod stakes;
mod threshold;
mod vocabulary;
mod wording;

pub use changes::{Change, ChangeKind};
pub use search::{Refinement, search};
