//! Checks a decision list, whose branches become rules that are asked in the order of the text.

use super::Checker;
use super::names::Meaning;
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::syntax::ast::{Ast, Branch, DecisionList, Name, StatementKind};
use crate::theory::syntax::quoting;
use crate::theory::{Condition, Conjunction, Head, Rule, RuleId, SymbolId};

impl Checker {
    pub(super) fn decision_list(&mut self, list: &DecisionList) {
        let Some(output) = self.listed_output(&list.output) else { return };
        self.symbols.refer(SymbolId::Name(output), list.output.span, true);
        self.definitions[output].loose_rule.get_or_insert(list.output.span);
        self.defining = Some((output, false));
        list.branches.iter().for_each(|branch| _ = self.branch(branch));
    }

    fn listed_output(&mut self, name: &Name) -> Option<usize> {
        let written = quoting::name(&name.text);
        let help = match self.meaning(&name.text) {
            Some(Meaning::Class) => return self.output,
            Some(Meaning::Broken) => return None,
            _ if self.output.is_none() => return None,
            Some(Meaning::Predicate(_)) => {
                format!(
                    "say when it is true with `{written} if ... .`, and when it is not with `not {written} if ... .`"
                )
            }
            _ => format!("name the output here; a number is defined by `let {written} = if ... .`"),
        };
        let error = DiagnosticCode::BadConsequent
            .at(name.span, format!("`{}` has no classes for a decision list to choose from", name.text))
            .with_help(help);
        self.report(self.with_definition(error, &name.text));
        if self.find(&name.text).is_none() {
            self.add_name(name, crate::theory::SymbolKind::Unknown, Meaning::Broken);
        }
        None
    }

    fn branch(&mut self, Branch { condition, class, because, span }: &Branch) -> Option<()> {
        let (code, because) = (self.code(None, class), self.reason(because.as_ref()));
        let body = match condition {
            Some(condition) => self.condition(condition)?,
            None if *self.theory.decision.default.get_or_insert(code?) == code? && because.is_none() => return Some(()),
            None => self.theory.add_condition(Condition::All(Vec::new(), Conjunction::And), class.span.before()),
        };
        let rule = Rule { head: Head::Class(code?), body, fixed: false, span: *span, consequent: class.span, because };
        self.theory.decision.list.push(RuleId(self.theory.rules.len() as u32));
        self.theory.rules.push(rule);
        Some(())
    }

    /// The order of statements means nothing, so nothing would say where another rule stands among a list's branches.
    pub(super) fn refuse_rules_beside_list(&mut self, ast: &Ast) {
        let is_output = |name: &Name| self.meaning(&name.text) == Some(Meaning::Class);
        let choosers = ast.statements.iter().filter_map(|statement| match &statement.kind {
            StatementKind::DecisionList(list) if is_output(&list.output) => Some((list.output.span, true)),
            StatementKind::Rule(rule) if is_output(&rule.consequent) && !rule.fixed => {
                Some((rule.consequent.span, false))
            }
            _ => None,
        });
        let choosers: Vec<(Span, bool)> = choosers.collect();
        let Some(&(list, _)) = choosers.iter().find(|(_, is_list)| *is_list) else { return };
        for (span, _) in choosers.into_iter().filter(|(span, _)| *span != list) {
            let error = DiagnosticCode::BadConsequent
                .at(span, "a decision list already chooses the class")
                .with_label(list, "the list")
                .with_help("make this a branch of the list, or a `fixed` rule, which outranks it");
            self.report(error);
        }
    }
}
