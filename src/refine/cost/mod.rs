//! The one score, a description length: the nats that it takes to write a draft's edits, and then its errors.
//!
//! Only [`Objective`] knows which answer a row should get. Moves learn that from their [`CriticalRows`].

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
