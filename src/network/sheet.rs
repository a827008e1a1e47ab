//! The arithmetic of a circuit, for as many rows as `N` vectors have lanes.
//!
//! The first layer's matrix works a row at a time, with units across the lanes of a vector. Everything after it works a
//! unit at a time, with rows across the lanes, so that any graph of rules is as fast as a plain layer.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;

use super::circuit::Wiring;
use super::kernels::{self, LANES, Vector, load, load_line, store_line};
use super::{Circuit, Features, Role, products};

/// A lane for each row of a sheet.
type Line<const N: usize> = [Vector; N];

/// Some rows of a table.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub features: &'a Features,
    pub rows: &'a [usize],
}

pub(super) struct Sheet<'a, const N: usize> {
    /// The measures that have links outside the matrix, then the units' activations.
    signals: &'a mut [Line<N>],
    sums: &'a mut [Line<N>],
    /// The loss's derivative by each signal, and for a unit, after the backward pass, by its sum.
    errors: &'a mut [Line<N>],
    /// The matrix's sums, and later their errors: a line for each column.
    by_column: &'a mut [Line<N>],
    /// The same, a row after another.
    by_row: &'a mut [Vector],
}

impl<'a, const N: usize> Sheet<'a, N> {
    pub fn lines(wiring: &Wiring) -> usize {
        2 * wiring.linked_measures.len() + 3 * wiring.units.len() + 2 * wiring.width
    }

    /// The sheet at the front of `vectors`, which is cut off them.
    #[inline(always)]
    pub fn take(vectors: &mut &'a mut [Vector], wiring: &Wiring) -> Self {
        let mut take = |lines: usize| {
            let (taken, rest) = std::mem::take(vectors).split_at_mut(lines * N);
            *vectors = rest;
            taken.as_chunks_mut().0
        };
        let signals = wiring.linked_measures.len() + wiring.units.len();
        Sheet {
            signals: take(signals),
            sums: take(wiring.units.len()),
            errors: take(signals),
            by_column: take(wiring.width),
            by_row: take(wiring.width).as_flattened_mut(),
        }
    }

    #[inline(always)]
    pub fn read_inputs<S: Simd>(&mut self, simd: S, circuit: &Circuit, Rows { features, rows }: Rows) {
        let (wiring, weights) = (&circuit.wiring, circuit.weights.vectors());
        let (width, linked) = (wiring.width / LANES, &wiring.linked_measures[..]);
        for (lane, &row) in rows.iter().enumerate().filter(|_| !linked.is_empty()) {
            let measures = features.measures_of(row);
            for (signal, &measure) in self.signals.iter_mut().zip(linked) {
                signal.as_flattened_mut()[lane % (N * LANES)] = measures[measure];
            }
        }
        if width == 0 {
            return;
        }
        let (indicator_rows, measure_rows) = weights.split_at(wiring.indicators * width);
        if features.has_indicators() {
            products::gather(simd, indicator_rows, width, features, rows, self.by_row);
        } else {
            self.by_row[..rows.len() * width].fill([0.0; LANES]);
        }
        if wiring.matrix_measures > 0 {
            let measure_rows = &measure_rows[..wiring.matrix_measures * width];
            products::add_product(simd, measure_rows, width, features, rows, self.by_row);
        }
        kernels::transpose(simd, self.by_row, width, self.by_column.as_flattened_mut(), N);
    }

    #[inline(always)]
    pub fn activate<S: Simd>(&mut self, simd: S, circuit: &Circuit, gains: &[f32]) {
        let (wiring, weights) = (&circuit.wiring, &*circuit.weights);
        let (links, biases) = (&weights[wiring.starts.links..], &weights[wiring.starts.biases..]);
        let own = wiring.units.iter().zip(&mut *self.sums).zip(biases.iter().zip(gains));
        for (signal, ((unit, kept), (&bias, &gain))) in (wiring.linked_measures.len()..).zip(own) {
            let mut sums = [f32x8::splat(simd, bias); N];
            if let Some(column) = unit.column {
                kernels::add_scaled(simd, &mut sums, 1.0, &self.by_column[column]);
            }
            if !unit.links.is_empty() {
                for (&source, &weight) in wiring.sources[unit.links.clone()].iter().zip(&links[unit.links.clone()]) {
                    kernels::add_scaled(simd, &mut sums, weight, &self.signals[source]);
                }
            }
            for (at, activation) in self.signals[signal].iter_mut().enumerate() {
                let sum = sums[at] * gain;
                sum.store_array(&mut kept[at]);
                if unit.role == Role::Free { sum.max(0.0) } else { kernels::sigmoid(simd, sum) }
                    .store_array(activation);
            }
        }
    }

    /// Writes each class's probabilities to every `step`th line.
    #[inline(always)]
    pub fn normalise<S: Simd>(&self, simd: S, outputs: &[usize], probabilities: &mut [Line<N>], step: usize) {
        if let &[only] = outputs {
            for (at, sum) in load_line(simd, &self.sums[only]).into_iter().enumerate() {
                let odds = kernels::exp(simd, sum);
                let against = f32x8::splat(simd, 1.0) / (odds + 1.0);
                against.store_array(&mut probabilities[0][at]);
                (against * odds).min(1.0).store_array(&mut probabilities[step][at]);
            }
            return;
        }
        let (mut largest, mut totals) = ([f32x8::splat(simd, f32::MIN); N], [f32x8::splat(simd, 0.0); N]);
        for &unit in outputs {
            for (largest, sum) in largest.iter_mut().zip(&self.sums[unit]) {
                *largest = largest.max(load(simd, sum));
            }
        }
        for (class, &unit) in outputs.iter().enumerate() {
            for (at, kept) in probabilities[class * step].iter_mut().enumerate() {
                let odds = kernels::exp(simd, load(simd, &self.sums[unit][at]) - largest[at]);
                odds.store_array(kept);
                totals[at] += odds;
            }
        }
        for class in 0..outputs.len() {
            for (odds, total) in probabilities[class * step].iter_mut().zip(totals) {
                (load(simd, odds) / total).store_array(odds);
            }
        }
    }

    /// Carries the outputs' errors, which are every `step`th line, back to every unit.
    #[inline(always)]
    pub fn propagate<S: Simd>(&mut self, simd: S, circuit: &Circuit, gains: &[f32], outputs: &[Line<N>], step: usize) {
        let (wiring, links) = (&circuit.wiring, &circuit.weights[circuit.wiring.starts.links..]);
        self.errors.fill([[0.0; LANES]; N]);
        for (index, (unit, &gain)) in wiring.units.iter().zip(gains).enumerate().rev() {
            let signal = wiring.linked_measures.len() + index;
            let mut errors = load_line(simd, &self.errors[signal]);
            for (error, activation) in errors.iter_mut().zip(load_line(simd, &self.signals[signal])) {
                *error = match unit.role {
                    Role::Free => activation.simd_gt(0.0).select(*error, f32x8::splat(simd, 0.0)),
                    _ => *error * (activation - activation * activation),
                };
            }
            if let Some(output) = unit.output {
                kernels::add_scaled(simd, &mut errors, 1.0, &outputs[output * step]);
            }
            store_line(errors, &mut self.errors[signal]);
            if !unit.links.is_empty() {
                for (&source, &weight) in wiring.sources[unit.links.clone()].iter().zip(&links[unit.links.clone()]) {
                    for (earlier, error) in self.errors[source].iter_mut().zip(errors) {
                        error.mul_add(gain * weight, load(simd, earlier)).store_array(earlier);
                    }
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
        let lines = self.errors[wiring.linked_measures.len()..].iter().zip(&*self.sums);
        let own = wiring.units.iter().zip(gains).zip(lines).zip(biases.iter_mut().zip(log_gains));
        for (((unit, &gain), (errors, sums)), (bias, log_gain)) in own {
            let mut errors = load_line(simd, errors);
            let factor = match descent {
                Some(_) if unit.role == Role::Fixed => 0.0,
                Some(rate) => -rate / gain,
                None => {
                    *log_gain += kernels::dot(simd, &errors, sums);
                    gain
                }
            };
            for error in &mut errors {
                *error *= factor;
            }
            *bias += kernels::dot(simd, &errors, &[[1.0; LANES]; N]);
            if !unit.links.is_empty() {
                for (&source, link) in wiring.sources[unit.links.clone()].iter().zip(&mut links[unit.links.clone()]) {
                    *link += kernels::dot(simd, &errors, &self.signals[source]);
                }
            }
            if let Some(column) = unit.column {
                // A threshold's column has gaps where it has no link, and descent cannot tell them from weights.
                let stays = descent.is_some() && unit.role == Role::Threshold;
                store_line(if stays { [f32x8::splat(simd, 0.0); N] } else { errors }, &mut self.by_column[column]);
            }
        }
    }

    /// Does the same for the matrix, from the errors that [`Sheet::accumulate_units`] scaled.
    #[inline(always)]
    pub fn accumulate_matrix<S: Simd>(&mut self, simd: S, wiring: &Wiring, batch: Rows, target: &mut [f32]) {
        let (Rows { features, rows }, width) = (batch, wiring.width / LANES);
        if width == 0 {
            return;
        }
        kernels::transpose(simd, self.by_column.as_flattened(), N, self.by_row, width);
        let (indicator_rows, measure_rows) = target.as_chunks_mut().0.split_at_mut(wiring.indicators * width);
        if features.has_indicators() {
            products::scatter(simd, indicator_rows, width, features, rows, self.by_row);
        }
        if wiring.matrix_measures > 0 {
            let measure_rows = &mut measure_rows[..wiring.matrix_measures * width];
            products::add_outer_products(simd, measure_rows, width, features, rows, self.by_row);
        }
    }
}
