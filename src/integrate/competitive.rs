//! The paper's competitive network: a softmax gate over the inputs, fitted to `Σ gᵢ exp(−‖y* − yᵢ‖² / 2σ²)`.
//!
//! A network that learns beside the gate gets each row's error in proportion to its responsibility for that row, and
//! so comes to specialise where the fixed experts fail.

use std::sync::Arc;

use super::gating::{GateOptimiser, gate_nets};
use super::meta_examples::{Fitted, MetaExamples};
use super::options::IntegrateOptions;
use crate::learn::{self, Hyperparameters, Layers, Optimiser, Progress, Random, Schedule, Start};
use crate::model::mixture::{Combiner, answered};
use crate::model::network::{Constraints, Features, Floats, Network, Parameter, Role, TooLarge, Unit, exponentiate};
use crate::model::{Member, Scorer};
use crate::table::Examples;
use crate::theory::schema::Code;

/// σ², for a distance that is 1 between two different answers.
const VARIANCE: f32 = 0.1;

pub(super) fn fit(
    members: &mut [Member],
    data: &MetaExamples,
    learners: &[usize],
    options: &IntegrateOptions,
    random: &mut Random,
    progress: Progress,
) -> Result<Fitted, TooLarge> {
    let (MetaExamples { examples, probabilities, .. }, meta_features) = (data, data.input_features());
    let (features, answered) = (meta_features.encode(&examples.table, probabilities), answered(probabilities));
    let schedule = Schedule::new(examples.rows(), 4000, 30, 0.1);
    let (encoding, dense) = (meta_features.encoding(), meta_features.dense());
    let layers = Layers { encoding, dense, hidden: options.gate_hidden, role: Role::Relu, shortcuts: true };
    let names: Vec<String> = members.iter().map(|member| member.name.clone()).collect();
    let mut gate = GateOptimiser::new(
        gate_nets(layers, &names, options.hierarchy, random)?,
        &features,
        &schedule,
        learn::plain_prior,
    );
    let mut networks: Vec<JointNetwork> = learners
        .iter()
        .filter_map(|&member_index| JointNetwork::new(member_index, &members[member_index], examples, &schedule))
        .collect();

    let of_rows = |of_member: &ndarray::Array2<f32>| {
        let mut likelihoods = Floats::zeros(examples.rows());
        let classes = of_member.columns().into_iter().map(|probabilities| probabilities.into_iter().copied());
        write_likelihoods(classes, &examples.labels, &mut likelihoods);
        likelihoods
    };
    let fixed: Vec<Floats> = probabilities.iter().map(of_rows).collect();
    let mut likelihoods = vec![0.0; fixed.len() * schedule.batch];
    schedule.run(examples, random, progress, |rows, rate| {
        for (member_index, (own, fixed)) in likelihoods.chunks_exact_mut(rows.len()).zip(&fixed).enumerate() {
            match (networks.iter_mut().find(|network| network.member_index == member_index), &**fixed) {
                (Some(network), _) => own.copy_from_slice(network.answer(rows)),
                (None, fixed) => own.iter_mut().zip(rows).for_each(|(own, &row)| *own = fixed[row]),
            }
        }
        gate.step(&features, rows, &answered, &likelihoods, rate);
        networks.iter_mut().for_each(|network| network.learn(rows, &gate, rate));
    });
    for JointNetwork { member_index, mut network, optimiser, .. } in networks {
        network.net.set_weights(optimiser.packed);
        let expert = &mut members[member_index].expert;
        expert.scorer = Scorer::Network(network.into());
        Arc::make_mut(&mut expert.provenance).training.iter_mut().for_each(|own| own.epochs += schedule.epochs());
    }
    Ok((meta_features, Combiner::Gates(vec![(1.0, gate.finish())])))
}

fn error(probability: f32, class: usize, label: Code) -> f32 {
    probability - f32::from(class as Code == label)
}

/// `classes` gives each class's probabilities, with a value for each label.
fn write_likelihoods(
    classes: impl Iterator<Item = impl Iterator<Item = f32>>,
    labels: &[Code],
    likelihoods: &mut Floats,
) {
    likelihoods.fill(0.0);
    for (class, probabilities) in classes.enumerate() {
        for ((exponent, &label), probability) in likelihoods.iter_mut().zip(labels).zip(probabilities) {
            *exponent -= error(probability, class, label).powi(2) * (0.25 / VARIANCE);
        }
    }
    exponentiate(likelihoods);
}

/// A network that learns beside the gate.
struct JointNetwork {
    member_index: usize,
    network: Network,
    optimiser: Optimiser,
    features: Features,
    /// In the network's own codes.
    labels: Vec<Code>,
    /// These four have a value for each row of the last batch.
    wanted: Vec<Code>,
    likelihoods: Floats,
    responsibilities: Vec<f32>,
    mean_errors: Vec<f32>,
}

impl JointNetwork {
    fn new(member_index: usize, member: &Member, examples: &Examples, schedule: &Schedule) -> Option<JointNetwork> {
        let Scorer::Network(network) = member.expert.scorer() else { return None };
        let Examples { table, labels, .. } = member.projection.examples(examples);
        let is_plain = network.graph().is_plain();
        let directions = if is_plain { Vec::new() } else { Start::Trained(network).directions() };
        let constraints = Constraints::new(network.theory(), network.encoding(), network.graph(), &directions);
        let anchored_to_rules = Hyperparameters::NETWORK.prior(network);
        let prior = |unit: &Unit, parameter: Parameter| {
            if is_plain { learn::plain_prior(unit, parameter) } else { anchored_to_rules(unit, parameter) }
        };
        let features = network.encoder.encode(&table);
        Some(JointNetwork {
            member_index,
            optimiser: Optimiser::new(network.net.packed.clone(), network.graph(), &features, schedule, prior)
                .constrained(&constraints, network.graph()),
            features,
            network: Network::clone(network),
            labels,
            wanted: vec![0; schedule.batch],
            likelihoods: Floats::zeros(schedule.batch),
            responsibilities: vec![0.0; schedule.batch],
            mean_errors: vec![0.0; schedule.batch],
        })
    }

    /// The likelihood of each row.
    fn answer(&mut self, rows: &[usize]) -> &[f32] {
        self.optimiser.forward(&self.features, rows);
        self.wanted.iter_mut().zip(rows).for_each(|(wanted, &row)| *wanted = self.labels[row]);
        let Optimiser { packed, pass, .. } = &self.optimiser;
        let classes = (0..packed.wiring.classes()).map(|class| pass.probabilities(class).iter().copied());
        write_likelihoods(classes, &self.wanted, &mut self.likelihoods);
        &self.likelihoods[..rows.len()]
    }

    fn learn(&mut self, rows: &[usize], gate: &GateOptimiser, rate: f32) {
        gate.responsibilities(self.member_index, &self.likelihoods, &mut self.responsibilities);
        // A softmax passes on each class's error less their mean under its probabilities.
        self.mean_errors.fill(0.0);
        for class in 0..self.optimiser.packed.wiring.classes() {
            let own = self.optimiser.pass.probabilities(class).iter().zip(&self.wanted);
            for (mean, (&probability, &label)) in self.mean_errors.iter_mut().zip(own) {
                *mean += probability * error(probability, class, label);
            }
        }
        let share = 0.5 / (VARIANCE * rows.len() as f32);
        self.optimiser.pass.set_errors(rows.len(), |class, probabilities, errors| {
            let own = probabilities.iter().zip(&self.wanted).zip(&self.responsibilities).zip(&self.mean_errors);
            for (target, (((&probability, &label), responsibility), mean)) in errors.iter_mut().zip(own) {
                *target = share * responsibility * probability * (error(probability, class, label) - mean);
            }
        });
        self.optimiser.step(&self.features, rows, rate);
    }
}
