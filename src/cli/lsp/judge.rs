//! Judges one open theory on its table, on a thread of its own.
//!
//! The rules are scored at once. The search for findings is slower, so it waits for a pause in the typing, and the next
//! keystroke interrupts it.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread;
use std::time::{Duration, SystemTime};

use super::editing::Document;
use super::settings::TableSetting;
use crate::cli::{Failure, Outcome};
use crate::interrupt::Interruptible;
use crate::refine;
use crate::table::Examples;
use crate::theory::{Theory, print};

const PAUSE: Duration = Duration::from_millis(300);

type Job = (Arc<Document>, Arc<Interruptible>);

/// Its thread ends when it is dropped.
pub(super) struct Judge {
    jobs: Sender<Job>,
    running: Option<Arc<Interruptible>>,
}

impl Judge {
    /// `tell` is called whenever more is known of a document.
    pub fn new(table: TableSetting, tell: impl Fn(Arc<Document>) + Send + 'static) -> Judge {
        let (jobs, waiting) = channel();
        thread::spawn(move || judge_in_turn(&waiting, &mut Rows { table, read: None }, &tell));
        Judge { jobs, running: None }
    }

    /// Leaves the last document for this one.
    pub fn start(&mut self, document: Arc<Document>) {
        self.stop();
        match Interruptible::new(1).map(Arc::new) {
            Ok(threads) => drop(self.jobs.send((document, self.running.insert(threads).clone()))),
            Err(error) => document.set_failure(error.to_string()),
        }
    }

    pub fn stop(&mut self) {
        self.running.take().inspect(|threads| threads.stop());
    }
}

impl Drop for Judge {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The table, which is read again only if the file or the theory's declarations change.
struct Rows {
    table: TableSetting,
    read: Option<(Version, Arc<Examples>)>,
}

#[derive(PartialEq)]
struct Version {
    declarations: String,
    bytes: u64,
    modified: Option<SystemTime>,
}

impl Rows {
    fn of(&mut self, theory: &Theory) -> Outcome<Arc<Examples>> {
        let TableSetting { path, reading, .. } = &self.table;
        let unreadable = |cause: &dyn std::fmt::Display| {
            Failure::new(format!("cannot read {}: {cause}", path.display()))
                .with_help(Some("correct `data` in the editor's `kbann.tables` setting"))
        };
        let file = fs::metadata(path).map_err(|error| unreadable(&error))?;
        // A pipe could be read only once, and might be the editor's own.
        if !file.is_file() && !file.is_dir() {
            return Err(unreadable(&"it is neither a file nor a folder"));
        }
        let declarations = print::declarations(theory.schema());
        let version = Version { declarations, bytes: file.len(), modified: file.modified().ok() };
        let examples = match self.read.take().filter(|(read, _)| *read == version) {
            Some((_, examples)) => examples,
            None => reading.read_examples(path, theory.schema())?.into(),
        };
        Ok(self.read.insert((version, examples)).1.clone())
    }
}

fn judge_in_turn(jobs: &Receiver<Job>, rows: &mut Rows, tell: &impl Fn(Arc<Document>)) {
    let mut next = None;
    while let Some(first) = next.take().or_else(|| jobs.recv().ok()) {
        let (document, threads) = jobs.try_iter().last().unwrap_or(first);
        let Some(theory) = document.theory() else { continue };
        let judge = || {
            theory.check_size("diagnose").map_err(|large| Failure::new(&large.diagnostics[0].message))?;
            let examples = rows.of(theory)?;
            let Ok(scores) = threads.run(|| refine::rule_scores(theory, &examples)) else { return Ok(()) };
            document.set_scores(scores, examples.rows());
            tell(document.clone());
            match jobs.recv_timeout(PAUSE) {
                Ok(job) => next = Some(job),
                Err(RecvTimeoutError::Disconnected) => {}
                Err(RecvTimeoutError::Timeout) => {
                    let goal = rows.table.goal.resolve(&theory.clone().into(), &examples)?;
                    if let Ok(diagnosis) =
                        threads.run(|| refine::diagnose_for(theory, &examples, &goal, &Default::default()))
                    {
                        document.set_findings(diagnosis?.findings.into_iter().map(|it| it.diagnostic).collect());
                        tell(document.clone());
                    }
                }
            }
            Ok(())
        };
        // A request may be waiting for the scores, so even a bug must end in a message.
        let outcome = catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(|_| Err(Failure::new("kbann has a bug")));
        if let Err(failure) = outcome {
            document.set_failure(wording(failure));
            tell(document);
        }
    }
}

fn wording(failure: Failure) -> String {
    match failure {
        Failure::Problem { message, help: Some(help) } => format!("{message}\nhelp: {help}"),
        Failure::Problem { message, help: None } | Failure::WrongCall(message) => message,
        Failure::Reported | Failure::ClosedPipe => "`kbann diagnose` says why".to_owned(),
    }
}
