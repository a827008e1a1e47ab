//! Gathers rules that are all sound into each predicate's definition, and into the decision.

use super::Checker;
use super::names::Meaning;
use crate::theory::diagnostic::Span;
use crate::theory::{Choice, Condition, ConditionId, Conjunction, Disjunction, Head, PredicateId, Rule};

impl Checker {
    pub(super) fn define(&mut self) {
        let output = self.output.map(|output| self.definitions[output].meaning);
        let mut exceptions = vec![Vec::new(); self.theory.predicates.len()];
        for rule in &self.theory.rules {
            if let Head::Exception(predicate) = rule.head {
                exceptions[predicate.index()].push(rule.body);
            }
        }
        for (id, exceptions) in (0..).map(PredicateId).zip(exceptions) {
            self.define_predicate(id, exceptions, output == Some(Meaning::Predicate(id)));
        }
        match output {
            Some(Meaning::Predicate(predicate)) => self.decide_truth(predicate),
            Some(_) => self.decide_class(),
            None => {}
        }
    }

    fn gather(&mut self, head: Head, bodies: Vec<ConditionId>, span: Span) -> ConditionId {
        self.theory.add_condition(Condition::Any(bodies, Disjunction::Rules(head)), span)
    }

    fn unless(&mut self, rules: ConditionId, overriding: ConditionId, span: Span) -> ConditionId {
        let allowed = self.theory.add_condition(Condition::Not(overriding), span);
        self.theory.add_condition(Condition::All(vec![rules, allowed], Conjunction::Unless), span)
    }

    fn define_predicate(&mut self, id: PredicateId, exceptions: Vec<ConditionId>, is_output: bool) {
        let (head, span) = (Head::Predicate(id), self.theory[id].span);
        // Training may change an exception, so none can override a guarantee.
        let (mut outranking, mut others) = (Vec::new(), Vec::new());
        for rule in self.theory[id].rules.iter().map(|&rule| &self.theory[rule]) {
            if is_output && rule.fixed && !exceptions.is_empty() { &mut outranking } else { &mut others }
                .push(rule.body);
        }
        let any_rule = self.gather(head, others, span);
        let any_exception = (!exceptions.is_empty()).then(|| self.gather(Head::Exception(id), exceptions, span));
        let mut definition = any_exception.map_or(any_rule, |any_exception| self.unless(any_rule, any_exception, span));
        if !outranking.is_empty() {
            outranking.push(definition);
            definition = self.gather(head, outranking, span);
        }
        let predicate = &mut self.theory.predicates[id.index()];
        (predicate.definition, predicate.any_rule, predicate.any_exception) = (definition, any_rule, any_exception);
    }

    fn decide_truth(&mut self, output: PredicateId) {
        let (span, mut definition) = (self.theory[output].span, self.theory[output].definition);
        for (class, head) in [(0, Head::Veto), (1, Head::Predicate(output))] {
            let rules = self.theory.rules.iter().filter(|rule| rule.fixed && rule.head == head);
            let bodies: Vec<_> = rules.map(|rule| rule.body).collect();
            if bodies.is_empty() {
                continue;
            }
            let condition = self.gather(head, bodies, span);
            self.theory.decision.guarantees.push(Choice { class, condition });
            if head == Head::Veto {
                definition = self.unless(definition, condition, span);
            }
        }
        self.theory.predicates[output.index()].definition = definition;
        self.theory.decision.choices.push(Choice { class: 1, condition: definition });
    }

    fn decide_class(&mut self) {
        let mut spans = Vec::from_iter(self.symbols.declarations[self.output_declaration].spellings.values().copied());
        spans.dedup_by_key(|&mut (class, _)| class);
        let list = self.theory.decision.list.clone();
        for fixed in [true].into_iter().chain(list.is_empty().then_some(false)) {
            let mut bodies: Vec<Vec<ConditionId>> = vec![Vec::new(); spans.len()];
            for rule in self.theory.rules.iter().filter(|rule| rule.fixed == fixed) {
                if let Head::Class(class) = rule.head {
                    bodies[usize::from(class)].push(rule.body);
                }
            }
            for (class, bodies) in (0..).zip(bodies).filter(|(_, bodies)| !fixed || !bodies.is_empty()) {
                let condition = self.gather(Head::Class(class), bodies, spans[usize::from(class)].1);
                self.theory.decision.choices.push(Choice { class, condition });
            }
            if fixed {
                self.theory.decision.guarantees = self.theory.decision.choices.clone();
            }
        }
        for branch in list {
            if let Rule { head: head @ Head::Class(class), body, consequent, .. } = self.theory[branch] {
                let condition = self.gather(head, vec![body], consequent);
                self.theory.decision.choices.push(Choice { class, condition });
            }
        }
    }
}
