//! What hangs on each condition: the rows that are answered rightly only if it is true, or only if it is false.
//!
//! With these, any replacement for a condition is scored by two counts, without evaluating the theory.

use super::draft::Draft;
use super::node::{Logic, NodeId, Test};
use crate::symbolic::{RowSet, Truths};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Stakes {
    pub wants_true: RowSet,
    pub wants_false: RowSet,
}

impl Stakes {
    /// How many of the rows at stake these values get right.
    pub fn won_by(&self, truths: &Truths) -> usize {
        self.wants_true.count_shared(&truths.holds) + self.wants_false.count_shared(&truths.fails)
    }

    /// The same stakes, for the condition's negation if `negated`.
    pub fn under(&self, negated: bool) -> (&RowSet, &RowSet) {
        if negated { (&self.wants_false, &self.wants_true) } else { (&self.wants_true, &self.wants_false) }
    }
}

impl Draft<'_> {
    /// Each node's stakes, or none if no answer hangs on it. A dropped node has those that it would have if restored.
    pub fn stakes(&self) -> Vec<Option<Stakes>> {
        // Stakes pass down through a gate to a member that nothing else uses. Any other node is tried both ways.
        let mut uses = vec![0; self.nodes.len()];
        self.roots().for_each(|root| uses[root] += 2);
        let mut stakes = vec![None; self.nodes.len()];
        for &id in self.order.iter().rev() {
            let node = &self.nodes[id];
            if uses[id] > 1 && !matches!(node.logic, Logic::Test(Test::Letter { .. })) {
                stakes[id] = Some(self.stakes_by_trial(id));
            }
            if uses[id] == 0 || node.dropped {
                continue;
            }
            node.operands().iter().for_each(|&operand| uses[operand] += if node.gate().is_some() { 1 } else { 2 });
            let (Some(gate), Some(own)) = (node.gate(), &stakes[id]) else { continue };
            let (wants_true, wants_false) = own.under(node.negated);
            let (wants_true, wants_false) = (wants_true.clone(), wants_false.clone());
            if let [only] = gate.members[..] {
                stakes[only] = Some(Stakes { wants_true, wants_false });
                continue;
            }
            let tallies = self.tallies(id, gate, gate.slack + 2, &self.truths);
            let brinks = tallies.map(|tally| [tally.exactly(gate.slack), tally.exactly(gate.slack + 1)]);
            for &member in &gate.members {
                // A member decides the gate where the others use up its slack exactly.
                let against = gate.against(&self.truths[member]);
                let [surely, maybe] = [0, 1].map(|kind| match &brinks[kind] {
                    [at, _] if self.nodes[member].dropped => at.clone(),
                    [at, past] => at.without(&against[kind]).or(&past.and(&against[kind])),
                });
                let (to_hold, to_fail) = if gate.any { (surely, maybe) } else { (maybe, surely) };
                stakes[member] =
                    Some(Stakes { wants_true: wants_true.and(&to_hold), wants_false: wants_false.and(&to_fail) });
            }
        }
        stakes
    }

    fn stakes_by_trial(&self, node: NodeId) -> Stakes {
        let [if_true, if_false] = [true, false].map(|value| self.judge(&self.truths_with(node, self.constant(value))));
        Stakes { wants_true: if_true.without(&if_false), wants_false: if_false.without(&if_true) }
    }
}
