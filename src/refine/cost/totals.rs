//! How many rows a theory's answers get right in each class: as a model expects, and as the labels have it.

use ndarray::Array2;

use super::objective::Objective;
use crate::model::symbolic::RowSet;
use crate::table::Examples;
use crate::theory::schema::Code;

/// An amount of rows, counted both ways.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rows {
    /// The sum of their probabilities.
    pub expected: f64,
    pub observed: f64,
}

/// Of the rows that get one class as their answer.
#[derive(Clone, Copy, Default)]
pub(crate) struct ClassTotals {
    pub given: f64,
    /// Those that have the class.
    pub caught: Rows,
    /// Those of them on which edits are judged.
    pub right: Rows,
}

/// By class.
pub(crate) type Totals = Vec<ClassTotals>;

/// Each row's chance of each class, with its label and its weight.
///
/// After the labelled rows may come several times as many that were mixed from them. Only the model speaks of those.
pub(crate) struct SoftLabels<'e> {
    labels: &'e [Code],
    /// The model's. Without one, the labels are taken as certain.
    probabilities: Option<Array2<f32>>,
    /// The share that its own label has in what is expected of a row.
    label_share: f64,
    /// Of the labelled rows. They average 1.
    label_weights: Vec<f64>,
    /// Of all the rows. Each labelled row shares its weight with those that were mixed from it.
    weights: Vec<f64>,
    judged: RowSet,
    classes: usize,
}

impl<'e> SoftLabels<'e> {
    pub fn new(
        examples: &'e Examples,
        objective: &Objective,
        probabilities: Option<Array2<f32>>,
        label_share: f64,
    ) -> Self {
        let (mean, labelled) = (examples.mean_weight(), examples.rows());
        let rows = probabilities.as_ref().map_or(labelled, Array2::nrows);
        let label_weights = Vec::from_iter((0..labelled).map(|row| examples.weight(row) / mean));
        let shared = label_weights.iter().map(|weight| weight * labelled as f64 / rows as f64);
        SoftLabels {
            labels: &examples.labels,
            probabilities,
            label_share,
            weights: shared.cycle().take(rows).collect(),
            label_weights,
            judged: objective.targets.iter().fold(RowSet::empty(rows), |all, rows| all.or(rows)),
            classes: objective.targets.len(),
        }
    }

    pub fn rows(&self) -> usize {
        self.weights.len()
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights[row]
    }

    fn has(&self, row: usize, class: usize) -> f64 {
        f64::from(self.labels.get(row).is_some_and(|&label| usize::from(label) == class))
    }

    fn label_weight(&self, row: usize) -> f64 {
        self.label_weights.get(row).copied().unwrap_or(0.0)
    }

    /// By the model alone.
    pub fn probability(&self, row: usize, class: usize) -> f64 {
        self.probabilities.as_ref().map_or_else(|| self.has(row, class), |it| it[[row, class]].into())
    }

    #[inline]
    fn caught(&self, row: usize, class: usize) -> Rows {
        let (has, probability, weight) = (self.has(row, class), self.probability(row, class), self.label_weight(row));
        let expected = self.weights[row] * probability + self.label_share * weight * (has - probability);
        Rows { expected, observed: weight * has }
    }

    /// What giving a row this answer adds to the rows that are expected to be right.
    pub fn expected_right(&self, row: usize, class: usize) -> f64 {
        f64::from(self.judged.contains(row)) * self.caught(row, class).expected
    }

    /// For each class, the totals if it were given to every row.
    pub fn of_every_row(&self) -> Totals {
        self.totals(&vec![RowSet::empty(self.rows()).complement(); self.classes])
    }

    /// `answers` has the rows that get each class.
    pub fn totals(&self, answers: &[RowSet]) -> Totals {
        let none = vec![RowSet::empty(self.rows()); self.classes];
        self.totals_after(&none, &vec![ClassTotals::default(); self.classes], answers)
    }

    /// The same from the totals of other answers, in time proportional to the rows that differ.
    pub fn totals_after(&self, before: &[RowSet], totals: &Totals, after: &[RowSet]) -> Totals {
        let mut totals = totals.clone();
        for (class, own) in totals.iter_mut().enumerate() {
            for (index, (&old, &new)) in before[class].words().iter().zip(after[class].words()).enumerate() {
                let mut changed = old ^ new;
                while changed != 0 {
                    let bit = changed.trailing_zeros() as usize;
                    let (row, sign) = (index * 64 + bit, if new >> bit & 1 == 1 { 1.0 } else { -1.0 });
                    let (caught, judged) = (self.caught(row, class), sign * f64::from(self.judged.contains(row)));
                    own.given += sign * self.label_weight(row);
                    own.caught.expected += sign * caught.expected;
                    own.caught.observed += sign * caught.observed;
                    own.right.expected += judged * caught.expected;
                    own.right.observed += judged * caught.observed;
                    changed &= changed - 1;
                }
            }
        }
        totals
    }
}
