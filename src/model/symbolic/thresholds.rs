//! A threshold index, which decides all the comparisons of one input with constants together, where there are many.
//!
//! Each row is ranked once among the sorted thresholds. A comparison then costs a few operations for a block of rows.

use std::ops::Range;

use fearless_simd::Simd;

use super::kernels::{Bits, WORDS, fetch_next_block, or};
use crate::theory::Comparison;
use crate::theory::schema::InputId;

/// With fewer comparisons than this, making each of them is quicker.
pub(super) const MIN_COMPARISONS: usize = 16;

/// The more buckets, the fewer thresholds share one.
const BUCKETS_PER_THRESHOLD: usize = 8;

/// A comparison with a constant, as `low <= number < high` or its opposite.
pub(super) struct ThresholdTest {
    low: f64,
    high: f64,
    pub inside: bool,
}

impl ThresholdTest {
    /// None unless `low` is finite.
    pub(super) fn new(comparison: Comparison, bound: f64) -> Option<ThresholdTest> {
        let (low, high) = match comparison {
            Comparison::AtLeast | Comparison::Less => (bound, f64::INFINITY),
            Comparison::Greater | Comparison::AtMost => (bound.next_up(), f64::INFINITY),
            Comparison::Equal | Comparison::NotEqual => (bound, bound.next_up()),
        };
        let inside = matches!(comparison, Comparison::AtLeast | Comparison::Greater | Comparison::Equal);
        low.is_finite().then_some(ThresholdTest { low, high, inside })
    }
}

/// A number's rank is how many thresholds it is at or above.
#[derive(Clone, Debug)]
pub(super) struct ThresholdIndex {
    pub input: InputId,
    /// Rising and finite, then NaNs to fill the last window.
    thresholds: Vec<f64>,
    threshold_count: usize,
    buckets: Buckets,
    /// For each bucket, how many thresholds lie in earlier ones.
    first_ranks: Vec<u32>,
    /// A power of two that is more than the thresholds in any bucket.
    window: usize,
}

/// Equal parts of the thresholds' range. A greater number never has an earlier bucket, however the arithmetic rounds.
#[derive(Clone, Copy, Debug)]
struct Buckets {
    start: f64,
    scale: f64,
    last: u16,
}

impl Buckets {
    #[inline(always)]
    fn of(self, number: f64) -> u16 {
        // Above 2^52 a float's last bits count in ones, which converts without a branch.
        const OFFSET: f64 = (1u64 << 52) as f64;
        let (scaled, last) = ((number - self.start) * self.scale, f64::from(self.last));
        let scaled = if scaled > 0.0 { scaled } else { 0.0 };
        (if scaled < last { scaled } else { last } + OFFSET).to_bits() as u16
    }
}

impl ThresholdIndex {
    /// An index for one test or more.
    pub(super) fn new<'t>(input: InputId, tests: impl Iterator<Item = &'t ThresholdTest>) -> ThresholdIndex {
        let mut thresholds = Vec::from_iter(tests.flat_map(|test| [test.low, test.high]).filter(|end| end.is_finite()));
        thresholds.sort_unstable_by(f64::total_cmp);
        thresholds.dedup();
        let threshold_count = thresholds.len();
        let last = u16::try_from(threshold_count * BUCKETS_PER_THRESHOLD).unwrap_or(u16::MAX);
        let buckets = Buckets {
            start: thresholds[0],
            scale: f64::from(last) / (thresholds[threshold_count - 1] - thresholds[0]),
            last,
        };
        let mut first_ranks = vec![0; usize::from(last) + 1];
        thresholds.iter().for_each(|&threshold| first_ranks[usize::from(buckets.of(threshold))] += 1);
        let window = (first_ranks.iter().copied().fold(0, u32::max) as usize + 1).next_power_of_two();
        first_ranks.iter_mut().fold(0, |before, bucket| before + std::mem::replace(bucket, before));
        thresholds.resize(threshold_count + window, f64::NAN);
        ThresholdIndex { input, thresholds, threshold_count, buckets, first_ranks, window }
    }

    /// The ranks of the numbers from `low` up to `high`, for one of the tests that the index was made for.
    pub(super) fn ranks(&self, test: &ThresholdTest) -> Range<usize> {
        let rank = |bound: f64| {
            self.thresholds.partition_point(|&threshold| threshold <= bound) + usize::from(bound == f64::INFINITY)
        };
        rank(test.low)..rank(test.high)
    }

    /// How many sets [`ThresholdIndex::search`] fills: one for each rank, and an empty one.
    pub(super) fn set_count(&self) -> usize {
        self.threshold_count + 2
    }

    /// Fills each set with the rows of at least its rank. A number that is not finite has no rank.
    #[inline(always)]
    pub(super) fn search<S: Simd>(&self, simd: S, numbers: &[f64], sets: &mut [Bits]) {
        sets.fill([0; WORDS]);
        for (word, numbers) in numbers.as_chunks::<64>().0.iter().enumerate() {
            fetch_next_block(simd, numbers);
            let mut buckets = [0; 64];
            for (bucket, &number) in buckets.iter_mut().zip(numbers) {
                *bucket = self.buckets.of(number);
            }
            // Each halving goes through all the rows, so that no load waits for the one before.
            let mut ranks = [0; 64];
            for (rank, bucket) in ranks.iter_mut().zip(buckets) {
                *rank = self.first_ranks[usize::from(bucket)] as usize;
            }
            for step in (0..self.window.ilog2()).rev().map(|power| 1 << power) {
                let thresholds = &self.thresholds[step - 1..];
                for (rank, &number) in ranks.iter_mut().zip(numbers) {
                    *rank += step * usize::from(number >= thresholds[*rank]);
                }
            }
            for (bit, (rank, number)) in ranks.into_iter().zip(numbers).enumerate() {
                sets[rank][word] |= u64::from(number.is_finite()) << bit;
            }
        }
        let mut above = [0; WORDS];
        for set in sets.iter_mut().rev() {
            above = or(&above, set);
            *set = above;
        }
    }
}
