//! Better rules from data: a local search over small edits to a theory's own text, scored by description length.
//!
//! `graph` holds a theory that is being edited, `cost` scores it, `moves` proposes edits and `rewrite` turns them into
//! text. On those, `search` takes moves one after another, `diagnose` reports the best single ones, and `extract` reads
//! rules off a network.

mod cost;
mod diagnose;
mod extract;
mod graph;
mod moves;
mod rewrite;
mod search;

pub use cost::{Catches, ChangeEvidence};
pub(crate) use diagnose::diagnosis;
pub use diagnose::{Diagnosis, Finding, RuleScore, diagnose, diagnose_for, rule_scores};
pub use extract::{Extraction, RuleSource, extract};
pub use rewrite::{Change, ChangeKind};
pub(crate) use search::RuleLearner;
pub use search::{Refined, Refinement, WithheldChange, refine, refine_for, search, search_after};
