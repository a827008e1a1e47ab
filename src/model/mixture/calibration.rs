//! Probabilities for an expert that is always certain, from how often each of its answers was right.

use ndarray::Array2;

use crate::model::probabilities::most_probable;
use crate::table::Examples;
use crate::theory::Theory;
use crate::theory::schema::Code;

/// Replaces each row by the table's row for its answer.
pub(crate) fn calibrate(probabilities: &Array2<f32>, table: &Array2<f32>) -> Array2<f32> {
    let answers = most_probable(probabilities);
    Array2::from_shape_fn(probabilities.dim(), |(row, class)| {
        table[[usize::from(answers[row]).min(table.nrows() - 1), class]]
    })
}

/// For each answer and then for no answer, the share of each class among its rows.
///
/// Each answer starts with one row that bears it out and one that is spread over the classes as `prior` is.
pub(crate) fn confusion_table(answers: &[Code], examples: &Examples, prior: &[f32]) -> Array2<f32> {
    normalised(counts(answers, examples, prior))
}

/// For each row, what that table would say of it if the row had been left out.
pub(crate) fn leave_one_out(answers: &[Code], examples: &Examples, prior: &[f32]) -> Array2<f32> {
    let (counts, mean, classes) = (counts(answers, examples, prior), examples.mean_weight(), prior.len());
    normalised(Array2::from_shape_fn((answers.len(), classes), |(row, class)| {
        let own = f64::from(usize::from(examples.labels[row]) == class) * examples.weight(row) / mean;
        (counts[[usize::from(answers[row]).min(classes), class]] - own as f32).max(prior[class])
    }))
}

fn counts(answers: &[Code], examples: &Examples, prior: &[f32]) -> Array2<f32> {
    let (classes, mean) = (prior.len(), examples.mean_weight());
    let mut table =
        Array2::from_shape_fn((classes + 1, classes), |(answer, class)| prior[class] + f32::from(answer == class));
    for (row, (&answer, &label)) in answers.iter().zip(&examples.labels).enumerate() {
        table[[usize::from(answer).min(classes), usize::from(label)]] += (examples.weight(row) / mean) as f32;
    }
    table
}

fn normalised(mut table: Array2<f32>) -> Array2<f32> {
    for mut row in table.rows_mut() {
        row /= row.sum();
    }
    table
}

/// The nearest table for two classes that keeps the directions of a theory's answers: each answer makes its own class no
/// less likely, and no answer lies between the two. If no table can, every row is the prior.
pub(crate) fn monotone_table(table: &Array2<f32>, theory: &Theory, prior: &[f32]) -> Array2<f32> {
    let [low, high, unknown] = [0, 1, 2].map(|answer| table[[answer, 1]]);
    let is_in_order = low <= high && theory.has_unknowns_in_order();
    let seconds = if is_in_order { [low, high, unknown.clamp(low, high)] } else { [prior[1]; 3] };
    Array2::from_shape_fn((3, 2), |(answer, class)| if class == 1 { seconds[answer] } else { 1.0 - seconds[answer] })
}
