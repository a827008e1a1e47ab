//! Recognises a table that a model was fitted to, from 64 bits that say nothing of any one row.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::hashing::mix;
use super::table::Examples;

const COUNTERS: usize = 512;

/// A hash of a table's distinct rows with their labels, in any order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    pub fn of(examples: &Examples) -> Digest {
        let seeds = examples.labels.iter().map(|&label| mix(1, u64::from(label) << 1));
        let mut hashes = examples.table.hashes_from(seeds.collect());
        hashes.par_sort_unstable();
        hashes.dedup();
        let mut counters = [0; COUNTERS];
        hashes.iter().for_each(|&hash| counters[(hash >> 1) as usize % COUNTERS] += 1 - 2 * (hash & 1) as i32);
        Digest::of_count_sketch(&counters)
    }

    /// The digest is a hash of the rows' count sketch, so that it can be had from the sketch in a file of format 1.
    pub(crate) fn of_count_sketch(counters: &[i32]) -> Digest {
        let hash = counters.iter().fold(1, |hash, counter| mix(mix(hash, counter.cast_unsigned().into()), 0));
        Digest(format!("{hash:016x}"))
    }
}
