//! The `network` recipe: cross-entropy, with every weight pulled back towards what the rules say.

use super::{Learner, Lesson, Prior, Progress, Random, Schedule, Start};
use crate::network::{Network, Parameter, Role, TooLarge, Unit};
use crate::table::Examples;

/// Gentle enough that a rule which is nearly met still has a gradient.
const OMEGA: f32 = 2.0;

/// The trained network, and the epochs that it took.
pub(crate) fn train_regularised(
    start: Start,
    examples: &Examples,
    random: &mut Random,
    progress: Progress,
) -> Result<(Network, f64), TooLarge> {
    let mut network = start.soften(examples, OMEGA, || 0.0)?;
    let lesson = Lesson::new(&network, examples);
    let mut fit = |circuit, schedule: Schedule, prior: fn(&Unit, Parameter) -> Prior, progress: Progress| {
        let mut learner = Learner::new(circuit, network.graph(), &schedule, prior);
        schedule.run(random, progress, |rows, rate| learner.step_towards(&lesson.features, &lesson.labels, rows, rate));
        learner.circuit
    };
    let mut circuit = network.net.circuit.clone();
    if !start.is_trained() {
        circuit = fit(circuit, Schedule::new(lesson.rows(), 200, 0, 0.1), warm_up_prior, &|_| {});
    }
    let schedule = Schedule::new(lesson.rows(), 1000, 20, 0.05);
    circuit = fit(circuit, schedule, regularised_prior, progress);
    network.net.set_weights(circuit);
    Ok((network, schedule.epochs()))
}

/// Rules are often too strict or too lax as a whole. Mending that first gives a better point to tie the weights to.
fn warm_up_prior(unit: &Unit, parameter: Parameter) -> Prior {
    match (unit.role, parameter) {
        (Role::Open, Parameter::Bias) => Prior::tied(0.1),
        _ => Prior::FROZEN,
    }
}

/// A new antecedent needs a hundred times the evidence that reweighting a written one does.
pub(crate) fn regularised_prior(unit: &Unit, parameter: Parameter) -> Prior {
    match (unit.role, parameter) {
        (Role::Threshold, Parameter::LogGain) => Prior { pace: 0.2, stiffness: 1.0 },
        (Role::Threshold, _) => Prior { pace: 0.2, stiffness: 30.0 },
        (_, Parameter::LogGain) => Prior::tied(10.0),
        (_, Parameter::Bias) => Prior::tied(0.03),
        (_, Parameter::Link(link)) => Prior::tied(if link.added { 30.0 } else { 0.3 }),
    }
}
