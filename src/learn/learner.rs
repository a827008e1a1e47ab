//! What every learner has in common, and the one routine that tests a learner on rows that it has not seen.

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::Array2;
use rand::RngExt;
use rayon::prelude::*;

use super::folds::{Fold, held_out};
use super::random::random;
use crate::model::Expert;
use crate::table::Examples;

/// A callback for the share of the work that is done, from 0 to 1.
pub type Progress<'a> = &'a (dyn Fn(f64) + Sync);

/// Something that fits a model to labelled rows: a recipe, one of the default recipe's members, or a gate.
pub(crate) trait Learner<Data = Examples>: Sync {
    type Model;
    type Error: Send;

    /// The same seed gives the same model.
    fn fit(&self, data: &Data, seed: u64, progress: Progress) -> Result<Self::Model, Self::Error>;
}

/// Labelled rows, of which some can be taken.
pub(crate) trait Dataset: Sync {
    fn select(&self, rows: &[usize]) -> Self;
}

impl Dataset for Examples {
    fn select(&self, rows: &[usize]) -> Examples {
        Examples::select(self, rows)
    }
}

/// For each fold, on all cores: fits a model to the other rows, and gives it to `test` with the fold's own.
pub(crate) fn out_of_fold<Data: Dataset, L: Learner<Data> + ?Sized, T: Send>(
    learner: &L,
    data: &Data,
    folds: &[Fold],
    seed: u64,
    test: impl Fn(L::Model, Data) -> T + Sync,
) -> Result<Vec<T>, L::Error> {
    let run = |(index, fold): (usize, &Fold)| {
        let model = learner.fit(&data.select(&fold.train()), random(seed, 1 + index as u64).random(), &|_| {})?;
        Ok(test(model, data.select(&fold.test)))
    };
    folds.par_iter().enumerate().map(run).collect()
}

/// A model of all the rows, and its learner's probabilities for the rows that the folds hold out.
///
/// Where one fold holds out a small share, its model is the result, and so is the very model that was tested.
pub(crate) fn fit_and_test<L: Learner<Model = Expert> + ?Sized>(
    learner: &L,
    examples: &Examples,
    folds: &[Fold],
    seed: u64,
    progress: Progress,
) -> Result<(Expert, Array2<f32>), L::Error> {
    if let [fold] = folds
        && fold.is_small()
    {
        let model = learner.fit(&examples.select(&fold.train()), seed, progress)?;
        let probabilities = model.probabilities(&examples.table.select(&fold.test));
        return Ok((model, probabilities));
    }
    let (count, silent): (_, Progress) = (counting(folds.len() + 1, progress), &|_| {});
    let test = |model: Expert, rows: Examples| (model.probabilities(&rows.table), count()).0;
    let (model, parts) = rayon::join(
        || (learner.fit(examples, seed, if folds.is_empty() { progress } else { silent }), count()).0,
        || out_of_fold(learner, examples, folds, seed, test),
    );
    Ok((model?, in_row_order(folds, &parts?)))
}

/// Each fold's probabilities for its own rows, as one matrix in the order of the [`held_out`] rows.
pub(crate) fn in_row_order(folds: &[Fold], parts: &[Array2<f32>]) -> Array2<f32> {
    let rows = held_out(folds);
    let mut all = Array2::zeros((rows.len(), parts.first().map_or(0, Array2::ncols)));
    for (row, own) in folds.iter().zip(parts).flat_map(|(fold, part)| fold.test.iter().zip(part.rows())) {
        all.row_mut(rows.partition_point(|other| other < row)).assign(&own);
    }
    all
}

/// Something to call as each of so many jobs ends, which reports the share of them that is done.
pub(crate) fn counting(jobs: usize, progress: Progress) -> impl Fn() + Sync {
    let done = AtomicUsize::new(0);
    move || progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / jobs as f64)
}
