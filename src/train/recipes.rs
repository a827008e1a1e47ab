//! Chooses a recipe and what it starts from.

use super::blend;
use super::options::{TrainError, TrainOptions, Trained, UnusedOption};
use crate::learn::{Algorithm, Hyperparameters, Learner, NetworkLearner, Plain, Progress, Start};
use crate::model::{Expert, MemberRole, Policy, Provenance, Recipe, Scorer};
use crate::table::Examples;

/// Trains a theory, or goes on training a model that `compile` or `train` made.
pub fn train(
    start: &Expert,
    examples: &Examples,
    options: &TrainOptions,
    progress: Progress,
) -> Result<Trained, TrainError> {
    let examples = &*examples.bind(start.schema())?;
    let is_unused = examples.groups.is_some() && options.recipe != Recipe::Auto;
    UnusedOption::refuse(&[("group", is_unused)], "keeps rows in one fold, and only the `auto` recipe draws folds")?;
    Trainer { start, options }.fit(examples, options.seed, progress)
}

/// The learner behind [`train`].
pub(crate) struct Trainer<'a> {
    pub start: &'a Expert,
    pub options: &'a TrainOptions,
}

impl Learner for Trainer<'_> {
    type Model = Trained;
    type Error = TrainError;

    fn fit(&self, examples: &Examples, seed: u64, progress: Progress) -> Result<Trained, TrainError> {
        let Trainer { start: earlier, options } = *self;
        options.validate()?;
        earlier.theory().check_size("train")?;
        if examples.rows() == 0 {
            return Err(TrainError::NoRows);
        }
        let policy =
            Policy { class_weights: options.class_weights.resolve(earlier.schema(), examples)?, ..Policy::default() };
        let start = self.start()?;
        let algorithm = match options.recipe {
            Recipe::Auto => None,
            Recipe::Network => Some(Algorithm::Regularised(Hyperparameters::NETWORK)),
            Recipe::Classic => Some(Algorithm::Classic),
            Recipe::Plain => Some(Algorithm::Plain(Plain {
                hidden: options.hidden.unwrap_or(16),
                batch: options.batch,
                epochs: options.epochs,
            })),
        };
        let (expert, out_of_fold) = match algorithm {
            None => blend::train(earlier, start, examples, policy, seed, progress)?,
            Some(algorithm) => {
                let learner = NetworkLearner { start, algorithm, recipe: options.recipe };
                (learner.fit(examples, seed, progress)?.with_policy(policy), None)
            }
        };
        let (training, tables) = (expert.training().cloned(), earlier.provenance().tables_and(examples));
        let epochs = training.as_ref().map_or(0.0, |training| training.epochs);
        Ok(Trained { expert: expert.with_provenance(Provenance { training, tables }), epochs, out_of_fold })
    }
}

impl<'a> Trainer<'a> {
    /// What the network starts from. For the default recipe, that is the tight one.
    fn start(&self) -> Result<Start<'a>, TrainError> {
        let Trainer { start: earlier, options } = *self;
        let fresh = Start::Theory { theory: earlier.theory(), daid: options.daid };
        let start = match earlier.member(MemberRole::TightNetwork).unwrap_or(earlier).scorer() {
            Scorer::Rules(_) => fresh,
            Scorer::Network(network) if earlier.training().is_some() => Start::Trained(network),
            Scorer::Network(network) => Start::Compiled(network),
            Scorer::Column(_) | Scorer::Mixture(_) => return Err(TrainError::NotANetwork),
        };
        match start {
            Start::Trained(_) if options.daid => Err(TrainError::DaidAfterTraining),
            Start::Trained(network) if options.recipe == Recipe::Plain && network.graph().is_plain() => {
                let reshapes = [("hidden", options.hidden.is_some())];
                UnusedOption::refuse(&reshapes, "cannot change a network that has been trained")?;
                Ok(start)
            }
            _ if options.recipe == Recipe::Plain && !earlier.provenance().tables.is_empty() => {
                Err(TrainError::PlainAfterTraining)
            }
            _ if options.recipe == Recipe::Plain || options.daid => Ok(fresh),
            _ => Ok(start),
        }
    }
}
