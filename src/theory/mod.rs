//! A checked theory: the one form of the rules that every back end reads.

mod check;
mod expression;
mod fix;
mod ir;
mod linear;
pub mod print;
mod restate;
mod size;

pub use check::{Checked, Rejected, Role, Symbol, check};
pub use expression::{Arithmetic, Comparison, Condition, Conjunction, Disjunction, Function, Motif, Number};
pub use fix::{Fixed, fix};
pub use ir::*;
pub(crate) use linear::{Algebra, Linear, Polarity, Term};
pub(crate) use restate::Restated;
