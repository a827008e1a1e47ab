//! `if ... then ... else` and `coalesce` on intervals, as plain steps.

use super::interval::Interval;
use super::steps::{Step, StepId, Steps};
use crate::theory::{Arithmetic, Comparison, Range};

impl Interval {
    /// Each branch is a truth and its number.
    pub(super) fn conditional(branches: &[(StepId, Interval)], otherwise: Interval, steps: &mut Steps) -> Interval {
        // Where the later branches are all constants, their range often shows which side has each end.
        let constant = |number: Interval, steps: &Steps| {
            steps.as_constant(number.low).filter(|value| number.is_point() && value.is_finite()).map(Range::point)
        };
        let (mut rest, mut range) = (otherwise, constant(otherwise, steps));
        for &(holds, then) in branches.iter().rev() {
            let (fails, ranges) = (steps.push(Step::Not(holds)), constant(then, steps).zip(range));
            let is_lower = ranges.and_then(|(then, rest)| {
                (then.high <= rest.low || then.low >= rest.high).then_some(then.high <= rest.low)
            });
            let ends = [(then.low, rest.low, Arithmetic::Min), (then.high, rest.high, Arithmetic::Max)];
            let [low, high] = ends.map(|(then, rest, extreme)| {
                match is_lower.map(|is_lower| is_lower == (extreme == Arithmetic::Min)) {
                    _ if is_two_valued(holds, steps) => steps.select(holds, then, rest),
                    Some(true) => steps.select(fails, rest, then),
                    Some(false) => steps.select(holds, then, rest),
                    None => {
                        let either = steps.combine(then, extreme, rest);
                        let unless_true = steps.select(fails, rest, either);
                        steps.select(holds, then, unless_true)
                    }
                }
            });
            rest = Interval { low, high, ends_fail_apart: then.ends_fail_apart || rest.ends_fail_apart };
            range = ranges.map(|(then, rest)| Range::hull([then.low, rest.low, rest.high]));
        }
        rest
    }

    /// This number where it has a single value, and the other elsewhere.
    pub(super) fn or_else(self, other: Interval, steps: &mut Steps) -> Interval {
        let is_known = steps.push(Step::Compare(self.low, Comparison::Equal, self.high));
        let [low, high] = [other.low, other.high].map(|end| steps.select(is_known, self.low, end));
        Interval { low, high, ..other }
    }
}

/// Whether a truth is plainly never unknown.
fn is_two_valued(truth: StepId, steps: &Steps) -> bool {
    let is_certain = |truth: StepId| match &steps[truth] {
        Step::All(members) | Step::Any(members) => members.is_empty(),
        step => matches!(step, Step::Missing(_)),
    };
    match steps[truth] {
        Step::Not(last) | Step::Coalesce(_, last) => is_certain(last),
        _ => is_certain(truth),
    }
}
