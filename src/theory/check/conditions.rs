//! Checks an expression that must be true or false.

use super::Checker;
use super::names::Meaning;
use super::texts::placement_of;
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::schema::Kind;
use crate::theory::syntax::ast::{Expression, ExpressionKind, Form, Members, Name, ValueToken};
use crate::theory::syntax::quoting;
use crate::theory::{Condition, ConditionId, Conjunction, Disjunction};

impl Checker {
    pub(super) fn condition(&mut self, expression: &Expression) -> Option<ConditionId> {
        let id = self.ungrouped_condition(expression.ungrouped())?;
        let spans = &mut self.theory.condition_spans[id.index()];
        (spans.extent, spans.operator) = (expression.span, expression.operator);
        Some(id)
    }

    fn ungrouped_condition(&mut self, expression: &Expression) -> Option<ConditionId> {
        let Expression { kind, span, .. } = expression;
        let condition = match kind {
            ExpressionKind::Or(members) => Condition::Any(self.members(members, "or")?, Disjunction::Or),
            ExpressionKind::And(members) => Condition::All(self.members(members, "and")?, Conjunction::And),
            ExpressionKind::Not(inner) => Condition::Not(self.condition(inner)?),
            ExpressionKind::Literal(ValueToken { form: Form::Truth(true), .. }) => {
                Condition::All(Vec::new(), Conjunction::And)
            }
            ExpressionKind::Literal(ValueToken { form: Form::Truth(false), .. }) => {
                Condition::Any(Vec::new(), Disjunction::Or)
            }
            ExpressionKind::Compare { first, rest } => return self.comparisons(first, rest, *span),
            ExpressionKind::In { subject, negated, members } => {
                let inside = match members {
                    Members::Listed(members) => self.membership(subject, members, *span)?,
                    Members::Named(name) => self.named_membership(subject, name, *span)?,
                };
                return Some(self.negated_if(*negated, inside, *span));
            }
            ExpressionKind::Call { function, arguments } if function.text == "missing" => {
                self.missing(arguments, *span)?
            }
            ExpressionKind::Call { function, arguments } if let Some(placement) = placement_of(function) => {
                self.text_call(placement, arguments, *span)?
            }
            ExpressionKind::Call { function, arguments }
                if function.text == "coalesce" && !self.is_number(expression) =>
            {
                self.first_known_condition(arguments, *span)?
            }
            ExpressionKind::Name(name) => self.named_condition(name)?,
            _ => return self.refuse_as_condition(expression),
        };
        Some(self.theory.add_condition(condition, *span))
    }

    pub(super) fn negated_if(&mut self, negated: bool, condition: ConditionId, span: Span) -> ConditionId {
        if negated { self.theory.add_condition(Condition::Not(condition), span) } else { condition }
    }

    /// The members of an `and` or an `or`, where `colour = red or blue` is a slip that gets its own message.
    fn members(&mut self, members: &[Expression], connective: &str) -> Option<Vec<ConditionId>> {
        let mut compared = None;
        self.each(members, |checker, member| {
            let is_bare_value = match &member.kind {
                ExpressionKind::Literal(value) => !matches!(value.form, Form::Truth(_)),
                ExpressionKind::Name(name) => checker.find(&name.text).is_none(),
                _ => false,
            };
            match (&member.kind, compared) {
                (ExpressionKind::Compare { first, rest }, _) if rest.len() == 1 => {
                    compared = Some((&**first, Span { start: member.span.start, end: rest[0].1.span.start }));
                }
                (kind, Some((subject, opening))) if is_bare_value => {
                    if !matches!(kind, ExpressionKind::Name(name) if !checker.is_value_of(subject, &name.text)) {
                        let (value, opening) = (checker.excerpt(member.span), checker.excerpt(opening));
                        let error = DiagnosticCode::NotACondition
                            .at(member.span, format!("`{value}` is a value, not a condition"))
                            .with_primary(format!("each side of `{connective}` is a whole condition"))
                            .with_help(format!("write `{connective} {opening} {value}`"));
                        return checker.fail(error.with_suggestion(member.span.before(), opening + " "));
                    }
                }
                _ => compared = None,
            }
            checker.condition(member)
        })
    }

    fn named_condition(&mut self, name: &Name) -> Option<Condition> {
        let meaning = self.resolve(name, "bool")?;
        let written = quoting::name(&name.text);
        let first_value = |kind: &Kind| {
            let first = kind.category().and_then(|category| category.values.first());
            first.map_or("...".into(), |first| first.literal(&first.name))
        };
        let example = match meaning {
            Meaning::Predicate(predicate) => return Some(Condition::Predicate(predicate)),
            Meaning::Class if !self.in_test => return self.refuse_output_in_rule(name),
            Meaning::Class => format!("{written} = {}", first_value(&self.theory.schema.output.kind)),
            Meaning::Input(input) => match &self.theory.schema.input(input).kind {
                Kind::Bool => return Some(Condition::OneOf { input, values: vec![1] }),
                Kind::Number { .. } => format!("{written} > 0"),
                Kind::Date { .. } => format!("{written} >= 2018-02-01"),
                Kind::Text => format!("contains({written}, \"...\")"),
                Kind::Dna(positions) => format!("{written}[{}] = \"ACG\"", positions.first),
                category @ Kind::Category(_) => format!("{written} = {}", first_value(category)),
            },
            Meaning::Set(_) => format!("x in {written}"),
            Meaning::Formula(_) | Meaning::Broken => format!("{written} > 0"),
        };
        let message = format!("`{}` is {}, not a condition", name.text, self.describe(meaning));
        let error = DiagnosticCode::NotACondition
            .at(name.span, message)
            .with_primary("this must be true or false")
            .with_help(format!("compare it, as in `{example}`"));
        self.fail(self.with_definition(error, &name.text))
    }

    pub(super) fn refuse_output_in_rule<T>(&mut self, name: &Name) -> Option<T> {
        let error = DiagnosticCode::OutputInRule
            .at(name.span, format!("only a test can ask which class `{}` is", name.text))
            .with_primary("the class is chosen after every rule is weighed")
            .with_help("give that class's condition a name, as in `p if ... .`, and use the name in both rules");
        self.fail(error)
    }

    fn refuse_as_condition<T>(&mut self, expression: &Expression) -> Option<T> {
        let text = self.excerpt(expression.span);
        let (what, help) = match &expression.kind {
            ExpressionKind::Literal(value) if value.form == Form::String => (
                "text",
                format!(
                    "compare a category with it, or write a name between backticks: {}",
                    quoting::backticked(&value.text)
                ),
            ),
            ExpressionKind::Position { .. } => {
                ("a place in a sequence", format!("compare it with a motif, as in `{text} = \"ACG\"`"))
            }
            ExpressionKind::If { otherwise, .. } if !self.is_number(otherwise) => {
                let error =
                    DiagnosticCode::NotACondition.at(expression.span, "`if ... then ... else` chooses between numbers");
                return self.fail(error.with_help("for conditions, write `c and p or not c and q`"));
            }
            _ => {
                self.number(expression)?;
                ("a number", format!("compare it, as in `{text} > 0`"))
            }
        };
        let error = DiagnosticCode::NotACondition.at(expression.span, format!("`{text}` is {what}, not a condition"));
        self.fail(error.with_primary("this must be true or false").with_help(help))
    }

    fn missing(&mut self, arguments: &[Expression], span: Span) -> Option<Condition> {
        let error = |span| {
            DiagnosticCode::BadCall
                .at(span, "`missing` takes the name of one input")
                .with_help("ask about each input, as in `missing(weight) or missing(height)`")
        };
        let [Expression { kind: ExpressionKind::Name(name), .. }] = arguments else { return self.fail(error(span)) };
        match self.resolve(name, "number")? {
            Meaning::Input(input) => Some(Condition::Missing(input)),
            _ => self.fail(self.with_definition(error(name.span).with_primary("not an input"), &name.text)),
        }
    }

    /// The truth that a value is, where it stands for one of `subject`'s.
    pub(super) fn truth(&mut self, value: &ValueToken, subject: &str) -> Option<bool> {
        if let Form::Truth(truth) = value.form {
            return Some(truth);
        }
        let error = DiagnosticCode::UnknownValue
            .at(value.span, format!("`{subject}` is `true` or `false`"))
            .with_primary("however the data spells them");
        let error = match &*value.text.to_lowercase() {
            "true" | "yes" | "y" | "t" | "1" => error.with_help("write `true`").with_fix(value.span, "true"),
            "false" | "no" | "n" | "f" | "0" => error.with_help("write `false`").with_fix(value.span, "false"),
            _ => error.with_help("write `true` or `false`"),
        };
        self.fail(self.with_definition(error, subject))
    }
}
