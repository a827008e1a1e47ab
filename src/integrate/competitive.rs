//! The paper's competitive network: a softmax gate over the inputs, fitted to `Σ gᵢ exp(−‖y* − yᵢ‖² / 2σ²)`.
//!
//! A network that learns beside the gate gets each row's error in proportion to its responsibility for that row, and
//! so comes to specialise where the fixed experts fail.

use super::gating::{GateLearner, gate_nets};
use super::{Fitted, Hearing, IntegrateOptions};
use crate::learn::{self, Design, Layers, Learner, Progress, Random, Schedule};
use crate::model::Expert;
use crate::model::mixture::{Combiner, Member, Panel, answered};
use crate::network::{Features, Network, Parameter, Role, TooLarge, Unit};
use crate::schema::Code;
use crate::table::Examples;

/// σ², for a distance that is 1 between two different answers.
const VARIANCE: f32 = 0.1;

pub(super) fn fit(
    panel: &mut Panel,
    hearing: &Hearing,
    learners: &[usize],
    options: &IntegrateOptions,
    random: &mut Random,
    progress: Progress,
) -> Result<Fitted, TooLarge> {
    let Hearing { examples, opinions } = hearing;
    let sight = hearing.inputs(panel);
    let (features, answered) = (sight.features(panel, &examples.table, opinions), answered(opinions));
    let schedule = Schedule::new(examples.rows(), 4000, 30, 0.1);
    let (indicators, measures) = (sight.indicators(), sight.measures(panel));
    let layers = Layers { indicators, measures, hidden: options.gate_hidden, role: Role::Free, shortcuts: true };
    let names: Vec<String> = panel.members.iter().map(|member| member.name.clone()).collect();
    let mut gate =
        GateLearner::new(gate_nets(layers, &names, options.hierarchy, random)?, &schedule, learn::plain_prior);
    let mut pupils: Vec<Pupil> =
        learners.iter().filter_map(|&place| Pupil::new(place, &panel.members[place], examples, &schedule)).collect();

    let of_rows = |opinion: &ndarray::Array2<f32>| -> Vec<f32> {
        opinion
            .rows()
            .into_iter()
            .zip(&examples.labels)
            .map(|(row, &label)| likelihood(row.into_iter().copied(), label))
            .collect()
    };
    let fixed: Vec<Vec<f32>> = opinions.iter().map(of_rows).collect();
    let mut likelihoods = vec![0.0; fixed.len() * schedule.batch];
    schedule.run(random, progress, |rows, rate| {
        for (own, fixed) in likelihoods.chunks_exact_mut(rows.len()).zip(&fixed) {
            own.iter_mut().zip(rows).for_each(|(own, &row)| *own = fixed[row]);
        }
        for pupil in &mut pupils {
            pupil.answer(rows, &mut likelihoods[pupil.place * rows.len()..][..rows.len()]);
        }
        gate.step(&features, rows, &answered, &likelihoods, rate);
        for pupil in &mut pupils {
            let place = pupil.place;
            pupil.learn(rows, |lane| gate.responsibility(place, lane, likelihoods[place * rows.len() + lane]), rate);
        }
    });
    for Pupil { place, mut network, learner, .. } in pupils {
        network.net.set_weights(learner.circuit);
        network.training.iter_mut().for_each(|training| training.epochs += schedule.epochs());
        panel.members[place].expert = network.into();
    }
    Ok((sight, Combiner::Gates(vec![(1.0, gate.finish())])))
}

fn likelihood(probabilities: impl Iterator<Item = f32>, label: Code) -> f32 {
    let errors = probabilities.zip(0..).map(|(probability, class)| probability - f32::from(class == label));
    (-errors.map(|error| error * error).sum::<f32>() / (4.0 * VARIANCE)).exp()
}

/// A network that learns beside the gate.
struct Pupil {
    place: usize,
    network: Network,
    learner: Learner,
    features: Features,
    /// In the network's own codes.
    labels: Vec<Code>,
}

impl Pupil {
    fn new(place: usize, member: &Member, examples: &Examples, schedule: &Schedule) -> Option<Pupil> {
        let Expert::Network(network) = &member.expert else { return None };
        let Examples { table, labels, .. } = member.view_examples(examples);
        let is_plain = network.graph().units.iter().all(|unit| unit.role == Role::Hidden);
        let tied_to_rules = Design::NETWORK.prior(network);
        let prior = |unit: &Unit, parameter: Parameter| {
            if is_plain { learn::plain_prior(unit, parameter) } else { tied_to_rules(unit, parameter) }
        };
        let learner = Learner::new(network.net.circuit.clone(), network.graph(), schedule, prior);
        Some(Pupil {
            place,
            features: network.encoder.encode(&table),
            network: Network::clone(network),
            learner,
            labels,
        })
    }

    fn probabilities(&self, lane: usize) -> impl Iterator<Item = f32> {
        (0..self.learner.circuit.wiring.classes()).map(move |class| self.learner.pass.probabilities(class)[lane])
    }

    fn answer(&mut self, rows: &[usize], likelihoods: &mut [f32]) {
        self.learner.forward(&self.features, rows);
        for (lane, own) in likelihoods.iter_mut().enumerate() {
            *own = likelihood(self.probabilities(lane), self.labels[rows[lane]]);
        }
    }

    fn learn(&mut self, rows: &[usize], responsibility: impl Fn(usize) -> f32, rate: f32) {
        let error =
            |class: usize, lane: usize, chance: f32| chance - f32::from(usize::from(self.labels[rows[lane]]) == class);
        // A softmax passes on each class's error less their mean under its probabilities.
        let terms = |lane| {
            let mean: f32 =
                self.probabilities(lane).enumerate().map(|(class, own)| own * error(class, lane, own)).sum();
            (responsibility(lane) / (2.0 * VARIANCE * rows.len() as f32), mean)
        };
        let terms: Vec<(f32, f32)> = (0..rows.len()).map(terms).collect();
        self.learner.pass.set_errors(rows.len(), |class, lane, probability, _| {
            terms[lane].0 * probability * (error(class, lane, probability) - terms[lane].1)
        });
        self.learner.step(&self.features, rows, rate);
    }
}
