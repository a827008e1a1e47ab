//! Renames a name or a value everywhere, unless that would clash with another or break the theory.

use std::collections::HashMap;

use super::index::Index;
use super::{Document, Sort};
use crate::diagnostic::{Code, Diagnostic, Edit, Source};
use crate::syntax::ast::{StatementKind, TypeKind};
use crate::syntax::{self, TokenKind, quoting};

/// A value as a condition must write it: a bare word that also names an input would be ambiguous.
pub(super) fn written_value(index: &Index, text: &str) -> String {
    let is_input = index.name(text).is_some_and(|word| word.sort == Some(Sort::Input));
    if is_input { quoting::string(text) } else { quoting::value(text) }
}

/// What the user means by a new name, which may come with its quotes or without.
fn meant(wanted: &str, is_value: bool) -> Option<String> {
    let quote = if is_value { TokenKind::String } else { TokenKind::Backticked };
    let written = match syntax::scan(wanted)[..] {
        [only] if only.kind == quote => wanted.to_owned(),
        _ if is_value => quoting::value(wanted),
        _ => quoting::name(wanted),
    };
    let (name, value) = if is_value { ("x", &*written) } else { (&*written, "x") };
    let (ast, _) = syntax::parse(&Source::new("", format!("input {name}: {{{value}}}.")));
    let StatementKind::Input { names, kind } = &ast.statements.first()?.kind else { return None };
    let TypeKind::Category { values, .. } = &kind.kind else { return None };
    Some(if is_value { values.first()?.first()?.text.clone() } else { names.first()?.text.clone() })
}

/// The edits, or why there can be none.
pub fn rename(document: &Document, cursor: u32, wanted: &str) -> Result<Vec<Edit>, String> {
    let index = document.index();
    let mention = index.at(cursor).ok_or("there is no name or value here")?;
    let (old, wanted) = (index.word(mention), wanted.trim());
    let is_value = old.sort == Some(Sort::Value);
    let new = meant(wanted, is_value).filter(|_| !wanted.is_empty() && !wanted.contains(char::is_control));
    let new = new.ok_or("a name must be some text on one line")?;
    if new == old.text {
        return Ok(Vec::new());
    }
    if !is_value && index.name(&new).is_some() {
        return Err(format!("something else is already called `{new}`"));
    }
    let mut owners = index.words.iter().filter(|word| word.values.contains(&mention.word));
    if let Some(owner) = owners.next().filter(|it| index.words[it.values.clone()].iter().any(|it| it.text == new)) {
        return Err(format!("`{}` already has the value `{new}`", owner.text));
    }

    // Quotes keep digits from being a number.
    let is_quoted = |text: &str| text.starts_with('"');
    let was_quoted = index.alike(cursor).any(|it| it.defines && is_quoted(document.source().slice(it.span)));
    let written = match is_value {
        true if quoting::is_shortest_number(&new) && (is_quoted(wanted) || was_quoted) => quoting::string(&new),
        true => written_value(index, &new),
        false => quoting::name(&new),
    };
    let edits: Vec<_> = index.alike(cursor).map(|mention| Edit::new(mention.span, &written)).collect();
    match new_error(document, &Document::new(applied(document.source().text(), &edits))) {
        Some(error) => Err(format!("that would be an error: {}", error.message)),
        None => Ok(edits),
    }
}

/// The edits are in order, and apart.
fn applied(text: &str, edits: &[Edit]) -> String {
    let (mut edited, mut copied) = (String::new(), 0);
    for edit in edits {
        edited.extend([&text[copied..edit.span.start as usize], &edit.text]);
        copied = edit.span.end as usize;
    }
    edited + &text[copied..]
}

/// An error of a kind that there are now more of.
fn new_error<'a>(before: &Document, after: &'a Document) -> Option<&'a Diagnostic> {
    let mut surplus = HashMap::<Code, isize>::new();
    before.diagnostics().for_each(|diagnostic| *surplus.entry(diagnostic.code).or_default() -= 1);
    after.diagnostics().filter(|diagnostic| diagnostic.is_error()).find(|error| {
        let surplus = surplus.entry(error.code).or_default();
        *surplus += 1;
        *surplus > 0
    })
}
