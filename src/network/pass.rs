//! One batch's trip through a circuit: forwards to the probabilities, and backwards to the gradient.
//!
//! A batch is cut into [`Sheet`]s, whose size is a constant, so that a unit's values for a sheet stay in registers.

use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::circuit::Wiring;
use super::kernels::{self, Floats, LANES, load};
use super::sheet::{Rows, Sheet};
use super::{Circuit, Features};

/// The vectors across a sheet, unless the whole batch fits in one.
const WIDE: usize = 4;

/// The most rows on one sheet.
pub(super) const SHEET_ROWS: usize = WIDE * LANES;

/// The values of one batch.
#[derive(Clone, Debug)]
pub(crate) struct Pass {
    /// Each class's probabilities, the loss's derivative by each output's sum, the units' gains, and then the sheets.
    floats: Floats,
    /// Where each of those starts after the first, in vectors.
    starts: [usize; 3],
    /// The floats for one class or output: a lane for each row of the batch, padded to whole sheets.
    lanes: usize,
    outputs: Arc<[usize]>,
    measures: usize,
}

/// Calls a method whose sheets have as many vectors across as the pass's do.
macro_rules! on_sheets {
    ($pass:ident.$method:ident($($argument:expr),*)) => {
        if $pass.lanes == LANES {
            dispatch!(Level::new(), simd => $pass.$method::<_, 1>(simd, $($argument),*))
        } else {
            dispatch!(Level::new(), simd => $pass.$method::<_, WIDE>(simd, $($argument),*))
        }
    };
}

impl Pass {
    /// Room for batches of up to `batch` rows.
    pub fn new(wiring: &Wiring, batch: usize) -> Pass {
        let across = if batch <= LANES { 1 } else { batch.div_ceil(SHEET_ROWS) * WIDE };
        let errors = wiring.classes() * across;
        let gains = errors + wiring.outputs.len() * across;
        let sheets = gains + wiring.units.len().div_ceil(LANES);
        Pass {
            floats: Floats::zeros((sheets + Sheet::<1>::lines(wiring) * across) * LANES),
            starts: [errors, gains, sheets],
            lanes: across * LANES,
            outputs: wiring.outputs.clone(),
            measures: wiring.linked_measures.len(),
        }
    }

    #[inline(always)]
    pub fn probabilities(&self, class: usize) -> &[f32] {
        &self.floats[class * self.lanes..][..self.lanes]
    }

    /// For the rows of the first sheet, which are all those of a batch of [`Circuit::forward_all`].
    pub fn activations(&self, unit: usize) -> &[f32] {
        let lanes = self.lanes.min(SHEET_ROWS);
        &self.floats[self.starts[2] * LANES + (self.measures + unit) * lanes..][..lanes]
    }

    /// Each output's unit, and the class that it stands for.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.outputs.iter().copied().zip(usize::from(self.outputs.len() == 1)..)
    }

    /// Has `set` write the loss's derivative by each output's sum, from its class and that class's probabilities.
    #[inline(always)]
    pub fn set_errors(&mut self, rows: usize, mut set: impl FnMut(usize, &[f32], &mut [f32])) {
        let (probabilities, errors) = self.floats.split_at_mut(self.starts[0] * LANES);
        for output in 0..self.outputs.len() {
            let class = output + usize::from(self.outputs.len() == 1);
            let errors = &mut errors[output * self.lanes..][..self.lanes];
            errors.as_chunks_mut().0[rows / LANES..].iter_mut().for_each(|padding| *padding = [0.0; LANES]);
            set(class, &probabilities[class * self.lanes..][..rows], &mut errors[..rows]);
        }
    }

    pub fn forward(&mut self, circuit: &Circuit, features: &Features, rows: &[usize]) {
        on_sheets!(self.go_forward(circuit, Rows { features, rows }));
    }

    /// Adds the gradient of the loss on the last forward pass's rows to `gradient`, which is laid out as the weights are.
    pub fn add_gradient(&mut self, circuit: &Circuit, features: &Features, rows: &[usize], gradient: &mut [f32]) {
        on_sheets!(self.propagate(circuit, rows.len()));
        on_sheets!(self.accumulate(&circuit.wiring, Rows { features, rows }, None, gradient));
    }

    /// Takes a step of plain gradient descent, which touches only the weights that these rows use.
    ///
    /// Fixed units and gains stay as they are. A unit with a gain moves as it would with that gain in its weights.
    pub fn descend(&mut self, circuit: &mut Circuit, features: &Features, rows: &[usize], rate: f32) {
        on_sheets!(self.propagate(circuit, rows.len()));
        on_sheets!(self.accumulate(&circuit.wiring, Rows { features, rows }, Some(rate), &mut circuit.weights));
    }

    #[inline(always)]
    fn go_forward<S: Simd, const N: usize>(&mut self, simd: S, circuit: &Circuit, batch: Rows) {
        let (front, mut sheets) = self.floats.vectors_mut().split_at_mut(self.starts[2]);
        let (front, gains) = front.split_at_mut(self.starts[1]);
        for (gains, logs) in gains.iter_mut().zip(&circuit.weights.vectors()[circuit.wiring.starts.gains / LANES..]) {
            kernels::exp(simd, load(simd, logs)).store_array(gains);
        }
        let (probabilities, count) = (front.as_chunks_mut::<N>().0, self.lanes / (N * LANES));
        for (index, rows) in batch.rows.chunks(N * LANES).enumerate() {
            let mut sheet = Sheet::<N>::take(&mut sheets, &circuit.wiring);
            sheet.read_inputs(simd, circuit, Rows { rows, ..batch });
            sheet.activate(simd, circuit, gains.as_flattened());
            sheet.normalise(simd, &self.outputs, &mut probabilities[index..], count);
        }
    }

    #[inline(always)]
    fn propagate<S: Simd, const N: usize>(&mut self, simd: S, circuit: &Circuit, rows: usize) {
        let (front, mut sheets) = self.floats.vectors_mut().split_at_mut(self.starts[2]);
        let (errors, gains) = (front[self.starts[0]..].as_chunks::<N>().0, front[self.starts[1]..].as_flattened());
        for index in 0..rows.div_ceil(N * LANES) {
            let mut sheet = Sheet::<N>::take(&mut sheets, &circuit.wiring);
            sheet.propagate(simd, circuit, gains, &errors[index..], self.lanes / (N * LANES));
        }
    }

    #[inline(always)]
    fn accumulate<S: Simd, const N: usize>(
        &mut self,
        simd: S,
        wiring: &Wiring,
        batch: Rows,
        descent: Option<f32>,
        target: &mut [f32],
    ) {
        let (front, mut sheets) = self.floats.vectors_mut().split_at_mut(self.starts[2]);
        for rows in batch.rows.chunks(N * LANES) {
            let mut sheet = Sheet::<N>::take(&mut sheets, wiring);
            sheet.accumulate_units(simd, wiring, front[self.starts[1]..].as_flattened(), descent, target);
            sheet.accumulate_matrix(simd, wiring, Rows { rows, ..batch }, target);
        }
    }
}
