//! The parts of a theory that no move may change.

use foldhash::HashSet;

use crate::theory::{Condition, ConditionId, Node, Theory};

/// A comparison is long if it rests on more conditions and numbers than this.
const LONG: usize = 100;
/// Long comparisons are edited unless there are more than so many, and they rest on more than so much in all.
const MOST_LONG: (usize, usize) = (32, 10_000);

/// All that fixed rules and the `too_long` comparisons are made of, with the `let`s that they use.
pub(super) fn frozen(theory: &Theory, too_long: &HashSet<ConditionId>) -> HashSet<Node> {
    let bodies = theory.rules().filter(|(_, rule)| rule.fixed).map(|(_, rule)| rule.body);
    let conditions = bodies.chain(too_long.iter().copied()).map(Node::Condition);
    let fixed = theory.formulas().filter(|(_, formula)| formula.fixed);
    let mut pending: Vec<_> = conditions.chain(fixed.map(|(_, formula)| Node::Number(formula.definition))).collect();
    let mut frozen = HashSet::default();
    while let Some(node) = pending.pop() {
        if frozen.insert(node) && !is_name(theory, node) {
            pending.extend(theory.operands(node));
        }
    }
    frozen
}

/// The comparisons on a long chain of `let`s that is compared at many of its links. Each constant there moves all
/// the comparisons after it, so refitting them would take time cubic in the chain's length.
pub(super) fn too_long(theory: &Theory) -> HashSet<ConditionId> {
    // What rests on a predicate has no size, since the predicate's rules may change.
    let (mut conditions, mut numbers) = (vec![None; theory.conditions().len()], vec![None; theory.numbers().len()]);
    for &node in theory.nodes().iter().filter(|&&node| !is_name(theory, node)) {
        let size = theory.operands(node).into_iter().try_fold(1usize, |size, operand| match operand {
            Node::Condition(id) => Some(size.saturating_add(conditions[id.index()]?)),
            Node::Number(id) => Some(size.saturating_add(numbers[id.index()]?)),
        });
        match node {
            Node::Condition(id) => conditions[id.index()] = size,
            Node::Number(id) => numbers[id.index()] = size,
        }
    }
    let comparisons = theory.conditions().filter(|(_, condition)| matches!(condition, Condition::Compare { .. }));
    let long: Vec<(ConditionId, usize)> =
        comparisons.filter_map(|(id, _)| Some((id, conditions[id.index()].filter(|&size| size > LONG)?))).collect();
    let total = long.iter().fold(0usize, |total, own| total.saturating_add(own.1));
    long.iter().map(|own| own.0).filter(|_| long.len() > MOST_LONG.0 && total > MOST_LONG.1).collect()
}

fn is_name(theory: &Theory, node: Node) -> bool {
    matches!(node, Node::Condition(id) if matches!(theory[id], Condition::Predicate(_)))
}
