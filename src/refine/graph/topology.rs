//! Which of a draft's nodes are in use, and what uses each, so that a change costs only what lies above it.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::node::{DraftNode, NodeId};

#[derive(Default)]
pub(crate) struct Topology {
    /// The nodes in use, each after its operands.
    pub order: Vec<NodeId>,
    /// Those of them that moves have added.
    pub added: Vec<NodeId>,
    /// Each node's index in `order`.
    ranks: Vec<Option<usize>>,
    /// For each node, the last of its entries in `uses`.
    last_uses: Vec<Option<usize>>,
    /// The rank of a node's user, and the same node's entry before.
    uses: Vec<(usize, Option<usize>)>,
}

impl Topology {
    /// All that `tops` rest on. The first `written` nodes are the theory's own.
    pub fn new(nodes: &[Rc<DraftNode>], written: usize, tops: impl Iterator<Item = NodeId>) -> Topology {
        let none = vec![None; nodes.len()];
        let mut sorted = Topology { ranks: none.clone(), last_uses: none, ..Topology::default() };
        let (mut pending, mut seen): (Vec<_>, _) = (tops.map(|top| (top, false)).collect(), vec![false; nodes.len()]);
        while let Some((node, are_operands_sorted)) = pending.pop() {
            if are_operands_sorted {
                for &operand in nodes[node].operands() {
                    sorted.uses.push((sorted.order.len(), sorted.last_uses[operand].replace(sorted.uses.len())));
                }
                sorted.ranks[node] = Some(sorted.order.len());
                sorted.order.push(node);
                sorted.added.extend((node >= written).then_some(node));
            } else if !std::mem::replace(&mut seen[node], true) {
                pending.push((node, true));
                pending.extend(nodes[node].operands().iter().rev().map(|&operand| (operand, false)));
            }
        }
        sorted
    }

    /// These nodes and all that use them, in order, found only as far as they are asked for.
    pub fn upwards(&self, nodes: &[NodeId]) -> impl Iterator<Item = NodeId> {
        let mut pending: BTreeSet<usize> = nodes.iter().filter_map(|&node| self.ranks[node]).collect();
        let mut last: Option<NodeId> = None;
        std::iter::from_fn(move || {
            pending.extend(last.into_iter().flat_map(|node| self.ranks_of_users(node)));
            last = pending.pop_first().map(|rank| self.order[rank]);
            last
        })
    }

    /// The highest first.
    pub fn ranks_of_users(&self, node: NodeId) -> impl Iterator<Item = usize> {
        std::iter::successors(self.last_uses[node], |&entry| self.uses[entry].1).map(|entry| self.uses[entry].0)
    }

    /// How many times one node uses another.
    pub fn links(&self) -> usize {
        self.uses.len()
    }

    /// The index in `order` of a node in use.
    pub fn rank(&self, node: NodeId) -> usize {
        self.ranks[node].unwrap_or_default()
    }
}
