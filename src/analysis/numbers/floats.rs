//! What the prover asks of a range of floats, and the roundest float in one.

use crate::theory::Range;

impl Range {
    /// The floats that are less than `limit`, or else those that are not.
    pub fn side_of(limit: f64, below: bool) -> Range {
        if below { Range { high: limit.next_down(), ..Range::FINITE } } else { Range::at_least(limit) }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn intersect(self, other: Range) -> Range {
        Range { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// The member with the fewest digits, and of those the nearest to zero.
    pub fn roundest(self) -> f64 {
        if self.contains(0.0) {
            return 0.0;
        }
        let (near, sign) = if self.low > 0.0 { (self.low, 1.0) } else { (-self.high, -1.0) };
        let rounded = roundings(near).flatten().map(|size| size * sign);
        rounded.into_iter().find(|&value| self.contains(value)).unwrap_or(near * sign)
    }
}

/// The decimals on either side of a number, with ever more digits.
pub fn roundings(value: f64) -> impl Iterator<Item = [f64; 2]> {
    let leading = value.abs().max(1.0).log10().floor() as i32;
    (leading - 17..=leading).rev().map(move |exponent| {
        // Powers of ten are exact up to 10^22 and their reciprocals never are, hence the two forms.
        let power = 10f64.powi(exponent.abs());
        let steps = if exponent >= 0 { value / power } else { value * power }.floor();
        [steps, steps + 1.0].map(|steps| if exponent >= 0 { steps * power } else { steps / power })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_roundest_member_has_the_fewest_digits() {
        let roundest = |low: f64, high: f64| Range { low, high }.roundest();
        assert_eq!(roundest(6.4f64.next_up(), f64::MAX), 7.0);
        assert_eq!(roundest(6.4, 6.4), 6.4);
        assert_eq!(roundest(0f64.next_up(), 1f64.next_down()), 0.1);
        assert_eq!(roundest(7000f64.next_up(), 1e9), 8000.0);
        assert_eq!(roundest(f64::MIN, -126.5), -200.0);
        assert_eq!(roundest(f64::MAX, f64::MAX), f64::MAX);
    }
}
