//! Learning a network's weights: DAID's first guess, the paper's backpropagation, and the regularised recipe.

mod blend;
mod classic;
mod cuts;
mod daid;
mod duplicates;
mod folds;
#[cfg(test)]
mod gradient_tests;
mod history;
mod lesson;
mod optimiser;
mod plain;
mod ramps;
mod regularised;
mod start;

pub(crate) use blend::{blend, likelihoods};
pub(crate) use classic::train_classically;
pub(crate) use cuts::{information, mdl_encoding};
pub use daid::compile_with_daid;
pub use duplicates::duplicates;
pub use folds::{Fold, stratified_folds, stratified_sample};
pub(crate) use folds::{held_out, out_of_fold};
pub(crate) use optimiser::{Learner, Prior, Schedule};
pub(crate) use plain::{Layers, Plain, plain_prior, train_plain};
pub(crate) use regularised::{Design, train_regularised};
pub(crate) use start::Start;

use rand::SeedableRng;

/// The one random generator: its sequence is the same on every machine and in every release of `rand`.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// A generator for one of many independent jobs, so that no job's numbers depend on which thread runs it.
pub fn random(seed: u64, job: u64) -> Random {
    Random::seed_from_u64(seed ^ job.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32))
}

/// Hears what share of the work is done, from 0 to 1.
pub type Progress<'a> = &'a (dyn Fn(f64) + Sync);
