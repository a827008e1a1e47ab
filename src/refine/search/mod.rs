//! The search on the labels, the choice between that and distillation, and the checks on what either finds.

mod crispness;
mod descent;
mod refined;
mod refinement;
mod tidying;
mod validation;
mod withholding;

pub(super) use crispness::crisp_rules;
pub(super) use descent::{HillClimber, WITHIN_REACH};
pub use refined::{Refined, refine, refine_for};
pub(crate) use refinement::RuleLearner;
pub use refinement::{Refinement, search, search_after};
pub(super) use validation::{FoldEdits, Validated, validated};
