//! A theory in the middle of being edited, with every condition's value on every row.
//!
//! A draft is cheap to copy, and a move recomputes only what lies above it.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use super::gate::negation;
use super::node::{DraftNode, InputTest, Logic, NodeId, Syntax};
use super::original::Original;
use super::threshold::{Bindings, Constants};
use super::topology::Topology;
use crate::model::symbolic::{RowSet, Truths};
use crate::theory::schema::Code;
use crate::theory::{Head, NumberId};

#[derive(Clone)]
pub(crate) struct Draft<'a> {
    pub original: &'a Original<'a>,
    /// The original's nodes, then those that moves have added.
    pub nodes: Vec<Rc<DraftNode>>,
    pub constants: Constants,
    /// The default that a move gave to a theory without one.
    pub added_default: Option<Code>,
    pub topology: Rc<Topology>,
    pub truths: Vec<Rc<Truths>>,
}

/// How a draft differs from what was written. It holds no rows, so it can be carried to other rows and threads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Patch {
    /// The written nodes that were edited, then every added one, in order.
    nodes: Vec<(NodeId, DraftNode)>,
    constants: Constants,
    added_default: Option<Code>,
}

impl Index<NodeId> for Draft<'_> {
    type Output = DraftNode;

    fn index(&self, node: NodeId) -> &DraftNode {
        &self.nodes[node]
    }
}

impl IndexMut<NodeId> for Draft<'_> {
    fn index_mut(&mut self, node: NodeId) -> &mut DraftNode {
        Rc::make_mut(&mut self.nodes[node])
    }
}

impl<'a> Draft<'a> {
    /// The original with a patch that was made for the same theory, perhaps on other rows.
    pub fn new(original: &'a Original<'a>, Patch { nodes: edited, constants, added_default }: Patch) -> Draft<'a> {
        let is_patched = !edited.is_empty() || !constants.is_empty();
        let (mut nodes, truths) = (original.nodes.clone(), original.truths.clone());
        for (id, node) in edited {
            match nodes.get_mut(id) {
                Some(written) => *written = Rc::new(node),
                None => nodes.push(Rc::new(node)),
            }
        }
        let mut draft = Draft { original, nodes, constants, added_default, topology: Rc::default(), truths };
        draft.sort();
        if is_patched {
            draft.truths.resize(draft.nodes.len(), Rc::new(draft.uniform(false)));
            // These rows may have missing values where those had none.
            draft.topology.added.clone().into_iter().for_each(|added| _ = draft.guard(added));
            draft.sort();
            draft.refresh(&draft.topology.order.clone());
        }
        draft
    }

    pub fn to_patch(&self) -> Patch {
        let touched = (0..self.nodes.len()).filter(|&id| !self.is_untouched(id));
        let nodes = touched.map(|id| (id, self[id].clone())).collect();
        Patch { nodes, constants: self.constants.clone(), added_default: self.added_default }
    }

    pub fn is_written(&self, node: NodeId) -> bool {
        node < self.original.nodes.len()
    }

    /// Whether a node is as its author wrote it. It may say no of one that was edited and then restored.
    pub fn is_untouched(&self, node: NodeId) -> bool {
        self.original.nodes.get(node).is_some_and(|written| Rc::ptr_eq(written, &self.nodes[node]))
    }

    /// A node, then each gate that it is written in.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self[node].parent)
    }

    /// The operands of a node that are not dropped.
    pub fn live(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self[node].operands().iter().copied().filter(|&member| !self[member].dropped)
    }

    /// Their values.
    pub fn live_truths(&self, node: NodeId) -> impl Iterator<Item = &Truths> {
        self.live(node).map(|member| &*self.truths[member])
    }

    /// How often the answer uses each node. A use that no gate makes counts twice.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.nodes.len()];
        self.original.roots().for_each(|root| uses[root] += 2);
        for &id in self.topology.order.iter().rev() {
            let node = &self[id];
            if uses[id] > 0 && !node.dropped {
                node.operands().iter().for_each(|&operand| uses[operand] += if node.gate().is_some() { 1 } else { 2 });
            }
        }
        uses
    }

    /// For each node, whether it is written inside one that is dropped.
    pub fn hidden(&self) -> Vec<bool> {
        let (mut hidden, span) = (vec![false; self.nodes.len()], |node| self.original.span(node));
        for &id in self.topology.order.iter().rev() {
            if hidden[id] || self[id].dropped {
                for &operand in self[id].operands() {
                    // A count's members have no parent, and may be written in a `let`.
                    let is_counted = self[id].threshold().is_some() && span(id).encloses(span(operand));
                    hidden[operand] |= is_counted || self[operand].parent == Some(id);
                }
            }
        }
        hidden
    }

    /// Whether a node may be dropped: the text stays a theory without it, and it guards nothing.
    pub fn can_drop(&self, node: NodeId) -> bool {
        let Some(parent) = self[node].parent.filter(|_| !self.is_guard(node)) else { return false };
        let has_more_others = |than: usize| self.live(parent).filter(|&member| member != node).nth(than).is_some();
        match self[parent].syntax {
            Syntax::Rules(Head::Exception(_)) => true,
            Syntax::Rules(head) => has_more_others(0) || self.original.theory.is_output(head),
            Syntax::Sealed | Syntax::Plain | Syntax::Name(_) => false,
            _ => self[parent].gate().is_some_and(|gate| has_more_others(gate.slack)),
        }
    }

    /// Whether a node is a `missing` test that keeps an added neighbour from being unknown.
    pub fn is_guard(&self, id: NodeId) -> bool {
        let (Logic::Test(InputTest::Missing(input)), Some(parent)) = (&self[id].logic, self[id].parent) else {
            return false;
        };
        !self.is_written(id) && self.live(parent).any(|other| self[other].needs().contains(input))
    }

    /// Puts `not missing(x)` before an added antecedent on a column with missing values, so that it leaves no answer
    /// unknown. Says whether it added any.
    pub(super) fn guard(&mut self, node: NodeId) -> bool {
        let Some(parent) = self[node].parent else { return false };
        let count = self.nodes.len();
        for input in self[node].needs().into_iter().filter(|&input| self.original.missing(input).is_some()) {
            let guard = DraftNode::of_test(InputTest::Missing(input));
            if self.live(parent).all(|member| self[member].logic != guard.logic) {
                let index = self[parent].operands().iter().position(|&member| member == node);
                self.insert(parent, index, DraftNode { negated: !self[parent].is_disjunction(), ..guard });
            }
        }
        self.nodes.len() > count
    }

    /// Gives a gate a new member, at an index or at the end.
    pub(super) fn insert(&mut self, gate: NodeId, index: Option<usize>, node: DraftNode) -> NodeId {
        let (id, members) = (self.nodes.len(), self[gate].members_mut());
        members.insert(index.unwrap_or(members.len()), id);
        self.nodes.push(Rc::new(DraftNode { parent: Some(gate), ..node }));
        self.truths.push(self.evaluate(id, &self[id], &self.truths));
        id
    }

    pub(super) fn sort(&mut self) {
        let definitions = self.original.theory.predicates().map(|(_, predicate)| predicate.definition.index());
        let tops = self.original.roots().chain(definitions);
        self.topology = Rc::new(Topology::new(&self.nodes, self.original.nodes.len(), tops));
    }

    /// Recomputes these nodes, and all that use them.
    pub fn refresh(&mut self, changed: &[NodeId]) {
        for node in self.topology.upwards(changed) {
            self.truths[node] = self.evaluate(node, &self.nodes[node], &self.truths);
        }
    }

    /// Gives the first of `above` a value, and recomputes the others.
    pub fn force(&self, truths: &mut [Rc<Truths>], above: &[NodeId], forced: Truths) {
        truths[above[0]] = Rc::new(forced);
        for &user in &above[1..] {
            // Arithmetic is slow beside a comparison of sets, so a count whose members are as they were keeps its value.
            let is_same = |&member: &NodeId| truths[member] == self.truths[member];
            let is_kept = self[user].threshold().is_some_and(|threshold| threshold.counted().iter().all(is_same));
            truths[user] = if is_kept { self.truths[user].clone() } else { self.evaluate(user, &self[user], truths) };
        }
    }

    /// The value that `node` would have in the stead of node `id`.
    pub fn evaluate(&self, id: NodeId, node: &DraftNode, truths: &[Rc<Truths>]) -> Rc<Truths> {
        let members = self.live(id).map(|member| &*truths[member]);
        let value = match &node.logic {
            Logic::Gate(gate) if gate.slack > 0 => {
                Rc::new(gate.decide(&gate.count(self.original.rows(), gate.slack + 1, members), gate.slack))
            }
            Logic::Gate(gate) => match (self.live(id).next(), self.live(id).nth(1)) {
                (Some(only), None) => truths[only].clone(),
                _ => Rc::new(self.join(gate.any, members)),
            },
            Logic::Threshold(threshold) => Rc::new(threshold.truths(Bindings { truths, ..self.bindings(None) })),
            Logic::Test(test) => Rc::new(test.truths(self.original.table)),
            Logic::Opaque => self.original.truths[id].clone(),
        };
        if node.negated { Rc::new(negation(&value)) } else { value }
    }

    pub fn bindings<'d>(&'d self, rows: Option<&'d [usize]>) -> Bindings<'d> {
        let Original { theory, table, .. } = self.original;
        Bindings { theory, table, constants: &self.constants, truths: &self.truths, rows }
    }

    /// A written constant's value now.
    pub fn constant(&self, constant: NumberId) -> f64 {
        self.constants.get(&constant).copied().unwrap_or_else(|| self.original.value(constant))
    }

    /// The same value on every row.
    pub fn uniform(&self, value: bool) -> Truths {
        let none = RowSet::empty(self.original.rows());
        let all = none.complement();
        if value { Truths { holds: all, fails: none } } else { Truths { holds: none, fails: all } }
    }

    /// The plain conjunction or disjunction of some values.
    pub fn join<'t>(&self, any: bool, members: impl Iterator<Item = &'t Truths>) -> Truths {
        let mut joined = self.uniform(!any);
        let Truths { holds, fails } = &mut joined;
        let (by_any, by_all) = if any { (holds, fails) } else { (fails, holds) };
        for Truths { holds, fails } in members {
            by_any.update([if any { holds } else { fails }], |so_far, [member]| so_far | member);
            by_all.update([if any { fails } else { holds }], |so_far, [member]| so_far & member);
        }
        joined
    }

    pub fn default(&self) -> Option<Code> {
        self.original.theory.decision().default.or(self.added_default)
    }

    /// The rows on which the rules for every class are false.
    pub fn uncovered(&self) -> RowSet {
        self.join(true, self.original.roots().map(|root| &*self.truths[root])).fails
    }

    /// The rows that get an answer under these truths, and lie in the set that goes with that answer.
    pub fn answered_within<'r>(&self, truths: &[Rc<Truths>], of_class: impl Fn(usize) -> &'r RowSet) -> RowSet {
        let Truths { holds: mut undecided, fails: mut found } = self.uniform(true);
        for choice in &self.original.theory.decision().choices {
            let truths = &truths[choice.condition.index()];
            let sets = [&undecided, &truths.holds, of_class(choice.class.into())];
            found.update(sets, |found, [undecided, holds, of_class]| found | undecided & holds & of_class);
            undecided.update([&truths.fails], |undecided, [fails]| undecided & fails);
        }
        if let Some(default) = self.default() {
            found.update([&undecided, of_class(default.into())], |found, [left, of_class]| found | left & of_class);
        }
        found
    }
}
