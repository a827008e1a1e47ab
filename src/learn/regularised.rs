//! Cross-entropy training, with every weight pulled back towards what the rules say.
//!
//! The `network` recipe, and the default recipe's networks for sequences and for other tables, are presets of this one learner.

use super::plain::with_hidden_units;
use super::training_set::{FittedNetwork, TrainingSet};
use super::{Prior, Progress, Random, Schedule, Start};
use crate::model::NetworkSettings;
use crate::model::network::{Network, Parameter, Role, Signal, TooLarge, Unit};
use crate::table::Examples;
use crate::theory::Direction;

/// Gentle enough that a rule which is nearly met still has a gradient.
const OMEGA: f32 = 2.0;

/// How far a network may leave its rules. Each number is a λ.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hyperparameters {
    on_added_links: f32,
    on_added_scores: f32,
    on_ramps: f32,
    /// The weight of an added link's absolute value in the penalty, which keeps most of them at zero.
    l1: f32,
    on_gains: f32,
    /// Whether it has ramps along each number, and added links into every class.
    widened: bool,
    /// ReLUs between the inputs and the classes, for what no rule is near.
    free_units: usize,
    /// Whether it trains briefly, as a member of the blend does.
    is_brief: bool,
    /// What the user changes.
    pub settings: NetworkSettings,
}

impl Hyperparameters {
    /// A new antecedent needs a hundred times the evidence that reweighting a written one does.
    pub const NETWORK: Hyperparameters = Hyperparameters {
        on_added_links: 30.0,
        on_added_scores: 30.0,
        on_ramps: 30.0,
        l1: 0.0,
        on_gains: 10.0,
        widened: false,
        free_units: 0,
        is_brief: false,
        settings: NetworkSettings { omega: None, rate: None, penalty: None, epochs: None, batch: None, hidden: None },
    };

    /// For sequences, where few of the many inputs matter.
    pub const TIGHT: Hyperparameters = Hyperparameters {
        on_added_links: 200.0,
        on_added_scores: 5.0,
        on_ramps: 10.0,
        on_gains: 20.0,
        widened: true,
        is_brief: true,
        ..Hyperparameters::NETWORK
    };

    /// For many rows, or poor rules. Its ramps are L1-penalised, so that a curve can have steps.
    pub const LOOSE: Hyperparameters = Hyperparameters {
        on_added_links: 1.0,
        on_added_scores: 1.0,
        on_ramps: 0.03,
        l1: 0.4,
        on_gains: 3.0,
        widened: true,
        is_brief: true,
        free_units: 16,
        ..Hyperparameters::NETWORK
    };

    pub fn with(self, settings: NetworkSettings) -> Hyperparameters {
        Hyperparameters { free_units: settings.hidden.unwrap_or(self.free_units), settings, ..self }
    }

    /// The prior of each weight of `network`.
    pub fn prior(self, network: &Network) -> impl Fn(&Unit, Parameter) -> Prior + use<> {
        let first_ramp = network.encoding().first_knot();
        move |unit, parameter| match (unit.role, parameter) {
            (Role::Threshold, Parameter::LogGain) => Prior { rate_scale: 0.2, ..Prior::anchored(1.0) },
            (Role::Threshold, _) => Prior { rate_scale: 0.2, ..Prior::anchored(30.0) },
            (Role::Relu, Parameter::LogGain) => Prior::FROZEN,
            (_, Parameter::LogGain) => Prior::anchored(self.on_gains),
            (_, Parameter::Bias) => Prior::anchored(0.03),
            (_, Parameter::Link(link)) if !link.added => Prior::anchored(0.3),
            (role, Parameter::Link(link)) => {
                let is_ramp = (Signal::Sparse(first_ramp)..Signal::Dense(0)).contains(&link.from);
                let sparse = |l2| Prior { l1: self.l1, ..Prior::anchored(l2) };
                match link.from {
                    _ if role == Role::Relu => {
                        Prior { rate_scale: 0.3, ..Prior::anchored(if is_ramp { 50.0 } else { 2.0 }) }
                    }
                    Signal::Unit(_) => Prior { rate_scale: 0.3, ..Prior::anchored(2.0) },
                    Signal::Dense(_) => sparse(self.on_added_scores),
                    Signal::Sparse(_) => sparse(if is_ramp { self.on_ramps } else { self.on_added_links }),
                }
            }
        }
    }
}

pub(super) fn train_regularised(
    start: Start,
    hyperparameters: Hyperparameters,
    directions: &[Direction],
    examples: &Examples,
    random: &mut Random,
    progress: Progress,
) -> Result<FittedNetwork, TooLarge> {
    let settings = hyperparameters.settings;
    let mut network = start.soften(examples, settings.omega.unwrap_or(OMEGA), hyperparameters.widened, || 0.0)?;
    if !start.is_trained() && hyperparameters.free_units > 0 {
        network = with_hidden_units(network, hyperparameters.free_units, Role::Relu, random)?;
    }
    let constraints = network.constrain(directions)?;
    let training_set = TrainingSet::new(&network, constraints, examples);
    let mut packed = network.net.packed.clone();
    let (warm_up_steps, schedule) = match hyperparameters.is_brief {
        true => (60, Schedule::brief(training_set.rows(), 0.05)),
        false => (200, Schedule::new(training_set.rows(), 1000, 20, 0.05).with(settings)),
    };
    if !start.is_trained() {
        let warm_up = Schedule::new(training_set.rows(), warm_up_steps, 0, 0.1);
        packed = training_set.fit(packed, &warm_up_prior, warm_up, random, &|_| {}).0;
    }
    let prior = hyperparameters.prior(&network);
    let prior = |unit: &Unit, parameter: Parameter| prior(unit, parameter).with(settings);
    let (packed, losses) = training_set.fit(packed, &prior, schedule, random, progress);
    network.net.set_weights(packed);
    Ok(FittedNetwork { network, epochs: schedule.epochs(), losses })
}

/// Rules are often too strict or too lax as a whole. Correcting that first gives a better point to tie the weights to.
fn warm_up_prior(unit: &Unit, parameter: Parameter) -> Prior {
    match (unit.role, parameter) {
        (Role::Open, Parameter::Bias) => Prior::anchored(0.1),
        _ => Prior::FROZEN,
    }
}
