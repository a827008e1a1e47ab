//! Divides the edits that `refine` would make on a noisy table into findings, each of which serves the goal alone.

use super::findings::Suggestion;
use crate::refine::cost::{Aim, ChangeEvidence, Correctness, Hypothesis, SoftLabels, worth};
use crate::refine::graph::Move;
use crate::refine::options::{Task, broken_tests};
use crate::refine::rewrite::{revisions, text_edits, to_theory};
use crate::refine::search::Validated;

/// Best first. Under a bound, one edit may give up what another wins back, and those come last, as one.
pub(super) fn parts(written: &Hypothesis, validated: &Validated, task: Task) -> Vec<Suggestion> {
    let Validated { found, weights, of_folds, is_refused, .. } = validated;
    let edits = if *is_refused { Vec::new() } else { revisions(&found.draft) };
    let labels = SoftLabels::new(task.examples, written.objective, None, 1.0);
    let totals = |it: &Hypothesis| labels.totals(&it.draft.answers(&it.draft.truths));
    let (before, correctness) = (totals(written), Correctness::of(written));
    let aim = Aim::new(task.goal, task.examples, &labels, &before);
    let alone = |kept: &[usize]| {
        let others = (0..edits.len()).filter(|edit| !kept.contains(edit)).map(|edit| edits[edit].undo.clone());
        let after = found.after(&Move::Several(others.collect()));
        let passes = || to_theory(&after, &[]).is_some_and(|edited| broken_tests(task.theory, &edited).is_empty());
        (aim.prefers(&totals(&after), &before) && passes()).then(|| {
            let (revisions, edits) = (revisions(&after.draft), text_edits(&after.draft, &[]));
            let evidence = Correctness::of(&after).evidence(&correctness, &correctness);
            let evidence = ChangeEvidence { folds: of_folds.support(&revisions), ..evidence };
            (worth(&totals(&after), weights).observed, Suggestion { revisions, edits, evidence })
        })
    };
    let singles = Vec::from_iter((0..edits.len()).map(|edit| alone(&[edit])));
    let (all, left) =
        (Vec::from_iter(0..edits.len()), Vec::from_iter((0..edits.len()).filter(|&it| singles[it].is_none())));
    let mut parts = Vec::from_iter(singles.into_iter().flatten());
    parts.sort_by(|one, other| other.0.total_cmp(&one.0));
    parts.extend((!left.is_empty()).then(|| alone(&left).or_else(|| alone(&all))).flatten());
    parts.into_iter().map(|part| part.1).filter(|it| !it.revisions.is_empty()).collect()
}
