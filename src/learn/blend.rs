//! Finds how much to trust each of several models, from how likely each found labels that it had not seen.

use ndarray::Array2;

use crate::evaluate::likelihoods;
use crate::table::Examples;

/// The gain in log likelihood for which the rows alone decide, whatever the models had to their credit.
const DECISIVE: f32 = 6.0;
/// What is then left of a credit: Jeffreys's prior.
const TOKEN_CREDIT: f32 = 0.5;

/// The best weights for these models' probabilities.
///
/// Each model starts with some rows to its credit (a Dirichlet prior), so that a few lucky rows cannot settle the matter.
pub(crate) fn blend(models: &[Array2<f32>], credits: &[f32], examples: &Examples) -> Vec<f32> {
    let (labels, mean) = (&examples.labels, examples.mean_weight());
    let row_weights = Vec::from_iter((0..examples.rows()).map(|row| (examples.weight(row) / mean) as f32));
    let likelihoods = Vec::from_iter(models.iter().map(|model| likelihoods(model, labels)));
    let (mut weights, log_likelihood) = blend_weights(&likelihoods, credits, &row_weights);
    if credits.iter().any(|&credit| credit > 1.0) {
        let even = Vec::from_iter(credits.iter().map(|credit| credit.min(TOKEN_CREDIT)));
        let (free, gained) = blend_weights(&likelihoods, &even, &row_weights);
        weights = if gained - log_likelihood > DECISIVE { free } else { weights };
    }
    weights
}

pub(crate) fn weighted_mean(models: &[Array2<f32>], weights: &[f32]) -> Array2<f32> {
    let mut mean = Array2::zeros(models[0].dim());
    models.iter().zip(weights).for_each(|(model, &weight)| mean.scaled_add(weight, model));
    mean
}

/// The most probable weights that sum to 1, by expectation-maximisation, and the log likelihood of the weighted mean.
///
/// Each list holds one model's probabilities of the rows' labels.
fn blend_weights(likelihoods: &[Vec<f32>], credits: &[f32], row_weights: &[f32]) -> (Vec<f32>, f32) {
    const ROUNDS: usize = 100;
    let mean = |weights: &[f32]| {
        let mut totals = vec![f32::MIN_POSITIVE; likelihoods[0].len()];
        for (weight, own) in weights.iter().zip(likelihoods) {
            totals.iter_mut().zip(own).for_each(|(total, likelihood)| *total += weight * likelihood);
        }
        totals
    };
    let mut weights = vec![1.0 / likelihoods.len() as f32; likelihoods.len()];
    for _ in 0..ROUNDS {
        let totals = Vec::from_iter(mean(&weights).iter().zip(row_weights).map(|(total, weight)| total / weight));
        let rows = |((weight, own), credit): ((&f32, &Vec<f32>), &f32)| {
            credit + own.iter().zip(&totals).map(|(likelihood, total)| weight * likelihood / total).sum::<f32>()
        };
        let rows: Vec<f32> = weights.iter().zip(likelihoods).zip(credits).map(rows).collect();
        let total: f32 = rows.iter().sum();
        weights = rows.iter().map(|rows| rows / total).collect();
    }
    let log_likelihood = mean(&weights).iter().zip(row_weights).map(|(mean, weight)| weight * mean.ln()).sum();
    (weights, log_likelihood)
}

#[cfg(test)]
mod tests {
    #[test]
    fn weights_follow_the_share_of_rows_that_each_model_explains() {
        let first: Vec<f32> = (0..1000).map(|row| f32::from(row < 750)).collect();
        let second = first.iter().map(|likelihood| 1.0 - likelihood).collect();
        let (weights, _) = super::blend_weights(&[first, second], &[1.0; 2], &[1.0; 1000]);
        assert!((weights[0] - 0.75).abs() < 0.01 && (weights[1] - 0.25).abs() < 0.01, "{weights:?}");
    }
}
