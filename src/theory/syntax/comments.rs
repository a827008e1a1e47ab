//! What comments mean to the compiler: other languages' comments are mistakes, and `# allow(...)` silences a warning.

use std::collections::HashSet;

use super::{Token, TokenKind, limits, scan};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Edit, Source, Span, with_line_feeds};

/// The mistakes in a theory's comments.
pub(super) fn check(source: &Source, tokens: &[Token]) -> Vec<Diagnostic> {
    let is_foreign = |token: &Token| token.kind == TokenKind::ForeignComment;
    let blocks = tokens.chunk_by(|one, next| is_foreign(one) && is_foreign(next)).filter(|block| is_foreign(&block[0]));
    let unknown = (tokens.iter().flat_map(|&token| allowances(source, token)))
        .filter(|&lint| !DiagnosticCode::find(source.slice(lint)).is_some_and(DiagnosticCode::is_lint))
        .map(|lint| unknown_lint(source, lint));
    blocks.map(|block| foreign_block(source, block)).chain(unknown).take(limits::MISTAKES).collect()
}

/// Comments that follow one another are one mistake.
fn foreign_block(source: &Source, block: &[Token]) -> Diagnostic {
    let first = source.slice(block[0].span);
    let opener = &first[..if first.starts_with('%') { 1 } else { 2 }];
    let span = Span { start: block[0].span.start, end: block[0].span.start + opener.len() as u32 };
    let mut error = DiagnosticCode::ForeignComment
        .at(span, format!("a comment starts with `#`, not `{opener}`"))
        .with_help(if opener == "/*" { "start each of its lines with `#`" } else { "write `#`" });
    error.fix = block.iter().map(|token| as_ours(source, token.span)).collect::<Option<_>>().unwrap_or_default();
    error
}

/// The edit that makes a comment ours, unless it is a `/*` that never ends.
fn as_ours(source: &Source, span: Span) -> Option<Edit> {
    let text = source.slice(span);
    let Some(inside) = text.strip_prefix("/*") else {
        return Some(Edit::new(span, format!("#{}", text.trim_start_matches(text.chars().next()?))));
    };
    let inside = with_line_feeds(inside.strip_suffix("*/")?.trim());
    let lines = inside.lines().map(|line| line.trim().trim_start_matches('*').trim_start());
    let lines: Vec<_> = lines.map(|line| format!("# {line}").trim_end().to_owned()).collect();
    let after = source.text()[span.end as usize..].trim_start_matches([' ', '\t']);
    let ends_line = after.is_empty() || after.starts_with(['\r', '\n']);
    Some(Edit::new(span, lines.join(source.line_break()) + if ends_line { "" } else { source.line_break() }))
}

fn unknown_lint(source: &Source, lint: Span) -> Diagnostic {
    let text = source.excerpt(lint);
    let lints = DiagnosticCode::ALL.iter().filter(|code| code.is_lint()).map(|code| code.name());
    let help = match (DiagnosticCode::find(&text), lints.min_by_key(|name| strsim::osa_distance(name, &text))) {
        (Some(_), _) => "that is an error, and only a warning can be allowed".to_owned(),
        (None, Some(near)) if strsim::osa_distance(near, &text) <= near.len() / 2 => format!("did you mean `{near}`?"),
        _ => "write the code that the warning shows, as in `# allow(W001)`".to_owned(),
    };
    DiagnosticCode::UnknownLint.at(lint, format!("no warning is called `{text}`")).with_help(help)
}

/// The lints that a comment such as `# allow(W001, unknown-lint) because ...` names.
fn allowances(source: &Source, token: Token) -> Vec<Span> {
    let text = if token.kind == TokenKind::Comment { source.slice(token.span) } else { return Vec::new() };
    let Some(rest) = text.trim_start_matches(['#', ' ', '\t']).strip_prefix("allow(") else { return Vec::new() };
    let Some((list, _)) = rest.split_once(')') else { return Vec::new() };
    let mut offset = token.span.end as usize - rest.len();
    let lint = |part: &str| {
        let start = offset + part.len() - part.trim_start().len();
        offset += part.len() + 1;
        Span::from(start..start + part.trim().len())
    };
    list.split(',').map(lint).collect()
}

/// The diagnostics, less the warnings that a comment allows. Errors always stay.
///
/// A comment speaks of the statement that it is in, or that ends on its line, or else of the next.
pub fn without_allowed(source: &Source, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if diagnostics.is_empty() || !source.text().contains("allow(") {
        return diagnostics;
    }
    let mut ends = Vec::new();
    let mut allowed = HashSet::new();
    let mut previous: Option<Token> = None;
    for token in scan(source.text()) {
        for code in allowances(source, token).into_iter().filter_map(|lint| DiagnosticCode::find(source.slice(lint))) {
            let trails = previous
                .is_some_and(|it| it.kind == TokenKind::Stop && source.line(it.span) == source.line(token.span));
            allowed.insert((ends.len() - usize::from(trails), code));
        }
        if token.kind == TokenKind::Stop {
            ends.push(token.span.end);
        }
        previous = Some(token);
    }
    diagnostics.retain(|diagnostic| {
        let statement = ends.partition_point(|&end| end <= diagnostic.span().start);
        diagnostic.is_error() || !allowed.contains(&(statement, diagnostic.code))
    });
    diagnostics
}
