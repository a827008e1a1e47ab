//! The learner of one network, by any of the three algorithms.

use super::classic::train_classically;
use super::learner::{Learner, Progress};
use super::plain::{Plain, train_plain};
use super::random::random;
use super::regularised::{Hyperparameters, train_regularised};
use super::start::Start;
use super::training_set::FittedNetwork;
use crate::model::network::TooLarge;
use crate::model::{Expert, Policy, Procedure, Provenance, Recipe, Scorer, Training};
use crate::table::Examples;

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
    Classic,
    Plain(Plain),
}

impl Learner for NetworkLearner<'_> {
    type Model = Expert;
    type Error = TooLarge;

    fn fit(&self, examples: &Examples, seed: u64, progress: Progress) -> Result<Expert, TooLarge> {
        let (start, examples, random) = (self.start, &examples.winsorized(), &mut random(seed, 0));
        let FittedNetwork { network, epochs, losses } = match self.algorithm {
            Algorithm::Regularised(hyperparameters) => {
                train_regularised(start, hyperparameters, examples, random, progress)
            }
            Algorithm::Classic => train_classically(start, examples, random, progress),
            Algorithm::Plain(plan) => train_plain(start, plan, examples, random, progress),
        }?;
        let training =
            Training { epochs, losses, ..Training::new(Procedure::Train(self.recipe), seed, examples.rows()) };
        let provenance = Provenance { training: Some(training), tables: Vec::new() };
        Ok(Expert::new(network.theory().clone(), Scorer::Network(network.into()), Policy::default(), provenance))
    }
}
