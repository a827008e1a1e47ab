//! Whether one model is better than another by more than chance, on the same rows.

use ndarray::Array2;

use super::duplicates::fold_groups;
use crate::table::Examples;
use crate::theory::schema::Code;

/// Paired tests on some rows. A group, or the copies of one row, count as one observation.
pub(crate) struct PairedTest<'a> {
    examples: &'a Examples,
    sets: Option<Vec<Vec<usize>>>,
}

impl PairedTest<'_> {
    pub fn on(examples: &Examples) -> PairedTest<'_> {
        PairedTest { examples, sets: fold_groups(examples) }
    }

    /// McNemar's statistic: the cost that `new` saves on `old`, as a z-score.
    pub fn of_answers(&self, old: &[Code], new: &[Code], cost: impl Fn(Code) -> f64) -> f64 {
        let labels = &self.examples.labels;
        self.z(|row| cost(labels[row]) * (f64::from(new[row] == labels[row]) - f64::from(old[row] == labels[row])))
    }

    /// The same for the log loss.
    pub fn of_probabilities(&self, old: &Array2<f32>, new: &Array2<f32>) -> f64 {
        let log = |of: &Array2<f32>, row: usize| f64::from(of[[row, self.examples.labels[row].into()]].max(1e-4).ln());
        self.z(|row| log(new, row) - log(old, row))
    }

    fn z(&self, gain: impl Fn(usize) -> f64) -> f64 {
        let weighted = |row: usize| self.examples.weight(row) * gain(row);
        let gains: Vec<f64> = match &self.sets {
            Some(sets) => sets.iter().map(|rows| rows.iter().copied().map(weighted).sum()).collect(),
            None => (0..self.examples.rows()).map(weighted).collect(),
        };
        let variance: f64 = gains.iter().map(|gain| gain * gain).sum();
        if variance > 0.0 { gains.iter().sum::<f64>() / variance.sqrt() } else { 0.0 }
    }
}
