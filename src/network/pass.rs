//! One batch's trip through a circuit: forwards to the probabilities, and backwards to the gradient.
//!
//! The sparse first layer works a row at a time, with units across the lanes of a vector. Everything after it works a
//! unit at a time, with rows across the lanes, so that any graph of rules is as fast as a plain layer.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};
use ndarray::linalg::general_mat_mul;
use ndarray::{ArrayView2, ArrayViewMut2};

use super::circuit::Wiring;
use super::kernels::{self, Floats, LANES, Vector, load};
use super::{Circuit, Features, Role};

/// Equally long lines of vectors.
#[derive(Clone, Debug)]
struct Lines {
    floats: Floats,
    length: usize,
}

impl Lines {
    fn new(lines: usize, floats: usize) -> Lines {
        let length = floats.div_ceil(LANES);
        Lines { floats: Floats::zeros(lines * length * LANES), length }
    }

    #[inline(always)]
    fn line(&self, line: usize) -> &[Vector] {
        &self.floats.vectors()[line * self.length..][..self.length]
    }

    #[inline(always)]
    fn line_mut(&mut self, line: usize) -> &mut [Vector] {
        &mut self.floats.vectors_mut()[line * self.length..][..self.length]
    }

    /// Copies `source`, with lines and floats exchanged.
    #[inline(always)]
    fn transpose<S: Simd>(&mut self, simd: S, source: &Lines) {
        let (from, to) = (source.floats.vectors(), self.floats.vectors_mut());
        for across in 0..source.length {
            for down in 0..self.length {
                let mut square = [f32x8::splat(simd, 0.0); LANES];
                for (line, vector) in square.iter_mut().enumerate() {
                    *vector = load(simd, &from[(down * LANES + line) * source.length + across]);
                }
                for (line, vector) in kernels::transpose(square).into_iter().enumerate() {
                    vector.store_array(&mut to[(across * LANES + line) * self.length + down]);
                }
            }
        }
    }

    fn matrix(&self, lines: usize) -> ArrayView2<'_, f32> {
        matrix(&self.floats, lines, self.length * LANES)
    }
}

fn matrix(floats: &[f32], rows: usize, columns: usize) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((rows, columns), &floats[..rows * columns]).expect("the slice has the matrix's size")
}

fn matrix_mut(floats: &mut [f32], rows: usize, columns: usize) -> ArrayViewMut2<'_, f32> {
    ArrayViewMut2::from_shape((rows, columns), &mut floats[..rows * columns]).expect("the slice has the matrix's size")
}

/// The values of one batch. Unless it says otherwise, a field has a lane for each row.
#[derive(Clone, Debug)]
pub(crate) struct Pass {
    /// The matrix's sums, and later their errors: a line for each row.
    by_row: Lines,
    /// The same, with a line for each column.
    by_column: Lines,
    /// The measures, then the units' activations.
    signals: Lines,
    sums: Lines,
    probabilities: Lines,
    /// The loss's derivative by each output's sum.
    output_errors: Lines,
    /// The loss's derivative by each unit's activation, and after the backward pass by its sum.
    errors: Lines,
    /// One for each unit.
    gains: Vec<f32>,
    /// For each unit, the output that it is.
    output_of: Vec<Option<usize>>,
    outputs: Vec<usize>,
    measures: usize,
}

impl Pass {
    /// Room for batches of up to `batch` rows.
    pub fn new(wiring: &Wiring, batch: usize) -> Pass {
        let units = wiring.units.len();
        let mut output_of = vec![None; units];
        wiring.outputs.iter().enumerate().for_each(|(output, &unit)| output_of[unit] = Some(output));
        Pass {
            by_row: Lines::new(batch.next_multiple_of(LANES), wiring.width),
            by_column: Lines::new(wiring.width, batch),
            signals: Lines::new(wiring.measures + units, batch),
            sums: Lines::new(units, batch),
            probabilities: Lines::new(wiring.classes(), batch),
            output_errors: Lines::new(wiring.outputs.len(), batch),
            errors: Lines::new(units, batch),
            gains: vec![1.0; units],
            output_of,
            outputs: wiring.outputs.clone(),
            measures: wiring.measures,
        }
    }

    pub fn probabilities(&self, class: usize) -> &[f32] {
        self.probabilities.line(class).as_flattened()
    }

    pub fn activations(&self, unit: usize) -> &[f32] {
        self.signals.line(self.measures + unit).as_flattened()
    }

    /// Each output's unit, and the class that it stands for.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.outputs.iter().copied().zip(usize::from(self.outputs.len() == 1)..)
    }

    /// Sets the loss's derivative by each output's sum, from the class, the lane, the probability and the activation.
    #[inline(always)]
    pub fn set_errors(&mut self, rows: usize, error: impl Fn(usize, usize, f32, f32) -> f32) {
        let first_class = usize::from(self.outputs.len() == 1);
        for (output, &unit) in self.outputs.iter().enumerate() {
            let class = first_class + output;
            let probabilities = &self.probabilities.line(class).as_flattened()[..rows];
            let activations = &self.signals.line(self.measures + unit).as_flattened()[..rows];
            let (errors, padding) = self.output_errors.line_mut(output).as_flattened_mut().split_at_mut(rows);
            for (lane, target) in errors.iter_mut().enumerate() {
                *target = error(class, lane, probabilities[lane], activations[lane]);
            }
            padding.iter_mut().for_each(|error| *error = 0.0);
        }
    }

    pub fn forward(&mut self, circuit: &Circuit, features: &Features, rows: &[usize]) {
        dispatch!(Level::new(), simd => {
            self.read_inputs(simd, circuit, features, rows);
            self.activate(simd, circuit);
            self.normalise(simd);
        });
    }

    #[inline(always)]
    fn read_inputs<S: Simd>(&mut self, simd: S, circuit: &Circuit, features: &Features, rows: &[usize]) {
        let (wiring, weights) = (&circuit.wiring, &*circuit.weights);
        let (indicator_rows, measure_rows) = weights.split_at(wiring.offsets()[0]);
        for (lane, &row) in rows.iter().enumerate() {
            let active = (features.on(row), features.partly_on(row));
            kernels::gather(simd, indicator_rows.as_chunks().0, active, self.by_row.line_mut(lane));
        }
        let (signals, lanes) = (&mut *self.signals.floats, self.signals.length * LANES);
        let measures = features.measures();
        let measures = measures.as_slice().unwrap_or_default();
        for (lane, &row) in rows.iter().enumerate() {
            for (measure, &value) in measures[row * self.measures..][..self.measures].iter().enumerate() {
                signals[measure * lanes + lane] = value;
            }
        }
        self.by_column.transpose(simd, &self.by_row);
        if wiring.matrix_measures > 0 {
            let weights = matrix(measure_rows, wiring.matrix_measures, wiring.width);
            let mut sums = matrix_mut(&mut self.by_column.floats, wiring.width, lanes);
            general_mat_mul(1.0, &weights.t(), &self.signals.matrix(wiring.matrix_measures), 1.0, &mut sums);
        }
    }

    #[inline(always)]
    fn activate<S: Simd>(&mut self, simd: S, circuit: &Circuit) {
        let (wiring, weights) = (&circuit.wiring, &*circuit.weights);
        let [_, links, biases, gains, _] = wiring.offsets();
        for (index, unit) in wiring.units.iter().enumerate() {
            let sums = self.sums.line_mut(index);
            let bias = f32x8::splat(simd, weights[biases + index]);
            for (vector, sum) in sums.iter_mut().enumerate() {
                match unit.column {
                    Some(column) => (bias + load(simd, &self.by_column.line(column)[vector])).store_array(sum),
                    None => bias.store_array(sum),
                }
            }
            if !unit.links.is_empty() {
                let own = (&wiring.sources[unit.links.clone()], &weights[links + unit.links.start..]);
                kernels::add_links(simd, self.signals.floats.vectors(), own, sums);
            }
            // Most gains are never trained, and an exponential would cost more than the rest of such a unit.
            let gain = if weights[gains + index] == 0.0 { 1.0 } else { weights[gains + index].exp() };
            self.gains[index] = gain;
            for (sum, activation) in sums.iter_mut().zip(self.signals.line_mut(self.measures + index)) {
                let scaled = load(simd, sum) * gain;
                scaled.store_array(sum);
                let value = if unit.role == Role::Free { scaled.max(0.0) } else { kernels::sigmoid(simd, scaled) };
                value.store_array(activation);
            }
        }
    }

    #[inline(always)]
    fn normalise<S: Simd>(&mut self, simd: S) {
        let zero = f32x8::splat(simd, 0.0);
        // A lone output competes with a sum of zero, which makes the softmax a sigmoid.
        let first_class = usize::from(self.outputs.len() == 1);
        for vector in 0..self.sums.length {
            let mut largest = if first_class == 1 { zero } else { f32x8::splat(simd, f32::MIN) };
            for &unit in &self.outputs {
                largest = largest.max(load(simd, &self.sums.line(unit)[vector]));
            }
            let mut total = zero;
            for class in 0..first_class + self.outputs.len() {
                let sum = match class.checked_sub(first_class) {
                    Some(output) => load(simd, &self.sums.line(self.outputs[output])[vector]),
                    None => zero,
                };
                let odds = kernels::exp(simd, sum - largest);
                odds.store_array(&mut self.probabilities.line_mut(class)[vector]);
                total += odds;
            }
            for class in 0..first_class + self.outputs.len() {
                let odds = &mut self.probabilities.line_mut(class)[vector];
                (load(simd, odds) / total).store_array(odds);
            }
        }
    }

    /// Adds the gradient of the loss on the last forward pass's rows to `gradient`, which is laid out as the weights are.
    pub fn add_gradient(&mut self, circuit: &Circuit, features: &Features, rows: &[usize], gradient: &mut [f32]) {
        dispatch!(Level::new(), simd => {
            self.propagate(simd, circuit);
            self.accumulate(simd, Batch { wiring: &circuit.wiring, features, rows }, None, gradient);
        });
    }

    /// Takes a step of plain gradient descent, which touches only the weights that these rows use.
    ///
    /// Fixed units and gains stay as they are. A unit with a gain moves as it would with that gain in its weights.
    pub fn descend(&mut self, circuit: &mut Circuit, features: &Features, rows: &[usize], rate: f32) {
        dispatch!(Level::new(), simd => {
            self.propagate(simd, circuit);
            self.accumulate(simd, Batch { wiring: &circuit.wiring, features, rows }, Some(rate), &mut circuit.weights);
        });
    }

    /// Carries the outputs' errors back to every unit.
    #[inline(always)]
    fn propagate<S: Simd>(&mut self, simd: S, circuit: &Circuit) {
        let (wiring, weights) = (&circuit.wiring, &*circuit.weights);
        let links = wiring.offsets()[1];
        let length = self.errors.length;
        let zero = f32x8::splat(simd, 0.0);
        self.errors.floats.fill(0.0);
        for (index, unit) in wiring.units.iter().enumerate().rev() {
            let (earlier, errors) =
                self.errors.floats.vectors_mut()[..(index + 1) * length].split_at_mut(index * length);
            for (error, activation) in errors.iter_mut().zip(self.signals.line(self.measures + index)) {
                let (upstream, activation) = (load(simd, error), load(simd, activation));
                if unit.role == Role::Free {
                    activation.simd_gt(0.0).select(upstream, zero).store_array(error);
                } else {
                    (upstream * (activation - activation * activation)).store_array(error);
                }
            }
            if let Some(output) = self.output_of[index] {
                kernels::add_scaled(simd, errors, 1.0, self.output_errors.line(output));
            }
            let gain = self.gains[index];
            for link in unit.links.clone() {
                if let Some(from) = wiring.sources[link].checked_sub(self.measures) {
                    kernels::add_scaled(simd, &mut earlier[from * length..], gain * weights[links + link], errors);
                }
            }
        }
    }

    /// Adds the gradient to `target`, or with a rate of descent, subtracts that much of it.
    #[inline(always)]
    fn accumulate<S: Simd>(&mut self, simd: S, batch: Batch, descent: Option<f32>, target: &mut [f32]) {
        let Batch { wiring, features, rows } = batch;
        let [measure_rows, links, biases, gains, _] = wiring.offsets();
        for (index, unit) in wiring.units.iter().enumerate() {
            let errors = self.errors.line(index);
            let factor = match descent {
                Some(_) if unit.role == Role::Fixed => 0.0,
                Some(rate) => -rate / self.gains[index],
                None => {
                    target[gains + index] += kernels::dot(simd, errors, self.sums.line(index));
                    self.gains[index]
                }
            };
            let mut total = f32x8::splat(simd, 0.0);
            for error in errors {
                total += load(simd, error);
            }
            target[biases + index] += factor * total.reduce_sum();
            for link in unit.links.clone() {
                target[links + link] += factor * kernels::dot(simd, errors, self.signals.line(wiring.sources[link]));
            }
            if let Some(column) = unit.column {
                // A threshold's column has gaps where it has no link, and descent cannot tell them from weights.
                let factor = if descent.is_some() && unit.role == Role::Threshold { 0.0 } else { factor };
                for (scaled, error) in self.by_column.line_mut(column).iter_mut().zip(errors) {
                    (load(simd, error) * factor).store_array(scaled);
                }
            }
        }
        self.by_row.transpose(simd, &self.by_column);
        for (lane, &row) in rows.iter().enumerate() {
            let active = (features.on(row), features.partly_on(row));
            kernels::scatter(simd, target.as_chunks_mut().0, active, self.by_row.line(lane));
        }
        if wiring.matrix_measures > 0 {
            let mut gradient = matrix_mut(&mut target[measure_rows..], wiring.matrix_measures, wiring.width);
            let (measures, errors) = (self.signals.matrix(wiring.matrix_measures), self.by_column.matrix(wiring.width));
            general_mat_mul(1.0, &measures, &errors.t(), 1.0, &mut gradient);
        }
    }
}

/// The rows of the last forward pass.
#[derive(Clone, Copy)]
struct Batch<'a> {
    wiring: &'a Wiring,
    features: &'a Features,
    rows: &'a [usize],
}
