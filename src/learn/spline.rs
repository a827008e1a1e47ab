//! Lets a network learn any curve along a number, at the cost of two indicators a row.
//!
//! The network holds the curve's value at each knot, and interpolates. The optimiser sees the same curve as centred
//! ramps, one an interval: the increment across each. A penalty on those keeps the curve smooth and leaves its level to the
//! unit's bias.

use crate::model::network::{Encoding, Features};
use crate::model::rounded;
use crate::table::Table;
use crate::theory::schema::Schema;

const MAX_INTERVALS: usize = 128;

/// Shared between all the numbers of a wide table.
const MAX_INTERVALS_IN_ALL: usize = 1024;

/// Adds knots along each number that takes more than two values, for up to so many intervals.
pub(super) fn add_knots(encoding: &mut Encoding, schema: &Schema, table: &Table, intervals: usize) {
    let numbers = || schema.number_inputs();
    let most = MAX_INTERVALS.min(MAX_INTERVALS_IN_ALL / numbers().count().max(1));
    let intervals = intervals.min(most).max(2);
    for (input, _) in numbers() {
        let knots = knots(table.numbers(input), intervals);
        if knots.len() > 2 {
            encoding.add_knots(input, knots);
        }
    }
}

/// Quantiles, in which a very common value, such as the zero of an amount that most people lack, counts for less.
fn knots(numbers: &[f64], intervals: usize) -> Vec<f64> {
    const SAMPLE: usize = 1 << 15;
    let sample = numbers.iter().step_by(numbers.len().div_ceil(SAMPLE).max(1));
    let mut sorted: Vec<f64> = sample.copied().filter(|number| !number.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let most_copies = sorted.len().div_ceil(intervals);
    let thinned: Vec<f64> = sorted
        .chunk_by(|left, right| left == right)
        .flat_map(|run| &run[..run.len().min(most_copies)])
        .copied()
        .collect();
    let Some(last) = thinned.len().checked_sub(1) else { return Vec::new() };
    let mut knots: Vec<f64> = (0..=intervals).map(|knot| thinned[knot * last / intervals]).collect();
    knots.dedup();
    if knots.len() > 2 { rounded_knots(&knots, numbers) } else { Vec::new() }
}

/// Round numbers near the quantiles, none of which is in the data: a model file must not give away anyone's value.
///
/// The first and the last move outwards, so that the knots still cover the data.
fn rounded_knots(quantiles: &[f64], numbers: &[f64]) -> Vec<f64> {
    let last = quantiles.len() - 1;
    let half_gap = |index: usize| quantiles[index + 1] / 2.0 - quantiles[index] / 2.0;
    let windows = quantiles.iter().enumerate().map(|(index, &quantile)| match index {
        0 => (quantile - half_gap(0) / 4.0, quantile),
        _ if index == last => (quantile, quantile + half_gap(index - 1) / 4.0),
        _ => (quantile - half_gap(index - 1) / 8.0, quantile + half_gap(index) / 8.0),
    });
    let taken: foldhash::HashSet<u64> = numbers.iter().map(|number| (number + 0.0).to_bits()).collect();
    let knots = windows.filter_map(|(low, high)| {
        // Points across the window, each rounded to more and more digits.
        let points = [0.5, 0.25, 0.75, 0.381_966].map(|share| low * (1.0 - share) + high * share);
        let mut candidates = (0..17).flat_map(|digits| points.map(|point| rounded(point, digits)));
        candidates.find(|knot| (low..=high).contains(knot) && knot.is_finite() && !taken.contains(&knot.to_bits()))
    });
    knots.collect()
}

/// One number's knots, as rows of a packed network's matrix.
#[derive(Clone, Debug)]
pub(crate) struct LinearSpline {
    first_row: usize,
    /// For each knot, the mean over the rows of the ramp that ends there. The first knot has none.
    means: Vec<f32>,
}

impl LinearSpline {
    pub(super) fn of(encoding: &Encoding, features: &Features) -> Vec<LinearSpline> {
        let mut totals = vec![0.0f64; encoding.indicators().len()];
        for row in (0..features.rows()).filter(|_| !encoding.knots().is_empty()) {
            features.partly_on(row).iter().for_each(|&(knot, share)| totals[knot as usize] += f64::from(share));
        }
        let splines = encoding.knots().iter().map(|&(_, ref knots, first_row)| {
            let totals = &totals[first_row..][..knots.len()];
            let all = totals.iter().sum::<f64>().max(1.0);
            let mut beyond = all;
            let means = totals.iter().map(|total| {
                beyond -= total;
                ((beyond + total) / all) as f32
            });
            LinearSpline { first_row, means: means.collect() }
        });
        splines.collect()
    }

    pub(super) fn first_row(&self) -> usize {
        self.first_row
    }

    pub(super) fn rows<'a>(&self, matrix: &'a mut [f32], width: usize) -> &'a mut [f32] {
        &mut matrix[self.first_row * width..][..self.means.len() * width]
    }

    /// Turns the values at the knots into the curve's mean, then its increment across each interval.
    #[inline(always)]
    pub(super) fn to_increments(&self, weights: &mut [f32], width: usize) {
        let rows = self.rows(weights, width);
        for knot in (1..self.means.len()).rev() {
            add_row(rows, width, knot, -1.0, knot - 1);
        }
        for (knot, &mean) in self.means.iter().enumerate().skip(1) {
            add_row(rows, width, 0, mean, knot);
        }
    }

    /// The inverse of [`LinearSpline::to_increments`].
    #[inline(always)]
    pub(super) fn to_values(&self, weights: &mut [f32], width: usize) {
        let rows = self.rows(weights, width);
        for (knot, &mean) in self.means.iter().enumerate().skip(1) {
            add_row(rows, width, 0, -mean, knot);
        }
        for knot in 1..self.means.len() {
            add_row(rows, width, knot, 1.0, knot - 1);
        }
    }

    /// Turns a gradient by the values into one by the increments.
    #[inline(always)]
    pub(super) fn gradient_by_increments(&self, gradient: &mut [f32], width: usize) {
        let rows = self.rows(gradient, width);
        for knot in (1..self.means.len()).rev() {
            add_row(rows, width, knot - 1, 1.0, knot);
        }
        for (knot, &mean) in self.means.iter().enumerate().skip(1) {
            add_row(rows, width, knot, -mean, 0);
        }
    }
}

#[inline(always)]
fn add_row(rows: &mut [f32], width: usize, target: usize, factor: f32, source: usize) {
    let (low, high) = rows.split_at_mut(target.max(source) * width);
    let (low, high) = (&mut low[target.min(source) * width..][..width], &mut high[..width]);
    let (target, source) = if target < source { (low, high) } else { (high, low) };
    for (target, source) in target.as_chunks_mut::<8>().0.iter_mut().zip(source.as_chunks::<8>().0) {
        *target = std::array::from_fn(|lane| target[lane] + factor * source[lane]);
    }
}

#[cfg(test)]
mod tests {
    use super::{LinearSpline, knots};

    #[test]
    fn a_common_value_does_not_use_up_the_knots() {
        let numbers: Vec<f64> = (0..1000).map(|row| if row < 900 { 0.0 } else { f64::from(row - 899) }).collect();
        let knots = knots(&numbers, 10);
        let near = knots.iter().zip([0.0, 20.0, 40.0, 60.0, 80.0, 100.0]).filter(|(knot, at)| (*knot - at).abs() < 3.0);
        assert_eq!((near.count(), knots.len()), (6, 6), "{knots:?}");
        assert!(knots.iter().all(|knot| !numbers.contains(knot)), "{knots:?}");
    }

    #[test]
    fn increments_and_values_are_one_curve_with_one_gradient() {
        let spline = LinearSpline { first_row: 0, means: vec![1.0, 0.75, 0.25] };
        let rows = |values: [f32; 3]| values.map(|value| [value; 8]).concat();
        let (mut weights, mut gradient) = (rows([1.0, 3.0, 2.0]), rows([0.5, -2.0, 4.0]));
        let dot = |weights: &[f32], gradient: &[f32]| weights.iter().zip(gradient).map(|(w, g)| w * g).sum::<f32>();
        let before = dot(&weights, &gradient);
        spline.to_increments(&mut weights, 8);
        spline.gradient_by_increments(&mut gradient, 8);
        assert_eq!((&weights, dot(&weights, &gradient)), (&rows([2.25, 2.0, -1.0]), before));
        spline.to_values(&mut weights, 8);
        assert_eq!(weights, rows([1.0, 3.0, 2.0]));
    }
}
