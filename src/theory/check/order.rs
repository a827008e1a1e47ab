//! Renumbers a theory's nodes so that each comes after all that it uses.

use std::mem::take;

use crate::theory::{Condition, ConditionId, Disjunction, Node, Number, NumberId, Theory};

/// The new place of each condition and number that has one yet.
struct Places {
    conditions: Vec<Option<ConditionId>>,
    numbers: Vec<Option<NumberId>>,
}

impl Places {
    fn has(&self, node: Node) -> bool {
        match node {
            Node::Condition(id) => self.conditions[id.index()].is_some(),
            Node::Number(id) => self.numbers[id.index()].is_some(),
        }
    }

    fn move_condition(&self, id: &mut ConditionId) {
        *id = self.conditions[id.index()].expect("an operand is placed before its user");
    }

    fn move_number(&self, id: &mut NumberId) {
        *id = self.numbers[id.index()].expect("an operand is placed before its user");
    }
}

/// The theory must have no cycle.
pub(super) fn sorted(mut theory: Theory) -> Theory {
    let mut places =
        Places { conditions: vec![None; theory.conditions.len()], numbers: vec![None; theory.numbers.len()] };
    let (mut conditions, mut numbers, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
    let roots =
        theory.conditions().map(|(id, _)| Node::Condition(id)).chain(theory.numbers().map(|(id, _)| Node::Number(id)));
    let mut pending: Vec<_> = roots.rev().map(|root| (root, false)).collect();
    while let Some((node, has_operands_placed)) = pending.pop() {
        match node {
            _ if places.has(node) => {}
            _ if !has_operands_placed => {
                pending.push((node, true));
                pending.extend(theory.operands(node).into_iter().rev().map(|operand| (operand, false)));
            }
            Node::Condition(old) => {
                let new = ConditionId(conditions.len() as u32);
                places.conditions[old.index()] = Some(new);
                conditions.push(old);
                nodes.push(Node::Condition(new));
            }
            Node::Number(old) => {
                let new = NumberId(numbers.len() as u32);
                places.numbers[old.index()] = Some(new);
                numbers.push(old);
                nodes.push(Node::Number(new));
            }
        }
    }

    let (mut old_conditions, mut old_numbers) = (take(&mut theory.conditions), take(&mut theory.numbers));
    for old in &conditions {
        let mut condition = std::mem::replace(&mut old_conditions[old.index()], Condition::Chosen(0));
        match &mut condition {
            Condition::Any(members, Disjunction::Numbers(subject)) => {
                places.move_number(subject);
                members.iter_mut().for_each(|id| places.move_condition(id))
            }
            Condition::All(members, _) | Condition::Any(members, _) => {
                members.iter_mut().for_each(|id| places.move_condition(id))
            }
            Condition::Not(inner) => places.move_condition(inner),
            Condition::Compare { left, right, .. } => [left, right].into_iter().for_each(|id| places.move_number(id)),
            _ => {}
        }
        theory.conditions.push(condition);
    }
    for old in &numbers {
        let mut number = std::mem::replace(&mut old_numbers[old.index()], Number::Constant(0.0));
        match &mut number {
            Number::Chain { first, rest } => {
                places.move_number(first);
                rest.iter_mut().for_each(|(_, id)| places.move_number(id));
            }
            Number::Apply(_, operand) => places.move_number(operand),
            Number::Count(members, _) => members.iter_mut().for_each(|id| places.move_condition(id)),
            Number::Constant(_) | Number::Input(_) | Number::Formula(_) => {}
        }
        theory.numbers.push(number);
    }
    theory.condition_spans = conditions.iter().map(|old| theory.condition_spans[old.index()]).collect();
    theory.number_spans = numbers.iter().map(|old| theory.number_spans[old.index()]).collect();
    theory.nodes = nodes;

    let choices = theory.decision.choices.iter_mut().chain(&mut theory.decision.guarantees);
    (choices.map(|choice| &mut choice.condition))
        .chain(theory.predicates.iter_mut().map(|predicate| &mut predicate.definition))
        .chain(theory.rules.iter_mut().map(|rule| &mut rule.body))
        .chain(theory.tests.iter_mut().map(|test| &mut test.expectation))
        .for_each(|id| places.move_condition(id));
    theory.formulas.iter_mut().for_each(|formula| places.move_number(&mut formula.definition));
    theory
}
