//! Finds how much to trust each of several models, from how likely each found labels that it had not seen.

use ndarray::Array2;

use crate::evaluate::likelihoods;
use crate::table::Examples;

/// The best weights for these models' probabilities, and their mean under those weights.
pub(crate) fn blend(models: &[Array2<f32>], examples: &Examples) -> (Vec<f32>, Array2<f32>) {
    let (labels, mean) = (&examples.labels, examples.mean_weight());
    let row_weights = Vec::from_iter((0..examples.rows()).map(|row| (examples.weight(row) / mean) as f32));
    let weights =
        blend_weights(&models.iter().map(|model| likelihoods(model, labels)).collect::<Vec<_>>(), &row_weights);
    let mut mean = Array2::zeros(models[0].dim());
    models.iter().zip(&weights).for_each(|(model, &weight)| mean.scaled_add(weight, model));
    (weights, mean)
}

/// Weights that sum to 1 and maximise the likelihood of the weighted mean, by expectation-maximisation.
///
/// Each list holds one model's probabilities of the rows' labels.
fn blend_weights(likelihoods: &[Vec<f32>], row_weights: &[f32]) -> Vec<f32> {
    const ROUNDS: usize = 100;
    let mut weights = vec![1.0 / likelihoods.len() as f32; likelihoods.len()];
    for _ in 0..ROUNDS {
        let mut totals = vec![f32::MIN_POSITIVE; likelihoods[0].len()];
        for (weight, own) in weights.iter().zip(likelihoods) {
            totals.iter_mut().zip(own).for_each(|(total, likelihood)| *total += weight * likelihood);
        }
        totals.iter_mut().zip(row_weights).for_each(|(total, weight)| *total /= weight);
        // Each model starts with one row to its credit, so that a few lucky rows cannot shut it out.
        let credit = |(weight, own): (&f32, &Vec<f32>)| {
            1.0 + own.iter().zip(&totals).map(|(likelihood, total)| weight * likelihood / total).sum::<f32>()
        };
        let credits: Vec<f32> = weights.iter().zip(likelihoods).map(credit).collect();
        let total: f32 = credits.iter().sum();
        weights = credits.iter().map(|credit| credit / total).collect();
    }
    weights
}

#[cfg(test)]
mod tests {
    #[test]
    fn weights_follow_the_share_of_rows_that_each_model_explains() {
        let first: Vec<f32> = (0..1000).map(|row| f32::from(row < 750)).collect();
        let second = first.iter().map(|likelihood| 1.0 - likelihood).collect();
        let weights = super::blend_weights(&[first, second], &[1.0; 1000]);
        assert!((weights[0] - 0.75).abs() < 0.01 && (weights[1] - 0.25).abs() < 0.01, "{weights:?}");
    }
}
