//! How a draft is scored. On a crisp truth, by description length: the nats that it takes to write its edits, and then
//! its errors. On a noisy table, by the [`Totals`] of its answers against the goal's [`Aim`].
//!
//! [`Objective`] holds the answer that each row should get, and what an error there costs.
//! A move at a node sees only that node's [`CriticalRows`].

mod aim;
mod bounds;
mod critical;
mod edits;
mod evidence;
mod hypothesis;
mod objective;
mod totals;
mod weights;

pub(super) use aim::{Aim, NO_ROWS, worth};
pub(super) use bounds::{class_costs, recall_and_rate, unmet};
pub(super) use critical::{CriticalRows, CriticalTable, critical_rows};
pub(super) use edits::{COPY, EditCosts, FIRST_DIGIT, NEW_GATE, number_as_round, number_cost};
pub(super) use evidence::Correctness;
pub use evidence::{Catches, ChangeEvidence, FoldSupport};
pub(super) use hypothesis::{Hypothesis, NEGLIGIBLE};
pub(super) use objective::Objective;
pub(super) use totals::{SoftLabels, Totals};
pub(super) use weights::RowWeights;
