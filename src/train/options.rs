//! What users may ask of training, and what can be wrong with it.

use crate::evaluate::{Confusion, GoalError, GoalOptions, Scorecard};
use crate::model::network::TooLarge;
use crate::model::{Expert, NetworkSettings, Recipe};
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
    /// ω, the first weight of each antecedent: above 0 and at most 100. Unless given, 2 for `network` and 4 for `classic`.
    pub omega: Option<f32>,
    /// The learning rate: above 0, and at most 1, or 10 for `classic`. Unless given, 0.05, or 0.5 for `classic`.
    pub rate: Option<f32>,
    /// From 0 to 1e6. For `network` and `plain`, a factor on every λ, 1 unless given. For `classic`, λ itself in
    /// `½ λ Σ (weight − start)²`, 0 unless given.
    pub penalty: Option<f32>,
    /// The units that come from no rule. Unless given, 16 for `plain`, and none for `network` and `classic`.
    pub hidden: Option<usize>,
    /// The rows for one step of `network` or `plain`: 32 unless given, or 128 on a large table.
    pub batch: Option<usize>,
    /// The passes over the rows. Unless given, 20, or more on a small table and fewer on a huge one; `classic` stops
    /// when it has learnt the rows, or after 200.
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
    /// Refuses any option that the recipe would ignore, or that is out of its range.
    pub fn validate(&self) -> Result<(), TrainError> {
        let (recipe, has_omega, has_batch) = (self.recipe, self.omega.is_some(), self.batch.is_some());
        let refuse = |is_unused: bool, options: &[_], reason| {
            if is_unused { UnusedOption::refuse(options, reason) } else { Ok(()) }
        };
        refuse(
            recipe == Recipe::Plain,
            &[("daid", self.daid), ("omega", has_omega)],
            "reads the rules, which the `plain` recipe ignores",
        )?;
        refuse(recipe == Recipe::Auto, &[("omega", has_omega)], "needs the `network` or `classic` recipe")?;
        refuse(
            matches!(recipe, Recipe::Auto | Recipe::Classic),
            &[("batch", has_batch)],
            "needs the `network` or `plain` recipe",
        )?;
        let others = [
            ("rate", self.rate.is_some()),
            ("penalty", self.penalty.is_some()),
            ("hidden", self.hidden.is_some()),
            ("epochs", self.epochs.is_some()),
        ];
        refuse(recipe == Recipe::Auto, &others, "needs the `network`, `classic` or `plain` recipe")?;

        let (most_rate, rates) =
            if recipe == Recipe::Classic { (10.0, "above 0 and at most 10") } else { (1.0, "above 0 and at most 1") };
        let count = |count: Option<usize>| count.map(|count| count as f32);
        let ranges = [
            ("omega", self.omega, f32::MIN_POSITIVE..=100.0, "above 0 and at most 100"),
            ("rate", self.rate, f32::MIN_POSITIVE..=most_rate, rates),
            ("penalty", self.penalty, 0.0..=1e6, "from 0 to 1e6"),
            ("batch", count(self.batch), 1.0..=f32::MAX, "of 1 or more"),
            ("epochs", count(self.epochs), 1.0..=f32::MAX, "of 1 or more"),
        ];
        ranges.into_iter().try_for_each(|(option, value, bounds, range)| match value {
            Some(value) if !bounds.contains(&value) => Err(OutOfRange { option, range, value }.into()),
            _ => Ok(()),
        })
    }

    pub(crate) fn settings(&self) -> NetworkSettings {
        let TrainOptions { omega, rate, penalty, epochs, batch, hidden, .. } = *self;
        NetworkSettings { omega, rate, penalty, epochs, batch, hidden }
    }

    /// The same options, with these settings in place of their own.
    pub(crate) fn with_settings(self, settings: NetworkSettings) -> TrainOptions {
        let NetworkSettings { omega, rate, penalty, epochs, batch, hidden } = settings;
        TrainOptions { omega, rate, penalty, epochs, batch, hidden, ..self }
    }

    /// The options of a plain network to set beside this model. Only the `plain` recipe's own settings carry over.
    pub fn as_plain(&self) -> TrainOptions {
        let settings = if self.recipe == Recipe::Plain { self.settings() } else { NetworkSettings::default() };
        TrainOptions { recipe: Recipe::Plain, daid: false, ..self.clone() }.with_settings(settings)
    }
}

/// An option whose value it cannot take.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{}", self.message(OptionNames::LIBRARY))]
pub struct OutOfRange {
    option: &'static str,
    range: &'static str,
    value: f32,
}

impl OutOfRange {
    /// The error's text, for a front end that has its own names for the options.
    pub fn message(&self, names: OptionNames) -> String {
        format!("{} must be a number {}, and it is {}", names.of(self.option), self.range, self.value)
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
    /// An option is out of its range.
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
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
            | TrainError::OutOfRange(_)
            | TrainError::Schema(_)
            | TrainError::TooLarge(_)
            | TrainError::Goal(_) => {
                return None;
            }
        })
    }
}
