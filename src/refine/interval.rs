//! The range of a number on one row, where a count has unknown members.

use crate::theory::{Arithmetic, Comparison, Function};

/// Unknown if either end is not finite.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    low: f64,
    high: f64,
}

impl Interval {
    pub fn at(value: f64) -> Interval {
        Interval { low: value, high: value }
    }

    pub fn count(members: impl Iterator<Item = Option<bool>>) -> Interval {
        members.fold(Interval::at(0.0), |Interval { low, high }, member| Interval {
            low: low + f64::from(member == Some(true)),
            high: high + f64::from(member != Some(false)),
        })
    }

    fn spanning(values: &[f64]) -> Interval {
        if !values.iter().all(|value| value.is_finite()) {
            return Interval::at(f64::NAN);
        }
        let [low, high] = [f64::min, f64::max].map(|bound| values.iter().copied().fold(values[0], bound));
        Interval { low, high }
    }

    fn holds_zero(self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    fn corners(self, other: Interval) -> [(f64, f64); 4] {
        [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)]
    }

    pub fn combine(self, operation: Arithmetic, other: Interval) -> Interval {
        if operation == Arithmetic::Divide && other.holds_zero() {
            return Interval::at(f64::NAN);
        }
        Interval::spanning(&self.corners(other).map(|(left, right)| operation.apply(left, right)))
    }

    pub fn apply(self, function: Function) -> Interval {
        let inner = if function == Function::Abs && self.holds_zero() { 0.0 } else { self.low };
        Interval::spanning(&[self.low, inner, self.high].map(|value| function.apply(value)))
    }

    /// The comparison's value, if the whole of both intervals agrees on it.
    pub fn compare(self, comparison: Comparison, other: Interval) -> Option<bool> {
        let corners = self.corners(other);
        let value = comparison.holds(self.low, other.low);
        let agree = corners
            .iter()
            .all(|&(left, right)| left.is_finite() && right.is_finite() && comparison.holds(left, right) == value);
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let meet_inside = self.low != other.low && self.low <= other.high && other.low <= self.high;
        (agree && !(is_equality && meet_inside)).then_some(value)
    }
}
