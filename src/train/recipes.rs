//! Chooses a recipe and what it starts from.

use super::{Recipe, TrainError, TrainOptions, UnusedOption, blend};
use crate::evaluate::Scorecard;
use crate::learn::{self, Design, Plain, Progress, Start};
use crate::model::Expert;
use crate::table::Examples;

#[derive(Clone, Debug)]
pub struct Trained {
    pub expert: Expert,
    /// The passes over the rows that training a network took.
    pub epochs: f64,
    /// The default recipe's score on rows when they were left out: all the rows, or enough of a large table.
    pub out_of_fold: Option<Scorecard>,
}

/// Trains a theory, or goes on training a model that `compile` or `train` made.
pub fn train(
    expert: &Expert,
    examples: &Examples,
    options: &TrainOptions,
    progress: Progress,
) -> Result<Trained, TrainError> {
    let draws_no_folds = examples.groups.is_some() && options.recipe != Recipe::Auto;
    UnusedOption::refuse(
        &[("group", draws_no_folds)],
        "keeps rows in one fold, and only the `auto` recipe draws folds",
    )?;
    fit(expert, examples, options, progress)
}

/// The same within cross-validation, whose own folds are the use for groups.
pub(crate) fn fit(
    expert: &Expert,
    examples: &Examples,
    options: &TrainOptions,
    progress: Progress,
) -> Result<Trained, TrainError> {
    options.validate()?;
    if examples.rows() == 0 {
        return Err(TrainError::NoRows);
    }
    let class_weights = options.class_weights.resolve(expert.schema(), examples)?;
    let theory = expert.theory();
    let network = match expert {
        Expert::Mixture(_) if !blend::is_blend(expert) => return Err(TrainError::NotANetwork),
        Expert::Column(_) => return Err(TrainError::NotANetwork),
        Expert::Mixture(_) if options.recipe == Recipe::Auto && !options.daid => None,
        _ => expert.network(),
    };
    let start = match network {
        Some(network) if options.daid && network.training().is_some() => return Err(TrainError::DaidAfterTraining),
        Some(network) if !options.daid => Start::Network(network),
        _ => Start::Theory { theory, daid: options.daid },
    };
    let random = &mut learn::random(options.seed, 0);
    let (mut network, epochs) = match options.recipe {
        Recipe::Auto => return Ok(blend::train(expert, start, examples, options, class_weights, progress)?),
        Recipe::Network => learn::train_regularised(start, Design::NETWORK, examples, random, progress)?,
        Recipe::Classic => learn::train_classically(start, examples, random, progress)?,
        Recipe::Plain => {
            let plan = Plain { hidden: options.hidden.unwrap_or(16), batch: options.batch, epochs: options.epochs };
            let start = match expert {
                Expert::Network(network) if network.graph().is_plain() => Start::Network(network),
                _ if expert.seen().is_empty() => Start::Theory { theory, daid: false },
                _ => return Err(TrainError::PlainAfterTraining),
            };
            let reshapes = start.is_trained() && options.hidden.is_some();
            UnusedOption::refuse(&[("hidden", reshapes)], "cannot change a network that has been trained")?;
            learn::train_plain(start, plan, examples, random, progress)?
        }
    };
    network.class_weights = class_weights;
    network.seen = expert.seen_and(examples);
    let network = network.with_training(options.recipe.name(), options.seed, examples.rows(), epochs);
    Ok(Trained { expert: network.into(), epochs, out_of_fold: None })
}
