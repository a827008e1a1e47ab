//! Finds where a moving motif lies in each row, by one weight matrix for all its placements.
//!
//! The network's inputs are the bases there, so its links from them serve every placement too. Weights are whole
//! numbers, so that no rounding can tip a tie in an export.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::table::Table;
use crate::theory::schema::{Bases, InputId};
use crate::theory::{MovingMotif, Placements};

/// For each tested letter, a weight for A, C, G and T.
pub(crate) type WeightMatrix = Vec<[i8; 4]>;

/// The weight of a letter that matches as written. It divides by the number of bases in any ambiguity letter.
pub(crate) const MATCH: i8 = 12;

#[derive(Clone, Debug)]
pub(crate) struct Aligner {
    pub input: InputId,
    pub placements: Placements,
    /// For each tested letter, by the bits of a [`Bases`]: the mean of their weights.
    pub scores: Vec<[i32; 16]>,
}

/// Where a motif lies in some rows.
pub(crate) struct Alignment<'a> {
    placements: &'a Placements,
    /// From the first row's start on, and how far apart the rows start.
    bases: &'a [u8],
    stride: usize,
    pub scores: Vec<i32>,
    pub best: Vec<u32>,
}

impl Aligner {
    /// The weights under which the best placement is the one where most letters match.
    pub fn written_weights(motif: &MovingMotif) -> WeightMatrix {
        let weights = |allowed: Bases| std::array::from_fn(|base| MATCH * (allowed.0 >> base & 1) as i8);
        motif.tested().map(|letter| weights(letter.allowed)).collect()
    }

    pub fn new(motif: &MovingMotif, weights: &[[i8; 4]]) -> Aligner {
        let mean = |weights: &[i8; 4], set: usize| {
            let total: i32 = Bases(set as u8).members().map(|base| i32::from(weights[base])).sum();
            total / set.count_ones().max(1) as i32
        };
        let scores = weights.iter().map(|weights| std::array::from_fn(|set| mean(weights, set))).collect();
        Aligner { input: motif.input, placements: motif.placements(), scores }
    }

    pub fn align<'a>(&'a self, table: &'a Table, rows: Range<usize>) -> Alignment<'a> {
        let placements = &self.placements;
        let score = |letter: usize, bases: u8| self.scores[letter][usize::from(bases & 15)];
        if let Some(windows) = table.windows() {
            let bases = windows.from(rows.start);
            let (scores, best) = dispatch!(Level::new(), _simd => placements.best(bases, rows.len(), score));
            return Alignment { placements, bases, stride: 1, scores, best };
        }
        let (stride, all) = table.sequences(self.input);
        let bases = &all[rows.start * stride..rows.end * stride];
        let each = bases.chunks(stride).map(|own| placements.best(own, 1, score));
        let (scores, best) = each.map(|(scores, best)| (scores[0], best[0])).unzip();
        Alignment { placements, bases, stride, scores, best }
    }
}

impl Alignment<'_> {
    /// The bases under a tested letter, on each row.
    #[inline(always)]
    pub fn under(&self, letter: usize) -> impl Iterator<Item = Bases> {
        self.best.iter().enumerate().map(move |(row, &placement)| {
            Bases(self.bases[row * self.stride + self.placements.offset(placement as usize, letter)] & Bases::ANY.0)
        })
    }
}

/// For each set of bases, the share of one that each base has.
pub(crate) const SHARES: [[f32; 4]; 16] = {
    let (mut shares, mut at) = ([[0.0; 4]; 16], 4);
    while at < 64 {
        let (set, base): (usize, usize) = (at / 4, at % 4);
        shares[set][base] = (set >> base & 1) as f32 / set.count_ones() as f32;
        at += 1;
    }
    shares
};
