//! The one score, a description length: the nats that it takes to write a draft's edits, and then its errors.
//!
//! [`Objective`] holds the answer that each row should get, what an error there costs, and the goal's bounds.
//! A move at a node sees only that node's [`CriticalRows`].

mod bounds;
mod critical;
mod edits;
mod evidence;
mod hypothesis;
mod objective;
mod weights;

pub(super) use bounds::{Bound, Limit, class_costs, recall_and_rate, unmet, watched_classes};
pub(super) use critical::{CriticalRows, CriticalTable, critical_rows};
pub(super) use edits::{EditCosts, FIRST_DIGIT, NEW_GATE, number_cost};
pub(super) use evidence::Correctness;
pub use evidence::{Catches, ChangeEvidence};
pub(super) use hypothesis::{Hypothesis, NEGLIGIBLE};
pub(super) use objective::Objective;
pub(super) use weights::RowWeights;
