//! From a theory and examples to the edited theory.

use super::multipliers::{Solution, solve};
use super::tidying::tidied;
use super::withholding::{WithheldChange, passing_tests};
use crate::refine::cost::{Correctness, Hypothesis, Objective};
use crate::refine::graph::{Draft, Original, Patch};
use crate::refine::rewrite::{Change, Revision, revisions_by_statement, to_theory, undone};
use crate::table::Examples;
use crate::theory::{Goal, Theory};

/// A theory after a search.
#[derive(Clone, Debug)]
pub struct Refinement {
    /// The author's text with the changes made in it, and a comment on each.
    pub theory: Theory,
    /// In the order of the text.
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
    search_for(theory, examples, None, folds, false).0
}

/// The same for a goal, and if `tidies`, without what the edits leave dead.
///
/// If the goal's bounds changed the result, it comes with the theory that would be found without them.
pub(super) fn search_for(
    theory: &Theory,
    examples: &Examples,
    goal: Option<&Goal>,
    folds: &[Refinement],
    tidies: bool,
) -> (Refinement, Option<Theory>) {
    let original = Original::new(theory, &examples.table);
    let draft = Draft::new(&original, Patch::default());
    let mut objective = Objective::new(theory.schema(), &examples.labels).without_unanswerable(&draft);
    if let Some(goal) = goal {
        objective = objective.for_goal(goal, examples, &draft);
        // Where only accuracy counts, the comments speak only of it.
        if objective.bounds.is_empty() && objective.weights.are_all_one() {
            objective.watched.clear();
        }
    }
    let written = Hypothesis::new(draft, &objective);
    let of_folds = Vec::from_iter(folds.iter().filter_map(|fold| fold.patch.clone()));
    let Solution { best, unbounded, .. } = solve(&written, &of_folds);
    let unbounded = (unbounded.shortfall > 0.0).then(|| to_theory(&unbounded, &[])).flatten();
    (written_out(best, &written, tidies), unbounded)
}

fn written_out(found: Hypothesis, written: &Hypothesis, tidies: bool) -> Refinement {
    let (theory, rows) = (written.draft.original.theory, written.draft.original.rows());
    let (before, mut most, mut withheld) = (Correctness::of(written), usize::MAX, Vec::new());
    let found = passing_tests(found, &before, &mut withheld);
    let mut found = if tidies { tidied(found) } else { found };
    // While the text passes a limit of the language, the change that fixes fewest rows is undone.
    loop {
        let (revisions, after) = (revisions_by_statement(&found.draft), Correctness::of(&found));
        let evidence = |it: &Revision| after.evidence(&Correctness::of(&undone(&found, &it.undo)), &before);
        let counted = Vec::from_iter(revisions.iter().map(|revision| (revision, evidence(revision))));
        let Some((weakest, _)) = counted.iter().min_by_key(|it| it.1.fixes).filter(|_| counted.len() < most) else {
            return Refinement::unchanged(theory, withheld);
        };
        let comments = counted.iter().map(|(it, evidence)| (it.anchor(&found.draft), it.comment(*evidence, rows)));
        if let Some(theory) = to_theory(&found, &comments.collect::<Vec<_>>()) {
            let changes = counted.iter().map(|(revision, evidence)| revision.with(*evidence)).collect();
            return Refinement { theory, changes, withheld, patch: Some(found.draft.to_patch()) };
        }
        (found, most) = (passing_tests(undone(&found, &weakest.undo), &before, &mut withheld), counted.len());
    }
}
