//! From a theory and examples to the edited theory.

use super::changes::Change;
use super::descent::Search;
use super::draft::Draft;
use super::outline::Outline;
use super::rewrite::edited;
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
        let (what, rows) = (difference.description(true), examples.rows());
        (difference.anchor, format!("refine: {what}, which fixes {fixes} of {rows} rows and breaks {breaks}."))
    });
    let text = edited(theory.source().text(), &draft.edits(&comments.collect::<Vec<_>>()));
    match Theory::parse(theory.source().name(), text) {
        Ok(theory) => Refinement { theory, changes },
        // Edits can take a theory that is at one of the language's limits past it.
        Err(rejected) => {
            debug_assert!(
                rejected.diagnostics.iter().any(|it| it.code == crate::diagnostic::Code::PastLimit),
                "{rejected}"
            );
            Refinement::unchanged(theory)
        }
    }
}
