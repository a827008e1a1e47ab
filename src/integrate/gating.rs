//! Trains a gate, flat or a hierarchy, to raise `ln Σ weight · likelihood` over the rows.

use ndarray::Array2;
use rand::RngExt;

use crate::learn::{Layers, Optimiser, Prior, Random, Schedule};
use crate::model::mixture::Gate;
use crate::model::network::{Features, Net, Parameter, TooLarge, Unit};

/// A gate in training.
pub(super) struct GateOptimiser {
    /// The branches, then the top if there is one.
    nets: Vec<(Net, Optimiser)>,
    branches: usize,
    /// For the last batch, by branch, option and lane: the weight that the branch gives the option.
    gate_weights: Vec<f32>,
    /// By branch and lane: its share of the row.
    shares: Vec<f32>,
    /// By branch and lane: the mean likelihood under its weights, over the whole gate's.
    merits: Vec<f32>,
    /// By lane: one over the whole gate's likelihood, or 0 where no option has any.
    inverses: Vec<f32>,
    lanes: usize,
    options: usize,
}

impl GateOptimiser {
    /// `nets` are the branches and, if there are several, then the top.
    pub fn new(
        nets: Vec<Net>,
        features: &Features,
        schedule: &Schedule,
        prior: impl Fn(&Unit, Parameter) -> Prior,
    ) -> GateOptimiser {
        let (branches, options, lanes) = ((nets.len() - 1).max(1), nets[0].graph.outputs.len(), schedule.batch);
        let optimiser = |net: Net| {
            let optimiser = Optimiser::new(net.packed.clone(), &net.graph, features, schedule, &prior);
            (net, optimiser)
        };
        GateOptimiser {
            nets: nets.into_iter().map(optimiser).collect(),
            gate_weights: vec![0.0; branches * options * lanes],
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
        self.nets.iter_mut().for_each(|(_, optimiser)| optimiser.forward(features, rows));
        self.inverses.fill(0.0);
        for branch in 0..self.branches {
            let (gate_weights, merits) =
                (&mut self.gate_weights[branch * size..][..size], &mut self.merits[branch * lanes..][..lanes]);
            read_weights(&self.nets[branch].1, rows, answered, gate_weights, merits);
            merits.fill(0.0);
            for (gate_weights, likelihoods) in gate_weights.chunks_exact(lanes).zip(likelihoods.chunks_exact(lanes)) {
                add_products(merits, gate_weights, likelihoods);
            }
            let shares = &mut self.shares[branch * lanes..][..lanes];
            if let Some((_, top)) = self.nets.get(self.branches) {
                shares.copy_from_slice(&top.pass.probabilities(branch)[..lanes]);
            }
            add_products(&mut self.inverses, shares, merits);
        }
        self.inverses.iter_mut().for_each(|total| *total = if *total > 1e-30 { 1.0 / *total } else { 0.0 });
        self.merits.chunks_exact_mut(lanes).for_each(|merits| multiply(merits, &self.inverses));

        // Each softmax moves from its prior towards its posterior, by as much as it is responsible for the row.
        let mean = 1.0 / lanes as f32;
        let (gate_weights, inverses) = (&self.gate_weights, &self.inverses[..lanes]);
        let of_branch = |branch: usize| [&self.shares, &self.merits].map(|all| &all[branch * lanes..][..lanes]);
        for (branch, (_, optimiser)) in self.nets.iter_mut().enumerate() {
            if branch == self.branches {
                optimiser.pass.set_errors(lanes, |branch, _, errors| {
                    let [shares, merits] = of_branch(branch);
                    for (lane, error) in errors[..lanes].iter_mut().enumerate() {
                        *error = mean * shares[lane] * (f32::from(inverses[lane] > 0.0) - merits[lane]);
                    }
                });
            } else {
                optimiser.pass.set_errors(lanes, |option, _, errors| {
                    let [shares, merits] = of_branch(branch);
                    let [gate_weights, own] =
                        [&gate_weights[branch * size..], likelihoods].map(|all| &all[option * lanes..][..lanes]);
                    for (lane, error) in errors[..lanes].iter_mut().enumerate() {
                        *error = mean * shares[lane] * gate_weights[lane] * (merits[lane] - own[lane] * inverses[lane]);
                    }
                });
            }
            optimiser.step(features, rows, rate);
        }
    }

    /// Writes how far an option with these likelihoods was responsible for each row of the last batch.
    pub fn responsibilities(&self, option: usize, likelihoods: &[f32], responsibilities: &mut [f32]) {
        responsibilities.fill(0.0);
        for (shares, gate_weights) in
            self.shares.chunks(self.lanes).zip(self.gate_weights.chunks(self.options * self.lanes))
        {
            add_products(responsibilities, shares, &gate_weights[option * self.lanes..]);
        }
        multiply(responsibilities, likelihoods);
        multiply(responsibilities, &self.inverses);
    }

    pub fn finish(self) -> Gate {
        let trained = self.nets.into_iter().map(|(mut net, optimiser)| {
            net.set_weights(optimiser.packed);
            net
        });
        let mut branches: Vec<Net> = trained.collect();
        let top = branches.drain(self.branches..).next();
        Gate { top, branches }
    }
}

fn multiply(products: &mut [f32], factors: &[f32]) {
    products.iter_mut().zip(factors).for_each(|(product, factor)| *product *= factor);
}

fn add_products(totals: &mut [f32], lefts: &[f32], rights: &[f32]) {
    totals.iter_mut().zip(lefts).zip(rights).for_each(|((total, left), right)| *total += left * right);
}

/// A branch's softmax over the options that have an answer. `totals` is scratch space.
fn read_weights(
    branch: &Optimiser,
    rows: &[usize],
    answered: &Array2<f32>,
    gate_weights: &mut [f32],
    totals: &mut [f32],
) {
    totals.fill(f32::MIN_POSITIVE);
    for (option, gate_weights) in gate_weights.chunks_exact_mut(rows.len()).enumerate() {
        gate_weights.copy_from_slice(&branch.pass.probabilities(option)[..rows.len()]);
        if option < answered.ncols() {
            gate_weights.iter_mut().zip(rows).for_each(|(weight, &row)| *weight *= answered[[row, option]]);
        }
        totals.iter_mut().zip(gate_weights).for_each(|(total, weight)| *total += *weight);
    }
    for gate_weights in gate_weights.chunks_exact_mut(rows.len()) {
        gate_weights.iter_mut().zip(&*totals).for_each(|(weight, total)| *weight /= total);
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
        nets.push(Net::new(top.graph, layers.indicators())?);
    }
    Ok(nets)
}
