//! Rows of two classes in the order of a score: the AUC, the curves of all thresholds, and net benefit.

use std::ops::AddAssign;

use rayon::prelude::*;

use super::calibration::Calibration;
use super::estimate::{Estimate, Tally};
use crate::theory::schema::Code;

/// The scores of the rows of each of two classes, in no order.
#[derive(Clone, Debug, Default)]
pub(super) struct ScoredRows<T> {
    scores: [Vec<T>; 2],
    /// Empty if rows have none.
    weights: [Vec<f64>; 2],
}

impl<T: Copy + Into<f64>> ScoredRows<T> {
    pub fn push(&mut self, label: Code, score: T, weight: Option<f64>) {
        self.scores[usize::from(label)].push(score);
        self.weights[usize::from(label)].extend(weight);
    }

    pub fn rows(&self) -> usize {
        self.scores[0].len() + self.scores[1].len()
    }

    /// In the order of `score` of each, if there are any rows. Each was counted `repeats` times.
    pub fn ranking(&self, positive: Code, score: impl Fn(f64) -> f64, repeats: usize) -> Option<Ranking> {
        let (mut rows, mut totals) = (Vec::with_capacity(self.rows()), [Tally::default(); 2]);
        for (class, (scores, weights)) in self.scores.iter().zip(&self.weights).enumerate() {
            let is_positive = class == usize::from(positive);
            for (row, &value) in scores.iter().enumerate() {
                let weight = weights.get(row).copied().unwrap_or(1.0);
                totals[usize::from(is_positive)] += Tally::of_row(weight);
                rows.push((score(value.into()), if is_positive { weight } else { -weight }));
            }
        }
        rows.par_sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then_with(|| left.1.total_cmp(&right.1)));
        (!rows.is_empty()).then(|| Ranking { rows, totals: totals.map(|total| total.repeated(repeats)), repeats })
    }
}

impl<T: Copy> AddAssign<&ScoredRows<T>> for ScoredRows<T> {
    fn add_assign(&mut self, other: &ScoredRows<T>) {
        for class in 0..2 {
            self.scores[class].extend(&other.scores[class]);
            self.weights[class].extend(&other.weights[class]);
        }
    }
}

/// Rows in the order of a score that is meant to be higher for the positive class.
#[derive(Clone, Debug)]
pub struct Ranking {
    /// Rising scores, each with its row's weight, which is negated for a row of the negative class.
    rows: Vec<(f64, f64)>,
    /// Of the negative rows, and of the positive.
    totals: [Tally; 2],
    repeats: usize,
}

/// What comes of answering the positive class wherever the score is at least a threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CurvePoint {
    /// One of the scores.
    pub threshold: f64,
    /// The share of positive rows at or above it.
    pub sensitivity: f64,
    /// The share of negative rows below it.
    pub specificity: f64,
    /// The share of the rows at or above it that are positive.
    pub precision: f64,
}

impl Ranking {
    /// Each score in rising order, with its negative and its positive rows.
    fn levels(&self) -> impl DoubleEndedIterator<Item = (f64, [Tally; 2])> {
        self.rows.chunk_by(|left, right| left.0 == right.0).map(|tied| {
            let mut tallies = [Tally::default(); 2];
            tied.iter().for_each(|&(_, weight)| tallies[usize::from(weight > 0.0)] += Tally::of_row(weight.abs()));
            (tied[0].0, tallies.map(|tally| tally.repeated(self.repeats)))
        })
    }

    fn has_both_classes(&self) -> bool {
        self.totals.iter().all(|total| total.rows > 0)
    }

    /// The share of rows that are positive.
    pub fn prevalence(&self) -> f64 {
        self.totals[1].weight / (self.totals[0].weight + self.totals[1].weight)
    }

    /// The chance that a positive row outranks a negative one, with ties as half, and DeLong's interval.
    /// With one row of a class the variance is unknown, and the interval is from 0 to 1.
    pub fn auc(&self) -> Option<Estimate> {
        // For each class, the weighted sums of its rows' placements among the other class, and of their squares.
        let (mut below, mut sums, mut squares) = ([0.0; 2], [0.0; 2], [0.0; 2]);
        for (_, tallies) in self.levels() {
            for (side, other) in [(0, 1), (1, 0)] {
                let placement = (below[other] + tallies[other].weight / 2.0) / self.totals[other].weight;
                sums[side] += tallies[side].weight * placement;
                squares[side] += tallies[side].weight * placement * placement;
            }
            below = [0, 1].map(|side| below[side] + tallies[side].weight);
        }
        let variance = |side: usize| {
            let (weight, freedom) = (self.totals[side].weight, self.totals[side].effective_size() - 1.0);
            let spread = (squares[side] / weight - (sums[side] / weight).powi(2)).max(0.0);
            if freedom > 1e-9 { spread / freedom } else { f64::INFINITY }
        };
        let Estimate { value, low, high } =
            Estimate::normal(sums[1] / self.totals[1].weight, variance(0) + variance(1));
        self.has_both_classes().then(|| Estimate { value: value.min(1.0), low: low.max(0.0), high: high.min(1.0) })
    }

    fn points(&self) -> impl Iterator<Item = CurvePoint> {
        self.levels().rev().scan([0.0; 2], |above, (threshold, tallies)| {
            *above = [0, 1].map(|side| above[side] + tallies[side].weight);
            let [false_positive_rate, sensitivity] =
                [0, 1].map(|side| (above[side] / self.totals[side].weight).min(1.0));
            let precision = above[1] / (above[0] + above[1]);
            Some(CurvePoint { threshold, sensitivity, specificity: 1.0 - false_positive_rate, precision })
        })
    }

    /// The ROC and precision-recall curves, by falling threshold; empty unless both classes occur.
    /// With more scores than `most_points`, the points are evenly spaced along the ROC curve.
    pub fn curve(&self, most_points: usize) -> Vec<CurvePoint> {
        if !self.has_both_classes() {
            return Vec::new();
        }
        let (count, mut reached) = (self.levels().count(), 0.0);
        let kept = self.points().enumerate().filter(|(index, point)| {
            let length = (point.sensitivity + 1.0 - point.specificity) / 2.0;
            let step = (length * most_points as f64).floor().min(most_points as f64 - 1.0);
            std::mem::replace(&mut reached, step) < step || count <= most_points || index + 1 == count
        });
        kept.map(|(_, point)| point).collect()
    }

    /// The area under the precision-recall curve, as a sum of steps.
    pub fn average_precision(&self) -> Option<f64> {
        let step = |(area, recall): (f64, f64), point: CurvePoint| {
            (area + (point.sensitivity - recall) * point.precision, point.sensitivity)
        };
        self.has_both_classes().then(|| self.points().fold((0.0, 0.0), step).0)
    }

    /// The [`net_benefit`] of acting on the rows whose probability is at least this threshold.
    pub fn net_benefit(&self, threshold: f64) -> f64 {
        let (above, odds) = (self.rows.partition_point(|row| row.0 < threshold), threshold / (1.0 - threshold));
        let benefits = self.rows[above..].iter().map(|&(_, weight)| if weight > 0.0 { weight } else { weight * odds });
        benefits.sum::<f64>() / (self.totals[0].weight + self.totals[1].weight)
    }

    /// For scores that are probabilities.
    pub fn calibration(&self) -> Calibration {
        Calibration::new(self.levels(), self.totals)
    }
}

/// True positives for each row, less the false positives at the odds of the risk at which one would act.
pub fn net_benefit(sensitivity: f64, specificity: f64, prevalence: f64, threshold: f64) -> f64 {
    sensitivity * prevalence - (1.0 - specificity) * (1.0 - prevalence) * threshold / (1.0 - threshold)
}
