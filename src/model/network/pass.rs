//! One batch's trip through a packed network: forwards to the probabilities, and backwards to the gradient.
//!
//! A batch is cut into [`Tile`]s, whose size is a constant, so that a unit's values for a tile stay in registers.

use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use ndarray::Array2;

use super::kernels::{self, Floats, LANES, load};
use super::lines::{self, Lines};
use super::packed::Wiring;
use super::tile::{self, Rows, Tile};
use super::{Features, PackedNetwork};

/// The vectors across a tile, unless the batch is a lone row.
const WIDE: usize = 4;

/// The most rows on one tile.
pub(super) const TILE_ROWS: usize = WIDE * LANES;

/// The values of one batch.
#[derive(Clone, Debug)]
pub(crate) struct Pass {
    /// Each class's probabilities, the loss's derivative by each output's sum, the units' gains, and then the tiles.
    floats: Floats,
    /// Where each of those starts after the first.
    starts: [usize; 3],
    /// The floats for one class or output: a lane for each row of the batch, padded to whole tiles.
    lanes: usize,
    outputs: Arc<[usize]>,
    dense: usize,
}

/// Calls a method whose tiles have as many vectors across as the pass's do.
macro_rules! on_tiles {
    ($pass:ident.$method:ident($($argument:expr),*)) => {
        if $pass.lanes == 1 {
            dispatch!(Level::new(), simd => $pass.$method::<_, 1>(simd, $($argument),*))
        } else {
            dispatch!(Level::new(), simd => $pass.$method::<_, WIDE>(simd, $($argument),*))
        }
    };
}

impl Pass {
    /// Room for batches of up to `batch` rows.
    pub fn new(wiring: &Wiring, batch: usize) -> Pass {
        let rows = if batch <= 1 { 1 } else { TILE_ROWS };
        let lanes = batch.max(1).next_multiple_of(rows);
        let errors = wiring.classes() * lanes;
        let gains = (errors + wiring.outputs.len() * lanes).next_multiple_of(LANES);
        let tiles = gains + wiring.units.len().next_multiple_of(LANES);
        Pass {
            floats: Floats::zeros(tiles + lanes / rows * tile::sizes(wiring, rows).iter().sum::<usize>()),
            starts: [errors, gains, tiles],
            lanes,
            outputs: wiring.outputs.clone(),
            dense: wiring.linked_dense.len(),
        }
    }

    #[inline(always)]
    pub fn probabilities(&self, class: usize) -> &[f32] {
        &self.floats[class * self.lanes..][..self.lanes]
    }

    /// For the rows of the first tile, which are all those of a batch of [`PackedNetwork::forward_all`].
    pub fn activations(&self, unit: usize) -> &[f32] {
        let lanes = self.lanes.min(TILE_ROWS);
        &self.floats[self.starts[2] + (self.dense + unit) * lanes..][..lanes]
    }

    /// Each output's unit, and the class that it stands for.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.outputs.iter().copied().zip(usize::from(self.outputs.len() == 1)..)
    }

    /// Has `set` write the loss's derivative by each output's sum, from its class and that class's probabilities.
    #[inline(always)]
    pub fn set_errors(&mut self, rows: usize, mut set: impl FnMut(usize, &[f32], &mut [f32])) {
        let (probabilities, errors) = self.floats.split_at_mut(self.starts[0]);
        for output in 0..self.outputs.len() {
            let class = output + usize::from(self.outputs.len() == 1);
            let (errors, padding) = errors[output * self.lanes..][..self.lanes].split_at_mut(rows);
            set(class, &probabilities[class * self.lanes..][..rows], errors);
            if !padding.is_empty() {
                padding.fill(0.0);
            }
        }
    }

    pub fn forward(&mut self, packed: &PackedNetwork, features: &Features, rows: &[usize]) {
        on_tiles!(self.go_forward(packed, Rows { features, rows }));
    }

    /// Adds the gradient of the loss on the last forward pass's rows to `gradient`, which is laid out as the weights are.
    pub fn add_gradient(&mut self, packed: &PackedNetwork, features: &Features, rows: &[usize], gradient: &mut [f32]) {
        on_tiles!(self.propagate(packed, rows.len()));
        on_tiles!(self.accumulate(&packed.wiring, Rows { features, rows }, None, gradient));
    }

    /// Takes a step of plain gradient descent, which touches only the weights that these rows use.
    ///
    /// Fixed units and gains stay as they are. A unit with a gain moves as it would with that gain in its weights.
    pub fn descend(&mut self, packed: &mut PackedNetwork, features: &Features, rows: &[usize], rate: f32) {
        on_tiles!(self.propagate(packed, rows.len()));
        on_tiles!(self.accumulate(&packed.wiring, Rows { features, rows }, Some(rate), &mut packed.weights));
    }

    #[inline(always)]
    fn go_forward<S: Simd, const N: usize>(&mut self, simd: S, packed: &PackedNetwork, batch: Rows) {
        let (front, mut tiles) = self.floats.split_at_mut(self.starts[2]);
        let (probabilities, gains) = front.split_at_mut(self.starts[1]);
        let log_gains = packed.weights[packed.wiring.starts.gains..].as_chunks().0;
        for (gains, logs) in gains.as_chunks_mut().0.iter_mut().zip(log_gains) {
            kernels::exp(simd, load(simd, logs)).store_array(gains);
        }
        let size = lines::rows::<N>();
        for (index, rows) in batch.rows.chunks(size).enumerate() {
            let mut tile = Tile::<N>::take(&mut tiles, &packed.wiring);
            tile.read_inputs(simd, packed, Rows { rows, ..batch });
            tile.activate(simd, packed, gains);
            tile.normalise(simd, &self.outputs, Lines(&mut probabilities[index * size..]), self.lanes / size);
        }
    }

    #[inline(always)]
    fn propagate<S: Simd, const N: usize>(&mut self, simd: S, packed: &PackedNetwork, rows: usize) {
        let (front, mut tiles) = self.floats.split_at_mut(self.starts[2]);
        let ((errors, gains), size) = (front.split_at_mut(self.starts[1]), lines::rows::<N>());
        for first in (0..rows).step_by(size) {
            let mut tile = Tile::<N>::take(&mut tiles, &packed.wiring);
            tile.propagate(simd, packed, gains, Lines(&mut errors[self.starts[0] + first..]), self.lanes / size);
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
        let (front, mut tiles) = self.floats.split_at_mut(self.starts[2]);
        for rows in batch.rows.chunks(lines::rows::<N>()) {
            let mut tile = Tile::<N>::take(&mut tiles, wiring);
            tile.accumulate_units(simd, wiring, &front[self.starts[1]..], descent, target);
            tile.accumulate_matrix(simd, wiring, Rows { rows, ..batch }, target);
        }
    }
}

impl PackedNetwork {
    /// Calls `read` after the forward pass of each batch of rows, in order.
    pub fn forward_all(&self, features: &Features, mut read: impl FnMut(&[usize], &Pass)) {
        let mut pass = Pass::new(&self.wiring, TILE_ROWS.min(features.rows()));
        for start in (0..features.rows()).step_by(TILE_ROWS) {
            let rows: [usize; TILE_ROWS] = std::array::from_fn(|lane| start + lane);
            let rows = &rows[..TILE_ROWS.min(features.rows() - start)];
            pass.forward(self, features, rows);
            read(rows, &pass);
        }
    }

    /// A row for each row, and a column for each class.
    pub fn probabilities(&self, features: &Features) -> Array2<f32> {
        let mut probabilities = Array2::zeros((features.rows(), self.wiring.classes()));
        self.write_probabilities(features, probabilities.as_slice_mut().unwrap_or_default());
        probabilities
    }

    pub(super) fn write_probabilities(&self, features: &Features, cells: &mut [f32]) {
        let classes = self.wiring.classes();
        self.forward_all(features, |rows, pass| {
            for class in 0..classes {
                rows.iter().zip(pass.probabilities(class)).for_each(|(row, &own)| cells[row * classes + class] = own);
            }
        });
    }
}
