//! Closed ranges of floats, and bisection in one.

/// The floats from `low` to `high`, both included. It is empty if `low` is the greater.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub const FINITE: Range = Range::at_least(f64::MIN);

    pub const fn at_least(low: f64) -> Range {
        Range { low, high: f64::MAX }
    }

    /// From the least to the greatest of some numbers.
    pub fn hull(numbers: impl IntoIterator<Item = f64>) -> Range {
        let empty = Range { low: f64::INFINITY, high: f64::NEG_INFINITY };
        numbers.into_iter().fold(empty, |hull, number| Range { low: hull.low.min(number), high: hull.high.max(number) })
    }

    pub const fn point(number: f64) -> Range {
        Range { low: number, high: number }
    }

    /// The hull of some results, of which any that overflowed stands for the largest float.
    pub fn finite_hull(numbers: impl IntoIterator<Item = f64>) -> Range {
        let ends = |number: f64| if number.is_nan() { [f64::MIN, f64::MAX] } else { [number; 2] };
        Range::hull(numbers.into_iter().flat_map(ends).map(|number| Range::FINITE.nearest_to(number)))
    }

    /// The least range that holds both.
    pub fn join(self, other: Range) -> Range {
        Range { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn negated(self) -> Range {
        Range { low: -self.high, high: -self.low }
    }

    pub fn plus(self, other: Range) -> Range {
        Range::finite_hull([self.low + other.low, self.high + other.high])
    }

    pub fn times(self, other: Range) -> Range {
        Range::finite_hull([self.low, self.high].into_iter().flat_map(|end| [end * other.low, end * other.high]))
    }

    /// Whether it has numbers of both signs.
    pub fn spans_zero(self) -> bool {
        self.low < 0.0 && 0.0 < self.high
    }

    pub fn contains(self, number: f64) -> bool {
        self.low <= number && number <= self.high
    }

    pub fn nearest_to(self, number: f64) -> f64 {
        number.max(self.low).min(self.high)
    }
}

/// The float nearest to `failing` that passes a test which changes once between `failing` and `passing`.
pub(crate) fn boundary(failing: f64, passing: f64, mut passes: impl FnMut(f64) -> bool) -> f64 {
    // With the bits of negative numbers flipped, floats are in the order of their integers.
    let flip = |bits: i64| bits ^ (bits >> 63 & i64::MAX);
    let float = |ordinal: i64| f64::from_bits(flip(ordinal) as u64) + 0.0;
    let [mut failing, mut passing] = [failing, passing].map(|end| flip(end.to_bits() as i64));
    while failing.abs_diff(passing) > 1 {
        let middle = failing.midpoint(passing);
        *(if passes(float(middle)) { &mut passing } else { &mut failing }) = middle;
    }
    float(passing)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_boundary_is_exact_from_either_side() {
        assert_eq!(boundary(f64::MIN, f64::MAX, |value| value > 0.1), 0.1f64.next_up());
        assert_eq!(boundary(f64::MAX, f64::MIN, |value| value <= -3.0), -3.0);
    }
}
