//! Typed columns in memory, and summaries of them.

pub mod digest;
pub mod hashing;
pub mod outliers;
pub mod projection;
pub mod table;
pub mod tails;
pub mod texts;
pub mod windows;
