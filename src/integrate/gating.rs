//! Trains a gate, flat or a hierarchy, to raise `ln Σ trust · likelihood` over the rows.

use ndarray::Array2;
use rand::RngExt;

use crate::learn::{Layers, Learner, Prior, Random, Schedule};
use crate::model::mixture::Gate;
use crate::network::{Features, Net, Parameter, TooLarge, Unit};

/// A gate in training.
pub(super) struct GateLearner {
    /// The branches, then the top if there is one.
    nets: Vec<(Net, Learner)>,
    branches: usize,
    /// For the last batch, by branch, option and lane: the branch's trust.
    trust: Vec<f32>,
    /// By branch and lane: its share of the row.
    shares: Vec<f32>,
    /// By branch and lane: the mean likelihood under its trust, over the whole gate's.
    merits: Vec<f32>,
    /// By lane: one over the whole gate's likelihood, or 0 where no option has any.
    inverses: Vec<f32>,
    lanes: usize,
    options: usize,
}

impl GateLearner {
    /// `nets` are the branches and, if there are several, then the top.
    pub fn new(nets: Vec<Net>, schedule: &Schedule, prior: impl Fn(&Unit, Parameter) -> Prior) -> GateLearner {
        let (branches, options, lanes) = ((nets.len() - 1).max(1), nets[0].graph.outputs.len(), schedule.batch);
        let learner = |net: Net| {
            let learner = Learner::new(net.circuit.clone(), &net.graph, schedule, &prior);
            (net, learner)
        };
        GateLearner {
            nets: nets.into_iter().map(learner).collect(),
            trust: vec![0.0; branches * options * lanes],
            shares: vec![1.0; branches * lanes],
            merits: vec![0.0; branches * lanes],
            inverses: vec![0.0; lanes],
            branches,
            lanes,
            options,
        }
    }

    /// One step on a batch. `likelihoods` is by option and lane, and `answered` by row and expert.
    pub fn step(
        &mut self,
        features: &Features,
        rows: &[usize],
        answered: &Array2<f32>,
        likelihoods: &[f32],
        rate: f32,
    ) {
        let (lanes, size) = (self.lanes, self.options * self.lanes);
        self.nets.iter_mut().for_each(|(_, learner)| learner.forward(features, rows));
        self.inverses.fill(0.0);
        for branch in 0..self.branches {
            let (trust, merits) =
                (&mut self.trust[branch * size..][..size], &mut self.merits[branch * lanes..][..lanes]);
            read_trust(&self.nets[branch].1, rows, answered, trust, merits);
            merits.fill(0.0);
            for (trust, likelihoods) in trust.chunks_exact(lanes).zip(likelihoods.chunks_exact(lanes)) {
                (0..lanes).for_each(|lane| merits[lane] += trust[lane] * likelihoods[lane]);
            }
            let shares = &mut self.shares[branch * lanes..][..lanes];
            if let Some((_, top)) = self.nets.get(self.branches) {
                shares.copy_from_slice(&top.pass.probabilities(branch)[..lanes]);
            }
            (0..lanes).for_each(|lane| self.inverses[lane] += shares[lane] * merits[lane]);
        }
        self.inverses.iter_mut().for_each(|total| *total = if *total > 1e-30 { 1.0 / *total } else { 0.0 });
        self.merits.iter_mut().zip(self.inverses.iter().cycle()).for_each(|(merit, inverse)| *merit *= inverse);

        // Each softmax moves from its prior towards its posterior, by as much as it is responsible for the row.
        let mean = 1.0 / lanes as f32;
        let (trust, shares, merits, inverses) = (&self.trust, &self.shares, &self.merits, &self.inverses);
        for (branch, (_, learner)) in self.nets.iter_mut().enumerate() {
            if branch == self.branches {
                learner.pass.set_errors(lanes, |branch, lane, share, _| {
                    mean * share * (f32::from(inverses[lane] > 0.0) - merits[branch * lanes + lane])
                });
            } else {
                learner.pass.set_errors(lanes, |option, lane, _, _| {
                    let (own, at) = (branch * lanes + lane, option * lanes + lane);
                    mean * shares[own] * trust[branch * size + at] * (merits[own] - likelihoods[at] * inverses[lane])
                });
            }
            learner.step(features, rows, rate);
        }
    }

    /// How far an option with this likelihood was responsible for a row of the last batch.
    pub fn responsibility(&self, option: usize, lane: usize, likelihood: f32) -> f32 {
        let trust = |branch: usize| {
            self.shares[branch * self.lanes + lane] * self.trust[(branch * self.options + option) * self.lanes + lane]
        };
        (0..self.branches).map(trust).sum::<f32>() * likelihood * self.inverses[lane]
    }

    pub fn finish(self) -> Gate {
        let trained = self.nets.into_iter().map(|(mut net, learner)| {
            net.set_weights(learner.circuit);
            net
        });
        let mut branches: Vec<Net> = trained.collect();
        let top = branches.drain(self.branches..).next();
        Gate { top, branches }
    }
}

/// A branch's softmax over the options that have an answer. `totals` is scratch space.
fn read_trust(branch: &Learner, rows: &[usize], answered: &Array2<f32>, trust: &mut [f32], totals: &mut [f32]) {
    totals.fill(f32::MIN_POSITIVE);
    for (option, trust) in trust.chunks_exact_mut(rows.len()).enumerate() {
        trust.copy_from_slice(&branch.pass.probabilities(option)[..rows.len()]);
        if option < answered.ncols() {
            trust.iter_mut().zip(rows).for_each(|(trust, &row)| *trust *= answered[[row, option]]);
        }
        totals.iter_mut().zip(trust).for_each(|(total, trust)| *total += *trust);
    }
    for trust in trust.chunks_exact_mut(rows.len()) {
        trust.iter_mut().zip(&*totals).for_each(|(trust, total)| *trust /= total);
    }
}

/// The networks of a gate with so many branches.
pub(super) fn gate_nets(
    layers: Layers,
    options: &[String],
    branches: usize,
    random: &mut Random,
) -> Result<Vec<Net>, TooLarge> {
    let mut nets =
        (0..branches.max(1)).map(|_| layers.net(options.iter().cloned(), random)).collect::<Result<Vec<_>, _>>()?;
    if branches > 1 {
        // Branches that start alike would stay alike.
        let mut top = layers.net((0..branches).map(|branch| format!("gate {}", branch + 1)), random)?;
        let links = top.graph.units.iter_mut().flat_map(|unit| &mut unit.links);
        links.for_each(|link| link.weight += random.random_range(-0.5..0.5));
        nets.push(Net::new(top.graph, layers.indicators, layers.measures)?);
    }
    Ok(nets)
}
