//! Chooses a recipe and what it starts from.

use crate::learn::{self, Progress, Start};
use crate::model::Expert;
use crate::network::{TooLarge, Training};
use crate::table::Examples;

/// The hidden units of the `plain` recipe.
const PLAIN_HIDDEN: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Recipe {
    /// The most accurate
    #[default]
    Auto,
    /// One network, with its weights tied to the rules
    Network,
    /// The paper's backpropagation
    Classic,
    /// A network that ignores the rules, to show what they are worth
    Plain,
}

impl Recipe {
    pub fn name(self) -> &'static str {
        match self {
            Recipe::Auto => "auto",
            Recipe::Network => "network",
            Recipe::Classic => "classic",
            Recipe::Plain => "plain",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrainOptions {
    pub recipe: Recipe,
    /// Whether DAID's weights are the starting point.
    pub daid: bool,
    /// The same seed gives the same model on one machine, with any number of threads.
    pub seed: u64,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TrainError {
    #[error("there are no labelled rows to learn from")]
    NoRows,
    #[error("{folds} folds need at least {folds} labelled rows, and there are {rows}")]
    TooFewRows { folds: usize, rows: usize },
    #[error("DAID reads the rules as they are written, and this network has been trained since")]
    DaidAfterTraining,
    #[error("only a theory or a network can be trained, and this model is a mixture")]
    NotANetwork,
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}

impl TrainError {
    pub fn help(&self) -> Option<&'static str> {
        match self {
            TrainError::NoRows => Some("give a table in which some rows have a value in the label column"),
            TrainError::TooFewRows { .. } => Some("ask for fewer folds with `--folds`, or give more rows"),
            TrainError::DaidAfterTraining => Some("leave out `--daid`, or start from the theory"),
            TrainError::NotANetwork => Some("run `kbann integrate` again, with this model or its experts"),
            TrainError::TooLarge(_) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Trained {
    pub expert: Expert,
    /// The passes over the rows that training took.
    pub epochs: f64,
}

/// Trains a theory's network, or goes on training a network.
pub fn train(
    start: &Expert,
    examples: &Examples,
    options: &TrainOptions,
    progress: Progress,
) -> Result<Trained, TrainError> {
    if examples.rows() == 0 {
        return Err(TrainError::NoRows);
    }
    let theory = start.theory();
    let start = match start {
        Expert::Rules(rules) => Start::Theory { theory: rules.theory(), daid: options.daid },
        Expert::Network(network) if !options.daid => Start::Network(network),
        Expert::Network(network) if network.training().is_none() => {
            Start::Theory { theory: network.theory(), daid: true }
        }
        Expert::Network(_) => return Err(TrainError::DaidAfterTraining),
        Expert::Column(_) | Expert::Mixture(_) => return Err(TrainError::NotANetwork),
    };
    let random = &mut learn::random(options.seed, 0);
    let (recipe, (mut network, epochs)) = match options.recipe {
        Recipe::Auto | Recipe::Network => {
            (Recipe::Network, learn::train_regularised(start, examples, random, progress)?)
        }
        Recipe::Plain => (Recipe::Plain, learn::train_plain(theory, PLAIN_HIDDEN, examples, random, progress)?),
        Recipe::Classic => (Recipe::Classic, learn::train_classically(start, examples, random, progress)?),
    };
    network.training =
        Some(Training { recipe: recipe.name().into(), seed: options.seed, rows: examples.rows(), epochs });
    Ok(Trained { expert: network.into(), epochs })
}
