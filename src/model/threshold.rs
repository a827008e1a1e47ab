//! Turns probabilities into answers, for people to whom one kind of error costs more than another.

use ndarray::Array2;

use super::{Expert, most_probable};
use crate::schema::{Code, MISSING, UnknownClass};

/// Gives one class wherever its probability reaches a level, and elsewhere the likeliest of the others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    class: Code,
    level: f32,
}

#[derive(Debug, thiserror::Error)]
pub enum ThresholdError {
    #[error("a threshold is a number above 0 and at most 1, such as `0.3`, or a class and one, such as `sick=0.3`")]
    BadLevel,
    #[error("name the class that the threshold is for, as in `{0}={1}`")]
    NeedsClass(String, f32),
    #[error("a theory is certain of its answers, so no threshold would change one; train it first")]
    NoProbabilities,
    #[error(transparent)]
    UnknownClass(#[from] UnknownClass),
}

impl Threshold {
    /// Reads `CLASS=LEVEL`, or for two classes a level alone: that of true, or of the class that is not the default.
    pub fn parse(text: &str, expert: &Expert) -> Result<Threshold, ThresholdError> {
        let (class, level) = text.rsplit_once('=').map_or((None, text), |(class, level)| (Some(class), level));
        let level =
            level.trim().parse().ok().filter(|&level| level > 0.0 && level <= 1.0).ok_or(ThresholdError::BadLevel)?;
        let class = match (class, &expert.schema().classes()[..], expert.negative_class()) {
            (Some(name), ..) => expert.schema().class_named(name.trim())?,
            (None, [_, _], Some(negative)) => 1 - negative,
            (None, classes, _) => {
                return Err(ThresholdError::NeedsClass(classes[classes.len() - 1].to_string(), level));
            }
        };
        if matches!(expert, Expert::Rules(_)) {
            Err(ThresholdError::NoProbabilities)
        } else {
            Ok(Threshold { class, level })
        }
    }

    /// Each row's answer under a threshold, or without one its most probable class.
    pub fn answers(threshold: Option<Threshold>, probabilities: &Array2<f32>) -> Vec<Code> {
        let Some(Threshold { class, level }) = threshold else { return most_probable(probabilities) };
        let mut others = probabilities.clone();
        others.column_mut(class.into()).fill(0.0);
        let rows = most_probable(&others).into_iter().zip(probabilities.column(class.into()));
        rows.map(|(other, &own)| if own >= level || other == MISSING && own > 0.0 { class } else { other }).collect()
    }
}
