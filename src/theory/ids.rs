//! The ids by which a theory's parts refer to one another. Index a theory with one to get the part.

use crate::theory::schema::Code;

macro_rules! ids {
    ($($id:ident),*) => {$(
        /// An index into one of a theory's lists.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub(super) u32);

        impl $id {
            /// From 0, without gaps.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids!(ConditionId, NumberId, PredicateId, FormulaId, RuleId);

/// A condition or a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// It is true, false or unknown.
    Condition(ConditionId),
    /// It is a value, an interval or unknown.
    Number(NumberId),
}

impl From<ConditionId> for Node {
    fn from(id: ConditionId) -> Node {
        Node::Condition(id)
    }
}

impl From<NumberId> for Node {
    fn from(id: NumberId) -> Node {
        Node::Number(id)
    }
}

/// What a rule concludes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    /// `p if ...`
    Predicate(PredicateId),
    /// `y = a if ...`
    Class(Code),
    /// `not p if ...`
    Exception(PredicateId),
    /// `fixed not y if ...`
    Veto,
}
