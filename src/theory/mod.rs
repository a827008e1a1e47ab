//! A checked theory: the one form of the rules that every back end reads.

mod expression;
mod ir;
mod linear;

pub use expression::{Arithmetic, Comparison, Condition, Function, Number};
pub use ir::*;
pub use linear::{Algebra, Bearing, Linear, Term};
