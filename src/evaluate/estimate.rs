//! Figures with their 95% confidence intervals, and the sums of weights that they are computed from.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

/// A figure and its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The figure on the rows that were given.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Estimate {
    /// Wilson's interval for a share that was measured on a sample of this size.
    pub(super) fn wilson(value: f64, size: f64) -> Estimate {
        let hits = value * size;
        let (centre, reach) = (hits + Z * Z / 2.0, Z * (hits * (1.0 - value) + Z * Z / 4.0).sqrt());
        let low = if value > 0.0 { (centre - reach) / (size + Z * Z) } else { 0.0 };
        let high = if value < 1.0 { (centre + reach) / (size + Z * Z) } else { 1.0 };
        Estimate { value, low, high }
    }

    /// Wald's interval.
    pub(super) fn normal(value: f64, variance: f64) -> Estimate {
        Estimate { value, low: value - Z * variance.sqrt(), high: value + Z * variance.sqrt() }
    }
}

/// The weights of some rows, summed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tally {
    pub rows: usize,
    pub weight: f64,
    squares: f64,
}

impl Tally {
    pub fn of_rows(rows: usize) -> Tally {
        Tally { rows, weight: rows as f64, squares: rows as f64 }
    }

    pub fn of_row(weight: f64) -> Tally {
        Tally { rows: 1, weight, squares: weight * weight }
    }

    /// Kish's effective sample size.
    pub fn effective_size(self) -> f64 {
        if self.rows == 0 { 0.0 } else { self.weight * self.weight / self.squares }
    }

    /// Where each row was counted so many times, which makes the sample no larger.
    pub fn repeated(self, times: usize) -> Tally {
        Tally { squares: self.squares * times.max(1) as f64, ..self }
    }

    /// The share that these rows have of themselves and the others together, unless there are none at all.
    pub fn share_beside(self, others: Tally) -> Option<Estimate> {
        let all = self + others;
        (all.rows > 0).then(|| Estimate::wilson(self.weight / all.weight, all.effective_size()))
    }

    /// These rows without some of them.
    pub fn without(self, part: Tally) -> Tally {
        match self.rows - part.rows {
            0 => Tally::default(),
            rows => {
                let weight = (self.weight - part.weight).max(0.0);
                // Rounding must not take the effective size above the number of rows.
                Tally { rows, weight, squares: (self.squares - part.squares).max(weight * weight / rows as f64) }
            }
        }
    }
}

impl Add for Tally {
    type Output = Tally;

    fn add(self, other: Tally) -> Tally {
        Tally {
            rows: self.rows + other.rows,
            weight: self.weight + other.weight,
            squares: self.squares + other.squares,
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        *self = *self + other;
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Tally>>(tallies: I) -> Tally {
        tallies.fold(Tally::default(), Add::add)
    }
}
