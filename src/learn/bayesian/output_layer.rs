//! Fits a network's output layer, with its present weights as the prior mean.

use std::sync::Arc;

use ndarray::{Array1, Axis};

use super::activity::{Activity, Sum, add_links, logit, scaled};
use super::basis::{Basis, PRIORS, Term};
use super::directions::Inequalities;
use super::regression::{Regression, shares};
use super::soft_rules::SoftRules;
use crate::learn::folds::stratified_sample;
use crate::learn::learner::{Learner, Progress};
use crate::learn::random::random;
use crate::learn::refutation::fit_unrefuted;
use crate::learn::start::Start;
use crate::model::network::{Network, TooLarge};
use crate::model::{Expert, Policy, Procedure, Provenance, Recipe, Scorer, Training};
use crate::table::Examples;
use crate::theory::{Direction, Theory};

/// More rows would add little to so few weights.
const MAX_ROWS: usize = 20_000;

/// A bias is the weight of a constant function, and this is its prior deviation.
const BIAS_DEVIATION: f32 = 3.0;

/// It needs no folds, and has nothing to tune.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BayesianLearner<'a> {
    pub theory: &'a Arc<Theory>,
    /// A network that this learner gave before, to go on from.
    pub earlier: Option<&'a Network>,
}

impl<'a> BayesianLearner<'a> {
    pub fn new(theory: &'a Arc<Theory>) -> BayesianLearner<'a> {
        BayesianLearner { theory, earlier: None }
    }

    fn fit_network(&self, examples: &Examples) -> Result<Network, TooLarge> {
        let SoftRules { network, tallies } = match self.earlier {
            Some(network) => SoftRules { network: network.clone(), tallies: Vec::new() },
            None => SoftRules::new(self.theory, &examples.table, Some(examples))?,
        };
        if examples.rows() == 0 {
            return Ok(network);
        }
        let (mut graph, classes) = (network.graph().clone(), self.theory.schema().class_count());
        if self.earlier.is_none() {
            let shares = examples.class_shares(classes);
            let against = if classes == 2 { shares[0] } else { 1.0 };
            for (&output, share) in graph.outputs.iter().rev().zip(shares.iter().rev()) {
                graph.units[output].bias += (share / against).ln();
            }
        }
        let (outputs, activity) = (&graph.outputs.clone(), Activity::of(&network, &examples.table));
        let logits = Vec::from_iter(outputs.iter().map(|&output| logit(&graph.units[output])));
        let offsets =
            activity.sums(&logits) + Array1::from_iter(outputs.iter().map(|&output| graph.units[output].bias));
        let mean_weight = examples.mean_weight();
        let row_weights =
            Array1::from_iter((0..examples.rows()).map(|row| (examples.weight(row) / mean_weight) as f32));

        let basis = Basis::new(&network, &activity, tallies.into_iter().map(|tally| (Term::Tally, tally)).collect());
        let fits = PRIORS.into_iter().map(|prior| {
            let mut functions = basis.under(&prior, classes);
            functions.push(Sum::new());
            let mut design = activity.sums(&functions);
            let mut means = design.mean_axis(Axis(0)).unwrap_or_default();
            means[functions.len() - 1] = -BIAS_DEVIATION;
            design -= &means;
            let posterior = Regression::new(design, &offsets, &examples.labels, &row_weights).fit();
            (prior.log_odds + posterior.log_evidence, (functions, means, posterior))
        });
        let (log_odds, fits): (Vec<_>, Vec<_>) = fits.unzip();

        let directions =
            self.earlier.map_or(Start::Theory { theory: self.theory, daid: false }, Start::Trained).directions();
        let shares = shares(&log_odds);
        let hold = |directions: &[Direction]| {
            let (inequalities, mut graph) = (Inequalities::new(&network, directions), graph.clone());
            for ((functions, means, posterior), &share) in fits.iter().zip(&shares).filter(|fit| *fit.1 > 0.0) {
                let weights = inequalities.project(network.graph(), functions, posterior) * share as f32;
                for (&output, weights) in outputs.iter().zip(weights.columns()) {
                    let terms = functions.iter().zip(weights).flat_map(|(function, &weight)| scaled(function, weight));
                    add_links(&mut graph.units[output], terms);
                    graph.units[output].bias -= means.dot(&weights);
                }
            }
            inequalities.enforce(&mut graph);
            Ok((Network::new(self.theory.clone(), network.encoding().clone(), graph)?, ()))
        };
        Ok(fit_unrefuted(directions, examples, hold)?.0)
    }
}

impl Learner for BayesianLearner<'_> {
    type Model = Expert;
    type Error = TooLarge;

    fn fit(&self, examples: &Examples, seed: u64, _: Progress) -> Result<Expert, TooLarge> {
        let network = self.fit_network(&stratified_sample(examples, MAX_ROWS, &mut random(seed, 0)).winsorized())?;
        let training = Training::new(Procedure::Train(Recipe::Auto), seed, examples.rows());
        let provenance = Provenance { training: Some(training), tables: Vec::new() };
        Ok(Expert::new(self.theory.clone(), Scorer::Network(network.into()), Policy::default(), provenance))
    }
}
