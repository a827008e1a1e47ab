//! Splits rows into folds for cross-validation, and draws smaller samples of them.

use std::cmp::Reverse;

use ndarray::Array2;
use rand::RngExt;
use rand::seq::SliceRandom;

use super::duplicates::fold_groups;
use super::random::Random;
use crate::table::Examples;

/// How many folds a learner draws for its own use.
pub(crate) const FOLDS: usize = 5;

/// No more folds are fitted once those so far leave out this many rows, and this many of each class.
const ENOUGH_ROWS: usize = 10_000;
const ENOUGH_OF_A_CLASS: usize = 1000;

/// A table with so many rows is cut into so many folds, if one of them is enough.
const LARGE_TABLE: usize = 200_000;
const SMALL_FOLDS: usize = 10;

/// The rows that are held out of one fit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// In rising order.
    pub test: Vec<usize>,
    rows: usize,
    /// The rows to train on, if not all the others.
    train: Option<Vec<usize>>,
}

impl Fold {
    /// Whether so many rows are left that a model would gain next to nothing from this fold's too.
    pub(crate) fn is_small(&self) -> bool {
        self.rows >= LARGE_TABLE && (SMALL_FOLDS - 1) * self.test.len() <= self.rows
    }

    /// The rows to train on: all the others, or for folds in order of time the earlier ones.
    pub fn train(&self) -> Vec<usize> {
        if let Some(train) = &self.train {
            return train.clone();
        }
        let mut test = self.test.iter().peekable();
        (0..self.rows).filter(|row| test.next_if_eq(&row).is_none()).collect()
    }
}

/// Folds of nearly equal size, each with nearly the same share of every class. Each row is tested once.
///
/// The rows of one group stay in one fold, and so do `duplicates`. With fewer rows or such sets than
/// `count`, there are only so many folds.
pub fn stratified_folds(examples: &Examples, count: usize, random: &mut Random) -> Vec<Fold> {
    let labels = &examples.labels;
    let mut tests = vec![Vec::new(); count.min(examples.rows())];
    match fold_groups(examples) {
        None => {
            let folds = (0..tests.len()).cycle();
            shuffled_by_class(examples, random).into_iter().zip(folds).for_each(|(row, fold)| tests[fold].push(row));
        }
        Some(sets) if sets.len() <= count => tests = sets,
        Some(mut sets) => {
            // Largest first, each set goes to the fold that has the fewest rows like its own.
            sets.shuffle(random);
            sets.sort_by_key(|rows| Reverse(rows.len()));
            let classes = labels.iter().max().map_or(0, |&last| usize::from(last) + 1);
            let mut by_class = Array2::<usize>::zeros((count, classes));
            for rows in sets {
                let load = |&fold: &usize| {
                    let alike = rows.iter().map(|&row| by_class[[fold, usize::from(labels[row])]]);
                    (!tests[fold].is_empty(), alike.sum::<usize>(), tests[fold].len())
                };
                let fold = (0..count).min_by_key(load).unwrap_or_default();
                rows.iter().for_each(|&row| by_class[[fold, usize::from(labels[row])]] += 1);
                tests[fold].extend(rows);
            }
        }
    }
    tests.iter_mut().for_each(|test| test.sort_unstable());
    tests.into_iter().map(|test| Fold { test, rows: examples.rows(), train: None }).collect()
}

/// Cuts the rows into `count + 1` periods of nearly equal size, and tests each but the first after training on those
/// before it. Equal times share a period, so with too few distinct times there are fewer folds.
///
/// A fold does not train on a group that it tests.
pub(crate) fn time_ordered_folds(examples: &Examples, times: &[f64], count: usize) -> Vec<Fold> {
    let rows = times.len();
    let mut sorted = times.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let changes: Vec<usize> = (1..rows).filter(|&index| sorted[index - 1] < sorted[index]).collect();
    let (count, mut free, mut starts) = (count.min(changes.len()), 0, Vec::new());
    for later in (0..count).rev() {
        // The change of time that is nearest to an even cut, of those that leave one for each later period.
        let (even, choices) = (rows - (later + 1) * (rows / (count + 1)), free..changes.len() - later);
        let nearest = choices.min_by_key(|&change| changes[change].abs_diff(even)).unwrap_or(free);
        starts.push(sorted[changes[nearest]]);
        free = nearest + 1;
    }
    starts.push(f64::INFINITY);
    let group = |row: usize| examples.groups.as_ref().and_then(|groups| groups[row]);
    let fold = |period: &[f64]| {
        let test: Vec<usize> = (0..rows).filter(|&row| (period[0]..period[1]).contains(&times[row])).collect();
        let tested: foldhash::HashSet<_> = test.iter().filter_map(|&row| group(row)).collect();
        let train =
            (0..rows).filter(|&row| times[row] < period[0] && group(row).is_none_or(|it| !tested.contains(&it)));
        Fold { train: Some(train.collect()), test, rows }
    };
    starts.windows(2).map(fold).collect()
}

fn shuffled_by_class(examples: &Examples, random: &mut Random) -> Vec<usize> {
    let mut order: Vec<usize> = (0..examples.rows()).collect();
    order.shuffle(random);
    order.sort_by_key(|&row| examples.labels[row]);
    order
}

/// At most `size` of the rows, drawn at random with each class in its share.
pub fn stratified_sample(examples: &Examples, size: usize, random: &mut Random) -> Examples {
    if size >= examples.rows() {
        return examples.clone();
    }
    let order = shuffled_by_class(examples, random);
    let mut rows: Vec<usize> = (0..size).map(|index| order[(2 * index + 1) * order.len() / (2 * size)]).collect();
    rows.sort_unstable();
    examples.select(&rows)
}

/// Makes `order`, which has an entry for each row, a new epoch. Rows that have weights occur in proportion to them, by
/// systematic resampling, so that the mean gradient is that of the weighted loss.
pub(crate) fn shuffle_by_weight(order: &mut [usize], examples: &Examples, random: &mut Random) {
    if let Some(weights) = &examples.weights {
        let (step, offset) = (weights.iter().sum::<f64>() / order.len() as f64, random.random::<f64>());
        let (mut row, mut reached) = (0, 0.0);
        for (index, entry) in order.iter_mut().enumerate() {
            while row + 1 < weights.len() && reached + weights[row] <= (index as f64 + offset) * step {
                (row, reached) = (row + 1, reached + weights[row]);
            }
            *entry = row;
        }
    }
    order.shuffle(random);
}

/// The rows that these folds test, in rising order.
pub(crate) fn held_out(folds: &[Fold]) -> Vec<usize> {
    let mut rows: Vec<usize> = folds.iter().flat_map(|fold| &fold.test).copied().collect();
    rows.sort_unstable();
    rows
}

/// The folds that it takes to judge a learner, and the rows that they leave out.
pub(crate) fn enough_folds(examples: &Examples, classes: usize, random: &mut Random) -> (Vec<Fold>, Examples) {
    let mut counts = vec![0; classes];
    examples.labels.iter().for_each(|&label| counts[usize::from(label)] += 1);
    let has_plenty = |&count: &usize| count == 0 || count >= SMALL_FOLDS * ENOUGH_OF_A_CLASS;
    let is_large = examples.rows() >= LARGE_TABLE && counts.iter().all(has_plenty);
    let mut folds = stratified_folds(examples, if is_large { SMALL_FOLDS } else { FOLDS }, random);
    let (mut rows, mut lacking) = (0, Vec::from_iter(counts.iter().map(|&count| count.min(1) * ENOUGH_OF_A_CLASS)));
    folds.retain(|fold| {
        let is_needed = rows < ENOUGH_ROWS || lacking.iter().any(|&lacking| lacking > 0);
        for &row in fold.test.iter().filter(|_| is_needed) {
            let lacking = &mut lacking[usize::from(examples.labels[row])];
            *lacking = lacking.saturating_sub(1);
            rows += 1;
        }
        is_needed
    });
    let rows = examples.select(&held_out(&folds));
    (folds, rows)
}

#[cfg(test)]
mod tests {
    use crate::learn::random;
    use crate::table::{Examples, Table};

    #[test]
    fn a_large_table_needs_fewer_folds_unless_a_class_is_rare() {
        for (rows, one_in, needed) in [(9000, 2, 5), (30_000, 2, 2), (60_000, 2, 1), (60_000, 100, 5)] {
            let table = Table::of_numbers((0..rows).map(|row| row as f64).collect());
            let examples = Examples {
                table,
                labels: (0..rows).map(|row| (row % one_in == 0).into()).collect(),
                groups: None,
                weights: None,
            };
            let (folds, left_out) = super::enough_folds(&examples, 2, &mut random(0, 0));
            assert_eq!((folds.len(), left_out.rows()), (needed, needed * rows / 5));
        }
    }
}
