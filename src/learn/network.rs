//! The learner of one network, by any of the three algorithms.

use super::classic::train_classically;
use super::learner::{Learner, Progress};
use super::plain::train_plain;
use super::random::random;
use super::refutation::fit_unrefuted;
use super::regularised::{Hyperparameters, train_regularised};
use super::start::Start;
use super::training_set::FittedNetwork;
use crate::model::network::TooLarge;
use crate::model::{Expert, NetworkSettings, Policy, Procedure, Provenance, Recipe, Scorer, Training};
use crate::table::Examples;
use crate::theory::Direction;

#[derive(Clone, Copy, Debug)]
pub(crate) struct NetworkLearner<'a> {
    pub start: Start<'a>,
    pub algorithm: Algorithm,
    /// The recipe that it serves, for the model's provenance.
    pub recipe: Recipe,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Algorithm {
    Regularised(Hyperparameters),
    Classic(NetworkSettings),
    Plain(NetworkSettings),
}

impl NetworkLearner<'_> {
    fn fit_holding(
        &self,
        directions: &[Direction],
        examples: &Examples,
        seed: u64,
        progress: Progress,
    ) -> Result<FittedNetwork, TooLarge> {
        let (start, random) = (self.start, &mut random(seed, 0));
        match self.algorithm {
            Algorithm::Regularised(own) => train_regularised(start, own, directions, examples, random, progress),
            Algorithm::Classic(own) => train_classically(start, own, directions, examples, random, progress),
            Algorithm::Plain(own) => train_plain(start, own, directions, examples, random, progress),
        }
    }
}

impl Learner for NetworkLearner<'_> {
    type Model = Expert;
    type Error = TooLarge;

    /// Holds the network to every direction, and starts again without any that the labels then refute.
    fn fit(&self, examples: &Examples, seed: u64, progress: Progress) -> Result<Expert, TooLarge> {
        let (theory, examples) = (self.start.theory(), &examples.winsorized());
        let (directions, settings) = match self.algorithm {
            Algorithm::Regularised(own) => (self.start.directions(), own.settings),
            Algorithm::Classic(settings) => (self.start.directions(), settings),
            Algorithm::Plain(settings) => (Direction::declared(theory), settings),
        };
        let (network, (epochs, losses)) = fit_unrefuted(directions, examples, |directions| {
            let FittedNetwork { network, epochs, losses } = self.fit_holding(directions, examples, seed, progress)?;
            Ok((network, (epochs, losses)))
        })?;
        let epochs = settings.epochs.map_or(epochs, |epochs| epochs as f64);
        let training = Training::new(Procedure::Train(self.recipe), seed, examples.rows());
        let provenance =
            Provenance { training: Some(Training { epochs, losses, settings, ..training }), tables: Vec::new() };
        Ok(Expert::new(theory.clone(), Scorer::Network(network.into()), Policy::default(), provenance))
    }
}
