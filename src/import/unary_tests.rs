//! Reads a decision table's cells as DMN's unary tests: `> 5`, `[1..10)`, `a, b`, `not(a)` and `-`.
//!
//! As in DMN, a missing value is `null`. It differs from every value, and is neither above nor below any.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::error::{Outcome, Position, quoted, refuse};
use super::expression::{Expression, Form, is_iso_date};
use crate::table::{Decimal, Notation, fold_name};
use crate::theory::Comparison;

const OPERATORS: [(&str, Comparison); 11] = [
    ("<=", Comparison::AtMost),
    (">=", Comparison::AtLeast),
    ("!=", Comparison::NotEqual),
    ("<>", Comparison::NotEqual),
    ("==", Comparison::Equal),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
    ("=", Comparison::Equal),
    ("≤", Comparison::AtMost),
    ("≥", Comparison::AtLeast),
    ("≠", Comparison::NotEqual),
];

/// Words with which people write a test, where they might also be part of a value.
const TEST_WORDS: [&str; 22] = [
    "and",
    "or",
    "not",
    "in",
    "to",
    "between",
    "any",
    "all",
    "else",
    "otherwise",
    "default",
    "except",
    "above",
    "below",
    "over",
    "under",
    "than",
    "blank",
    "empty",
    "missing",
    "contains",
    "n/a",
];

pub const NOTATION: &str =
    "write as in `> 5`, `[1..10)`, `a, b`, `not(a)` or `-`, and put a text between double quotes";

pub struct CellReader {
    /// Folded.
    pub columns: HashSet<String>,
    pub decimal: Option<Decimal>,
    pub separator: Option<u8>,
}

impl CellReader {
    /// None where the cell takes any value.
    pub fn condition(&self, input: &str, cell: &str, at: Position) -> Outcome<Option<Expression>> {
        let cell = cell.replace(['“', '”', '„'], "\"").replace('…', "..");
        if matches!(&*cell, "" | "-" | "–" | "—") {
            return Ok(None);
        }
        let subject = Form::Column(input.to_owned()).at(at)?;
        let negated = cell
            .get(..3)
            .filter(|word| word.eq_ignore_ascii_case("not"))
            .and_then(|_| cell[3..].trim_start().strip_prefix('(')?.strip_suffix(')'));
        let (mut values, mut tests, mut nulls) = (Vec::new(), Vec::new(), Vec::new());
        let is_null = Form::IsNull(subject.clone()).at(at)?;
        for item in self.items(negated.unwrap_or(&cell), at)? {
            let compare = |comparison, bound| Form::Compare(subject.clone(), comparison, bound).at(at);
            match OPERATORS.iter().find_map(|&(symbol, it)| Some((it, item.strip_prefix(symbol)?.trim_start()))) {
                None if let Some([low, high]) = range(item) => {
                    let [low, high] = [low, high].map(|(comparison, end)| compare(comparison, self.bound(end, at)?));
                    tests.push(Form::All(vec![low?, high?]).at(at)?);
                }
                None if item == "null" => nulls.push(is_null.clone()),
                Some((Comparison::Equal, "null")) => nulls.push(is_null.clone()),
                Some((Comparison::NotEqual, "null")) => tests.push(Form::Not(is_null.clone()).at(at)?),
                None => values.push(self.value(item, at)?),
                Some((Comparison::Equal, value)) => values.push(self.value(value, at)?),
                Some((Comparison::NotEqual, value)) => {
                    tests.extend([is_null.clone(), compare(Comparison::NotEqual, self.value(value, at)?)?]);
                }
                Some((comparison, bound)) => tests.push(compare(comparison, self.bound(bound, at)?)?),
            }
        }
        check_alternatives(negated.unwrap_or(&cell), &tests, values.len(), at)?;
        let null_differs = tests.is_empty() && nulls.is_empty();
        let listed = (!values.is_empty()).then(|| Form::In(subject, values).at(at)).transpose()?;
        let any = Form::Any(nulls.into_iter().chain(listed).chain(tests).collect()).at(at)?;
        Ok(Some(match negated {
            None => any,
            Some(_) if null_differs => Form::Any(vec![is_null, Form::Not(any).at(at)?]).at(at)?,
            Some(_) => Form::Not(any).at(at)?,
        }))
    }

    pub fn answer(&self, cell: &str, at: Position) -> Outcome<Expression> {
        match string(cell) {
            Some(text) => Form::Text(text),
            None if cell == "null" => Form::Null,
            None if cell.starts_with('#') && cell.ends_with(['!', '?']) || cell == "#N/A" => {
                return refuse(at, format!("{} is a spreadsheet's error", quoted(cell)), "correct the formula");
            }
            None if let Some(truth) = truth(cell) => Form::Truth(truth),
            None if let Some(number) =
                cell.parse().ok().filter(|it: &f64| it.is_finite() && it.to_string() == cell) =>
            {
                Form::Number(number)
            }
            None => Form::Text(cell.to_owned()),
        }
        .at(at)
    }

    /// The parts between commas that are neither quoted nor within a number.
    fn items<'c>(&self, list: &'c str, at: Position) -> Outcome<Vec<&'c str>> {
        let (mut items, mut start, mut is_quoted, mut is_escaped) = (Vec::new(), 0, false, false);
        for (offset, character) in list.char_indices() {
            is_quoted ^= character == '"' && !is_escaped;
            is_escaped = is_quoted && character == '\\' && !is_escaped;
            if character == ',' && !is_quoted && !self.is_in_number(list, offset, at)? {
                items.push(list[start..offset].trim());
                start = offset + 1;
            }
        }
        items.push(list[start..].trim());
        if is_quoted || items.contains(&"") {
            return refuse(at, format!("{} is not a test", quoted(list)), NOTATION);
        }
        Ok(items)
    }

    fn is_in_number(&self, list: &str, comma: usize, at: Position) -> Outcome<bool> {
        let is_numeric = |character: char| character.is_ascii_digit() || matches!(character, ',' | '.');
        let before = &list[list[..comma].trim_end_matches(is_numeric).len()..comma];
        let after = &list[comma + 1..list.len() - list[comma + 1..].trim_start_matches(is_numeric).len()];
        let (before, after) = (before.rsplit("..").next().unwrap_or(before), after.split("..").next().unwrap_or(after));
        if !(before.ends_with(|it: char| it.is_ascii_digit()) && after.starts_with(|it: char| it.is_ascii_digit())) {
            return Ok(false);
        }
        let whole = format!("{before},{after}");
        let reads = |decimal| Notation::Known(decimal).read(whole.as_bytes()).is_ok();
        match self.decimal {
            Some(decimal) => Ok(reads(decimal)),
            None if reads(Decimal::Point)
                || reads(Decimal::Comma) && (list != whole || self.separator == Some(b';')) =>
            {
                let help = "put a space after a comma that parts two values, or give the decimal mark with {decimal}";
                refuse(at, format!("{} could be one number or a list", quoted(&whole)), help)
            }
            None => Ok(false),
        }
    }

    /// What follows `<`, or ends a range.
    fn bound(&self, written: &str, at: Position) -> Outcome<Expression> {
        match self.columns.contains(&fold_name(written)) {
            true => Form::Column(written.to_owned()).at(at),
            false => self.value(written, at),
        }
    }

    fn value(&self, written: &str, at: Position) -> Outcome<Expression> {
        let date = written.strip_prefix("date(").and_then(|rest| rest.strip_suffix(')')).or(written.strip_prefix('@'));
        let is_padded = matches!(written.as_bytes(), [b'0', b'0'..=b'9', ..]) && !written.contains(['.', ',']);
        let likely = if self.separator == Some(b';') { Notation::Unknown } else { Notation::LikelyPoint };
        let number = self.decimal.map_or(likely, Notation::Known).read(written.as_bytes());
        let is_number = |decimal| Notation::Known(decimal).read(written.as_bytes()).is_ok();
        match number {
            _ if let Some(text) = string(written) => Form::Text(text),
            _ if let Some(truth) = truth(written) => Form::Truth(truth),
            _ if let Some(date) = date.and_then(|it| string(it.trim())).filter(|it| is_iso_date(it)) => {
                Form::Date(date)
            }
            _ if is_iso_date(written) => Form::Date(written.to_owned()),
            _ if written.is_empty() || written.starts_with('(') && written.ends_with(')') => {
                return refuse(at, "this test is not complete", NOTATION);
            }
            Ok(number) if is_padded || number.abs() >= 2f64.powi(53) => Form::Text(written.to_owned()),
            Ok(number) => Form::Number(number),
            Err(_) if is_number(Decimal::Point) || is_number(Decimal::Comma) => {
                let message = format!("the size of {} depends on the decimal mark", quoted(written));
                return refuse(at, message, "give the mark with {decimal}");
            }
            Err(_) if self.is_plain(written) => Form::Text(written.to_owned()),
            Err(_) => Form::Word(written.to_owned()),
        }
        .at(at)
    }

    /// Whether text without quotes can only be a value.
    fn is_plain(&self, text: &str) -> bool {
        text.starts_with(char::is_alphabetic)
            && text.chars().all(|it| it.is_alphanumeric() || " _-.'".contains(it))
            && !text.contains("..")
            && !text.contains(" - ")
            && !text.eq_ignore_ascii_case("null")
            && !text.to_lowercase().split(' ').any(|word| TEST_WORDS.contains(&word))
            && !self.columns.contains(&fold_name(text))
    }
}

/// Refuses a range that holds no value, and alternatives that were meant to hold together. `values` counts the plain ones.
fn check_alternatives(list: &str, tests: &[Expression], values: usize, at: Position) -> Outcome<()> {
    use Comparison::{AtLeast, AtMost, Greater, Less, NotEqual};
    let list = quoted(list);
    for test in tests {
        if let Form::All(ends) = &*test.form
            && let [Some((above, low)), Some((below, high))] = [&ends[0], &ends[1]].map(compared)
            && order(low, high).is_some_and(|it| it.is_gt() || it.is_eq() && (above, below) != (AtLeast, AtMost))
        {
            let help = "write a lower end and then a higher one, as in `[1..10]`";
            return refuse(at, format!("{list} has a range that holds no value"), help);
        }
    }
    let with =
        |wanted: &[Comparison]| Vec::from_iter(tests.iter().filter_map(compared).filter(|it| wanted.contains(&it.0)));
    let (lows, highs, exclusions) = (with(&[Greater, AtLeast]), with(&[Less, AtMost]), with(&[NotEqual]).len());
    let leaves_no_gap = |&(above, low): &(Comparison, &Form)| {
        highs.iter().any(|&(below, high)| {
            order(low, high).is_some_and(|it| it.is_lt() || it.is_eq() && (above, below) != (Greater, Less))
        })
    };
    if lows.iter().any(leaves_no_gap) {
        let help = "write a range as in `[10..20)`, or `not(null)` for any value";
        return refuse(at, format!("{list} holds for every value, since a comma means `or`"), help);
    } else if exclusions > 0 && exclusions + values > 1 {
        let message = format!("{list} holds even for values that it lists, since a comma means `or`");
        return refuse(at, message, "to rule out several values, write `not(a, b)`");
    }
    Ok(())
}

/// A comparison's operator and bound.
fn compared(test: &Expression) -> Option<(Comparison, &Form)> {
    if let Form::Compare(_, comparison, bound) = &*test.form { Some((*comparison, &bound.form)) } else { None }
}

/// Of two numbers, or two dates.
fn order(one: &Form, other: &Form) -> Option<Ordering> {
    match (one, other) {
        (Form::Number(one), Form::Number(other)) => one.partial_cmp(other),
        (Form::Date(one), Form::Date(other)) => Some(one.cmp(other)),
        _ => None,
    }
}

fn truth(text: &str) -> Option<bool> {
    text.to_lowercase().parse().ok()
}

/// What stands between double quotes.
fn string(written: &str) -> Option<String> {
    serde_json::from_str(written).ok()
}

/// Each end, and how a value inside compares with it.
fn range(item: &str) -> Option<[(Comparison, &str); 2]> {
    let (low, high) = item.strip_prefix(['[', '(', ']'])?.strip_suffix([']', ')', '['])?.split_once("..")?;
    let from_low = if item.starts_with('[') { Comparison::AtLeast } else { Comparison::Greater };
    let from_high = if item.ends_with(']') { Comparison::AtMost } else { Comparison::Less };
    (!high.starts_with('.')).then_some([(from_low, low.trim()), (from_high, high.trim())])
}
