//! Delimited text. `header` finds its conventions, `chunks` cuts it into whole rows, and `split` cuts those into cells.

pub mod chunks;
pub mod header;
pub mod origin;
pub mod rows;
pub mod skipped;
pub mod split;
pub mod totals;
pub mod write;
