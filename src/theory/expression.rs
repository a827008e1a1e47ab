//! The conditions and numbers of a checked theory.

use super::builtins::{Arithmetic, Function};
use super::ids::{ConditionId, FormulaId, Head, NumberId, PredicateId};
use super::moving_motif::MovingMotif;
use crate::theory::schema::{Bases, Code, InputId, Placement};
use crate::theory::syntax::Comparison;

/// Something that is true, false or unknown on each row.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// Every member holds. The second field says how it was written, and never changes its value.
    All(Vec<ConditionId>, Conjunction),
    /// Some member holds. The second field says how it was written, and never changes its value.
    Any(Vec<ConditionId>, Disjunction),
    /// Unknown where its operand is.
    Not(ConditionId),
    /// A predicate's name, which has the value of its definition.
    Predicate(PredicateId),
    /// A category or a bool has one of these values, which are sorted. An ordered category's comparison with a value
    /// is the set of values that pass it.
    OneOf {
        /// The category or bool.
        input: InputId,
        /// Codes, each once.
        values: Vec<Code>,
    },
    /// Two closed categories with the same values. `as_left[code]` is the left one's code for the right one's `code`.
    CompareCategories {
        /// The category on the left.
        left: InputId,
        /// By the order of the left one's codes.
        comparison: Comparison,
        /// The category on the right.
        right: InputId,
        /// By the right one's code.
        as_left: Vec<Code>,
    },
    /// A comparison of two numbers.
    Compare {
        /// The number on the left.
        left: NumberId,
        /// The operator.
        comparison: Comparison,
        /// The number on the right.
        right: NumberId,
    },
    /// One letter of a motif. Never `N`, which tests nothing.
    Letter {
        /// The sequence.
        input: InputId,
        /// From the start of the sequence.
        offset: u32,
        /// The bases that match.
        allowed: Bases,
    },
    /// A text has one of some parts in a place, in any letter case.
    Text {
        /// The text.
        input: InputId,
        /// Where to look.
        placement: Placement,
        /// As they are written. There is at least one, and none is empty.
        parts: Vec<String>,
    },
    /// `missing(input)`, which is never unknown.
    Missing(InputId),
    /// The theory chose this class. Only a test's expectation can ask.
    Chosen(Code),
}

impl Condition {
    /// The motif that this condition tests as a whole, or is one letter of.
    pub fn motif(&self) -> Option<Motif> {
        match *self {
            Condition::All(_, Conjunction::Motif(motif)) => Some(motif),
            Condition::Letter { input, offset, .. } => Some(Motif { input, start: offset, end: offset + 1 }),
            _ => None,
        }
    }
}

/// How a [`Condition::All`] was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conjunction {
    /// `a and b`. With no members, `true`.
    And,
    /// `s[1] = "ACG"`. The members are its letters.
    Motif(Motif),
    /// `1 < x <= 5`. Each member starts with the very number that the last one ended with.
    Range,
    /// Any other chain of comparisons, such as `low < grade < high`.
    Chain,
    /// A predicate with exceptions or vetoes. The two members are what they override, and their negation.
    Unless,
    /// `coalesce(p, q)`. The one member is `coalesce(count(p), count(q)) > count()`, which has the same value and no
    /// text of its own.
    Coalesce,
}

/// How a [`Condition::Any`] was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disjunction {
    /// `a or b`. With no members, `false`.
    Or,
    /// `x in {1, 2}`. Each member compares this number with one of the set.
    Numbers(NumberId),
    /// `in` with a set of motifs or classes.
    Set,
    /// The members are the bodies of rules with this head. No exception overrides a guarantee, so where the output has
    /// both, the last member is the [`Conjunction::Unless`] of its other rules.
    Rules(Head),
}

/// The offsets in a sequence from the first letter that a motif tests to just past the last. `N` tests nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Motif {
    /// The sequence.
    pub input: InputId,
    /// The offset of the first letter.
    pub start: u32,
    /// The offset after the last letter.
    pub end: u32,
}

/// Something that has a value on each row, lies in an interval there, or is unknown.
///
/// A step that gives no finite result makes the whole number unknown. A date is a number too, which
/// [`Theory::is_date`](super::Theory::is_date) tells from the others.
#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    /// A finite literal, or a date's day number.
    Constant(f64),
    /// A column of numbers or dates.
    Input(InputId),
    /// A `let`'s name, which has the value of its definition.
    Formula(FormulaId),
    /// Operations applied from left to right, so that a long sum is not a deep tree.
    Chain {
        /// The leftmost operand.
        first: NumberId,
        /// Never empty, and all of one precedence.
        rest: Vec<(Arithmetic, NumberId)>,
    },
    /// A function of one number.
    Apply(Function, NumberId),
    /// How many of the members hold. `matches` counts the letters of a motif.
    Count(Vec<ConditionId>, Option<Motif>),
    /// The greatest such count among the placements of a motif that moves.
    Matches(Box<MovingMotif>),
    /// The number of the first branch whose condition is true. Where one before that is unknown, it lies between that
    /// branch's number and what the later branches give.
    If {
        /// Never empty.
        branches: Vec<(ConditionId, NumberId)>,
        /// After the last `else`.
        otherwise: NumberId,
    },
    /// The first of two numbers or more that has a single value, or else the last.
    Coalesce(Vec<NumberId>),
}
