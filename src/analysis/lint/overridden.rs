//! Rules that their exceptions or vetoes always override, and exceptions that override nothing.

use super::Linter;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::theory::schema::Kind;
use crate::theory::{Condition, ConditionId, Head, PredicateId, RuleId};

impl Linter<'_> {
    pub(super) fn overridden_rules(&mut self) {
        let theory = self.theory;
        let vetoes = theory.decision().guarantees.iter().find(|choice| choice.class == 0);
        let vetoes = vetoes.filter(|_| theory.schema().output.kind == Kind::Bool).map(|choice| choice.condition);
        for (id, rule) in theory.rules() {
            let is_output = theory.is_output(rule.head);
            let warning = match rule.head {
                _ if self.reported[id.index()] => None,
                Head::Predicate(predicate) => {
                    let vetoes = vetoes.filter(|_| is_output).map(|it| (it, "a veto", "the veto"));
                    let exceptions = theory[predicate].any_exception.filter(|_| !(is_output && rule.fixed));
                    let mut overriding =
                        vetoes.into_iter().chain(exceptions.map(|it| (it, "an exception", "the exception")));
                    overriding.find_map(|overriding| self.overridden(id, predicate, overriding))
                }
                Head::Exception(predicate) => self.idle_exception(id, predicate),
                Head::Class(_) | Head::Veto => None,
            };
            self.warnings.extend(warning);
        }
    }

    /// Where the first few of the rules that a condition gathers are written.
    fn first_bodies(&self, rules: ConditionId) -> Vec<Span> {
        let bodies = if let Condition::Any(bodies, _) = &self.theory[rules] { &bodies[..] } else { &[] };
        bodies.iter().take(3).map(|&body| self.theory.span(body)).collect()
    }

    fn overridden(
        &mut self,
        id: RuleId,
        predicate: PredicateId,
        (overriding, one, the): (ConditionId, &str, &str),
    ) -> Option<Diagnostic> {
        let (rule, spans) = (&self.theory[id], self.first_bodies(overriding));
        self.turn_to(spans.iter().copied().chain([rule.span]));
        let proof = self.refute(&[&[self.encoding.truth(rule.body).holds, self.encoding.truth(overriding).fails]])?;
        let warning = DiagnosticCode::HiddenClass
            .at(rule.span, format!("this rule can never make `{}` true", self.theory[predicate].name))
            .with_primary(proof.of(&format!("wherever this holds, {one} holds too or is unknown")))
            .with_help(format!("narrow {the}, or remove the rule"));
        let label = |warning: Diagnostic, &span| warning.with_label(span, format!("{one} outranks this rule"));
        Some(spans.iter().fold(warning, label))
    }

    fn idle_exception(&mut self, id: RuleId, predicate: PredicateId) -> Option<Diagnostic> {
        let (rule, rules) = (&self.theory[id], self.theory[predicate].any_rule);
        self.turn_to(self.first_bodies(rules).into_iter().chain([rule.span]));
        let proof = self.refute(&[&[self.encoding.truth(rule.body).holds, self.encoding.truth(rules).holds]])?;
        let name = &self.theory[predicate].name;
        let is_outranked = self.theory.is_output(rule.head)
            && self.theory[predicate].rules.iter().any(|&rule| self.theory[rule].fixed);
        let (but, help) = match is_outranked {
            true => (
                " but a fixed one",
                format!("only a veto overrides a fixed rule for the output: `fixed not {name} if ...`"),
            ),
            false => ("", format!("correct it, or remove it: `{name}` is false wherever none of its rules holds")),
        };
        let warning =
            DiagnosticCode::HiddenClass.at(rule.span, format!("this exception overrides no rule for `{name}`"));
        Some(warning.with_primary(proof.of(&format!("wherever this holds, no rule{but} does"))).with_help(help))
    }
}
