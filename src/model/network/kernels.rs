//! The inner loops that every network and every learner share, in SIMD chosen at run time.

use std::ops::{Deref, DerefMut};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

/// The floats in one vector. Batches and matrix rows are padded to a multiple of it.
pub(super) const LANES: usize = 8;

pub(super) type Vector = [f32; LANES];

/// Asking for zeroed memory goes past the allocator's quick store of small blocks, which a lone row would notice.
pub(super) fn zeros(count: usize) -> Vec<f32> {
    const SMALL: usize = 256;
    if count <= SMALL { [0.0; SMALL][..count].to_vec() } else { vec![0.0; count] }
}

/// Floats that start on a vector's boundary, so that no vector of them straddles two cache lines.
#[derive(Debug)]
pub(crate) struct Floats {
    padded: Vec<f32>,
    start: usize,
}

impl Floats {
    /// At least `count` zeros: as many as fill whole vectors.
    pub fn zeros(count: usize) -> Floats {
        let count = count.next_multiple_of(LANES);
        let mut padded = zeros(count + LANES);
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
        aligned[..floats.len()].copy_from_slice(floats);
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
pub(crate) const LARGEST_EXPONENT: f32 = 30.0;

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, vector: &Vector) -> f32x8<S> {
    f32x8::load_array_ref(simd, vector)
}

/// `e^x`, to a relative error of about 2e-7 near zero, and 2e-6 at the cap.
#[inline(always)]
pub(super) fn exp<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    let powers_of_two = x.max(-LARGEST_EXPONENT).min(LARGEST_EXPONENT) * std::f32::consts::LOG2_E;
    // Adding 2^23 rounds to a whole number, and leaves the biased exponent in the low bits, ready to be shifted up.
    const ROUNDER: f32 = 8_388_608.0 + 127.0;
    let biased = powers_of_two + ROUNDER;
    let rest = powers_of_two - (biased - ROUNDER);
    // The polynomial through (0, 1) with the least relative error from 2^rest between −½ and ½.
    let mut series = f32x8::splat(simd, 0.001_326_474_2);
    for coefficient in [0.009_671_518, 0.055_507_336, 0.240_222_42, std::f32::consts::LN_2, 1.0] {
        series = series.mul_add(rest, coefficient);
    }
    series * f32x8::from_bits(biased.to_bits() << 23)
}

#[inline(always)]
pub(super) fn sigmoid<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    f32x8::splat(simd, 1.0) / (exp(simd, -x) + 1.0)
}

#[inline(always)]
pub(super) fn load_line<S: Simd, const N: usize>(simd: S, line: &[Vector; N]) -> [f32x8<S>; N] {
    // Here and below, plain loops: `map` and `fold` are not always inlined into SIMD code.
    let mut loaded = [f32x8::splat(simd, 0.0); N];
    for at in 0..N {
        loaded[at] = load(simd, &line[at]);
    }
    loaded
}

#[inline(always)]
pub(super) fn store_line<S: Simd, const N: usize>(values: [f32x8<S>; N], line: &mut [Vector; N]) {
    for at in 0..N {
        values[at].store_array(&mut line[at]);
    }
}

/// `totals += factor · source`
#[inline(always)]
pub(super) fn add_scaled<S: Simd, const N: usize>(
    simd: S,
    totals: &mut [f32x8<S>; N],
    factor: f32,
    source: &[Vector; N],
) {
    for at in 0..N {
        totals[at] = load(simd, &source[at]).mul_add(factor, totals[at]);
    }
}

/// Exchanges the rows and the columns of a square of vectors.
#[inline(always)]
pub(super) fn transpose_square<S: Simd>(mut rows: [f32x8<S>; LANES]) -> [f32x8<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for half in 0..LANES / 2 {
            (rows[2 * half], rows[2 * half + 1]) = before[half].interleave(before[half + LANES / 2]);
        }
    }
    rows
}

/// Copies a matrix with rows and columns exchanged. Each width is that of a line, in vectors.
#[inline(always)]
pub(super) fn transpose<S: Simd>(simd: S, from: &[Vector], from_width: usize, to: &mut [Vector], to_width: usize) {
    for across in 0..from_width {
        for down in 0..to_width {
            let mut square = [f32x8::splat(simd, 0.0); LANES];
            for (line, vector) in square.iter_mut().enumerate() {
                *vector = load(simd, &from[(down * LANES + line) * from_width + across]);
            }
            for (line, vector) in transpose_square(square).into_iter().enumerate() {
                vector.store_array(&mut to[(across * LANES + line) * to_width + down]);
            }
        }
    }
}

/// Replaces each `x` with `e^x`.
pub(crate) fn exponentiate(floats: &mut Floats) {
    dispatch!(Level::new(), simd => for vector in floats.vectors_mut() {
        exp(simd, load(simd, vector)).store_array(vector);
    });
}
