//! The confusion matrix, and the scores that follow from it.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use crate::theory::schema::{Code, MISSING};

/// How many rows of each class got each answer. A row without an answer counts as wrong.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Confusion {
    /// Sparse, since there may be thousands of classes.
    counts: BTreeMap<(Code, Code), usize>,
}

/// The counts behind one class's precision and recall.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassScore {
    /// Rows that have the class.
    pub rows: usize,
    /// Rows that were given it.
    pub answered: usize,
    /// Rows that have it and were given it.
    pub correct: usize,
}

impl Confusion {
    /// Counts each row's label against its answer.
    pub fn new(labels: &[Code], answers: &[Code]) -> Confusion {
        /// The pairs of codes below this are counted in an array, which is much faster.
        const FEW: usize = 16;
        let mut confusion = Confusion::default();
        let mut few = [[0; FEW]; FEW];
        for (&label, &answer) in labels.iter().zip(answers) {
            match few.get_mut(usize::from(label)).and_then(|row| row.get_mut(usize::from(answer))) {
                Some(count) => *count += 1,
                None => *confusion.counts.entry((label, answer)).or_default() += 1,
            }
        }
        for (label, row) in (0..).zip(few) {
            confusion.counts.extend((0..).zip(row).filter(|cell| cell.1 > 0).map(|cell| ((label, cell.0), cell.1)));
        }
        confusion
    }

    /// The rows of class `label` that got `answer`, which may be [`MISSING`].
    pub fn count(&self, label: Code, answer: Code) -> usize {
        self.counts.get(&(label, answer)).copied().unwrap_or(0)
    }

    /// Each label and answer that occur together, with their rows.
    pub fn cells(&self) -> impl Iterator<Item = (Code, Code, usize)> {
        self.counts.iter().map(|(&(label, answer), &rows)| (label, answer, rows))
    }

    pub(super) fn count_where(&self, wanted: impl Fn(Code, Code) -> bool) -> usize {
        self.counts.iter().filter(|&(&(label, answer), _)| wanted(label, answer)).map(|(_, count)| count).sum()
    }

    /// How many rows were counted.
    pub fn rows(&self) -> usize {
        self.count_where(|_, _| true)
    }

    /// The rows whose answer is their label.
    pub fn correct(&self) -> usize {
        self.count_where(|label, answer| label == answer)
    }

    /// The rows without an answer.
    pub fn unknown(&self) -> usize {
        self.count_where(|_, answer| answer == MISSING)
    }

    /// From 0 to 1.
    pub fn accuracy(&self) -> f64 {
        self.correct() as f64 / self.rows().max(1) as f64
    }

    /// A score for each of so many classes, by code.
    pub fn by_class(&self, classes: usize) -> Vec<ClassScore> {
        let mut scores = vec![ClassScore::default(); classes];
        for (&(label, answer), &count) in &self.counts {
            scores[usize::from(label)].rows += count;
            if let Some(score) = scores.get_mut(usize::from(answer)) {
                score.answered += count;
                score.correct += if label == answer { count } else { 0 };
            }
        }
        scores
    }
}

impl AddAssign<&Confusion> for Confusion {
    fn add_assign(&mut self, other: &Confusion) {
        other.counts.iter().for_each(|(&cell, count)| *self.counts.entry(cell).or_default() += count);
    }
}

impl ClassScore {
    /// The share of this answer that is right, if it was ever given.
    pub fn precision(self) -> Option<f64> {
        (self.answered > 0).then(|| self.correct as f64 / self.answered as f64)
    }

    /// The share of this class that is found, if it occurs.
    pub fn recall(self) -> Option<f64> {
        (self.rows > 0).then(|| self.correct as f64 / self.rows as f64)
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(self) -> Option<f64> {
        (self.rows + self.answered > 0).then(|| 2.0 * self.correct as f64 / (self.rows + self.answered) as f64)
    }
}
