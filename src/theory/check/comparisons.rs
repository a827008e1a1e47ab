//! Checks comparisons and `in`, whose meaning depends on what is compared: numbers, categories, bools or motifs.

use super::Checker;
use super::names::Meaning;
use super::texts::placement_of;
use crate::theory::diagnostic::{DiagnosticCode, Span};
use crate::theory::schema::{self, Category, InputId, Kind, Placement};
use crate::theory::syntax::ast::{Expression, ExpressionKind, Form, Name, ValueToken};
use crate::theory::syntax::quoting;
use crate::theory::{Comparison, Condition, ConditionId, Conjunction, Disjunction, NumberId};

/// What one side of a comparison is, as far as can be told without checking it.
#[derive(Clone, Copy)]
enum Comparand<'a> {
    Category(&'a Name, InputId),
    Class(&'a Name),
    Position(&'a Name, &'a [ValueToken]),
    Sequence(&'a Name),
    Text(&'a Name, InputId),
    Truth,
    /// A name that nothing defines soundly, which may be a value of the other side.
    Undefined(&'a Name),
    /// A number, a date or a literal.
    Other,
}

/// The value that an expression names, if it is a literal or a name.
fn as_value(expression: &Expression) -> Option<ValueToken> {
    let Expression { ref kind, span, .. } = *expression.ungrouped();
    match kind {
        ExpressionKind::Literal(value) => Some(value.clone()),
        ExpressionKind::Name(name) => Some(ValueToken { text: name.text.clone(), form: Form::Name, span }),
        ExpressionKind::Negative(inner) => match as_value(inner)? {
            ValueToken { text, form: Form::Number(number), .. } => Some(ValueToken {
                text: quoting::canonical_value(&format!("-{text}")),
                form: Form::Number(-number),
                span,
            }),
            _ => None,
        },
        _ => None,
    }
}

impl Checker {
    fn side<'a>(&self, expression: &'a Expression) -> Comparand<'a> {
        match &expression.ungrouped().kind {
            ExpressionKind::Name(name) => match self.meaning(&name.text) {
                Some(Meaning::Input(input)) => match self.theory.schema.input(input).kind {
                    Kind::Category(_) => Comparand::Category(name, input),
                    Kind::Dna(_) => Comparand::Sequence(name),
                    Kind::Bool => Comparand::Truth,
                    Kind::Text => Comparand::Text(name, input),
                    Kind::Number { .. } | Kind::Date { .. } => Comparand::Other,
                },
                Some(Meaning::Class) => Comparand::Class(name),
                Some(Meaning::Predicate(_)) => Comparand::Truth,
                Some(Meaning::Formula(_) | Meaning::Set(_)) => Comparand::Other,
                Some(Meaning::Broken) | None => Comparand::Undefined(name),
            },
            ExpressionKind::Position { sequence, position } => Comparand::Position(sequence, position),
            ExpressionKind::Or(_) | ExpressionKind::And(_) | ExpressionKind::Not(_) => Comparand::Truth,
            ExpressionKind::In { .. } | ExpressionKind::Compare { .. } => Comparand::Truth,
            ExpressionKind::Call { function, .. } if function.text == "missing" || placement_of(function).is_some() => {
                Comparand::Truth
            }
            ExpressionKind::Call { function, arguments } if function.text == "coalesce" => {
                let is_truth = |first| matches!(self.side(first), Comparand::Truth);
                if arguments.first().is_some_and(is_truth) { Comparand::Truth } else { Comparand::Other }
            }
            _ => Comparand::Other,
        }
    }

    /// Whether an expression looks like a number, before it is checked.
    pub(super) fn is_number(&self, expression: &Expression) -> bool {
        match &expression.ungrouped().kind {
            ExpressionKind::Call { function, arguments } if function.text == "coalesce" => {
                arguments.first().is_some_and(|first| self.is_number(first))
            }
            ExpressionKind::Literal(value) => matches!(value.form, Form::Number(_) | Form::Date(_)),
            _ => matches!(self.side(expression), Comparand::Other),
        }
    }

    pub(super) fn is_value_of(&self, subject: &Expression, text: &str) -> bool {
        matches!(self.side(subject), Comparand::Category(_, input) if self.spelling(Some(input), text).is_some())
    }

    pub(super) fn comparisons(
        &mut self,
        first: &Expression,
        rest: &[(Comparison, Expression)],
        span: Span,
    ) -> Option<ConditionId> {
        let mut left = first;
        // The number that one link ends with is the very one that the next starts with.
        let mut middle = None;
        let (mut links, mut form) = (Vec::new(), Conjunction::Range);
        for (comparison, right) in rest {
            links.push(self.link(left, *comparison, right, &mut middle)?);
            if middle.is_none() {
                form = Conjunction::Chain;
            }
            left = right;
        }
        Some(if let [only] = links[..] { only } else { self.theory.add_condition(Condition::All(links, form), span) })
    }

    fn link(
        &mut self,
        left: &Expression,
        comparison: Comparison,
        right: &Expression,
        middle: &mut Option<NumberId>,
    ) -> Option<ConditionId> {
        let span = left.span.to(right.span);
        let shared = middle.take();
        let is_equality = comparison.is_equality();
        let is_truth = |side| matches!(as_value(side), Some(ValueToken { form: Form::Truth(_), .. }));
        match (self.side(left), self.side(right)) {
            (Comparand::Category(name, input), _) => self.category(name, input, comparison, right, span),
            (Comparand::Class(name), _) => self.class(name, comparison, right, span),
            (Comparand::Position(name, position), _) => self.motif_comparison(name, position, comparison, right, span),
            (Comparand::Text(name, input), _) => self.text_comparison((name, input), comparison, right, span),
            (Comparand::Sequence(name), _) => self.refuse_whole_sequence(name),
            (Comparand::Undefined(name), Comparand::Category(..))
                if !self.is_value_of(right, &name.text) && is_equality =>
            {
                self.resolve(name, "{...}").and(None)
            }
            (_, Comparand::Category(name, input)) => self.category(name, input, comparison.mirrored(), left, span),
            (_, Comparand::Text(name, input)) => self.text_comparison((name, input), comparison, left, span),
            (_, Comparand::Class(name)) => self.class(name, comparison.mirrored(), left, span),
            (_, Comparand::Position(name, position)) => self.motif_comparison(name, position, comparison, left, span),
            (Comparand::Truth, _) if is_equality => self.truth_comparison(left, comparison, right, span),
            (Comparand::Undefined(_), _) if is_truth(right) => self.condition(left),
            (_, Comparand::Truth) if is_equality && is_truth(left) => {
                self.truth_comparison(right, comparison, left, span)
            }
            (Comparand::Undefined(name), _)
                if matches!(as_value(right), Some(ValueToken { form: Form::Date(_), .. })) =>
            {
                self.resolve(name, "date").and(None)
            }
            (Comparand::Undefined(name), _)
                if let Some(value @ ValueToken { form: Form::Name | Form::String, .. }) = as_value(right)
                    && (is_equality || self.find(&name.text).is_some()) =>
            {
                self.resolve(name, &format!("{{{}, ..}}", quoting::value(&value.text))).and(None)
            }
            _ => {
                let (left, right) = (shared.or_else(|| self.number(left)), self.number(right));
                *middle = right;
                Some(self.theory.add_condition(Condition::Compare { left: left?, comparison, right: right? }, span))
            }
        }
    }

    fn declared_category(&self, input: InputId) -> &Category {
        self.theory.schema.input(input).kind.category().expect("only a category is a `Comparand::Category`")
    }

    fn category(
        &mut self,
        name: &Name,
        input: InputId,
        comparison: Comparison,
        other: &Expression,
        span: Span,
    ) -> Option<ConditionId> {
        self.resolve(name, "")?;
        let is_equality = comparison.is_equality();
        if !is_equality && !self.declared_category(input).ordered {
            let error = DiagnosticCode::BadComparison
                .at(span, format!("the values of `{}` have no order", name.text))
                .with_primary("only `=`, `!=` and `in` apply")
                .with_help(format!(
                    "list them from least to greatest: `input {}: ordered {{...}}.`",
                    quoting::name(&name.text)
                ));
            return self.fail(self.with_definition(error, &name.text));
        }
        if let ExpressionKind::Name(word) = &other.ungrouped().kind {
            let is_value = self.spelling(Some(input), &word.text).is_some();
            match self.meaning(&word.text) {
                Some(Meaning::Input(second)) if second != input && is_value && !word.backticked => {
                    return self.refuse_ambiguous(word, name);
                }
                Some(Meaning::Input(second)) if second != input || !is_value => {
                    self.resolve(word, "")?;
                    return self.two_categories((name, input), comparison, (word, second), span);
                }
                Some(Meaning::Broken) if !is_value => return None,
                _ => {}
            }
        }
        let value = self.compared_value(name, other)?;
        let code = self.code(Some(input), &value)?;
        let count = self.declared_category(input).values.len();
        let values = if is_equality {
            vec![code]
        } else {
            self.spend_values(count, span)?;
            (0..count as schema::Code).filter(|&value| comparison.holds(value, code)).collect()
        };
        let condition = self.theory.add_condition(Condition::OneOf { input, values }, span);
        Some(self.negated_if(comparison == Comparison::NotEqual, condition, span))
    }

    fn compared_value(&mut self, subject: &Name, other: &Expression) -> Option<ValueToken> {
        as_value(other).or_else(|| {
            let text = self.excerpt(other.span);
            let error = DiagnosticCode::BadComparison
                .at(other.span, format!("`{}` is compared with its values", subject.text))
                .with_primary("this is not a value")
                .with_help(format!("if it is one value, put it between quotes: `{}`", quoting::string(&text)));
            self.fail(self.with_definition(error, &subject.text))
        })
    }

    fn refuse_ambiguous<T>(&mut self, word: &Name, subject: &Name) -> Option<T> {
        let message = format!("`{}` is both a value of `{}` and an input", word.text, subject.text);
        let (value, input) = (quoting::string(&word.text), quoting::backticked(&word.text));
        let error = DiagnosticCode::AmbiguousValue
            .at(word.span, message)
            .with_primary("this could be either")
            .with_help(format!("write {value} in quotes for the value, or {input} in backticks for the input"))
            .with_suggestion(word.span, value);
        self.fail(self.with_definition(error, &word.text))
    }

    fn two_categories(
        &mut self,
        (left_name, left): (&Name, InputId),
        comparison: Comparison,
        (right_name, right): (&Name, InputId),
        span: Span,
    ) -> Option<ConditionId> {
        self.spend_values(self.symbols.declarations[self.input_declarations[right.index()]].spellings.len(), span)?;
        let ours = self.declared_category(left);
        let reason = match self.theory.schema.input(right).kind.category() {
            Some(theirs) if ours.open || theirs.open => "two values that are not listed may or may not be equal",
            Some(theirs) => {
                let in_ours = |value: &schema::Value| {
                    let code = self.spelling(Some(left), &value.name).map(|(code, _)| code);
                    code.filter(|&code| ours.values[usize::from(code)].name == value.name)
                };
                let as_left: Option<Vec<_>> = theirs.values.iter().map(in_ours).collect();
                match as_left.filter(|codes| codes.len() == ours.values.len()) {
                    Some(as_left) if comparison.is_equality() || theirs.ordered && as_left.is_sorted() => {
                        return Some(
                            self.theory
                                .add_condition(Condition::CompareCategories { left, comparison, right, as_left }, span),
                        );
                    }
                    Some(_) => "their values are not in the same order",
                    None => "they do not have the same values",
                }
            }
            None => {
                let message = format!("`{}` is a category, and `{}` is not", left_name.text, right_name.text);
                let error = DiagnosticCode::BadComparison
                    .at(span, message)
                    .with_help(format!("compare `{}` with one of its values", left_name.text));
                return self.fail(self.with_definition(self.with_definition(error, &left_name.text), &right_name.text));
            }
        };
        let message = format!("`{}` cannot be compared with `{}`", left_name.text, right_name.text);
        let error = DiagnosticCode::BadComparison.at(span, message).with_primary(reason).with_help(format!(
            "declare them together, with every value: `input {}, {}: {{...}}.`",
            quoting::name(&left_name.text),
            quoting::name(&right_name.text)
        ));
        self.fail(self.with_definition(self.with_definition(error, &left_name.text), &right_name.text))
    }

    fn class(&mut self, name: &Name, comparison: Comparison, other: &Expression, span: Span) -> Option<ConditionId> {
        self.ask_output(name)?;
        self.require_equality(comparison, "a class", span)?;
        let value = self.compared_value(name, other)?;
        let class = self.code(None, &value)?;
        let chosen = self.theory.add_condition(Condition::Chosen(class), span);
        Some(self.negated_if(comparison == Comparison::NotEqual, chosen, span))
    }

    fn ask_output(&mut self, name: &Name) -> Option<()> {
        self.resolve(name, "")?;
        if self.in_test { Some(()) } else { self.refuse_output_in_rule(name) }
    }

    pub(super) fn require_equality(&mut self, comparison: Comparison, what: &str, span: Span) -> Option<()> {
        if comparison.is_equality() {
            return Some(());
        }
        self.fail(DiagnosticCode::BadComparison.at(span, format!("{what} has no order")).with_help("write `=` or `!=`"))
    }

    fn truth_comparison(
        &mut self,
        subject: &Expression,
        comparison: Comparison,
        other: &Expression,
        span: Span,
    ) -> Option<ConditionId> {
        let condition = self.condition(subject)?;
        let (left, right) = (self.excerpt(subject.span), self.excerpt(other.span));
        let value = as_value(other).filter(|value| value.form != Form::Name || self.find(&value.text).is_none());
        let Some(value) = value else {
            let not = if comparison == Comparison::Equal { "!=" } else { "=" };
            let help = match self.side(other) {
                Comparand::Truth => format!("write `count({left}, {right}) {not} 1`"),
                Comparand::Undefined(_) => return None,
                _ => format!("`count({left})` is a number: 1 where it holds, and 0 where it does not"),
            };
            let error = DiagnosticCode::BadComparison.at(span, "a condition is compared only with `true` or `false`");
            return self.fail(self.with_definition(error.with_help(help), &left));
        };
        let truth = self.truth(&value, &left)?;
        Some(self.negated_if(truth != (comparison == Comparison::Equal), condition, span))
    }

    pub(super) fn membership(
        &mut self,
        subject: &Expression,
        members: &[ValueToken],
        span: Span,
    ) -> Option<ConditionId> {
        // A lone member is the whole condition, and each of several has the span of its value, if that is written here.
        let span_of =
            |member: &ValueToken| if members.len() > 1 && span.encloses(member.span) { member.span } else { span };
        let mut form = Disjunction::Set;
        let alternatives = match self.side(subject) {
            Comparand::Category(name, input) => {
                self.resolve(name, "")?;
                let mut values = self.each(members, |checker, member| checker.code(Some(input), member))?;
                values.sort_unstable();
                values.dedup();
                return Some(self.theory.add_condition(Condition::OneOf { input, values }, span));
            }
            Comparand::Class(name) => {
                self.ask_output(name)?;
                self.each(members, |checker, member| {
                    let class = checker.code(None, member)?;
                    Some(checker.theory.add_condition(Condition::Chosen(class), span_of(member)))
                })?
            }
            Comparand::Position(name, position) => {
                let start = self.start(name, position)?;
                self.each(members, |checker, member| {
                    let motif = checker.motif(start, member)?;
                    Some(checker.whole_motif(motif, span_of(member), false))
                })?
            }
            Comparand::Text(name, input) => {
                self.resolve(name, "")?;
                let test = self.text_test(input, Placement::Whole, members)?;
                return Some(self.theory.add_condition(test, span));
            }
            Comparand::Sequence(name) => return self.refuse_whole_sequence(name),
            Comparand::Undefined(name) => {
                return self.resolve(name, &format!("{{{}, ..}}", quoting::value(&members[0].text))).and(None);
            }
            Comparand::Truth | Comparand::Other => {
                let left = self.number(subject)?;
                form = Disjunction::Numbers(left);
                self.each(members, |checker, member| {
                    let right = checker.numeric_value(member)?;
                    Some(checker.theory.add_condition(
                        Condition::Compare { left, comparison: Comparison::Equal, right },
                        span_of(member),
                    ))
                })?
            }
        };
        Some(if let [only] = alternatives[..] {
            only
        } else {
            self.theory.add_condition(Condition::Any(alternatives, form), span)
        })
    }
}
