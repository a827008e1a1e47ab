//! The inner loops of the symbolic expert. Each turns 64 rows of a column into one word of bits, or back.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8, mask16x32, u8x64, u16x32};

use crate::schema::{Code, MISSING};
use crate::theory::{Arithmetic, Comparison};

/// One operand of a step over a block: a column of it, or the same number on every row.
#[derive(Clone, Copy)]
pub(super) enum Numbers<'a> {
    Each(&'a [f64]),
    Same(f64),
}

impl Numbers<'_> {
    #[inline(always)]
    pub(super) fn get(self, row: usize) -> f64 {
        match self {
            Numbers::Each(numbers) => numbers[row],
            Numbers::Same(number) => number,
        }
    }
}

#[inline(always)]
pub(super) fn combine(left: Numbers, operation: Arithmetic, right: Numbers, results: &mut [f64]) {
    // Naming the operation in each arm gives each its own loop, which the compiler vectorises.
    match operation {
        Arithmetic::Add => combine_with(left, Arithmetic::Add, right, results),
        Arithmetic::Subtract => combine_with(left, Arithmetic::Subtract, right, results),
        Arithmetic::Multiply => combine_with(left, Arithmetic::Multiply, right, results),
        Arithmetic::Divide => combine_with(left, Arithmetic::Divide, right, results),
        Arithmetic::Min => combine_with(left, Arithmetic::Min, right, results),
        Arithmetic::Max => combine_with(left, Arithmetic::Max, right, results),
    }
}

#[inline(always)]
fn combine_with(left: Numbers, operation: Arithmetic, right: Numbers, results: &mut [f64]) {
    match (left, right) {
        (Numbers::Each(lefts), Numbers::Each(rights)) => {
            for ((result, &left), &right) in results.iter_mut().zip(lefts).zip(rights) {
                *result = operation.apply(left, right);
            }
        }
        (Numbers::Each(lefts), Numbers::Same(right)) => {
            for (result, &left) in results.iter_mut().zip(lefts) {
                *result = operation.apply(left, right);
            }
        }
        (Numbers::Same(left), Numbers::Each(rights)) => {
            for (result, &right) in results.iter_mut().zip(rights) {
                *result = operation.apply(left, right);
            }
        }
        (Numbers::Same(left), Numbers::Same(right)) => results.fill(operation.apply(left, right)),
    }
}

/// Sets the rows on which a comparison holds and those on which it fails; a number that is not finite does neither.
#[inline(always)]
pub(super) fn compare<S: Simd>(
    simd: S,
    (left, comparison, right): (Numbers, Comparison, Numbers),
    holds: &mut [u64],
    fails: &mut [u64],
) {
    match comparison {
        Comparison::Less => compare_with::<S, true>(simd, left, right, holds, fails),
        Comparison::AtLeast => compare_with::<S, true>(simd, left, right, fails, holds),
        Comparison::Greater => compare_with::<S, true>(simd, right, left, holds, fails),
        Comparison::AtMost => compare_with::<S, true>(simd, right, left, fails, holds),
        Comparison::Equal => compare_with::<S, false>(simd, left, right, holds, fails),
        Comparison::NotEqual => compare_with::<S, false>(simd, left, right, fails, holds),
    }
}

#[inline(always)]
fn compare_with<S: Simd, const LESS: bool>(
    simd: S,
    left: Numbers,
    right: Numbers,
    holds: &mut [u64],
    fails: &mut [u64],
) {
    for (word, (holds, fails)) in holds.iter_mut().zip(fails).enumerate() {
        let (lefts, rights) = (word_of(simd, left, word), word_of(simd, right, word));
        let mut passed = 0;
        // Zero times a number that is not finite is NaN, which then spreads through this sum.
        let mut poison = f64x8::splat(simd, 0.0);
        for part in 0..8 {
            let (left, right) = (lefts[part], rights[part]);
            passed |= if LESS { left.simd_lt(right) } else { left.simd_eq(right) }.to_bitmask() << (8 * part);
            poison = (left - right).mul_add(0.0, poison);
        }
        let mut known = u64::MAX;
        if poison.is_nan().any_true() {
            known = 0;
            for part in 0..8 {
                known |= (lefts[part].is_finite() & rights[part].is_finite()).to_bitmask() << (8 * part);
            }
        }
        (*holds, *fails) = (passed & known, !passed & known);
    }
}

#[inline(always)]
fn word_of<S: Simd>(simd: S, numbers: Numbers, word: usize) -> [f64x8<S>; 8] {
    match numbers {
        Numbers::Same(number) => [f64x8::splat(simd, number); 8],
        Numbers::Each(numbers) => {
            let numbers = &numbers[word * 64..][..64];
            let mut parts = [f64x8::splat(simd, 0.0); 8];
            for (index, part) in parts.iter_mut().enumerate() {
                *part = f64x8::from_slice(simd, &numbers[index * 8..][..8]);
            }
            parts
        }
    }
}

/// The rows whose code lies in one of the ranges, and the rows whose code lies in none and is not missing.
#[inline(always)]
pub(super) fn within<S: Simd>(simd: S, codes: &[Code; 64], ranges: &[(Code, Code)]) -> (u64, u64) {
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
