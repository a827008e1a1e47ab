//! Scores a recipe on rows that it has not seen. Scaling, cut points and DAID all see the training rows alone.

use rand::RngExt;
use rayon::prelude::*;

use super::options::{TrainError, TrainOptions, Trained, UnusedOption};
use super::recipes::Trainer;
use crate::evaluate::{Confusion, Mean, Scorecard};
use crate::learn::{self, Fold, Learner, Progress};
use crate::model::{Expert, Prediction};
use crate::table::{Examples, SchemaMismatch};

/// How cross-validation divides the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Splits {
    /// At least 2. As many as there are rows is leave-one-out.
    pub folds: usize,
    /// How many times the rows are dealt into folds afresh.
    pub repeats: usize,
    /// Trains on a sample of this size from each fold's training rows, for a learning curve.
    pub train_rows: Option<usize>,
}

impl Default for Splits {
    fn default() -> Splits {
        Splits { folds: 10, repeats: 1, train_rows: None }
    }
}

/// The scores on the test rows of one fold.
#[derive(Clone, Debug)]
pub struct FoldScore {
    /// Of the model that was trained on the other rows.
    pub trained: Scorecard,
    /// Of the expert that it started from.
    pub untrained: Confusion,
    /// How long it was trained.
    pub epochs: f64,
    /// The indices of the rows, in rising order.
    pub rows: Vec<usize>,
    /// What the model gave for each of them.
    pub prediction: Prediction,
}

/// The scores of every fold.
#[derive(Clone, Debug)]
pub struct CrossValidation {
    /// For each repeat, its folds.
    pub repeats: Vec<Vec<FoldScore>>,
}

impl CrossValidation {
    /// The trained models' share of right answers.
    pub fn accuracy(&self) -> Mean {
        self.mean_accuracy(|fold| &fold.trained.confusion)
    }

    /// The same for the expert that training started from.
    pub fn untrained_accuracy(&self) -> Mean {
        self.mean_accuracy(|fold| &fold.untrained)
    }

    /// The trained models' score on all their test rows together.
    pub fn pooled(&self) -> Scorecard {
        let mut pooled = Scorecard::default();
        self.repeats.iter().flatten().for_each(|fold| pooled += &fold.trained);
        pooled.confusion = pooled.confusion.repeated(self.repeats.len());
        pooled
    }

    /// The score on the same rows of the expert that training started from.
    pub fn pooled_untrained(&self) -> Confusion {
        let mut pooled = Confusion::default();
        self.repeats.iter().flatten().for_each(|fold| pooled += &fold.untrained);
        pooled.repeated(self.repeats.len())
    }

    /// The mean length of training.
    pub fn epochs(&self) -> f64 {
        Mean::of(self.repeats.iter().flatten().map(|fold| fold.epochs)).value
    }

    /// Repeats test the same rows again, so the standard error is that of one repeat's folds, averaged over repeats.
    fn mean_accuracy(&self, confusion: impl Fn(&FoldScore) -> &Confusion) -> Mean {
        let mut pooled = Confusion::default();
        self.repeats.iter().flatten().for_each(|fold| pooled += confusion(fold));
        let errors =
            self.repeats.iter().map(|folds| Mean::of(folds.iter().map(|fold| confusion(fold).accuracy())).std_error);
        Mean { value: pooled.accuracy(), std_error: Mean::of(errors).value }
    }
}

/// Trains on a sample of so many rows, or on them all.
struct Sampling<'a> {
    trainer: Trainer<'a>,
    rows: Option<usize>,
}

impl Learner for Sampling<'_> {
    type Model = Trained;
    type Error = TrainError;

    fn fit(&self, examples: &Examples, seed: u64, progress: Progress) -> Result<Trained, TrainError> {
        let (wanted, rows) = (self.rows.unwrap_or(examples.rows()), examples.rows());
        if wanted > rows {
            return Err(TrainError::SampleTooLarge { wanted, rows });
        }
        self.trainer.fit(
            &learn::stratified_sample(examples, wanted, &mut learn::random(seed, u64::MAX)),
            seed,
            progress,
        )
    }
}

impl Sampling<'_> {
    /// Calls `count` as each fold ends.
    fn score(
        &self,
        examples: &Examples,
        folds: &[Fold],
        seed: u64,
        count: &(impl Fn() + Sync),
    ) -> Result<Vec<FoldScore>, TrainError> {
        let score = |trained: Trained, test: Examples| {
            let prediction = trained.expert.predict(&test.table);
            count();
            FoldScore {
                trained: Scorecard::weighted(&test, &prediction.probabilities, &prediction.answers),
                untrained: Confusion::of(&test, &self.trainer.start.answers(&test.table)),
                epochs: trained.epochs,
                rows: Vec::new(),
                prediction,
            }
        };
        let scores = learn::out_of_fold(self, examples, folds, seed, score)?;
        Ok(scores.into_iter().zip(folds).map(|(score, fold)| FoldScore { rows: fold.test.clone(), ..score }).collect())
    }
}

/// Cross-validation in which each fold trains only on earlier rows, given a finite time for each row.
///
/// The rows are cut into one period more than there are folds, and the first is never tested.
pub fn cross_validate_in_time(
    start: &Expert,
    examples: &Examples,
    times: &[f64],
    options: &TrainOptions,
    Splits { folds, repeats, train_rows }: Splits,
    progress: Progress,
) -> Result<CrossValidation, TrainError> {
    UnusedOption::refuse(&[("repeats", repeats > 1)], "deals rows into folds afresh, and time puts them in one order")?;
    let (examples, folds) = (&*examples.bind(start.schema())?, folds.max(1));
    if times.len() != examples.rows() || !times.iter().all(|time| time.is_finite()) {
        return Err(SchemaMismatch::Values("time".into()).into());
    }
    let periods = learn::time_ordered_folds(examples, times, folds);
    if periods.len() < folds {
        return Err(TrainError::TooFew { folds, found: periods.len(), kind: "distinct times after the first" });
    }
    if periods.iter().any(|fold| fold.train().is_empty()) {
        let reason = "leaves a fold nothing to train on, since it tests the group of every earlier row";
        return Err(UnusedOption { option: "group", reason }.into());
    }
    let learner = Sampling { trainer: Trainer { start, options }, rows: train_rows };
    let scores = learner.score(examples, &periods, options.seed, &learn::counting(folds, progress))?;
    Ok(CrossValidation { repeats: vec![scores] })
}

/// Stratified cross-validation. The folds depend on the seed alone, so two recipes with one seed can be paired.
pub fn cross_validate(
    start: &Expert,
    examples: &Examples,
    options: &TrainOptions,
    Splits { folds, repeats, train_rows }: Splits,
    progress: Progress,
) -> Result<CrossValidation, TrainError> {
    let examples = &*examples.bind(start.schema())?;
    let (folds, count) = (folds.max(2), learn::counting(folds.max(2) * repeats, progress));
    let learner = Sampling { trainer: Trainer { start, options }, rows: train_rows };
    let repeat = |repeat: usize| {
        let too_few = |found, kind| Err(TrainError::TooFew { folds, found, kind });
        if examples.rows() < folds {
            return too_few(examples.rows(), "labelled rows");
        }
        let mut random = learn::random(options.seed, 1 + repeat as u64);
        let dealt = learn::stratified_folds(examples, folds, &mut random);
        // As many folds as rows asks for each group to be left out in turn.
        if dealt.len() < if folds == examples.rows() { 2 } else { folds } {
            return too_few(dealt.len(), if examples.groups.is_some() { "groups" } else { "distinct rows" });
        }
        learner.score(examples, &dealt, random.random(), &count)
    };
    Ok(CrossValidation { repeats: (0..repeats).into_par_iter().map(repeat).collect::<Result<_, _>>()? })
}
