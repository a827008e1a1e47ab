//! Products of rows' inputs with the first layer's matrix, which has `width` vectors in a line.
//!
//! Indicators name the lines to sum. Dense features go through tiles small enough for the registers: at these sizes a general
//! matrix library spends longer packing than multiplying.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::Features;
use super::kernels::{LANES, Vector, add_scaled, load_line, store_line};

/// `N` vectors of each line of a matrix. Where they are the `WHOLE` line, finding them takes one comparison.
#[derive(Clone, Copy)]
struct ColumnBlock<const N: usize, const WHOLE: bool> {
    start: usize,
    width: usize,
}

impl<const N: usize, const WHOLE: bool> ColumnBlock<N, WHOLE> {
    #[inline(always)]
    fn of(self, matrix: &[Vector], line: usize) -> &[Vector; N] {
        if WHOLE { &matrix.as_chunks().0[line] } else { &matrix[line * self.width + self.start..].as_chunks().0[0] }
    }

    #[inline(always)]
    fn of_mut(self, matrix: &mut [Vector], line: usize) -> &mut [Vector; N] {
        let (matrix, line) = if WHOLE { (matrix, line) } else { (&mut matrix[line * self.width + self.start..], 0) };
        &mut matrix.as_chunks_mut().0[line]
    }
}

/// Calls a kernel on each column block of the lines, with the number of such blocks that fill the registers.
macro_rules! in_column_blocks {
    ($simd:ident, $width:ident, $kernel:ident($($argument:expr),*)) => {
        $simd.vectorize(#[inline(always)] || match $width {
            1 => $kernel::<S, 1, true, 8>(ColumnBlock { start: 0, $width }, $($argument),*),
            2 => $kernel::<S, 2, true, 4>(ColumnBlock { start: 0, $width }, $($argument),*),
            3 => $kernel::<S, 3, true, 4>(ColumnBlock { start: 0, $width }, $($argument),*),
            4 => $kernel::<S, 4, true, 3>(ColumnBlock { start: 0, $width }, $($argument),*),
            _ => {
                for block in 0..$width / 4 {
                    $kernel::<S, 4, false, 3>(ColumnBlock { start: 4 * block, $width }, $($argument),*);
                }
                for start in $width - $width % 4..$width {
                    $kernel::<S, 1, false, 8>(ColumnBlock { start, $width }, $($argument),*);
                }
            }
        })
    };
}

/// Sets each row's line of `sums` to the sum of the matrix's lines that its indicators name.
#[inline(never)]
pub(super) fn gather<S: Simd>(
    simd: S,
    matrix: &[Vector],
    width: usize,
    features: &Features,
    rows: &[usize],
    sums: &mut [Vector],
) {
    #[inline(always)]
    fn kernel<S: Simd, const N: usize, const WHOLE: bool, const TILE: usize>(
        block: ColumnBlock<N, WHOLE>,
        simd: S,
        matrix: &[Vector],
        (features, rows): (&Features, &[usize]),
        sums: &mut [Vector],
    ) {
        let (on, partly_on) = (features.on.view(), features.partly_on.view());
        for (lane, &row) in rows.iter().enumerate() {
            // Two totals, so that an addition does not wait for the one before it.
            let [mut totals, mut others] = [[f32x8::splat(simd, 0.0); N]; 2];
            let (pairs, rest) = on.row(row).as_chunks();
            for &[first, second] in pairs {
                add_scaled(simd, &mut totals, 1.0, block.of(matrix, first as usize));
                add_scaled(simd, &mut others, 1.0, block.of(matrix, second as usize));
            }
            if let Some(&last) = rest.first() {
                add_scaled(simd, &mut totals, 1.0, block.of(matrix, last as usize));
            }
            for (total, other) in totals.iter_mut().zip(others) {
                *total += other;
            }
            store_line(totals, block.of_mut(sums, lane));
        }
        for (lane, &row) in rows.iter().enumerate().take_while(|_| !features.partly_on.items.is_empty()) {
            let mut totals = load_line(simd, block.of(sums, lane));
            for &(indicator, value) in partly_on.row(row) {
                add_scaled(simd, &mut totals, value, block.of(matrix, indicator as usize));
            }
            store_line(totals, block.of_mut(sums, lane));
        }
    }
    if features.on.items.is_empty() && features.partly_on.items.is_empty() {
        return sums[..rows.len() * width].fill([0.0; LANES]);
    }
    in_column_blocks!(simd, width, kernel(simd, matrix, (features, rows), sums));
}

/// The transpose of [`gather`]: adds each row's line of `changes` to the matrix's lines that its indicators name.
#[inline(never)]
pub(super) fn scatter<S: Simd>(
    simd: S,
    matrix: &mut [Vector],
    width: usize,
    features: &Features,
    rows: &[usize],
    changes: &[Vector],
) {
    #[inline(always)]
    fn kernel<S: Simd, const N: usize, const WHOLE: bool, const TILE: usize>(
        block: ColumnBlock<N, WHOLE>,
        simd: S,
        matrix: &mut [Vector],
        (features, rows): (&Features, &[usize]),
        changes: &[Vector],
    ) {
        let (on, partly_on) = (features.on.view(), features.partly_on.view());
        for (lane, &row) in rows.iter().enumerate().take_while(|_| !features.on.items.is_empty()) {
            let change = *block.of(changes, lane);
            // Several indicators are read before any line is written, since a read may wait for earlier writes' addresses.
            let (groups, rest) = on.row(row).as_chunks::<6>();
            for &group in groups {
                for indicator in group {
                    add_into(simd, block.of_mut(matrix, indicator as usize), 1.0, &change);
                }
            }
            for &indicator in rest {
                add_into(simd, block.of_mut(matrix, indicator as usize), 1.0, &change);
            }
        }
        for (lane, &row) in rows.iter().enumerate().take_while(|_| !features.partly_on.items.is_empty()) {
            let change = *block.of(changes, lane);
            for &(indicator, value) in partly_on.row(row) {
                add_into(simd, block.of_mut(matrix, indicator as usize), value, &change);
            }
        }
    }
    in_column_blocks!(simd, width, kernel(simd, matrix, (features, rows), changes));
}

#[inline(always)]
fn add_into<S: Simd, const N: usize>(simd: S, target: &mut [Vector; N], factor: f32, source: &[Vector; N]) {
    let mut totals = load_line(simd, target);
    add_scaled(simd, &mut totals, factor, source);
    store_line(totals, target);
}

/// Adds the product of each row's first dense features and the matrix to the row's line of `sums`.
#[inline(never)]
pub(super) fn add_product<S: Simd>(
    simd: S,
    matrix: &[Vector],
    width: usize,
    features: &Features,
    rows: &[usize],
    sums: &mut [Vector],
) {
    #[inline(always)]
    fn tiles<'a, S: Simd, const N: usize, const WHOLE: bool, const TILE: usize>(
        block: ColumnBlock<N, WHOLE>,
        simd: S,
        matrix: &[Vector],
        (features, rows): (&Features, &'a [usize]),
        sums: &mut [Vector],
    ) -> &'a [usize] {
        let depth = matrix.len() / if WHOLE { N } else { block.width };
        let (tiles, rest) = rows.as_chunks::<TILE>();
        for (index, rows) in tiles.iter().enumerate() {
            let mut dense: [&[f32]; TILE] = [&[]; TILE];
            for (own, &row) in dense.iter_mut().zip(rows) {
                *own = &features.dense_row(row)[..depth];
            }
            let mut tile = RegisterTile::<S, N, TILE>::load(simd, block, sums, index * TILE);
            for feature in 0..depth {
                let mut factors = [0.0; TILE];
                for (factor, own) in factors.iter_mut().zip(dense) {
                    *factor = own[feature];
                }
                tile.add(simd, &factors, block.of(matrix, feature));
            }
            tile.store(block, sums, index * TILE);
        }
        rest
    }

    #[inline(always)]
    fn kernel<S: Simd, const N: usize, const WHOLE: bool, const TILE: usize>(
        block: ColumnBlock<N, WHOLE>,
        simd: S,
        matrix: &[Vector],
        (features, rows): (&Features, &[usize]),
        sums: &mut [Vector],
    ) {
        let rest = tiles::<S, N, WHOLE, TILE>(block, simd, matrix, (features, rows), sums);
        let sums = &mut sums[(rows.len() - rest.len()) * block.width..];
        tiles::<S, N, WHOLE, 1>(block, simd, matrix, (features, rest), sums);
    }
    in_column_blocks!(simd, width, kernel(simd, matrix, (features, rows), sums));
}

/// The transpose of [`add_product`]: adds each row's dense features times its line of `changes` to the matrix.
#[inline(never)]
pub(super) fn add_outer_products<S: Simd>(
    simd: S,
    matrix: &mut [Vector],
    width: usize,
    features: &Features,
    rows: &[usize],
    changes: &[Vector],
) {
    #[inline(always)]
    fn tiles<S: Simd, const N: usize, const WHOLE: bool, const TILE: usize>(
        block: ColumnBlock<N, WHOLE>,
        simd: S,
        (matrix, mut first): (&mut [Vector], usize),
        (features, rows): (&Features, &[usize]),
        changes: &[Vector],
    ) -> usize {
        while (first + TILE) * block.width <= matrix.len() {
            let mut tile = RegisterTile::<S, N, TILE>::load(simd, block, matrix, first);
            for (lane, &row) in rows.iter().enumerate() {
                tile.add(simd, features.dense_slice(row, first), block.of(changes, lane));
            }
            tile.store(block, matrix, first);
            first += TILE;
        }
        first
    }

    #[inline(always)]
    fn kernel<S: Simd, const N: usize, const WHOLE: bool, const TILE: usize>(
        block: ColumnBlock<N, WHOLE>,
        simd: S,
        matrix: &mut [Vector],
        batch: (&Features, &[usize]),
        changes: &[Vector],
    ) {
        let done = tiles::<S, N, WHOLE, TILE>(block, simd, (matrix, 0), batch, changes);
        let done = tiles::<S, N, WHOLE, 2>(block, simd, (matrix, done), batch, changes);
        tiles::<S, N, WHOLE, 1>(block, simd, (matrix, done), batch, changes);
    }
    in_column_blocks!(simd, width, kernel(simd, matrix, (features, rows), changes));
}

/// A column block of each of some neighbouring lines, in registers.
struct RegisterTile<S: Simd, const N: usize, const LINES: usize>([[f32x8<S>; N]; LINES]);

impl<S: Simd, const N: usize, const LINES: usize> RegisterTile<S, N, LINES> {
    #[inline(always)]
    fn load<const WHOLE: bool>(simd: S, block: ColumnBlock<N, WHOLE>, matrix: &[Vector], first: usize) -> Self {
        let mut lines = [[f32x8::splat(simd, 0.0); N]; LINES];
        for (at, line) in lines.iter_mut().enumerate() {
            *line = load_line(simd, block.of(matrix, first + at));
        }
        RegisterTile(lines)
    }

    #[inline(always)]
    fn add(&mut self, simd: S, factors: &[f32; LINES], source: &[Vector; N]) {
        // The longer loop goes outside, so that the fewer operands are the ones held in the spare registers.
        if N > LINES {
            for (at, vector) in load_line(simd, source).into_iter().enumerate() {
                for (line, &factor) in self.0.iter_mut().zip(factors) {
                    line[at] = vector.mul_add(factor, line[at]);
                }
            }
        } else {
            for (line, &factor) in self.0.iter_mut().zip(factors) {
                add_scaled(simd, line, factor, source);
            }
        }
    }

    #[inline(always)]
    fn store<const WHOLE: bool>(&self, block: ColumnBlock<N, WHOLE>, matrix: &mut [Vector], first: usize) {
        for at in 0..LINES {
            store_line(self.0[at], block.of_mut(matrix, first + at));
        }
    }
}
