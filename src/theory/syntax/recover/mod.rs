//! What to make of text that the grammar refuses: where its statements lie, what each was meant to be, and what to say.
//!
//! A statement is repaired as a list of pieces and given to the grammar again, so nothing here decides what is valid.

mod boundaries;
mod idioms;
mod prolog;
mod shapes;
mod spellings;
mod stuck;

use std::borrow::Cow;

use super::ast::{Name, Statement, StatementKind};
use super::{Token, TokenKind, build, limits, quoting};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Source, Span};
pub(super) use boundaries::{sentence_length, statements};
pub(super) use spellings::is_digit_group;

/// A token with its text: as it was written, or as it was meant.
#[derive(Clone, Debug)]
pub(super) struct Piece<'a> {
    pub kind: TokenKind,
    pub text: Cow<'a, str>,
    pub span: Span,
}

impl<'a> Piece<'a> {
    fn new(source: &'a Source, token: Token) -> Piece<'a> {
        Piece { kind: token.kind, text: source.slice(token.span).into(), span: token.span }
    }

    /// The piece that should have stood at a span.
    fn meant(text: impl Into<Cow<'a, str>>, span: Span) -> Piece<'a> {
        let text = text.into();
        Piece { kind: super::scan(&text).first().map_or(TokenKind::Symbol, |token| token.kind), text, span }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.text.eq_ignore_ascii_case(text))
    }

    pub fn is_name(&self) -> bool {
        self.kind == TokenKind::Backticked || self.kind == TokenKind::Word && !quoting::RESERVED.contains(&&*self.text)
    }

    fn is_value(&self) -> bool {
        use TokenKind::{ForeignString, Number, String};
        self.is_name() || matches!(self.kind, Number | String | ForeignString) || self.is("true") || self.is("false")
    }

    pub fn ends_operand(&self) -> bool {
        self.is_value() || self.kind == TokenKind::Close
    }

    pub fn touches(&self, next: &Piece) -> bool {
        self.span.end == next.span.start
    }

    /// Whether it parts a consequent from the conditions that follow, in our spelling or another.
    fn is_if(&self) -> bool {
        self.is_any(&["if", ":-", "←", "⇐"])
    }
}

pub(super) fn pieces<'a>(source: &'a Source, tokens: &[Token]) -> Vec<Piece<'a>> {
    tokens.iter().map(|&token| Piece::new(source, token)).collect()
}

/// Whether a statement is meant as a goal, and not as a rule for a predicate that is called `goal`.
fn is_goal(pieces: &[Piece]) -> bool {
    matches!(pieces, [first, second, ..] if first.is("goal") && (second.is_value() || second.is(":")))
        && !pieces.iter().any(|piece| piece.is_if() || piece.is("when"))
}

/// One statement under repair.
struct Repair<'a> {
    source: &'a Source,
    pieces: Vec<Piece<'a>>,
    /// Whether the theory has a Prolog clause anywhere.
    in_prolog: bool,
    /// What has been repaired so far.
    diagnostics: Vec<Diagnostic>,
}

/// Reports each mistake in a statement, and gives what it was meant to be, or else what can be told of it.
pub(super) fn statement(
    source: &Source,
    tokens: &[Token],
    in_prolog: bool,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Statement> {
    let span = tokens.first()?.span.to(tokens.last()?.span);
    if let [Token { kind: TokenKind::Stop, .. }] = tokens {
        let error = DiagnosticCode::StrayFullStop.at(span, "this full stop ends nothing");
        diagnostics.push(error.with_help("remove it").with_fix(span, ""));
        return None;
    }
    let written = pieces(source, &tokens[..tokens.len().min(limits::STATEMENT_TOKENS)]);
    if written.len() < tokens.len() {
        let message = format!("a statement has at most {} words and symbols", limits::STATEMENT_TOKENS);
        diagnostics.push(DiagnosticCode::PastLimit.at(tokens[0].span, message).with_help("split it into several"));
        return Some(Statement { kind: salvage(&written), span });
    }
    let mut repair = Repair { source, pieces: written.clone(), in_prolog, diagnostics: Vec::new() };
    let kind = repair.parse().unwrap_or_else(|error| {
        repair.diagnostics.push(*error);
        salvage(&written)
    });
    diagnostics.append(&mut repair.diagnostics);
    Some(Statement { kind, span })
}

impl Repair<'_> {
    fn parse(&mut self) -> Result<StatementKind, Box<Diagnostic>> {
        if let Some(unclosed) = self.pieces.iter().find(|piece| piece.kind == TokenKind::Unclosed) {
            return Err(stuck::unclosed_quote(unclosed).into());
        }
        if let Some(error) = idioms::find(self.source, &self.pieces) {
            return Err(error.into());
        }
        self.translate_clause()?;
        self.respell();
        self.reshape();
        let parsed = self.parse_repaired();
        if let Err(error) = &parsed {
            // A repair is a guess until the grammar has read past it.
            let accepted =
                self.pieces.iter().map(|piece| piece.span.end).filter(|&end| end <= error.span().start).max();
            self.diagnostics.retain(|repair| {
                let rests_on_brackets =
                    repair.code == DiagnosticCode::ForeignSpelling && error.code == DiagnosticCode::UnbalancedBracket;
                !matches!(repair.code, DiagnosticCode::ForeignRule | DiagnosticCode::MissingFullStop)
                    && !rests_on_brackets
                    && Some(repair.span().end) < accepted
            });
        }
        parsed
    }

    fn parse_repaired(&self) -> Result<StatementKind, Box<Diagnostic>> {
        if let Some(span) = too_deep(&self.pieces) {
            let message = format!("brackets, `not`s and signs nest at most {} deep", limits::NESTING);
            let error = DiagnosticCode::PastLimit.at(span, message).with_primary("this is one too many");
            return Err(error.with_help("name an inner part with a rule or a `let`, and use the name here").into());
        }
        let (mut text, mut offsets) = (String::new(), Vec::new());
        for piece in &self.pieces {
            offsets.push(text.len());
            text.extend([&piece.text, " "]);
        }
        let piece_at = |offset: usize| offsets.partition_point(|&start| start <= offset) - 1;
        let locate = |range: std::ops::Range<usize>| {
            let last = piece_at(range.end.saturating_sub(1).max(range.start));
            self.pieces[piece_at(range.start)].span.to(self.pieces[last].span)
        };
        build::statement(&text, &locate).map_err(|failure| {
            stuck::explain(self.source, &self.pieces, piece_at(failure.offset), &failure.expected).into()
        })
    }
}

/// The first bracket or prefix operator that nests past the limit. The grammar recurses, so it must not see one.
pub(super) fn too_deep(pieces: &[Piece]) -> Option<Span> {
    // The depth at each open bracket, how many `not`s were waiting there for their operand to end, and the depth within.
    let mut outer = Vec::new();
    let (mut depth, mut nots, mut minuses) = (0, 0, 0);
    for (index, piece) in pieces.iter().enumerate() {
        match (piece.kind, &*piece.text) {
            (TokenKind::Open, _) => {
                let within = depth + nots + minuses + 1;
                outer.push((depth, nots, within));
                (depth, nots, minuses) = (within, 0, 0);
            }
            (TokenKind::Close, _) => ((depth, nots, _), minuses) = (outer.pop().unwrap_or_default(), 0),
            (_, "not") => nots += 1,
            // A rule's `if` and an `else if` follow what could be an operand, and open nothing.
            (_, "if") if index > 0 && (!pieces[index - 1].ends_operand() || pieces[index - 1].is("then")) => depth += 1,
            (_, "^") => minuses += 1,
            (_, "-") if index == 0 || !pieces[index - 1].ends_operand() => minuses += 1,
            (_, ",") => (depth, nots, minuses) = (outer.last().map_or(depth, |open| open.2), 0, 0),
            (_, "and" | "or") => (nots, minuses) = (0, 0),
            (TokenKind::Symbol, _) => minuses = 0,
            _ => {}
        }
        if depth + nots + minuses > limits::NESTING {
            return Some(piece.span);
        }
    }
    None
}

fn salvage(pieces: &[Piece]) -> StatementKind {
    if is_goal(pieces) {
        return StatementKind::Broken { defines: Vec::new(), may_be_output: false };
    }
    let names = |pieces: &[Piece]| -> Vec<Name> {
        let name = |piece: &Piece| Name {
            text: quoting::read_name(&piece.text),
            backticked: piece.kind == TokenKind::Backticked,
            span: piece.span,
        };
        // An unclosed quote has swallowed the rest of its line: plain words, or a name that it should have closed.
        let swallowed = pieces.iter().filter(|piece| piece.kind == TokenKind::Unclosed).flat_map(|piece| {
            let words = piece.text.split(|it: char| !it.is_alphanumeric() && it != '_');
            let parts =
                words.chain(piece.text.trim_start_matches('`').split([',', ':'])).filter(|part| !part.is_empty());
            parts.map(|part| Name { text: quoting::read_name(part.trim()), backticked: true, span: piece.span })
        });
        let quoted = pieces.iter().filter(|piece| piece.kind == TokenKind::String);
        let quoted =
            quoted.map(|piece| Name { text: quoting::read_string(&piece.text), backticked: false, span: piece.span });
        pieces.iter().filter(|piece| piece.is_name()).map(name).chain(swallowed).chain(quoted).collect()
    };
    let separator = pieces.iter().position(|piece| piece.is_if() || piece.is("=") && pieces[0].is("let"));
    let head = match (pieces.iter().position(shapes::is_then), separator) {
        (_, Some(separator)) if pieces[0].is("let") || separator == 2 && pieces[1].is("=") => &pieces[..separator],
        (Some(then), None | Some(0 | 3)) => &pieces[then..],
        (_, Some(separator)) if separator > 0 => &pieces[..separator],
        _ => pieces,
    };
    let is_rule = pieces.iter().any(Piece::is_if);
    let may_be_output = pieces.iter().any(|piece| piece.is_any(&["output"]))
        || !is_rule && !pieces[0].is_any(&["input", "let", "test"]);
    let is_test = pieces[0].is("test") && !is_rule;
    let keywords = usize::from(head.len() > 1 && head[0].is_any(&["input", "output", "let", "fixed", "then"]));
    StatementKind::Broken { defines: if is_test { Vec::new() } else { names(&head[keywords..]) }, may_be_output }
}
