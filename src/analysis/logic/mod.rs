//! Answers one question: is there a row on which these conditions all hold?
//!
//! The `encoding` turns theories into one `circuit`. A `case` is a set of atoms that is enough to make a goal true.
//! The `solver` first looks for one without backtracking, and only then hands `clauses` to the SAT solver.

mod branches;
mod case;
mod circuit;
mod clauses;
mod comparison;
mod encoding;
mod solver;
mod texts;

pub use circuit::{Circuit, Literal, RowScope};
pub use encoding::{CircuitEncoder, Truth};
pub use solver::{SatResult, Solver};
