//! Logistic regression of soft targets on a few conditions. Rows that meet the same conditions are taken together.

use std::ops::AddAssign;

use ndarray::{Array1, Array2, Axis};

use crate::model::symbolic::RowSet;
use crate::table::Table;

const MAX_STEPS: usize = 30;
/// Keeps the Hessian invertible.
const RIDGE: f64 = 1e-6;

/// The weight of some rows, and the part of it that has the class.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mass {
    pub weight: f64,
    pub positive: f64,
}

impl AddAssign for Mass {
    fn add_assign(&mut self, other: Mass) {
        (self.weight, self.positive) = (self.weight + other.weight, self.positive + other.positive);
    }
}

impl Mass {
    /// The log loss of giving these rows those log-odds.
    pub fn loss(self, logit: f64) -> f64 {
        self.weight * (logit.max(0.0) + (-logit.abs()).exp().ln_1p()) - self.positive * logit
    }

    pub fn logit(self) -> f64 {
        (self.positive / (self.weight - self.positive)).ln()
    }
}

pub(super) fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// Rows, and the probability that the score should give each. None is 0 or 1.
pub(super) struct Targets {
    pub table: Table,
    pub rows: Vec<Mass>,
}

impl Targets {
    pub fn sum(&self, rows: impl Iterator<Item = usize>) -> Mass {
        let mut sum = Mass::default();
        rows.for_each(|row| sum += self.rows[row]);
        sum
    }

    pub fn mean(&self) -> f64 {
        let all = self.sum(0..self.rows.len());
        all.positive / all.weight
    }

    pub fn mean_on(&self, rows: &RowSet) -> f64 {
        let some = self.sum(rows.iter());
        some.positive / some.weight
    }
}

/// The covariate patterns of some conditions: the combinations of them that occur.
pub(super) struct Patterns {
    /// Each row's pattern.
    pub of_row: Vec<usize>,
    pub masses: Vec<Mass>,
    /// For each pattern, 1 and then whether each condition holds.
    pub design: Array2<f64>,
}

impl Patterns {
    pub fn of(conditions: &[&RowSet], targets: &Targets) -> Patterns {
        let mut of_row = vec![0; targets.rows.len()];
        for (bit, rows) in conditions.iter().enumerate() {
            rows.iter().for_each(|row| of_row[row] |= 1 << bit);
        }
        let (mut indices, mut patterns, mut masses) = (vec![None; 1 << conditions.len()], Vec::new(), Vec::new());
        for (pattern, &mass) in of_row.iter_mut().zip(&targets.rows) {
            *pattern = *indices[*pattern].get_or_insert_with(|| {
                patterns.push(*pattern << 1 | 1);
                masses.push(Mass::default());
                patterns.len() - 1
            });
            masses[*pattern] += mass;
        }
        let shape = (patterns.len(), 1 + conditions.len());
        Patterns {
            of_row,
            masses,
            design: Array2::from_shape_fn(shape, |(row, bit)| (patterns[row] >> bit & 1) as f64),
        }
    }
}

/// A regression at its least loss.
pub(super) struct Fit {
    /// One for each column of the design.
    pub coefficients: Array1<f64>,
    pub loss: f64,
    /// One for each row of the design.
    pub probabilities: Array1<f64>,
    pub inverse_hessian: Array2<f64>,
}

impl Fit {
    /// By Newton's method. The design's first column is all 1.
    pub fn of(design: &Array2<f64>, masses: &[Mass]) -> Fit {
        let loss_at = |coefficients: &Array1<f64>| -> f64 {
            design.dot(coefficients).iter().zip(masses).map(|(&logit, mass)| mass.loss(logit)).sum()
        };
        let (weights, positives): (Array1<f64>, Array1<f64>) =
            (masses.iter().map(|it| it.weight).collect(), masses.iter().map(|it| it.positive).collect());
        let mut coefficients = Array1::zeros(design.ncols());
        coefficients[0] = Mass { weight: weights.sum(), positive: positives.sum() }.logit();
        let (mut loss, mut steps) = (loss_at(&coefficients), 0..MAX_STEPS);
        loop {
            let probabilities = design.dot(&coefficients).mapv(sigmoid);
            let curvatures = (&weights * probabilities.mapv(|p| p * (1.0 - p))).insert_axis(Axis(1));
            let inverse_hessian =
                inverse(design.t().dot(&(design * &curvatures)) + RIDGE * Array2::eye(design.ncols()));
            let gradient = design.t().dot(&(&positives - &weights * &probabilities));
            let step = inverse_hessian.dot(&gradient);
            let is_far = step.dot(&gradient) > 1e-8 * loss && steps.next().is_some();
            let trials = (0..20).take_while(|_| is_far).map(|halvings| &coefficients + &step * 0.5f64.powi(halvings));
            match trials.map(|trial| (loss_at(&trial), trial)).find(|trial| trial.0 < loss) {
                Some(better) => (loss, coefficients) = better,
                None => return Fit { coefficients, loss, probabilities, inverse_hessian },
            }
        }
    }

    /// Of the targets on one number for each pattern.
    pub fn on_totals(totals: &Array1<f64>, masses: &[Mass]) -> Fit {
        let least = totals.fold(0.0, |least, &total| total.min(least));
        let mut by_total =
            vec![Mass::default(); 1 + totals.fold(0.0, |most, &total| (total - least).max(most)) as usize];
        totals.iter().zip(masses).for_each(|(total, &mass)| by_total[(total - least) as usize] += mass);
        let design = Array2::from_shape_fn((by_total.len(), 2), |(row, column)| [1.0, least + row as f64][column]);
        Fit::of(&design, &by_total)
    }
}

/// Of a positive definite matrix, by Gauss-Jordan elimination in place.
fn inverse(mut matrix: Array2<f64>) -> Array2<f64> {
    for pivot in 0..matrix.nrows() {
        let divisor = std::mem::replace(&mut matrix[[pivot, pivot]], 1.0);
        let scaled = &matrix.row(pivot) / divisor;
        for mut row in matrix.rows_mut() {
            let factor = std::mem::take(&mut row[pivot]);
            row.scaled_add(-factor, &scaled);
        }
        matrix.row_mut(pivot).assign(&scaled);
    }
    matrix
}
