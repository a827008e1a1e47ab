//! The conditions that a network must evaluate as they are written, so that training can keep to the declarations.

use std::collections::HashSet;

use crate::theory::schema::Trend;
use crate::theory::{Algebra, Comparison, Condition, ConditionId, Direction, Node, NodeMap, Polarity, Term, Theory};

/// Each test of a protected input, and each condition that keeps a direction although not all its parts do.
pub(super) fn exact_conditions(theory: &Theory, algebra: &Algebra) -> HashSet<ConditionId> {
    let mut exact = HashSet::new();
    if !theory.schema().is_constrained() {
        return exact;
    }
    let is_protected = |input| theory.schema().input(input).protected;
    let reads_protected = NodeMap::bottom_up(theory, |node, operands| {
        operands.contains(&true) || theory.inputs_read(node).any(is_protected)
    });
    let tests_protected = |&id: &ConditionId| {
        let is_protected_term = |term: &(Term, f64)| match term.0 {
            Term::Input(input) => is_protected(input),
            Term::Derived(number) => reads_protected[number],
            Term::Member(_) => false,
        };
        theory.inputs_read(id.into()).any(is_protected) || terms(theory, algebra, id).iter().any(is_protected_term)
    };
    exact.extend(theory.conditions_in_order().filter(|&id| reads_protected[id]).filter(tests_protected));
    for direction in Direction::declared(theory) {
        let conditions =
            direction.nodes().filter_map(|node| if let Node::Condition(id) = node { Some(id) } else { None });
        exact.extend(
            conditions.filter(|&id| !direction.node(id).allows(trend_of_parts(theory, algebra, &direction, id))),
        );
    }
    exact
}

/// The terms of a comparison, each with a weight that is positive if the term counts towards its truth.
fn terms(theory: &Theory, algebra: &Algebra, id: ConditionId) -> Vec<(Term, f64)> {
    match theory[id] {
        Condition::Compare { left, comparison: Comparison::Less | Comparison::AtMost, right } => {
            algebra.difference(right, left).terms
        }
        Condition::Compare { left, right, .. } => algebra.difference(left, right).terms,
        _ => Vec::new(),
    }
}

/// The trend that a condition's unit would have, from those of the signals that it would have links from.
fn trend_of_parts(theory: &Theory, algebra: &Algebra, direction: &Direction, id: ConditionId) -> Trend {
    let antecedents = algebra.antecedents(id).into_iter().map(|(own, polarity)| match polarity {
        Polarity::Positive => direction.node(own),
        Polarity::Negative => direction.node(own).opposite(),
        Polarity::Mixed => direction.node(own).join(direction.node(own).opposite()),
    });
    let numbers = terms(theory, algebra, id).into_iter().map(|(term, weight)| match term {
        Term::Input(input) if input == direction.input => Trend::Rising.times(weight),
        Term::Derived(number) => direction.value(number).times(weight),
        Term::Input(_) | Term::Member(_) => Trend::Flat,
    });
    antecedents.chain(numbers).fold(Trend::Flat, Trend::join)
}
