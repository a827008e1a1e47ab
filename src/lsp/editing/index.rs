//! Every place where a theory mentions one of its own words: a name, or a category's value.
//!
//! The checker's own list of uses stops at a statement's first mistake and leaves values out, so this reads the tree.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::Sort;
use crate::diagnostic::{Source, Span};
use crate::syntax::ast::{
    Ast, Expression, ExpressionKind, Name, Operator, Statement, StatementKind, Type, TypeKind, Value,
};
use crate::syntax::{self, Token, TokenKind, quoting};
use crate::theory::{Checked, Role};

pub struct Word {
    pub text: String,
    /// Nothing for a name that only a broken statement defines.
    pub sort: Option<Sort>,
    /// The type that it is declared with.
    pub kind: Option<Span>,
    /// A category's values and their other spellings, in [`Index::words`].
    pub values: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Mention {
    pub span: Span,
    pub word: usize,
    pub defines: bool,
}

#[derive(Default)]
pub struct Index {
    pub ast: Arc<Ast>,
    /// With comments.
    pub tokens: Vec<Token>,
    pub words: Vec<Word>,
    /// In the order of the text.
    pub mentions: Vec<Mention>,
    names: HashMap<String, usize>,
    /// By the first word of their category, and their text.
    values: HashMap<(usize, String), usize>,
}

impl Index {
    pub fn new(checked: &Checked) -> Index {
        let (source, mut index) = (checked.source(), Index::default());
        for symbol in &checked.symbols {
            let sort = match symbol.role {
                Role::Input => Some(Sort::Input),
                Role::Output => Some(Sort::Output),
                Role::Predicate => Some(Sort::Predicate),
                Role::Formula => Some(Sort::Formula),
                Role::Unknown => None,
            };
            index.names.insert(symbol.name.clone(), index.words.len());
            index.words.push(Word { text: symbol.name.clone(), sort, kind: None, values: 0..0 });
        }
        let ast = checked.ast.clone();
        index.tokens = syntax::scan(source.text());
        ast.statements.iter().for_each(|statement| index.declare(statement));
        ast.statements.iter().for_each(|statement| index.read(source, statement));
        index.mentions.sort_by_key(|mention| mention.span);
        index.mentions.dedup_by(|next, kept| next.span.start < kept.span.end);
        Index { ast, ..index }
    }

    pub fn word(&self, mention: Mention) -> &Word {
        &self.words[mention.word]
    }

    pub fn name(&self, text: &str) -> Option<&Word> {
        self.names.get(text).map(|&word| &self.words[word])
    }

    /// The mention that the cursor is in, or at the end of.
    pub fn at(&self, cursor: u32) -> Option<Mention> {
        let started = self.mentions.partition_point(|mention| mention.span.start <= cursor);
        self.mentions[..started].last().copied().filter(|mention| cursor <= mention.span.end)
    }

    /// Every mention of the word at the cursor.
    pub fn alike(&self, cursor: u32) -> impl Iterator<Item = Mention> {
        let word = self.at(cursor).map(|mention| mention.word);
        self.mentions.iter().copied().filter(move |mention| Some(mention.word) == word)
    }

    /// The last statement that starts at or before a place.
    pub fn statement_at(&self, offset: u32) -> Option<&Statement> {
        self.ast.statements[..self.ast.statements.partition_point(|it| it.span.start <= offset)].last()
    }

    /// The tokens that lie wholly within a span, without comments.
    pub fn tokens_in(&self, span: Span) -> Vec<Token> {
        let later = &self.tokens[self.tokens.partition_point(|token| token.span.start < span.start)..];
        let within = later.iter().copied().take_while(|token| token.span.end <= span.end);
        within.filter(|token| !token.kind.is_comment()).collect()
    }

    fn declare(&mut self, statement: &Statement) {
        let (names, Type { kind, span }) = match &statement.kind {
            StatementKind::Input { names, kind } => (&names[..], kind),
            StatementKind::Output { name, kind, .. } => (std::slice::from_ref(name), kind),
            _ => return,
        };
        let first = self.words.len();
        if let TypeKind::Category { values, .. } = kind {
            for value in values.iter().flatten() {
                self.values.insert((first, value.text.clone()), self.words.len());
                self.mentions.push(Mention { span: value.span, word: self.words.len(), defines: true });
                self.words.push(Word { text: value.text.clone(), sort: Some(Sort::Value), kind: None, values: 0..0 });
            }
        }
        for name in names {
            if let Some(word) = self.note_name(name, true) {
                (self.words[word].kind, self.words[word].values) = (Some(*span), first..self.words.len());
            }
        }
    }

    fn note_name(&mut self, name: &Name, defines: bool) -> Option<usize> {
        let word = *self.names.get(&name.text)?;
        self.mentions.push(Mention { span: name.span, word, defines });
        Some(word)
    }

    /// Nothing if `subject` has no such value.
    fn note_value(&mut self, subject: &str, text: &str, span: Span) -> Option<()> {
        let values = self.name(subject).map(|word| word.values.clone()).filter(|values| !values.is_empty())?;
        let word = *self.values.get(&(values.start, text.to_owned()))?;
        self.mentions.push(Mention { span, word, defines: false });
        Some(())
    }

    fn note_values<'v>(&mut self, subject: &Name, values: impl IntoIterator<Item = &'v Value>) {
        values.into_iter().for_each(|value| _ = self.note_value(&subject.text, &value.text, value.span));
    }

    fn read(&mut self, source: &Source, statement: &Statement) {
        match &statement.kind {
            StatementKind::Input { .. } => {}
            StatementKind::Output { name, default, .. } => self.note_values(name, default),
            StatementKind::Rule(rule) => {
                self.note_name(&rule.consequent, true);
                self.note_values(&rule.consequent, &rule.class);
                self.read_expression(&rule.body);
            }
            StatementKind::Let { name, definition } => {
                self.note_name(name, true);
                self.read_expression(definition);
            }
            StatementKind::Test { given, expectation, .. } => {
                for (name, value) in given {
                    self.note_name(name, false);
                    self.note_values(name, [value]);
                }
                self.read_expression(expectation);
            }
            StatementKind::Broken(broken) => {
                let defined = broken.defines.iter().map(|name| (name, true));
                let names = defined.chain(broken.mentions.iter().map(|name| (name, false)));
                self.read_broken(source, statement.span, names.map(|named| (named.0.span, named)).collect());
            }
        }
    }

    fn read_broken(&mut self, source: &Source, span: Span, names: HashMap<Span, (&Name, bool)>) {
        let mut context = ValueContext::default();
        for token in self.tokens_in(span) {
            let subject = context.subject().and_then(|subject| names.get(&subject));
            context.advance(source, token);
            let Some(&(name, defines)) = names.get(&token.span) else { continue };
            let is_value =
                subject.and_then(|(subject, _)| self.note_value(&subject.text, &name.text, name.span)).is_some();
            if !is_value && matches!(token.kind, TokenKind::Word | TokenKind::Backticked) {
                self.note_name(name, defines);
            }
        }
    }

    fn read_expression(&mut self, expression: &Expression) {
        match &expression.kind {
            ExpressionKind::Or(members)
            | ExpressionKind::And(members)
            | ExpressionKind::Call { arguments: members, .. } => members.iter().for_each(|it| self.read_expression(it)),
            ExpressionKind::Not(inner) | ExpressionKind::Negative(inner) | ExpressionKind::Group(inner) => {
                self.read_expression(inner)
            }
            ExpressionKind::Name(name) | ExpressionKind::Position { sequence: name, .. } => {
                self.note_name(name, false);
            }
            ExpressionKind::Literal(_) => {}
            ExpressionKind::In { subject, members, .. } => {
                self.read_expression(subject);
                if let ExpressionKind::Name(name) = &subject.ungrouped().kind {
                    self.note_values(name, members);
                }
            }
            ExpressionKind::Chain { first, rest } => {
                use Operator::{Add, Divide, Multiply, Subtract};
                let compares = !matches!(rest.first(), Some((Add | Subtract | Multiply | Divide, _)));
                let sides: Vec<&Expression> = std::iter::once(&**first).chain(rest.iter().map(|it| &it.1)).collect();
                for (place, side) in sides.iter().enumerate() {
                    // Of two categories, the left one is the subject, as it is to the checker.
                    let after = sides.get(place + 1).filter(|_| self.category(side).is_none());
                    let subject = [sides[..place].last(), after].into_iter().flatten().find_map(|it| self.category(it));
                    if subject.filter(|_| compares).and_then(|subject| self.read_value(subject, side)).is_none() {
                        self.read_expression(side);
                    }
                }
            }
        }
    }

    fn category<'e>(&self, expression: &'e Expression) -> Option<&'e Name> {
        let ExpressionKind::Name(name) = &expression.ungrouped().kind else { return None };
        self.name(&name.text).filter(|word| !word.values.is_empty()).map(|_| name)
    }

    /// Nothing if the expression is not one of the subject's values.
    fn read_value(&mut self, subject: &Name, expression: &Expression) -> Option<()> {
        let Expression { kind, span, .. } = expression.ungrouped();
        let is_other_input = |name: &Name| {
            name.text != subject.text && self.name(&name.text).is_some_and(|word| word.sort == Some(Sort::Input))
        };
        let text = match kind {
            ExpressionKind::Name(name) if !(name.backticked && is_other_input(name)) => name.text.clone(),
            ExpressionKind::Literal(value) => value.text.clone(),
            ExpressionKind::Negative(inner) if let ExpressionKind::Literal(value) = &inner.kind => {
                quoting::canonical_value(&format!("-{}", value.text))
            }
            _ => return None,
        };
        self.note_value(&subject.text, &text, *span)
    }
}

/// Follows tokens that need not parse, to tell when the next one should be a value, and of what.
#[derive(Clone, Copy, Default)]
pub enum ValueContext {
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
