//! Which of a category's values a literal names.

use super::Checker;
use super::names::nearest;
use crate::theory::SymbolId;
use crate::theory::diagnostic::DiagnosticCode;
use crate::theory::schema::{self, Category, Field, InputId, fold_value};
use crate::theory::syntax::ast::{Form, ValueToken};
use crate::theory::syntax::quoting;

impl Checker {
    /// An input, or else the output.
    fn field(&self, input: Option<InputId>) -> &Field {
        input.map_or(&self.theory.schema.output, |input| self.theory.schema.input(input))
    }

    /// The value with this very spelling.
    pub(super) fn spelling(&self, input: Option<InputId>, text: &str) -> Option<(schema::Code, SymbolId)> {
        let declaration = input.map_or(self.output_declaration, |input| self.input_declarations[input.index()]);
        let (index, _, &(code, _)) = self.symbols.declarations[declaration].spellings.get_full(text)?;
        Some((code, SymbolId::Value(declaration, index)))
    }

    /// The value with this very spelling, if that stands for a number.
    fn numeric_spelling(&self, input: Option<InputId>, text: &str) -> Option<(schema::Code, SymbolId)> {
        let values = &self.field(input).kind.category()?.values;
        self.spelling(input, text).filter(|&(code, _)| values[usize::from(code)].is_number(text))
    }

    /// A number literal names that number, or else the text that has its very digits: `0117` never names `"117"`.
    fn listed(&mut self, input: Option<InputId>, value: &ValueToken) -> Option<schema::Code> {
        let as_written = || self.spelling(input, self.theory.source.slice(value.span));
        let (code, symbol) = match value.form {
            Form::Number(_) => self.numeric_spelling(input, &value.text).or_else(as_written)?,
            Form::Name | Form::String | Form::Truth(_) | Form::Date(_) => self.spelling(input, &value.text)?,
        };
        self.symbols.refer(symbol, value.span, false);
        Some(code)
    }

    /// The code of one of an input's values, or of one of the output's classes.
    pub(super) fn code(&mut self, input: Option<InputId>, value: &ValueToken) -> Option<schema::Code> {
        if let Some(code) = self.listed(input, value) {
            return Some(code);
        }
        let (field, noun) = match input {
            Some(input) => (self.theory.schema.input(input), "value"),
            None => (&self.theory.schema.output, "class"),
        };
        let category = field.kind.category()?;
        let is_number = matches!(value.form, Form::Number(_));
        let text = if is_number { self.excerpt(value.span) } else { value.text.clone() };
        let error = DiagnosticCode::UnknownValue
            .at(value.span, format!("`{text}` is not a {noun} of `{}`", field.name))
            .with_primary(format!("no such {noun}"))
            .with_label(field.span, "declared here");
        let literal = |listed: &schema::Value| listed.literal(&listed.name);
        let near = nearest(&mut self.effort, &value.text, category.values.iter().map(|listed| &*listed.name));
        let near = near.and_then(|near| category.values.iter().find(|listed| listed.name == near)).map(literal);
        let error = match (same_number(category, &value.text), near) {
            (Some(same), _) => error
                .with_help(format!("a quoted value is text, so its digits must be the same: did you mean `{same}`?"))
                .with_suggestion(value.span, same),
            (None, Some(near)) => error.with_help(format!("did you mean `{near}`?")).with_suggestion(value.span, near),
            (None, None) if category.open => {
                let written = if is_number { text } else { schema::Value::text(&text).literal(&text) };
                error.with_help(format!("list `{written}` in the declaration, before the `..`"))
            }
            (None, None) => {
                let shown: Vec<_> = category.values.iter().take(12).map(literal).collect();
                let more = if shown.len() < category.values.len() { ", ..." } else { "" };
                error.with_help(format!("write one of {}{more}, or add it to the declaration", shown.join(", ")))
            }
        };
        self.fail(error)
    }

    /// The code that a test gives an input: the one that a cell with this text has.
    pub(super) fn given_code(&mut self, input: InputId, value: &ValueToken) -> Option<schema::Code> {
        let listed = self.listed(Some(input), value);
        let category = self.theory.schema.input(input).kind.category()?;
        let as_number = || {
            let shortest = quoting::canonical_value(&(value.text.parse::<f64>().ok()? + 0.0).to_string());
            self.numeric_spelling(Some(input), &shortest).map(|(code, _)| code)
        };
        let in_another_case = || {
            let folded = fold_value(&value.text);
            let fits = |listed: &schema::Value| listed.all_spellings().any(|text| fold_value(text) == folded);
            let index = category.values.iter().position(fits).filter(|_| !matches!(value.form, Form::Number(_)));
            index.unwrap_or(category.values.len()) as schema::Code
        };
        match listed.or_else(as_number) {
            None if category.open => Some(in_another_case()),
            None => self.code(Some(input), value),
            code => code,
        }
    }
}

/// A spelling that is the same number as `text`, as a theory writes it.
fn same_number(category: &Category, text: &str) -> Option<String> {
    let number: f64 = text.parse().ok()?;
    category.values.iter().find_map(|value| {
        value.all_spellings().find(|spelling| spelling.parse() == Ok(number)).map(|spelling| value.literal(spelling))
    })
}
