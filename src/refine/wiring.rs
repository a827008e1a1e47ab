//! Which of a draft's nodes are in use, and what uses each, so that a change costs only what lies above it.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::node::{Node, NodeId};

#[derive(Default)]
pub(super) struct Wiring {
    /// The nodes in use, each after its operands.
    pub order: Vec<NodeId>,
    /// Those of them that moves have added.
    pub added: Vec<NodeId>,
    /// Each node's place in `order`.
    places: Vec<Option<usize>>,
    /// For each node, the last of its entries in `uses`.
    last_uses: Vec<Option<usize>>,
    /// The place of a node's user, and the same node's entry before.
    uses: Vec<(usize, Option<usize>)>,
}

impl Wiring {
    /// All that `tops` rest on. The first `written` nodes are the theory's own.
    pub fn new(nodes: &[Rc<Node>], written: usize, tops: impl Iterator<Item = NodeId>) -> Wiring {
        let none = vec![None; nodes.len()];
        let mut wiring = Wiring { places: none.clone(), last_uses: none, ..Wiring::default() };
        let (mut pending, mut seen): (Vec<_>, _) = (tops.map(|top| (top, false)).collect(), vec![false; nodes.len()]);
        while let Some((node, has_operands_placed)) = pending.pop() {
            if has_operands_placed {
                wiring.place(node, nodes[node].operands());
                wiring.added.extend((node >= written).then_some(node));
            } else if !std::mem::replace(&mut seen[node], true) {
                pending.push((node, true));
                pending.extend(nodes[node].operands().iter().rev().map(|&operand| (operand, false)));
            }
        }
        wiring
    }

    fn place(&mut self, node: NodeId, operands: &[NodeId]) {
        for &operand in operands {
            self.uses.push((self.order.len(), self.last_uses[operand].replace(self.uses.len())));
        }
        self.places[node] = Some(self.order.len());
        self.order.push(node);
    }

    /// These nodes and all that use them, in order.
    pub fn above(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        self.upwards(nodes).collect()
    }

    /// The same, found only as far as they are asked for.
    pub fn upwards(&self, nodes: &[NodeId]) -> impl Iterator<Item = NodeId> {
        let mut pending: BTreeSet<usize> = nodes.iter().filter_map(|&node| self.places[node]).collect();
        let mut last: Option<NodeId> = None;
        std::iter::from_fn(move || {
            pending.extend(last.into_iter().flat_map(|node| self.places_of_users(node)));
            last = pending.pop_first().map(|place| self.order[place]);
            last
        })
    }

    /// The latest first.
    pub fn places_of_users(&self, node: NodeId) -> impl Iterator<Item = usize> {
        std::iter::successors(self.last_uses[node], |&entry| self.uses[entry].1).map(|entry| self.uses[entry].0)
    }

    /// How many times one node uses another.
    pub fn links(&self) -> usize {
        self.uses.len()
    }

    /// The place in `order` of a node in use.
    pub fn place_of(&self, node: NodeId) -> usize {
        self.places[node].unwrap_or_default()
    }
}
