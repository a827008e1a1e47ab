//! Splits a theory at its full stops and parses each statement alone, within the limits.

use rayon::prelude::*;

use super::ast::{Ast, Statement, StatementKind};
use super::recover::{self, Piece};
use super::{Token, TokenKind, build, comments, limits, scan};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Source, Span};

/// Statements are parsed this many at a time on all cores, so that little is wasted on a text that is given up.
const BATCH: usize = 4096;

/// The tree of a theory, and the mistakes in its text.
///
/// A statement with a mistake that can be mended, such as another language's `&&`, is in the tree as it was meant.
pub fn parse(source: &Source) -> (Ast, Vec<Diagnostic>) {
    let text = source.text();
    if text.len() > limits::FILE_BYTES {
        let message = format!("a theory has at most {} MiB of text", limits::FILE_BYTES >> 20);
        let error = DiagnosticCode::PastLimit.at(Span::default(), message);
        return unread(vec![error.with_help("check that this is a theory, and not a table")]);
    }
    let mut tokens: Vec<Token> = scan::tokens(text).take(limits::TOKENS + 1).collect();
    let Some(&Token { span, .. }) = tokens.get(limits::TOKENS) else { return parse_tokens(source, tokens) };
    // A text that passes another limit as well nearly always shows it at the start, and that says more.
    tokens.truncate(limits::STATEMENT_TOKENS + BATCH);
    let (_, mut early) = parse_tokens(source, tokens);
    if let Some(refusal) = early.iter().position(|diagnostic| diagnostic.code == DiagnosticCode::PastLimit) {
        early.truncate(refusal + 1);
        return unread(early);
    }
    let message = format!("a theory has at most {} words and symbols", limits::TOKENS);
    let error = DiagnosticCode::PastLimit.at(span, message).with_primary("the limit is passed here");
    unread(vec![error.with_help("remove the rules that repeat others, or merge alike ones with `in {...}`")])
}

fn parse_tokens(source: &Source, mut tokens: Vec<Token>) -> (Ast, Vec<Diagnostic>) {
    let mut diagnostics = comments::check(source, &tokens);
    tokens.retain(|token| !token.kind.is_comment());

    let in_prolog = tokens.iter().any(|token| token.kind == TokenKind::Symbol && source.slice(token.span) == ":-");
    let mut statements = Vec::new();
    let mut rest = &tokens[..];
    let mut sentences =
        std::iter::from_fn(|| rest.split_off(..recover::sentence_length(source, rest)).filter(|it| !it.is_empty()));
    let batches = std::iter::from_fn(|| {
        let batch: Vec<_> = sentences.by_ref().take(BATCH).collect();
        let parsed =
            batch.into_par_iter().with_min_len(BATCH / 16).map(|sentence| (sentence, as_written(source, sentence)));
        Some(parsed.collect::<Vec<_>>()).filter(|parsed| !parsed.is_empty())
    });
    for (sentence, parsed) in batches.flatten() {
        if let Some((statement, warning)) = parsed {
            statements.push(statement);
            diagnostics.extend(warning.map(|warning| *warning));
            continue;
        }
        for tokens in recover::statements(source, sentence) {
            statements.extend(recover::statement(source, tokens, in_prolog, &mut diagnostics));
            if diagnostics.len() >= limits::MISTAKES {
                let message = format!("gave up after {} mistakes", limits::MISTAKES);
                let error = DiagnosticCode::PastLimit.at(tokens[tokens.len() - 1].span, message);
                diagnostics
                    .push(error.with_primary("nothing after this was read").with_help("mend these, then check again"));
                return unread(diagnostics);
            }
        }
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
    (Ast { statements }, diagnostics)
}

/// A text that was not read to its end has no statement that could fairly be checked.
fn unread(diagnostics: Vec<Diagnostic>) -> (Ast, Vec<Diagnostic>) {
    let kind = StatementKind::Broken { defines: Vec::new(), may_be_output: true };
    (Ast { statements: vec![Statement { kind, span: Span::default() }] }, diagnostics)
}

/// A statement that needs no repair, and any warning about it.
fn as_written(source: &Source, tokens: &[Token]) -> Option<(Statement, Option<Box<Diagnostic>>)> {
    let pieces = &recover::pieces(source, (tokens.len() <= limits::STATEMENT_TOKENS).then_some(tokens)?);
    let span = pieces.first()?.span.to(pieces.last()?.span);
    if recover::too_deep(pieces).is_some() {
        return None;
    }
    let start = span.start as usize;
    let kind = build::statement(source.slice(span), &|range| Span::from(start + range.start..start + range.end));
    Some((Statement { kind: kind.ok()?, span }, split_numbers(source, pieces).map(Box::new)))
}

/// In a list, `1,000` is two sound numbers, which is seldom what was meant.
fn split_numbers(source: &Source, pieces: &[Piece]) -> Option<Diagnostic> {
    let is_spaced_comma = |comma: &Piece, next: &Piece| comma.is(",") && !comma.touches(next);
    let window = pieces.windows(6).find(|window| {
        let [before, whole, comma, group, after, next] = window else { return false };
        recover::is_digit_group(whole, comma, group)
            && (group.is("000") || is_spaced_comma(before, whole) || is_spaced_comma(after, next))
    })?;
    let (span, whole, group) = (window[1].span.to(window[3].span), &window[1].text, &window[3].text);
    let warning = DiagnosticCode::SplitNumber
        .at(span, format!("`{}` is read as two numbers", source.slice(span)))
        .with_help(format!("write `{whole}_{group}` for one number, or `{whole}, {group}` for two"));
    Some(warning.with_suggestion(window[2].span, "_"))
}
