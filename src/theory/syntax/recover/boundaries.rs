//! Where statements end when full stops are missing, or stand where none belongs.

use super::Piece;
use super::shapes::is_then;
use crate::theory::diagnostic::{Source, Span};
use crate::theory::syntax::{Token, TokenKind};

/// Tokens whose text is looked up only when it is asked for.
#[derive(Clone, Copy)]
struct TokenCursor<'a> {
    source: &'a Source,
    tokens: &'a [Token],
}

impl<'a> TokenCursor<'a> {
    fn piece(self, index: usize) -> Option<Piece<'a>> {
        self.tokens.get(index).map(|&token| Piece::new(self.source, token))
    }

    fn has(self, index: usize, test: impl FnOnce(&Piece<'a>) -> bool) -> bool {
        self.piece(index).is_some_and(|piece| test(&piece))
    }

    fn is(self, index: usize, text: &str) -> bool {
        self.has(index, |piece| piece.is(text))
    }

    fn touches_next(self, index: usize) -> bool {
        self.tokens.get(index + 1).is_some_and(|next| self.tokens[index].span.end == next.span.start)
    }

    fn starts_line(self, index: usize) -> bool {
        let gap = Span { start: self.tokens[index - 1].span.end, end: self.tokens[index].span.start };
        self.source.slice(gap).contains(['\r', '\n'])
    }

    /// Whether an `if` here opens `if ... then ...`.
    fn opens_if_then(self, index: usize) -> bool {
        let later = (index + 1..).map_while(|later| self.piece(later));
        self.has(index, |piece| piece.is_any(&["if"]))
            && later.take_while(|piece| !piece.is_if() && piece.kind != TokenKind::Stop).any(|piece| is_then(&piece))
    }

    /// How many tokens open a statement here, if one plainly starts here.
    fn opening(self, index: usize) -> Option<usize> {
        let first = self.piece(index)?;
        let is_named = self.has(index + 1, Piece::is_name);
        let is_titled = self.has(index + 1, |piece| matches!(piece.kind, TokenKind::String | TokenKind::ForeignString));
        let is_goal = first.is("goal")
            && self.has(index + 1, |piece| piece.is_any(&["cost", "recall", "rate"]))
            && self.has(index + 2, |piece| piece.is_value() || piece.is("-"));
        if is_named && first.is_any(&["input", "output", "let"]) || is_titled && first.is("test") || is_goal {
            return Some(2);
        }
        let is_numbered =
            first.is("(") && self.has(index + 1, |piece| piece.kind == TokenKind::Number) && self.is(index + 2, ")");
        let mut at = index + if is_numbered { 3 } else { 0 };
        if self.opens_if_then(at) {
            return Some(at + 1 - index);
        }
        at += usize::from(self.is(at, "fixed") && self.has(at + 1, |piece| piece.is_name() || piece.is("not")));
        at += usize::from(self.is(at, "not"));
        at += self.has(at, Piece::is_name).then_some(1)?;
        if self.is(at, "(") && self.has(at + 1, Piece::is_name) && self.is(at + 2, ")") {
            at += 3;
        } else if self.is(at, "=") && self.opens_if_then(at + 1) {
            return Some(at + 2 - index);
        } else if self.is(at, "=") {
            at += 2 + usize::from(self.is(at + 1, "-"));
        }
        (self.has(at, Piece::is_if) && !self.opens_if_then(at)).then_some(at + 1 - index)
    }

    /// Whether a full stop ends a statement. It does not in `.5` or `a.b`, or before what can only go on with one.
    fn ends_statement(self, stop: usize) -> bool {
        let Some(next) = self.piece(stop + 1) else { return true };
        let follows_word = stop > 0 && self.tokens[stop - 1].kind == TokenKind::Word && self.touches_next(stop - 1);
        match next.kind {
            TokenKind::Number => !self.touches_next(stop),
            TokenKind::Close => false,
            TokenKind::Word if next.is("and") || next.is("or") => false,
            TokenKind::Word if follows_word && self.touches_next(stop) => self.opening(stop + 1).is_some(),
            TokenKind::Stop => true,
            _ if stop == 0 || self.starts_line(stop + 1) || self.opening(stop + 1).is_some() => true,
            _ => {
                let goes_on = next.kind == TokenKind::Symbol || next.is("[") || next.is("if");
                !goes_on && self.has(stop - 1, Piece::ends_operand)
            }
        }
    }
}

/// The number of tokens up to and with the first full stop that ends a statement.
pub fn sentence_length(source: &Source, tokens: &[Token]) -> usize {
    let cursor = TokenCursor { source, tokens };
    let end = (0..tokens.len()).find(|&index| tokens[index].kind == TokenKind::Stop && cursor.ends_statement(index));
    end.map_or(tokens.len(), |stop| stop + 1)
}

/// The statements that run together in one sentence, for want of full stops.
pub fn statements<'a>(source: &'a Source, mut sentence: &'a [Token]) -> impl Iterator<Item = &'a [Token]> {
    std::iter::from_fn(move || {
        let cursor = TokenCursor { source, tokens: sentence };
        let first = cursor.piece(0)?;
        let opening = cursor.opening(0).unwrap_or(1);
        // Within a line, only a statement that has its body can be over: `my rule if` is one bad name.
        let mut has_body = first.is("let") || cursor.has(opening - 1, Piece::is_if);
        let starts_next = |&index: &usize| {
            let previous = Piece::new(source, sentence[index - 1]);
            has_body |= previous.is_if() || previous.is_any(&[":", "expect"]);
            let is_after_body = has_body && (previous.ends_operand() || previous.is(";"));
            let goes_on = is_then(&previous)
                || previous.is_any(&["else"])
                || cursor.opens_if_then(index) && !previous.ends_operand() && !previous.is(";");
            !goes_on && (is_after_body || cursor.starts_line(index)) && cursor.opening(index).is_some()
        };
        let (statement, rest) =
            sentence.split_at((opening..sentence.len()).find(starts_next).unwrap_or(sentence.len()));
        sentence = rest;
        Some(statement)
    })
}
