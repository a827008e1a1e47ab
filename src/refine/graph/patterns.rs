//! Which constant is a comparison's cut-off, and which parts of a theory are copies of one another.

use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::theory::schema::Kind;
use crate::theory::{Arithmetic, Comparison, Condition, ConditionId, Number, NumberId, Theory};

/// So many of the largest sets of copies are edited together, if they have no more than so many members.
const MAX_SETS: usize = 16;
const MAX_COPIES: usize = 64;

/// The constant that says where a comparison divides its rows, as opposed to the coefficients of a formula.
#[derive(Clone, Copy)]
pub(crate) struct CutOff {
    pub constant: NumberId,
    /// The other side, if the constant is a whole side.
    pub subject: Option<NumberId>,
}

impl CutOff {
    /// A whole side, as in `age > 50`; or else the last step of one, as in `debt < 0.3 * income` or `a > b + 5`.
    pub fn of(theory: &Theory, left: NumberId, right: NumberId) -> Option<CutOff> {
        let literal = |mut number: NumberId| loop {
            match theory[number] {
                Number::Constant(_) => return Some(number),
                Number::Formula(formula) => number = theory[formula].definition,
                _ => return None,
            }
        };
        let step = |side: NumberId| {
            let Number::Chain { first, ref rest } = theory[side] else { return None };
            let [(Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply, second)] = rest[..] else {
                return None;
            };
            Some(CutOff { constant: literal(first).xor(literal(second))?, subject: None })
        };
        let whole = |side, other| Some(CutOff { constant: literal(side)?, subject: Some(other) });
        whole(right, left).or_else(|| whole(left, right)).or_else(|| step(right)).or_else(|| step(left))
    }
}

/// Sets of two or more, each in the order of the text.
pub(crate) struct Copies {
    /// Equal cut-offs on one subject, as in `risk > 5` and `3 < risk <= 5`.
    pub cut_offs: Vec<Vec<NumberId>>,
    /// Those, and equal cut-offs after one operator, as in `a > 5` and `b > 5`.
    pub constants: Vec<Vec<NumberId>>,
    /// Conditions that read the same.
    pub conditions: Vec<Vec<ConditionId>>,
    /// Conditions that differ at most in their column.
    pub shapes: Vec<Vec<ConditionId>>,
}

impl Copies {
    pub(super) fn new(theory: &Theory, can_move: impl Fn(NumberId) -> bool) -> Copies {
        let comparisons = theory.conditions().filter_map(|(id, condition)| {
            let &Condition::Compare { left, comparison, right } = condition else { return None };
            let CutOff { constant, subject } = CutOff::of(theory, left, right).filter(|it| can_move(it.constant))?;
            let Number::Constant(value) = theory[constant] else { return None };
            Some((id, constant, theory.source().slice(theory.span(subject?)), comparison, value.to_bits()))
        });
        let comparisons: Vec<(ConditionId, NumberId, &str, Comparison, u64)> = comparisons.collect();
        let cut_offs = sets(comparisons.iter().map(|it| ((it.2, it.4), it.1)));
        let mut constants = sets(comparisons.iter().map(|it| ((it.3, it.4), it.1)));
        constants.retain(|set| !cut_offs.contains(set));
        constants.extend(cut_offs.iter().cloned());

        let is_antecedent = |condition: &Condition| {
            matches!(condition, Condition::Compare { .. } | Condition::OneOf { .. } | Condition::Predicate(_))
        };
        let antecedents = theory.conditions().filter(|(_, condition)| is_antecedent(condition));
        let conditions = sets(antecedents.map(|(id, _)| (theory.source().slice(theory.span(id)), id)));
        let tests = theory.conditions().filter_map(|(id, condition)| {
            let Condition::OneOf { input, values } = condition else { return None };
            let kind = Some(&theory.schema().input(*input).kind).and_then(Kind::category)?;
            Some((Vec::from_iter(values.iter().map(|&code| &kind.values[usize::from(code)].name)), id))
        });
        let mut shapes = sets(comparisons.iter().map(|it| ((it.3, it.4), it.0)));
        shapes.extend(sets(tests));
        shapes.retain(|set| !conditions.contains(set));
        Copies { cut_offs, constants, conditions, shapes }
    }
}

fn sets<Key: Hash + Eq, Member: PartialEq>(members: impl Iterator<Item = (Key, Member)>) -> Vec<Vec<Member>> {
    let mut by_key = IndexMap::<Key, Vec<Member>, RandomState>::default();
    for (key, member) in members {
        let set = by_key.entry(key).or_default();
        if set.len() > MAX_COPIES || !set.contains(&member) {
            set.push(member);
        }
    }
    let mut sets = Vec::from_iter(by_key.into_values().filter(|set| (2..=MAX_COPIES).contains(&set.len())));
    sets.sort_by_key(|set| std::cmp::Reverse(set.len()));
    sets.truncate(MAX_SETS);
    sets
}
