//! The means of learning: the trait that learners share, folds, the optimiser, DAID, and the learner of one network.

mod bayesian;
mod blend;
mod classic;
mod cuts;
mod daid;
mod duplicates;
mod folds;
#[cfg(test)]
mod gradient_tests;
mod history;
mod learner;
mod motifs;
mod network;
mod operating_point;
mod optimiser;
mod plain;
mod random;
mod refutation;
mod regularised;
mod significance;
mod spline;
mod start;
mod training_set;

pub(crate) use bayesian::BayesianLearner;
pub use bayesian::compile_softly;
pub(crate) use blend::{blend, weighted_mean};
pub(crate) use cuts::{information, mdl_encoding};
pub use daid::compile_with_daid;
pub use duplicates::duplicates;
pub(crate) use folds::{FOLDS, enough_folds, shuffle_by_weight, time_ordered_folds};
pub use folds::{Fold, stratified_folds, stratified_sample};
pub use learner::Progress;
pub(crate) use learner::{Dataset, Learner, counting, fit_and_test, in_row_order, out_of_fold};
pub(crate) use network::{Algorithm, NetworkLearner};
pub(crate) use operating_point::{HeldOut, protected_classes};
pub(crate) use optimiser::{Optimiser, Prior, Schedule};
pub(crate) use plain::{Layers, plain_prior};
pub use random::{Random, random};
pub(crate) use regularised::Hyperparameters;
pub(crate) use significance::PairedTest;
pub(crate) use start::Start;
