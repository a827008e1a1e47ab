//! Splits rows into folds for cross-validation, and draws smaller samples of them.

use std::cmp::Reverse;

use indexmap::IndexMap;
use ndarray::Array2;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Random;
use crate::table::Examples;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

/// Folds of nearly equal size, each with nearly the same share of every class. Each row is tested once.
///
/// The rows of one group stay in one fold. With fewer rows or groups than `count`, there are only so many folds.
pub fn stratified_folds(examples: &Examples, count: usize, random: &mut Random) -> Vec<Fold> {
    let (labels, count) = (&examples.labels, count.min(examples.rows()));
    let mut fold_of = vec![0; labels.len()];
    if examples.groups.is_none() {
        let mut order = shuffled(labels.len(), random);
        order.sort_by_key(|&row| labels[row]);
        order.into_iter().zip((0..count).cycle()).for_each(|(row, fold)| fold_of[row] = fold);
    } else {
        // Largest first, each group goes to the fold that has the fewest rows like its own.
        let mut groups = shuffled_groups(examples, random);
        groups.sort_by_key(|rows| Reverse(rows.len()));
        let classes = labels.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let mut folds = vec![(vec![0; classes], 0); count];
        for rows in groups {
            let crowding = |&fold: &usize| {
                let (by_class, size) = &folds[fold];
                (*size > 0, rows.iter().map(|&row| by_class[usize::from(labels[row])]).sum::<usize>(), *size)
            };
            let fold = (0..count).min_by_key(crowding).unwrap_or_default();
            for row in rows {
                fold_of[row] = fold;
                folds[fold].0[usize::from(labels[row])] += 1;
                folds[fold].1 += 1;
            }
        }
    }
    let fold = |fold| {
        let (test, train) = (0..labels.len()).partition(|&row| fold_of[row] == fold);
        Fold { train, test }
    };
    (0..count).map(fold).filter(|fold| !fold.test.is_empty()).collect()
}

fn shuffled(rows: usize, random: &mut Random) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows).collect();
    order.shuffle(random);
    order
}

fn shuffled_groups(examples: &Examples, random: &mut Random) -> Vec<Vec<usize>> {
    let mut groups = IndexMap::<_, Vec<usize>>::new();
    for (row, group) in examples.groups.iter().flatten().enumerate() {
        groups.entry(group.ok_or(row)).or_default().push(row);
    }
    let mut groups: Vec<Vec<usize>> = groups.into_values().collect();
    groups.shuffle(random);
    groups
}

/// At most `size` of the rows, drawn at random with each class in its share.
pub fn stratified_sample(examples: &Examples, size: usize, random: &mut Random) -> Examples {
    if size >= examples.rows() {
        return examples.clone();
    }
    let mut order = shuffled(examples.rows(), random);
    order.sort_by_key(|&row| examples.labels[row]);
    let mut rows: Vec<usize> = (0..size).map(|index| order[(2 * index + 1) * order.len() / (2 * size)]).collect();
    rows.sort_unstable();
    examples.select(&rows)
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
