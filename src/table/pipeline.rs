//! Takes pieces from a source one at a time, works on them on all cores, and delivers the results in order.
//!
//! A task handles one piece, and each delivery starts a new task, which bounds the pieces in flight.
//! No task waits for another's result, so the work may itself use the thread pool, whatever its size.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::Scope;

/// Enough that the other threads have work while one is held up.
const PIECES_FOR_EACH_THREAD: usize = 8;

/// `next` fills a reused buffer with a piece, or returns false at the end. The first error in order is returned.
pub fn run<B: Default + Send, T: Send, E: Send>(
    next: impl FnMut(&mut B) -> Result<bool, E> + Send,
    work: impl Fn(&mut B) -> Result<T, E> + Sync,
    sink: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    // glibc hands freed memory back at once, and faults it in again for the next piece, until it has seen a block this
    // large freed (see M_MMAP_THRESHOLD in mallopt(3)). The block is never touched, so it costs nothing.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
    let pipeline = Pipeline {
        source: Mutex::new(Source { next: Some(next), taken: 0 }),
        work,
        buffers: Mutex::new(Vec::new()),
        outlet: Mutex::new(Outlet { sink: Some(sink), waiting: BTreeMap::new(), delivered: 0, error: None }),
    };
    rayon::scope(|scope| {
        (0..PIECES_FOR_EACH_THREAD * rayon::current_num_threads()).for_each(|_| pipeline.spawn(scope))
    });
    lock(&pipeline.outlet).error.take().map_or(Ok(()), Err)
}

struct Pipeline<B, T, E, Next, Work, Sink> {
    source: Mutex<Source<Next>>,
    work: Work,
    buffers: Mutex<Vec<B>>,
    outlet: Mutex<Outlet<T, E, Sink>>,
}

struct Source<Next> {
    /// None after the last piece or an error.
    next: Option<Next>,
    taken: usize,
}

struct Outlet<T, E, Sink> {
    /// None while a task is delivering, and after an error.
    sink: Option<Sink>,
    waiting: BTreeMap<usize, Result<T, E>>,
    delivered: usize,
    error: Option<E>,
}

impl<B, T, E, Next, Work, Sink> Pipeline<B, T, E, Next, Work, Sink>
where
    B: Default + Send,
    T: Send,
    E: Send,
    Next: FnMut(&mut B) -> Result<bool, E> + Send,
    Work: Fn(&mut B) -> Result<T, E> + Sync,
    Sink: FnMut(T) -> Result<(), E> + Send,
{
    fn spawn<'a>(&'a self, scope: &Scope<'a>) {
        scope.spawn(|scope| {
            let mut buffer = lock(&self.buffers).pop().unwrap_or_default();
            let Some((place, taken)) = self.take(&mut buffer) else { return };
            let result = taken.and_then(|()| (self.work)(&mut buffer));
            lock(&self.buffers).push(buffer);
            self.deliver(place, result, scope);
        });
    }

    fn take(&self, buffer: &mut B) -> Option<(usize, Result<(), E>)> {
        let mut source = lock(&self.source);
        let mut next = source.next.take()?;
        let place = source.taken;
        source.taken += 1;
        match next(buffer) {
            Ok(true) => {
                source.next = Some(next);
                Some((place, Ok(())))
            }
            Ok(false) => None,
            Err(error) => Some((place, Err(error))),
        }
    }

    fn deliver<'a>(&'a self, place: usize, result: Result<T, E>, scope: &Scope<'a>) {
        let mut outlet = lock(&self.outlet);
        outlet.waiting.insert(place, result);
        let Some(mut sink) = outlet.sink.take() else { return };
        loop {
            let due = outlet.delivered;
            let Some(result) = outlet.waiting.remove(&due) else { break };
            drop(outlet);
            if let Err(error) = result.and_then(&mut sink) {
                lock(&self.outlet).error = Some(error);
                lock(&self.source).next = None;
                return;
            }
            self.spawn(scope);
            outlet = lock(&self.outlet);
            outlet.delivered += 1;
        }
        outlet.sink = Some(sink);
    }
}

/// A poisoned lock means that a task has panicked, which the scope passes on by itself.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
