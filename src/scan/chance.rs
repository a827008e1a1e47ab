//! How many hits chance alone would give: the count in a sample of random sequence, scaled to the input's size.
//!
//! The sample is a Markov chain in which each base follows another as often as it does in the input.
//! One site can give many hits that overlap, so it is their clumps that are counted as a Poisson process.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use super::search::Search;
use super::selection::Selector;
use super::{ScanSummary, Selection};
use crate::table::{Piece, Stretch};

/// Windows in one piece of the sample, on one strand.
const PIECE: usize = 1 << 16;

/// So many clumps give their rate to within a few percent.
const ENOUGH_CLUMPS: u64 = 1000;

/// Fewer give only a bound on it.
const FEW_CLUMPS: u64 = 5;

/// The Poisson distribution's 95% upper limits, for each such count.
const UPPER_LIMITS: [f64; FEW_CLUMPS as usize] = [3.0, 4.74, 6.3, 7.75, 9.15];

/// The hits to expect from random sequence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chance {
    /// How many.
    pub hits: f64,
    /// Whether the sample had too few to tell, so that this is a 95% upper bound.
    pub is_bound: bool,
}

/// How often each base follows each.
#[derive(Default)]
pub struct Composition([[u64; 4]; 4]);

impl Composition {
    /// From evenly spaced pairs, where there are many.
    pub fn of(bases: &[u8]) -> Composition {
        let (mut counts, step) = ([[0; 16]; 16], (bases.len() / 1024) | 1);
        for [first, second] in bases.array_windows().step_by(step) {
            counts[usize::from(first & 15)][usize::from(second & 15)] += step as u64;
        }
        Composition([1, 2, 4, 8].map(|first| [1, 2, 4, 8].map(|second| counts[first][second])))
    }

    pub fn add(&mut self, other: &Composition) {
        self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()).for_each(|(total, more)| *total += more);
    }

    /// For each base and each 16 random bits, the three bases that follow it, at two bits each from the lowest.
    fn successors(&self) -> Vec<u8> {
        let share = |first: usize, second: usize| {
            (self.0[first][second] as f64 + 0.25) / (self.0[first].iter().sum::<u64>() as f64 + 1.0)
        };
        let mut table = Vec::with_capacity(4 << 16);
        for before in 0..4 {
            let mut total = 0.0;
            for code in 0..64 {
                total += share(before, code & 3) * share(code & 3, code >> 2 & 3) * share(code >> 2 & 3, code >> 4);
                table.resize((before << 16) + (total * 65536.0).round() as usize, code as u8);
            }
        }
        table
    }
}

/// The bits of a `Bases` for each. Four stretches are drawn side by side, since each draw waits for the one before.
fn random_bases(successors: &[u8], length: usize, seed: u64) -> Vec<u8> {
    let (mut random, steps) = (Xoshiro256PlusPlus::seed_from_u64(seed), length.div_ceil(12));
    let (mut bases, mut last) = (vec![[0; 3]; 4 * steps], [0, 1, 2, 3]);
    for step in 0..steps {
        let bits = random.next_u64();
        for (lane, last) in last.iter_mut().enumerate() {
            let code = successors[*last << 16 | usize::from((bits >> (16 * lane)) as u16)];
            bases[lane * steps + step] = [1 << (code & 3), 1 << (code >> 2 & 3), 1 << (code >> 4)];
            *last = usize::from(code >> 4);
        }
    }
    let mut bases = bases.into_flattened();
    bases.truncate(length);
    bases
}

impl Chance {
    pub(super) fn estimate(
        search: &Search,
        composition: &Composition,
        summary: &ScanSummary,
        record_windows: &[u64],
    ) -> Option<Chance> {
        let windows = Some(summary.windows / search.strands.len() as u64).filter(|&windows| windows > 0)?;
        // Larger than a small input, and a small part of a large one.
        let most_pieces = (8 * windows).min((windows / 16).max(1 << 22)).div_ceil(PIECE as u64).max(4);
        let (successors, length) = (composition.successors(), PIECE + search.window - 1);
        let selection = if summary.selection == Selection::Best { Selection::All } else { summary.selection };
        let hits_in = |index: u64| {
            crate::interrupt::checkpoint();
            let stretch = Stretch { record: 0, name: "".into(), start: 0, offset: index * PIECE as u64 };
            let bases = random_bases(&successors, length, index);
            let (piece, mut starts) = (Piece { letters: bases.clone(), stretches: vec![stretch] }, Vec::new());
            let mut selector = Selector::new(selection, search.window, |_, site| {
                starts.push(site.start);
                Ok(())
            });
            search.piece(&piece, bases, selection).into_iter().try_for_each(|it| selector.add(it)).ok()?;
            selector.finish().ok().map(|(sample, _)| (starts, sample.clumps))
        };
        let (mut starts, mut clumps, mut pieces) = (Vec::new(), 0, 0);
        while pieces < most_pieces && clumps < ENOUGH_CLUMPS {
            let next = most_pieces.min(2 * pieces + 2);
            for (more_starts, more_clumps) in (pieces..next).into_par_iter().filter_map(hits_in).collect::<Vec<_>>() {
                starts.extend(more_starts);
                clumps += more_clumps;
            }
            pieces = next;
        }
        let (sampled, is_bound) = ((pieces * PIECE as u64) as f64, clumps < FEW_CLUMPS);
        // So few clumps do not show their size, so a bound takes the largest that there is a sign of.
        let mean_size = |hits: u64, clumps: u64| hits as f64 / clumps.max(1) as f64;
        let placements = if selection == Selection::All { search.most_placements() } else { 1 };
        let size = mean_size(starts.len() as u64, clumps).max(mean_size(summary.hits, summary.clumps));
        let (size, limit) = (size.max(placements as f64), UPPER_LIMITS[clumps.min(FEW_CLUMPS - 1) as usize]);
        if summary.selection != Selection::Best {
            let count = if is_bound { limit * size } else { starts.len() as f64 };
            return Some(Chance { hits: count / sampled * windows as f64, is_bound });
        }
        // A record has a hit if it starts no further before one than it is long.
        let gaps = starts.array_windows().map(|[one, next]| next - one);
        let mut gaps = Vec::from_iter(gaps.chain(starts.last().map(|last| starts[0] + sampled as u64 - last)));
        gaps.sort_unstable();
        let gaps = Vec::from_iter(gaps.chunk_by(u64::eq).map(|same| (same[0], same.len() as u64)));
        let share = |&windows: &u64| match is_bound {
            _ if windows == 0 => 0.0,
            true => (limit / sampled * (windows as f64 + size - 1.0)).min(1.0),
            false => gaps.iter().map(|&(gap, times)| times * gap.min(windows)).sum::<u64>() as f64 / sampled,
        };
        let mean =
            record_windows.par_iter().map(share).collect::<Vec<_>>().iter().sum::<f64>() / record_windows.len() as f64;
        Some(Chance { hits: mean * summary.records as f64, is_bound })
    }
}
