//! Splits a theory at its full stops and parses each statement alone.

use super::ast::{Ast, Broken, Name, Statement, StatementKind};
use super::{Token, TokenKind, build, quoting, scan};
use crate::diagnostic::{Code, Diagnostic, Source, Span};

/// The tree of a theory, and the mistakes in its text.
pub fn parse(source: &Source) -> (Ast, Vec<Diagnostic>) {
    let mut tokens = scan(source.text());
    tokens.retain(|token| token.kind != TokenKind::Comment);
    let (mut statements, mut diagnostics) = (Vec::new(), Vec::new());
    for tokens in tokens.split_inclusive(|token| token.kind == TokenKind::Stop) {
        let span = tokens[0].span.to(tokens[tokens.len() - 1].span);
        let start = span.start as usize;
        let parsed = build::statement(source.slice(span), &|range| Span::from(start + range.start..start + range.end));
        let kind = parsed.unwrap_or_else(|stuck| {
            let at = Span::from(start + stuck.offset..start + stuck.offset);
            diagnostics.push(Diagnostic::error(Code::Syntax, at, format!("expected one of {:?}", stuck.expected)));
            let name = |token: &Token| Name {
                text: quoting::read_name(source.slice(token.span)),
                backticked: false,
                span: token.span,
            };
            let defines = tokens.iter().filter(|token| token.kind == TokenKind::Word).map(name).collect();
            StatementKind::Broken(Broken { defines, mentions: Vec::new(), may_be_output: true })
        });
        statements.push(Statement { kind, span });
    }
    (Ast { statements }, diagnostics)
}
