//! Finds the bucket of each number among an encoding's cuts and knots.
//!
//! Each step of a binary search waits for the one before, so many rows take each step together.

use std::ops::Range;

use super::{Encoding, Features};
use crate::table::Table;

pub(super) const BUCKETED_TOGETHER: usize = 64;

/// The indicator of a number that is missing.
const NO_BUCKET: u32 = u32::MAX;

/// Where some rows' numbers lie. Each list has a line of `lanes` for each input.
pub(super) struct Bucketizer<'a> {
    encoding: &'a Encoding,
    lanes: usize,
    intervals: Vec<u32>,
    /// The knot above, and its share.
    knots: Vec<(u32, f32)>,
}

impl<'a> Bucketizer<'a> {
    pub fn new(encoding: &'a Encoding, rows: usize) -> Bucketizer<'a> {
        let lanes = rows.clamp(1, BUCKETED_TOGETHER);
        let (intervals, knots) = (encoding.intervals().len() * lanes, encoding.knots().len() * lanes);
        Bucketizer { encoding, lanes, intervals: vec![0; intervals], knots: vec![(0, 0.0); knots] }
    }

    #[inline(always)]
    pub fn bucketize(&mut self, table: &Table, rows: Range<usize>) {
        for ((input, cuts, first), buckets) in
            self.encoding.intervals().iter().zip(self.intervals.chunks_mut(self.lanes))
        {
            let numbers = &table.numbers(*input)[rows.clone()];
            for ((bucket, number), rank) in buckets.iter_mut().zip(numbers).zip(ranks(cuts, numbers)) {
                *bucket = if number.is_nan() { NO_BUCKET } else { (first + rank) as u32 };
            }
        }
        for ((input, knots, first), buckets) in self.encoding.knots().iter().zip(self.knots.chunks_mut(self.lanes)) {
            let numbers = &table.numbers(*input)[rows.clone()];
            for ((bucket, number), rank) in buckets.iter_mut().zip(numbers).zip(ranks(knots, numbers)) {
                let upper = rank.clamp(1, knots.len() - 1);
                let (low, high) = (knots[upper - 1] / 2.0, knots[upper] / 2.0);
                let share = ((number / 2.0 - low) / (high - low).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0) as f32;
                *bucket = (if number.is_nan() { NO_BUCKET } else { (first + upper) as u32 }, share);
            }
        }
    }

    /// Turns on the indicators of one of the rows last bucketized.
    #[inline(always)]
    pub fn indicate(&self, lane: usize, features: &mut Features) {
        for input in 0..self.encoding.intervals().len() {
            let interval = self.intervals[input * self.lanes + lane];
            features.on.items.extend((interval != NO_BUCKET).then_some(interval));
        }
        for input in 0..self.encoding.knots().len() {
            let (upper, share) = self.knots[input * self.lanes + lane];
            if upper != NO_BUCKET {
                features.partly_on.items.extend_from_slice(&[(upper - 1, 1.0 - share), (upper, share)]);
            }
        }
    }
}

/// For each number, how many of the rising `cuts` are below it.
#[inline(always)]
fn ranks(cuts: &[f64], numbers: &[f64]) -> [usize; BUCKETED_TOGETHER] {
    let (mut ranks, mut candidates) = ([0; BUCKETED_TOGETHER], cuts.len() + 1);
    while candidates > 1 {
        let half = candidates / 2;
        for (rank, &number) in ranks.iter_mut().zip(numbers) {
            *rank += std::hint::select_unpredictable(cuts[*rank + half - 1] < number, half, 0);
        }
        candidates -= half;
    }
    ranks
}

#[cfg(test)]
mod tests {
    #[test]
    fn ranks_count_the_cuts_below() {
        let numbers: Vec<f64> = (-2..40).map(|half| f64::from(half) / 2.0).collect();
        for count in 0..18 {
            let cuts: Vec<f64> = (0..count).map(f64::from).collect();
            for (number, rank) in numbers.iter().zip(super::ranks(&cuts, &numbers)) {
                assert_eq!(rank, cuts.iter().filter(|&cut| cut < number).count());
            }
        }
    }
}
