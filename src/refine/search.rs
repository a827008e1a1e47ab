//! From a theory and examples to the edited theory.

use super::changes::Change;
use super::descent::Search;
use super::draft::Draft;
use super::outline::Outline;
use super::rewrite::Anchor;
use super::text::wrapped;
use crate::diagnostic::{Code, Edit};
use crate::table::Examples;
use crate::theory::Theory;

#[derive(Clone, Debug)]
pub struct Refinement {
    /// The author's text with the changes made in it, and a comment on each.
    pub theory: Theory,
    /// In the order of the text.
    pub changes: Vec<Change>,
}

impl Refinement {
    pub(super) fn unchanged(theory: &Theory) -> Refinement {
        Refinement { theory: theory.clone(), changes: Vec::new() }
    }
}

/// The edits that describe the examples most briefly. It is deterministic, and holds no rows back to check them.
pub fn search(theory: &Theory, examples: &Examples) -> Refinement {
    let outline = Outline::new(theory, examples);
    let written = Draft::new(&outline);
    let draft = Search::new(&written).run(&written);
    let differences = draft.differences();
    let changes: Vec<Change> = differences.iter().map(|difference| draft.change(difference)).collect();
    let comments = differences.iter().zip(&changes).map(|(difference, Change { fixes, breaks, .. })| {
        let (what, rows) = (difference.comment(), examples.rows());
        (difference.anchor, format!("refine: {what}, which fixes {fixes} of {rows} rows and breaks {breaks}."))
    });
    match draft.theory(&comments.collect::<Vec<_>>()) {
        Some(theory) => Refinement { theory, changes },
        None => Refinement::unchanged(theory),
    }
}

impl Draft<'_> {
    /// The edited text, checked. There is none if the edits take a theory past one of the language's limits.
    pub(super) fn theory(&self, comments: &[(Anchor, String)]) -> Option<Theory> {
        let source = self.outline.theory.source();
        let text = wrapped(&Edit::apply(source.text(), &self.edits(comments)), source.text());
        let parsed = Theory::parse(source.name(), text);
        if let Err(rejected) = &parsed {
            debug_assert!(rejected.diagnostics.iter().any(|error| error.code == Code::PastLimit), "{rejected}");
        }
        parsed.ok()
    }
}
