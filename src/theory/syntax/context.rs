//! Follows tokens that need not parse, to tell when the next one should be a value, and of which name.

use super::{Token, TokenKind};
use crate::theory::diagnostic::{Source, Span};

#[derive(Clone, Copy, Default)]
pub(crate) enum ValueContext {
    #[default]
    Elsewhere,
    AfterName(Span),
    AfterComparison(Span),
    AfterIn(Span),
    InSet(Span),
}

impl ValueContext {
    pub fn subject(self) -> Option<Span> {
        if let ValueContext::AfterComparison(name) | ValueContext::InSet(name) = self { Some(name) } else { None }
    }

    pub fn advance(&mut self, source: &Source, token: Token) {
        use ValueContext::*;
        *self = match (*self, source.slice(token.span)) {
            (InSet(_), "}" | "." | "and" | "or") => Elsewhere,
            (InSet(name), _) | (AfterIn(name), "{") => InSet(name),
            (AfterName(name), "=" | "==" | "!=" | "<" | "<=" | ">" | ">=") => AfterComparison(name),
            (AfterName(name), "not") => AfterName(name),
            (AfterName(name), "in") => AfterIn(name),
            _ if matches!(token.kind, TokenKind::Word | TokenKind::Backticked) => AfterName(token.span),
            _ => Elsewhere,
        };
    }
}
