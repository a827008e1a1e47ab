//! How much each row's error counts. Rows of one weight form a set, so a weighted sum is still a few counts of bits.

use std::collections::BTreeMap;

use crate::model::symbolic::RowSet;

/// With more distinct weights than this, those that are near each other are replaced by their mean.
const MAX_LEVELS: usize = 24;

/// By default, each row counts as 1.
#[derive(Clone, Default)]
pub(crate) struct RowWeights {
    levels: Vec<(f64, RowSet)>,
    of_row: Vec<f64>,
}

/// Scales weights so that they add up to Kish's effective sample size, which is how much evidence they hold.
pub(super) fn to_effective_size(mut weights: Vec<f64>) -> Vec<f64> {
    let most = weights.iter().copied().fold(0.0, f64::max);
    weights.iter_mut().for_each(|weight| *weight /= most);
    let scale = weights.iter().sum::<f64>() / weights.iter().map(|weight| weight * weight).sum::<f64>();
    weights.iter_mut().for_each(|weight| *weight *= scale);
    weights
}

impl RowWeights {
    pub fn new(mut of_row: Vec<f64>) -> RowWeights {
        if of_row.iter().all(|&weight| weight == 1.0) {
            return RowWeights::default();
        }
        let grouped = |key: &dyn Fn(f64) -> u64| {
            let mut groups = BTreeMap::<u64, Vec<usize>>::new();
            of_row.iter().enumerate().for_each(|(row, &weight)| groups.entry(key(weight)).or_default().push(row));
            groups
        };
        let mut groups = grouped(&f64::to_bits);
        if groups.len() > MAX_LEVELS {
            let [least, most] = [f64::min, f64::max].map(|end| of_row.iter().copied().fold(of_row[0], end));
            let least = least.max(most * 1e-6);
            groups = grouped(&|weight| ((weight / least).ln() / (most / least).ln() * MAX_LEVELS as f64) as u64);
        }
        let level = |rows: Vec<usize>| {
            let mean = rows.iter().map(|&row| of_row[row]).sum::<f64>() / rows.len() as f64;
            let mut set = RowSet::empty(of_row.len());
            for row in rows {
                set.insert(row);
                of_row[row] = mean;
            }
            (mean, set)
        };
        RowWeights { levels: groups.into_values().map(level).collect(), of_row }
    }

    pub fn are_all_one(&self) -> bool {
        self.levels.is_empty()
    }

    pub fn of(&self, row: usize) -> f64 {
        self.of_row.get(row).copied().unwrap_or(1.0)
    }

    pub fn sum(&self, rows: &RowSet) -> f64 {
        match self.are_all_one() {
            true => rows.count() as f64,
            false => self.levels.iter().map(|(weight, level)| weight * level.count_shared(rows) as f64).sum(),
        }
    }

    /// The weight of the rows that are in both sets.
    pub fn shared(&self, one: &RowSet, other: &RowSet) -> f64 {
        if self.are_all_one() { one.count_shared(other) as f64 } else { self.sum(&one.and(other)) }
    }

    /// These rows, in sets of one weight each.
    pub fn split(&self, rows: RowSet) -> Vec<(f64, RowSet)> {
        if self.are_all_one() {
            return vec![(1.0, rows)];
        }
        self.levels.iter().map(|(weight, level)| (*weight, level.and(&rows))).filter(|it| !it.1.is_empty()).collect()
    }
}
