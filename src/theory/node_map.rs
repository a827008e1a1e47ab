//! A value for each of a theory's conditions and numbers.

use std::ops::{Index, IndexMut};

use super::{Node, Theory};

#[derive(Clone, Debug)]
pub(crate) struct NodeMap<T> {
    conditions: Vec<T>,
    numbers: Vec<T>,
}

impl<T: Clone + Default> NodeMap<T> {
    pub fn new(theory: &Theory) -> NodeMap<T> {
        let defaults = |count| vec![T::default(); count];
        NodeMap { conditions: defaults(theory.conditions().len()), numbers: defaults(theory.numbers().len()) }
    }

    /// Computes each node's value from those of its operands.
    pub fn bottom_up(theory: &Theory, value: impl Fn(Node, &[T]) -> T) -> NodeMap<T> {
        let (mut map, mut operands) = (NodeMap::<T>::new(theory), Vec::new());
        for &node in theory.nodes() {
            operands.clear();
            operands.extend(theory.operands(node).into_iter().map(|operand| map[operand].clone()));
            map[node] = value(node, &operands);
        }
        map
    }
}

impl<T, Id: Into<Node>> Index<Id> for NodeMap<T> {
    type Output = T;

    fn index(&self, node: Id) -> &T {
        match node.into() {
            Node::Condition(id) => &self.conditions[id.index()],
            Node::Number(id) => &self.numbers[id.index()],
        }
    }
}

impl<T, Id: Into<Node>> IndexMut<Id> for NodeMap<T> {
    fn index_mut(&mut self, node: Id) -> &mut T {
        match node.into() {
            Node::Condition(id) => &mut self.conditions[id.index()],
            Node::Number(id) => &mut self.numbers[id.index()],
        }
    }
}
