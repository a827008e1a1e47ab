//! What can be proved of theories without any data: warnings about one, whether two mean the same, and whether the
//! guarantees of several can clash. Beside them, `data` warns of what a table shows about a theory.
//!
//! The proofs put questions to `logic`, which reasons about `numbers` as floats, over rows of shared `inputs`.
//! A claim about all rows is always proved, and a row that is shown has always been run through the evaluator.

mod budget;
mod compare;
mod data;
mod guarantees;
mod inputs;
mod lint;
mod logic;
mod numbers;
mod witness;

pub use compare::{Counterexample, Doubt, Equivalence, compare};
pub use data::lint_with_data;
pub(crate) use guarantees::{Guarantee, check_guarantees, unknown_where_decided};
pub use lint::lint;
pub use witness::{Witness, WitnessEntry, WitnessValue};
