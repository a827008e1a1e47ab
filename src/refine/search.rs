//! From a theory and examples to the edited theory.

use super::changes::{Change, ChangeKind, Difference};
use super::descent::Search;
use super::draft::{Draft, Edits};
use super::evidence::Evidence;
use super::outline::Outline;
use super::rewrite::Anchor;
use super::text::wrapped;
use crate::diagnostic::Edit;
use crate::schema::MISSING;
use crate::symbolic::{Decider, RowSet};
use crate::table::Examples;
use crate::theory::Theory;

#[derive(Clone, Debug)]
pub struct Refinement {
    /// The author's text with the changes made in it, and a comment on each.
    pub theory: Theory,
    /// In the order of the text.
    pub changes: Vec<Change>,
    edits: Option<Edits>,
}

impl Refinement {
    pub(super) fn unchanged(theory: &Theory) -> Refinement {
        Refinement { theory: theory.clone(), changes: Vec::new(), edits: None }
    }
}

/// The edits that describe the examples most briefly. It is deterministic, and holds no rows back to check them.
pub fn search(theory: &Theory, examples: &Examples) -> Refinement {
    search_after(theory, examples, &[])
}

/// The same, given what [`search`] made of this very theory on each fold's training rows.
///
/// A greedy search can stop short on all the rows although it succeeds on most parts of them, and the folds' score would
/// then be that of better rules than these. So the result describes `examples` at least as briefly as any fold's does.
pub fn search_after(theory: &Theory, examples: &Examples, folds: &[Refinement]) -> Refinement {
    search_then(theory, examples, folds, |draft| draft)
}

/// The same, with a last pass over the draft before it is written.
pub(super) fn search_then(
    theory: &Theory,
    examples: &Examples,
    folds: &[Refinement],
    finish: fn(Draft) -> Draft,
) -> Refinement {
    let outline = Outline::new(theory, examples).setting_gaps_aside();
    let written = Draft::new(&outline);
    let search = Search::new(&written);
    let of_folds = folds.iter().filter_map(|fold| Some(Draft::with_edits(&outline, fold.edits.as_ref()?)));
    let mut draft = finish(search.best_of(search.run(&written), of_folds));
    let before = written.outcome();
    loop {
        let (differences, outcome) = (draft.differences_by_statement(), draft.outcome());
        let change = |difference: &Difference| Change {
            kind: difference.kind,
            span: difference.span,
            description: difference.description(),
            evidence: outcome.evidence(&draft.undone(&difference.undo).outcome(), &before),
        };
        let changes: Vec<Change> = differences.iter().map(change).collect();
        let Some((weakest, _)) = differences.iter().zip(&changes).min_by_key(|pair| pair.1.evidence.fixes) else {
            return Refinement::unchanged(theory);
        };
        let comments = differences.iter().zip(&changes);
        let comments = comments.map(|(it, change)| (it.anchor, comment(it, change.evidence, examples.rows())));
        if let Some(theory) = draft.theory(&comments.collect::<Vec<_>>()) {
            return Refinement { theory, changes, edits: Some(draft.to_edits()) };
        }
        draft = draft.undone(&weakest.undo);
        if draft.differences_by_statement().len() >= changes.len() {
            return Refinement::unchanged(theory);
        }
    }
}

fn comment(difference: &Difference, evidence: Evidence, rows: usize) -> String {
    let (what, Evidence { fixes, breaks, spares, .. }) = (difference.comment(), evidence);
    if difference.kind == ChangeKind::DroppedRule && fixes + breaks + spares + evidence.misanswers == 0 {
        return format!("refine: {what}, which the other changes leave with nothing to do.");
    }
    let needed =
        if spares > fixes { format!(" Without it, the other changes would break {spares}.") } else { String::new() };
    let misanswers = evidence.misanswers_wording();
    format!("refine: {what}, which fixes {fixes} of {rows} rows and breaks {breaks}{misanswers}.{needed}")
}

impl Draft<'_> {
    /// The edited text, if it checks and is right on the very rows that the draft is. Edits can pass a limit of the language.
    pub(super) fn theory(&self, comments: &[(Anchor, String)]) -> Option<Theory> {
        let (source, examples) = (self.outline.theory.source(), self.outline.examples);
        let text = wrapped(&Edit::apply(source.text(), &self.edits(comments)), source.text());
        let theory = Theory::parse(source.name(), text).ok()?;
        let answers = Decider::new(&theory).answers(&examples.table);
        let is_right = |row: usize| answers[row] == examples.labels[row] && answers[row] != MISSING;
        (RowSet::from_fn(examples.rows(), is_right) == self.outcome().right).then_some(theory)
    }
}
