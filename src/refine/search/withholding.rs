//! Takes back the edits that would fail a `test` that the written theory passes, and keeps the others.

use crate::refine::cost::{Correctness, Hypothesis};
use crate::refine::graph::Move;
use crate::refine::options::broken_tests;
use crate::refine::rewrite::{WithheldChange, revisions, to_theory, undone};

/// The hypothesis without the edits that it must lose to pass its tests, which are added to `withheld`.
pub(super) fn passing_tests<'a>(
    found: Hypothesis<'a>,
    written: &Correctness,
    withheld: &mut Vec<WithheldChange>,
) -> Hypothesis<'a> {
    let theory = found.draft.original.theory;
    // There is no list if the edits make no theory, as when an antecedent goes and its replacement does not come.
    let failures = |hypothesis: &Hypothesis| Some(broken_tests(theory, &to_theory(hypothesis, &[])?));
    let passes = |hypothesis: &Hypothesis| failures(hypothesis).is_some_and(|tests| tests.is_empty());
    if theory.tests().is_empty() || passes(&found) {
        return found;
    }
    let edits = revisions(&found.draft);
    let keeping = |is_kept: &dyn Fn(usize) -> bool| {
        let undos = (0..edits.len()).filter(|&edit| !is_kept(edit)).map(|edit| edits[edit].undo.clone());
        undone(&found, &Move::Several(undos.collect()))
    };

    // Edits are admitted best first. A group that fails is halved, so a few bad edits among many take few trials.
    let costs_without = Vec::from_iter(edits.iter().map(|edit| undone(&found, &edit.undo).cost()));
    let mut order = Vec::from_iter(0..edits.len());
    order.sort_by(|&one, &other| costs_without[other].total_cmp(&costs_without[one]));
    let mut kept = vec![false; edits.len()];
    // The second pass admits an edit that passes only beside a later one.
    for _ in 0..2 {
        order.retain(|&edit| !kept[edit]);
        let mut groups = vec![&order[..]];
        while let Some(group) = groups.pop() {
            if passes(&keeping(&|edit| kept[edit] || group.contains(&edit))) {
                group.iter().for_each(|&edit| kept[edit] = true);
            } else if group.len() > 1 {
                groups.extend(group.chunks(group.len().div_ceil(2)).rev());
            }
        }
    }
    // An edit may have paid only beside one that is now gone, and so may all of them together.
    let mut result = keeping(&|edit| kept[edit]);
    while let Some((edit, without)) = (0..edits.len()).filter(|&edit| kept[edit]).find_map(|edit| {
        Some((edit, undone(&result, &edits[edit].undo)))
            .filter(|(_, without)| without.beats(&result) && passes(without))
    }) {
        (kept[edit], result) = (false, without);
    }
    if keeping(&|_| false).beats(&result) {
        (kept, result) = (vec![false; edits.len()], keeping(&|_| false));
    }

    let all = Correctness::of(&found);
    withheld.extend((0..edits.len()).filter(|&edit| !kept[edit]).map(|edit| WithheldChange {
        change: edits[edit].with(all.evidence(&Correctness::of(&undone(&found, &edits[edit].undo)), written)),
        tests: failures(&keeping(&|other| kept[other] || other == edit)).unwrap_or_default(),
    }));
    result
}
