//! Checks the tests of a text: `=`, `in`, `contains`, `starts_with` and `ends_with`.

use super::Checker;
use super::missing::is_marked;
use super::names::Meaning;
use crate::theory::builtins::{Builtin, Signature};
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::schema::{InputId, Kind, MISSING_MARKS, Placement, Positions, is_blank};
use crate::theory::syntax::ast::{Expression, ExpressionKind, Form, Name, ValueToken};
use crate::theory::syntax::quoting;
use crate::theory::{Comparison, Condition, ConditionId};

/// Where a function looks, if it is one that tests a text.
pub(super) fn placement_of(function: &Name) -> Option<Placement> {
    [Placement::Start, Placement::End, Placement::Anywhere].into_iter().find(|it| it.function() == function.text)
}

impl Checker {
    pub(super) fn text_call(
        &mut self,
        placement: Placement,
        arguments: &[Expression],
        span: Span,
    ) -> Option<Condition> {
        let (subject, rest) = match arguments {
            [Expression { kind: ExpressionKind::Name(subject), .. }, rest @ ..] if !rest.is_empty() => (subject, rest),
            _ => {
                let builtin = Builtin::all().find(|it| it.signature == Signature::Text(placement))?;
                let message = format!("`{}` takes the name of a text input, and the text to look for", builtin.name);
                let help = format!("write it as in `{}`; letter case is ignored", builtin.example);
                return self.fail(DiagnosticCode::BadCall.at(span, message).with_help(help));
            }
        };
        let input = match self.resolve(subject, "text")? {
            Meaning::Input(input) if self.theory.schema.input(input).kind == Kind::Text => input,
            meaning => {
                let message = format!("`{}` is {}, not text", subject.text, self.describe(meaning));
                let name = quoting::name(&subject.text);
                let help = match meaning {
                    Meaning::Input(input)
                        if let Kind::Dna(Positions { first, last }) = self.theory.schema.input(input).kind =>
                    {
                        let motif = match &rest[0].kind {
                            ExpressionKind::Literal(value) if value.form == Form::String => self.excerpt(value.span),
                            _ => quoting::string("TATA"),
                        };
                        format!(
                            "look for a motif anywhere as in `{name}[{first}..{last}] = {motif}`, or give one start"
                        )
                    }
                    _ => format!("declare the column as in `input {name}: text.`"),
                };
                let error = DiagnosticCode::BadCall.at(subject.span, message).with_help(help);
                return self.fail(self.with_definition(error, &subject.text));
            }
        };
        let parts = self.each(rest, |checker, argument| match &argument.kind {
            ExpressionKind::Name(name) if matches!(checker.meaning(&name.text), Some(Meaning::Set(_))) => {
                checker.set_members(name, span)
            }
            _ => checker.quoted_text(subject, argument).map(|only| vec![only]),
        })?;
        self.text_test(input, placement, &parts.concat())
    }

    pub(super) fn text_comparison(
        &mut self,
        (name, input): (&Name, InputId),
        comparison: Comparison,
        other: &Expression,
        span: Span,
    ) -> Option<ConditionId> {
        self.resolve(name, "")?;
        self.require_equality(comparison, "text", span)?;
        let part = self.quoted_text(name, other)?;
        let test = self.text_test(input, Placement::Whole, &[part])?;
        let test = self.theory.add_condition(test, span);
        Some(self.negated_if(comparison == Comparison::NotEqual, test, span))
    }

    fn quoted_text(&mut self, subject: &Name, other: &Expression) -> Option<ValueToken> {
        let error = DiagnosticCode::BadComparison
            .at(other.span, format!("`{}` is compared only with text between quotes", subject.text))
            .with_primary("this is not such text");
        let quoted = quoting::string(&self.excerpt(other.span));
        let error = match &other.ungrouped().kind {
            ExpressionKind::Literal(value) if value.form == Form::String => return Some(value.clone()),
            ExpressionKind::Name(name) if self.meaning(&name.text) == Some(Meaning::Broken) => return None,
            ExpressionKind::Name(name) if matches!(self.meaning(&name.text), Some(Meaning::Input(_))) => {
                error.with_help("to compare two columns, declare them together as a category, with every value")
            }
            _ => error.with_help(format!("write `{quoted}`")).with_suggestion(other.span, quoted),
        };
        self.fail(self.with_definition(error, &subject.text))
    }

    pub(super) fn text_test(
        &mut self,
        input: InputId,
        placement: Placement,
        parts: &[ValueToken],
    ) -> Option<Condition> {
        let parts = self.each(parts, |checker, value| {
            // A cell has no blanks at its ends.
            let ([at_start, at_end], text) = (placement.anchors(), checker.as_text(value));
            let text = text.trim_start_matches(|it| at_start && is_blank(it));
            let text = text.trim_end_matches(|it| at_end && is_blank(it));
            if text.is_empty() || placement == Placement::Whole && checker.given_text(input, value).is_none() {
                let name = checker.theory.input_name(input);
                let message = format!("a cell that holds {} has no value", quoting::string(text));
                let help = format!("write `missing({name})`");
                return checker.fail(DiagnosticCode::BadComparison.at(value.span, message).with_help(help));
            }
            Some(text.to_owned())
        })?;
        Some(Condition::Text { input, placement, parts })
    }

    /// A number keeps the digits that it is written with.
    fn as_text(&self, value: &ValueToken) -> String {
        if let Form::Number(_) = value.form { self.theory.source.slice(value.span) } else { &value.text }.to_owned()
    }

    /// The text of a cell that holds this value, unless that means no value.
    pub(super) fn given_text(&self, input: InputId, value: &ValueToken) -> Option<String> {
        let text = self.as_text(value).trim_matches(is_blank).to_owned();
        let is_missing = MISSING_MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(&text));
        Some(text).filter(|_| !is_missing && !is_marked(&self.theory.schema.input(input).missing, value))
    }
}
