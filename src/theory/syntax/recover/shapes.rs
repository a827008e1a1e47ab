//! Repairs the shape of a statement: `if ... then ...`, a paper's rule numbers, Prolog's facts, a missing full stop.

use super::{Piece, Repair};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Edit, Span};
use crate::theory::syntax::TokenKind;

pub(super) fn is_then(piece: &Piece) -> bool {
    piece.is_any(&["then", "->", "=>", "→", "⇒"])
}

impl Repair<'_> {
    pub(super) fn reshape(&mut self) {
        self.comment_out_number();
        let stop = self.pieces.pop_if(|last| last.kind == TokenKind::Stop);
        let Some(end) = self.pieces.last().or(stop.as_ref()).map(|last| last.span) else {
            return self.pieces.push(Piece::meant(".", Span::default()));
        };
        let is_turned = self.turn_if_then(stop.as_ref());
        match &self.pieces[..] {
            [fact] if fact.is_name() && stop.is_some() => {
                let help = format!("write `{} if true.` if it always holds", fact.text);
                let error = DiagnosticCode::ForeignRule.at(end, "a rule needs a condition").with_help(help);
                // Outside Prolog, a lone word is more likely a stray than a fact.
                let edit = [Edit::new(end.after(), " if true")].to_vec();
                self.diagnostics.push(match self.in_prolog {
                    true => Diagnostic { fix: edit, ..error },
                    false => Diagnostic { suggestion: edit, ..error },
                });
                self.pieces.extend(["if", "true"].map(|word| Piece::meant(word, end)));
            }
            _ if stop.is_none() && !is_turned => self.diagnostics.push(
                DiagnosticCode::MissingFullStop
                    .at(end, "this statement has no full stop")
                    .with_primary("it ends here")
                    .with_help(format!("add a `.` after `{}`", self.source.excerpt(end)))
                    .with_fix(end.after(), "."),
            ),
            _ => {}
        }
        self.pieces.push(stop.unwrap_or_else(|| Piece::meant(".", end.after())));
    }

    fn comment_out_number(&mut self) {
        let [open, number, close, next, ..] = &self.pieces[..] else { return };
        if open.is("(") && number.kind == TokenKind::Number && close.is(")") && (next.is("if") || next.is_name()) {
            let span = open.span.to(close.span);
            let comment = format!("# ({})", number.text);
            let error = DiagnosticCode::ForeignRule
                .at(span, "rules are not numbered")
                .with_help(format!("keep the number as a comment above the rule: `{comment}`"));
            self.diagnostics.push(error.with_fix(self.with_gap(span, next.span), comment + self.source.line_break()));
            self.pieces.drain(..3);
        }
    }

    /// A span, widened over the gap between it and a neighbour unless a comment lies there.
    pub(super) fn with_gap(&self, span: Span, neighbour: Span) -> Span {
        let gap = Span { start: span.end.min(neighbour.end), end: span.start.max(neighbour.start) };
        if self.source.slice(gap).trim().is_empty() { span.to(gap) } else { span }
    }

    /// Turns `if CONDITION then HEAD`, or `CONDITION -> HEAD`, into `HEAD if CONDITION`.
    fn turn_if_then(&mut self, stop: Option<&Piece>) -> bool {
        let Some(then) = self.pieces.iter().rposition(is_then) else { return false };
        let opening = usize::from(self.pieces[0].is("if"));
        if then <= opening || then + 1 == self.pieces.len() || self.pieces[opening..].iter().any(Piece::is_if) {
            return false;
        }
        let brackets = usize::from(is_one_group(&self.pieces[opening..then]));
        let (first, last) = (opening + brackets, then - 1 - brackets);
        let span_of = |index: usize| self.pieces[index].span;
        let head = span_of(then + 1).to(span_of(self.pieces.len() - 1));
        let rule =
            format!("{} if {}.", self.source.excerpt(head), self.source.excerpt(span_of(first).to(span_of(last))));
        let message = "a rule starts with what it concludes";
        let mut error = DiagnosticCode::ForeignRule
            .at(span_of(then), message)
            .with_primary("what follows this goes first")
            .with_help(format!("write `{rule}`"))
            .with_fix(span_of(0).before(), format!("{} if ", self.source.slice(head)))
            .with_fix(span_of(last).after(), ".");
        for index in 0..first {
            error = error.with_fix(self.with_gap(span_of(index), span_of(index + 1)), "");
        }
        let mut previous = span_of(last);
        for span in (last + 1..=then).map(span_of).chain([head]).chain(stop.map(|stop| stop.span)) {
            // The comma of `..., then` is no longer among the pieces.
            let gap = Span { start: previous.end, end: span.start };
            let is_blank = self.source.slice(gap).trim_matches(|it: char| it.is_whitespace() || it == ',').is_empty();
            error = error.with_fix(if is_blank { gap.to(span) } else { span }, "");
            previous = span;
        }
        self.diagnostics.push(error);
        let neck = Piece::meant("if", span_of(0));
        self.pieces = [&self.pieces[then + 1..], &[neck], &self.pieces[first..=last]].concat();
        true
    }
}

/// Whether the pieces are one pair of round brackets with something between them.
fn is_one_group(pieces: &[Piece]) -> bool {
    let mut depth = 0;
    let closed = pieces.iter().position(|piece| {
        depth += i32::from(piece.is("(")) - i32::from(piece.is(")"));
        depth == 0
    });
    pieces.len() > 2 && pieces[0].is("(") && closed == Some(pieces.len() - 1)
}
