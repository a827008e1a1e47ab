//! A theory as single steps that SQL and ONNX can both take, of which equal ones are made once.
//!
//! Neither has intervals, so a number that may lie in one becomes two plain numbers, which are unknown together.
//! Each number carries bounds on its size, so that only a step that can leave the floats' range needs a guard.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::schema::{Bases, Code, InputId};
use crate::theory::{Arithmetic, Comparison, Condition, ConditionId, Function, Node, Number, NumberId, Theory};

/// The least float above zero.
pub(super) const TINIEST: f64 = f64::from_bits(1);

/// A step's place among the steps. It comes after all that it uses.
pub(super) type Value = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    All(Vec<Value>),
    Any(Vec<Value>),
    Not(Value),
    OneOf {
        input: InputId,
        values: Vec<Code>,
    },
    CompareCategories {
        left: InputId,
        comparison: Comparison,
        right: InputId,
        as_left: Vec<Code>,
    },
    Letter {
        input: InputId,
        offset: u32,
        allowed: Bases,
    },
    Missing(InputId),
    Compare(Value, Comparison, Value),
    /// True where `holds` is, false where `fails` is true, and unknown elsewhere.
    Decided {
        holds: Value,
        fails: Value,
    },
    /// The bits of a finite number, or of NaN for one that is unknown.
    Constant(u64),
    Input(InputId),
    Combine(Value, Arithmetic, Value),
    Apply(Function, Value),
    /// How many members are true, or `with_unknown`, how many are not false.
    Count {
        members: Vec<Value>,
        with_unknown: bool,
    },
    /// A number where a condition is true, and unknown elsewhere.
    Provided {
        condition: Value,
        number: Value,
    },
}

impl Step {
    pub fn operands(&self) -> Vec<Value> {
        match *self {
            Step::All(ref members) | Step::Any(ref members) | Step::Count { ref members, .. } => members.clone(),
            Step::Not(only) | Step::Apply(_, only) => vec![only],
            Step::Compare(first, _, second)
            | Step::Combine(first, _, second)
            | Step::Decided { holds: first, fails: second }
            | Step::Provided { condition: first, number: second } => vec![first, second],
            Step::OneOf { .. }
            | Step::CompareCategories { .. }
            | Step::Letter { .. }
            | Step::Missing(_)
            | Step::Constant(_)
            | Step::Input(_) => Vec::new(),
        }
    }
}

/// Bounds on the absolute value of a step's result, where that should not be zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    least: f64,
    most: f64,
}

impl Size {
    const ANY: Size = Size { least: TINIEST, most: f64::MAX };

    pub fn can_overflow(self) -> bool {
        self.most > f64::MAX
    }

    pub fn can_underflow(self) -> bool {
        self.least == 0.0
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Interval {
    pub low: Value,
    pub high: Value,
}

impl Interval {
    fn point(value: Value) -> Interval {
        Interval { low: value, high: value }
    }
}

pub(super) struct Steps {
    steps: IndexSet<Step, RandomState>,
    sizes: Vec<Size>,
    truths: Vec<Value>,
    numbers: Vec<Interval>,
}

impl std::ops::Index<Value> for Steps {
    type Output = Step;

    fn index(&self, value: Value) -> &Step {
        &self.steps[value]
    }
}

impl Steps {
    pub fn of(theory: &Theory) -> Steps {
        let mut steps = Steps {
            steps: IndexSet::default(),
            sizes: Vec::new(),
            truths: vec![0; theory.conditions().len()],
            numbers: vec![Interval::default(); theory.numbers().len()],
        };
        for &node in theory.nodes() {
            match node {
                Node::Condition(id) => steps.truths[id.index()] = steps.lower_condition(theory, id),
                Node::Number(id) => steps.numbers[id.index()] = steps.lower_number(theory, id),
            }
        }
        steps
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn truth(&self, condition: ConditionId) -> Value {
        self.truths[condition.index()]
    }

    pub fn interval(&self, number: NumberId) -> Interval {
        self.numbers[number.index()]
    }

    /// A number where its interval is a single value, and unknown elsewhere.
    pub fn exactly(&mut self, number: NumberId) -> Value {
        let Interval { low, high } = self.interval(number);
        if low == high {
            return low;
        }
        let condition = self.compare(low, Comparison::Equal, high);
        self.push(Step::Provided { condition, number: low })
    }

    pub fn size(&self, value: Value) -> Size {
        self.sizes[value]
    }

    pub fn as_constant(&self, value: Value) -> Option<f64> {
        if let Step::Constant(bits) = self[value] { Some(f64::from_bits(bits)) } else { None }
    }

    /// These steps and all that they use, in order.
    pub fn needed_for(&self, wanted: impl IntoIterator<Item = Value>) -> Vec<Value> {
        let mut needed = vec![false; self.len()];
        wanted.into_iter().for_each(|value| needed[value] = true);
        for value in (0..self.len()).rev() {
            if needed[value] {
                self[value].operands().into_iter().for_each(|operand| needed[operand] = true);
            }
        }
        (0..self.len()).filter(|&value| needed[value]).collect()
    }

    fn push(&mut self, step: Step) -> Value {
        let size = self.size_of(&step);
        let (value, is_new) = self.steps.insert_full(step);
        self.sizes.extend(is_new.then_some(size));
        value
    }

    fn size_of(&self, step: &Step) -> Size {
        let of = |value: Value| {
            let Size { least, most } = self.sizes[value];
            (least.clamp(TINIEST, f64::MAX), most.clamp(TINIEST, f64::MAX))
        };
        let (least, most) = match *step {
            Step::Constant(bits) if f64::from_bits(bits) == 0.0 => (f64::MAX, TINIEST),
            Step::Constant(bits) if !f64::from_bits(bits).is_nan() => {
                (f64::from_bits(bits).abs(), f64::from_bits(bits).abs())
            }
            Step::Count { ref members, .. } => (1.0, members.len() as f64),
            Step::Provided { number, .. } | Step::Apply(Function::Negate | Function::Abs, number) => of(number),
            Step::Apply(Function::Sqrt, number) => (of(number).0.sqrt(), of(number).1.sqrt()),
            Step::Apply(Function::Log, _) => (f64::EPSILON / 4.0, 745.0),
            Step::Combine(left, operation, right) => {
                let (left, right) = (of(left), of(right));
                match operation {
                    // Whatever cancels, a sum is a whole number of its smaller term's last places.
                    Arithmetic::Add | Arithmetic::Subtract => {
                        ((left.0.min(right.0) * (f64::EPSILON / 4.0)).max(TINIEST), left.1 + right.1)
                    }
                    Arithmetic::Multiply => (left.0 * right.0, left.1 * right.1),
                    Arithmetic::Divide => (left.0 / right.1, left.1 / right.0),
                    Arithmetic::Min | Arithmetic::Max => (left.0.min(right.0), left.1.max(right.1)),
                }
            }
            _ => return Size::ANY,
        };
        Size { least, most }
    }

    fn members(&self, members: &[ConditionId]) -> Vec<Value> {
        members.iter().map(|&member| self.truth(member)).collect()
    }

    fn lower_condition(&mut self, theory: &Theory, id: ConditionId) -> Value {
        let step = match theory[id] {
            Condition::All(ref only, _) | Condition::Any(ref only, _) if only.len() == 1 => return self.truth(only[0]),
            Condition::Predicate(predicate) => return self.truth(theory[predicate].definition),
            Condition::Compare { left, comparison, right } => {
                return self.compare_intervals(self.interval(left), comparison, self.interval(right));
            }
            Condition::All(ref members, _) => Step::All(self.members(members)),
            Condition::Any(ref members, _) => Step::Any(self.members(members)),
            Condition::Not(inner) => Step::Not(self.truth(inner)),
            Condition::OneOf { input, ref values } => Step::OneOf { input, values: values.clone() },
            Condition::CompareCategories { left, comparison, right, ref as_left } => {
                Step::CompareCategories { left, comparison, right, as_left: as_left.clone() }
            }
            Condition::Letter { input, offset, allowed } => Step::Letter { input, offset, allowed },
            Condition::Missing(input) => Step::Missing(input),
            // Only a test can ask which class was chosen, and tests are not exported.
            Condition::Chosen(_) => Step::Any(Vec::new()),
        };
        self.push(step)
    }

    fn compare(&mut self, left: Value, comparison: Comparison, right: Value) -> Value {
        self.push(Step::Compare(left, comparison, right))
    }

    fn compare_intervals(&mut self, left: Interval, comparison: Comparison, right: Interval) -> Value {
        let (worst, best) = match comparison {
            _ if left.low == left.high && right.low == right.high => {
                return self.compare(left.low, comparison, right.low);
            }
            Comparison::Less | Comparison::AtMost => ((left.high, right.low), (left.low, right.high)),
            Comparison::Greater | Comparison::AtLeast => ((left.low, right.high), (left.high, right.low)),
            Comparison::Equal | Comparison::NotEqual => {
                let bounds =
                    [Comparison::AtLeast, Comparison::AtMost].map(|own| self.compare_intervals(left, own, right));
                let equal = self.push(Step::All(bounds.to_vec()));
                return if comparison == Comparison::Equal { equal } else { self.push(Step::Not(equal)) };
            }
        };
        let holds = self.compare(worst.0, comparison, worst.1);
        let fails = self.compare(best.0, comparison.negated(), best.1);
        self.push(Step::Decided { holds, fails })
    }

    fn lower_number(&mut self, theory: &Theory, id: NumberId) -> Interval {
        match theory[id] {
            Number::Constant(value) => Interval::point(self.constant(value)),
            Number::Input(input) => Interval::point(self.push(Step::Input(input))),
            Number::Formula(formula) => self.interval(theory[formula].definition),
            Number::Chain { first, ref rest } => {
                rest.iter().fold(self.interval(first), |so_far, &(operation, next)| {
                    self.combine_intervals(so_far, operation, self.interval(next))
                })
            }
            Number::Apply(function, operand) => self.apply_to_interval(function, self.interval(operand)),
            Number::Count(ref members, _) if members.is_empty() => Interval::point(self.constant(0.0)),
            Number::Count(ref members, _) => {
                let [low, high] = [false, true]
                    .map(|with_unknown| self.push(Step::Count { members: self.members(members), with_unknown }));
                Interval { low, high }
            }
        }
    }

    fn constant(&mut self, value: f64) -> Value {
        self.push(Step::Constant(if value.is_finite() { value + 0.0 } else { f64::NAN }.to_bits()))
    }

    fn combine(&mut self, left: Value, operation: Arithmetic, right: Value) -> Value {
        let is_unknown = |constant: Option<f64>| constant.is_some_and(f64::is_nan);
        match (self.as_constant(left), self.as_constant(right)) {
            (Some(left), Some(right)) => self.constant(operation.apply(left, right)),
            (left, right) if is_unknown(left) || is_unknown(right) => self.constant(f64::NAN),
            (_, Some(0.0)) if operation == Arithmetic::Divide => self.constant(f64::NAN),
            _ => self.push(Step::Combine(left, operation, right)),
        }
    }

    fn apply(&mut self, function: Function, operand: Value) -> Value {
        match self.as_constant(operand) {
            Some(value) => self.constant(function.apply(value)),
            None => self.push(Step::Apply(function, operand)),
        }
    }

    /// From the least to the greatest of some numbers. Both ends are unknown if any of the numbers is.
    fn span(&mut self, mut numbers: Vec<Value>) -> Interval {
        numbers.sort_unstable();
        numbers.dedup();
        let [low, high] = [Arithmetic::Min, Arithmetic::Max].map(|extreme| {
            numbers[1..].iter().fold(numbers[0], |so_far, &number| self.combine(so_far, extreme, number))
        });
        Interval { low, high }
    }

    /// A result's ends lie at corners. Where it is plain which corners, and neither can fail alone, those two will do.
    fn combine_intervals(&mut self, left: Interval, operation: Arithmetic, mut right: Interval) -> Interval {
        let sign = |side: Interval| self.as_constant(side.low).filter(|_| side.low == side.high).map(|own| own >= 0.0);
        let rises = match operation {
            Arithmetic::Add | Arithmetic::Min | Arithmetic::Max => Some(true),
            Arithmetic::Subtract => None,
            Arithmetic::Multiply => sign(left).or(sign(right)),
            Arithmetic::Divide => sign(right),
        };
        let ends = match rises {
            Some(true) => [(left.low, right.low), (left.high, right.high)],
            Some(false) => [(left.high, right.high), (left.low, right.low)],
            None if operation == Arithmetic::Subtract => [(left.low, right.high), (left.high, right.low)],
            None => {
                if operation == Arithmetic::Divide && right.low != right.high {
                    right.low = self.away_from_zero(right);
                }
                let corners = [left.low, left.high].map(|left| [right.low, right.high].map(|right| (left, right)));
                let corners = corners.as_flattened().iter().map(|&(left, right)| self.combine(left, operation, right));
                let corners = corners.collect();
                return self.span(corners);
            }
        };
        let [low, high] = ends.map(|(left, right)| self.combine(left, operation, right));
        if self.size(low).can_overflow() || self.size(high).can_overflow() {
            return self.span(vec![low, high]);
        }
        Interval { low, high }
    }

    /// A divisor's low end, which is unknown where the interval holds zero.
    fn away_from_zero(&mut self, divisor: Interval) -> Value {
        let zero = self.constant(0.0);
        let above = self.compare(divisor.low, Comparison::Greater, zero);
        let below = self.compare(divisor.high, Comparison::Less, zero);
        let condition = self.push(Step::Any(vec![above, below]));
        self.push(Step::Provided { condition, number: divisor.low })
    }

    fn apply_to_interval(&mut self, function: Function, operand: Interval) -> Interval {
        let [at_low, at_high] = [operand.low, operand.high].map(|end| self.apply(function, end));
        match function {
            Function::Negate => Interval { low: at_high, high: at_low },
            Function::Abs if at_low != at_high => {
                let (zero, below) = (self.constant(0.0), self.apply(Function::Negate, operand.high));
                let gap = self.combine(operand.low, Arithmetic::Max, below);
                Interval {
                    low: self.combine(gap, Arithmetic::Max, zero),
                    high: self.combine(at_low, Arithmetic::Max, at_high),
                }
            }
            Function::Abs | Function::Log | Function::Sqrt => self.span(vec![at_low, at_high]),
        }
    }
}
