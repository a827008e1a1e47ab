//! One thing that the compiler has to say: the place, the cause and the cure.

use std::sync::Arc;

use super::{DiagnosticCode, Source, Span};

/// Whether a diagnostic stops compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The theory still compiles.
    Warning,
    /// The theory does not compile, or a check has failed.
    Error,
}

impl Severity {
    /// `warning` or `error`.
    pub fn name(self) -> &'static str {
        match self {
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

/// An error or a warning about a theory.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// The kind of mistake.
    pub code: DiagnosticCode,
    /// It follows from the code.
    pub severity: Severity,
    /// The cause, in one line.
    pub message: String,
    /// Where the mistake is, always in the theory that was checked.
    pub primary: Label,
    /// Other places that bear on it.
    pub labels: Vec<Label>,
    /// What to do about it.
    pub help: Option<String>,
    /// Edits that surely give what was meant, which `check --fix` applies. Empty if there are none.
    pub fix: Vec<Edit>,
    /// Edits that probably give what was meant, which an editor may offer.
    pub suggestion: Vec<Edit>,
}

/// Words under a span of text.
#[derive(Clone, Debug)]
pub struct Label {
    /// The text to underline.
    pub span: Span,
    /// It may be empty.
    pub message: String,
    /// The text that the span lies in, if it is not that of the theory that was checked.
    pub source: Option<Arc<Source>>,
}

impl Label {
    /// The text that the span lies in, given the theory that was checked.
    pub fn source_or<'a>(&'a self, checked: &'a Source) -> &'a Source {
        self.source.as_deref().unwrap_or(checked)
    }
}

/// Text to put in place of a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// An empty span inserts.
    pub span: Span,
    /// Empty text deletes.
    pub text: String,
}

impl Edit {
    /// An edit that replaces `span`.
    pub fn new(span: Span, text: impl Into<String>) -> Edit {
        Edit { span, text: text.into() }
    }

    /// A text after edits that are in order. Deletions may overlap.
    pub fn apply(text: &str, edits: &[Edit]) -> String {
        let (mut result, mut copied) = (String::new(), 0);
        for edit in edits {
            result += text.get(copied..edit.span.start as usize).unwrap_or_default();
            result += &edit.text;
            copied = copied.max(edit.span.end as usize);
        }
        result + &text[copied..]
    }

    /// Edits to the same effect, in order and without overlaps, as other tools need them.
    pub fn disjoint(mut edits: Vec<Edit>) -> Vec<Edit> {
        edits.sort_by_key(|edit| edit.span.start);
        let mut copied = 0;
        for Edit { span, .. } in &mut edits {
            *span = Span { start: span.start.max(copied), end: span.end.max(copied) };
            copied = span.end;
        }
        edits
    }
}

impl DiagnosticCode {
    /// A diagnostic with this code: a warning if the code is a lint's, and otherwise an error.
    pub fn at(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            code: self,
            severity: if self.is_lint() { Severity::Warning } else { Severity::Error },
            message: message.into(),
            primary: Label { span, message: String::new(), source: None },
            labels: Vec::new(),
            help: None,
            fix: Vec::new(),
            suggestion: Vec::new(),
        }
    }
}

impl Diagnostic {
    /// Sets the words under the primary span.
    pub fn with_primary(mut self, message: impl Into<String>) -> Diagnostic {
        self.primary.message = message.into();
        self
    }

    /// Adds words under another span.
    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span, message: message.into(), source: None });
        self
    }

    /// Adds a label in another theory's text.
    pub fn with_label_in(mut self, source: &Source, span: Span, message: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span, message: message.into(), source: Some(Arc::new(source.clone())) });
        self
    }

    /// Sets what to do about it.
    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }

    /// Adds an edit to the safe fix.
    pub fn with_fix(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.fix.push(Edit::new(span, text));
        self
    }

    /// Adds an edit to the suggestion.
    pub fn with_suggestion(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.suggestion.push(Edit::new(span, text));
        self
    }

    /// The primary span.
    pub fn span(&self) -> Span {
        self.primary.span
    }

    /// False for a warning.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
