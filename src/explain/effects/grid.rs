//! The values of a number at which a model's response is measured.

use crate::model::{Distribution, rounded};

/// Each interval between two quantiles is cut into so many.
const CUTS: usize = 4;

/// A number's quantiles, as values that it can have.
pub(super) struct Quantiles {
    pub values: Vec<f64>,
    pub whole: bool,
}

impl Quantiles {
    pub fn of(distribution: &Distribution) -> Option<Quantiles> {
        let &Distribution::Numbers { ref quantiles, whole, .. } = distribution else { return None };
        Some(Quantiles { values: quantiles.iter().map(|&it| if whole { it.round() } else { it }).collect(), whole })
    }

    /// Rising values, about equally many rows apart. They reach past each threshold by `margin` times their range.
    pub fn grid(&self, thresholds: &[f64], margin: f64) -> Vec<f64> {
        let mut corners = self.values.clone();
        let (least, most) = (corners[0], corners[corners.len() - 1]);
        for &threshold in thresholds {
            let span = if least < most { most - least } else { threshold.abs().max(1.0) };
            let reach = if self.whole { (margin * span).max(1.0) } else { margin * span };
            // An amount that is never negative stays so.
            let floor = if least >= 0.0 && threshold >= 0.0 { 0.0 } else { f64::MIN };
            let ends = [(threshold - reach).max(floor), threshold, (threshold + reach).min(f64::MAX)];
            corners
                .extend(ends.into_iter().filter(|end| !(least..=most).contains(end)).map(|end| self.tidy(end, reach)));
        }
        corners.sort_unstable_by(f64::total_cmp);
        let mut grid = corners.clone();
        for pair in corners.windows(2) {
            let (step, shares) = (pair[1] / CUTS as f64 - pair[0] / CUTS as f64, 1..CUTS);
            grid.extend(shares.map(|cuts| self.tidy(pair[0] + step * cuts as f64, step)).filter(|it| it.is_finite()));
        }
        grid.sort_unstable_by(f64::total_cmp);
        grid.dedup();
        grid
    }

    fn tidy(&self, number: f64, step: f64) -> f64 {
        let number = roundest(number, step / 4.0);
        if self.whole { number.round() + 0.0 } else { number }
    }
}

/// The number with the fewest digits that is within `tolerance` of this one.
pub(super) fn roundest(number: f64, tolerance: f64) -> f64 {
    let mut candidates = std::iter::once(0.0).chain((0..17).map(|digits| rounded(number, digits)));
    candidates.find(|it| (it - number).abs() <= tolerance).unwrap_or(number)
}
