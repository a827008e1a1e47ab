//! Typed columns in memory, and summaries of them.

pub mod fingerprint;
pub mod hashing;
pub mod outliers;
pub mod table;
pub mod tails;
