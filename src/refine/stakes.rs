//! What hangs on each condition: the rows that are answered rightly only if it is true, or only if it is false.
//!
//! With these, any replacement for a condition is scored by two counts, without evaluating the theory.

use std::ops::Range;
use std::rc::Rc;

use super::draft::Draft;
use super::node::{Gate, Logic, NodeId, Test};
use super::tally::Tally;
use crate::schema::Code;
use crate::symbolic::{RowSet, Truths};

/// The links that all trials may follow between them: so many, and so many more for each link of the theory. In a long
/// chain of shared predicates, following each to the answer would take time quadratic in its length.
const SHARED_REACH: usize = 400_000;
const REACH_A_LINK: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Stakes {
    pub wants_true: RowSet,
    pub wants_false: RowSet,
}

impl Stakes {
    /// From the rows that are right if the condition is true, and if it is false.
    fn between(if_true: &RowSet, if_false: &RowSet) -> Stakes {
        Stakes { wants_true: if_true.without(if_false), wants_false: if_false.without(if_true) }
    }

    /// How many of the rows at stake these values get right.
    pub fn won_by(&self, truths: &Truths) -> usize {
        self.wants_true.count_shared(&truths.holds) + self.wants_false.count_shared(&truths.fails)
    }

    /// Those rows themselves.
    fn won(&self, truths: &Truths) -> RowSet {
        self.wants_true.and(&truths.holds).or(&self.wants_false.and(&truths.fails))
    }

    fn or(&self, other: &Stakes) -> Stakes {
        Stakes {
            wants_true: self.wants_true.or(&other.wants_true),
            wants_false: self.wants_false.or(&other.wants_false),
        }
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
        self.stakes_of(0..self.nodes.len())
    }

    /// The same, where only those of the `wanted` nodes need be right.
    pub fn stakes_of(&self, wanted: Range<NodeId>) -> Vec<Option<Rc<Stakes>>> {
        // Stakes pass down through a gate to a member that nothing else uses. Any other node is tried both ways.
        let (order, uses) = (&self.wiring.order, self.uses());
        let mut is_needed: Vec<bool> = (0..self.nodes.len()).map(|id| wanted.contains(&id)).collect();
        for &id in order {
            is_needed[id] |= self.nodes[id].operands().iter().any(|&member| is_needed[member] && uses[member] <= 1);
        }
        let is_tried = |id: NodeId| {
            let is_letter = matches!(self.nodes[id].logic, Logic::Test(Test::Letter { .. }));
            is_needed[id] && uses[id] > 1 && !is_letter && !self.outline.roots.contains(&id)
        };
        let trials = order.iter().filter(|&&id| is_tried(id)).count();
        let reach = (SHARED_REACH + REACH_A_LINK * self.wiring.links()) / trials.max(1);

        let (mut stakes, mut trial) = (self.stakes_of_roots(), self.truths.clone());
        for &id in order.iter().rev().filter(|&&id| is_needed[id]) {
            let node = &self.nodes[id];
            if is_tried(id) {
                stakes[id] = self.stakes_by_trial(id, reach, &stakes, &mut trial).map(Rc::new);
            }
            let (Some(gate), Some(own)) = (node.gate(), stakes[id].clone()) else { continue };
            if uses[id] == 0 || node.dropped {
                continue;
            }
            // Until its own trial, a shared member gathers what each of its users passes down.
            let mut pass = |member: NodeId, passed: Rc<Stakes>| {
                let gathered = stakes[member].take().filter(|_| is_tried(member));
                stakes[member] = Some(gathered.map_or(passed.clone(), |own: Rc<Stakes>| Rc::new(own.or(&passed))));
            };
            let (wants_true, wants_false) = own.under(node.negated);
            let is_idle = || wants_true.is_empty() && wants_false.is_empty();
            match gate.members[..] {
                [only] if node.negated => {
                    pass(only, Rc::new(Stakes { wants_true: wants_true.clone(), wants_false: wants_false.clone() }));
                }
                ref members if members.len() == 1 || is_idle() => {
                    members.iter().for_each(|&member| pass(member, own.clone()));
                }
                ref members => {
                    let tallies = self.tallies(id, gate, gate.slack + 2, &self.truths);
                    for &member in members {
                        pass(member, Rc::new(self.passed_on(gate, &tallies, member, wants_true, wants_false)));
                    }
                }
            }
        }
        stakes
    }

    /// A choice decides the rows that reach it: they get its class if it is true, and go on to the next if it is false.
    fn stakes_of_roots(&self) -> Vec<Option<Rc<Stakes>>> {
        let (choices, none) = (&self.outline.theory.decision().choices, RowSet::empty(self.outline.rows()));
        let of_class = |class: Code| &self.outline.classes[usize::from(class)];
        let reached = choices.iter().scan(none.complement(), |rows, choice| {
            Some(std::mem::replace(rows, rows.and(&self.truths[choice.condition.index()].fails)))
        });
        let mut right_later = self.default.map_or(&none, of_class).clone();
        let mut stakes = vec![None; self.nodes.len()];
        for (choice, reached) in choices.iter().zip(reached.collect::<Vec<_>>()).rev() {
            let (root, own) = (choice.condition.index(), of_class(choice.class));
            stakes[root] = Some(Rc::new(Stakes::between(&reached.and(own), &reached.and(&right_later))));
            right_later = self.truths[root].holds.and(own).or(&self.truths[root].fails.and(&right_later));
        }
        stakes
    }

    /// How often the answer uses each node. A use that no gate makes counts twice.
    fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.nodes.len()];
        self.roots().for_each(|root| uses[root] += 2);
        for &id in self.wiring.order.iter().rev() {
            let node = &self.nodes[id];
            if uses[id] > 0 && !node.dropped {
                node.operands().iter().for_each(|&operand| uses[operand] += if node.gate().is_some() { 1 } else { 2 });
            }
        }
        uses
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

    /// Makes a node true and then false, and follows that upwards over at most `reach` links. If the answer lies
    /// further off, the stakes are estimated from those of the nodes where the trial stops.
    ///
    /// `trial` is a copy of the draft's truths, and is left as it was.
    fn stakes_by_trial(
        &self,
        node: NodeId,
        mut reach: usize,
        stakes: &[Option<Rc<Stakes>>],
        trial: &mut [Rc<Truths>],
    ) -> Option<Stakes> {
        let (wiring, mut is_whole) = (&self.wiring, true);
        let is_in_reach = |&user: &NodeId| {
            let links = self.nodes[user].operands().len() + wiring.places_of_users(user).take(reach + 1).count();
            is_whole = user == node || links <= reach;
            reach = reach.saturating_sub(if user == node { 0 } else { links });
            is_whole
        };
        let above: Vec<NodeId> = wiring.upwards(&[node]).take_while(is_in_reach).collect();
        let found = if is_whole && self.outline.roots.len() <= reach.max(1) {
            let [if_true, if_false] = [true, false].map(|value| {
                self.force(trial, &above, self.constant(value));
                self.judge(trial)
            });
            Some(Stakes::between(&if_true, &if_false))
        } else {
            let last = wiring.place_of(above[above.len() - 1]);
            let is_end = |&id: &NodeId| wiring.places_of_users(id).next().is_none_or(|place| place > last);
            let ends: Vec<NodeId> = above.iter().copied().filter(is_end).collect();
            let [if_true, if_false] = [true, false].map(|value| {
                self.force(trial, &above, self.constant(value));
                ends.iter().map(|&end| trial[end].clone()).collect::<Vec<_>>()
            });
            let through = ends.iter().zip(if_true.iter().zip(&if_false)).filter_map(|(&end, (if_true, if_false))| {
                let own = stakes[end].as_ref()?;
                Some(Stakes::between(&own.won(if_true), &own.won(if_false)))
            });
            through.reduce(|all, own| all.or(&own))
        };
        above.into_iter().for_each(|node| trial[node] = self.truths[node].clone());
        found
    }
}
