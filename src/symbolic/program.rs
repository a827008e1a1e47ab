//! Lowers a theory's nodes to a straight-line program over registers.
//!
//! Equal steps are computed once, steps that nothing wants are dropped, and a register is reused after its last reader.
//! A number that may lie in an interval becomes two plain numbers, its ends.

use std::collections::HashMap;

use crate::schema::{Bases, Code, InputId};
use crate::theory::{Arithmetic, Comparison, Condition, ConditionId, Function, Node, Number, NumberId, Theory};

/// The result of a step, by the step's place in the program.
pub(super) type Value = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operand {
    /// The bits of a float.
    Constant(u64),
    Input(InputId),
    Computed(Value),
}

impl Operand {
    fn constant(value: f64) -> Operand {
        Operand::Constant(value.to_bits())
    }

    pub(super) fn as_constant(self) -> Option<f64> {
        if let Operand::Constant(bits) = self { Some(f64::from_bits(bits)) } else { None }
    }

    fn value(self) -> Option<Value> {
        if let Operand::Computed(value) = self { Some(value) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Truth(TruthStep),
    Number(NumberStep),
    /// The bases at one position of a sequence.
    Position {
        input: InputId,
        offset: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum TruthStep {
    /// At least `needed` of the members hold: a conjunction, a disjunction, or anything between.
    Quorum {
        needed: usize,
        members: Vec<Value>,
    },
    Not(Value),
    /// The code lies in one of these ranges, ends included.
    Within {
        input: InputId,
        ranges: Vec<(Code, Code)>,
    },
    CompareCodes {
        left: InputId,
        comparison: Comparison,
        right: InputId,
        as_left: Vec<Code>,
    },
    Compare(Operand, Comparison, Operand),
    /// A comparison of intervals, from its values at the least and at the most favourable ends.
    Between {
        worst: Value,
        best: Value,
    },
    Letter {
        position: Value,
        allowed: Bases,
    },
    Missing(InputId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum NumberStep {
    Combine(Operand, Arithmetic, Operand),
    Apply(Function, Operand),
    /// How many members hold.
    Count(Vec<Value>),
    /// How many members do not fail.
    CountPossible(Vec<Value>),
    /// An interval's low end, or NaN where the interval holds zero.
    AwayFromZero {
        low: Operand,
        high: Operand,
    },
}

impl Step {
    fn reads(&self) -> Vec<Value> {
        let computed = |operands: &[Operand]| operands.iter().filter_map(|operand| operand.value()).collect();
        match self {
            Step::Truth(TruthStep::Quorum { members, .. })
            | Step::Number(NumberStep::Count(members) | NumberStep::CountPossible(members)) => members.clone(),
            Step::Truth(TruthStep::Not(value) | TruthStep::Letter { position: value, .. }) => vec![*value],
            Step::Truth(TruthStep::Between { worst, best }) => vec![*worst, *best],
            Step::Truth(TruthStep::Compare(left, _, right))
            | Step::Number(NumberStep::Combine(left, _, right) | NumberStep::AwayFromZero { low: left, high: right }) => {
                computed(&[*left, *right])
            }
            Step::Number(NumberStep::Apply(_, operand)) => computed(&[*operand]),
            Step::Truth(_) | Step::Position { .. } => Vec::new(),
        }
    }

    /// Which of the machine's three banks of registers holds the result.
    fn bank(&self) -> usize {
        match self {
            Step::Truth(_) => 0,
            Step::Number(_) => 1,
            Step::Position { .. } => 2,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub low: Operand,
    pub high: Operand,
}

impl Interval {
    fn point(operand: Operand) -> Interval {
        Interval { low: operand, high: operand }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Program {
    pub steps: Vec<(Value, Step)>,
    /// The register of each value, within its bank.
    pub registers: Vec<usize>,
    /// How many registers hold truths, numbers and positions.
    pub bank_sizes: [usize; 3],
    pub truths: Vec<Value>,
    pub numbers: Vec<Interval>,
}

impl Program {
    /// A program that leaves these conditions and numbers in registers.
    pub(super) fn new(theory: &Theory, conditions: &[ConditionId], numbers: &[NumberId]) -> Program {
        let lowering = Lowering::of(theory);
        let truths: Vec<Value> = conditions.iter().map(|id| lowering.truths[id.index()]).collect();
        let numbers: Vec<Interval> = numbers.iter().map(|id| lowering.numbers[id.index()]).collect();
        let mut steps: Vec<(Value, Step)> = lowering.steps.into_iter().map(|(step, value)| (value, step)).collect();
        steps.sort_unstable_by_key(|&(value, _)| value);

        // Going backwards, a value takes a register at its last reader and gives it up at its own step.
        let mut registers: Vec<Option<usize>> = vec![None; steps.len()];
        let mut free: [Vec<usize>; 3] = Default::default();
        let mut bank_sizes = [0; 3];
        let mut claim = |value: Value, registers: &mut [Option<usize>], free: &mut [Vec<usize>; 3]| {
            let bank = steps[value].1.bank();
            registers[value].get_or_insert_with(|| {
                free[bank].pop().unwrap_or_else(|| {
                    bank_sizes[bank] += 1;
                    bank_sizes[bank] - 1
                })
            });
        };
        let ends = numbers.iter().flat_map(|number| [number.low, number.high]).filter_map(Operand::value);
        truths.iter().copied().chain(ends).for_each(|value| claim(value, &mut registers, &mut free));
        for (value, step) in steps.iter().rev() {
            if let Some(register) = registers[*value] {
                step.reads().into_iter().for_each(|read| claim(read, &mut registers, &mut free));
                free[step.bank()].push(register);
            }
        }
        steps.retain(|&(value, _)| registers[value].is_some());
        let registers = registers.into_iter().map(Option::unwrap_or_default).collect();
        Program { steps, registers, bank_sizes, truths, numbers }
    }
}

struct Lowering<'t> {
    theory: &'t Theory,
    steps: HashMap<Step, Value>,
    truths: Vec<Value>,
    numbers: Vec<Interval>,
    /// For a number that is just a count, that count.
    counts: Vec<Option<&'t [ConditionId]>>,
}

impl<'t> Lowering<'t> {
    fn of(theory: &'t Theory) -> Lowering<'t> {
        let mut lowering = Lowering {
            theory,
            steps: HashMap::new(),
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
        let next = self.steps.len();
        *self.steps.entry(step).or_insert(next)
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
            Condition::All(members) => self.quorum(members.len(), self.members(members)),
            Condition::Any(members) => self.quorum(1, self.members(members)),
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
            return self.truth(TruthStep::Compare(left.low, comparison, right.low));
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
            Number::Count(members) => {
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
