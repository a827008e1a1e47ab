//! A softmax regression's log likelihood and its gradient, in one pass over blocks of rows that stay in the cache.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use ndarray::{Array1, Array2};

use crate::model::network::{Floats, exponentiate};
use crate::theory::schema::Code;

const BLOCK_ROWS: usize = 64;

/// A value for each row of a block.
type Line = [f32; BLOCK_ROWS];

/// One vector of sums, which are kept apart until the end.
type PartialSums = [f32; 16];

/// Labelled rows. Those that pad the last block have no weight.
pub(super) struct Likelihood {
    /// For each block, a line for each basis function.
    design: Vec<Line>,
    /// For each block, a line for each logit, under the prior mean.
    offsets: Vec<Line>,
    labels: Vec<[Code; BLOCK_ROWS]>,
    row_weights: Vec<Line>,
    pub rows: usize,
}

/// Weighted sums over the rows.
pub(super) struct Totals {
    /// The negative log likelihood.
    pub loss: f64,
    pub gradient: Array2<f32>,
    /// Of the curvature along each logit.
    pub curvature: f64,
    /// Of the same to the power 5/8.
    pub powers: f64,
}

/// For each block, a line for each column.
fn in_blocks<T: Copy + Default>(
    (rows, columns): (usize, usize),
    cell: impl Fn(usize, usize) -> T,
) -> Vec<[T; BLOCK_ROWS]> {
    let mut lines = vec![[T::default(); BLOCK_ROWS]; rows.div_ceil(BLOCK_ROWS) * columns];
    for row in 0..rows {
        let block = &mut lines[row / BLOCK_ROWS * columns..][..columns];
        block.iter_mut().enumerate().for_each(|(column, line)| line[row % BLOCK_ROWS] = cell(row, column));
    }
    lines
}

impl Likelihood {
    /// `design` has a column for each basis function, and `offsets` one for each class, or one for the second of two.
    pub fn new(design: &Array2<f32>, offsets: &Array2<f32>, labels: &[Code], row_weights: &Array1<f32>) -> Likelihood {
        Likelihood {
            design: in_blocks(design.dim(), |row, column| design[[row, column]]),
            offsets: in_blocks(offsets.dim(), |row, column| offsets[[row, column]]),
            labels: in_blocks((labels.len(), 1), |row, _| labels[row]),
            row_weights: in_blocks((labels.len(), 1), |row, _| row_weights[row]),
            rows: labels.len(),
        }
    }

    /// `weights` has a row for each basis function, and a column for each logit.
    pub fn at(&self, weights: &Array2<f32>) -> Totals {
        let (functions, logits) = weights.dim();
        // The first of two classes has a logit of zero.
        let first = usize::from(logits == 1);
        let by_logit = Vec::from_iter(weights.t().iter().copied());
        let mut gradient = vec![PartialSums::default(); by_logit.len()];
        let (mut odds, mut sums) = (Floats::zeros((first + logits) * BLOCK_ROWS), [0.0; 3]);
        dispatch!(Level::new(), simd => for (index, design) in self.design.chunks(functions).enumerate() {
            let (labels, row_weights) = (&self.labels[index], &self.row_weights[index]);
            let lines = odds.as_chunks_mut::<BLOCK_ROWS>().0;
            lines[0] = [0.0; BLOCK_ROWS];
            for (logit, weights) in by_logit.chunks(functions).enumerate() {
                lines[first + logit] = weighted_sum(simd, self.offsets[index * logits + logit], design, weights);
            }
            let mut losses = below_highest(lines, labels);
            exponentiate(&mut odds);
            let lines = odds.as_chunks::<BLOCK_ROWS>().0;
            let (mut totals, mut curvatures, mut powers) = ([0.0; BLOCK_ROWS], [0.0; BLOCK_ROWS], [0.0; BLOCK_ROWS]);
            for line in lines {
                for row in 0..BLOCK_ROWS {
                    totals[row] += line[row];
                }
            }
            for (logit, gradient) in gradient.chunks_mut(functions).enumerate() {
                let (class, mut errors) = ((first + logit) as Code, lines[first + logit]);
                for row in 0..BLOCK_ROWS {
                    let probability = errors[row] / totals[row];
                    let curvature = (probability * (1.0 - probability)).max(0.0);
                    curvatures[row] += curvature;
                    powers[row] += curvature.sqrt() * curvature.sqrt().sqrt().sqrt();
                    errors[row] = row_weights[row] * (probability - f32::from(labels[row] == class));
                }
                for (sums, function) in gradient.iter_mut().zip(design) {
                    add_products(simd, sums, function, &errors);
                }
            }
            for row in 0..BLOCK_ROWS {
                losses[row] += ln(totals[row]);
            }
            for (sum, line) in sums.iter_mut().zip([losses, curvatures, powers]) {
                let mut parts = PartialSums::default();
                add_products(simd, &mut parts, &line, row_weights);
                *sum += f64::from(parts.iter().sum::<f32>());
            }
        });
        let total = |(function, logit): (usize, usize)| gradient[logit * functions + function].iter().sum();
        let [loss, curvature, powers] = sums;
        Totals { loss, gradient: Array2::from_shape_fn(weights.dim(), total), curvature, powers }
    }
}

#[inline(always)]
fn vectors<S: Simd>(simd: S, line: &Line) -> [f32x16<S>; 4] {
    let parts = line.as_chunks().0;
    let load = f32x16::load_array_ref;
    [load(simd, &parts[0]), load(simd, &parts[1]), load(simd, &parts[2]), load(simd, &parts[3])]
}

#[inline(always)]
fn weighted_sum<S: Simd>(simd: S, mut start: Line, lines: &[Line], weights: &[f32]) -> Line {
    let mut sums = vectors(simd, &start);
    for (line, &weight) in lines.iter().zip(weights) {
        for (sum, vector) in sums.iter_mut().zip(vectors(simd, line)) {
            *sum = vector.mul_add(weight, *sum);
        }
    }
    for (sum, part) in sums.into_iter().zip(start.as_chunks_mut().0) {
        sum.store_array(part);
    }
    start
}

/// Takes each row's highest logit off all of them, and gives how far below it the label's is.
#[inline(always)]
fn below_highest(logits: &mut [Line], labels: &[Code; BLOCK_ROWS]) -> Line {
    let (mut highest, mut gaps) = (logits[0], [0.0; BLOCK_ROWS]);
    for line in &*logits {
        for row in 0..BLOCK_ROWS {
            highest[row] = highest[row].max(line[row]);
        }
    }
    for (class, line) in logits.iter_mut().enumerate() {
        for row in 0..BLOCK_ROWS {
            line[row] -= highest[row];
            gaps[row] -= if labels[row] == class as Code { line[row] } else { 0.0 };
        }
    }
    gaps
}

#[inline(always)]
fn add_products<S: Simd>(simd: S, sums: &mut PartialSums, left: &Line, right: &Line) {
    let mut sum = f32x16::load_array_ref(simd, sums);
    for (left, right) in vectors(simd, left).into_iter().zip(vectors(simd, right)) {
        sum = left.mul_add(right, sum);
    }
    sum.store_array(sums);
}

/// The logarithm of a number from 1 up, in a form that the compiler can vectorise: its exponent, and a series for the rest.
#[inline(always)]
fn ln(x: f32) -> f32 {
    let exponent = (x.to_bits() as i32 - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let rest = f32::from_bits((x.to_bits() as i32).wrapping_sub(exponent << 23) as u32);
    let ratio = (rest - 1.0) / (rest + 1.0);
    let square = ratio * ratio;
    exponent as f32 * std::f32::consts::LN_2
        + ratio * (2.0 + square * (2.0 / 3.0 + square * (0.4 + square * 2.0 / 7.0)))
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};

    use super::Likelihood;

    #[test]
    fn the_loss_and_its_gradient_are_those_of_the_formula() {
        let wave = |size, step: f32| Array2::from_shape_fn(size, |(i, j)| (step * (i * 7 + j * j) as f32).sin());
        for (classes, logits) in [(2, 1), (9, 9)] {
            let (design, offsets, weights) = (wave((70, 3), 1.0), wave((70, logits), 2.0), wave((3, logits), 3.0));
            let labels = Vec::from_iter((0..70).map(|row| row % classes));
            let row_weights = Array1::from_shape_fn(70, |row| (row % 3) as f32);
            let (mut errors, mut loss) = ((design.dot(&weights) + &offsets).exp(), 0.0);
            for (row, mut odds) in errors.rows_mut().into_iter().enumerate() {
                let (total, first) = (odds.sum() + f32::from(logits == 1), usize::from(logits == 1));
                let own = usize::from(labels[row]).checked_sub(first);
                loss -= row_weights[row] * (own.map_or(1.0, |own| odds[own]) / total).ln();
                for (logit, cell) in odds.iter_mut().enumerate() {
                    *cell = row_weights[row] * (*cell / total - f32::from(own == Some(logit)));
                }
            }
            let found = Likelihood::new(&design, &offsets, &labels, &row_weights).at(&weights);
            assert!((found.loss - f64::from(loss)).abs() < 1e-3, "{} is not {loss}", found.loss);
            assert!((found.gradient - design.t().dot(&errors)).iter().all(|gap| gap.abs() < 1e-3));
        }
    }
}
