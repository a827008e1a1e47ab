//! The default recipe's main member: the rules as soft units, under an output layer that is fitted by Bayesian regression.
//!
//! The rules know which way each input pushes. The output layer's prior mean holds that knowledge, and needs no labels, so
//! a few rows are spent on correcting it and not on learning it again.

mod activity;
mod basis;
mod curvature;
mod directions;
mod likelihood;
mod output_layer;
mod regression;
mod soft_rules;

pub(crate) use output_layer::BayesianLearner;
pub use soft_rules::compile_softly;
