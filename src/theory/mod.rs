//! A checked theory: the one form of the rules that every back end reads.

mod check;
mod expression;
mod fix;
mod ir;
mod linear;
mod node_map;
pub mod print;
mod restate;
mod size;
mod symbols;

pub use check::{Checked, Rejected, check};
pub use expression::{Arithmetic, Comparison, Condition, Conjunction, Disjunction, Function, Motif, Number};
pub use fix::{Fixed, fix};
pub use ir::*;
pub(crate) use linear::{Algebra, Linear, Polarity, Term};
pub(crate) use node_map::NodeMap;
pub(crate) use restate::Restated;
pub use symbols::{Reference, SymbolId, SymbolKind, Symbols};
