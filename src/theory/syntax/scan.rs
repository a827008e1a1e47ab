//! The scanner, which cuts any text into tokens and knows no keyword.
//!
//! It also knows the quotes, comments and operators of other languages, so that the parser can name them.

use logos::Logos;

use crate::theory::diagnostic::Span;

/// A word, number, symbol or comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// Where it stands.
    pub span: Span,
}

/// What a token is, whatever it means there.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{FEFF}\u{200B}]+")]
pub enum TokenKind {
    /// From `#` to the end of the line.
    #[regex(r"#[^\r\n]*", allow_greedy = true)]
    Comment,
    /// A comment that starts with `%`, `//`, `--` or `/*`.
    ForeignComment,
    /// A name or a keyword.
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    /// A name between backticks.
    #[regex(r"`([^`\r\n]|``)+`")]
    Backticked,
    /// Text between double quotes.
    #[regex(r#""([^"\\\r\n]|\\[^\r\n])*""#)]
    String,
    /// Text between single or curly quotes.
    ForeignString,
    /// A quote that is never closed, and the rest of its line.
    Unclosed,
    /// A number without its sign, or a date.
    #[regex(r"[0-9]{4}-[0-9]{2}-[0-9]{2,}")]
    #[regex(r"[0-9]+(_[0-9]+)*(\.[0-9]+(_[0-9]+)*)?([eE][+-]?[0-9]+)?")]
    Number,
    /// `(`, `[` or `{`.
    #[regex(r"[(\[{]")]
    Open,
    /// `)`, `]` or `}`.
    #[regex(r"[)\]}]")]
    Close,
    /// A full stop.
    #[token(".")]
    Stop,
    /// An operator, ours or another language's, or any other character.
    #[regex(r"\.\.\.?|[<>!=~/:\\]=|[=!\\]==|=[<>]|=[:\\]=|<>|:-|->|&&|\|\||\\\+|\*\*")]
    #[regex(r"[^\s\u{FEFF}\u{200B}]", priority = 0)]
    Symbol,
}

impl TokenKind {
    /// Whether it is a comment, in any language's style.
    pub fn is_comment(self) -> bool {
        matches!(self, TokenKind::Comment | TokenKind::ForeignComment)
    }
}

/// Every token of the text, with its comments. Only spaces lie between them.
pub fn scan(text: &str) -> Vec<Token> {
    tokens(text).collect()
}

pub(super) fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let mut previous = None;
    let mut lexer = TokenKind::lexer(text);
    std::iter::from_fn(move || {
        let mut kind = lexer.next()?.unwrap_or(TokenKind::Symbol);
        let start = lexer.span().start;
        if kind == TokenKind::Symbol
            && let Some((longer, length)) = starting_with_symbol(text, start, previous)
        {
            kind = longer;
            lexer.bump(length - lexer.span().len());
        }
        let token = Token { kind, span: lexer.span().into() };
        if !kind.is_comment() {
            previous = Some(token);
        }
        Some(token)
    })
}

/// The foreign comment or the quoted text that a symbol opens, with its length.
fn starting_with_symbol(text: &str, start: usize, previous: Option<Token>) -> Option<(TokenKind, usize)> {
    let rest = &text[start..];
    let line = || &rest[..rest.find(['\r', '\n']).unwrap_or(rest.len())];
    let quoted = |opener: char, closers: &[char]| {
        let mut inside = rest.char_indices().skip(1).take_while(|(_, character)| !matches!(character, '\r' | '\n'));
        match inside.find(|(_, character)| closers.contains(character)) {
            Some((at, closer)) if opener != '`' => (TokenKind::ForeignString, at + closer.len_utf8()),
            _ => (TokenKind::Unclosed, line().len()),
        }
    };
    let operand = previous.filter(|token| {
        matches!(token.kind, TokenKind::Number | TokenKind::Word | TokenKind::Backticked | TokenKind::Close)
            && !text[token.span.end as usize..start].contains(['\r', '\n'])
    });
    let touches_operand = operand.is_some_and(|token| token.span.end as usize == start);
    // After an operand, `%` and `//` may be a percentage, a remainder or a division.
    let is_arithmetic = |after: &str| {
        let after = after.trim_start_matches(' ');
        let ends_number =
            || after.is_empty() || [".", ")", "\r", "\n", "and ", "or "].iter().any(|it| after.starts_with(it));
        let nearby = &after[..after.floor_char_boundary(200)];
        let ends_statement = || nearby.split(['\r', '\n']).next().is_some_and(|line| line.trim_end().ends_with('.'));
        touches_operand
            || operand.is_some()
                && (after.starts_with(|next: char| next.is_ascii_digit()) || ends_number() || ends_statement())
    };
    match rest.chars().next()? {
        '%' if !is_arithmetic(&rest[1..]) => Some((TokenKind::ForeignComment, line().len())),
        '/' if rest.starts_with("//") && !is_arithmetic(&rest[2..]) => Some((TokenKind::ForeignComment, line().len())),
        '/' if rest.starts_with("/*") => {
            Some((TokenKind::ForeignComment, rest[2..].find("*/").map_or(rest.len(), |end| end + 4)))
        }
        '-' if rest.starts_with("--") && previous.is_none_or(|token| token.kind == TokenKind::Stop) => {
            Some((TokenKind::ForeignComment, line().len()))
        }
        '\'' | '’' if touches_operand && operand.is_some_and(|token| token.kind != TokenKind::Close) => None,
        opener @ ('\'' | '‘' | '’') => Some(quoted(opener, &['\'', '‘', '’'])),
        opener @ ('"' | '“' | '”' | '„' | '«') => {
            Some(quoted(opener, if opener == '"' { &['“', '”'] } else { &['"', '“', '”', '»'] }))
        }
        '`' if !rest.starts_with("``") => Some(quoted('`', &[])),
        _ => None,
    }
}
