//! Rules that can never hold, and rules and predicates that are never false.

use super::Linter;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode};
use crate::theory::{Condition, ConditionId, Head, Node, Predicate, Rule};

/// The most antecedents among which the ones that clash are picked out.
const MAX_SUSPECTS: usize = 32;

impl Linter<'_> {
    /// Encodes the theory from the bottom up. What is reported is then forgotten, so its users are not reported too.
    pub(super) fn constants(&mut self) {
        let theory = self.theory;
        let (rules, mut predicates) = (theory.rules_by_body(), vec![None; theory.conditions().len()]);
        theory.predicates().for_each(|(id, predicate)| predicates[predicate.definition.index()] = Some(id));
        let output_rules = theory.rules().filter(|(_, rule)| theory.is_output(rule.head)).count();
        for &node in theory.nodes() {
            self.encoding.add(node, &mut self.solver.circuit);
            let Node::Condition(condition) = node else { continue };
            let warning = match (rules[condition.index()], predicates[condition.index()]) {
                (Some(id), _) => {
                    self.turn_to([theory[id].span]);
                    // A fault spread along a deep chain shows at its top, where there are few rules to pay for.
                    if theory.is_output(theory[id].head) {
                        self.solver.reach += 4 * self.solver.circuit.size() / output_rules;
                    }
                    let warning = self.never_holds(&theory[id]).or_else(|| self.always_holds(&theory[id]));
                    self.reported[id.index()] = warning.is_some();
                    warning
                }
                (_, Some(id)) => self.always_holds_between_rules(&theory[id]),
                _ => None,
            };
            if let Some(warning) = warning {
                self.warnings.push(warning);
                self.encoding.forget(condition, &mut self.solver.circuit);
            }
        }
    }

    fn never_holds(&mut self, rule: &Rule) -> Option<Diagnostic> {
        let proof = self.refute(&[&[self.encoding.truth(rule.body).holds]])?;
        let message = format!("this rule for `{}` can never hold", self.theory.print_head(rule.head));
        let clashing = self.clashing_antecedents(rule.body);
        let (&last, others) = clashing.split_last()?;
        let warning = DiagnosticCode::NeverHolds.at(self.theory.span(last), message);
        Some(match others {
            [] => {
                (warning.with_primary(proof.of("no row makes this true"))).with_help("correct it, or remove the rule")
            }
            _ => (others.iter())
                .fold(warning, |warning, &other| {
                    warning.with_label(self.theory.span(other), "on a row where this holds")
                })
                .with_primary(proof.of("this cannot hold as well"))
                .with_help("correct one of these conditions, or join them with `or` if either is enough"),
        })
    }

    /// Some of an impossible body's antecedents that are impossible together, none of which can be spared.
    fn clashing_antecedents(&mut self, body: ConditionId) -> Vec<ConditionId> {
        let conjuncts = self.theory.conjuncts(&body);
        let mut clashing = if conjuncts.len() <= MAX_SUSPECTS { conjuncts.to_vec() } else { vec![body] };
        for spared in clashing.clone().into_iter().rev() {
            let rest = clashing.iter().filter(|&&member| member != spared);
            let goal: Vec<_> = rest.map(|&member| self.encoding.truth(member).holds).collect();
            if self.refute(&[&goal]).is_some() {
                clashing.retain(|&member| member != spared);
            }
        }
        clashing
    }

    fn always_holds(&mut self, rule: &Rule) -> Option<Diagnostic> {
        if self.theory.is_else(rule) {
            return None;
        }
        // `p if true.` is how to say that `p` holds but for its exceptions.
        if matches!(rule.head, Head::Predicate(id) if self.theory[id].any_exception.is_some())
            && matches!(&self.theory[rule.body], Condition::All(none, _) if none.is_empty())
        {
            return None;
        }
        let proof = self.refute(&[&[self.encoding.truth(rule.body).fails]])?;
        let head = self.theory.print_head(rule.head);
        let output = &self.theory.schema().output;
        let help = match (rule.head, &self.theory[rule.body]) {
            (.., Condition::Any(..)) => "correct the condition: `and` may be meant in place of `or`".to_owned(),
            (Head::Class(class), _) if self.theory.decision().list.is_empty() => {
                let class = crate::theory::print::listed(&output.kind, class);
                format!("to give this class to the rows that no rule decides, end the `output` with `default {class}`")
            }
            _ => "correct the condition, so that it tells some rows from others".to_owned(),
        };
        let warning =
            DiagnosticCode::AlwaysHolds.at(self.theory.span(rule.body), format!("this rule for `{head}` always holds"));
        Some(warning.with_primary(proof.of("no row makes this false")).with_help(help))
    }

    fn always_holds_between_rules(&mut self, predicate: &Predicate) -> Option<Diagnostic> {
        let (theory, rules) = (self.theory, Some(&predicate.rules).filter(|rules| rules.len() > 1)?);
        self.turn_to(rules.iter().map(|&rule| theory[rule].span));
        let proof = self.refute(&[&[self.encoding.truth(predicate.definition).fails]])?;
        let warning = DiagnosticCode::AlwaysHolds.at(predicate.span, format!("`{}` always holds", predicate.name));
        Some(
            (warning.with_primary(proof.of("no row makes all of its rules false")))
                .with_help("one rule is enough to make it true; if all are needed, join them into one with `and`"),
        )
    }
}
