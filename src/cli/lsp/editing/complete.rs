//! The words that could come at the cursor. The statement there is rarely whole, so this goes by its tokens so far.

use super::vocabulary::{self, TERMS};
use super::{Document, Sort, indent};
use crate::theory::SymbolId;
use crate::theory::SymbolKind::{self, Formula, Input, Output, Predicate, Set, Value};
use crate::theory::diagnostic::Span;
use crate::theory::syntax::{Token, TokenKind, ValueContext, quoting};

pub struct Completion {
    pub label: String,
    /// With quotes, if it needs them.
    pub written: String,
    pub sort: Sort,
    pub detail: String,
}

/// The start of a word that has been typed, and what could replace it, the likeliest first.
pub fn complete(document: &Document, cursor: u32) -> (Span, Vec<Completion>) {
    let here = Span { start: cursor, end: cursor };
    let typed = match document.tokens_before(cursor).last().filter(|token| cursor <= token.span.end) {
        Some(Token { kind: TokenKind::Comment | TokenKind::ForeignComment, .. }) => return (here, Vec::new()),
        Some(Token { kind: TokenKind::Backticked | TokenKind::String, span }) => *span,
        Some(Token { kind: TokenKind::Word | TokenKind::Unclosed | TokenKind::Number, span }) => span.before().to(here),
        // An editor that closes quotes leaves two backticks, which are no name yet.
        Some(Token { span, .. }) if document.source().text()[span.start as usize..].starts_with("``") => {
            Span { start: span.start, end: span.start + 2 }
        }
        _ => here,
    };
    // With no full stop before it, the parser's guess at where a statement starts is believed only at a line's start.
    let begun = document.statements_to(typed.start);
    let start = begun.iter().rfind(|it| indent(document.source(), it.span).is_some()).map_or(0, |it| it.span.start);
    let tokens = document.tokens_before(typed.start).iter().skip(document.tokens_before(start).len());
    let tokens: Vec<_> = tokens.copied().filter(|it| it.span.end <= typed.start && !it.kind.is_comment()).collect();
    let before = tokens.rsplit(|token| token.kind == TokenKind::Stop).next().unwrap_or_default();
    (typed, Completer { document, before }.candidates())
}

fn terms(words: &[&str]) -> Vec<Completion> {
    let candidate = |term: &vocabulary::LanguageWord| Completion {
        label: term.word.to_owned(),
        written: term.word.to_owned(),
        sort: term.sort,
        detail: term.meaning.to_owned(),
    };
    words.iter().copied().filter_map(vocabulary::find).map(candidate).collect()
}

/// The words that can follow an operand within an `if ... then ... else` that lacks its next part.
fn awaited(texts: &[&str]) -> Option<&'static [&'static str]> {
    match texts.windows(2).rfind(|pair| matches!(pair[1], "if" | "then" | "else"))? {
        ["=" | "(" | "," | "then" | "else", "if"] => Some(&["then", "and", "or", "in", "not"]),
        [_, "then"] => Some(&["else"]),
        _ => None,
    }
}

struct Completer<'a> {
    document: &'a Document,
    /// The statement's tokens up to the word that is being typed.
    before: &'a [Token],
}

impl Completer<'_> {
    fn candidates(&self) -> Vec<Completion> {
        let source = self.document.source();
        let texts: Vec<&str> = self.before.iter().map(|token| source.slice(token.span)).collect();
        let has = |word| texts.contains(&word);
        let mut context = ValueContext::default();
        self.before.iter().for_each(|&token| context.advance(source, token));
        let values = context.subject().map(|subject| self.values(subject)).unwrap_or_default();
        let with_terms = |names: Vec<Completion>, words| names.into_iter().chain(terms(words)).collect();
        let consequents = || self.names(&[Predicate, Output]);
        match texts[..] {
            [] => with_terms(consequents(), &["input", "output", "let", "fixed", "test", "goal", "not"]),
            ["goal"] => terms(&["cost", "recall", "rate", "if"]),
            ["goal", "cost" | "recall" | "rate"] => self.classes(),
            ["goal", "cost" | "recall" | "rate", ..] => Vec::new(),
            ["fixed"] => with_terms(consequents(), &["not"]),
            ["not"] | ["fixed", "not"] => consequents(),
            ["input" | "output", ..] if !has("if") => match texts[..] {
                ["input", .., ":"] => terms(&["number", "bool", "date", "text", "ordered", "dna"]),
                ["input", .., ":", "date"] => terms(&["dmy", "mdy", "ymd", "missing", "protected"]),
                ["input", .., ":", "text"] | ["input", .., "date", "dmy" | "mdy" | "ymd"] => {
                    terms(&["missing", "protected"])
                }
                ["output", .., ":"] => terms(&["bool"]),
                ["input", .., ":", "number"] => terms(&["missing", "increasing", "decreasing", "protected"]),
                ["input", .., ":", "bool"] => terms(&["increasing", "decreasing", "protected"]),
                ["input", .., "}"] if has("ordered") || has("number") || has("bool") => {
                    terms(&["increasing", "decreasing", "protected"])
                }
                ["input", .., "}" | "]" | "increasing" | "decreasing"] if has(":") => terms(&["protected"]),
                ["output", .., "}"] => terms(&["default"]),
                ["output", .., "}", "default"] => self.listed_classes(),
                _ => Vec::new(),
            },
            [_, "=", "if", .., "then"] => self.classes(),
            [_, "=", "if", .., "else"] => with_terms(self.classes(), &["if"]),
            [_, "=", "if", .., "then", _] => terms(&["else", "because"]),
            _ if !values.is_empty() => values,
            ["test", ..] if !has("if") && !has("expect") => match texts[..] {
                ["test"] | [.., "=" | "-"] => Vec::new(),
                ["test", _] => terms(&["given", "expect"]),
                [.., "given" | ","] => self.names(&[Input]),
                _ => terms(&["expect"]),
            },
            ["let", ..] if !has("if") && !has("=") => Vec::new(),
            [first, ..] if !has("if") && !matches!(first, "let" | "test") => terms(&["if"]),
            [.., "in"] => self.names(&[Set]),
            [.., "[" | "{"] => Vec::new(),
            [.., last, "because"] if self.ends_operand(last, 1) => Vec::new(),
            [.., "missing" | "contains" | "starts_with" | "ends_with", "("] => self.names(&[Input]),
            [.., last, "not"] if self.ends_operand(last, 1) => terms(&["in"]),
            [.., last]
                if self.ends_operand(last, 0)
                    && let Some(awaited) = awaited(&texts) =>
            {
                terms(awaited)
            }
            ["let" | "test", .., last] if self.ends_operand(last, 0) => terms(&["and", "or", "in", "not"]),
            [.., last] if self.ends_operand(last, 0) => terms(&["and", "or", "in", "not", "because"]),
            _ => {
                let output = has("expect").then_some(Output);
                let sorts: Vec<_> = [Input, Predicate, Formula].into_iter().chain(output).collect();
                let functions = TERMS.iter().filter(|term| term.sort == Sort::Function).map(|term| term.word);
                let words: Vec<_> = functions.chain(["not", "true", "false"]).collect();
                self.names(&sorts).into_iter().chain(terms(&words)).collect()
            }
        }
    }

    /// Whether an operator should follow the token that lies so many before the last.
    fn ends_operand(&self, text: &str, back: usize) -> bool {
        let kind = self.before[self.before.len() - 1 - back].kind;
        !matches!(kind, TokenKind::Symbol | TokenKind::Open)
            && !matches!(text, "if" | "and" | "or" | "not" | "expect" | "then" | "else")
    }

    fn names(&self, kinds: &[SymbolKind]) -> Vec<Completion> {
        let symbols = self.document.symbols();
        let candidate = |name| {
            let (text, kind) = (symbols.text(name), symbols.kind(name));
            let detail = match symbols.declared_type(name) {
                Some(span) => self.document.source().excerpt(span),
                None => if matches!(kind, Formula | Set) { "let" } else { "predicate" }.to_owned(),
            };
            Completion { label: text.to_owned(), written: quoting::name(text), sort: Sort::Symbol(kind), detail }
        };
        symbols.names().filter(|&name| kinds.contains(&symbols.kind(name))).map(candidate).collect()
    }

    fn values(&self, subject: Span) -> Vec<Completion> {
        self.document.symbols().at(subject.start).map(|it| self.values_of(it.symbol)).unwrap_or_default()
    }

    fn classes(&self) -> Vec<Completion> {
        let symbols = self.document.symbols();
        symbols.names().find(|&name| symbols.kind(name) == Output).map(|it| self.values_of(it)).unwrap_or_default()
    }

    fn values_of(&self, subject: SymbolId) -> Vec<Completion> {
        let symbols = self.document.symbols();
        if symbols.declared_type(subject).is_some_and(|span| self.document.source().slice(span) == "bool") {
            return terms(&["true", "false"]);
        }
        let candidate = |value| Completion {
            label: symbols.text(value).to_owned(),
            written: super::rename::written_value(symbols, symbols.text(value)),
            sort: Sort::Symbol(Value),
            detail: format!("a value of {}", quoting::name(symbols.text(subject))),
        };
        symbols.values(subject).map(candidate).collect()
    }

    /// The classes of an `output` statement that does not parse yet.
    fn listed_classes(&self) -> Vec<Completion> {
        let text = |token: &Token| self.document.source().slice(token.span);
        let lists = self.before.split(|token| matches!(text(token), "{" | "," | "}"));
        let classes = lists.skip(1).filter_map(|spellings| {
            let first = spellings.split(|token| text(token) == "or").next()?;
            let written: String = first.iter().map(text).collect();
            Some(Completion {
                label: written.clone(),
                written,
                sort: Sort::Symbol(Value),
                detail: "a class".to_owned(),
            })
        });
        let mut classes: Vec<_> = classes.filter(|class| !class.label.is_empty()).collect();
        // The word `default` itself.
        classes.pop();
        classes
    }
}
