//! The value of every condition and number on one row, and which of them each value rests on.

use std::collections::HashSet;

use crate::model::symbolic::{Evaluation, Evaluator};
use crate::table::Table;
use crate::theory::{Choice, Condition, ConditionId, Conjunction, Node, Number, NumberId, Theory};

pub(super) struct Valuation<'a> {
    pub theory: &'a Theory,
    pub table: &'a Table,
    pub row: usize,
    evaluation: &'a Evaluation,
    /// For each condition, how many tests of an input must change to make it false, and to make it true.
    distances: Vec<[u32; 2]>,
}

/// Every condition and number of a theory, on a few rows.
pub(super) fn evaluate_everything(theory: &Theory, table: &Table) -> Evaluation {
    let conditions: Vec<_> = theory.conditions().map(|(id, _)| id).collect();
    let numbers: Vec<_> = theory.numbers().map(|(id, _)| id).collect();
    Evaluator::new(theory, &conditions, &numbers).evaluate(table)
}

impl<'a> Valuation<'a> {
    pub fn new(theory: &'a Theory, table: &'a Table, evaluation: &'a Evaluation, row: usize) -> Valuation<'a> {
        let distances = vec![[0; 2]; theory.conditions().len()];
        let mut valuation = Valuation { theory, table, row, evaluation, distances };
        for id in theory.conditions_in_order() {
            valuation.distances[id.index()] = valuation.distances_of(id);
        }
        valuation
    }

    fn distances_of(&self, id: ConditionId) -> [u32; 2] {
        let of = |member: &ConditionId| self.distances[member.index()];
        let least = |members: &[ConditionId], side: usize| members.iter().map(|it| of(it)[side]).min();
        let sum =
            |members: &[ConditionId], side: usize| members.iter().map(|it| of(it)[side]).fold(0, u32::saturating_add);
        match &self.theory[id] {
            Condition::All(members, _) => [least(members, 0).unwrap_or(u32::MAX), sum(members, 1)],
            Condition::Any(members, _) => [sum(members, 0), least(members, 1).unwrap_or(u32::MAX)],
            Condition::Not(inner) => [of(inner)[1], of(inner)[0]],
            Condition::Predicate(predicate) => of(&self.theory[*predicate].definition),
            _ => [false, true].map(|wanted| u32::from(self.truth(id) != Some(wanted))),
        }
    }

    pub fn truth(&self, id: ConditionId) -> Option<bool> {
        self.evaluation.truths[id.index()].get(self.row)
    }

    pub fn number(&self, id: NumberId) -> Option<f64> {
        Some(self.evaluation.numbers[id.index()][self.row]).filter(|number| !number.is_nan())
    }

    /// The choices that were asked: the one that ended the asking, then those that failed, the nearest first.
    pub fn asked(&self, choices: &[Choice]) -> Vec<Choice> {
        let failed = choices.iter().take_while(|choice| self.truth(choice.condition) == Some(false)).count();
        let mut asked = choices[..failed].to_vec();
        // That the default has no rule is no reason for anything.
        asked.retain(|choice| {
            Some(choice.class) != self.theory.decision().default || !self.theory.bodies(*choice).is_empty()
        });
        asked.sort_by_key(|choice| self.distances[choice.condition.index()][1]);
        choices.get(failed).copied().into_iter().chain(asked).collect()
    }

    /// The operands that are enough to give a node its value. Alternatives that failed come nearest first.
    pub fn grounds(&self, node: Node) -> Vec<Node> {
        let id = match node {
            Node::Condition(id) => id,
            Node::Number(id) => return self.number_grounds(id),
        };
        let truth = self.truth(id);
        let alike = |members: &[ConditionId]| -> Vec<ConditionId> {
            members.iter().copied().filter(|&member| self.truth(member) == truth).collect()
        };
        let grounds = match &self.theory[id] {
            _ if let Some(members) = self.theory.coalesced(id) => {
                return self.up_to_known(members.into_iter().map(Node::from));
            }
            Condition::All(members, _) => alike(members),
            Condition::Any(members, _) => {
                let mut members = alike(members);
                members.truncate(if truth == Some(true) { 1 } else { usize::MAX });
                // Beside fixed rules, the others fail one by one, unless an exception is why, which then comes first.
                let overridable = |member: &ConditionId| match &self.theory[*member] {
                    Condition::All(both, Conjunction::Unless) if truth == Some(false) => Some(both[0]),
                    _ => None,
                };
                if let Some(rules) = members.last().and_then(overridable).filter(|&rules| self.truth(rules) == truth)
                    && let Condition::Any(bodies, _) = &self.theory[rules]
                {
                    members.splice(members.len() - 1.., bodies.iter().copied());
                }
                members.sort_by_key(|member| (overridable(member).is_none(), self.distances[member.index()][1]));
                members
            }
            &Condition::Chosen(class) => {
                let decision = self.theory.decision();
                let of_class: Vec<_> =
                    decision.choices.iter().copied().filter(|choice| choice.class == class).collect();
                let fails = |choice: &Choice| self.truth(choice.condition) == Some(false);
                let all_fail = decision.default != Some(class) && of_class.iter().all(fails);
                self.asked(if all_fail { &of_class } else { &decision.choices }).iter().map(|it| it.condition).collect()
            }
            _ => return self.theory.operands(node),
        };
        grounds.into_iter().map(Node::Condition).collect()
    }

    /// The conditions that an `if` asks and the branches that it may take, or what a `coalesce` gets as far as.
    fn number_grounds(&self, id: NumberId) -> Vec<Node> {
        match &self.theory[id] {
            Number::If { branches, otherwise } => {
                let taken = branches.iter().position(|branch| self.truth(branch.0) == Some(true));
                let asked = branches[..taken.map_or(branches.len(), |taken| taken + 1)].iter();
                let asked = asked.flat_map(|&(condition, number)| {
                    [Some(condition.into()), (self.truth(condition) != Some(false)).then_some(number.into())]
                });
                asked.flatten().chain(taken.is_none().then_some(Node::Number(*otherwise))).collect()
            }
            Number::Coalesce(numbers) => self.up_to_known(numbers.iter().copied().map(Node::from)),
            _ => self.theory.operands(id),
        }
    }

    fn up_to_known(&self, nodes: impl Iterator<Item = Node>) -> Vec<Node> {
        let mut is_open = true;
        nodes.take_while(|&node| std::mem::replace(&mut is_open, self.is_unknown(node))).collect()
    }

    /// Each node that the roots rest on, once. `passes` says which nodes' own grounds are followed.
    pub fn beneath(&self, roots: impl IntoIterator<Item = Node>, passes: impl Fn(Node) -> bool) -> Vec<Node> {
        let mut pending: Vec<Node> = roots.into_iter().collect();
        pending.reverse();
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                found.push(node);
                pending.extend(passes(node).then(|| self.grounds(node)).into_iter().flatten().rev());
            }
        }
        found
    }

    pub fn is_unknown(&self, node: Node) -> bool {
        match node {
            Node::Condition(id) => self.truth(id).is_none(),
            Node::Number(id) => self.number(id).is_none(),
        }
    }
}
