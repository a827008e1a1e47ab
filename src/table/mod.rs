//! Rows of data as typed columns, and the reading and writing of them.

mod columns;

pub use columns::{Column, Examples, Table};
