//! The conditions and numbers of a checked theory, and the meaning of their operators.

use super::{ConditionId, FormulaId, NumberId, PredicateId};
use crate::schema::{Bases, Code, InputId};

/// Something that is true, false or unknown on each row.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// True when it has no members: the literal `true`. A motif is the conjunction of its letters.
    All(Vec<ConditionId>),
    /// False when it has no members: the literal `false`.
    Any(Vec<ConditionId>),
    Not(ConditionId),
    Predicate(PredicateId),
    /// A category or a bool has one of these values, which are sorted. An ordered category's comparison with a value
    /// is the set of values that pass it.
    OneOf {
        input: InputId,
        values: Vec<Code>,
    },
    /// Two closed categories with the same values. `as_left[code]` is the left one's code for the right one's `code`.
    CompareCategories {
        left: InputId,
        comparison: Comparison,
        right: InputId,
        as_left: Vec<Code>,
    },
    Compare {
        left: NumberId,
        comparison: Comparison,
        right: NumberId,
    },
    /// One letter of a motif. Never `N`, which tests nothing.
    Letter {
        input: InputId,
        offset: u32,
        allowed: Bases,
    },
    Missing(InputId),
    /// The theory chose this class. Only a test's expectation can ask.
    Chosen(Code),
}

/// Something that has a value on each row, lies in an interval there, or is unknown.
///
/// A step that gives no finite result makes the whole number unknown.
#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    Constant(f64),
    Input(InputId),
    Formula(FormulaId),
    /// Operations applied from left to right, so that a long sum is not a deep tree.
    Chain {
        first: NumberId,
        rest: Vec<(Arithmetic, NumberId)>,
    },
    Apply(Function, NumberId),
    /// How many of the members hold. `matches` counts letters.
    Count(Vec<ConditionId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Comparison::Equal => left == right,
            Comparison::NotEqual => left != right,
            Comparison::Less => left < right,
            Comparison::AtMost => left <= right,
            Comparison::Greater => left > right,
            Comparison::AtLeast => left >= right,
        }
    }

    /// The comparison that says the same with its sides swapped.
    pub fn mirrored(self) -> Comparison {
        match self {
            Comparison::Less => Comparison::Greater,
            Comparison::AtMost => Comparison::AtLeast,
            Comparison::Greater => Comparison::Less,
            Comparison::AtLeast => Comparison::AtMost,
            symmetric => symmetric,
        }
    }

    /// The comparison that holds just where this one fails.
    pub fn negated(self) -> Comparison {
        match self {
            Comparison::Equal => Comparison::NotEqual,
            Comparison::NotEqual => Comparison::Equal,
            Comparison::Less => Comparison::AtLeast,
            Comparison::AtMost => Comparison::Greater,
            Comparison::Greater => Comparison::AtMost,
            Comparison::AtLeast => Comparison::Less,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
}

impl Arithmetic {
    /// The result, which is not finite if either operand is not.
    #[inline(always)]
    pub fn apply(self, left: f64, right: f64) -> f64 {
        // Zero times a finite number is zero, and times any other is NaN.
        let unless_infinite = |result: f64| result + (left * 0.0 + right * 0.0);
        match self {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide => unless_infinite(left / right),
            Arithmetic::Min => unless_infinite(if left < right { left } else { right }),
            Arithmetic::Max => unless_infinite(if left > right { left } else { right }),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Negate,
    Abs,
    /// The natural logarithm.
    Log,
    Sqrt,
}

impl Function {
    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        match self {
            Function::Negate => -value,
            Function::Abs => value.abs(),
            Function::Log => value.ln(),
            Function::Sqrt => value.sqrt(),
        }
    }
}
