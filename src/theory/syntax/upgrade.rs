//! Keeps the meaning of a theory in a model file of format 1, where a quoted number is that number.

use std::collections::{BTreeMap, BTreeSet};

use super::ast::{Form, StatementKind, TypeKind, ValueToken};
use super::{TokenKind, parse, quoting, scan};
use crate::theory::diagnostic::{Edit, Source, Span};

/// The same theory, with declarations that match each value that looks like a number as that number.
///
/// Rules keep their byte offsets. So if any declaration grows, all move to the end of the text, in their order.
pub fn upgrade_quoted_numbers(text: &str) -> String {
    let source = Source::new("", text);
    let written = written_decimals(&source);
    let (mut declarations, mut has_grown) = (Vec::new(), false);
    for statement in parse(&source).0.statements {
        let (StatementKind::Input { kind, .. } | StatementKind::Output { kind, .. }) = statement.kind else { continue };
        let edits = match &kind.kind {
            TypeKind::Category { values, .. } => edits(values, &written, statement.span.start),
            _ => Vec::new(),
        };
        let upgraded = Edit::apply(source.slice(statement.span), &edits);
        has_grown |= upgraded.len() > source.slice(statement.span).len();
        declarations.push((statement.span, upgraded));
    }
    let in_place = |(span, upgraded): &(Span, String)| {
        let old = source.slice(*span);
        let new = match has_grown {
            true => {
                old.bytes().map(|byte| if matches!(byte, b'\r' | b'\n') { char::from(byte) } else { ' ' }).collect()
            }
            false => upgraded.clone() + &" ".repeat(old.len() - upgraded.len()),
        };
        Edit::new(*span, new)
    };
    let mut upgraded = Edit::apply(source.text(), &Vec::from_iter(declarations.iter().map(in_place)));
    for (_, declaration) in declarations.iter().filter(|_| has_grown) {
        upgraded.extend([source.line_break(), declaration]);
    }
    upgraded
}

/// By their shortest forms, the decimals that stand between quotes or backticks with spare zeros.
fn written_decimals(source: &Source) -> BTreeMap<String, BTreeSet<String>> {
    let mut written = BTreeMap::<_, BTreeSet<_>>::new();
    for token in scan(source.text()) {
        let text = match token.kind {
            TokenKind::String => quoting::read_string(source.slice(token.span)),
            TokenKind::Backticked => quoting::read_name(source.slice(token.span)),
            _ => continue,
        };
        let shortest = quoting::canonical_value(&text);
        if shortest != text && quoting::is_shortest_number(&shortest) {
            written.entry(shortest).or_default().insert(text);
        }
    }
    written
}

/// Edits to a declaration that starts at `start`. Rules may name a number in any of its `written` forms.
fn edits(values: &[Vec<ValueToken>], written: &BTreeMap<String, BTreeSet<String>>, start: u32) -> Vec<Edit> {
    let mut listed: BTreeSet<String> = values.iter().flatten().map(|it| quoting::canonical_value(&it.text)).collect();
    let mut edits = Vec::new();
    for value in values.iter().flatten() {
        let name = quoting::canonical_value(&value.text);
        let Some(number) = name.trim().parse::<f64>().ok().filter(|number| number.is_finite()) else { continue };
        let mut spellings = vec![quoting::value(&name)];
        spellings.extend(written.get(&name).into_iter().flatten().map(|text| quoting::string(text)));
        // A name such as `007` or `1E5` stays the name.
        let shortest = (number + 0.0).to_string();
        if !quoting::is_shortest_number(&name) && number.abs() < 1e15 && listed.insert(shortest.clone()) {
            spellings.push(shortest);
        }
        if spellings.len() > 1 || !matches!(value.form, Form::Number(_)) {
            let span = Span { start: value.span.start - start, end: value.span.end - start };
            edits.push(Edit::new(span, spellings.join(" or ")));
        }
    }
    edits
}
