//! Runs a library's decoder, which may panic on a damaged file, so that all of its failures are errors.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::table::error::{Problem, TableError};

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Whatever `decode` works on must not be used again after an error.
pub fn decoding<T, E: Display>(format: &'static str, decode: impl FnOnce() -> Result<T, E>) -> Result<T, TableError> {
    // A panic is printed before it can be caught, and only the process's hook can prevent that.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                earlier(panic);
            }
        }));
    });
    let was_decoding = IS_DECODING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    match outcome {
        Ok(decoded) => decoded.map_err(|error| Problem::damaged(format, error).into()),
        Err(_) => Err(Problem::damaged(format, "its parts do not fit together").into()),
    }
}
