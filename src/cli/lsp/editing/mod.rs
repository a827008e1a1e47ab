//! What an editor asks of a theory, as functions of a text and an offset in it. All of them work on broken text.

mod complete;
mod describe;
mod fixes;
mod hints;
mod rename;
mod vocabulary;

use std::sync::OnceLock;

pub use self::complete::complete;
pub use self::describe::{Heading, colours, hover, outline};
pub use self::fixes::{fix_all, layout, quick_fixes};
pub use self::hints::hints;
pub use self::rename::rename;
use crate::analysis;
use crate::refine::RuleScore;
use crate::theory::diagnostic::{Diagnostic, Source, Span};
use crate::theory::syntax::ast::Statement;
use crate::theory::syntax::{self, Token};
use crate::theory::{Checked, SymbolKind, Symbols, Theory};

/// One version of a text, checked. The rest is worked out when it is first wanted.
pub struct Document {
    checked: Checked,
    lints: OnceLock<Vec<Diagnostic>>,
    tokens: OnceLock<Vec<Token>>,
    /// How each rule fares on the theory's table, and the table's rows.
    scores: OnceLock<(Vec<RuleScore>, usize)>,
    findings: OnceLock<Vec<Diagnostic>>,
    /// Why there are no scores, or no findings.
    failure: OnceLock<String>,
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
        let (scores, findings, failure) = Default::default();
        Document { checked, lints: OnceLock::new(), tokens: OnceLock::new(), scores, findings, failure }
    }

    pub fn source(&self) -> &Source {
        self.checked.source()
    }

    pub fn is_sound(&self) -> bool {
        self.checked.theory.is_ok()
    }

    pub fn theory(&self) -> Option<&Theory> {
        self.checked.theory.as_ref().ok()
    }

    pub fn lint(&self) {
        if let Ok(theory) = &self.checked.theory {
            self.lints.get_or_init(|| syntax::without_allowed(self.source(), analysis::lint(theory)));
        }
    }

    pub fn set_scores(&self, scores: Vec<RuleScore>, rows: usize) {
        self.scores.get_or_init(|| (scores, rows));
    }

    pub fn set_findings(&self, findings: Vec<Diagnostic>) {
        self.findings.get_or_init(|| findings);
    }

    pub fn set_failure(&self, cause: String) {
        self.failure.get_or_init(|| cause);
    }

    /// Whether its rules would have scores, given a table and the time.
    pub fn lacks_scores(&self) -> bool {
        self.is_sound() && self.scores.get().is_none() && self.failure.get().is_none()
    }

    /// Whether the table has given it any diagnostic.
    pub fn has_findings(&self) -> bool {
        self.failure.get().is_some() || self.findings.get().is_some_and(|findings| !findings.is_empty())
    }

    /// What went wrong with its table, to be shown on the output's name.
    pub fn failure(&self) -> Option<(Span, String)> {
        let lacking = if self.scores.get().is_some() { "no findings" } else { "the rules are not scored" };
        Some((self.theory()?.schema().output.span, format!("{lacking}: {}", self.failure.get()?)))
    }

    /// With the lints and the findings, once they are known.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.checked
            .diagnostics
            .iter()
            .chain([&self.lints, &self.findings].into_iter().filter_map(OnceLock::get).flatten())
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
