//! An expert's whole score: its answers, its probabilities, and how each expert inside it does alone.

use std::ops::AddAssign;

use ndarray::Array2;
use rayon::prelude::*;

use super::Confusion;
use crate::model::{Breakdown, Expert, Prediction};
use crate::table::Examples;
use crate::theory::schema::{Code, MISSING};

/// An expert's score on some rows, with that of each expert inside it.
#[derive(Clone, Debug, Default)]
pub struct Scorecard {
    /// Its answers against the labels.
    pub confusion: Confusion,
    /// Empty unless the expert is a mixture.
    pub members: Vec<MemberScore>,
    /// The rows on which at least one member is right: the most that choosing between them could get.
    pub reachable: usize,
    /// The sum of `−ln p` over the labels. A theory has no probabilities, and so none.
    total_loss: Option<f64>,
    /// For each of two classes, the second class's probability on its rows.
    scores: [Vec<f32>; 2],
}

/// The score of one expert in a mixture.
#[derive(Clone, Debug, Default)]
pub struct MemberScore {
    /// Its own answers against the labels.
    pub confusion: Confusion,
    /// The rows that it answered for the mixture.
    pub routed: usize,
}

impl Scorecard {
    /// Scores the expert. Where the examples cannot be [bound](Examples::bind) to it, no row has an answer.
    pub fn new(expert: &Expert, examples: &Examples) -> Scorecard {
        let Ok(bound) = examples.bind(expert.schema()) else {
            let last = (expert.schema().class_count() - 1) as Code;
            let labels = Vec::from_iter(examples.labels.iter().map(|&label| label.min(last)));
            return Scorecard {
                confusion: Confusion::new(&labels, &vec![MISSING; labels.len()]),
                ..Scorecard::default()
            };
        };
        let Examples { table, labels, .. } = &*bound;
        if expert.is_theory() {
            return Scorecard { confusion: Confusion::new(labels, &expert.answers(table)), ..Scorecard::default() };
        }
        match expert.breakdown(table) {
            Some(breakdown) => Scorecard::of_breakdown(labels, &breakdown),
            None => Scorecard::of_prediction(labels, &expert.predict(table)),
        }
    }

    fn of_prediction(labels: &[Code], prediction: &Prediction) -> Scorecard {
        Scorecard::of_probabilities(labels, &prediction.probabilities, &prediction.answers)
    }

    pub(crate) fn of_breakdown(labels: &[Code], breakdown: &Breakdown) -> Scorecard {
        let (routes, answers) = (breakdown.routes(), &breakdown.member_answers);
        let members = answers.iter().enumerate().map(|(member, own)| MemberScore {
            confusion: Confusion::new(labels, own),
            routed: routes.iter().filter(|&&route| route == Some(member)).count(),
        });
        Scorecard {
            members: members.collect(),
            reachable: (0..labels.len()).filter(|&row| answers.iter().any(|own| own[row] == labels[row])).count(),
            ..Scorecard::of_prediction(labels, &breakdown.prediction)
        }
    }

    #[doc(hidden)]
    pub fn of_probabilities(labels: &[Code], probabilities: &Array2<f32>, answers: &[Code]) -> Scorecard {
        /// A certain answer that is wrong costs 16, and not infinity.
        const LEAST: f32 = 1e-7;
        let mut card = Scorecard { confusion: Confusion::new(labels, answers), ..Scorecard::default() };
        card.total_loss =
            Some(likelihoods(probabilities, labels).iter().map(|own| -f64::from(own.max(LEAST).ln())).sum());
        for (row, &label) in labels.iter().enumerate().filter(|_| probabilities.ncols() == 2) {
            card.scores[usize::from(label)].push(probabilities[[row, 1]]);
        }
        card
    }

    /// The mean of `−ln p` over the labels.
    pub fn log_loss(&self) -> Option<f64> {
        Some(self.total_loss? / self.confusion.rows().max(1) as f64)
    }

    /// For two classes that both occur, the chance that a row of one outranks a row of the other, with ties as half.
    pub fn auc(&self) -> Option<f64> {
        let [lows, highs] = self.scores.clone().map(|mut scores| {
            scores.par_sort_unstable_by(f32::total_cmp);
            scores
        });
        let beaten = |high: &f32| lows.partition_point(|low| low < high) + lows.partition_point(|low| low <= high);
        let pairs = 2.0 * lows.len() as f64 * highs.len() as f64;
        (pairs > 0.0).then(|| highs.iter().map(|high| beaten(high) as f64).sum::<f64>() / pairs)
    }
}

impl AddAssign<&Scorecard> for Scorecard {
    fn add_assign(&mut self, other: &Scorecard) {
        self.confusion += &other.confusion;
        self.reachable += other.reachable;
        self.total_loss = other.total_loss.map(|own| own + self.total_loss.unwrap_or(0.0));
        self.scores.iter_mut().zip(&other.scores).for_each(|(own, other)| own.extend(other));
        self.members.resize(other.members.len(), MemberScore::default());
        for (own, other) in self.members.iter_mut().zip(&other.members) {
            own.confusion += &other.confusion;
            own.routed += other.routed;
        }
    }
}

/// Which way an expert's wrong answers lean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Temperament {
    /// Nine in ten of them, or more, are the negative class.
    Pessimistic,
    /// Nine in ten of them, or more, are on rows of the negative class.
    Optimistic,
    Mixed,
    Faultless,
}

#[doc(hidden)]
impl Temperament {
    pub fn of(confusion: &Confusion, negative: Option<Code>) -> Temperament {
        let wrong_where = |leans: &dyn Fn(Code, Code) -> bool| {
            confusion.count_where(|label, answer| answer != label && answer != MISSING && leans(label, answer))
        };
        let wrong = wrong_where(&|_, _| true);
        match wrong {
            0 => Temperament::Faultless,
            _ if 10 * wrong_where(&|_, answer| Some(answer) == negative) >= 9 * wrong => Temperament::Pessimistic,
            _ if 10 * wrong_where(&|label, _| Some(label) == negative) >= 9 * wrong => Temperament::Optimistic,
            _ => Temperament::Mixed,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Temperament::Pessimistic => "pessimistic",
            Temperament::Optimistic => "optimistic",
            Temperament::Mixed => "mixed",
            Temperament::Faultless => "never wrong",
        }
    }
}

/// The probability that each row gives its label.
pub(crate) fn likelihoods(probabilities: &Array2<f32>, labels: &[Code]) -> Vec<f32> {
    labels.iter().enumerate().map(|(row, &label)| probabilities[[row, usize::from(label)]]).collect()
}
