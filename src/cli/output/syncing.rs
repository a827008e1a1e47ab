//! Sends a long file on to the disk while it is still being written. A file must be on the disk before it may replace
//! another, and waiting for all of it at the end takes about as long as answering its rows did.

use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

const STEP_BYTES: usize = 1 << 20;

pub struct Syncing<'a> {
    file: &'a File,
    unsent: usize,
    /// The thread that waits for the disk. A short file never starts it.
    waiter: Option<(SyncSender<()>, JoinHandle<io::Result<()>>)>,
}

impl Syncing<'_> {
    pub fn new(file: &File) -> Syncing<'_> {
        Syncing { file, unsent: 0, waiter: None }
    }

    /// The system reports a failed write only once, perhaps to the thread, so its result counts.
    pub fn finish(self) -> io::Result<()> {
        let Some((requests, thread)) = self.waiter else { return Ok(()) };
        drop(requests);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn send(&mut self) -> io::Result<()> {
        if let Some((requests, _)) = &self.waiter {
            // While the thread is busy the bytes stay unsent, and the next write asks again.
            self.unsent = if requests.try_send(()).is_ok() { 0 } else { self.unsent };
            return Ok(());
        }
        let (file, (requests, received)) = (self.file.try_clone()?, mpsc::sync_channel(0));
        let thread = thread::Builder::new().spawn(move || received.iter().try_for_each(|()| file.sync_data()))?;
        self.waiter = Some((requests, thread));
        Ok(())
    }
}

impl Write for Syncing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsent >= STEP_BYTES {
            self.send()?;
        }
        self.file.write(bytes).inspect(|count| self.unsent += count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
