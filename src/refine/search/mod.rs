//! The search for better rules, and the checks on what it finds.

mod descent;
mod multipliers;
mod refinement;
mod tidying;
mod validation;
mod withholding;

pub(super) use descent::{HillClimber, WITHIN_REACH};
pub(super) use multipliers::solve;
pub use refinement::{Refinement, search, search_after};
pub(crate) use validation::RuleLearner;
pub use validation::{Refined, refine, refine_for};
pub use withholding::WithheldChange;
