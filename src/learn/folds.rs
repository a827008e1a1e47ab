//! Splits rows into folds for cross-validation.

use rand::seq::SliceRandom;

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
