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
    let pipeline = Pipeline {
        input: Mutex::new(Input { next: Some(next), taken: 0 }),
        work,
        buffers: Mutex::new(Vec::new()),
        output: Mutex::new(Output { sink: Some(sink), waiting: BTreeMap::new(), delivered: 0, error: None }),
    };
    rayon::scope(|scope| {
        (0..PIECES_FOR_EACH_THREAD * rayon::current_num_threads()).for_each(|_| pipeline.spawn(scope))
    });
    lock(&pipeline.output).error.take().map_or(Ok(()), Err)
}

struct Pipeline<B, T, E, Next, Work, Sink> {
    input: Mutex<Input<Next>>,
    work: Work,
    buffers: Mutex<Vec<B>>,
    output: Mutex<Output<T, E, Sink>>,
}

struct Input<Next> {
    /// None after the last piece or an error.
    next: Option<Next>,
    taken: usize,
}

struct Output<T, E, Sink> {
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
            let Some((index, taken)) = self.take(&mut buffer) else { return };
            let result = taken.and_then(|()| (self.work)(&mut buffer));
            lock(&self.buffers).push(buffer);
            self.deliver(index, result, scope);
        });
    }

    fn take(&self, buffer: &mut B) -> Option<(usize, Result<(), E>)> {
        let mut input = lock(&self.input);
        let mut next = input.next.take()?;
        let index = input.taken;
        input.taken += 1;
        match next(buffer) {
            Ok(true) => {
                input.next = Some(next);
                Some((index, Ok(())))
            }
            Ok(false) => None,
            Err(error) => Some((index, Err(error))),
        }
    }

    fn deliver<'a>(&'a self, index: usize, result: Result<T, E>, scope: &Scope<'a>) {
        let mut output = lock(&self.output);
        output.waiting.insert(index, result);
        let Some(mut sink) = output.sink.take() else { return };
        loop {
            let due = output.delivered;
            let Some(result) = output.waiting.remove(&due) else { break };
            drop(output);
            if let Err(error) = result.and_then(&mut sink) {
                lock(&self.output).error = Some(error);
                lock(&self.input).next = None;
                return;
            }
            self.spawn(scope);
            output = lock(&self.output);
            output.delivered += 1;
        }
        output.sink = Some(sink);
    }
}

/// A poisoned lock means that a task has panicked, which the scope passes on by itself.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
