//! Removes what a draft's edits leave dead: rules that can never hold or add nothing, and predicates that nothing uses.
//!
//! Rows cannot tell a dead rule from a rare one, so a removal must change no answer, fail no test, and take away a warning.

use crate::analysis::lint;
use crate::refine::cost::Hypothesis;
use crate::refine::graph::{Draft, Move, NodeId, Patch, Syntax};
use crate::refine::options::{RefineOptions, broken_tests};
use crate::refine::rewrite::{ChangeKind, revisions, to_theory};
use crate::theory::Theory;
use crate::theory::diagnostic::DiagnosticCode;

const DEAD: [DiagnosticCode; 6] = [
    DiagnosticCode::NeverHolds,
    DiagnosticCode::AlwaysHolds,
    DiagnosticCode::DuplicateRule,
    DiagnosticCode::SubsumedRule,
    DiagnosticCode::RedundantCondition,
    DiagnosticCode::HiddenClass,
];
/// The most drafts that are written out and checked for warnings.
const MAX_CHECKED: usize = 32;

/// How many warnings a theory has of each kind in [`DEAD`], and last of unused names.
type Warnings = [usize; DEAD.len() + 1];

fn warnings(theory: &Theory) -> Warnings {
    let found = lint(theory);
    let count = |code: DiagnosticCode| found.iter().filter(|warning| warning.code == code).count();
    std::array::from_fn(|kind| count(DEAD.get(kind).copied().unwrap_or(DiagnosticCode::Unused)))
}

/// The draft with as few warnings that the written theory did not have as removals can leave it.
pub(super) fn tidied<'a>(mut found: Hypothesis<'a>, options: &RefineOptions) -> Hypothesis<'a> {
    if revisions(&found.draft).is_empty() || !options.allows_kind(ChangeKind::DroppedRule) {
        return found;
    }
    let (theory, written) = (found.draft.original.theory, warnings(found.draft.original.theory));
    let new_in = |hypothesis: &Hypothesis| {
        let now = warnings(&to_theory(hypothesis, &[]).filter(|now| broken_tests(theory, now).is_empty())?);
        let more = |kind: usize| now[kind].saturating_sub(written[kind]);
        Some(((0..DEAD.len()).map(more).sum::<usize>(), more(DEAD.len())))
    };
    let (mut left, mut checks) = (new_in(&found), 0..MAX_CHECKED);
    while let Some((dead, unused)) = left.filter(|&left| left != (0, 0)) {
        // The outer nodes are tried before the inner.
        let (draft, hidden) = (&found.draft, found.draft.hidden());
        // To drop less than a written rule is an edit of its own, which the author may not allow.
        let is_rule = |id: NodeId| draft[id].parent.is_some_and(|it| matches!(draft[it].syntax, Syntax::Rules(_)));
        let may_go = |id: NodeId| !options.limits_edits() || is_rule(id) || !draft.is_written(id);
        let can_go = |&&id: &&NodeId| dead > 0 && !hidden[id] && !draft[id].dropped && draft.can_drop(id) && may_go(id);
        let trials = draft.topology.order.iter().rev().filter(can_go).map(|&id| found.after(&Move::Toggle(id)));
        let answers = draft.answers(&draft.truths);
        let harmless =
            trials.chain([found.clone()]).filter(|trial| trial.draft.answers(&trial.draft.truths) == answers);
        let harmless = harmless.flat_map(|trial| without_orphans(&trial).into_iter().chain([trial])).zip(&mut checks);
        let better = harmless.filter_map(|(it, _)| Some((new_in(&it)?, it))).find(|trial| trial.0 < (dead, unused));
        let Some((fewer, trial)) = better else { break };
        (left, found) = (Some(fewer), trial);
    }
    found
}

/// Without the rules of the predicates that the answer no longer uses, if there are any.
fn without_orphans<'a>(found @ Hypothesis { draft, .. }: &Hypothesis<'a>) -> Option<Hypothesis<'a>> {
    let (before, now) = (Draft::new(draft.original, Patch::default()).uses(), draft.uses());
    let is_orphan = |&id: &NodeId| before[id] > 0 && now[id] == 0 && matches!(draft[id].syntax, Syntax::Rules(_));
    let steps: Vec<_> = (0..before.len()).filter(is_orphan).flat_map(|id| draft.live(id)).map(Move::Toggle).collect();
    (!steps.is_empty()).then(|| found.after(&Move::Several(steps)))
}
