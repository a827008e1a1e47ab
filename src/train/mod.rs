//! Training as users ask for it: the recipes by name, their options, and cross-validation of any of them.

mod blend;
mod cross_validation;
mod options;
mod recipes;

pub use cross_validation::{CrossValidation, FoldScore, Splits, cross_validate, cross_validate_in_time};
pub use options::{OutOfRange, TrainError, TrainOptions, Trained, UnusedOption};
pub(crate) use recipes::Trainer;
pub use recipes::train;

pub use crate::model::Recipe;
