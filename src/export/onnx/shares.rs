//! Operations on probabilities, which have a line for each class and are all 0 on a row without an answer.

use super::builder::Tensor;

/// Scaled to a sum of 1 on each row, or left at 0.
pub(super) fn normalised(shares: Tensor) -> Tensor {
    shares / shares.sum_of_lines().binary("Max", f64::from(f32::MIN_POSITIVE))
}

/// A line that is 1 on the rows that have an answer.
pub(super) fn answered(probabilities: Tensor) -> Tensor {
    probabilities.sum_of_lines().indicate("Greater", 0.0)
}

pub(super) fn most_probable(probabilities: Tensor, classes: usize) -> Tensor {
    probabilities.first_largest().one_hot(classes) * answered(probabilities)
}
