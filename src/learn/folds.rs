//! Splits rows into folds for cross-validation.

use ndarray::Array2;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Random;
use crate::schema::Code;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

/// Folds of nearly equal size, each with nearly the same share of every class. Each row is tested once.
pub fn stratified_folds(labels: &[Code], count: usize, random: &mut Random) -> Vec<Fold> {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.shuffle(random);
    order.sort_by_key(|&row| labels[row]);
    let mut fold_of = vec![0; labels.len()];
    order.into_iter().zip((0..count).cycle()).for_each(|(row, fold)| fold_of[row] = fold);
    let fold = |fold| {
        let (test, train) = (0..labels.len()).partition(|&row| fold_of[row] == fold);
        Fold { train, test }
    };
    (0..count).map(fold).collect()
}

/// Each row's probabilities, from `predict` on the fold that tests it. `predict` also gets the fold's place.
pub(crate) fn out_of_fold<E: Send>(
    folds: &[Fold],
    classes: usize,
    predict: impl Fn(usize, &Fold) -> Result<Array2<f32>, E> + Sync,
) -> Result<Array2<f32>, E> {
    let parts: Result<Vec<_>, E> = folds.par_iter().enumerate().map(|(index, fold)| predict(index, fold)).collect();
    let mut all = Array2::zeros((folds.iter().map(|fold| fold.test.len()).sum(), classes));
    for (fold, part) in folds.iter().zip(parts?) {
        fold.test.iter().zip(part.rows()).for_each(|(&row, own)| all.row_mut(row).assign(&own));
    }
    Ok(all)
}
