//! Values with a lane for each row of a tile, as they lie in memory and in `N` vector registers.
//!
//! `N` is 1 for a lone row. Its lines are single floats, so that neighbouring units can share a vector.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::kernels::{LANES, load_line, store_line};

/// The rows of a tile.
pub(super) const fn rows<const N: usize>() -> usize {
    if N == 1 { 1 } else { N * LANES }
}

pub(super) struct Lines<'a, const N: usize>(pub &'a mut [f32]);

impl<const N: usize> Lines<'_, N> {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, line: usize) -> Line<S, N> {
        Line(if N == 1 {
            [f32x8::splat(simd, self.0[line]); N]
        } else {
            load_line(simd, &self.0.as_chunks().0.as_chunks().0[line])
        })
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, line: usize, values: Line<S, N>) {
        if N == 1 {
            self.0[line] = values.0[0][0];
        } else {
            store_line(values.0, &mut self.0.as_chunks_mut().0.as_chunks_mut().0[line]);
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Line<S: Simd, const N: usize>(pub [f32x8<S>; N]);

/// Computes a line a vector at a time. A closure would not always be inlined into SIMD code.
macro_rules! each_vector {
    ($($line:ident),+ => $value:expr) => {{
        let mut result = ($($line,)+).0;
        for (at, vector) in result.0.iter_mut().enumerate() {
            $(let $line = $line.0[at];)+
            *vector = $value;
        }
        result
    }};
}
pub(super) use each_vector;

impl<S: Simd, const N: usize> Line<S, N> {
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Line([f32x8::splat(simd, value); N])
    }

    /// `self + factor · other`
    #[inline(always)]
    pub fn plus(self, factor: f32, other: Self) -> Self {
        let own = self;
        each_vector!(own, other => other.mul_add(factor, own))
    }

    #[inline(always)]
    pub fn times(self, factor: f32) -> Self {
        let own = self;
        each_vector!(own => own * factor)
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32 {
        let mut total = self.0[0] * other.0[0];
        for at in 1..N {
            total = self.0[at].mul_add(other.0[at], total);
        }
        if N == 1 { total[0] } else { total.reduce_sum() }
    }
}
