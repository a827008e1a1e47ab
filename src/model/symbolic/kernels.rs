//! The inner loops of the symbolic expert. Each turns 64 rows of a column into one word of bits, or back.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask16x32, u8x64, u16x32};

use crate::theory::schema::{Code, MISSING};
use crate::theory::{Arithmetic, Function};

/// A block is 512 rows, so that a few columns of numbers fit in the fastest cache together.
pub(super) const WORDS: usize = 8;

/// A bit for each row of a block.
pub(super) type Bits = [u64; WORDS];

#[inline(always)]
pub(super) fn and(left: &Bits, right: &Bits) -> Bits {
    std::array::from_fn(|word| left[word] & right[word])
}

#[inline(always)]
pub(super) fn or(left: &Bits, right: &Bits) -> Bits {
    std::array::from_fn(|word| left[word] | right[word])
}

#[inline(always)]
pub(super) fn xor(left: &Bits, right: &Bits) -> Bits {
    std::array::from_fn(|word| left[word] ^ right[word])
}

#[inline(always)]
pub(super) fn not(bits: &Bits) -> Bits {
    xor(bits, &[u64::MAX; WORDS])
}

/// One operand of a step over a block: a column of it, or the same number on every row.
#[derive(Clone, Copy)]
pub(super) enum Numbers<'a> {
    Each(&'a [f64]),
    Same(f64),
}

impl Numbers<'_> {
    #[inline(always)]
    fn word(self, word: usize) -> [f64; 64] {
        match self {
            Numbers::Each(numbers) => numbers.as_chunks().0[word],
            Numbers::Same(number) => [number; 64],
        }
    }

    #[inline(always)]
    pub(super) fn get(self, row: usize) -> f64 {
        match self {
            Numbers::Each(numbers) => numbers[row],
            Numbers::Same(number) => number,
        }
    }
}

#[inline(always)]
pub(super) fn combine<S: Simd>(simd: S, left: Numbers, operation: Arithmetic, right: Numbers, results: &mut [f64]) {
    for (word, results) in results.as_chunks_mut::<64>().0.iter_mut().enumerate() {
        match (left, right) {
            (Numbers::Each(lefts), Numbers::Each(rights)) => {
                let (lefts, rights) = (word_of(simd, lefts, word), word_of(simd, rights, word));
                for ((result, &left), &right) in results.iter_mut().zip(lefts).zip(rights) {
                    *result = operation.apply(left, right);
                }
            }
            (Numbers::Each(lefts), Numbers::Same(right)) => {
                for (result, &left) in results.iter_mut().zip(word_of(simd, lefts, word)) {
                    *result = operation.apply(left, right);
                }
            }
            (Numbers::Same(left), Numbers::Each(rights)) => {
                for (result, &right) in results.iter_mut().zip(word_of(simd, rights, word)) {
                    *result = operation.apply(left, right);
                }
            }
            (Numbers::Same(left), Numbers::Same(right)) => results.fill(operation.apply(left, right)),
        }
    }
}

#[inline(always)]
pub(super) fn apply(function: Function, operands: Numbers, results: &mut [f64]) {
    match operands {
        Numbers::Each(operands) => {
            for (result, &operand) in results.iter_mut().zip(operands) {
                *result = function.apply(operand);
            }
        }
        Numbers::Same(operand) => results.fill(function.apply(operand)),
    }
}

/// One word's rows of a block.
#[inline(always)]
pub(super) fn word_of<S: Simd>(simd: S, numbers: &[f64], word: usize) -> &[f64; 64] {
    let rows = &numbers.as_chunks().0[word];
    fetch_next_block(simd, rows);
    rows
}

/// Asks for the memory that lies a block after these rows. Steps take turns at their columns, and in bursts too short
/// for the processor to see what comes next. An address past a column's end is ignored.
#[inline(always)]
pub(super) fn fetch_next_block<S: Simd, T>(simd: S, rows: &[T; 64]) {
    fetch_lines(simd, rows.as_ptr().wrapping_add(64 * WORDS).cast(), size_of::<T>());
}

/// Asks for memory that will soon be read.
#[inline(always)]
pub(crate) fn prefetch<S: Simd, T>(simd: S, values: &[T]) {
    fetch_lines(simd, values.as_ptr().cast(), (values.as_ptr().addr() % 64 + size_of_val(values)).div_ceil(64));
}

#[inline(always)]
fn fetch_lines<S: Simd>(simd: S, start: *const i8, lines: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn fetch(sse2: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(address)
            }
        );
        for line in 0..lines {
            fetch(sse2, start.wrapping_add(64 * line));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (simd, start, lines);
}

/// The rows whose code lies in one of the ranges, and the rows whose code lies in none and is not missing.
#[inline(always)]
pub(super) fn within<S: Simd>(simd: S, codes: &[Code; 64], ranges: &[(Code, Code)]) -> (u64, u64) {
    fetch_next_block(simd, codes);
    let (mut inside, mut missing) = (0, 0);
    for half in 0..2 {
        let codes = u16x32::from_slice(simd, &codes[half * 32..][..32]);
        let mut found = mask16x32::splat(simd, false);
        for &(first, last) in ranges {
            found |= (codes - first).simd_le(last - first);
        }
        inside |= found.to_bitmask() << (32 * half);
        missing |= codes.simd_eq(MISSING).to_bitmask() << (32 * half);
    }
    (inside, !inside & !missing)
}

/// For each of the four bases, the rows of 64 sequences that may have it at `offset`.
#[inline(always)]
pub(super) fn position<S: Simd>(simd: S, sequences: &[u8], length: usize, offset: usize) -> [u64; 4] {
    let mut gathered = [0; 64];
    for (bases, sequence) in gathered.iter_mut().zip(sequences.chunks_exact(length)) {
        *bases = sequence[offset];
    }
    let gathered = u8x64::from_slice(simd, &gathered);
    let mut planes = [0; 4];
    for (base, plane) in planes.iter_mut().enumerate() {
        *plane = !(gathered & (1u8 << base)).simd_eq(0).to_bitmask();
    }
    planes
}

/// Gives `class` to the rows in `chosen`.
#[inline(always)]
pub(super) fn assign<S: Simd>(simd: S, chosen: u64, class: Code, answers: &mut [Code; 64]) {
    for (half, answers) in answers.chunks_exact_mut(32).enumerate() {
        let mask = mask16x32::from_bitmask(simd, chosen >> (32 * half));
        mask.select(u16x32::splat(simd, class), u16x32::from_slice(simd, answers)).store_slice(answers);
    }
}

pub(super) fn count_shared(left: &[u64], right: &[u64]) -> usize {
    #[inline(always)]
    fn count(left: &[u64], right: &[u64]) -> usize {
        let mut total = 0;
        for (left, right) in left.iter().zip(right) {
            total += (left & right).count_ones() as usize;
        }
        total
    }
    dispatch!(Level::new(), _simd => count(left, right))
}

/// `then` on the rows of a set, and `otherwise` on the rest.
#[inline(always)]
pub(super) fn select(set: &Bits, then: Numbers, otherwise: Numbers, results: &mut [f64]) {
    for (word, results) in results.as_chunks_mut::<64>().0.iter_mut().enumerate() {
        let (then, otherwise) = (then.word(word), otherwise.word(word));
        for (bit, result) in results.iter_mut().enumerate() {
            *result = if set[word] >> bit & 1 == 1 { then[bit] } else { otherwise[bit] };
        }
    }
}
