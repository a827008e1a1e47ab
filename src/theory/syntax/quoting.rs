//! How names, values and numbers are written, and how what is written is read back.

use logos::Logos;
use unicode_normalization::UnicodeNormalization;

use super::TokenKind;
use crate::theory::schema::{calendar_date, day_number};

/// The words that cannot be names.
pub const RESERVED: [&str; 7] = ["if", "and", "or", "not", "in", "true", "false"];

fn is_bare(text: &str) -> bool {
    let mut lexer = TokenKind::lexer(text);
    lexer.next() == Some(Ok(TokenKind::Word)) && lexer.slice() == text && !RESERVED.contains(&text)
}

/// A name, between backticks if it needs them.
pub fn name(text: &str) -> String {
    if is_bare(text) { text.to_owned() } else { backticked(text) }
}

/// A name between backticks. A name lies on one line, so a line break becomes a space.
pub fn backticked(text: &str) -> String {
    format!("`{}`", text.replace('`', "``").replace(['\r', '\n'], " "))
}

/// A category's value, between quotes if it needs them.
pub fn value(text: &str) -> String {
    if is_bare(text) || is_shortest_number(text) { text.to_owned() } else { string(text) }
}

/// Text between quotes.
pub fn string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('\r', r"\r"))
}

/// The shortest literal that reads back as this finite number.
pub fn number(value: f64) -> String {
    if value == 0.0 || (1e-5..1e16).contains(&value.abs()) { format!("{value}") } else { format!("{value:e}") }
}

/// The literal for the date that has this day number.
pub fn date(day: f64) -> String {
    calendar_date(day).to_string()
}

/// The day number of a text that is written as a date's literal is.
pub(crate) fn read_date(text: &str) -> Option<f64> {
    let [year, month, day] = Vec::from_iter(text.split('-'))[..] else { return None };
    day_number(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).filter(|&day| date(day) == text)
}

/// Whether a text is a decimal with no spare zero, which is how a category holds a number.
pub fn is_shortest_number(text: &str) -> bool {
    plain_decimal(text) == Some(text)
}

/// A decimal in its shortest form, so `3.0` is `3`. Other text, such as `007`, is only put in Unicode's composed form.
pub fn canonical_value(text: &str) -> String {
    plain_decimal(text).map_or_else(|| normalised(text), str::to_owned)
}

/// A decimal without its trailing zeros, if the text is one with no leading zero.
fn plain_decimal(text: &str) -> Option<&str> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    if !is_digits(whole) || !is_digits(fraction) || whole.len() > 1 && whole.starts_with('0') {
        return None;
    }
    let trimmed = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text };
    Some(if trimmed == "-0" { "0" } else { trimmed })
}

/// The value that a number literal names in a category. Long codes keep digits that a float would lose.
pub(super) fn read_numeric_value(literal: &str) -> String {
    match plain_decimal(literal) {
        Some(decimal) => decimal.to_owned(),
        None => literal.parse::<f64>().map_or_else(|_| literal.to_owned(), |value| (value + 0.0).to_string()),
    }
}

/// The name or the value that one token stands for.
pub(crate) fn read(token: &str) -> String {
    let is_string = token.len() > 1 && token.starts_with('"') && token.ends_with('"');
    if is_string { normalised(&read_string(token)) } else { read_name(token) }
}

/// The name that a word or a backticked token stands for.
pub(super) fn read_name(token: &str) -> String {
    match token.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
        Some(inside) => normalised(&inside.replace("``", "`")),
        None => normalised(token),
    }
}

/// The text that a string token stands for. A backslash that escapes nothing stands for itself.
pub(super) fn read_string(token: &str) -> String {
    let mut text = String::new();
    let mut characters = token[1..token.len() - 1].chars();
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()).flatten() {
            None => text.push(character),
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some(escaped @ ('"' | '\\')) => text.push(escaped),
            Some(other) => text.extend(['\\', other]),
        }
    }
    text
}

pub(crate) fn normalised(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}
