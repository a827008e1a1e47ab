//! For each node, the rows on which its value is wanted, which callers pass down from a theory's answer to its inputs.

use super::RowSet;
use crate::theory::{Node, NodeMap, Theory};

pub(crate) struct Demands(NodeMap<Option<RowSet>>);

impl Demands {
    pub fn new(theory: &Theory) -> Demands {
        Demands(NodeMap::new(theory))
    }

    pub fn add(&mut self, node: impl Into<Node>, rows: RowSet) {
        match &mut self.0[node] {
            Some(earlier) => earlier.update([&rows], |earlier, [rows]| earlier | rows),
            slot => *slot = Some(rows).filter(|rows| !rows.is_empty()),
        }
    }

    /// Wants each of a node's operands on these rows.
    pub fn pass_down(&mut self, theory: &Theory, node: impl Into<Node>, rows: &RowSet) {
        theory.operands(node).into_iter().for_each(|operand| self.add(operand, rows.clone()));
    }

    pub fn take(&mut self, node: Node) -> Option<RowSet> {
        self.0[node].take()
    }
}
