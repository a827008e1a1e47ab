//! The symbolic expert: a theory's exact, three-valued answers, computed a column at a time.
//!
//! The lowering's steps become a straight-line program, which runs over blocks of rows small enough to stay in the cache.

mod blame;
mod comparison;
mod demands;
mod evaluator;
mod instructions;
mod kernels;
mod machine;
mod program;
mod rows;
mod thresholds;

pub(crate) use blame::back_up_answers;
pub(crate) use demands::Demands;
pub(crate) use evaluator::EditedComparison;
pub use evaluator::{Decider, Evaluation, Evaluator};
pub(crate) use kernels::prefetch;
pub use rows::{RowSet, Truths};
