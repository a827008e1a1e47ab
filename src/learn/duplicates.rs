//! Finds rows that are copies of one another, as in a table that was oversampled or appended to itself.
//!
//! A copy on each side of a split lets a model score by memory. Rows that are equal by chance, as most are in a table of
//! a few categories, are separate observations and must stay free to fall in different folds.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::table::{Examples, Table};
use crate::theory::schema::Code;

/// With fewer distinct rows than this, any number of repeats may be chance.
const MIN_DISTINCT: usize = 12;

/// A pattern of inputs is unusual if chance would give it to fewer rows than this.
const UNUSUAL: f64 = 2.0;

/// How many distinct rows are enough to tell how common each value is.
const SAMPLE: usize = 1 << 14;

/// The sets of two rows or more that repeat beyond chance.
pub fn duplicates(examples: &Examples) -> Vec<Vec<usize>> {
    let (labels, hashes) = (&examples.labels, examples.table.row_hashes());
    let mut order: Vec<usize> = (0..examples.rows()).collect();
    order.par_sort_unstable_by_key(|&row| (hashes[row], labels[row], row));
    let patterns: Vec<&[usize]> = order.chunk_by(|&left, &right| hashes[left] == hashes[right]).collect();
    if patterns.len() == order.len() || patterns.len() < 2 {
        return Vec::new();
    }
    let by_label = |rows| <[usize]>::chunk_by(rows, |&left, &right| labels[left] == labels[right]);
    let expected = expected_counts(&examples.table, &patterns);

    let mut classes = HashMap::<Code, Repeats>::default();
    for (&rows, &expected) in patterns.iter().zip(&expected) {
        for equal in by_label(rows) {
            classes.entry(labels[equal[0]]).or_default().add(equal.len(), rows.len(), expected);
        }
    }
    let common_factor = classes.values().fold(0, |factor, class| gcd(factor, class.factor));
    let distinct: usize = classes.values().map(|class| class.distinct).sum();

    let mut sets = Vec::new();
    for (&rows, &expected) in patterns.iter().zip(&expected) {
        for equal in by_label(rows) {
            let class = &classes[&labels[equal[0]]];
            // Equal inputs with different labels were observed separately.
            let is_copied = expected < UNUSUAL && equal.len() == rows.len() && class.is_beyond_chance();
            let size = match () {
                _ if distinct < MIN_DISTINCT => 1,
                _ if is_copied => equal.len(),
                _ if class.distinct >= MIN_DISTINCT => class.factor,
                _ => common_factor,
            };
            sets.extend(equal.chunks(size).filter(|set| set.len() > 1).map(<[usize]>::to_vec));
        }
    }
    sets
}

/// How the rows of one class repeat.
#[derive(Default)]
struct Repeats {
    distinct: usize,
    /// The greatest common divisor of the counts of its distinct rows: 2 for a table that was appended to itself.
    factor: usize,
    /// Of its rows with unusual inputs, how many repeat an earlier one, and how many chance would make do so.
    observed: f64,
    expected: f64,
}

impl Repeats {
    fn add(&mut self, count: usize, count_in_all_classes: usize, expected: f64) {
        self.distinct += 1;
        self.factor = gcd(self.factor, count);
        if expected < UNUSUAL && count == count_in_all_classes {
            self.observed += (count - 1) as f64;
            self.expected += expected;
        }
    }

    fn is_beyond_chance(&self) -> bool {
        self.observed > self.expected + 3.0 * self.expected.sqrt() + 2.0
    }
}

/// For each pattern, how many rows would have it if the columns were independent.
fn expected_counts(table: &Table, patterns: &[&[usize]]) -> Vec<f64> {
    let distinct = table.select(&patterns.iter().map(|rows| rows[0]).collect::<Vec<_>>());
    let step = patterns.len().div_ceil(SAMPLE);
    let others = (patterns.len().div_ceil(step) - 1).max(1) as f64;
    let mut expected = vec![table.rows() as f64; patterns.len()];
    for column in distinct.columns() {
        let values = column.hashes();
        let mut counts = HashMap::<u64, usize>::default();
        values.iter().step_by(step).for_each(|&value| *counts.entry(value).or_default() += 1);
        for (expected, value) in expected.iter_mut().zip(&values) {
            // A pattern is no evidence for itself.
            *expected *= counts.get(value).map_or(0, |count| count - 1) as f64 / others;
        }
    }
    expected
}

fn gcd(left: usize, right: usize) -> usize {
    if right == 0 { left } else { gcd(right, left % right) }
}

/// The sets of rows that must share a fold: those of one group, copies of one another, and each other row alone.
pub(super) fn fold_groups(examples: &Examples) -> Option<Vec<Vec<usize>>> {
    let copies = duplicates(examples);
    if copies.is_empty() && examples.groups.is_none() {
        return None;
    }
    // A union-find forest, in which each set's root is its first row.
    let mut parents: Vec<usize> = (0..examples.rows()).collect();
    let mut unite = |left: usize, right: usize| {
        let [left, right] = [left, right].map(|mut row| {
            while parents[row] != row {
                (parents[row], row) = (parents[parents[row]], parents[row]);
            }
            row
        });
        parents[left.max(right)] = left.min(right);
    };
    copies.iter().for_each(|rows| rows.iter().for_each(|&row| unite(rows[0], row)));
    let mut firsts = HashMap::default();
    for (row, group) in examples.groups.iter().flatten().enumerate() {
        group.iter().for_each(|&group| unite(*firsts.entry(group).or_insert(row), row));
    }
    let mut sets = vec![Vec::new(); parents.len()];
    for row in 0..parents.len() {
        parents[row] = parents[parents[row]];
        sets[parents[row]].push(row);
    }
    sets.retain(|rows| !rows.is_empty());
    Some(sets)
}
