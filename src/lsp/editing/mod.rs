//! What an editor asks of a theory, as functions of a text and a place in it. All of them work on broken text.

mod complete;
mod describe;
mod index;
mod mend;
mod rename;
mod vocabulary;

use std::sync::OnceLock;

pub use self::complete::complete;
pub use self::describe::{Heading, colours, hover, outline};
use self::index::Index;
pub use self::mend::{fix_all, layout, quick_fixes};
pub use self::rename::rename;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::theory::Checked;
use crate::{analysis, syntax};

/// One version of a text, checked. The rest is worked out when it is first wanted.
pub struct Document {
    checked: Checked,
    lints: OnceLock<Vec<Diagnostic>>,
    index: OnceLock<Index>,
}

/// What a piece of text is, which gives it its colour and its icon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Input,
    Output,
    Predicate,
    Formula,
    Value,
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
        Document { checked, lints: OnceLock::new(), index: OnceLock::new() }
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

    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.checked))
    }
}
