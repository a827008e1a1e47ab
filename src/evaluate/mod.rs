//! Scores answers against labels.

mod confusion;
mod statistics;

pub use confusion::{ClassScore, Confusion};
pub use statistics::{Mean, paired_t_test};
