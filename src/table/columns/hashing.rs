//! Hashes of cells and rows, which are equal where their values are. Model files hold digests made of them, so they are
//! part of that format.

use rayon::prelude::*;

use super::table::{Column, Table};

pub(super) fn mix(hash: u64, value: u64) -> u64 {
    let product = (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

impl Table {
    /// A hash of each row's inputs.
    pub(crate) fn row_hashes(&self) -> Vec<u64> {
        self.hashes_from(vec![1; self.rows()])
    }

    /// Mixes each row's inputs into its seed.
    pub(super) fn hashes_from(&self, mut seeds: Vec<u64>) -> Vec<u64> {
        const BLOCK: usize = 4096;
        seeds.par_chunks_mut(BLOCK).enumerate().for_each(|(block, hashes)| {
            self.columns().for_each(|column| column.mix_into(hashes, block * BLOCK));
            hashes.iter_mut().for_each(|hash| *hash = mix(*hash, 0));
        });
        seeds
    }
}

impl Column {
    /// A hash of each cell.
    pub(crate) fn hashes(&self) -> Vec<u64> {
        let mut hashes = vec![1; self.rows()];
        self.mix_into(&mut hashes, 0);
        hashes
    }

    /// Mixes the cells from row `first` on into those rows' hashes.
    fn mix_into(&self, hashes: &mut [u64], first: usize) {
        let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let hashes = hashes.iter_mut();
        match self {
            Column::Numbers(numbers) => hashes.zip(&numbers[first..]).for_each(|(hash, number)| {
                *hash = mix(*hash, if number.is_nan() { u64::MAX } else { (number + 0.0).to_bits() });
            }),
            Column::Codes(codes) => {
                hashes.zip(&codes[first..]).for_each(|(hash, &code)| *hash = mix(*hash, code.into()));
            }
            Column::Texts(texts) => hashes.zip(first..).for_each(|(hash, row)| {
                *hash = texts.bytes(row).chunks(8).map(word).fold(mix(*hash, 1), mix);
            }),
            Column::Sequences { length, bases } => {
                let sequences = bases[first * length..].chunks(*length);
                hashes.zip(sequences).for_each(|(hash, bases)| *hash = bases.chunks(8).map(word).fold(*hash, mix));
            }
        }
    }
}
