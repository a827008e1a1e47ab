//! Where the work runs. Never on rayon's global pool: a forked process inherits it without its threads, and would hang.

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{env, mem, panic, process, thread};

use kbann::interrupt::Interruptible;
use pyo3::prelude::*;

use crate::errors;

/// scikit-learn's `n_jobs`.
pub type Jobs = Option<i16>;

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

/// Zero leaves it to rayon. joblib and Spark tell each worker its share of the cores through `OMP_NUM_THREADS`.
fn count(jobs: Jobs) -> PyResult<usize> {
    Ok(match jobs {
        None => env::var("OMP_NUM_THREADS").ok().and_then(|count| count.parse().ok()).unwrap_or(0),
        Some(-1) => 0,
        Some(spared @ ..=-2) => {
            let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
            (cores + 1).saturating_sub(spared.unsigned_abs().into()).max(1)
        }
        Some(count @ 1..=1024) => count as usize,
        Some(count) => return Err(errors::plain(format!("`n_jobs` is from 1 to 1024, or negative, and not {count}"))),
    })
}

/// For work that is soon done, and may be asked for very often: the threads are kept for the next call.
pub fn briefly<T: Send>(py: Python, jobs: Jobs, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let threads = kept(py, count(jobs)?)?;
    py.detach(|| threads.run(work)).map_err(errors::plain)
}

/// The lock is only taken with the GIL, so no fork can find it held.
fn kept(_py: Python, count: usize) -> PyResult<Arc<Interruptible>> {
    static KEPT: Mutex<Option<(u32, usize, Arc<Interruptible>)>> = Mutex::new(None);
    let (mut kept, process) = (KEPT.lock().unwrap_or_else(PoisonError::into_inner), process::id());
    // To drop a parent's pool would be to wake threads that are not there.
    mem::forget(kept.take_if(|(owner, ..)| *owner != process));
    match &*kept {
        Some((_, size, threads)) if *size == count => Ok(threads.clone()),
        _ => Ok(kept.insert((process, count, Arc::new(Interruptible::new(count).map_err(errors::plain)?))).2.clone()),
    }
}

/// For long work. The calling thread stays free to run Python's signal handlers, and one that raises stops the work.
pub fn until_interrupted<T: Send>(py: Python, jobs: Jobs, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let threads = &Interruptible::new(count(jobs)?).map_err(errors::plain)?;
    py.detach(|| {
        thread::scope(|scope| {
            let (alive, ended) = mpsc::channel::<()>();
            let worker = scope.spawn(move || {
                let _alive = alive;
                threads.run(work)
            });
            while ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                Python::attach(|py| py.check_signals()).inspect_err(|_| threads.stop())?;
            }
            worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)).map_err(errors::plain)
        })
    })
}
