//! Checks `increasing`, `decreasing` and `protected`: that they suit the input and the output, and that every rule for
//! the output keeps to each direction.

use std::sync::Arc;

use super::Checker;
use super::names::Meaning;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::theory::schema::{Code, Field, InputId, Kind, Trend};
use crate::theory::syntax::ast::{Ast, Constraint, Name, StatementKind};
use crate::theory::{Algebra, ConditionId, Head, InputTrends, Polarity, Rule, Theory, Trends, print};

impl Checker {
    /// The inputs and the output must have been declared.
    pub(super) fn constraints(&mut self, ast: &Ast) {
        for statement in &ast.statements {
            let StatementKind::Input { names, constraints, .. } = &statement.kind else { continue };
            let input = |name: &Name| match self.meaning(&name.text) {
                Some(Meaning::Input(input)) => Some(input),
                _ => None,
            };
            let inputs: Vec<InputId> = names.iter().filter_map(input).collect();
            let protected = constraints.iter().any(|(constraint, _)| *constraint == Constraint::Protected);
            let mut directions = constraints.iter().filter(|(constraint, _)| *constraint != Constraint::Protected);
            let favours = match (directions.next(), directions.next(), inputs.first()) {
                (Some(&(_, first)), Some(&(_, second)), _) => {
                    let error = DiagnosticCode::BadDirection.at(second, "an input has one direction");
                    self.fail(error.with_label(first, "the first").with_help("remove one of them"))
                }
                (Some(&(direction, span)), None, Some(&input)) => self.favoured_class(input, direction, span),
                _ => None,
            };
            for input in inputs {
                let field = &mut Arc::make_mut(&mut self.theory.schema).inputs[input.index()];
                (field.favours, field.protected) = (favours, protected);
            }
        }
    }

    fn favoured_class(&mut self, input: InputId, direction: Constraint, span: Span) -> Option<Code> {
        let (schema, word) = (&self.theory.schema, direction.word());
        let (Field { name, kind, .. }, output) = (schema.input(input), &schema.output);
        let error = |message: String| DiagnosticCode::BadDirection.at(span, message);
        let error = match kind {
            Kind::Category(category) if !category.ordered => {
                error(format!("`{name}` has no order, so it cannot be {word}"))
                    .with_help("list every value from least to greatest, as in `ordered {low, medium, high}`")
            }
            _ if !kind.has_order() => error(format!("only a number, a bool or an ordered category can be {word}"))
                .with_help(format!("remove `{word}`")),
            _ if self.output.is_none() => return None,
            _ if let Some(class) = self.theory.positive_class() => {
                return Some(if direction == Constraint::Increasing { class } else { 1 - class });
            }
            _ if schema.class_count() > 2 => error(format!("`{word}` needs an output with two classes"))
                .with_label(output.span, format!("this has {}", schema.class_count()))
                .with_help(format!("remove `{word}`, or make the output a bool")),
            _ => error(format!("nothing says which class's probability is {word} in `{name}`"))
                .with_label(output.span, "this has no default")
                .with_help(format!(
                    "a direction is that of the class that is not the default: for `{}`, add `default {}` to the output",
                    print::listed(&output.kind, 1),
                    print::listed(&output.kind, 0),
                )),
        };
        self.fail(error)
    }
}

/// An error for each condition that goes against a direction, and a warning for each direction that rests on a sign.
pub(super) fn check_rules(theory: &Theory) -> Vec<Diagnostic> {
    if !theory.schema.has_direction() {
        return Vec::new();
    }
    let (trends, algebra, mut diagnostics) = (Trends::new(theory), Algebra::new(theory), Vec::<Diagnostic>::new());
    let rules: Vec<&Rule> = theory.rules.iter().filter(|rule| theory.is_output(rule.head)).collect();
    let used = theory.nodes_under(rules.iter().map(|rule| rule.body));
    for (input, field) in theory.schema.inputs_by_id() {
        let Some(favours) = field.favours else { continue };
        let direction = Declared { theory, field, trends: trends.of(input), favours };
        let mut errors: Vec<_> = rules.iter().filter_map(|rule| direction.broken_by(rule, &algebra)).collect();
        errors.sort_by_key(|error| error.span().start);
        errors.dedup_by_key(|error| error.span());
        let assumed = direction.trends.assumed.iter().find(|&&number| used.contains(&number.into()));
        diagnostics.extend(assumed.filter(|_| errors.is_empty()).map(|&number| {
            let message = format!("`{}` is {} only where no input in this is negative", field.name, direction.word());
            DiagnosticCode::AssumedSign
                .at(theory.span(number), message)
                .with_primary("a negative factor or divisor would turn it round")
                .with_help("bound each, as in `max(income, 1)`, or allow the warning if none can be negative")
        }));
        diagnostics.append(&mut errors);
    }
    diagnostics
}

struct Declared<'a> {
    theory: &'a Theory,
    field: &'a Field,
    trends: InputTrends<'a>,
    favours: Code,
}

impl Declared<'_> {
    fn word(&self) -> &'static str {
        let increasing = self.theory.positive_class() == Some(self.favours);
        if increasing { Constraint::Increasing } else { Constraint::Decreasing }.word()
    }

    fn broken_by(&self, rule: &Rule, algebra: &Algebra) -> Option<Diagnostic> {
        let class = match rule.head {
            Head::Class(class) => class,
            Head::Predicate(_) => 1,
            Head::Exception(_) | Head::Veto => 0,
        };
        let breaks = |&(condition, wanted): &(ConditionId, Trend)| !wanted.allows(self.trends.node(condition));
        let mut culprit = Some((rule.body, self.field.trend(class)?)).filter(breaks)?;
        let antecedent = |(condition, wanted): (ConditionId, Trend)| {
            let antecedents =
                algebra.antecedents(condition).into_iter().filter_map(|(member, polarity)| match polarity {
                    Polarity::Positive => Some((member, wanted)),
                    Polarity::Negative => Some((member, wanted.opposite())),
                    Polarity::Mixed => None,
                });
            antecedents.into_iter().find(breaks)
        };
        while let Some(inner) = antecedent(culprit) {
            culprit = inner;
        }
        Some(self.error(rule, culprit.0))
    }

    fn error(&self, rule: &Rule, condition: ConditionId) -> Diagnostic {
        let (theory, name, word) = (self.theory, &self.field.name, self.word());
        let (output, span) = (&theory.schema.output, theory.span(condition));
        let other = format!("`{} = {}`", print::name(&output.name), print::listed(&output.kind, 1 - self.favours));
        let (message, label, help) = match self.trends.node(condition) {
            Trend::Mixed => (
                format!("`{name}` is {word}, but this condition is not known to keep to that"),
                format!("as `{name}` rises, this may turn either true or false"),
                format!("test `{name}` from one side, as with `>=` or `<`, or remove `{word}`"),
            ),
            _ => (
                format!("`{name}` is {word}, but this condition goes the other way"),
                format!("as `{name}` rises, this counts only towards {other}"),
                format!("turn the condition round or remove it, or remove `{word}`"),
            ),
        };
        let error = DiagnosticCode::AgainstDirection.at(span, message).with_primary(label).with_help(help);
        let error = error.with_label(self.field.span, format!("declared {word} here"));
        match theory.statement_at(span) == rule.span {
            true => error,
            false => error.with_label(rule.consequent, "through this rule"),
        }
    }
}
