//! One condition of a theory that is being edited: what it computes, and how it is written.

use super::threshold::Threshold;
use crate::schema::{Bases, Code, InputId, MISSING};
use crate::symbolic::{RowSet, Truths};
use crate::table::Table;
use crate::theory::{Comparison, Head, PredicateId};

/// A node's place in a draft. Each of the theory's conditions keeps its own index.
pub(super) type NodeId = usize;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Node {
    pub logic: Logic,
    pub form: Form,
    pub negated: bool,
    /// A dropped node stays among its gate's members, where it is as if absent, so that it can be restored.
    pub dropped: bool,
    /// The gate that it is written in. A predicate's definition, which many may use, has none.
    pub parent: Option<NodeId>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Logic {
    Gate(Gate),
    Threshold(Threshold),
    Test(Test),
    /// A condition that no move changes.
    Given,
}

/// A conjunction that forgives `slack` false members, or a disjunction that needs `slack` more true ones.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Gate {
    pub any: bool,
    pub members: Vec<NodeId>,
    pub slack: usize,
}

/// How a node is written, which settles the moves that apply to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// Its own text cannot change, though what is inside it may.
    Sealed,
    /// One comparison or test.
    Plain,
    Name(PredicateId),
    /// Members between `and`s or `or`s.
    Joined,
    Motif,
    /// The rules for one consequent.
    Rules(Head),
    /// A gate round one written condition, with no text of its own until it gains members.
    Wrapper,
    /// A gate that a move added.
    Added,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Test {
    Values { input: InputId, values: Vec<Code> },
    Letter { input: InputId, offset: usize, allowed: Bases },
    Missing(InputId),
}

impl Node {
    pub fn new(logic: Logic, form: Form) -> Node {
        Node { logic, form, negated: false, dropped: false, parent: None }
    }

    pub fn gate(&self) -> Option<&Gate> {
        if let Logic::Gate(gate) = &self.logic { Some(gate) } else { None }
    }

    pub fn threshold(&self) -> Option<&Threshold> {
        if let Logic::Threshold(threshold) = &self.logic { Some(threshold) } else { None }
    }

    /// The same threshold with another operator.
    pub fn comparing(&self, comparison: Comparison) -> Node {
        let mut node = self.clone();
        if let Logic::Threshold(threshold) = &mut node.logic {
            threshold.comparison = comparison;
        }
        node
    }

    pub fn operands(&self) -> &[NodeId] {
        match &self.logic {
            Logic::Gate(gate) => &gate.members,
            Logic::Threshold(threshold) => threshold.counted(),
            Logic::Test(_) | Logic::Given => &[],
        }
    }

    /// The inputs whose absence leaves an added test or threshold unknown.
    pub fn needs(&self) -> Vec<InputId> {
        match &self.logic {
            Logic::Test(Test::Values { input, .. } | Test::Letter { input, .. }) => vec![*input],
            Logic::Threshold(threshold) => threshold.added_inputs().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it is a comparison over two columns that a move added.
    pub fn is_added_line(&self) -> bool {
        self.threshold().is_some_and(|threshold| threshold.column().is_some() && threshold.tilt.is_some())
    }

    /// Whether a move may add members to it.
    pub fn is_open(&self) -> bool {
        matches!(self.form, Form::Rules(_) | Form::Wrapper | Form::Added)
    }
}

impl Logic {
    pub fn gate(any: bool, members: Vec<NodeId>) -> Logic {
        Logic::Gate(Gate { any, members, slack: 0 })
    }
}

impl Test {
    pub fn truths(&self, table: &Table) -> Truths {
        let rows = table.rows();
        match *self {
            Test::Values { input, ref values } => {
                let codes = table.codes(input);
                let holds = RowSet::from_fn(rows, |row| values.binary_search(&codes[row]).is_ok());
                Truths { fails: RowSet::from_fn(rows, |row| codes[row] != MISSING).without(&holds), holds }
            }
            Test::Letter { input, offset, allowed } => {
                let (length, bases) = table.sequences(input);
                let none_of = |set: u8| RowSet::from_fn(rows, |row| bases[row * length + offset] & set == 0);
                Truths { holds: none_of(!allowed.0), fails: none_of(allowed.0) }
            }
            Test::Missing(input) => {
                let holds = RowSet::from_fn(rows, |row| table.column(input).is_missing(row));
                Truths { fails: holds.complement(), holds }
            }
        }
    }
}
