//! The values of a network's signals on some rows, and of weighted sums of them.

use ndarray::Array2;

use crate::model::network::{Features, Link, Network, Signal, Unit};
use crate::table::Table;

/// A weighted sum of signals. A signal may occur more than once.
pub(super) type Sum = Vec<(Signal, f32)>;

pub(super) fn scaled(sum: &[(Signal, f32)], factor: f32) -> impl Iterator<Item = (Signal, f32)> {
    sum.iter().map(move |&(signal, weight)| (signal, factor * weight))
}

/// A unit's logit, less its bias.
pub(super) fn logit(unit: &Unit) -> Sum {
    unit.links.iter().map(|link| (link.from, unit.log_gain.exp() * link.weight)).collect()
}

pub(super) fn add_links(unit: &mut Unit, sum: impl IntoIterator<Item = (Signal, f32)>) {
    unit.links.extend(sum.into_iter().map(|(from, weight)| Link { from, weight, added: true }));
    unit.merge_links();
}

pub(super) struct Activity {
    features: Features,
    /// A row for each row, and a column for each unit.
    activations: Array2<f32>,
    /// For each indicator, its mean over the rows.
    pub shares: Vec<f32>,
}

impl Activity {
    pub fn of(network: &Network, table: &Table) -> Activity {
        let features = network.encoder.encode(table);
        let activations = network.activations_of(&features);
        let mut shares = vec![0.0; network.encoding().indicators().len()];
        for row in 0..table.rows() {
            features.on(row).iter().for_each(|&on| shares[on as usize] += 1.0);
            features.partly_on(row).iter().for_each(|&(on, value)| shares[on as usize] += value);
        }
        shares.iter_mut().for_each(|share| *share /= table.rows().max(1) as f32);
        Activity { features, activations, shares }
    }

    /// A row for each row, and a column for each sum.
    pub fn sums(&self, sums: &[Sum]) -> Array2<f32> {
        let dense = self.features.dense();
        let (first_dense, first_unit) = (self.shares.len(), self.shares.len() + dense.ncols());
        let mut values = Array2::zeros((self.features.rows(), sums.len()));
        let mut uses = vec![Vec::new(); first_unit + self.activations.ncols()];
        for (column, sum) in sums.iter().enumerate() {
            for &(signal, weight) in sum {
                let index = match signal {
                    Signal::Sparse(index) => index,
                    Signal::Dense(index) => first_dense + index,
                    Signal::Unit(index) => first_unit + index,
                };
                uses[index].push((column, weight));
            }
        }
        for (row, mut values) in values.rows_mut().into_iter().enumerate() {
            let mut add = |index: usize, value: f32| {
                uses[index].iter().for_each(|&(column, weight)| values[column] += weight * value);
            };
            self.features.on(row).iter().for_each(|&on| add(on as usize, 1.0));
            self.features.partly_on(row).iter().for_each(|&(on, value)| add(on as usize, value));
            (first_dense..).zip(dense.row(row)).for_each(|(index, &value)| add(index, value));
            (first_unit..).zip(self.activations.row(row)).for_each(|(index, &value)| add(index, value));
        }
        values
    }
}
