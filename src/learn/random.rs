//! Random numbers that depend on the seed alone.

use rand::SeedableRng;

/// The one random generator: its sequence is the same on every machine and in every release of `rand`.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// A generator for one of many independent jobs, so that no job's numbers depend on which thread runs it.
pub fn random(seed: u64, job: u64) -> Random {
    Random::seed_from_u64(seed ^ job.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32))
}
