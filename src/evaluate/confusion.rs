//! The confusion matrix, and the scores that follow from it. Counts are of whole rows, and shares are by weight.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use super::estimate::{Estimate, Tally};
use crate::table::Examples;
use crate::theory::schema::{Code, MISSING};
use crate::theory::{ClassShare, Goal};

/// How many rows of each class got each answer. A row without an answer counts as wrong.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Confusion {
    /// Sparse, since there may be thousands of classes.
    counts: BTreeMap<(Code, Code), Tally>,
    /// How many times each row was counted, if more than once.
    pub(super) repeats: usize,
}

/// One class against all the others.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClassScore {
    /// Rows that have the class.
    pub rows: usize,
    /// Rows that were given it.
    pub answered: usize,
    /// Rows that have it and were given it.
    pub correct: usize,
    true_positives: Tally,
    false_positives: Tally,
    true_negatives: Tally,
    false_negatives: Tally,
    /// The rows without an answer that have the class, and those that do not.
    unanswered: [Tally; 2],
}

/// A goal's bound on a recall or a rate, beside what the rows show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BoundCheck {
    /// `recall` or `rate`.
    pub kind: &'static str,
    /// The class that is bounded.
    pub class: Code,
    /// The least recall, or the greatest rate.
    pub wanted: f64,
    /// Nothing for the recall of a class that no row has.
    pub found: Option<Estimate>,
    /// Whether the figure itself, and not its interval, is within the bound.
    pub met: Option<bool>,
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
                None => *confusion.counts.entry((label, answer)).or_default() += Tally::of_rows(1),
            }
        }
        for (label, row) in (0..).zip(few) {
            let cells = (0..).zip(row).filter(|cell| cell.1 > 0);
            confusion.counts.extend(cells.map(|(answer, rows)| ((label, answer), Tally::of_rows(rows))));
        }
        confusion
    }

    /// The same, where each row may have a weight above 0.
    pub fn weighted(labels: &[Code], answers: &[Code], weights: Option<&[f64]>) -> Confusion {
        let Some(weights) = weights else { return Confusion::new(labels, answers) };
        let mut confusion = Confusion::default();
        for ((&label, &answer), &weight) in labels.iter().zip(answers).zip(weights) {
            *confusion.counts.entry((label, answer)).or_default() += Tally::of_row(weight);
        }
        confusion
    }

    /// Of answers to these rows, by their weights.
    pub fn of(examples: &Examples, answers: &[Code]) -> Confusion {
        Confusion::weighted(&examples.labels, answers, examples.weights.as_deref())
    }

    /// Marks each row as counted so many times, so that intervals are as wide as for one count.
    pub fn repeated(self, repeats: usize) -> Confusion {
        Confusion { repeats, ..self }
    }

    /// The rows of class `label` that got `answer`, which may be [`MISSING`].
    pub fn count(&self, label: Code, answer: Code) -> usize {
        self.counts.get(&(label, answer)).map_or(0, |tally| tally.rows)
    }

    /// The weight of those rows.
    pub fn weight(&self, label: Code, answer: Code) -> f64 {
        self.counts.get(&(label, answer)).map_or(0.0, |tally| tally.weight)
    }

    /// Each label and answer that occur together, with their rows.
    pub fn cells(&self) -> impl Iterator<Item = (Code, Code, usize)> {
        self.counts.iter().map(|(&(label, answer), tally)| (label, answer, tally.rows))
    }

    fn tally_where(&self, wanted: impl Fn(Code, Code) -> bool) -> Tally {
        let cells = self.counts.iter().filter(|&(&(label, answer), _)| wanted(label, answer));
        cells.map(|(_, &tally)| tally).sum::<Tally>().repeated(self.repeats)
    }

    fn share_where(&self, wanted: impl Fn(Code, Code) -> bool) -> Option<Estimate> {
        self.tally_where(&wanted).share_beside(self.tally_where(|label, answer| !wanted(label, answer)))
    }

    pub(super) fn count_where(&self, wanted: impl Fn(Code, Code) -> bool) -> usize {
        self.tally_where(wanted).rows
    }

    /// How many rows were counted.
    pub fn rows(&self) -> usize {
        self.count_where(|_, _| true)
    }

    /// The sum of their weights.
    pub fn total_weight(&self) -> f64 {
        self.tally_where(|_, _| true).weight
    }

    /// Whether any row's weight is other than 1.
    pub fn is_weighted(&self) -> bool {
        self.counts.values().any(|&tally| tally != Tally::of_rows(tally.rows))
    }

    /// How many rows of equal weight would give figures as precise: Kish's effective sample size.
    pub fn effective_rows(&self) -> f64 {
        self.tally_where(|_, _| true).effective_size()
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
        self.accuracy_estimate().map_or(0.0, |accuracy| accuracy.value)
    }

    /// The accuracy with its interval, if there are any rows.
    pub fn accuracy_estimate(&self) -> Option<Estimate> {
        self.share_where(|label, answer| label == answer)
    }

    /// The share of rows that have an answer.
    pub fn coverage(&self) -> f64 {
        self.share_where(|_, answer| answer != MISSING).map_or(0.0, |share| share.value)
    }

    /// Just the rows that have an answer.
    pub fn answered(&self) -> Confusion {
        let mut answered = self.clone();
        answered.counts.retain(|&(_, answer), _| answer != MISSING);
        answered
    }

    /// The weight of the rows of each of so many classes.
    pub fn class_weights(&self, classes: usize) -> Vec<f64> {
        let mut weights = vec![0.0; classes];
        self.counts.iter().for_each(|(&(label, _), tally)| weights[usize::from(label)] += tally.weight);
        weights
    }

    /// The commonest of so many classes, and the accuracy of always giving it.
    pub fn commonest(&self, classes: usize) -> (Code, f64) {
        let weights = self.class_weights(classes).into_iter().enumerate().rev();
        let class = weights.max_by(|left, right| left.1.total_cmp(&right.1)).map_or(0, |(class, _)| class as Code);
        (class, self.share_where(|label, _| label == class).map_or(0.0, |share| share.value))
    }

    /// The mean cost of a row under a goal. One without an answer costs as much as a miss.
    pub fn cost(&self, goal: &Goal) -> f64 {
        let wrong = self.counts.iter().filter(|((label, answer), _)| label != answer);
        let cost = wrong.fold(0.0, |cost, (&(label, _), tally)| cost + goal.cost(label) * tally.weight);
        if self.counts.is_empty() { 0.0 } else { cost / self.total_weight() }
    }

    /// Each of a goal's bounds, for an output with so many classes.
    pub fn bounds(&self, goal: &Goal, classes: usize) -> Vec<BoundCheck> {
        /// Sums of weights are rounded.
        const SLACK: f64 = 1e-12;
        let scores = self.by_class(classes);
        let recalls = goal.min_recall.iter().map(|&ClassShare { class, share: wanted }| {
            let found = scores[usize::from(class)].sensitivity();
            BoundCheck { kind: "recall", class, wanted, found, met: found.map(|it| it.value >= wanted - SLACK) }
        });
        let rates = goal.max_rate.iter().map(|&ClassShare { class, share: wanted }| {
            let found = scores[usize::from(class)].rate();
            BoundCheck { kind: "rate", class, wanted, found, met: found.map(|it| it.value <= wanted + SLACK) }
        });
        recalls.chain(rates).collect()
    }

    /// A score for each of so many classes, by code.
    pub fn by_class(&self, classes: usize) -> Vec<ClassScore> {
        let mut scores = vec![ClassScore::default(); classes];
        for (&(label, answer), tally) in &self.counts {
            let (tally, score) = (tally.repeated(self.repeats), &mut scores[usize::from(label)]);
            score.rows += tally.rows;
            match answer {
                MISSING => score.unanswered[0] += tally,
                _ if answer == label => score.true_positives += tally,
                _ => score.false_negatives += tally,
            }
            if let Some(score) = scores.get_mut(usize::from(answer)).filter(|_| answer != label) {
                score.false_positives += tally;
            }
        }
        let [answered, unanswered] =
            [false, true].map(|none| self.tally_where(|_, answer| (answer == MISSING) == none));
        for score in &mut scores {
            let positives = score.true_positives + score.false_positives;
            (score.correct, score.answered) = (score.true_positives.rows, positives.rows);
            score.true_negatives = answered.without(positives + score.false_negatives);
            score.unanswered[1] = unanswered.without(score.unanswered[0]);
        }
        scores
    }
}

impl AddAssign<&Confusion> for Confusion {
    fn add_assign(&mut self, other: &Confusion) {
        other.counts.iter().for_each(|(&cell, &tally)| *self.counts.entry(cell).or_default() += tally);
    }
}

impl ClassScore {
    /// The share of this answer that is right, if it was ever given.
    pub fn precision(self) -> Option<f64> {
        self.ppv().map(|share| share.value)
    }

    /// The share of this class that is found, if it occurs.
    pub fn recall(self) -> Option<f64> {
        self.sensitivity().map(|share| share.value)
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(self) -> Option<f64> {
        let (hits, errors) = (2.0 * self.true_positives.weight, self.false_positives.weight + self.missed().weight);
        (self.rows + self.answered > 0).then(|| hits / (hits + errors))
    }

    fn missed(self) -> Tally {
        self.false_negatives + self.unanswered[0]
    }

    /// The recall, with its interval.
    pub fn sensitivity(self) -> Option<Estimate> {
        self.true_positives.share_beside(self.missed())
    }

    /// The share of the other classes' rows that got an answer other than this class.
    pub fn specificity(self) -> Option<Estimate> {
        self.true_negatives.share_beside(self.false_positives + self.unanswered[1])
    }

    /// The positive predictive value: the precision, with its interval.
    pub fn ppv(self) -> Option<Estimate> {
        self.true_positives.share_beside(self.false_positives)
    }

    /// The negative predictive value: of the rows that got another answer, the share that are of another class.
    pub fn npv(self) -> Option<Estimate> {
        self.true_negatives.share_beside(self.false_negatives)
    }

    /// The share of all rows that got this answer.
    pub fn rate(self) -> Option<Estimate> {
        (self.true_positives + self.false_positives)
            .share_beside(self.missed() + self.true_negatives + self.unanswered[1])
    }

    /// The share of all rows that have this class.
    pub fn prevalence(self) -> Option<Estimate> {
        (self.true_positives + self.missed())
            .share_beside(self.false_positives + self.true_negatives + self.unanswered[1])
    }
}
