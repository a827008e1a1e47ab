//! Bounds on the size of a number, so that only a step that can leave the floats' range needs a guard.

use crate::theory::builtins::TINIEST;
use crate::theory::schema::DAYS;
use crate::theory::{Arithmetic, Function, Range};

/// Bounds on the absolute value of a result, where that should not be zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Magnitude {
    pub(super) least: f64,
    pub(super) most: f64,
}

impl Magnitude {
    pub(super) const ANY: Magnitude = Magnitude { least: TINIEST, most: f64::MAX };
    pub(super) const DATE: Magnitude = Magnitude { least: 1.0, most: DAYS[1] };

    pub fn can_overflow(self) -> bool {
        self.most > f64::MAX
    }

    pub fn can_underflow(self) -> bool {
        self.least == 0.0
    }

    /// Zero and an unknown number have no value to bound.
    pub(super) fn of_constant(value: f64) -> Magnitude {
        let (least, most) = if value.abs() > 0.0 { (value.abs(), value.abs()) } else { (f64::MAX, TINIEST) };
        Magnitude { least, most }
    }

    /// What a later step sees, since a result that overflows is unknown and one that underflows is zero.
    pub(super) fn finite(self) -> Magnitude {
        Magnitude { least: self.least.clamp(TINIEST, f64::MAX), most: self.most.clamp(TINIEST, f64::MAX) }
    }

    pub(super) fn apply(self, function: Function) -> Magnitude {
        let (Magnitude { least, most }, row) = (self.finite(), function.row());
        let Range { low, high } = function.image(Range { low: -most, high: most });
        let at_zero = Some(function.apply(0.0).abs()).filter(|&size| size > 0.0).unwrap_or(f64::MAX);
        Magnitude { least: (row.least_magnitude)(least).min(at_zero), most: high.max(-low) }
    }

    pub(super) fn combine(self, operation: Arithmetic, other: Magnitude) -> Magnitude {
        let (left, right) = (self.finite(), other.finite());
        let (least, most) = match operation {
            // Whatever cancels, a sum is a whole number of its smaller term's units in the last place.
            Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Days => {
                ((left.least.min(right.least) * (f64::EPSILON / 4.0)).max(TINIEST), left.most + right.most)
            }
            Arithmetic::Multiply => (left.least * right.least, left.most * right.most),
            Arithmetic::Divide => (left.least / right.most, left.most / right.least),
            Arithmetic::Years => (1.0, 1e4),
            Arithmetic::Power => (0.0, f64::INFINITY),
            Arithmetic::Min | Arithmetic::Max => (left.least.min(right.least), left.most.max(right.most)),
        };
        Magnitude { least, most }
    }
}
