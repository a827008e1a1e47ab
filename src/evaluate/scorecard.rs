//! An expert's whole score: its answers, its probabilities, and how each expert inside it does alone.

use std::ops::AddAssign;

use ndarray::Array2;

use super::calibration::MIN_PROBABILITY;
use super::confusion::Confusion;
use super::ranking::{Ranking, ScoredRows};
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
    /// The weighted sums of the log loss and the Brier score. A theory has no probabilities, and so none.
    losses: Option<[f64; 2]>,
    /// For two classes, the second one's probability on each row.
    probabilities: ScoredRows<f32>,
    /// A number that is judged as a ranking, on the rows where it is known.
    risk_scores: ScoredRows<f64>,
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
        if expert.is_theory() {
            return Scorecard {
                confusion: Confusion::of(&bound, &expert.answers(&bound.table)),
                ..Scorecard::default()
            };
        }
        match expert.breakdown(&bound.table) {
            Some(breakdown) => Scorecard::of_breakdown(&bound, &breakdown),
            None => Scorecard::of_prediction(&bound, &expert.predict(&bound.table)),
        }
    }

    fn of_prediction(examples: &Examples, prediction: &Prediction) -> Scorecard {
        Scorecard::weighted(examples, &prediction.probabilities, &prediction.answers)
    }

    pub(crate) fn of_breakdown(examples: &Examples, breakdown: &Breakdown) -> Scorecard {
        let (labels, routes, answers) = (&examples.labels, breakdown.routes(), &breakdown.member_answers);
        let members = answers.iter().enumerate().map(|(member, answers)| MemberScore {
            confusion: Confusion::of(examples, answers),
            routed: routes.iter().filter(|&&route| route == Some(member)).count(),
        });
        Scorecard {
            members: members.collect(),
            reachable: (0..labels.len())
                .filter(|&row| answers.iter().any(|answers| answers[row] == labels[row]))
                .count(),
            ..Scorecard::of_prediction(examples, &breakdown.prediction)
        }
    }

    /// Of probabilities and answers for rows of equal weight.
    pub fn of_probabilities(labels: &[Code], probabilities: &Array2<f32>, answers: &[Code]) -> Scorecard {
        Scorecard::of_rows(labels, None, probabilities, answers)
    }

    /// Of probabilities and answers for these rows, by their weights.
    pub fn weighted(examples: &Examples, probabilities: &Array2<f32>, answers: &[Code]) -> Scorecard {
        Scorecard::of_rows(&examples.labels, examples.weights.as_deref(), probabilities, answers)
    }

    fn of_rows(labels: &[Code], weights: Option<&[f64]>, probabilities: &Array2<f32>, answers: &[Code]) -> Scorecard {
        let mut card = Scorecard { confusion: Confusion::weighted(labels, answers, weights), ..Scorecard::default() };
        let (mut log_loss, mut brier) = (0.0, 0.0);
        for (row, (&label, of_row)) in labels.iter().zip(probabilities.rows()).enumerate() {
            let (weight, likelihood) = (weights.map(|weights| weights[row]), of_row[usize::from(label)]);
            let mut squared_error = (1.0 - f64::from(likelihood)).powi(2);
            if of_row.len() == 2 {
                card.probabilities.push(label, of_row[1], weight);
            } else {
                squared_error +=
                    of_row.fold(0.0, |sum, &it| sum + f64::from(it).powi(2)) - f64::from(likelihood).powi(2);
            }
            // A certain answer that is wrong costs 16, and not infinity.
            log_loss -= weight.unwrap_or(1.0) * f64::from(likelihood.max(MIN_PROBABILITY as f32).ln());
            brier += weight.unwrap_or(1.0) * squared_error;
        }
        Scorecard { losses: Some([log_loss, brier]), ..card }
    }

    /// Adds a number for each row of two classes, which is NaN where it is unknown.
    pub(super) fn with_risk_scores(mut self, examples: &Examples, scores: &[f64]) -> Scorecard {
        for (row, &score) in scores.iter().enumerate().filter(|(_, score)| !score.is_nan()) {
            self.risk_scores.push(examples.labels[row], score, examples.weights.as_ref().map(|weights| weights[row]));
        }
        self
    }

    fn mean_losses(&self) -> Option<[f64; 2]> {
        Some(self.losses?.map(|sum| sum / self.confusion.total_weight().max(f64::MIN_POSITIVE)))
    }

    /// The mean of `−ln p` over the labels.
    pub fn log_loss(&self) -> Option<f64> {
        Some(self.mean_losses()?[0])
    }

    /// The mean squared error of the probabilities: of one class's if there are two, and otherwise summed over all.
    pub fn brier(&self) -> Option<f64> {
        Some(self.mean_losses()?[1])
    }

    /// For two classes that both occur, the chance that a row of one outranks a row of the other, with ties as half.
    pub fn auc(&self) -> Option<f64> {
        Some(self.ranking(1)?.auc()?.value)
    }

    /// The rows in the order of their probability of one of two classes. Each call sorts them.
    pub fn ranking(&self, positive: Code) -> Option<Ranking> {
        let probability = |second: f64| if positive == 1 { second } else { 1.0 - second };
        self.probabilities.ranking(positive, probability, self.confusion.repeats)
    }

    /// The rows in the order of the [`RiskScore`](super::RiskScore), if one was judged.
    pub fn risk_ranking(&self, positive: Code) -> Option<Ranking> {
        self.risk_scores.ranking(positive, |score| score, self.confusion.repeats)
    }

    /// The rows on which that score is known.
    pub fn risk_scored_rows(&self) -> usize {
        self.risk_scores.rows()
    }
}

/// Of two classes, the one to detect: true, the one that is not the default, or else the rarer in these rows.
pub fn positive_class(expert: &Expert, confusion: &Confusion) -> Option<Code> {
    (expert.schema().class_count() == 2)
        .then(|| 1 - expert.negative_class().unwrap_or_else(|| confusion.commonest(2).0))
}

impl AddAssign<&Scorecard> for Scorecard {
    fn add_assign(&mut self, other: &Scorecard) {
        self.confusion += &other.confusion;
        self.reachable += other.reachable;
        let [log_loss, brier] = self.losses.unwrap_or_default();
        self.losses = other.losses.map(|more| [log_loss + more[0], brier + more[1]]);
        self.probabilities += &other.probabilities;
        self.risk_scores += &other.risk_scores;
        self.members.resize(other.members.len(), MemberScore::default());
        for (member, other) in self.members.iter_mut().zip(&other.members) {
            member.confusion += &other.confusion;
            member.routed += other.routed;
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
