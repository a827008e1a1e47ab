//! Logistic or softmax regression with a Gaussian prior, averaged over how wide that prior is.
//!
//! Each width's most probable weights are found by L-BFGS, and count in proportion to their evidence (the marginal
//! likelihood, by Laplace's approximation). So no rows are spent on choosing a penalty.

use std::ops::RangeInclusive;

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};

use super::curvature::{Curvature, Gram};
use super::likelihood::{Likelihood, Totals};
use crate::theory::schema::Code;

/// The prior variances that are tried, in turn.
const VARIANCES: [f64; 7] = [0.25, 0.5, 1.0, 2.5, 8.0, 30.0, 200.0];

/// A prior whose log evidence is this far below the best counts for nothing, and no wider one is tried.
const HOPELESS: f64 = 4.0;

/// A search ends when it expects to gain less than this in log posterior.
const TOLERANCE: f64 = 0.005;
/// It takes at most so many steps: as many as need this many multiplications, which matters with hundreds of classes.
const MAX_STEPS: RangeInclusive<usize> = 5..=60;
const MAX_PRODUCTS: usize = 150_000_000;
const REMEMBERED_STEPS: usize = 6;

pub(super) struct Regression {
    likelihood: Likelihood,
    gram: Gram,
    /// The number of basis functions, and of logits.
    size: (usize, usize),
}

pub(super) struct Posterior {
    /// A row for each basis function, and a column for each logit.
    pub mean: Array2<f32>,
    /// Up to a constant.
    pub log_evidence: f64,
    variance: f64,
    curvature: f64,
    gram: Gram,
}

impl Posterior {
    /// The covariance of one logit's weights, times these columns.
    pub fn covariance_times(&self, columns: ArrayView2<f32>) -> Array2<f32> {
        self.gram.curvature(self.variance * self.curvature).solve(columns) * self.variance as f32
    }
}

/// Some weights, and the negative log posterior there.
struct Point {
    weights: Array2<f32>,
    loss: f64,
    gradient: Array2<f32>,
    /// The mean over the rows of the log likelihood's curvature along one logit.
    curvature: f64,
    /// A mean of the same that is nearer to the geometric one, as their unevenness makes the determinant smaller.
    typical_curvature: f64,
}

/// Each hypothesis's share of belief, from its log-odds. One with next to none gets none.
pub(super) fn shares(log_odds: &[f64]) -> Vec<f64> {
    let best = log_odds.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let odds = log_odds.iter().map(|own| if best - own > HOPELESS { 0.0 } else { (own - best).exp() });
    odds.clone().map(|own| own / odds.clone().sum::<f64>()).collect()
}

fn inner(left: &Array2<f32>, right: &Array2<f32>) -> f64 {
    Zip::from(left).and(right).fold(0.0, |sum, &left, &right| sum + f64::from(left) * f64::from(right))
}

impl Regression {
    /// `design` has a column for each basis function. `offsets` has the logits under the prior mean: a column for each
    /// class, or one for the second of two. The rows' weights have a mean of 1.
    pub fn new(mut design: Array2<f32>, offsets: &Array2<f32>, labels: &[Code], weights: &Array1<f32>) -> Regression {
        let (likelihood, size) =
            (Likelihood::new(&design, offsets, labels, weights), (design.ncols(), offsets.ncols()));
        design *= &weights.mapv(f32::sqrt).insert_axis(Axis(1));
        Regression { likelihood, gram: Gram::of(design), size }
    }

    pub fn fit(self) -> Posterior {
        let (gram, free_logits) = (&self.gram, (self.size.1 - 1).max(1) as f64);
        let mut weights = Array2::zeros(self.size);
        let (mut log_evidences, mut points) = (Vec::new(), Vec::new());
        for variance in VARIANCES {
            let start = self.at(weights, variance);
            let curvature = gram.curvature(variance * start.curvature);
            let point = self.minimise(start, variance, &curvature);
            let log_determinant = gram.curvature(variance * point.typical_curvature).log_determinant();
            let log_evidence = -point.loss - 0.5 * free_logits * log_determinant;
            weights = point.weights.clone();
            log_evidences.push(log_evidence);
            points.push(point);
            if log_evidences.iter().any(|other| other - log_evidence > HOPELESS) {
                break;
            }
        }
        let (mut mean, mut log_variance, mut curvature, mut log_evidence) =
            (Array2::zeros(weights.dim()), 0.0, 0.0, 0.0);
        for (index, share) in shares(&log_evidences).into_iter().enumerate().filter(|own| own.1 > 0.0) {
            mean.scaled_add(share as f32, &points[index].weights);
            log_variance += share * VARIANCES[index].ln();
            curvature += share * points[index].curvature;
            log_evidence += share * (log_evidences[index] - share.ln());
        }
        Posterior { mean, log_evidence, variance: log_variance.exp(), curvature, gram: self.gram }
    }

    fn at(&self, weights: Array2<f32>, variance: f64) -> Point {
        let Totals { loss, gradient, curvature, powers } = self.likelihood.at(&weights);
        let logits = self.size.1;
        let (cells, per_free_logit) =
            ((self.likelihood.rows * logits) as f64, logits as f64 / (logits - 1).max(1) as f64);
        Point {
            loss: loss + 0.5 * inner(&weights, &weights) / variance,
            gradient: gradient + &weights / variance as f32,
            curvature: curvature / cells * per_free_logit,
            typical_curvature: (powers / cells).powf(8.0 / 5.0) * per_free_logit,
            weights,
        }
    }

    /// L-BFGS, whose first guess at the Hessian is `curvature / variance`.
    fn minimise(&self, mut point: Point, variance: f64, curvature: &Curvature) -> Point {
        let mut history: Vec<(Array2<f32>, Array2<f32>)> = Vec::new();
        let affordable = MAX_PRODUCTS / (self.likelihood.rows * point.weights.len()).max(1);
        for _ in 0..affordable.clamp(*MAX_STEPS.start(), *MAX_STEPS.end()) {
            crate::interrupt::checkpoint();
            let (mut direction, mut shares) = (point.gradient.clone(), Vec::new());
            for (step, change) in history.iter().rev().take(REMEMBERED_STEPS) {
                let share = inner(step, &direction) / inner(step, change);
                direction.scaled_add(-share as f32, change);
                shares.push((share, step, change));
            }
            direction = curvature.solve(direction.view()) * variance as f32;
            for (share, step, change) in shares.into_iter().rev() {
                let correction = share - inner(change, &direction) / inner(step, change);
                direction.scaled_add(correction as f32, step);
            }
            if inner(&direction, &point.gradient) < TOLERANCE {
                break;
            }
            let mut tries =
                (0..12).map(|halvings| self.at(&point.weights - &direction * 0.5f32.powi(halvings), variance));
            let Some(next) = tries.find(|next| next.loss < point.loss) else { break };
            let (step, change) = (&next.weights - &point.weights, &next.gradient - &point.gradient);
            history.extend((inner(&step, &change) > 0.0).then_some((step, change)));
            point = next;
        }
        point
    }
}
