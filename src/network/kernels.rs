//! The inner loops that every network and every learner share, in SIMD chosen at run time.

use std::ops::{Deref, DerefMut};

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

/// The floats in one vector. Batches and matrix rows are padded to a multiple of it.
pub(super) const LANES: usize = 8;

pub(super) type Vector = [f32; LANES];

/// Floats that start on a vector's boundary, so that no vector of them straddles two cache lines.
#[derive(Debug)]
pub(crate) struct Floats {
    padded: Vec<f32>,
    start: usize,
}

impl Floats {
    pub fn zeros(count: usize) -> Floats {
        let mut padded = vec![0.0; count + LANES];
        let start = padded.as_ptr().align_offset(size_of::<Vector>()).min(LANES);
        padded.truncate(start + count);
        Floats { padded, start }
    }

    #[inline(always)]
    pub(super) fn vectors(&self) -> &[Vector] {
        self.as_chunks().0
    }

    #[inline(always)]
    pub(super) fn vectors_mut(&mut self) -> &mut [Vector] {
        self.as_chunks_mut().0
    }
}

impl From<&[f32]> for Floats {
    fn from(floats: &[f32]) -> Floats {
        let mut aligned = Floats::zeros(floats.len());
        aligned.copy_from_slice(floats);
        aligned
    }
}

impl Clone for Floats {
    fn clone(&self) -> Floats {
        Floats::from(&self[..])
    }
}

impl Deref for Floats {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &self.padded[self.start..]
    }
}

impl DerefMut for Floats {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.padded[self.start..]
    }
}

/// Exponents are capped here: far past anything that a probability can show, and clear of the slow subnormal floats.
const LARGEST_EXPONENT: f32 = 30.0;

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, vector: &Vector) -> f32x8<S> {
    f32x8::load_array_ref(simd, vector)
}

/// `e^x`, to a relative error of about 2e-7.
#[inline(always)]
pub(super) fn exp<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    let powers_of_two = x.max(-LARGEST_EXPONENT).min(LARGEST_EXPONENT) * std::f32::consts::LOG2_E;
    let whole = powers_of_two.round_ties_even();
    let rest = (powers_of_two - whole) * std::f32::consts::LN_2;
    let mut series = f32x8::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, coefficient);
    }
    // Adding 2^23 leaves the biased exponent in the low bits, from where a shift moves it into place.
    series * f32x8::from_bits((whole + (8_388_608.0 + 127.0)).to_bits() << 23)
}

#[inline(always)]
pub(super) fn sigmoid<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    f32x8::splat(simd, 1.0) / (exp(simd, -x) + 1.0)
}

/// Calls a kernel on each stretch of a matrix's lines, with a length that is constant so that it stays in registers.
macro_rules! in_stretches {
    ($width:expr, $kernel:ident($($argument:expr),*)) => {
        match $width {
            1 => $kernel::<S, 1, true>(0, $($argument),*),
            2 => $kernel::<S, 2, true>(0, $($argument),*),
            3 => $kernel::<S, 3, true>(0, $($argument),*),
            4 => $kernel::<S, 4, true>(0, $($argument),*),
            width => {
                for stretch in 0..width / 4 {
                    $kernel::<S, 4, false>(4 * stretch, $($argument),*);
                }
                for start in width - width % 4..width {
                    $kernel::<S, 1, false>(start, $($argument),*);
                }
            }
        }
    };
}

/// The first `N` vectors of a line. Where that is the `WHOLE` line, finding it takes one comparison and no product.
#[inline(always)]
fn stretch_of<const N: usize, const WHOLE: bool>(matrix: &[Vector], width: usize, line: usize) -> &[Vector] {
    if WHOLE { &matrix.as_chunks::<N>().0[line] } else { &matrix[line * width..][..N] }
}

#[inline(always)]
fn stretch_of_mut<const N: usize, const WHOLE: bool>(
    matrix: &mut [Vector],
    width: usize,
    line: usize,
) -> &mut [Vector] {
    if WHOLE { &mut matrix.as_chunks_mut::<N>().0[line] } else { &mut matrix[line * width..][..N] }
}

/// The indicators of one row: those that are 1, and those with another value.
pub(super) type Active<'a> = (&'a [u32], &'a [(u32, f32)]);

/// Multiplies a matrix by a sparse row, by summing the matrix rows that it names.
#[inline(always)]
pub(super) fn gather<S: Simd>(simd: S, matrix: &[Vector], active: Active, sums: &mut [Vector]) {
    #[inline(always)]
    fn stretch<S: Simd, const N: usize, const WHOLE: bool>(
        start: usize,
        simd: S,
        matrix: &[Vector],
        active: Active,
        sums: &mut [Vector],
    ) {
        let (width, matrix) = (sums.len(), &matrix[start..]);
        let mut totals = [f32x8::splat(simd, 0.0); N];
        for &indicator in active.0 {
            for (total, weights) in totals.iter_mut().zip(stretch_of::<N, WHOLE>(matrix, width, indicator as usize)) {
                *total += load(simd, weights);
            }
        }
        for &(indicator, value) in active.1 {
            for (total, weights) in totals.iter_mut().zip(stretch_of::<N, WHOLE>(matrix, width, indicator as usize)) {
                *total += load(simd, weights) * value;
            }
        }
        for (total, sum) in totals.into_iter().zip(&mut sums[start..]) {
            total.store_array(sum);
        }
    }
    in_stretches!(sums.len(), stretch(simd, matrix, active, sums));
}

/// The transpose of [`gather`]: adds `changes` to the matrix rows that a sparse row names.
#[inline(always)]
pub(super) fn scatter<S: Simd>(simd: S, matrix: &mut [Vector], active: Active, changes: &[Vector]) {
    #[inline(always)]
    fn stretch<S: Simd, const N: usize, const WHOLE: bool>(
        start: usize,
        simd: S,
        matrix: &mut [Vector],
        active: Active,
        all: &[Vector],
    ) {
        let (width, matrix) = (all.len(), &mut matrix[start..]);
        let mut changes = [f32x8::splat(simd, 0.0); N];
        for (change, own) in changes.iter_mut().zip(&all[start..]) {
            *change = load(simd, own);
        }
        for &indicator in active.0 {
            for (change, weights) in changes.iter().zip(stretch_of_mut::<N, WHOLE>(matrix, width, indicator as usize)) {
                (load(simd, weights) + *change).store_array(weights);
            }
        }
        for &(indicator, value) in active.1 {
            for (change, weights) in changes.iter().zip(stretch_of_mut::<N, WHOLE>(matrix, width, indicator as usize)) {
                (load(simd, weights) + *change * value).store_array(weights);
            }
        }
    }
    in_stretches!(changes.len(), stretch(simd, matrix, active, changes));
}

/// `target += factor · source`
#[inline(always)]
pub(super) fn add_scaled<S: Simd>(simd: S, target: &mut [Vector], factor: f32, source: &[Vector]) {
    for (target, source) in target.iter_mut().zip(source) {
        load(simd, source).mul_add(factor, load(simd, target)).store_array(target);
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, left: &[Vector], right: &[Vector]) -> f32 {
    let mut total = f32x8::splat(simd, 0.0);
    for (left, right) in left.iter().zip(right) {
        total = load(simd, left).mul_add(load(simd, right), total);
    }
    total.reduce_sum()
}

/// Exchanges the rows and the columns of a square of vectors.
#[inline(always)]
pub(super) fn transpose<S: Simd>(mut rows: [f32x8<S>; LANES]) -> [f32x8<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for half in 0..LANES / 2 {
            (rows[2 * half], rows[2 * half + 1]) = before[half].interleave(before[half + LANES / 2]);
        }
    }
    rows
}

/// `sums += Σ weight · line`, over the lines of `signals` that `sources` names.
#[inline(always)]
pub(super) fn add_links<S: Simd>(simd: S, signals: &[Vector], links: (&[usize], &[f32]), sums: &mut [Vector]) {
    #[inline(always)]
    fn stretch<S: Simd, const N: usize, const WHOLE: bool>(
        start: usize,
        simd: S,
        signals: &[Vector],
        links: (&[usize], &[f32]),
        sums: &mut [Vector],
    ) {
        let mut totals = [f32x8::splat(simd, 0.0); N];
        for (&source, &weight) in links.0.iter().zip(links.1) {
            for (total, signal) in totals.iter_mut().zip(stretch_of::<N, WHOLE>(&signals[start..], sums.len(), source))
            {
                *total = load(simd, signal).mul_add(weight, *total);
            }
        }
        for (total, sum) in totals.into_iter().zip(&mut sums[start..]) {
            (total + load(simd, sum)).store_array(sum);
        }
    }
    in_stretches!(sums.len(), stretch(simd, signals, links, sums));
}
