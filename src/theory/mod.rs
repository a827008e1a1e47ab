//! A checked theory: the one form of the rules that every back end reads.

pub(crate) mod builtins;
mod check;
pub mod diagnostic;
mod direction;
mod exclusions;
#[doc(hidden)]
mod expression;
mod fix;
mod formula_names;
mod goal;
mod ids;
mod ir;
mod linear;
mod lookup;
pub(crate) mod lower;
mod moving_motif;
mod node_map;
#[doc(hidden)]
pub mod print;
mod range;
mod restate;
pub mod schema;
mod size;
mod symbols;
#[doc(hidden)]
pub mod syntax;
mod trend;

#[doc(hidden)]
pub use crate::theory::syntax::Comparison;

#[doc(hidden)]
pub use builtins::{Arithmetic, Function};
pub use check::{Checked, Rejected, check};
pub(crate) use direction::Direction;
pub(crate) use exclusions::Exclusions;
#[doc(hidden)]
pub use expression::{Condition, Conjunction, Disjunction, Motif, Number};
pub use fix::{Fixed, fix};
pub use formula_names::UnknownLet;
pub use goal::{ClassShare, Goal};
pub use ids::*;
pub use ir::*;
pub(crate) use linear::{Algebra, Linear, Polarity, Term};
pub(crate) use lookup::ExpressionText;
#[doc(hidden)]
pub use moving_motif::{Block, MovingMotif};
pub(crate) use moving_motif::{Placements, TestedLetter};
pub(crate) use node_map::NodeMap;
pub(crate) use range::{Range, boundary};
pub(crate) use restate::Restated;
#[doc(hidden)]
pub use symbols::{Reference, SymbolId, SymbolKind, Symbols};
pub(crate) use trend::{InputTrends, Trends};
