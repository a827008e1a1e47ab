//! Better rules from data: a local search over small edits to a theory's own text.
//!
//! `graph` holds a theory that is being edited, `cost` scores it, `moves` proposes edits and `rewrite` turns them into
//! text. On those, `search` follows the labels where the truth is crisp and `distill` follows a model where it is noisy,
//! `diagnose` reports the edits one by one, and `extract` fits rules to a model. `score` replaces the rules by points.

mod cost;
mod diagnose;
mod distill;
mod extract;
mod graph;
mod moves;
mod options;
mod queries;
mod rewrite;
mod score;
mod search;

pub use cost::{Catches, ChangeEvidence, FoldSupport};
pub(crate) use diagnose::diagnosis;
pub use diagnose::{Diagnosis, Finding, RuleScore, diagnose, diagnose_for, rule_scores};
pub use extract::{Extraction, RuleSource, extract};
pub use options::RefineOptions;
pub use rewrite::{Change, ChangeKind, WithheldChange};
pub use score::{PointsScore, RiskBand, ScoreError, ScoreItem, points_score};
pub(crate) use search::RuleLearner;
pub use search::{Refined, Refinement, refine, refine_for, search, search_after};
