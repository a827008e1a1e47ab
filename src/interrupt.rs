//! Stops training or a search part of the way, for a host that must live on after Ctrl-C.
//!
//! The work runs on a pool whose threads all know one flag. Long loops look at it and unwind, so no signature has to
//! carry it. On any other thread, looking does nothing.

use std::cell::OnceCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

thread_local! {
    static IS_STOPPED: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// The work was stopped before it ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the work was interrupted")]
pub struct Interrupted;

/// Threads whose work another thread can stop. It needs `panic = "unwind"`, which is Cargo's default.
#[derive(Debug)]
pub struct Interruptible {
    pool: ThreadPool,
    is_stopped: Arc<AtomicBool>,
}

impl Interruptible {
    /// With 0 threads, there is one for each core.
    pub fn new(threads: usize) -> Result<Interruptible, ThreadPoolBuildError> {
        let is_stopped = Arc::<AtomicBool>::default();
        let shared = is_stopped.clone();
        let tell = move |_| IS_STOPPED.with(|flag| drop(flag.set(shared.clone())));
        Ok(Interruptible {
            pool: ThreadPoolBuilder::new().num_threads(threads).start_handler(tell).build()?,
            is_stopped,
        })
    }

    /// Runs `work` on these threads, until it ends or is stopped.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T, Interrupted> {
        panic::catch_unwind(AssertUnwindSafe(|| self.pool.install(work)))
            .map_err(|cause| if cause.is::<Interrupted>() { Interrupted } else { panic::resume_unwind(cause) })
    }

    /// Ends the work that is running, and any that is started later.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }
}

/// Unwinds, without a message, if this thread's work has been stopped.
pub(crate) fn checkpoint() {
    if IS_STOPPED.with(|flag| flag.get().is_some_and(|is_stopped| is_stopped.load(Ordering::Relaxed))) {
        panic::resume_unwind(Box::new(Interrupted));
    }
}
