//! Training as users ask for it: the recipes by name, their options, and cross-validation of any of them.

mod blend;
mod cross_validation;
mod options;
mod recipes;

pub(crate) use blend::{is_blend, refined_rules};
pub use cross_validation::{CrossValidation, FoldScore, Splits, cross_validate};
pub use options::{ClassWeights, Recipe, TrainError, TrainOptions, UnusedOption};
pub use recipes::{Trained, train};
