//! From a theory and examples to the edited theory.

use std::convert::Infallible;

use super::descent::{HillClimber, is_far};
use super::validation::FoldEdits;
use super::withholding::passing_tests;
use crate::learn::{self, Learner, Progress};
use crate::refine::cost::{ChangeEvidence, Correctness, Hypothesis, Objective};
use crate::refine::graph::{Draft, Original, Patch};
use crate::refine::rewrite::{
    Change, ChangeKind, Effects, Revision, WithheldChange, revisions, revisions_by_statement, to_theory, undone,
};
use crate::table::Examples;
use crate::theory::Theory;

/// A theory after a search.
#[derive(Clone, Debug)]
pub struct Refinement {
    /// The author's text with the changes made in it, and a comment on each.
    pub theory: Theory,
    /// From `refine`, best first; from [`search`], in the order of the text. A rule that they leave with nothing to do is
    /// removed too, and is not listed.
    pub changes: Vec<Change>,
    /// The edits that were left out so that the theory's tests still pass, in the order of the text.
    pub withheld: Vec<WithheldChange>,
    patch: Option<Patch>,
}

impl Refinement {
    pub(super) fn unchanged(theory: &Theory, withheld: Vec<WithheldChange>) -> Refinement {
        Refinement { theory: theory.clone(), changes: Vec::new(), withheld, patch: None }
    }
}

/// The edits that describe the examples most briefly, less any that would fail a `test` that the theory passes.
///
/// Every error counts the same, whatever the theory's goal. It is deterministic, and holds no rows back to check them.
pub fn search(theory: &Theory, examples: &Examples) -> Refinement {
    search_after(theory, examples, &[])
}

/// The same, given what [`search`] made of this very theory on each fold's training rows.
///
/// A greedy search can stop short on all the rows although it succeeds on most parts of them, and the folds' score would
/// then be that of better rules than these. So the result describes `examples` at least as briefly as any fold's does.
pub fn search_after(theory: &Theory, examples: &Examples, folds: &[Refinement]) -> Refinement {
    on_labels(theory, examples, folds, false)
}

/// The search on the labels, as a learner of crisp truths. On a noisy table it stops after a few edits.
pub(crate) struct RuleLearner<'a> {
    pub theory: &'a Theory,
    /// It sees a sample of at most so many rows.
    pub most_rows: usize,
    /// What it found on the folds of these rows, if it has been through them.
    pub of_folds: &'a [Refinement],
}

impl Learner for RuleLearner<'_> {
    type Model = Refinement;
    type Error = Infallible;

    fn fit(&self, examples: &Examples, seed: u64, _: Progress) -> Result<Refinement, Infallible> {
        let sample = learn::stratified_sample(examples, self.most_rows, &mut learn::random(seed, 0));
        Ok(on_labels(self.theory, &sample, self.of_folds, true))
    }
}

fn on_labels(theory: &Theory, examples: &Examples, folds: &[Refinement], stops_if_noisy: bool) -> Refinement {
    let original = Original::new(theory, &examples.table);
    let draft = Draft::new(&original, Patch::default());
    let objective = Objective::new(theory.schema(), &examples.labels).without_unanswerable(&draft);
    let written = Hypothesis::new(draft, &objective);
    let (climber, mut withheld) = (HillClimber::new(&written), Vec::new());
    let others = folds.iter().filter_map(|fold| fold.patch.clone()).map(|patch| written.patched(patch));
    let found = match stops_if_noisy.then(|| climber.run_unless_noisy(&written)) {
        Some((found, true)) => climber.improved(found, others),
        // Where no single move pays on all the rows, as with an exclusive or, a fold may have been luckier.
        Some((stopped, false)) => climber.improved(stopped, others.filter(|other| !is_far(other))),
        None => climber.run(&written, others),
    };
    written_out(passing_tests(found, &Correctness::of(&written), &mut withheld), &written, withheld, None, true)
}

/// The edited text, with a comment on each change.
///
/// With the folds' edits and the classes' weights, the changes come best first. Where the truth `is_crisp`, the edits
/// to one statement depend on each other, and are one change.
pub(super) fn written_out(
    mut found: Hypothesis,
    written: &Hypothesis,
    mut withheld: Vec<WithheldChange>,
    validation: Option<(&FoldEdits, &[f64])>,
    is_crisp: bool,
) -> Refinement {
    let (theory, effects) = (written.draft.original.theory, Effects::new(written));
    let (before, mut most) = (Correctness::of(written), usize::MAX);
    // While the text passes a limit of the language, the change that fixes fewest rows is undone.
    loop {
        let (edits, after) = (revisions(&found.draft), Correctness::of(&found));
        let counted = |change: Revision| {
            let without = Correctness::of(&undone(&found, &change.undo));
            let inside = edits.iter().filter(|edit| change.is_rewrite && edit.is_part_of(change.span)).cloned();
            let parts = if change.is_rewrite { inside.collect() } else { vec![change.clone()] };
            let folds = validation.and_then(|(of_folds, _)| of_folds.support(&parts));
            let gain = validation.map_or(0.0, |(_, weights)| after.gain(&without, written.objective, weights));
            (change, ChangeEvidence { folds, ..after.evidence(&without, &before) }, gain)
        };
        let changes = if is_crisp { revisions_by_statement(&found.draft) } else { edits.clone() };
        let mut counted = Vec::from_iter(changes.into_iter().map(counted));
        let Some(weakest) = counted.iter().min_by_key(|it| it.1.fixes).filter(|_| counted.len() < most) else {
            return Refinement::unchanged(theory, withheld);
        };
        let is_tidying =
            |it: &(Revision, ChangeEvidence, f64)| it.0.kind == ChangeKind::DroppedRule && it.1.moves_no_row();
        let comments = counted.iter().flat_map(|it @ (change, evidence, _)| {
            let comment = if is_tidying(it) { LEFT_DEAD.to_owned() } else { change.comment(*evidence, &effects) };
            change.anchors(&found.draft).into_iter().map(move |anchor| (anchor, comment.clone()))
        });
        if let Some(theory) = to_theory(&found, &comments.collect::<Vec<_>>()) {
            counted.sort_by(|one, other| other.2.total_cmp(&one.2));
            let changes = counted.iter().filter(|it| !is_tidying(it)).map(|it| it.0.with(it.1)).collect();
            return Refinement { theory, changes, withheld, patch: Some(found.draft.to_patch()) };
        }
        (found, most) = (passing_tests(undone(&found, &weakest.0.undo), &before, &mut withheld), counted.len());
    }
}

const LEFT_DEAD: &str = "refine: removed this rule, which the other changes leave with nothing to do.";
