//! Compares two columns of numbers, a word of rows at a time. Each kind of side gets a separate loop.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::kernels::{Bits, WORDS, and, word_of, xor};
use crate::theory::Comparison;

/// One side of a comparison.
pub(super) trait ComparisonOperand: Copy {
    /// The numbers of one word's rows.
    type Word: Copy;

    fn word<S: Simd>(self, simd: S, word: usize) -> Self::Word;

    fn eighth<S: Simd>(simd: S, word: Self::Word, part: usize) -> f64x8<S>;
}

impl ComparisonOperand for f64 {
    type Word = f64;

    #[inline(always)]
    fn word<S: Simd>(self, _: S, _: usize) -> f64 {
        self
    }

    #[inline(always)]
    fn eighth<S: Simd>(simd: S, number: f64, _: usize) -> f64x8<S> {
        f64x8::splat(simd, number)
    }
}

impl<'a> ComparisonOperand for &'a [f64] {
    type Word = &'a [f64; 64];

    #[inline(always)]
    fn word<S: Simd>(self, simd: S, word: usize) -> Self::Word {
        word_of(simd, self, word)
    }

    #[inline(always)]
    fn eighth<S: Simd>(simd: S, numbers: Self::Word, part: usize) -> f64x8<S> {
        f64x8::from_slice(simd, &numbers[part * 8..][..8])
    }
}

/// `numbers * slope + intercept`, rounded after each operation.
#[derive(Clone, Copy)]
pub(super) struct Affine<T> {
    pub numbers: T,
    pub slope: f64,
    pub intercept: f64,
}

impl<T: ComparisonOperand> ComparisonOperand for Affine<T> {
    type Word = Affine<T::Word>;

    #[inline(always)]
    fn word<S: Simd>(self, simd: S, word: usize) -> Self::Word {
        Affine { numbers: self.numbers.word(simd, word), slope: self.slope, intercept: self.intercept }
    }

    #[inline(always)]
    fn eighth<S: Simd>(simd: S, line: Self::Word, part: usize) -> f64x8<S> {
        T::eighth(simd, line.numbers, part) * line.slope + line.intercept
    }
}

/// The rows on which a comparison holds and those on which it fails; a number that is not finite does neither.
#[inline(always)]
pub(super) fn compare<S: Simd>(
    simd: S,
    (left, comparison, right): (impl ComparisonOperand, Comparison, impl ComparisonOperand),
    words: usize,
) -> (Bits, Bits) {
    let (passed, failed) = match comparison {
        Comparison::Less | Comparison::AtLeast => compare_with::<S, true, _, _>(simd, left, right, words),
        Comparison::Greater | Comparison::AtMost => compare_with::<S, true, _, _>(simd, right, left, words),
        Comparison::Equal | Comparison::NotEqual => compare_with::<S, false, _, _>(simd, left, right, words),
    };
    match comparison {
        Comparison::Less | Comparison::Greater | Comparison::Equal => (passed, failed),
        Comparison::AtLeast | Comparison::AtMost | Comparison::NotEqual => (failed, passed),
    }
}

#[inline(always)]
fn compare_with<S: Simd, const LESS: bool, L: ComparisonOperand, R: ComparisonOperand>(
    simd: S,
    left: L,
    right: R,
    words: usize,
) -> (Bits, Bits) {
    let (mut passed, mut known) = ([0; WORDS], [u64::MAX; WORDS]);
    // A product with a number that is not finite is not finite, and nor is a sum that it enters.
    let mut poison = f64x8::splat(simd, 0.0);
    for (word, passed) in passed.iter_mut().enumerate().take(words) {
        let (lefts, rights) = (left.word(simd, word), right.word(simd, word));
        let (mut bits, mut products) = (0, f64x8::splat(simd, 0.0));
        for part in 0..8 {
            let (left, right) = (L::eighth(simd, lefts, part), R::eighth(simd, rights, part));
            bits |= if LESS { left.simd_lt(right) } else { left.simd_eq(right) }.to_bitmask() << (8 * part);
            products = left.mul_add(right, products);
        }
        (*passed, poison) = (bits, poison + products);
    }
    if !poison.is_finite().all_true() {
        for (word, known) in known.iter_mut().enumerate().take(words) {
            let (lefts, rights) = (left.word(simd, word), right.word(simd, word));
            *known = 0;
            for part in 0..8 {
                let both = L::eighth(simd, lefts, part).is_finite() & R::eighth(simd, rights, part).is_finite();
                *known |= both.to_bitmask() << (8 * part);
            }
        }
    }
    let holds = and(&passed, &known);
    (holds, xor(&known, &holds))
}
