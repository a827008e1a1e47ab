//! The one score, a description length: the nats that it takes to write a draft's edits, and then its errors.
//!
//! [`Objective`] holds the answer that each row should get. A move at a node sees only that node's [`CriticalRows`].

mod critical;
mod edits;
mod evidence;
mod hypothesis;
mod objective;

pub(super) use critical::{CriticalRows, CriticalTable, critical_rows};
pub(super) use edits::{EditCosts, FIRST_DIGIT, NEW_GATE, number_cost};
pub use evidence::ChangeEvidence;
pub(super) use evidence::Correctness;
pub(super) use hypothesis::{Hypothesis, NEGLIGIBLE};
pub(super) use objective::Objective;
