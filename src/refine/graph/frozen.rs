//! The parts of a theory that no move may change.

use foldhash::HashSet;

use crate::theory::{Arithmetic, Condition, ConditionId, Node, NodeMap, Number, Theory};

/// A comparison is long if it rests on more conditions and numbers than this.
const LONG: usize = 100;
/// Long comparisons are edited unless there are more than so many, and they rest on more than so much in all.
const MAX_LONG: (usize, usize) = (32, 10_000);

/// All that rests on a protected input.
pub(super) fn protected(theory: &Theory) -> NodeMap<bool> {
    let reads_one = |node| theory.inputs_read(node).any(|input| theory.schema().input(input).protected);
    NodeMap::bottom_up(theory, |node, operands: &[bool]| operands.contains(&true) || reads_one(node))
}

/// All that rests on a fixed predicate. To drop one of these would undo its author's decision.
pub(super) fn using_fixed(theory: &Theory) -> NodeMap<bool> {
    let is_fixed = |node| theory.predicate_named(node).is_some_and(|predicate| predicate.fixed);
    NodeMap::bottom_up(theory, |node, operands: &[bool]| operands.contains(&true) || is_fixed(node))
}

/// All that fixed rules, tests of protected inputs and the `too_long` comparisons are made of, with their `let`s.
pub(super) fn frozen(theory: &Theory, too_long: &HashSet<ConditionId>, protected: &NodeMap<bool>) -> HashSet<Node> {
    let is_test = |it: &Condition| !matches!(it, Condition::All(..) | Condition::Any(..) | Condition::Not(_));
    let tests = theory.conditions().filter(|&(id, it)| protected[id] && is_test(it)).map(|(id, _)| id);
    let bodies = theory.rules().filter(|(_, rule)| rule.fixed).map(|(_, rule)| rule.body);
    let conditions = bodies.chain(tests).chain(too_long.iter().copied()).map(Node::Condition);
    let fixed = theory.formulas().filter(|(_, formula)| formula.fixed);
    let mut pending: Vec<_> = conditions.chain(fixed.map(|(_, formula)| Node::Number(formula.definition))).collect();
    // An exponent is part of a formula's form, as the 2 of a body mass index is.
    for (_, number) in theory.numbers() {
        if let Number::Chain { first, rest } = number
            && let [(Arithmetic::Power, exponent)] = rest[..]
        {
            pending.extend(
                [*first, exponent]
                    .into_iter()
                    .filter(|&it| matches!(theory[it], Number::Constant(_)))
                    .map(Node::Number),
            );
        }
    }
    // A date that is counted from, or to, is no cut-off.
    let counts_days = |number: &Number| match number {
        Number::Chain { rest, .. } => rest[0].0.takes_dates(),
        Number::Apply(function, _) => function.takes_date(),
        _ => false,
    };
    pending.extend(theory.numbers().filter(|(_, number)| counts_days(number)).flat_map(|(id, _)| theory.operands(id)));
    let mut frozen = HashSet::default();
    while let Some(node) = pending.pop() {
        if frozen.insert(node) && theory.predicate_named(node).is_none() {
            pending.extend(theory.operands(node));
        }
    }
    frozen
}

/// The comparisons on a long chain of `let`s that is compared at many of its links. Each constant there moves all
/// the comparisons after it, so refitting them would take time cubic in the chain's length.
pub(super) fn too_long(theory: &Theory) -> HashSet<ConditionId> {
    // What rests on a predicate has no size, since the predicate's rules may change.
    let sizes = NodeMap::bottom_up(theory, |node, operands: &[Option<usize>]| {
        let size = operands.iter().try_fold(1usize, |size, &operand| Some(size.saturating_add(operand?)));
        size.filter(|_| theory.predicate_named(node).is_none())
    });
    let comparisons = theory.conditions().filter(|(_, condition)| matches!(condition, Condition::Compare { .. }));
    let (long, sizes): (HashSet<_>, Vec<_>) =
        comparisons.filter_map(|(id, _)| Some((id, sizes[id].filter(|&size| size > LONG)?))).unzip();
    let total = sizes.into_iter().fold(0, usize::saturating_add);
    if long.len() > MAX_LONG.0 && total > MAX_LONG.1 { long } else { HashSet::default() }
}
