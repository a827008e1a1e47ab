//! The paper's training: backpropagation of squared error, one example at a time.

use rand::RngExt;

use super::folds::shuffle_by_weight;
use super::history::History;
use super::plain::with_hidden_units;
use super::training_set::FittedNetwork;
use super::{Progress, Random, Start};
use crate::model::NetworkSettings;
use crate::model::network::{Features, PackedNetwork, Pass, Role, TooLarge};
use crate::table::Examples;
use crate::theory::Direction;
use crate::theory::schema::Code;

const OMEGA: f32 = 4.0;
const LARGEST_ADDED_WEIGHT: f32 = 0.01;
const RATE: f32 = 0.5;
const MAX_EPOCHS: usize = 200;

/// A row's step touches few weights, but the penalty and the constraints touch many.
const ROWS_BETWEEN_PROJECTIONS: usize = 32;

/// Training stops when this share of the rows have every output within [`NEAR`] of its target.
const ENOUGH: f64 = 0.99;
const NEAR: f32 = 0.25;

pub(super) fn train_classically(
    start: Start,
    settings: NetworkSettings,
    directions: &[Direction],
    examples: &Examples,
    random: &mut Random,
    progress: Progress,
) -> Result<FittedNetwork, TooLarge> {
    let small_weight = || random.random_range(-LARGEST_ADDED_WEIGHT..LARGEST_ADDED_WEIGHT);
    let mut network = start.soften(examples, settings.omega.unwrap_or(OMEGA), false, small_weight)?;
    if let Some(hidden) = settings.hidden.filter(|&hidden| hidden > 0) {
        network = with_hidden_units(network, hidden, Role::Hidden, random)?;
    }
    let mut constraints = network.constrain(directions)?.packed(network.graph(), &network.net.packed.wiring, false);
    let (rate, most_epochs) = (settings.rate.unwrap_or(RATE), settings.epochs.unwrap_or(MAX_EPOCHS));
    let (features, labels) = (network.encoder.encode(&examples.table), &examples.labels);
    let mut packed = network.net.packed.clone();
    let mut pass = Pass::new(&packed.wiring, 1);
    let mut order: Vec<usize> = (0..labels.len()).collect();
    let (mut epochs, mut history) = (0, History::new(labels.len(), 1));
    let mut outputs = vec![0.0; packed.wiring.classes()];
    while epochs < most_epochs && (settings.epochs.is_some() || !has_learnt(&packed, &features, labels)) {
        shuffle_by_weight(&mut order, examples, random);
        for (done, row) in (1..).zip(order.chunks(1)) {
            crate::interrupt::checkpoint();
            let label = usize::from(labels[row[0]]);
            pass.forward(&packed, &features, row);
            history.record(&pass, labels, row);
            pass.outputs().for_each(|(unit, class)| outputs[class] = pass.activations(unit)[0]);
            pass.set_errors(1, |class, _, errors| {
                errors[0] = (outputs[class] - f32::from(class == label)) * outputs[class] * (1.0 - outputs[class]);
            });
            pass.descend(&mut packed, &features, row, rate);
            if done % ROWS_BETWEEN_PROJECTIONS == 0 || done == order.len() {
                if let Some(penalty) = settings.penalty {
                    let share = ((done - 1) % ROWS_BETWEEN_PROJECTIONS + 1) as f32 / order.len() as f32;
                    decay(&mut packed.weights, &network.net.packed.weights, rate * penalty * share);
                }
                constraints.project(&mut packed.weights);
            }
        }
        epochs += 1;
        progress(epochs as f64 / most_epochs as f64);
    }
    network.net.set_weights(packed);
    Ok(FittedNetwork { network, epochs: epochs as f64, losses: history.losses })
}

/// Follows the gradient of `½ (weight − start)²` for this long.
fn decay(weights: &mut [f32], starts: &[f32], time: f32) {
    let share = -(-time).exp_m1();
    weights.iter_mut().zip(starts).for_each(|(weight, start)| *weight += share * (start - *weight));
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
