//! Opens the user's files to read and to write, where `-` is standard input or standard output.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs_io::DecodeReaderBytes;

use super::{Failure, Outcome};
use crate::cli::output::{self, Content, WriteError};
use crate::model::{self, Expert};
use crate::theory::diagnostic::Source;
use crate::theory::syntax::limits;
use crate::theory::{Checked, Rejected, Theory};

/// One byte more than the longest theory and a byte order mark.
const MOST_READ: usize = limits::FILE_BYTES + 4;

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call a file that is read.
pub fn name(path: &Path) -> String {
    if is_standard(path) { "standard input".into() } else { path.display().to_string() }
}

fn unreadable(path: &Path, error: &io::Error) -> Failure {
    Failure::new(format!("cannot read {}: {error}", name(path)))
}

pub fn open(path: &Path) -> Outcome<Box<dyn Read + Send>> {
    if is_standard(path) {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).map_err(|error| unreadable(path, &error))?))
}

pub fn read_whole(path: &Path) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map_err(|error| Failure::in_file(path, error))?;
    Ok(bytes)
}

/// A model file whole, or any other file up to just past the size that the checker refuses.
fn read_bytes(path: &Path) -> Outcome<Vec<u8>> {
    let (mut input, mut bytes) = (open(path)?, Vec::new());
    let mut read = input.by_ref().take(MOST_READ as u64).read_to_end(&mut bytes);
    if read.is_ok() && model::is_model(&bytes) {
        read = input.read_to_end(&mut bytes);
    }
    read.map(|_| bytes).map_err(|error| unreadable(path, &error))
}

fn decode(path: &Path, bytes: &[u8]) -> Outcome<Source> {
    if path.extension().is_some_and(|extension| extension == "csv" || extension == "tsv") {
        let failure = Failure::in_file(path, "this is named as a table, and a theory is wanted here");
        return Err(failure.with_help(Some("give the theory or the model first, and then the data")));
    }
    let text = io::read_to_string(DecodeReaderBytes::new(bytes)).map_err(|_| {
        Failure::in_file(path, "this is neither a theory in UTF-8 nor a model file")
            .with_help(Some("if it is a theory, save it as UTF-8"))
    })?;
    // UTF-16 shrinks as it is decoded, so the checker would not see that it was cut short.
    if bytes.len() >= MOST_READ && text.len() <= limits::FILE_BYTES {
        let failure = Failure::in_file(path, format!("a theory's file has at most {} MiB", limits::FILE_BYTES >> 20));
        return Err(failure.with_help(Some("save it as UTF-8, which is smaller")));
    }
    Ok(Source::new(name(path), text))
}

/// A theory's text, unchecked.
pub fn read_source(path: &Path) -> Outcome<Source> {
    let bytes = read_bytes(path)?;
    if model::is_model(&bytes) {
        let failure = Failure::in_file(path, "this is a model file, and this command takes a theory");
        return Err(failure.with_help(Some("give the `.rules` file; `kbann show` describes a model")));
    }
    decode(path, &bytes)
}

fn check(source: Source) -> Outcome<Arc<Theory>> {
    let Checked { theory, diagnostics, .. } = Checked::new(source);
    Ok(Arc::new(theory.map_err(|source| Rejected { source, diagnostics })?))
}

pub fn read_theory(path: &Path) -> Outcome<Arc<Theory>> {
    check(read_source(path)?)
}

/// A theory or a model file.
pub fn read_expert(path: &Path) -> Outcome<Expert> {
    let bytes = read_bytes(path)?;
    if model::is_model(&bytes) || path.extension().is_some_and(|extension| extension == "kbann") {
        return Expert::from_bytes(&bytes)
            .map_err(|error| Failure::in_file(path, &error).with_help(Some(error.help())));
    }
    Ok(check(decode(path, &bytes)?)?.into())
}

/// Set by `-o /dev/stderr`, where notes would mix into the product.
pub static PRODUCT_IS_ON_STANDARD_ERROR: AtomicBool = AtomicBool::new(false);

/// Where a command's product goes: a file, or standard output for `-`.
pub struct Destination(output::Destination);

impl Destination {
    /// Refuses a file that must not or cannot be written, before any work is done.
    pub fn new(path: &Path, content: Content, inputs: &[&Path]) -> Outcome<Destination> {
        let destination = match is_standard(path) {
            true => output::Destination::standard_output(inputs),
            false => output::Destination::new(path, content, inputs),
        };
        let destination = destination.map_err(|error| unwritable(path, error))?;
        PRODUCT_IS_ON_STANDARD_ERROR.store(destination.is_standard_error(), Ordering::Relaxed);
        Ok(Destination(destination))
    }

    /// For a new version of a theory that was read from `path`.
    pub fn in_place(path: &Path) -> Outcome<Destination> {
        let destination = match is_standard(path) {
            true => output::Destination::standard_output(&[]),
            false => output::Destination::in_place(path),
        };
        destination.map(Destination).map_err(|error| unwritable(path, error))
    }

    pub fn is_standard_output(&self) -> bool {
        self.0.is_standard_output()
    }

    pub fn replaces(&self) -> bool {
        self.0.replaces()
    }

    pub fn failure(&self, error: impl Into<WriteError>) -> Failure {
        unwritable(self.0.path(), error.into())
    }

    /// Lets `write` fill the file. If it fails, a file that was there stays as it was.
    pub fn fill<T>(&self, write: impl FnOnce(&mut (dyn Write + Send)) -> Outcome<T>) -> Outcome<T> {
        self.0.fill(write).map_err(|error| self.failure(error))?
    }

    pub fn write(&self, bytes: &[u8]) -> Outcome {
        self.0.write(bytes).map_err(|error| self.failure(error))
    }

    /// Writes a theory that its user will go on to edit, and so replaces no other text unless `force` says to.
    pub fn write_draft(&self, draft: &str, force: bool) -> Outcome {
        let differs = |old: Vec<u8>| !old.is_empty() && old != draft.as_bytes();
        if !force && self.replaces() && fs::read(self.0.path()).is_ok_and(differs) {
            let failure = Failure::in_file(self.0.path(), "this file exists, and any rules in it would be lost");
            return Err(failure.with_help(Some("give `-o` another name, or replace the file with `--force`")));
        }
        self.write(draft.as_bytes())
    }
}

fn unwritable(path: &Path, error: WriteError) -> Failure {
    let target = if is_standard(path) { "to standard output".into() } else { name(path) };
    match &error {
        WriteError::System(error) => Failure::writing(target, error),
        WriteError::Input(input) => Failure::in_file(if is_standard(path) { input } else { path }, &error)
            .with_help(Some("give `-o` another name")),
        _ => Failure::new(format!("cannot write {target}: {error}")).with_help(error.help()),
    }
}
