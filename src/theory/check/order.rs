//! Renumbers a theory's nodes so that each comes after all that it uses.

use std::mem::{replace, take};

use crate::theory::{Condition, ConditionId, Disjunction, Node, NodeMap, Number, NumberId, Theory};

/// The theory must have no cycle.
pub(super) fn sorted(mut theory: Theory) -> Theory {
    let mut indices = NodeMap::<Option<u32>>::new(&theory);
    let (mut conditions, mut numbers, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
    let roots = theory.conditions().map(|(id, _)| id.into()).chain(theory.numbers().map(|(id, _)| id.into()));
    let mut pending: Vec<(Node, bool)> = roots.rev().map(|root| (root, false)).collect();
    while let Some((node, has_operands_sorted)) = pending.pop() {
        match node {
            _ if indices[node].is_some() => {}
            _ if !has_operands_sorted => {
                pending.push((node, true));
                pending.extend(theory.operands(node).into_iter().rev().map(|operand| (operand, false)));
            }
            Node::Condition(old) => {
                nodes.push(ConditionId(*indices[node].insert(conditions.len() as u32)).into());
                conditions.push(old.index());
            }
            Node::Number(old) => {
                nodes.push(NumberId(*indices[node].insert(numbers.len() as u32)).into());
                numbers.push(old.index());
            }
        }
    }

    let move_condition = |id: &mut ConditionId| id.0 = indices[*id].expect("every node is a root");
    let move_number = |id: &mut NumberId| id.0 = indices[*id].expect("every node is a root");
    let (mut old_conditions, mut old_numbers) = (take(&mut theory.conditions), take(&mut theory.numbers));
    theory.conditions = conditions.iter().map(|&old| replace(&mut old_conditions[old], Condition::Chosen(0))).collect();
    theory.numbers = numbers.iter().map(|&old| replace(&mut old_numbers[old], Number::Constant(0.0))).collect();
    theory.condition_spans = conditions.iter().map(|&old| theory.condition_spans[old]).collect();
    theory.number_spans = numbers.iter().map(|&old| theory.number_spans[old]).collect();
    theory.dates = numbers.iter().map(|&old| theory.dates[old]).collect();
    theory.nodes = nodes;
    for condition in &mut theory.conditions {
        match condition {
            Condition::Any(members, Disjunction::Numbers(subject)) => {
                move_number(subject);
                members.iter_mut().for_each(move_condition);
            }
            Condition::All(members, _) | Condition::Any(members, _) => members.iter_mut().for_each(move_condition),
            Condition::Not(inner) => move_condition(inner),
            Condition::Compare { left, right, .. } => [left, right].into_iter().for_each(move_number),
            Condition::Predicate(_) | Condition::Chosen(_) | Condition::Missing(_) | Condition::Text { .. } => {}
            Condition::OneOf { .. } | Condition::CompareCategories { .. } | Condition::Letter { .. } => {}
        }
    }
    for number in &mut theory.numbers {
        match number {
            Number::Chain { first, rest } => {
                rest.iter_mut().map(|step| &mut step.1).chain([first]).for_each(move_number)
            }
            Number::Apply(_, operand) => move_number(operand),
            Number::Count(members, _) => members.iter_mut().for_each(move_condition),
            Number::If { branches, otherwise } => {
                branches.iter_mut().for_each(|branch| move_condition(&mut branch.0));
                branches.iter_mut().map(|branch| &mut branch.1).chain([otherwise]).for_each(move_number);
            }
            Number::Coalesce(numbers) => numbers.iter_mut().for_each(move_number),
            Number::Constant(_) | Number::Input(_) | Number::Formula(_) | Number::Matches(_) => {}
        }
    }
    let choices = theory.decision.choices.iter_mut().chain(&mut theory.decision.guarantees);
    (choices.map(|choice| &mut choice.condition))
        .chain(theory.predicates.iter_mut().flat_map(|predicate| {
            [&mut predicate.definition, &mut predicate.any_rule].into_iter().chain(&mut predicate.any_exception)
        }))
        .chain(theory.rules.iter_mut().map(|rule| &mut rule.body))
        .chain(theory.tests.iter_mut().map(|test| &mut test.expectation))
        .for_each(move_condition);
    theory.formulas.iter_mut().for_each(|formula| move_number(&mut formula.definition));
    theory
}
