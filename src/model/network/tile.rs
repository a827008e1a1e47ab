//! The arithmetic of a packed network, for one row or for as many as `N` vectors have lanes.
//!
//! The first layer's matrix works a row at a time, with units across the lanes of a vector. Everything after it works a
//! unit at a time, with rows across the lanes, so that any graph of rules is as fast as a plain layer.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::kernels::{self, LANES, Vector, load};
use super::lines::{self, Line, Lines, each_vector};
use super::packed::Wiring;
use super::{Features, PackedNetwork, Role, products};

/// Some rows of a table.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub features: &'a Features,
    pub rows: &'a [usize],
}

pub(super) struct Tile<'a, const N: usize> {
    /// The dense features that have links outside the matrix, then the units' activations.
    signals: Lines<'a, N>,
    sums: Lines<'a, N>,
    /// The loss's derivative by each signal, and for a unit, after the backward pass, by its sum.
    errors: Lines<'a, N>,
    /// The matrix's sums, and later their errors: a line for each column.
    by_column: Lines<'a, N>,
    /// The same, a row after another. For a lone row that is no different, and this is empty.
    by_row: &'a mut [Vector],
}

/// The floats in each field of a tile of so many rows. A vector that starts at a lone row's last unit must fit.
#[inline(always)]
pub(super) fn sizes(wiring: &Wiring, rows: usize) -> [usize; 5] {
    let (units, signals) = (wiring.units.len(), wiring.linked_dense.len() + wiring.units.len());
    let [signals, sums] = [signals, units].map(|lines| (lines * rows + LANES - 1).next_multiple_of(LANES));
    [signals, sums, signals, wiring.width * rows, if rows == 1 { 0 } else { wiring.width * rows }]
}

impl<'a, const N: usize> Tile<'a, N> {
    const ROWS: usize = lines::rows::<N>();

    /// The tile at the front of `floats`, which is cut off them.
    #[inline(always)]
    pub fn take(floats: &mut &'a mut [f32], wiring: &Wiring) -> Self {
        let [signals, sums, errors, by_column, by_row] = sizes(wiring, Self::ROWS);
        let mut take = |size: usize| floats.split_off_mut(..size).expect("the pass has room for the tile");
        Tile {
            signals: Lines(take(signals)),
            sums: Lines(take(sums)),
            errors: Lines(take(errors)),
            by_column: Lines(take(by_column)),
            by_row: take(by_row).as_chunks_mut().0,
        }
    }

    #[inline(always)]
    fn by_row(&mut self) -> &mut [Vector] {
        if N == 1 { self.by_column.0.as_chunks_mut().0 } else { self.by_row }
    }

    #[inline(always)]
    pub fn read_inputs<S: Simd>(&mut self, simd: S, packed: &PackedNetwork, Rows { features, rows }: Rows) {
        let (wiring, weights) = (&packed.wiring, packed.weights.vectors());
        let (width, linked) = (wiring.width / LANES, &wiring.linked_dense[..]);
        for (lane, &row) in rows.iter().enumerate().filter(|_| !linked.is_empty()) {
            let dense = features.dense_row(row);
            for (signal, &feature) in self.signals.0.chunks_exact_mut(Self::ROWS).zip(linked) {
                signal[lane % Self::ROWS] = dense[feature];
            }
        }
        if width == 0 {
            return;
        }
        let (indicator_rows, dense_rows) = weights.split_at(wiring.indicators * width);
        products::gather(simd, indicator_rows, width, features, rows, self.by_row());
        if wiring.matrix_dense > 0 {
            let dense_rows = &dense_rows[..wiring.matrix_dense * width];
            products::add_product(simd, dense_rows, width, features, rows, self.by_row());
        }
        if N > 1 {
            kernels::transpose(simd, self.by_row, width, self.by_column.0.as_chunks_mut().0, N);
        }
    }

    #[inline(always)]
    pub fn activate<S: Simd>(&mut self, simd: S, packed: &PackedNetwork, gains: &[f32]) {
        let (wiring, weights) = (&packed.wiring, &*packed.weights);
        let (links, biases) = (&weights[wiring.starts.links..], &weights[wiring.starts.biases..]);
        for layer in &wiring.layers {
            let own = wiring.units[layer.clone()].iter().zip(&biases[layer.clone()]).zip(&gains[layer.clone()]);
            for (index, ((unit, &bias), &gain)) in layer.clone().zip(own) {
                let mut sum = Line::splat(simd, bias);
                if let Some(column) = unit.column {
                    sum = sum.plus(1.0, self.by_column.get(simd, column));
                }
                if !unit.links.is_empty() {
                    for (&source, &weight) in wiring.sources[unit.links.clone()].iter().zip(&links[unit.links.clone()])
                    {
                        sum = sum.plus(weight, self.signals.get(simd, source));
                    }
                }
                self.sums.set(index, sum.times(gain));
            }
            // For a lone row the last vector runs on into later units, whose turn will put them right.
            let floats = (layer.len() * Self::ROWS).next_multiple_of(LANES);
            let sums = self.sums.0[layer.start * Self::ROWS..][..floats].as_chunks().0;
            let activations = &mut self.signals.0[(wiring.linked_dense.len() + layer.start) * Self::ROWS..];
            let is_relu = wiring.units[layer.start].role == Role::Relu;
            for (sum, activation) in sums.iter().zip(activations.as_chunks_mut().0) {
                let sum = load(simd, sum);
                if is_relu { sum.max(0.0) } else { kernels::sigmoid(simd, sum) }.store_array(activation);
            }
        }
    }

    /// Writes each class's probabilities to every `step`th line.
    #[inline(always)]
    pub fn normalise<S: Simd>(&self, simd: S, outputs: &[usize], mut probabilities: Lines<N>, step: usize) {
        if let &[only] = outputs {
            let sum = self.sums.get(simd, only);
            let odds = each_vector!(sum => kernels::exp(simd, sum));
            let against = each_vector!(odds => f32x8::splat(simd, 1.0) / (odds + 1.0));
            probabilities.set(0, against);
            probabilities.set(step, each_vector!(against, odds => (against * odds).min(1.0)));
            return;
        }
        let (mut largest, mut total) = (Line::<S, N>::splat(simd, f32::MIN), Line::splat(simd, 0.0));
        for &unit in outputs {
            let sum = self.sums.get(simd, unit);
            largest = each_vector!(largest, sum => largest.max(sum));
        }
        for (class, &unit) in outputs.iter().enumerate() {
            let sum = self.sums.get(simd, unit);
            let odds = each_vector!(sum, largest => kernels::exp(simd, sum - largest));
            probabilities.set(class * step, odds);
            total = total.plus(1.0, odds);
        }
        for class in 0..outputs.len() {
            let odds = probabilities.get(simd, class * step);
            probabilities.set(class * step, each_vector!(odds, total => odds / total));
        }
    }

    /// Carries the outputs' errors, which are every `step`th line, back to every unit.
    #[inline(always)]
    pub fn propagate<S: Simd>(
        &mut self,
        simd: S,
        packed: &PackedNetwork,
        gains: &[f32],
        outputs: Lines<N>,
        step: usize,
    ) {
        let (wiring, links) = (&packed.wiring, &packed.weights[packed.wiring.starts.links..]);
        self.errors.0.fill(0.0);
        for (index, (unit, &gain)) in wiring.units.iter().zip(gains).enumerate().rev() {
            let signal = wiring.linked_dense.len() + index;
            let (error, activation) = (self.errors.get(simd, signal), self.signals.get(simd, signal));
            let mut error = match unit.role {
                Role::Relu => {
                    each_vector!(error, activation => activation.simd_gt(0.0).select(error, f32x8::splat(simd, 0.0)))
                }
                _ => each_vector!(error, activation => error * (activation - activation * activation)),
            };
            if let Some(output) = unit.output {
                error = error.plus(1.0, outputs.get(simd, output * step));
            }
            self.errors.set(signal, error);
            if !unit.links.is_empty() {
                let error = error.times(gain);
                for (&source, &weight) in wiring.sources[unit.links.clone()].iter().zip(&links[unit.links.clone()]) {
                    self.errors.set(source, self.errors.get(simd, source).plus(weight, error));
                }
            }
        }
    }

    /// Adds the gradient outside the matrix to `target`, or with a rate of descent, subtracts that much of it.
    #[inline(always)]
    pub fn accumulate_units<S: Simd>(
        &mut self,
        simd: S,
        wiring: &Wiring,
        gains: &[f32],
        descent: Option<f32>,
        target: &mut [f32],
    ) {
        let (target, log_gains) = target.split_at_mut(wiring.starts.gains);
        let (target, biases) = target.split_at_mut(wiring.starts.biases);
        let links = &mut target[wiring.starts.links..];
        let own = wiring.units.iter().zip(gains).zip(biases.iter_mut().zip(log_gains));
        for (index, ((unit, &gain), (bias, log_gain))) in own.enumerate() {
            let error = self.errors.get(simd, wiring.linked_dense.len() + index);
            let error = error.times(match descent {
                Some(_) if unit.role == Role::Fixed => 0.0,
                Some(rate) => -rate / gain,
                None => {
                    *log_gain += error.dot(self.sums.get(simd, index));
                    gain
                }
            });
            *bias += error.dot(Line::splat(simd, 1.0));
            if !unit.links.is_empty() {
                for (&source, link) in wiring.sources[unit.links.clone()].iter().zip(&mut links[unit.links.clone()]) {
                    *link += error.dot(self.signals.get(simd, source));
                }
            }
            if let Some(column) = unit.column {
                // A threshold's column has gaps where it has no link, and descent cannot tell them from weights.
                let stays = descent.is_some() && unit.role == Role::Threshold;
                self.by_column.set(column, if stays { Line::splat(simd, 0.0) } else { error });
            }
        }
    }

    /// Does the same for the matrix, from the errors that [`Tile::accumulate_units`] scaled.
    #[inline(always)]
    pub fn accumulate_matrix<S: Simd>(&mut self, simd: S, wiring: &Wiring, batch: Rows, target: &mut [f32]) {
        let (Rows { features, rows }, width) = (batch, wiring.width / LANES);
        if width == 0 {
            return;
        }
        if N > 1 {
            kernels::transpose(simd, self.by_column.0.as_chunks().0, N, self.by_row, width);
        }
        let (indicator_rows, dense_rows) = target.as_chunks_mut().0.split_at_mut(wiring.indicators * width);
        products::scatter(simd, indicator_rows, width, features, rows, self.by_row());
        if wiring.matrix_dense > 0 {
            let dense_rows = &mut dense_rows[..wiring.matrix_dense * width];
            products::add_outer_products(simd, dense_rows, width, features, rows, self.by_row());
        }
    }
}
