//! How each of a mixture's experts does alone, and how much of the work it is given.

use std::ops::AddAssign;

use super::Confusion;
use crate::model::{Expert, most_probable};
use crate::schema::{Code, MISSING};
use crate::table::Examples;

/// An expert's score on some rows, with that of each expert inside it.
#[derive(Clone, Debug, Default)]
pub struct Scorecard {
    pub confusion: Confusion,
    /// Empty unless the expert is a mixture.
    pub members: Vec<MemberScore>,
    /// The rows on which at least one member is right: the most that choosing between them could get.
    pub reachable: usize,
}

#[derive(Clone, Debug, Default)]
pub struct MemberScore {
    pub confusion: Confusion,
    /// The rows that it answered for the mixture.
    pub routed: usize,
}

impl Scorecard {
    pub fn new(expert: &Expert, Examples { table, labels, .. }: &Examples) -> Scorecard {
        let Expert::Mixture(mixture) = expert else {
            return Scorecard { confusion: Confusion::new(labels, &expert.answers(table)), ..Scorecard::default() };
        };
        let consultation = mixture.consult(table);
        let routes = consultation.routes();
        let answers: Vec<Vec<Code>> = consultation.opinions.iter().map(most_probable).collect();
        let members = answers.iter().enumerate().map(|(member, own)| MemberScore {
            confusion: Confusion::new(labels, own),
            routed: routes.iter().filter(|&&route| route == Some(member)).count(),
        });
        Scorecard {
            confusion: Confusion::new(labels, &most_probable(&consultation.probabilities)),
            members: members.collect(),
            reachable: (0..labels.len()).filter(|&row| answers.iter().any(|own| own[row] == labels[row])).count(),
        }
    }
}

impl AddAssign<&Scorecard> for Scorecard {
    fn add_assign(&mut self, other: &Scorecard) {
        self.confusion += &other.confusion;
        self.reachable += other.reachable;
        self.members.resize(other.members.len(), MemberScore::default());
        for (own, other) in self.members.iter_mut().zip(&other.members) {
            own.confusion += &other.confusion;
            own.routed += other.routed;
        }
    }
}

/// Which way an expert's wrong answers lean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Temperament {
    /// Nine in ten of them, or more, are the negative class.
    Pessimistic,
    /// Nine in ten of them, or more, are on rows of the negative class.
    Optimistic,
    Mixed,
    Faultless,
}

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
