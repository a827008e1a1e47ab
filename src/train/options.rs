//! What users may ask of training, and what can be wrong with it.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::evaluate::Scorecard;
use crate::model::network::TooLarge;
use crate::model::{Expert, Recipe};
use crate::table::{Examples, SchemaMismatch};
use crate::theory::Rejected;
use crate::theory::diagnostic::OptionNames;
use crate::theory::schema::{Schema, UnknownClass};

/// A trained model, and what its training showed.
#[derive(Clone, Debug)]
pub struct Trained {
    pub expert: Expert,
    /// The passes over the rows that training a network took.
    pub epochs: f64,
    /// The default recipe's score on rows when they were left out: all the rows, or enough of a large table.
    pub out_of_fold: Option<Scorecard>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrainOptions {
    pub recipe: Recipe,
    /// Whether DAID's weights are the starting point.
    pub daid: bool,
    pub class_weights: ClassWeights,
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

#[derive(Clone, Debug, thiserror::Error)]
pub enum TrainError {
    #[error(transparent)]
    Theory(#[from] Rejected),
    #[error(transparent)]
    Unused(#[from] UnusedOption),
    #[error(transparent)]
    Schema(#[from] SchemaMismatch),
    #[error("the `plain` recipe ignores the rules, and so would throw away all that this model has learnt")]
    PlainAfterTraining,
    #[error("there are no labelled rows to learn from")]
    NoRows,
    #[error("{folds} folds need at least {folds} {kind}, and there are {found}")]
    TooFew { folds: usize, found: usize, kind: &'static str },
    #[error("cannot train on {wanted} rows: a fold leaves only {rows}")]
    SampleTooLarge { wanted: usize, rows: usize },
    #[error("a class's weight must lie between 1e-6 and 1e6, and {0:e} does not")]
    BadWeight(f64),
    #[error(transparent)]
    UnknownClass(#[from] UnknownClass),
    #[error("DAID reads the rules as they are written, and this network has been trained since")]
    DaidAfterTraining,
    #[error("this model was made by `integrate`, and cannot be trained")]
    NotANetwork,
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
            | TrainError::BadWeight(_)
            | TrainError::UnknownClass(_) => {
                return None;
            }
        })
    }
}

const WEIGHTS: RangeInclusive<f64> = 1e-6..=1e6;

/// How much an error on a row of each class costs.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ClassWeights {
    #[default]
    Equal,
    /// Each class counts as much in all as any other, however rare it is.
    Balanced,
    /// Classes that are not named have a weight of 1.
    Named(Vec<(String, f64)>),
}

impl FromStr for ClassWeights {
    type Err = &'static str;

    /// Reads `balanced`, or a list such as `sick=5,well=1`.
    fn from_str(text: &str) -> Result<ClassWeights, &'static str> {
        let pair = |pair: &str| {
            let (class, weight) = pair.rsplit_once('=')?;
            Some((class.trim().to_string(), weight.trim().parse().ok().filter(|weight| WEIGHTS.contains(weight))?))
        };
        match text {
            "balanced" => Ok(ClassWeights::Balanced),
            _ => text
                .split(',')
                .map(pair)
                .collect::<Option<_>>()
                .map(ClassWeights::Named)
                .ok_or("give `balanced`, or a list such as `sick=5,well=1` with weights from 1e-6 to 1e6"),
        }
    }
}

impl ClassWeights {
    /// A weight for each class, of which the largest is 1; or none if they are equal.
    pub(super) fn resolve(&self, schema: &Schema, examples: &Examples) -> Result<Vec<f32>, TrainError> {
        let mut weights = vec![1.0; schema.class_count()];
        match self {
            ClassWeights::Equal => return Ok(Vec::new()),
            ClassWeights::Balanced => {
                let shares = examples.class_shares(weights.len());
                examples
                    .labels
                    .iter()
                    .map(|&label| usize::from(label))
                    .for_each(|class| weights[class] = 1.0 / f64::from(shares[class]));
            }
            ClassWeights::Named(named) => {
                for (name, weight) in named {
                    if !WEIGHTS.contains(weight) {
                        return Err(TrainError::BadWeight(*weight));
                    }
                    weights[usize::from(schema.class_named(name)?)] = *weight;
                }
            }
        }
        let largest = weights.iter().copied().fold(0.0, f64::max);
        Ok(weights.iter().map(|weight| (weight / largest) as f32).collect())
    }
}
