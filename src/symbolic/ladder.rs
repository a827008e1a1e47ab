//! Settles all the comparisons of one input with constants together, where there are many.
//!
//! Each row is placed once among the sorted constants. A comparison then costs a few operations for a block of rows.

use std::ops::Range;

use fearless_simd::Simd;

use super::kernels::{Bits, WORDS, fetch_next_block, or};
use crate::schema::InputId;

/// With fewer comparisons than this, making each of them is quicker.
pub(super) const FEWEST_COMPARISONS: usize = 16;

/// The more slots, the fewer cuts share one.
const SLOTS_FOR_EACH_CUT: usize = 8;

/// A number's rank is how many cuts it is at or above.
#[derive(Clone, Debug)]
pub(super) struct Ladder {
    pub input: InputId,
    /// Rising and finite, then NaNs to fill the last window.
    cuts: Vec<f64>,
    cut_count: usize,
    slots: Slots,
    /// For each slot, how many cuts lie in earlier ones.
    first_ranks: Vec<u32>,
    /// A power of two that is more than the cuts in any slot.
    window: usize,
}

/// Equal parts of the cuts' range. A greater number never has an earlier slot, however the arithmetic rounds.
#[derive(Clone, Copy, Debug)]
struct Slots {
    start: f64,
    scale: f64,
    last: u16,
}

impl Slots {
    #[inline(always)]
    fn of(self, number: f64) -> u16 {
        // Above 2^52 a float's last bits count in ones, which converts without a branch.
        const OFFSET: f64 = (1u64 << 52) as f64;
        let (place, last) = ((number - self.start) * self.scale, f64::from(self.last));
        let place = if place > 0.0 { place } else { 0.0 };
        (if place < last { place } else { last } + OFFSET).to_bits() as u16
    }
}

impl Ladder {
    /// `cuts` are finite, and there is at least one.
    pub(super) fn new(input: InputId, mut cuts: Vec<f64>) -> Ladder {
        cuts.sort_unstable_by(f64::total_cmp);
        cuts.dedup();
        let cut_count = cuts.len();
        let last = u16::try_from(cut_count * SLOTS_FOR_EACH_CUT).unwrap_or(u16::MAX);
        let slots = Slots { start: cuts[0], scale: f64::from(last) / (cuts[cut_count - 1] - cuts[0]), last };
        let mut first_ranks = vec![0; usize::from(last) + 1];
        cuts.iter().for_each(|&cut| first_ranks[usize::from(slots.of(cut))] += 1);
        let window = (first_ranks.iter().copied().fold(0, u32::max) as usize + 1).next_power_of_two();
        first_ranks.iter_mut().fold(0, |before, slot| before + std::mem::replace(slot, before));
        cuts.resize(cut_count + window, f64::NAN);
        Ladder { input, cuts, cut_count, slots, first_ranks, window }
    }

    /// The ranks of the numbers from `low` up to `high`, without it. Each is a cut, or infinite.
    pub(super) fn ranks(&self, low: f64, high: f64) -> Range<usize> {
        let rank = |bound: f64| self.cuts.partition_point(|&cut| cut <= bound) + usize::from(bound == f64::INFINITY);
        rank(low)..rank(high)
    }

    /// How many sets [`Ladder::climb`] fills: one for each rank, and an empty one.
    pub(super) fn rungs(&self) -> usize {
        self.cut_count + 2
    }

    /// Sets each rung to the rows of at least its rank. A number that is not finite has no rank.
    #[inline(always)]
    pub(super) fn climb<S: Simd>(&self, simd: S, numbers: &[f64], rungs: &mut [Bits]) {
        rungs.fill([0; WORDS]);
        for (word, numbers) in numbers.as_chunks::<64>().0.iter().enumerate() {
            fetch_next_block(simd, numbers);
            let mut slots = [0; 64];
            for (slot, &number) in slots.iter_mut().zip(numbers) {
                *slot = self.slots.of(number);
            }
            // Each halving goes through all the rows, so that no load waits for the one before.
            let mut ranks = [0; 64];
            for (rank, slot) in ranks.iter_mut().zip(slots) {
                *rank = self.first_ranks[usize::from(slot)] as usize;
            }
            for step in (0..self.window.ilog2()).rev().map(|power| 1 << power) {
                let cuts = &self.cuts[step - 1..];
                for (rank, &number) in ranks.iter_mut().zip(numbers) {
                    *rank += step * usize::from(number >= cuts[*rank]);
                }
            }
            for (bit, (rank, number)) in ranks.into_iter().zip(numbers).enumerate() {
                rungs[rank][word] |= u64::from(number.is_finite()) << bit;
            }
        }
        let mut above = [0; WORDS];
        for rung in rungs.iter_mut().rev() {
            above = or(&above, rung);
            *rung = above;
        }
    }
}
