//! Better rules from data: a search over small edits to a theory's own text.
//!
//! `refine` takes the moves one after another, and `diagnose` reports the best single ones. Both judge a move by the
//! same description length, and score it on sets of rows without evaluating the theory again.

mod changes;
mod constants;
mod cost;
mod crowd;
mod descent;
mod diagnosis;
mod draft;
mod evidence;
mod extraction;
mod findings;
mod frozen;
mod gaps;
mod grow;
mod guarantees;
mod line;
mod moves;
mod node;
mod outline;
mod pruning;
mod quorums;
mod rewrite;
mod search;
mod stakes;
mod tally;
mod text;
mod threshold;
mod tidying;
mod validation;
mod vocabulary;
mod wiring;
mod wording;

pub use changes::{Change, ChangeKind};
pub use diagnosis::{Diagnosis, RuleScore, diagnose};
pub use evidence::Evidence;
pub use extraction::{Extraction, RuleSource, extract};
pub use findings::Finding;
pub use search::{Refinement, search, search_after};
pub(crate) use validation::RuleLearner;
pub use validation::{Refined, refine};
