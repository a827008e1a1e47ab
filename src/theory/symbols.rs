//! The symbol table: a text's names and category values, and every reference to them. The checker fills it.

use std::collections::HashSet;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::theory::diagnostic::{Source, Span};
use crate::theory::schema::Code;
use crate::theory::syntax::ast::{Statement, StatementKind};
use crate::theory::syntax::{self, TokenKind, ValueContext, quoting};

/// The names and category values of a text, which may have errors.
#[derive(Debug, Default)]
pub struct Symbols {
    pub(super) names: IndexMap<String, Symbol, RandomState>,
    pub(super) declarations: Vec<Declaration>,
    /// In the order of the text, once the checker has finished.
    references: Vec<Reference>,
}

#[derive(Debug)]
pub(super) struct Symbol {
    pub kind: SymbolKind,
    /// Where it is first defined.
    pub span: Span,
    pub declaration: Option<usize>,
}

/// The type in an `input` or `output` statement.
#[derive(Debug)]
pub(super) struct Declaration {
    pub span: Span,
    /// Each spelling of each of a category's values.
    pub spellings: IndexMap<String, (Code, Span), RandomState>,
}

/// One of a text's [`Symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolId {
    /// A name, by its index.
    Name(usize),
    /// A spelling of a value, by its declaration's index and its own.
    Value(usize, usize),
}

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// A column that rules read.
    Input,
    /// The column that the theory answers.
    Output,
    /// What a rule concludes.
    Predicate,
    /// A `let` that names a number.
    Formula,
    /// A `let` that names a set.
    Set,
    /// A category's value, or a class.
    Value,
    /// A name that only a statement with an error defines.
    Unknown,
}

/// One occurrence of a symbol in the text.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// Where it stands.
    pub span: Span,
    /// What it refers to.
    pub symbol: SymbolId,
    /// Whether it declares the symbol or is the consequent of a rule.
    pub defines: bool,
}

impl Symbols {
    /// The symbol with this name.
    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.names.get_index_of(name).map(SymbolId::Name)
    }

    /// Every symbol but the values.
    pub fn names(&self) -> impl Iterator<Item = SymbolId> {
        (0..self.names.len()).map(SymbolId::Name)
    }

    /// Every spelling of a category's values.
    pub fn values(&self, category: SymbolId) -> impl Iterator<Item = SymbolId> {
        let values =
            |index: usize| (0..self.declarations[index].spellings.len()).map(move |it| SymbolId::Value(index, it));
        self.declaration(category).into_iter().flat_map(values)
    }

    /// The value that a category spells so.
    pub fn value(&self, category: SymbolId, spelling: &str) -> Option<SymbolId> {
        let index = self.declaration(category)?;
        Some(SymbolId::Value(index, self.declarations[index].spellings.get_index_of(spelling)?))
    }

    /// A symbol's text, without quotes.
    pub fn text(&self, symbol: SymbolId) -> &str {
        let text = match symbol {
            SymbolId::Name(index) => self.names.get_index(index).map(|it| it.0),
            SymbolId::Value(declaration, index) => {
                self.declarations[declaration].spellings.get_index(index).map(|it| it.0)
            }
        };
        text.map_or("", String::as_str)
    }

    /// What a symbol stands for.
    pub fn kind(&self, symbol: SymbolId) -> SymbolKind {
        if let SymbolId::Name(index) = symbol { self.names[index].kind } else { SymbolKind::Value }
    }

    /// Where an input's or the output's type is written.
    pub fn declared_type(&self, symbol: SymbolId) -> Option<Span> {
        self.declaration(symbol).map(|index| self.declarations[index].span)
    }

    /// The reference that an offset is in, or at the end of.
    pub fn at(&self, offset: u32) -> Option<Reference> {
        let started = self.references.partition_point(|reference| reference.span.start <= offset);
        self.references[..started].last().copied().filter(|reference| offset <= reference.span.end)
    }

    /// Every reference to the symbol at an offset, in the order of the text.
    pub fn references_at(&self, offset: u32) -> impl Iterator<Item = Reference> {
        let symbol = self.at(offset).map(|reference| reference.symbol);
        self.references.iter().copied().filter(move |reference| Some(reference.symbol) == symbol)
    }

    fn declaration(&self, symbol: SymbolId) -> Option<usize> {
        if let SymbolId::Name(index) = symbol { self.names[index].declaration } else { None }
    }

    pub(super) fn refer(&mut self, symbol: SymbolId, span: Span, defines: bool) {
        self.references.push(Reference { span, symbol, defines });
    }

    /// Sorts the references. The checker leaves an expression at its first error, so in the `doubtful` statements any
    /// word that it did not reach is taken for the symbol that it spells.
    pub(super) fn finish(&mut self, source: &Source, doubtful: &[Statement]) {
        self.references.sort_by_key(|reference| reference.span);
        let unreached: Vec<_> = doubtful.iter().flat_map(|statement| self.unreached(source, statement)).collect();
        self.references.extend(unreached);
        self.references.sort_by_key(|reference| reference.span);
        self.references.dedup_by(|next, kept| next.span.start < kept.span.end);
    }

    fn unreached(&self, source: &Source, statement: &Statement) -> Vec<Reference> {
        let (region, defined) = match &statement.kind {
            StatementKind::Input { .. }
            | StatementKind::Output { .. }
            | StatementKind::Goal(_)
            | StatementKind::Set { .. } => return Vec::new(),
            StatementKind::DecisionList(_) => (statement.span, &[][..]),
            StatementKind::Rule(rule) => (rule.consequent.span.to(rule.body.span), &[][..]),
            StatementKind::Let { definition, .. } => (definition.span, &[][..]),
            StatementKind::Test { given, expectation, .. } => {
                (given.iter().fold(expectation.span, |span, (name, _)| span.to(name.span)), &[][..])
            }
            StatementKind::Broken { defines, .. } => (statement.span, &defines[..]),
        };
        let defined: HashSet<Span> = defined.iter().map(|name| name.span).collect();
        let (mut context, mut found) = (ValueContext::default(), Vec::new());
        for mut token in syntax::scan(source.slice(region)) {
            token.span = Span { start: region.start + token.span.start, end: region.start + token.span.end };
            let subject = context.subject().and_then(|name| self.find(&quoting::read(source.slice(name))));
            context.advance(source, token);
            let text = quoting::read(source.slice(token.span));
            let defines = defined.contains(&token.span);
            let is_call = !defines && source.text()[token.span.end as usize..].starts_with('(');
            let is_name = matches!(token.kind, TokenKind::Word | TokenKind::Backticked) && !is_call;
            let reference = match subject.and_then(|subject| self.value(subject, &text)) {
                _ if self.at(token.span.start).is_some_and(|it| token.span.end <= it.span.end) => None,
                Some(value) => Some((value, false)),
                None => self.find(&text).filter(|_| is_name).map(|name| (name, defines)),
            };
            found.extend(reference.map(|(symbol, defines)| Reference { span: token.span, symbol, defines }));
        }
        found
    }
}
