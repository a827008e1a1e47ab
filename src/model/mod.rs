//! Any expert as one type, and the file that holds one.

mod expert;
mod file;
mod format;

pub use expert::{Expert, Rules, most_probable};
pub use file::{ModelError, is_model};
