//! Removes what a draft's edits leave dead: rules that can never hold or add nothing, and predicates that nothing uses.
//!
//! Rows cannot tell a dead rule from a rare one, so a removal must lose no row and also take away a warning.

use super::draft::Draft;
use super::moves::Move;
use super::node::{Form, NodeId};
use crate::analysis::lint;
use crate::diagnostic::DiagnosticCode as Code;
use crate::theory::Theory;

const DEAD: [Code; 6] = [
    Code::NeverHolds,
    Code::AlwaysHolds,
    Code::DuplicateRule,
    Code::SubsumedRule,
    Code::RedundantCondition,
    Code::HiddenClass,
];
/// The most drafts that are written out and checked for warnings.
const MOST_CHECKED: usize = 32;

/// How many warnings a theory has of each kind in [`DEAD`], and last of unused names.
type Warnings = [usize; DEAD.len() + 1];

fn warnings(theory: &Theory) -> Warnings {
    let found = lint(theory);
    let count = |code: Code| found.iter().filter(|warning| warning.code == code).count();
    std::array::from_fn(|kind| count(DEAD.get(kind).copied().unwrap_or(Code::Unused)))
}

/// The draft with as few warnings that the written theory did not have as removals can leave it.
pub(super) fn tidied(mut draft: Draft) -> Draft {
    if draft.differences().is_empty() {
        return draft;
    }
    let written = warnings(draft.outline.theory);
    let new_in = |draft: &Draft| {
        let now = warnings(&draft.theory(&[])?);
        let more = |kind: usize| now[kind].saturating_sub(written[kind]);
        Some(((0..DEAD.len()).map(more).sum::<usize>(), more(DEAD.len())))
    };
    let (mut left, mut checks) = (new_in(&draft), 0..MOST_CHECKED);
    while let Some((dead, unused)) = left.filter(|&left| left != (0, 0)) {
        let removals = if dead > 0 { draft.removals() } else { Vec::new() };
        let trials = removals.iter().map(|step| draft.after(step)).chain([draft.clone()]);
        let harmless = trials.filter(|trial| draft.right.without(&trial.right).is_empty());
        let harmless = harmless.flat_map(|trial| trial.without_orphans().into_iter().chain([trial])).zip(&mut checks);
        let mut checked = harmless.filter_map(|(trial, _)| Some((new_in(&trial)?, trial)));
        let Some((fewer, trial)) = checked.find(|trial| trial.0 < (dead, unused)) else { break };
        (left, draft) = (Some(fewer), trial);
    }
    draft
}

impl Draft<'_> {
    /// The draft with a change undone, and with the rules back of any predicate that it then needs again.
    pub fn undone(&self, undo: &Move) -> Self {
        let mut draft = self.after(undo);
        loop {
            let needed = draft.needed();
            let is_emptied = |&id: &NodeId| {
                let is_inner = matches!(draft.nodes[id].form, Form::Rules(_)) && !draft.outline.roots.contains(&id);
                needed[id] && is_inner && draft.live(id).next().is_none()
            };
            let rules = (0..needed.len()).filter(is_emptied).flat_map(|id| draft.nodes[id].operands());
            let restored = |rule: NodeId| Move::Restore(self.outline.statement_at(self.outline.places[rule].span));
            let steps: Vec<_> = rules.flat_map(|&rule| [Move::Toggle(rule), restored(rule)]).collect();
            if steps.is_empty() {
                return draft;
            }
            draft = draft.after(&Move::Several(steps));
        }
    }

    /// Dropping each node that can go, the outer before the inner.
    fn removals(&self) -> Vec<Move> {
        let hidden = self.hidden();
        let can_go = |&id: &NodeId| !hidden[id] && !self.nodes[id].dropped && self.can_drop(id) && !self.is_guard(id);
        self.wiring.order.iter().rev().copied().filter(can_go).map(Move::Toggle).collect()
    }

    /// The draft without the rules of the predicates that the answer no longer needs, if there are any.
    fn without_orphans(&self) -> Option<Self> {
        let (before, now) = (Draft::new(self.outline).needed(), self.needed());
        let is_orphan = |&id: &NodeId| before[id] && !now[id] && matches!(self.nodes[id].form, Form::Rules(_));
        let steps: Vec<_> =
            (0..before.len()).filter(is_orphan).flat_map(|id| self.live(id)).map(Move::Toggle).collect();
        (!steps.is_empty()).then(|| self.after(&Move::Several(steps)))
    }

    /// For each node, whether the answer depends on it.
    fn needed(&self) -> Vec<bool> {
        let mut needed = vec![false; self.nodes.len()];
        self.roots().for_each(|root| needed[root] = true);
        for &id in self.wiring.order.iter().rev() {
            if needed[id] {
                self.live(id).for_each(|operand| needed[operand] = true);
            }
        }
        needed
    }
}
