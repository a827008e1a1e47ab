//! What an editor asks of a theory, as functions of a text and an offset in it. All of them work on broken text.

mod complete;
mod describe;
mod fixes;
mod rename;
mod vocabulary;

use std::sync::OnceLock;

pub use self::complete::complete;
pub use self::describe::{Heading, colours, hover, outline};
pub use self::fixes::{fix_all, layout, quick_fixes};
pub use self::rename::rename;
use crate::analysis;
use crate::theory::diagnostic::{Diagnostic, Source, Span};
use crate::theory::syntax::ast::Statement;
use crate::theory::syntax::{self, Token};
use crate::theory::{Checked, SymbolKind, Symbols};

/// One version of a text, checked. The rest is worked out when it is first wanted.
pub struct Document {
    checked: Checked,
    lints: OnceLock<Vec<Diagnostic>>,
    tokens: OnceLock<Vec<Token>>,
}

/// What a piece of text is, which gives it its colour and its icon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Symbol(SymbolKind),
    Function,
    Keyword,
    Type,
    String,
    Number,
    Comment,
    Operator,
}

/// The spaces before a span, if it is the first thing on its line.
fn indent(source: &Source, span: Span) -> Option<Span> {
    let before = source.lines_around(span).before().to(span.before());
    source.slice(before).trim().is_empty().then_some(before)
}

impl Document {
    pub fn new(text: String) -> Document {
        let checked = Checked::new(Source::new("theory", text)).with_lints(|_| Vec::new());
        Document { checked, lints: OnceLock::new(), tokens: OnceLock::new() }
    }

    pub fn source(&self) -> &Source {
        self.checked.source()
    }

    pub fn is_sound(&self) -> bool {
        self.checked.theory.is_ok()
    }

    pub fn lint(&self) {
        if let Ok(theory) = &self.checked.theory {
            self.lints.get_or_init(|| syntax::without_allowed(self.source(), analysis::lint(theory)));
        }
    }

    /// With the lints, once they are known.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.checked.diagnostics.iter().chain(self.lints.get().into_iter().flatten())
    }

    pub fn symbols(&self) -> &Symbols {
        &self.checked.symbols
    }

    fn statements(&self) -> &[Statement] {
        &self.checked.ast.statements
    }

    /// The statements that start at or before an offset.
    fn statements_to(&self, offset: u32) -> &[Statement] {
        &self.statements()[..self.statements().partition_point(|statement| statement.span.start <= offset)]
    }

    /// With comments.
    fn tokens(&self) -> &[Token] {
        self.tokens.get_or_init(|| syntax::scan(self.source().text()))
    }

    /// The tokens that start before an offset.
    fn tokens_before(&self, offset: u32) -> &[Token] {
        &self.tokens()[..self.tokens().partition_point(|token| token.span.start < offset)]
    }
}
