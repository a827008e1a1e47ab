//! What hangs on each condition: the rows that are answered rightly only if it is true, or only if it is false.
//!
//! With these, any replacement for a condition is scored by two counts, without evaluating the theory.

use std::rc::Rc;

use super::draft::Draft;
use super::node::{Gate, Logic, NodeId, Test};
use super::tally::Tally;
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

    /// Whether these values get any row at stake wrong.
    pub fn are_lost_by(&self, truths: &Truths) -> bool {
        let misses = |wanted: &RowSet, given: &RowSet| {
            wanted.words().iter().zip(given.words()).any(|(wanted, given)| wanted & !given != 0)
        };
        misses(&self.wants_true, &truths.holds) || misses(&self.wants_false, &truths.fails)
    }

    /// The same stakes, for the condition's negation if `negated`.
    pub fn under(&self, negated: bool) -> (&RowSet, &RowSet) {
        if negated { (&self.wants_false, &self.wants_true) } else { (&self.wants_true, &self.wants_false) }
    }
}

impl Draft<'_> {
    /// Each node's stakes, or none if no answer hangs on it. A dropped node has those that it would have if restored.
    pub fn stakes(&self) -> Vec<Option<Rc<Stakes>>> {
        // Stakes pass down through a gate to a member that nothing else uses. Any other node is tried both ways.
        let mut uses = vec![0; self.nodes.len()];
        self.roots().for_each(|root| uses[root] += 2);
        let (mut stakes, mut trial) = (vec![None; self.nodes.len()], self.truths.clone());
        for &id in self.wiring.order.iter().rev() {
            let node = &self.nodes[id];
            if uses[id] > 1 && !matches!(node.logic, Logic::Test(Test::Letter { .. })) {
                stakes[id] = Some(Rc::new(self.stakes_by_trial(id, &mut trial)));
            }
            if uses[id] == 0 || node.dropped {
                continue;
            }
            node.operands().iter().for_each(|&operand| uses[operand] += if node.gate().is_some() { 1 } else { 2 });
            let (Some(gate), Some(own)) = (node.gate(), stakes[id].clone()) else { continue };
            let (wants_true, wants_false) = own.under(node.negated);
            let is_idle = || wants_true.is_empty() && wants_false.is_empty();
            match gate.members[..] {
                [only] if node.negated => {
                    let (wants_true, wants_false) = (wants_true.clone(), wants_false.clone());
                    stakes[only] = Some(Rc::new(Stakes { wants_true, wants_false }));
                }
                ref members if members.len() == 1 || is_idle() => {
                    members.iter().for_each(|&member| stakes[member] = Some(own.clone()));
                }
                ref members => {
                    let tallies = self.tallies(id, gate, gate.slack + 2, &self.truths);
                    for &member in members {
                        stakes[member] = Some(Rc::new(self.passed_on(gate, &tallies, member, wants_true, wants_false)));
                    }
                }
            }
        }
        stakes
    }

    /// A gate's stakes on the rows where one member decides it: those where the others use up its slack exactly.
    fn passed_on(
        &self,
        gate: &Gate,
        [surely, maybe]: &[Tally; 2],
        member: NodeId,
        wants_true: &RowSet,
        wants_false: &RowSet,
    ) -> Stakes {
        let is_counted = if self.nodes[member].dropped { 0 } else { u64::MAX };
        let decided = |wanted: &RowSet, tally: &Tally, set: &RowSet, flip: u64| {
            let ([at, past, beyond], mut rows) =
                ([0, 1, 2].map(|more| tally.at_least(gate.slack + more)), wanted.clone());
            rows.update([set, at, past, beyond], |wanted, [set, at, past, beyond]| {
                let against = (set ^ flip) & is_counted;
                wanted & (!against & at & !past | against & past & !beyond)
            });
            rows
        };
        let [against, with] = gate.stances(&self.truths[member]);
        let (by_sure, by_possible) =
            (|wanted| decided(wanted, surely, against, 0), |wanted| decided(wanted, maybe, with, u64::MAX));
        match gate.any {
            true => Stakes { wants_true: by_sure(wants_true), wants_false: by_possible(wants_false) },
            false => Stakes { wants_true: by_possible(wants_true), wants_false: by_sure(wants_false) },
        }
    }

    /// `trial` is a copy of the draft's truths, and is left as it was.
    fn stakes_by_trial(&self, node: NodeId, trial: &mut [Rc<Truths>]) -> Stakes {
        let above = self.wiring.above(&[node]);
        let [if_true, if_false] = [true, false].map(|value| {
            self.force(trial, &above, self.constant(value));
            self.judge(trial)
        });
        above.into_iter().for_each(|node| trial[node] = self.truths[node].clone());
        Stakes { wants_true: if_true.without(&if_false), wants_false: if_false.without(&if_true) }
    }
}
