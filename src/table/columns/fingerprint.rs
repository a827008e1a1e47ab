//! Tells how many rows two tables share, from a summary of each that holds none of its rows.
//!
//! Each distinct row adds 1 or −1 to one counter, both chosen by its hash. Shared rows add the same to both summaries
//! and other rows cancel, so the product of two summaries estimates the overlap (Charikar, Chen and Farach-Colton's
//! count sketch). Model files hold these, so the hash is part of their format.

use rayon::prelude::*;

use super::hashing::mix;
use super::table::Examples;

const COUNTERS: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    counters: Vec<i32>,
}

/// The share of one table's distinct rows that another has too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Overlap {
    pub share: f64,
    /// Chance makes `share` wrong by more than this less than once in 10,000 times. It is 0 for the very same rows.
    pub doubt: f64,
    /// About the share to expect between separate samples, to judge by how often the table repeats its own rows.
    pub by_chance: f64,
}

impl Fingerprint {
    pub fn of(examples: &Examples) -> Fingerprint {
        Fingerprint::counting(examples).0
    }

    /// How many of these rows are in each of some tables.
    pub fn overlaps(examples: &Examples, tables: &[Fingerprint]) -> Vec<Overlap> {
        let (own, distinct) = Fingerprint::counting(examples);
        // A row can repeat only those before it, which on average are half of the table.
        let repeats = 2.0 * (1.0 - distinct as f64 / examples.rows().max(1) as f64);
        tables.iter().map(|table| own.share_in(table, repeats)).collect()
    }

    /// The fingerprint, and the number of distinct rows.
    fn counting(examples: &Examples) -> (Fingerprint, usize) {
        let seeds = examples.labels.iter().map(|&label| mix(1, u64::from(label) << 1));
        let mut hashes = examples.table.hashes_from(seeds.collect());
        hashes.par_sort_unstable();
        hashes.dedup();
        let mut counters = vec![0; COUNTERS];
        hashes.iter().for_each(|&hash| counters[(hash >> 1) as usize % COUNTERS] += 1 - 2 * (hash & 1) as i32);
        (Fingerprint { counters }, hashes.len())
    }

    pub(crate) fn from_counters(counters: Vec<i32>) -> Option<Fingerprint> {
        (counters.len() == COUNTERS).then_some(Fingerprint { counters })
    }

    pub(crate) fn counters(&self) -> &[i32] {
        &self.counters
    }

    fn share_in(&self, other: &Fingerprint, repeats: f64) -> Overlap {
        if self == other {
            return Overlap { share: 1.0, doubt: 0.0, by_chance: repeats };
        }
        let (own, others) = (self.product(self).max(1.0), other.product(other));
        // Between small tables a few collisions are likelier than the normal curve says.
        let doubt = (4.0 * (own * others / COUNTERS as f64).sqrt() + 2.0) / own;
        Overlap { share: (self.product(other) / own).clamp(0.0, 1.0), doubt, by_chance: repeats * others / own }
    }

    fn product(&self, other: &Fingerprint) -> f64 {
        self.counters.iter().zip(&other.counters).map(|(&own, &other)| f64::from(own) * f64::from(other)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::{Examples, Fingerprint};
    use crate::table::{Column, Table};

    fn of(rows: impl Iterator<Item = u32>) -> Examples {
        let numbers: Vec<f64> = rows.map(f64::from).collect();
        let (rows, column) = (numbers.len(), Column::Numbers(numbers.into()));
        Examples { table: Table::new(rows, [column]), labels: vec![0; rows], groups: None }
    }

    #[test]
    fn the_overlap_is_found_within_its_doubt() {
        let between = |one, other| Fingerprint::overlaps(&one, &[Fingerprint::of(&other)])[0];
        assert_eq!(between(of((0..5000).rev().chain(0..9)), of(0..5000)).doubt, 0.0);
        for (rows, shared) in [(20, 0), (300, 0), (300, 150), (10_000, 0), (10_000, 3000), (10_000, 9999)] {
            let overlap = between(of(0..rows), of(rows - shared..2 * rows - shared));
            let error = (overlap.share - f64::from(shared) / f64::from(rows)).abs();
            assert!(error < overlap.doubt && overlap.doubt < 0.35, "{shared} of {rows}: {overlap:?}");
        }
    }
}
