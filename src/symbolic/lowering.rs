//! Lowers a theory's nodes to steps, of which equal ones are made once.
//!
//! A number that may lie in an interval becomes two plain numbers, its ends.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::program::{Interval, NumberStep, Operand, Step, TruthStep, Value};
use crate::schema::Code;
use crate::theory::{Arithmetic, Comparison, Condition, ConditionId, Function, Node, Number, NumberId, Theory};

pub(super) struct Lowering<'t> {
    theory: &'t Theory,
    pub steps: IndexSet<Step, RandomState>,
    pub truths: Vec<Value>,
    pub numbers: Vec<Interval>,
    /// For a number that is just a count, that count.
    counts: Vec<Option<&'t [ConditionId]>>,
}

impl<'t> Lowering<'t> {
    pub(super) fn of(theory: &'t Theory) -> Lowering<'t> {
        let mut lowering = Lowering {
            theory,
            steps: IndexSet::default(),
            truths: vec![0; theory.conditions().len()],
            numbers: vec![Interval::point(Operand::constant(0.0)); theory.numbers().len()],
            counts: vec![None; theory.numbers().len()],
        };
        for &node in theory.nodes() {
            match node {
                Node::Condition(id) => lowering.truths[id.index()] = lowering.condition(id),
                Node::Number(id) => lowering.numbers[id.index()] = lowering.number(id),
            }
        }
        lowering
    }

    fn push(&mut self, step: Step) -> Value {
        self.steps.insert_full(step).0
    }

    fn truth(&mut self, step: TruthStep) -> Value {
        self.push(Step::Truth(step))
    }

    fn members(&self, members: &[ConditionId]) -> Vec<Value> {
        members.iter().map(|member| self.truths[member.index()]).collect()
    }

    fn quorum(&mut self, needed: usize, members: Vec<Value>) -> Value {
        match (needed, &members[..]) {
            (1, &[only]) => only,
            _ => self.truth(TruthStep::Quorum { needed, members }),
        }
    }

    fn condition(&mut self, id: ConditionId) -> Value {
        match &self.theory[id] {
            Condition::All(members, _) => self.quorum(members.len(), self.members(members)),
            Condition::Any(members, _) => self.quorum(1, self.members(members)),
            Condition::Not(inner) => self.truth(TruthStep::Not(self.truths[inner.index()])),
            Condition::Predicate(predicate) => self.truths[self.theory[*predicate].definition.index()],
            Condition::OneOf { input, values } => {
                let runs = values.chunk_by(|value, next| value + 1 == *next);
                self.truth(TruthStep::Within {
                    input: *input,
                    ranges: runs.map(|run| (run[0], run[run.len() - 1])).collect(),
                })
            }
            &Condition::CompareCategories { left, comparison, right, ref as_left } => {
                self.truth(TruthStep::CompareCodes { left, comparison, right, as_left: as_left.clone() })
            }
            &Condition::Compare { left, comparison, right } => self
                .compare_count(left, comparison, right)
                .or_else(|| self.compare_count(right, comparison.mirrored(), left))
                .unwrap_or_else(|| self.compare(self.numbers[left.index()], comparison, self.numbers[right.index()])),
            &Condition::Letter { input, offset, allowed } => {
                let position = self.push(Step::Position { input, offset });
                self.truth(TruthStep::Letter { position, allowed })
            }
            Condition::Missing(input) => self.truth(TruthStep::Missing(*input)),
            Condition::Chosen(class) => self.chosen(*class),
        }
    }

    fn chosen(&mut self, class: Code) -> Value {
        let decision = self.theory.decision();
        let mut ways = Vec::new();
        let mut none_yet = self.quorum(0, Vec::new());
        for choice in &decision.choices {
            let holds = self.truths[choice.condition.index()];
            if choice.class == class {
                ways.push(self.quorum(2, vec![none_yet, holds]));
            }
            let fails = self.truth(TruthStep::Not(holds));
            none_yet = self.quorum(2, vec![none_yet, fails]);
        }
        ways.extend((decision.default == Some(class)).then_some(none_yet));
        self.quorum(1, ways)
    }

    /// A count against a finite bound needs no numbers: it is a quorum.
    fn compare_count(&mut self, count: NumberId, comparison: Comparison, bound: NumberId) -> Option<Value> {
        let members = self.members(self.counts[count.index()]?);
        let Interval { low, high } = self.numbers[bound.index()];
        let bound = low.as_constant().filter(|bound| bound.is_finite() && low == high)?;
        let needed = match comparison {
            Comparison::AtLeast | Comparison::Less => bound.ceil(),
            Comparison::Greater | Comparison::AtMost => bound.floor() + 1.0,
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        let reached = self.quorum((needed as usize).min(members.len() + 1), members);
        Some(if comparison.holds(1, 0) { reached } else { self.truth(TruthStep::Not(reached)) })
    }

    fn compare(&mut self, left: Interval, comparison: Comparison, right: Interval) -> Value {
        if left.low == left.high && right.low == right.high {
            let step = (self.against_line(left.low, comparison, right.low))
                .or_else(|| self.against_line(right.low, comparison.mirrored(), left.low));
            return self.truth(step.unwrap_or(TruthStep::Compare(left.low, comparison, right.low)));
        }
        match comparison {
            Comparison::Less | Comparison::AtMost => {
                let worst = self.truth(TruthStep::Compare(left.high, comparison, right.low));
                let best = self.truth(TruthStep::Compare(left.low, comparison, right.high));
                self.truth(TruthStep::Between { worst, best })
            }
            Comparison::Greater | Comparison::AtLeast => self.compare(right, comparison.mirrored(), left),
            Comparison::Equal => {
                let bounds = [Comparison::AtMost, Comparison::AtLeast].map(|bound| self.compare(left, bound, right));
                self.quorum(2, bounds.to_vec())
            }
            Comparison::NotEqual => {
                let equal = self.compare(left, Comparison::Equal, right);
                self.truth(TruthStep::Not(equal))
            }
        }
    }

    /// A comparison with `a * x + b`, or with either half of that, does its own arithmetic.
    fn against_line(&self, left: Operand, comparison: Comparison, line: Operand) -> Option<TruthStep> {
        let (product, intercept) = self.with_constant(line, Arithmetic::Add).unwrap_or((line, 0.0));
        let (right, slope) = self.with_constant(product, Arithmetic::Multiply).unwrap_or((product, 1.0));
        let (slope, intercept) = (slope.to_bits(), intercept.to_bits());
        (right != line && left.as_constant().is_none()).then_some(TruthStep::CompareWithLine {
            left,
            comparison,
            right,
            slope,
            intercept,
        })
    }

    /// The other operand and the constant, if a number is this operation on a constant, in either order.
    fn with_constant(&self, number: Operand, wanted: Arithmetic) -> Option<(Operand, f64)> {
        match self.steps[number.value()?] {
            Step::Number(NumberStep::Combine(left, operation, right)) if operation == wanted => {
                Some(left).zip(right.as_constant()).or(Some(right).zip(left.as_constant()))
            }
            _ => None,
        }
    }

    fn number(&mut self, id: NumberId) -> Interval {
        match &self.theory[id] {
            Number::Constant(value) => Interval::point(Operand::constant(*value)),
            Number::Input(input) => Interval::point(Operand::Input(*input)),
            Number::Formula(formula) => {
                let definition = self.theory[*formula].definition.index();
                self.counts[id.index()] = self.counts[definition];
                self.numbers[definition]
            }
            Number::Chain { first, rest } => rest.iter().fold(self.numbers[first.index()], |so_far, step| {
                self.combine_intervals(so_far, step.0, self.numbers[step.1.index()])
            }),
            Number::Apply(function, operand) => self.apply_to_interval(*function, self.numbers[operand.index()]),
            Number::Count(members, _) => {
                self.counts[id.index()] = Some(members);
                Interval {
                    low: self.compute(NumberStep::Count(self.members(members))),
                    high: self.compute(NumberStep::CountPossible(self.members(members))),
                }
            }
        }
    }

    fn compute(&mut self, step: NumberStep) -> Operand {
        Operand::Computed(self.push(Step::Number(step)))
    }

    fn combine(&mut self, left: Operand, operation: Arithmetic, right: Operand) -> Operand {
        match left.as_constant().zip(right.as_constant()) {
            Some((left, right)) => Operand::constant(operation.apply(left, right)),
            None => self.compute(NumberStep::Combine(left, operation, right)),
        }
    }

    fn apply(&mut self, function: Function, operand: Operand) -> Operand {
        match operand.as_constant() {
            Some(value) => Operand::constant(function.apply(value)),
            None => self.compute(NumberStep::Apply(function, operand)),
        }
    }

    /// The least and the greatest of some numbers: unknown if any of them is.
    fn hull(&mut self, first: Operand, others: &[Operand]) -> Interval {
        let mut fold = |extreme| {
            let distinct = others.iter().filter(|&&other| other != first);
            distinct.fold(first, |so_far, &other| self.combine(so_far, extreme, other))
        };
        Interval { low: fold(Arithmetic::Min), high: fold(Arithmetic::Max) }
    }

    /// Every operation is monotone in each operand away from a zero divisor, so its extremes lie at the corners.
    fn combine_intervals(&mut self, left: Interval, operation: Arithmetic, mut right: Interval) -> Interval {
        if operation == Arithmetic::Divide && right.low != right.high {
            right.low = self.compute(NumberStep::AwayFromZero { low: right.low, high: right.high });
        }
        let corners = [(left.low, right.low), (left.low, right.high), (left.high, right.low), (left.high, right.high)];
        let [first, others @ ..] = corners.map(|(left, right)| self.combine(left, operation, right));
        self.hull(first, &others)
    }

    fn apply_to_interval(&mut self, function: Function, operand: Interval) -> Interval {
        let (at_low, at_high) = (self.apply(function, operand.low), self.apply(function, operand.high));
        if function != Function::Abs || at_low == at_high {
            return self.hull(at_low, &[at_high]);
        }
        let below_zero = self.apply(Function::Negate, operand.high);
        let distance = self.combine(operand.low, Arithmetic::Max, below_zero);
        Interval {
            low: self.combine(distance, Arithmetic::Max, Operand::constant(0.0)),
            high: self.combine(at_low, Arithmetic::Max, at_high),
        }
    }
}
