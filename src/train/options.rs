//! What users may ask of training, and what can be wrong with it.

use crate::evaluate::{Confusion, GoalError, GoalOptions, Scorecard};
use crate::model::network::TooLarge;
use crate::model::{Expert, Recipe};
use crate::table::SchemaMismatch;
use crate::theory::Rejected;
use crate::theory::diagnostic::OptionNames;

/// A trained model, and what its training showed.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The model.
    pub expert: Expert,
    /// The passes over the rows that training a network took.
    pub epochs: f64,
    /// Its score on rows while they were left out, if folds were drawn: all the rows, or enough of a large table.
    pub out_of_fold: Option<Scorecard>,
    /// What equal class weights would have scored on those rows, if it keeps the rules' recall of a rare class instead.
    pub under_equal_weights: Option<Confusion>,
}

/// How to train.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrainOptions {
    /// What kind of model to fit.
    pub recipe: Recipe,
    /// Whether DAID's weights are the starting point.
    pub daid: bool,
    /// What is wanted of the answers, in place of the theory's goals.
    pub goal: GoalOptions,
    /// The `plain` recipe's hidden units: 16 unless given.
    pub hidden: Option<usize>,
    /// The `plain` recipe's rows for one step: 32 unless given, or 128 on a large table.
    pub batch: Option<usize>,
    /// The `plain` recipe's passes over the rows: unless given, 20, or more on a small table and fewer on a huge one.
    pub epochs: Option<usize>,
    /// The same seed gives the same model on one machine, with any number of threads.
    pub seed: u64,
}

/// An option that would have no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message(OptionNames::LIBRARY))]
pub struct UnusedOption {
    /// The name of its field.
    pub option: &'static str,
    /// The rest of a sentence that starts with that name.
    pub reason: &'static str,
}

impl UnusedOption {
    /// The error's text, for a front end that has its own names for the options.
    pub fn message(&self, names: OptionNames) -> String {
        format!("{} {}", names.of(self.option), self.reason)
    }

    /// Refuses the first of these options that is both given and unused.
    pub(crate) fn refuse(options: &[(&'static str, bool)], reason: &'static str) -> Result<(), UnusedOption> {
        options
            .iter()
            .find(|(_, is_unused)| *is_unused)
            .map_or(Ok(()), |&(option, _)| Err(UnusedOption { option, reason }))
    }
}

impl TrainOptions {
    /// Refuses any option that the recipe would ignore.
    pub fn validate(&self) -> Result<(), UnusedOption> {
        if self.recipe == Recipe::Plain {
            return UnusedOption::refuse(&[("daid", self.daid)], "reads the rules, which the `plain` recipe ignores");
        }
        let given = [("hidden", self.hidden), ("batch", self.batch), ("epochs", self.epochs)];
        UnusedOption::refuse(&given.map(|(option, value)| (option, value.is_some())), "needs the `plain` recipe")
    }
}

/// Why an expert cannot be trained.
#[derive(Clone, Debug, thiserror::Error)]
pub enum TrainError {
    /// The theory is too large to train.
    #[error(transparent)]
    Theory(#[from] Rejected),
    /// An option would have no effect.
    #[error(transparent)]
    Unused(#[from] UnusedOption),
    /// The examples cannot be bound to the expert's schema.
    #[error(transparent)]
    Schema(#[from] SchemaMismatch),
    /// The `plain` recipe was given a trained model.
    #[error("the `plain` recipe ignores the rules, and so would throw away all that this model has learnt")]
    PlainAfterTraining,
    /// No row has a label.
    #[error("there are no labelled rows to learn from")]
    NoRows,
    /// There are more folds than rows or groups.
    #[error("{folds} folds need at least {folds} {kind}, and there are {found}")]
    TooFew {
        /// How many were asked for.
        folds: usize,
        /// How many rows or groups there are.
        found: usize,
        /// Which of the two were counted.
        kind: &'static str,
    },
    /// The sample is larger than a fold's training rows.
    #[error("cannot train on {wanted} rows: a fold leaves only {rows}")]
    SampleTooLarge {
        /// The size of the sample.
        wanted: usize,
        /// The rows that a fold trains on.
        rows: usize,
    },
    /// The goal cannot be set, or met.
    #[error(transparent)]
    Goal(#[from] GoalError),
    /// DAID was asked for on a trained model.
    #[error("DAID reads the rules as they are written, and this network has been trained since")]
    DaidAfterTraining,
    /// The model was made by `integrate`.
    #[error("this model was made by `integrate`, and cannot be trained")]
    NotANetwork,
    /// The network would be too large.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}

impl TrainError {
    /// What to do about it.
    pub fn help(&self) -> Option<String> {
        self.help_with(OptionNames::LIBRARY)
    }

    /// The same, for a front end that has its own names for the options.
    pub fn help_with(&self, names: OptionNames) -> Option<String> {
        Some(match self {
            TrainError::NoRows => "give a table in which some rows have a value in the label column".into(),
            TrainError::SampleTooLarge { .. } => {
                format!("ask for fewer rows with {}, or for more folds", names.of("train_rows"))
            }
            TrainError::TooFew { .. } => format!("ask for fewer folds with {}, or give more rows", names.of("folds")),
            TrainError::DaidAfterTraining => format!("leave out {}, or start from the theory", names.of("daid")),
            TrainError::NotANetwork => "run `integrate` again, with this model or its experts".into(),
            TrainError::PlainAfterTraining => "start from the theory, or choose another recipe".into(),
            TrainError::Theory(_)
            | TrainError::Unused(_)
            | TrainError::Schema(_)
            | TrainError::TooLarge(_)
            | TrainError::Goal(_) => {
                return None;
            }
        })
    }
}
