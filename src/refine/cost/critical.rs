//! Each condition's critical rows: those that are answered rightly only if it is true, or only if it is false.
//!
//! With these, any replacement for a condition is scored by two counts, without evaluating the theory.

use std::ops::Range;
use std::rc::Rc;

use super::hypothesis::Hypothesis;
use super::weights::RowWeights;
use crate::model::symbolic::{RowSet, Truths};
use crate::refine::graph::{CountingGate, InputTest, Logic, NodeId, UnaryCount};

/// The links that all trials may follow between them: so many, and so many more for each link of the theory. In a long
/// chain of shared predicates, following each to the answer would take time quadratic in its length.
const SHARED_REACH: usize = 400_000;
const REACH_A_LINK: usize = 16;

#[derive(Clone)]
pub(crate) struct CriticalRows {
    pub wants_true: RowSet,
    pub wants_false: RowSet,
}

/// Each node's critical rows, or none if no answer depends on it. A dropped node has those that it would if restored.
pub(crate) type CriticalTable = Vec<Option<Rc<CriticalRows>>>;

impl CriticalRows {
    /// From the rows that are right if the condition is true, and if it is false.
    fn between([if_true, if_false]: [RowSet; 2]) -> CriticalRows {
        CriticalRows { wants_true: if_true.without(&if_false), wants_false: if_false.without(&if_true) }
    }

    /// The weight of those that these values get right.
    pub fn won_by(&self, truths: &Truths, weights: &RowWeights) -> f64 {
        weights.shared(&self.wants_true, &truths.holds) + weights.shared(&self.wants_false, &truths.fails)
    }

    /// Those rows themselves.
    fn won(&self, truths: &Truths) -> RowSet {
        self.wants_true.and(&truths.holds).or(&self.wants_false.and(&truths.fails))
    }

    fn or(&self, CriticalRows { wants_true, wants_false }: &CriticalRows) -> CriticalRows {
        CriticalRows { wants_true: self.wants_true.or(wants_true), wants_false: self.wants_false.or(wants_false) }
    }

    /// Whether these values get any of them wrong.
    pub fn are_lost_by(&self, truths: &Truths) -> bool {
        let misses = |wanted: &RowSet, given: &RowSet| {
            wanted.words().iter().zip(given.words()).any(|(wanted, given)| wanted & !given != 0)
        };
        misses(&self.wants_true, &truths.holds) || misses(&self.wants_false, &truths.fails)
    }

    /// The rows that want true and those that want false, of the condition's negation if `negated`.
    pub fn under(&self, negated: bool) -> [&RowSet; 2] {
        if negated { [&self.wants_false, &self.wants_true] } else { [&self.wants_true, &self.wants_false] }
    }
}

/// The table is complete only for the `wanted` nodes.
pub(crate) fn critical_rows(hypothesis: &Hypothesis, wanted: Range<NodeId>) -> CriticalTable {
    // They pass down through a gate to a member that nothing else uses. Any other node is tried both ways.
    let draft = &hypothesis.draft;
    let (order, uses) = (&draft.topology.order, draft.uses());
    let mut is_needed: Vec<bool> = (0..draft.nodes.len()).map(|id| wanted.contains(&id)).collect();
    for &id in order {
        is_needed[id] |= draft[id].operands().iter().any(|&member| is_needed[member] && uses[member] <= 1);
    }
    let is_tried = |id: NodeId| {
        let is_letter = matches!(draft[id].logic, Logic::Test(InputTest::Letter { .. }));
        is_needed[id] && uses[id] > 1 && !is_letter && !draft.original.is_root(id)
    };
    let trials = order.iter().filter(|&&id| is_tried(id)).count();
    let reach = (SHARED_REACH + REACH_A_LINK * draft.topology.links()) / trials.max(1);

    let (mut table, mut trial) = (of_roots(hypothesis), draft.truths.clone());
    for &id in order.iter().rev().filter(|&&id| is_needed[id]) {
        let node = &draft[id];
        if is_tried(id) {
            table[id] = by_trial(hypothesis, id, reach, &table, &mut trial).map(Rc::new);
        }
        let (Some(gate), Some(critical)) = (node.gate(), table[id].clone()) else { continue };
        if uses[id] == 0 || node.dropped {
            continue;
        }
        let wanted @ [wants_true, wants_false] = critical.under(node.negated);
        let is_decided = gate.members.len() != 1 && !(wants_true.is_empty() && wants_false.is_empty());
        let counts = is_decided.then(|| gate.count(draft.original.rows(), gate.slack + 2, draft.live_truths(id)));
        for &member in &gate.members {
            let passed = match &counts {
                Some(counts) => Rc::new(of_member(gate, counts, &draft.truths[member], draft[member].dropped, wanted)),
                None if !node.negated => critical.clone(),
                None => Rc::new(CriticalRows { wants_true: wants_true.clone(), wants_false: wants_false.clone() }),
            };
            // Until its trial, a shared member gathers what each of its users passes down.
            let gathered = table[member].take().filter(|_| is_tried(member));
            table[member] = gathered.map(|gathered| Rc::new(gathered.or(&passed))).or(Some(passed));
        }
    }
    table
}

/// A choice decides the rows that reach it: they get its class if it is true, and go on to the next if it is false.
fn of_roots(Hypothesis { draft, objective, .. }: &Hypothesis) -> CriticalTable {
    let (choices, none) = (&draft.original.theory.decision().choices, RowSet::empty(draft.original.rows()));
    let reached = draft
        .original
        .roots()
        .scan(none.complement(), |rows, root| Some(std::mem::replace(rows, rows.and(&draft.truths[root].fails))));
    let mut right_later = draft.default().map_or(none.clone(), |class| objective.targets[usize::from(class)].clone());
    let mut table = vec![None; draft.nodes.len()];
    for (choice, reached) in choices.iter().zip(reached.collect::<Vec<_>>()).rev() {
        let (root, right_here) = (choice.condition.index(), &objective.targets[usize::from(choice.class)]);
        table[root] = Some(Rc::new(CriticalRows::between([reached.and(right_here), reached.and(&right_later)])));
        right_later = draft.truths[root].holds.and(right_here).or(&draft.truths[root].fails.and(&right_later));
    }
    table
}

/// Those of a gate's critical rows that one member decides: the rows where the others use up its slack exactly.
fn of_member(
    gate: &CountingGate,
    [surely, maybe]: &[UnaryCount; 2],
    member: &Truths,
    is_dropped: bool,
    [wants_true, wants_false]: [&RowSet; 2],
) -> CriticalRows {
    let ([opposes, agrees], is_counted) = (gate.opposition(member), if is_dropped { 0 } else { u64::MAX });
    let decided = |wanted: &RowSet, passes_slack: bool| {
        let (count, set, flip) = if passes_slack { (surely, opposes, 0) } else { (maybe, agrees, u64::MAX) };
        let ([at, past, beyond], mut rows) = ([0, 1, 2].map(|more| count.at_least(gate.slack + more)), wanted.clone());
        rows.update([set, at, past, beyond], |wanted, [set, at, past, beyond]| {
            let opposes = (set ^ flip) & is_counted;
            wanted & (!opposes & at & !past | opposes & past & !beyond)
        });
        rows
    };
    CriticalRows { wants_true: decided(wants_true, gate.any), wants_false: decided(wants_false, !gate.any) }
}

/// Makes a node true and then false, and follows that upwards over at most `reach` links. If the answer lies further
/// off, its critical rows are estimated from those of the nodes where the trial stops.
///
/// `trial` is a copy of the draft's truths, and is left as it was.
fn by_trial(
    hypothesis: &Hypothesis,
    node: NodeId,
    mut reach: usize,
    table: &CriticalTable,
    trial: &mut [Rc<Truths>],
) -> Option<CriticalRows> {
    let (draft, topology, mut is_whole) = (&hypothesis.draft, &hypothesis.draft.topology, true);
    let is_in_reach = |&user: &NodeId| {
        let links = draft[user].operands().len() + topology.ranks_of_users(user).take(reach + 1).count();
        is_whole = user == node || links <= reach;
        reach = reach.saturating_sub(if user == node { 0 } else { links });
        is_whole
    };
    let above: Vec<NodeId> = topology.upwards(&[node]).take_while(is_in_reach).collect();
    let found = if is_whole && draft.original.roots().len() <= reach.max(1) {
        Some(CriticalRows::between([true, false].map(|value| {
            draft.force(trial, &above, draft.uniform(value));
            hypothesis.right_under(trial)
        })))
    } else {
        let last = topology.rank(above[above.len() - 1]);
        let is_end = |&&id: &&NodeId| topology.ranks_of_users(id).next().is_none_or(|rank| rank > last);
        let ends: Vec<_> = above.iter().filter(is_end).filter_map(|&end| Some((end, table[end].as_ref()?))).collect();
        let [if_true, if_false] = [true, false].map(|value| {
            draft.force(trial, &above, draft.uniform(value));
            ends.iter().map(|(end, critical)| critical.won(&trial[*end])).collect::<Vec<_>>()
        });
        let through = if_true.into_iter().zip(if_false).map(|won| CriticalRows::between(won.into()));
        through.reduce(|all, next| all.or(&next))
    };
    above.into_iter().for_each(|node| trial[node] = draft.truths[node].clone());
    found
}
