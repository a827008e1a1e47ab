//! Reasoning about numbers as the 64-bit floats that they are.
//!
//! A `system` is a set of comparisons between `terms`. `bounds` and `sums` prove that no numbers satisfy it, and
//! `values` looks for round numbers that do.

mod bounds;
mod floats;
mod sums;
mod system;
mod terms;
mod values;

pub use sums::{ORDINARY, Relaxation};
pub use system::{Constraint, System};
pub use terms::{TermId, TermKind, Terms};
