//! Arithmetic as a graph in which each distinct computation stands once, whichever theory it comes from.
//!
//! Every term has a finite value on every row: a step that overflows stops at the largest float, and an operand outside
//! a function's domain moves to its edge. Whether that happened is a separate condition.

use std::collections::BTreeMap;
use std::ops::Index;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::theory::builtins::{Monotonicity, Precision};
use crate::theory::{Arithmetic, Function, Range};

/// Whole numbers of this size add without rounding, even millions of them.
const EXACT_WHOLE: f64 = 1e9;

/// A term's operands have smaller ids than it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(u32);

impl TermId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TermKind {
    /// The bits of a finite number.
    Constant(u64),
    /// A number input, or the index of a category's value.
    Input(usize),
    Count(usize),
    Combine(TermId, Arithmetic, TermId),
    Apply(Function, TermId),
}

impl TermKind {
    pub fn operands(self) -> impl Iterator<Item = TermId> {
        let operands = match self {
            TermKind::Combine(left, _, right) => [Some(left), Some(right)],
            TermKind::Apply(_, operand) => [Some(operand), None],
            _ => [None, None],
        };
        operands.into_iter().flatten()
    }

    /// The value of a constant or a computation, which is infinite if it overflows. An input or a count has none.
    pub fn compute_unclamped(self, value: impl Fn(TermId) -> f64) -> Option<f64> {
        match self {
            TermKind::Input(_) | TermKind::Count(_) => None,
            TermKind::Constant(bits) => Some(f64::from_bits(bits)),
            TermKind::Combine(left, operation, right) => Some(total(value(left), operation, value(right))),
            TermKind::Apply(function, operand) => {
                Some(function.apply(function.row().domain.nearest_to(value(operand))))
            }
        }
    }

    pub fn compute(self, value: impl Fn(TermId) -> f64) -> Option<f64> {
        self.compute_unclamped(value).map(|result| result.clamp(f64::MIN, f64::MAX))
    }

    /// Bounds on [`TermKind::compute_unclamped`]. Rounding is monotone, so it moves no extreme to another operand.
    pub fn span(self, range: impl Fn(TermId) -> Range) -> Range {
        match self {
            TermKind::Constant(bits) => Range::hull([f64::from_bits(bits)]),
            TermKind::Input(_) | TermKind::Count(_) => Range::FINITE,
            TermKind::Apply(function, operand) => function.image(range(operand)),
            TermKind::Combine(left, operation, right) => {
                let [in_left, in_right] = operation.row().monotonicity;
                let Some((lefts, rights)) =
                    in_left.critical_points(range(left)).zip(in_right.critical_points(range(right)))
                else {
                    return Range { low: f64::NEG_INFINITY, high: f64::INFINITY };
                };
                // A term and itself vary together, and these three turn only at zero.
                if left == right
                    && matches!(operation, Arithmetic::Subtract | Arithmetic::Multiply | Arithmetic::Divide)
                {
                    return Range::hull(lefts.chain([range(left).nearest_to(0.0)]).map(|x| total(x, operation, x)));
                }
                Range::hull(lefts.flat_map(|x| rights.clone().map(move |y| total(x, operation, y))))
            }
        }
    }

    /// Bounds on [`TermKind::compute`].
    pub fn range(self, range: impl Fn(TermId) -> Range) -> Range {
        let Range { low, high } = self.span(range);
        Range { low: low.clamp(f64::MIN, f64::MAX), high: high.clamp(f64::MIN, f64::MAX) }
    }
}

/// An operation's result, or 0 where it is undefined.
fn total(left: f64, operation: Arithmetic, right: f64) -> f64 {
    let (result, pole) = (operation.apply(left, right), operation.row().monotonicity[1] == Monotonicity::PoleAtZero);
    if result.is_nan() || pole && right == 0.0 { 0.0 } else { result }
}

/// What holds of a term on every row.
#[derive(Clone, Copy, Debug)]
pub struct TermProperties {
    pub range: Range,
    /// Whether it is a sum of counts with whole weights, so that it is computed exactly.
    pub whole: bool,
    /// One of the counts in it.
    pub count: Option<TermId>,
    /// How many terms it has when written out in full, up to the type's limit.
    pub size: u16,
}

/// `constant + Σ weight · part`, in real arithmetic.
#[derive(Debug, Default)]
pub struct LinearSum {
    pub constant: f64,
    pub parts: Vec<(TermId, f64)>,
    /// The total weight of the steps that were taken apart, each of which may round.
    pub rounding: f64,
}

#[derive(Default)]
pub struct Terms {
    terms: IndexSet<TermKind, RandomState>,
    properties: Vec<TermProperties>,
}

impl Index<TermId> for Terms {
    type Output = TermKind;

    fn index(&self, id: TermId) -> &TermKind {
        &self.terms[id.index()]
    }
}

impl Terms {
    pub fn size(&self) -> usize {
        self.properties.len()
    }

    pub fn properties(&self, id: TermId) -> &TermProperties {
        &self.properties[id.index()]
    }

    pub fn range(&self, id: TermId) -> Range {
        self.properties(id).range
    }

    /// Whether a term is plainly never a fraction, as a date, a part of one and the days between two are not.
    pub fn is_integer(&self, id: TermId) -> bool {
        let is_rounded = |id: TermId| match self[id] {
            TermKind::Apply(function, _) => function.row().precision == Precision::Whole,
            TermKind::Constant(bits) => f64::from_bits(bits).fract() == 0.0,
            kind => matches!(kind, TermKind::Combine(_, Arithmetic::Years, _)),
        };
        is_rounded(id)
            || matches!(self[id], TermKind::Combine(left, Arithmetic::Subtract, right) if is_rounded(left) && is_rounded(right))
    }

    /// The value of a term that can have only one.
    pub fn value(&self, id: TermId) -> Option<f64> {
        let Range { low, high } = self.range(id);
        (low == high).then_some(low)
    }

    pub fn constant(&mut self, value: f64) -> TermId {
        // The sign of zero shows only in a division by it, which is unknown either way.
        self.leaf(TermKind::Constant((value + 0.0).to_bits()), Range::hull([value]))
    }

    pub fn leaf(&mut self, term: TermKind, range: Range) -> TermId {
        let (index, new) = self.terms.insert_full(term);
        let id = TermId(index as u32);
        if new {
            let count = matches!(term, TermKind::Count(_)).then_some(id);
            let whole = count.is_some() || (range.low == range.high && range.low.fract() == 0.0);
            self.properties.push(TermProperties {
                range,
                whole: whole && range.high.abs() <= EXACT_WHOLE,
                count,
                size: 1,
            });
        }
        id
    }

    /// A step or a function. It is folded to a constant if it has just one value and cannot overflow.
    pub fn derive(&mut self, term: TermKind) -> TermId {
        use Arithmetic::*;
        let term = match term {
            TermKind::Combine(left, Add, right) if self.value(right) == Some(0.0) => return left,
            TermKind::Combine(left, Add, right) if self.value(left) == Some(0.0) => return right,
            TermKind::Combine(left, Multiply, right) if self.value(left) == Some(1.0) => return right,
            TermKind::Combine(left, operation @ (Add | Multiply | Min | Max), right) if right < left => {
                TermKind::Combine(right, operation, left)
            }
            TermKind::Combine(left, Min | Max, right) if left == right => return left,
            other => other,
        };
        let span = term.span(|operand| self.range(operand));
        if span.low == span.high && span.low.is_finite() {
            return self.constant(span.low);
        }
        let (index, new) = self.terms.insert_full(term);
        if new {
            let operands = || term.operands().map(|operand| self.properties(operand));
            let linear = !matches!(term, TermKind::Combine(_, Divide, _)) && self.weighted_operands(term).is_some();
            self.properties.push(TermProperties {
                range: term.range(|operand| self.range(operand)),
                whole: linear && operands().all(|operand| operand.whole) && span.high.max(-span.low) <= EXACT_WHOLE,
                count: operands().find_map(|operand| operand.count),
                size: operands().fold(1, |size, operand| operand.size.saturating_add(size)),
            });
        }
        TermId(index as u32)
    }

    /// A term with a constant instead of one of its counts. The recursion is as deep as the term.
    pub fn substitute(&mut self, id: TermId, count: TermId, value: f64) -> TermId {
        let term = match self[id] {
            _ if id == count => return self.constant(value),
            _ if self.properties(id).count.is_none() => return id,
            TermKind::Combine(left, operation, right) => {
                TermKind::Combine(self.substitute(left, count, value), operation, self.substitute(right, count, value))
            }
            TermKind::Apply(function, operand) => TermKind::Apply(function, self.substitute(operand, count, value)),
            _ => return id,
        };
        self.derive(term)
    }

    /// A weighted sum of terms as a sum of what is not linear in them. After `steps` steps, the rest stay whole.
    pub fn expand(&self, weighted: &[(TermId, f64)], mut steps: usize) -> LinearSum {
        let mut pending = BTreeMap::<TermId, f64>::new();
        weighted.iter().for_each(|&(id, weight)| *pending.entry(id).or_default() += weight);
        let mut sum = LinearSum::default();
        while let Some((id, weight)) = pending.pop_last() {
            match (self.value(id), self.weighted_operands(self[id])) {
                _ if weight == 0.0 => {}
                (Some(value), _) => sum.constant += weight * value,
                (None, Some(operands)) if steps > 0 => {
                    steps -= 1;
                    sum.rounding += weight.abs();
                    operands.iter().for_each(|&(id, factor)| *pending.entry(id).or_default() += weight * factor);
                }
                _ => sum.parts.push((id, weight)),
            }
        }
        sum
    }

    fn weighted_operands(&self, term: TermKind) -> Option<[(TermId, f64); 2]> {
        let TermKind::Combine(left, operation, right) = term else { return None };
        let weights = match (self.value(left), operation, self.value(right)) {
            (_, Arithmetic::Add, _) => (1.0, 1.0),
            (_, Arithmetic::Subtract, _) => (1.0, -1.0),
            (Some(factor), Arithmetic::Multiply, _) => (0.0, factor),
            (_, Arithmetic::Multiply, Some(factor)) => (factor, 0.0),
            (_, Arithmetic::Divide, Some(divisor)) if divisor != 0.0 => (divisor.recip(), 0.0),
            _ => return None,
        };
        Some([(left, weights.0), (right, weights.1)])
    }
}
