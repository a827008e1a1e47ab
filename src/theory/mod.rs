//! A checked theory: the one form of the rules that every back end reads.

mod expression;
mod ir;

pub use expression::{Arithmetic, Comparison, Condition, Function, Number};
pub use ir::*;
