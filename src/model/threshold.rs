//! A threshold as a user writes it, in place of a model's own way of choosing.

use super::expert::{Expert, Scorer};
use super::policy::{Policy, Threshold};
use crate::theory::schema::{Code, UnknownClass};

/// Why a threshold cannot be set.
#[derive(Debug, thiserror::Error)]
pub enum ThresholdError {
    /// The level is no probability.
    #[error("a threshold is a number above 0 and at most 1, such as `0.3`, or a class and one, such as `sick=0.3`")]
    BadLevel,
    /// No class is plainly the positive one. It holds a class to suggest, and the level.
    #[error("name the class that the threshold is for, as in `{0}={1}`")]
    NeedsClass(String, f32),
    /// The expert is a theory.
    #[error("a theory is certain of its answers, so no threshold would change one; train it first")]
    NoProbabilities,
    /// The output has no such class.
    #[error(transparent)]
    UnknownClass(#[from] UnknownClass),
}

impl Expert {
    /// The class that is given wherever its probability reaches a level, and that level. Two classes always have one.
    pub(crate) fn threshold(&self) -> Option<(Code, f64)> {
        let policy = self.policy();
        if let Some(threshold) = policy.threshold {
            return Some((threshold.class, threshold.level.into()));
        }
        let weights = match (self.schema().class_count(), &policy.class_weights[..]) {
            (2, &[first, second]) if !policy.adjusts_probabilities => [first, second].map(f64::from),
            (2, _) => [1.0; 2],
            _ => return None,
        };
        let negative = self.negative_class().unwrap_or(Code::from(weights[0] > weights[1]));
        Some((1 - negative, weights[usize::from(negative)] / (weights[0] + weights[1])))
    }

    /// The same model, but it gives one class wherever that has a probability of at least some level and the guarantees
    /// allow it, and elsewhere the likeliest of the others.
    ///
    /// `threshold` is `CLASS=LEVEL`. With two classes, a level alone is for true, or for the one that is not the default.
    pub fn with_threshold(&self, threshold: &str) -> Result<Expert, ThresholdError> {
        let (class, level) =
            threshold.rsplit_once('=').map_or((None, threshold), |(class, level)| (Some(class), level));
        let level =
            level.trim().parse().ok().filter(|&level| level > 0.0 && level <= 1.0).ok_or(ThresholdError::BadLevel)?;
        let class = match (class, &self.schema().classes()[..], self.negative_class()) {
            _ if matches!(self.scorer, Scorer::Rules(_)) => return Err(ThresholdError::NoProbabilities),
            (Some(name), ..) => self.schema().class_named(name.trim())?,
            (None, [_, _], Some(negative)) => 1 - negative,
            (None, classes, _) => {
                return Err(ThresholdError::NeedsClass(classes[classes.len() - 1].to_string(), level));
            }
        };
        // Steps that are part of the probabilities stay.
        let kept = if self.policy.adjusts_probabilities { self.policy.clone() } else { Policy::default() };
        Ok(self.clone().with_policy(Policy {
            threshold: Some(Threshold { class, level }),
            goal: self.policy.goal.clone(),
            ..kept
        }))
    }
}
