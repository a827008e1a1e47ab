//! Between answers and probabilities. A matrix of probabilities has a row for each row of a table and a column for each
//! class, and a row without an answer is all zeros.

use ndarray::{Array2, ArrayView1};

use crate::theory::schema::{Code, MISSING};

/// Each row's most probable class: the first of equals, and [`MISSING`] for a row of zeros.
pub fn most_probable(probabilities: &Array2<f32>) -> Vec<Code> {
    let best = |row: ArrayView1<f32>| {
        let better =
            |best: (Code, f32), (class, &probability)| if probability > best.1 { (class, probability) } else { best };
        (0..).zip(&row).fold((MISSING, 0.0), better).0
    };
    probabilities.rows().into_iter().map(best).collect()
}

/// Certainty of each answer.
pub(super) fn one_hot(answers: &[Code], classes: usize) -> Array2<f32> {
    Array2::from_shape_fn((answers.len(), classes), |(row, class)| f32::from(usize::from(answers[row]) == class))
}

/// The probabilities, with the prior on each row that has none.
pub(crate) fn or_prior(mut probabilities: Array2<f32>, prior: &[f32]) -> Array2<f32> {
    for mut row in probabilities.rows_mut().into_iter().filter(|row| row.iter().all(|&cell| cell == 0.0)) {
        row.iter_mut().zip(prior).for_each(|(probability, &prior)| *probability = prior);
    }
    probabilities
}
