//! One condition of a theory that is being edited: what it computes, and how it is written.

use super::gate::CountingGate;
use super::threshold::NumericTest;
use crate::model::symbolic::{RowSet, Truths};
use crate::table::Table;
use crate::theory::schema::{Bases, Code, InputId, MISSING, Schema};
use crate::theory::{Head, Predicate, PredicateId};

/// A node's index in a draft. Each of the theory's conditions keeps the index that it has there.
pub(crate) type NodeId = usize;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DraftNode {
    pub logic: Logic,
    pub syntax: Syntax,
    pub negated: bool,
    /// A dropped node stays among its gate's members, where it is as if absent, so that it can be restored.
    pub dropped: bool,
    /// The gate that it is written in. A predicate's definition, which many may use, has none.
    pub parent: Option<NodeId>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Logic {
    Gate(CountingGate),
    Threshold(NumericTest),
    Test(InputTest),
    /// A condition that no move changes.
    Opaque,
}

/// How a node is written, which settles the moves that apply to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Syntax {
    /// Its own text cannot change, though what is inside it may.
    Sealed,
    /// One comparison or test.
    Plain,
    Name(PredicateId),
    /// Members between `and`s or `or`s.
    List,
    Motif,
    /// The rules for one consequent.
    Rules(Head),
    /// A gate round one written condition, with no text of its own until it gains members.
    Wrapper,
    /// A gate that a move added.
    Added,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum InputTest {
    Values {
        input: InputId,
        values: Vec<Code>,
    },
    Letter {
        input: InputId,
        offset: usize,
        allowed: Bases,
    },
    Missing(InputId),
    /// Two categories that list the same values in the same order are equal.
    Same(InputId, InputId),
}

impl DraftNode {
    pub fn new(logic: Logic, syntax: Syntax) -> DraftNode {
        DraftNode { logic, syntax, negated: false, dropped: false, parent: None }
    }

    pub fn of_gate(any: bool, members: Vec<NodeId>, syntax: Syntax) -> DraftNode {
        DraftNode::new(Logic::Gate(CountingGate { any, members, slack: 0 }), syntax)
    }

    pub fn of_test(test: InputTest) -> DraftNode {
        DraftNode::new(Logic::Test(test), Syntax::Plain)
    }

    /// An added use of a predicate.
    pub fn of_name(id: PredicateId, predicate: &Predicate) -> DraftNode {
        DraftNode::of_gate(false, vec![predicate.definition.index()], Syntax::Name(id))
    }

    pub fn with_logic(&self, logic: Logic) -> DraftNode {
        DraftNode { logic, ..*self }
    }

    pub fn gate(&self) -> Option<&CountingGate> {
        if let Logic::Gate(gate) = &self.logic { Some(gate) } else { None }
    }

    pub fn is_disjunction(&self) -> bool {
        self.gate().is_some_and(|gate| gate.any)
    }

    pub fn members_mut(&mut self) -> &mut Vec<NodeId> {
        let Logic::Gate(gate) = &mut self.logic else { unreachable!("only a gate is a parent") };
        &mut gate.members
    }

    pub fn threshold(&self) -> Option<&NumericTest> {
        if let Logic::Threshold(threshold) = &self.logic { Some(threshold) } else { None }
    }

    pub fn inequality(&self) -> Option<&NumericTest> {
        self.threshold().filter(|threshold| threshold.is_inequality())
    }

    pub fn operands(&self) -> &[NodeId] {
        match &self.logic {
            Logic::Gate(gate) => &gate.members,
            Logic::Threshold(threshold) => threshold.counted(),
            Logic::Test(_) | Logic::Opaque => &[],
        }
    }

    /// The inputs whose absence leaves an added test or threshold unknown.
    pub fn needs(&self) -> Vec<InputId> {
        match &self.logic {
            Logic::Test(InputTest::Values { input, .. } | InputTest::Letter { input, .. }) => vec![*input],
            Logic::Test(InputTest::Same(left, right)) => vec![*left, *right],
            Logic::Threshold(threshold) => threshold.added_inputs().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it is a comparison over two columns that a move added.
    pub fn is_added_line(&self) -> bool {
        self.threshold().is_some_and(|threshold| threshold.column().is_some() && threshold.slope.is_some())
    }
}

impl InputTest {
    /// If it takes one end of an ordered category: whether that is the upper, and how many values lie below the cut.
    pub fn cut_off(&self, schema: &Schema) -> Option<(bool, Code)> {
        let InputTest::Values { input, values } = self else { return None };
        let total = schema.input(*input).kind.category().filter(|it| it.ordered)?.values.len();
        match (usize::from(*values.first()?), usize::from(*values.last()?)) {
            (_, last) if last + 1 == values.len() => Some((false, values.len() as Code)),
            (first, _) if first + values.len() == total => Some((true, first as Code)),
            _ => None,
        }
    }

    pub fn truths(&self, table: &Table) -> Truths {
        let rows = table.rows();
        match *self {
            InputTest::Values { input, ref values } => {
                let codes = table.codes(input);
                let holds = RowSet::from_fn(rows, |row| values.binary_search(&codes[row]).is_ok());
                Truths { fails: RowSet::from_fn(rows, |row| codes[row] != MISSING).without(&holds), holds }
            }
            InputTest::Letter { input, offset, allowed } => {
                let (length, bases) = table.sequences(input);
                let none_of = |set: u8| RowSet::from_fn(rows, |row| bases[row * length + offset] & set == 0);
                Truths { holds: none_of(!allowed.0), fails: none_of(allowed.0) }
            }
            InputTest::Same(left, right) => {
                let (left, right) = (table.codes(left), table.codes(right));
                let known = RowSet::from_fn(rows, |row| (left[row] != MISSING) & (right[row] != MISSING));
                let same = RowSet::from_fn(rows, |row| left[row] == right[row]);
                Truths { holds: known.and(&same), fails: known.without(&same) }
            }
            InputTest::Missing(input) => {
                let holds = RowSet::from_fn(rows, |row| table.column(input).is_missing(row));
                Truths { fails: holds.complement(), holds }
            }
        }
    }
}
