//! The paper's training: backpropagation of squared error, one example at a time.

use rand::RngExt;

use super::folds::shuffle_by_weight;
use super::history::History;
use super::training_set::FittedNetwork;
use super::{Progress, Random, Start};
use crate::model::network::{Features, PackedNetwork, Pass, TooLarge};
use crate::table::Examples;
use crate::theory::schema::Code;

const OMEGA: f32 = 4.0;
const LARGEST_ADDED_WEIGHT: f32 = 0.01;
const RATE: f32 = 0.5;
const MAX_EPOCHS: usize = 200;

/// Training stops when this share of the rows have every output within [`NEAR`] of its target.
const ENOUGH: f64 = 0.99;
const NEAR: f32 = 0.25;

pub(super) fn train_classically(
    start: Start,
    examples: &Examples,
    random: &mut Random,
    progress: Progress,
) -> Result<FittedNetwork, TooLarge> {
    let small_weight = || random.random_range(-LARGEST_ADDED_WEIGHT..LARGEST_ADDED_WEIGHT);
    let mut network = start.soften(examples, OMEGA, false, small_weight)?;
    let (features, labels) = (network.encoder.encode(&examples.table), &examples.labels);
    let mut packed = network.net.packed.clone();
    let mut pass = Pass::new(&packed.wiring, 1);
    let mut order: Vec<usize> = (0..labels.len()).collect();
    let (mut epochs, mut history) = (0, History::new(labels.len(), 1));
    let mut outputs = vec![0.0; packed.wiring.classes()];
    while epochs < MAX_EPOCHS && !has_learnt(&packed, &features, labels) {
        shuffle_by_weight(&mut order, examples, random);
        for row in order.chunks(1) {
            crate::interrupt::checkpoint();
            let label = usize::from(labels[row[0]]);
            pass.forward(&packed, &features, row);
            history.record(&pass, labels, row);
            pass.outputs().for_each(|(unit, class)| outputs[class] = pass.activations(unit)[0]);
            pass.set_errors(1, |class, _, errors| {
                errors[0] = (outputs[class] - f32::from(class == label)) * outputs[class] * (1.0 - outputs[class]);
            });
            pass.descend(&mut packed, &features, row, RATE);
        }
        epochs += 1;
        progress(epochs as f64 / MAX_EPOCHS as f64);
    }
    network.net.set_weights(packed);
    Ok(FittedNetwork { network, epochs: epochs as f64, losses: history.losses })
}

fn has_learnt(packed: &PackedNetwork, features: &Features, labels: &[Code]) -> bool {
    let mut learnt = 0;
    packed.forward_all(features, |rows, pass| {
        let is_learnt = |&(lane, &row): &(usize, &usize)| {
            let target = |class| f32::from(class == usize::from(labels[row]));
            pass.outputs().all(|(unit, class)| (pass.activations(unit)[lane] - target(class)).abs() <= NEAR)
        };
        learnt += rows.iter().enumerate().filter(is_learnt).count();
    });
    f64::from(learnt as u32) >= ENOUGH * labels.len() as f64
}
