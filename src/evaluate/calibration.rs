//! Whether probabilities are frequencies: in bins, and by the logistic regression of the outcome on their logits.

use super::estimate::{Estimate, Tally};

/// The rows are cut into so many bins of equal weight, or fewer where probabilities are tied.
const BINS: f64 = 10.0;

/// A probability is taken to be at least so far from 0 and from 1.
pub(super) const MIN_PROBABILITY: f64 = 1e-7;

/// Logits closer than this are fitted as their mean, which bounds the work and moves no printed digit.
const RESOLUTION: f64 = 1.0 / 1024.0;

/// How well the probabilities of one class match how often it occurs.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    /// Tenths of the rows, from the lowest probabilities up.
    pub bins: Vec<CalibrationBin>,
    /// The mean probability.
    pub predicted: f64,
    /// The share of rows that have the class.
    pub observed: f64,
    /// Calibration-in-the-large: what must be added to every logit. Ideally 0; above it, probabilities are too low.
    /// Nothing, here or for the slope, if a class is absent or a probability of 0 or 1 is wrong.
    pub intercept: Option<Estimate>,
    /// What the logits must be multiplied by. Ideally 1; below it, probabilities are too extreme.
    /// Nothing if they are all equal, or separate the classes.
    pub slope: Option<Estimate>,
}

/// Rows with similar probabilities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CalibrationBin {
    /// How many there are.
    pub rows: usize,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that have the class.
    pub observed: Estimate,
}

/// Rows of one outcome with nearly one logit.
#[derive(Clone, Copy)]
struct Point {
    logit: f64,
    outcome: f64,
    weight: f64,
}

impl Calibration {
    /// From each probability in rising order, with its negative and its positive rows; and the sums of those.
    pub(super) fn new(levels: impl Iterator<Item = (f64, [Tally; 2])>, totals: [Tally; 2]) -> Calibration {
        let all = totals[0] + totals[1];
        let (mut bins, mut cells, mut below) = (Vec::new(), Vec::new(), 0.0);
        // A certain probability that is wrong has no likelihood under any line.
        let mut has_line = totals.iter().all(|side| side.rows > 0);
        for (probability, tallies) in levels {
            let weight = tallies[0].weight + tallies[1].weight;
            let (sum, bin): &mut (f64, [Tally; 2]) =
                last_with_key(&mut bins, (BINS * below / all.weight + 1e-9).floor());
            *sum += weight * probability;
            below += weight;
            let clamped = probability.clamp(MIN_PROBABILITY, 1.0 - MIN_PROBABILITY);
            has_line &= clamped == probability || tallies[usize::from(probability < 0.5)].rows == 0;
            let logit = (clamped / (1.0 - clamped)).ln();
            let cell: &mut [(f64, f64); 2] = last_with_key(&mut cells, (logit / RESOLUTION).floor());
            for side in 0..2 {
                bin[side] += tallies[side];
                cell[side] = (cell[side].0 + tallies[side].weight, cell[side].1 + tallies[side].weight * logit);
            }
        }
        let scale = all.effective_size() / all.weight;
        let sides = cells.iter().flat_map(|(_, cell)| [0.0, 1.0].into_iter().zip(*cell)).filter(|(_, it)| it.0 > 0.0);
        let points: Vec<Point> = sides
            .map(|(outcome, (weight, sum))| Point { logit: sum / weight, outcome, weight: weight * scale })
            .collect();
        let bin = |&(_, (sum, [negative, positive])): &(f64, (f64, [Tally; 2]))| {
            let both = negative + positive;
            Some(CalibrationBin {
                rows: both.rows,
                predicted: sum / both.weight,
                observed: positive.share_beside(negative)?,
            })
        };
        let observed = totals[1].weight / all.weight;
        Calibration {
            predicted: bins.iter().map(|(_, (sum, _))| sum).sum::<f64>() / all.weight,
            bins: bins.iter().filter_map(bin).collect(),
            observed,
            intercept: has_line.then(|| intercept(&points)),
            slope: (has_line && cells.len() > 1 && overlap(&points)).then(|| slope(&points, observed)).flatten(),
        }
    }
}

fn last_with_key<T: Default>(list: &mut Vec<(f64, T)>, key: f64) -> &mut T {
    if list.last().is_none_or(|last| last.0 != key) {
        list.push((key, T::default()));
    }
    let last = list.len() - 1;
    &mut list[last].1
}

/// Whether each outcome is somewhere above the other. If not, no finite slope fits best.
fn overlap(points: &[Point]) -> bool {
    let logits = |outcome: f64| points.iter().filter(move |it| it.outcome == outcome).map(|it| it.logit);
    let is_above = |upper, lower| logits(upper).fold(f64::MIN, f64::max) > logits(lower).fold(f64::MAX, f64::min);
    is_above(0.0, 1.0) && is_above(1.0, 0.0)
}

/// The log likelihood of a line through the logits, with its gradient and its information matrix.
#[derive(Default)]
struct Fit {
    log_likelihood: f64,
    gradient: [f64; 2],
    /// The sums of the variances times the logit's powers 0, 1 and 2.
    information: [f64; 3],
}

impl Fit {
    fn at(points: &[Point], [intercept, slope]: [f64; 2]) -> Fit {
        let mut fit = Fit::default();
        for &Point { logit, outcome, weight } in points {
            let line = intercept + slope * logit;
            let probability = 1.0 / (1.0 + (-line).exp());
            fit.log_likelihood += weight * (outcome * line - line.max(0.0) - (-line.abs()).exp().ln_1p());
            let (residual, variance) = (weight * (outcome - probability), weight * probability * (1.0 - probability));
            let ([g0, g1], [i0, i1, i2]) = (fit.gradient, fit.information);
            fit.gradient = [g0 + residual, g1 + residual * logit];
            fit.information = [i0 + variance, i1 + variance * logit, i2 + variance * logit * logit];
        }
        fit
    }
}

/// With the slope held at 1 the gradient falls as the intercept rises, so bisection finds its zero.
fn intercept(points: &[Point]) -> Estimate {
    let (mut value, mut step) = (0.0, 32.0f64);
    while step > 1e-9 {
        value += step.copysign(Fit::at(points, [value, 1.0]).gradient[0]);
        step /= 2.0;
    }
    Estimate::normal(value, 1.0 / Fit::at(points, [value, 1.0]).information[0])
}

/// Newton's method from a flat line, halving any step that lowers the likelihood.
fn slope(points: &[Point], prevalence: f64) -> Option<Estimate> {
    let mut line = [(prevalence / (1.0 - prevalence)).ln(), 0.0];
    for _ in 0..100 {
        let Fit { log_likelihood, gradient: [g0, g1], information: [i0, i1, i2] } = Fit::at(points, line);
        let determinant = i0 * i2 - i1 * i1;
        let step = [(i2 * g0 - i1 * g1) / determinant, (i0 * g1 - i1 * g0) / determinant];
        if step[0].abs() + step[1].abs() < 1e-7 {
            return (determinant > 0.0).then(|| Estimate::normal(line[1], i0 / determinant));
        }
        let mut shorter = (0..30).map(|halvings| [0, 1].map(|it| line[it] + step[it] * 0.5f64.powi(halvings)));
        // The likelihood is negative, and near its peak differs only by rounding.
        line = shorter.find(|&next| Fit::at(points, next).log_likelihood >= log_likelihood * (1.0 + 1e-12))?;
    }
    None
}
