//! Every window of one length along a strand of DNA, as the rows of a column. The windows share the strand's memory, and
//! a scorer that knows of them reads each base once, however many windows cover it.

use std::sync::{Arc, OnceLock};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::table::Column;
use crate::theory::schema::Bases;

/// Words of zeros after a bit set's last, so that a block of rows can be read from any base.
const PADDING: usize = 16;

#[derive(Debug)]
pub struct Strand {
    /// The bits of a [`Bases`] for each.
    bases: Vec<u8>,
    /// For each set of bases, a bit for each position that can only hold one of them.
    within: [OnceLock<Vec<u64>>; 16],
    four_mers: OnceLock<Option<Vec<u8>>>,
}

impl Strand {
    pub fn new(bases: Vec<u8>) -> Strand {
        Strand { bases, within: Default::default(), four_mers: OnceLock::new() }
    }

    pub fn reverse_complement(&self) -> Strand {
        let mut other = vec![0; self.bases.len()];
        dispatch!(Level::new(), _simd => for (other, &base) in other.iter_mut().zip(self.bases.iter().rev()) {
            *other = (base & 1) << 3 | (base & 2) << 1 | (base & 4) >> 1 | (base & 8) >> 3;
        });
        Strand::new(other)
    }

    fn within(&self, allowed: Bases) -> &[u64] {
        #[inline(always)]
        fn mark<S: Simd>(simd: S, bases: &[u8], others: u8, words: &mut [u64]) {
            let (blocks, rest) = bases.as_chunks::<64>();
            let mut last = [[0; 64]];
            last[0][..rest.len()].copy_from_slice(rest);
            let (words, later) = words.split_at_mut(blocks.len());
            for (blocks, words) in [(blocks, words), (&last, later)] {
                for (block, word) in blocks.iter().zip(words) {
                    *word = (u8x64::from_slice(simd, block) & others).simd_eq(0).to_bitmask();
                }
            }
        }
        self.within[usize::from(allowed.0 & Bases::ANY.0)].get_or_init(|| {
            let mut words = vec![0; self.bases.len() / 64 + PADDING];
            dispatch!(Level::new(), simd => mark(simd, &self.bases, !allowed.0 & Bases::ANY.0, &mut words));
            words
        })
    }
}

/// Row `r` is the window that starts at base `first + r`.
#[derive(Clone, Debug)]
pub struct Windows {
    strand: Arc<Strand>,
    first: usize,
    pub rows: usize,
    pub length: usize,
    copied: OnceLock<Arc<Column>>,
}

impl Windows {
    pub fn new(strand: Arc<Strand>, length: usize) -> Windows {
        let rows = (strand.bases.len() + 1).saturating_sub(length);
        Windows { strand, first: 0, rows, length, copied: OnceLock::new() }
    }

    /// So many of them, from this row on.
    pub fn slice(&self, row: usize, rows: usize) -> Windows {
        Windows { strand: self.strand.clone(), first: self.first + row, rows, copied: OnceLock::new(), ..*self }
    }

    /// The bases from a row's first to the end of the strand.
    #[inline(always)]
    pub fn from(&self, row: usize) -> &[u8] {
        &self.strand.bases[self.first + row..]
    }

    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Column {
        let bases = Vec::from_iter(rows.map(|row| &self.from(row)[..self.length])).concat();
        Column::Sequences { length: self.length, bases }
    }

    /// A copy of each window, for whatever knows nothing of windows.
    pub fn column(&self) -> &Arc<Column> {
        self.copied.get_or_init(|| self.select(0..self.rows).into())
    }

    /// A bit for each of `64 * N` rows from this one on: whether its first base can only be one of these.
    #[inline(always)]
    pub fn starting_within<const N: usize>(&self, allowed: Bases, row: usize) -> [u64; N] {
        let at = self.first + row;
        let (words, shift) = (&self.strand.within(allowed)[at / 64..][..N + 1], at % 64);
        let mut bits = [0; N];
        for word in 0..N {
            bits[word] = words[word] >> shift | words[word + 1] << 1 << (63 - shift);
        }
        bits
    }

    /// From this row on, the four bases that each starts with, at two bits each from the lowest. None if the strand
    /// has an ambiguous base.
    pub fn four_mers(&self, row: usize) -> Option<&[u8]> {
        let bases = &self.strand.bases;
        let four_mers = self.strand.four_mers.get_or_init(|| {
            let is_plain = bases.iter().fold(0, |ambiguities, bases| ambiguities | bases & (bases - 1)) == 0;
            let index = |bit: u8| (bit >> 1) - (bit >> 3);
            let code = |[a, b, c, d]: &[u8; 4]| index(*a) | index(*b) << 2 | index(*c) << 4 | index(*d) << 6;
            is_plain.then(|| bases.array_windows().map(code).collect())
        });
        four_mers.as_ref()?.get(self.first + row..)
    }
}
