//! Turns `left < right` into the simplest gates that are exactly equal to it in floats.
//!
//! `2 * x + 1 < 7` becomes a threshold on `x` alone, and a comparison of counts becomes a quorum.

use super::circuit::{Circuit, Literal, LogicGate};
use crate::analysis::numbers::{TermId, TermKind};
use crate::theory::{Arithmetic, Range, boundary};

/// How often one comparison may be rewritten. What is left then is an atom, which is as true but says less.
const REWRITES: usize = 400;

/// The largest term that is taken apart, which also bounds the recursion.
const LARGEST: u16 = 64;

/// Beyond this many gates and terms, comparisons are no longer split into cases.
const CROWDED: usize = 2_000_000;

/// The longest sum of counts that becomes a quorum, and the most members that all such quorums may have.
const MAX_STEPS: usize = 4096;
const MAX_WEIGHED: usize = 10_000_000;

impl Circuit {
    pub(super) fn less(&mut self, left: TermId, right: TermId) -> Literal {
        Rewriter { circuit: self, rewrites: REWRITES }.less(left, right)
    }

    /// The atom for `term < limit`, unless the term's range decides it.
    pub(super) fn below(&mut self, term: TermId, limit: f64) -> Literal {
        let limit = if self.terms.is_integer(term) { limit.ceil() } else { limit };
        match self.terms.range(term) {
            Range { high, .. } if high < limit => Literal::TRUE,
            Range { low, .. } if low >= limit => Literal::FALSE,
            _ => self.gate(LogicGate::Below(term, (limit + 0.0).to_bits())),
        }
    }

    /// `Σ weight · term < limit`, for whole terms.
    fn whole_below(&mut self, weighted: &[(TermId, f64)], limit: f64) -> Option<Literal> {
        if self.weighed > MAX_WEIGHED {
            return None;
        }
        let sum = self.terms.expand(weighted, MAX_STEPS);
        self.weighed += sum.parts.len();
        let mut members = Vec::new();
        for (count, weight) in sum.parts {
            members.extend(self.counted(count)?.iter().map(|&member| (member, weight as i64)));
        }
        Some(!self.quorum((limit.ceil() - sum.constant) as i64, members))
    }
}

struct Rewriter<'c> {
    circuit: &'c mut Circuit,
    rewrites: usize,
}

impl Rewriter<'_> {
    fn may_rewrite(&mut self, terms: [TermId; 2]) -> bool {
        self.rewrites = self.rewrites.saturating_sub(1);
        self.rewrites > 0 && terms.iter().all(|&term| self.circuit.terms.properties(term).size <= LARGEST)
    }

    fn less(&mut self, left: TermId, right: TermId) -> Literal {
        let terms = &self.circuit.terms;
        match (terms.value(left), terms.value(right)) {
            _ if left == right || terms.range(left).low >= terms.range(right).high => return Literal::FALSE,
            _ if terms.range(left).high < terms.range(right).low => return Literal::TRUE,
            (_, Some(limit)) => return self.below(left, limit),
            (Some(limit), _) => return !self.below(right, limit.next_up()),
            (None, None) => {}
        }
        if terms.properties(left).whole
            && terms.properties(right).whole
            && let Some(literal) = self.circuit.whole_below(&[(left, 1.0), (right, -1.0)], 0.0)
        {
            return literal;
        }
        let rewritten = match (self.circuit.terms[left], self.circuit.terms[right]) {
            _ if !self.may_rewrite([left, right]) => None,
            (TermKind::Combine(one, extreme @ (Arithmetic::Min | Arithmetic::Max), other), _) => {
                let sides = [self.less(one, right), self.less(other, right)];
                Some(self.join(sides, extreme == Arithmetic::Max))
            }
            (_, TermKind::Combine(one, extreme @ (Arithmetic::Min | Arithmetic::Max), other)) => {
                let sides = [self.less(left, one), self.less(left, other)];
                Some(self.join(sides, extreme == Arithmetic::Min))
            }
            _ => self.by_cases(left, right),
        };
        rewritten.unwrap_or_else(|| self.circuit.gate(LogicGate::Less(left, right)))
    }

    fn below(&mut self, term: TermId, limit: f64) -> Literal {
        let terms = &self.circuit.terms;
        let Range { low, high } = terms.range(term);
        let (shape, whole) = (terms[term], terms.properties(term).whole);
        let rewritten = match shape {
            _ if high < limit || low >= limit => None,
            _ if whole => self.circuit.whole_below(&[(term, 1.0)], limit),
            TermKind::Input(_) => None,
            _ if !self.may_rewrite([term, term]) => None,
            TermKind::Combine(one, extreme @ (Arithmetic::Min | Arithmetic::Max), other) => {
                let sides = [self.below(one, limit), self.below(other, limit)];
                Some(self.join(sides, extreme == Arithmetic::Max))
            }
            // A difference of floats has the sign of the true difference, however it rounds.
            TermKind::Combine(left, Arithmetic::Subtract, right) if limit == 0.0 => Some(self.less(left, right)),
            TermKind::Combine(left, Arithmetic::Subtract, right) if limit == 0f64.next_up() => {
                Some(!self.less(right, left))
            }
            _ => self.by_inverting(term, limit).or_else(|| {
                let limit = self.circuit.terms.constant(limit);
                self.by_cases(term, limit)
            }),
        };
        rewritten.unwrap_or_else(|| self.circuit.below(term, limit))
    }

    fn join(&mut self, sides: [Literal; 2], both: bool) -> Literal {
        if both { self.circuit.all(sides) } else { self.circuit.any(sides) }
    }

    /// A monotone function of one operand is below a limit on just one side of some float.
    fn by_inverting(&mut self, term: TermId, limit: f64) -> Option<Literal> {
        let terms = &self.circuit.terms;
        let (operand, monotonicity) = match terms[term] {
            TermKind::Apply(function, operand) => (operand, function.row().monotonicity),
            TermKind::Combine(left, operation, right) if terms.value(right).is_some() => {
                (left, operation.row().monotonicity[0])
            }
            TermKind::Combine(left, operation, right) if terms.value(left).is_some() => {
                (right, operation.row().monotonicity[1])
            }
            _ => return None,
        };
        if !monotonicity.is_monotone() {
            return None;
        }
        let is_below = |value| terms[term].compute(|id| terms.value(id).unwrap_or(value)) < Some(limit);
        let Range { low, high } = terms.range(operand);
        let at_first = is_below(low);
        if at_first == is_below(high) {
            return Some(Literal::TRUE.when(at_first));
        }
        let threshold = boundary(low, high, |value| is_below(value) != at_first);
        Some(self.below(operand, threshold).when(at_first))
    }

    /// Where counts are mixed with other numbers, each value of a count is a separate case.
    fn by_cases(&mut self, left: TermId, right: TermId) -> Option<Literal> {
        let terms = &self.circuit.terms;
        let count = terms.properties(left).count.or(terms.properties(right).count)?;
        let members = self.circuit.counted(count)?.len();
        if members > usize::from(LARGEST) || self.circuit.size() + terms.size() > CROWDED {
            return None;
        }
        let mut cases = Vec::new();
        for value in (0..=members).map(|value| value as f64) {
            let (fewer, no_more) = (self.below(count, value), self.below(count, value + 1.0));
            let [left, right] = [left, right].map(|side| self.circuit.terms.substitute(side, count, value));
            let less = self.less(left, right);
            cases.push(self.circuit.all([!fewer, no_more, less]));
        }
        Some(self.circuit.any(cases))
    }
}
