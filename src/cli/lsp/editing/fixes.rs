//! Edits that fix a theory: the quick fixes of its diagnostics, and formatting.

use super::{Document, indent};
use crate::theory::diagnostic::{Diagnostic, Edit, Source, Span};
use crate::theory::{self, syntax};

/// More would not fit in a menu.
const MAX_FIXED: usize = 20;

pub struct QuickFix<'a> {
    pub title: String,
    pub diagnostic: &'a Diagnostic,
    pub edits: Vec<Edit>,
    /// Whether it needs no guess.
    pub is_safe: bool,
}

/// The fixes for the diagnostics on the lines of a selection.
pub fn quick_fixes(document: &Document, selection: Span) -> Vec<QuickFix<'_>> {
    let source = document.source();
    let (first, last) = (source.line(selection), source.line(selection.after()));
    let is_near = |it: &&Diagnostic| source.line(it.span()) <= last && first <= source.line(it.span().after());
    let mut fixes = Vec::new();
    for diagnostic in document.diagnostics().filter(is_near).take(MAX_FIXED) {
        for (edits, is_safe) in [(&diagnostic.fix, true), (&diagnostic.suggestion, false)] {
            if !edits.is_empty() {
                fixes.push(QuickFix {
                    title: title(source, diagnostic, edits),
                    diagnostic,
                    edits: edits.clone(),
                    is_safe,
                });
            }
        }
        if diagnostic.code.is_lint() {
            let title = format!("Allow {} in this statement", diagnostic.code.name());
            fixes.push(QuickFix { title, diagnostic, edits: vec![allowance(document, diagnostic)], is_safe: false });
        }
    }
    fixes
}

fn title(source: &Source, diagnostic: &Diagnostic, edits: &[Edit]) -> String {
    let (old, new) = (source.excerpt(edits[0].span), edits[0].text.trim());
    match (old.is_empty(), new.is_empty()) {
        _ if edits.iter().any(|edit| edit.text != edits[0].text) || new.contains(['\r', '\n']) => {
            format!("Fix: {}", diagnostic.message)
        }
        (false, true) => format!("Remove `{old}`"),
        (true, false) => format!("Insert `{new}`"),
        (false, false) => format!("Replace `{old}` with `{new}`"),
        (true, true) => format!("Fix: {}", diagnostic.message),
    }
}

/// A comment on a line of its own above the statement. After a full stop it would speak of the statement before.
fn allowance(document: &Document, diagnostic: &Diagnostic) -> Edit {
    let (source, line_break) = (document.source(), document.source().line_break());
    let statement = document.statements_to(diagnostic.span().start).last().map_or(diagnostic.span(), |it| it.span);
    let opening = if indent(source, statement).is_some() { "" } else { line_break };
    Edit::new(statement.before(), format!("{opening}# allow({}){line_break}", diagnostic.code.name()))
}

fn whole(source: &Source) -> Span {
    Span::from(0..source.text().len())
}

/// What `kbann check --fix` does.
pub fn fix_all(document: &Document) -> Option<Edit> {
    document.diagnostics().find(|diagnostic| !diagnostic.fix.is_empty())?;
    Some(Edit::new(whole(document.source()), theory::fix(document.source().clone()).source.text()))
}

/// What `kbann fmt` does. Where that refuses the text, each statement that parses is laid out where it stands.
pub fn layout(document: &Document) -> Vec<Edit> {
    let source = document.source();
    let edits = match syntax::format(source) {
        Ok(text) => vec![Edit::new(whole(source), text)],
        Err(_) => {
            let statements = document.statements().iter().filter_map(|statement| {
                let alone = Source::new("", [source.slice(statement.span), source.line_break()].concat());
                let indent = indent(source, statement.span);
                Some(Edit::new(
                    indent.unwrap_or(statement.span).to(statement.span),
                    syntax::format(&alone).ok()?.trim_end(),
                ))
            });
            statements.collect()
        }
    };
    edits.into_iter().filter(|edit| source.slice(edit.span) != edit.text).collect()
}
