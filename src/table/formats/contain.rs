//! Runs a library's decoder, which may panic on a damaged file, so that all of its failures are errors.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use crate::table::error::{Problem, TableError};

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is in a Parquet or xlsx decoder, where a panic is caught and returned as a [`TableError`].
///
/// Rust prints a panic before it can be caught. A program's panic hook can ask this, to leave those unprinted.
pub fn is_decoding() -> bool {
    IS_DECODING.get()
}

/// Whatever `decode` works on must not be used again after an error.
pub fn decoding<T, E: Display>(format: &'static str, decode: impl FnOnce() -> Result<T, E>) -> Result<T, TableError> {
    let was_decoding = IS_DECODING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    match outcome {
        Ok(decoded) => decoded.map_err(|error| Problem::damaged(format, error).into()),
        Err(_) => Err(Problem::damaged(format, "its parts do not fit together").into()),
    }
}
