//! Renames a name or a value everywhere, unless that would clash with another or break the theory.

use std::collections::HashMap;

use super::Document;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Edit};
use crate::theory::syntax::{self, TokenKind, quoting};
use crate::theory::{SymbolKind, Symbols};

/// A value as a condition must write it: a bare word that also names an input would be ambiguous.
pub(super) fn written_value(symbols: &Symbols, text: &str) -> String {
    let is_input = symbols.find(text).is_some_and(|name| symbols.kind(name) == SymbolKind::Input);
    if is_input { quoting::string(text) } else { quoting::value(text) }
}

/// What the user means by a new name, which may come with its quotes or without.
fn meant(wanted: &str, is_value: bool) -> String {
    let quote = if is_value { TokenKind::String } else { TokenKind::Backticked };
    let is_quoted = matches!(syntax::scan(wanted)[..], [only] if only.kind == quote);
    if is_quoted { quoting::read(wanted) } else { quoting::normalised(wanted) }
}

/// The edits, or why there can be none.
pub fn rename(document: &Document, cursor: u32, wanted: &str) -> Result<Vec<Edit>, String> {
    let (symbols, wanted) = (document.symbols(), wanted.trim());
    let old = symbols.at(cursor).ok_or("there is no name or value here")?.symbol;
    if wanted.is_empty() || wanted.contains(char::is_control) {
        return Err("a name must be some text on one line".to_owned());
    }
    let is_value = symbols.kind(old) == SymbolKind::Value;
    let new = meant(wanted, is_value);
    if new == symbols.text(old) {
        return Ok(Vec::new());
    }
    if !is_value && symbols.find(&new).is_some() {
        return Err(format!("something else is already called `{new}`"));
    }
    let owner = symbols.names().find(|&name| symbols.value(name, symbols.text(old)) == Some(old));
    if let Some(owner) = owner.filter(|&owner| symbols.value(owner, &new).is_some()) {
        return Err(format!("`{}` already has the value `{new}`", symbols.text(owner)));
    }

    // Quotes keep digits from being a number.
    let is_quoted = |text: &str| text.starts_with('"');
    let was_quoted = symbols.references_at(cursor).any(|it| it.defines && is_quoted(document.source().slice(it.span)));
    let written = match is_value {
        true if quoting::is_shortest_number(&new) && (is_quoted(wanted) || was_quoted) => quoting::string(&new),
        true => written_value(symbols, &new),
        false => quoting::name(&new),
    };
    let edits: Vec<_> = symbols.references_at(cursor).map(|reference| Edit::new(reference.span, &written)).collect();
    match new_error(document, &Document::new(Edit::apply(document.source().text(), &edits))) {
        Some(error) => Err(format!("that would be an error: {}", error.message)),
        None => Ok(edits),
    }
}

/// An error of a kind that there are now more of.
fn new_error<'a>(before: &Document, after: &'a Document) -> Option<&'a Diagnostic> {
    let mut surplus = HashMap::<DiagnosticCode, isize>::new();
    before.diagnostics().for_each(|diagnostic| *surplus.entry(diagnostic.code).or_default() -= 1);
    after.diagnostics().filter(|diagnostic| diagnostic.is_error()).find(|error| {
        let surplus = surplus.entry(error.code).or_default();
        *surplus += 1;
        *surplus > 0
    })
}
