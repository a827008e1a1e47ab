//! Interval arithmetic as plain steps. A count with unknown members lies in an interval, as does what is computed from it.
//!
//! Each operand's monotonicity, from the table of built-ins, says at which of its values the result's ends lie.

use super::steps::{Step, StepId, Steps};
use crate::theory::builtins::Monotonicity;
use crate::theory::{Arithmetic, Comparison, Function, Range};

/// The least and the greatest value of a number. The number is unknown where either is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub low: StepId,
    pub high: StepId,
    /// Whether one end can be unknown while the other is known.
    pub(super) ends_fail_apart: bool,
}

/// The steps among which to look for an interval's low end, and those for its high end.
type Candidates = [Vec<StepId>; 2];

impl Interval {
    pub fn point(id: StepId) -> Interval {
        Interval { low: id, high: id, ends_fail_apart: false }
    }

    pub(super) fn is_point(self) -> bool {
        self.low == self.high
    }

    pub(super) fn count(members: Vec<StepId>, steps: &mut Steps) -> Interval {
        if members.is_empty() {
            return Interval::point(steps.constant(0.0));
        }
        let low = steps.push(Step::Count { members: members.clone(), with_unknown: false });
        Interval { high: steps.push(Step::Count { members, with_unknown: true }), ..Interval::point(low) }
    }

    /// The number where the interval is a single value, and unknown elsewhere.
    pub(super) fn exactly(self, steps: &mut Steps) -> StepId {
        if self.is_point() {
            return self.low;
        }
        let condition = steps.push(Step::Compare(self.low, Comparison::Equal, self.high));
        steps.push(Step::Provided { condition, number: self.low })
    }

    pub(super) fn apply(self, function: Function, steps: &mut Steps) -> Interval {
        let operands = self.candidates(function.row().monotonicity, None, steps);
        let results = operands.map(|operands| operands.iter().map(|&operand| steps.apply(function, operand)).collect());
        Interval::hull(results, self.ends_fail_apart || function.row().domain != Range::FINITE, steps)
    }

    pub fn combine(self, operation: Arithmetic, other: Interval, steps: &mut Steps) -> Interval {
        if operation == Arithmetic::Power {
            return self.power(other, steps);
        } else if operation == Arithmetic::Days {
            return other.combine(Arithmetic::Subtract, self, steps);
        } else if self.is_point() && other.is_point() {
            return Interval::point(steps.combine(self.low, operation, other.low));
        }
        let [in_left, in_right] = operation.row().monotonicity;
        let lefts = self.candidates(in_left, Some(other), steps);
        let rights = other.candidates(in_right, Some(self), steps);
        let results: Candidates = [0, 1].map(|end| {
            let pairs = lefts[end].iter().flat_map(|&left| rights[end].iter().map(move |&right| (left, right)));
            pairs.map(|(left, right)| steps.combine(left, operation, right)).collect()
        });
        let can_overflow = results.iter().flatten().any(|&result| steps.magnitude(result).can_overflow());
        Interval::hull(results, self.ends_fail_apart || other.ends_fail_apart || can_overflow, steps)
    }

    /// A power of a base that is not negative is monotone in each operand, so its ends lie at the corners.
    fn power(self, exponent: Interval, steps: &mut Steps) -> Interval {
        if exponent.is_point() && steps.as_constant(exponent.low) == Some(2.0) {
            let size = if self.is_point() { self } else { self.apply(Function::Abs, steps) };
            let squares = [size.low, size.high].map(|end| vec![steps.combine(end, Arithmetic::Multiply, end)]);
            return Interval::hull(squares, true, steps);
        } else if self.is_point() && exponent.is_point() {
            return Interval::point(power(self.low, exponent.low, steps));
        }
        let zero = steps.constant(0.0);
        let are_single = [self, exponent].map(|it| steps.push(Step::Compare(it.low, Comparison::Equal, it.high)));
        let ways = vec![steps.push(Step::Compare(self.low, Comparison::AtLeast, zero)), steps.all(are_single.to_vec())];
        let condition = steps.any(ways);
        let bases = [steps.push(Step::Provided { condition, number: self.low }), self.high];
        let corners = bases.into_iter().flat_map(|base| [exponent.low, exponent.high].map(|exponent| (base, exponent)));
        let mut corners: Vec<StepId> = corners.map(|(base, exponent)| power(base, exponent, steps)).collect();
        corners.dedup();
        Interval::hull([corners.clone(), corners], false, steps)
    }

    /// True or false where the whole of both intervals agrees on it, and unknown elsewhere.
    pub fn compare(self, comparison: Comparison, other: Interval, steps: &mut Steps) -> StepId {
        if self.is_point() && other.is_point() {
            return steps.push(Step::Compare(self.low, comparison, other.low));
        }
        let placed = self.compare_placements(comparison, other, steps);
        if let Some(truth) = placed.or_else(|| other.compare_placements(comparison.mirrored(), self, steps)) {
            return truth;
        }
        let (left, right) = (self.unknown_together(steps), other.unknown_together(steps));
        let (worst, best) = match comparison {
            Comparison::Less | Comparison::AtMost => ((left.high, right.low), (left.low, right.high)),
            Comparison::Greater | Comparison::AtLeast => ((left.low, right.high), (left.high, right.low)),
            Comparison::Equal | Comparison::NotEqual => {
                let bounds = [Comparison::AtLeast, Comparison::AtMost].map(|bound| left.compare(bound, right, steps));
                let equal = steps.all(bounds.to_vec());
                return if comparison == Comparison::Equal { equal } else { steps.push(Step::Not(equal)) };
            }
        };
        let holds = steps.push(Step::Compare(worst.0, comparison, worst.1));
        let fails = steps.push(Step::Compare(best.0, comparison.negated(), best.1));
        steps.push(Step::Decided { holds, fails })
    }

    /// The values of this operand at which a result may be least, and those at which it may be greatest.
    fn candidates(self, monotonicity: Monotonicity, other: Option<Interval>, steps: &mut Steps) -> Candidates {
        let Interval { low, high, .. } = self;
        let factor = other.filter(|other| other.is_point()).and_then(|other| steps.as_constant(other.low));
        let either = |candidates: Vec<StepId>| [candidates.clone(), candidates];
        match (monotonicity, factor) {
            _ if self.is_point() => either(vec![low]),
            (Monotonicity::Increasing, _) | (Monotonicity::BySignOfOther, Some(0.0..)) => [vec![low], vec![high]],
            (Monotonicity::Decreasing, _) | (Monotonicity::BySignOfOther, Some(_)) => [vec![high], vec![low]],
            (Monotonicity::BySignOfOther, None) => either(vec![low, high]),
            (Monotonicity::LeastAtZero, _) => {
                let zero = steps.constant(0.0);
                let at_least_zero = steps.combine(low, Arithmetic::Max, zero);
                [vec![steps.combine(at_least_zero, Arithmetic::Min, high)], vec![low, high]]
            }
            (Monotonicity::PoleAtZero, _) => {
                let zero = steps.constant(0.0);
                let signs =
                    [Step::Compare(low, Comparison::Greater, zero), Step::Compare(high, Comparison::Less, zero)];
                let signs = signs.map(|sign| steps.push(sign));
                let condition = steps.any(signs.to_vec());
                either(vec![steps.push(Step::Provided { condition, number: low }), high])
            }
            (Monotonicity::Irregular, _) => either(vec![self.exactly(steps)]),
        }
    }

    /// `can_fail` says whether one of the results can be unknown while another is known.
    pub(super) fn hull([lows, highs]: Candidates, can_fail: bool, steps: &mut Steps) -> Interval {
        let mut extreme = |results: &[StepId], extreme| {
            results[1..].iter().fold(results[0], |so_far, &result| steps.combine(so_far, extreme, result))
        };
        let (low, high) = (extreme(&lows, Arithmetic::Min), extreme(&highs, Arithmetic::Max));
        Interval { low, high, ends_fail_apart: can_fail && lows != highs }
    }

    /// Adds zero times each end to the other, which changes a known end only by making it unknown.
    fn unknown_together(self, steps: &mut Steps) -> Interval {
        if !self.ends_fail_apart {
            return self;
        }
        let zero = steps.constant(0.0);
        let [low, high] = [(self.low, self.high), (self.high, self.low)].map(|(end, other)| {
            let nothing = steps.combine(zero, Arithmetic::Multiply, other);
            steps.combine(end, Arithmetic::Add, nothing)
        });
        Interval { low, high, ends_fail_apart: false }
    }
}

/// A power, whose base is made unknown where it is zero under a negative exponent, or negative under a fraction.
fn power(base: StepId, exponent: StepId, steps: &mut Steps) -> StepId {
    let (zero, whole) = (steps.constant(0.0), steps.apply(Function::Floor, exponent));
    let mut requirements = Vec::new();
    for either in [
        [(base, Comparison::NotEqual, zero), (exponent, Comparison::AtLeast, zero)],
        [(base, Comparison::AtLeast, zero), (whole, Comparison::Equal, exponent)],
    ] {
        let settled =
            either.map(|(left, it, right)| Some(it.holds(steps.as_constant(left)?, steps.as_constant(right)?)));
        if !settled.contains(&Some(true)) {
            let open = either.into_iter().zip(settled).filter(|(_, settled)| settled.is_none());
            let open =
                open.map(|((left, comparison, right), _)| steps.push(Step::Compare(left, comparison, right))).collect();
            requirements.push(steps.any(open));
        }
    }
    let is_constant = steps.as_constant(base).and(steps.as_constant(exponent)).is_some();
    if requirements.is_empty() || is_constant {
        return steps.combine(base, Arithmetic::Power, exponent);
    }
    let condition = steps.all(requirements);
    let base = steps.push(Step::Provided { condition, number: base });
    steps.combine(base, Arithmetic::Power, exponent)
}
