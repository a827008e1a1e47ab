//! Training as users ask for it: the recipes by name, their options, and cross-validation of any of them.

mod cross_validation;
mod recipes;

pub use cross_validation::{CrossValidation, FoldScore, Splits, cross_validate};
pub use recipes::{Recipe, TrainError, TrainOptions, Trained, train};
