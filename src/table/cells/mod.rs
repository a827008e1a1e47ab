//! What a cell means in any format: a number, a date, a value of a category, a missing value, or a placeholder.

pub mod code_cache;
pub mod date;
pub mod decimal_mark;
pub mod digits;
pub mod matching;
pub mod number;
pub mod placeholder;
pub mod untyped;
pub mod vocabulary;
