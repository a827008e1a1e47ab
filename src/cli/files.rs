//! Opens the user's files, where `-` is standard input, and writes files whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use atomic_write_file::AtomicWriteFile;
use encoding_rs_io::DecodeReaderBytes;
use same_file::Handle;

use super::syncing::Syncing;
use super::{Failure, Outcome};
use crate::diagnostic::Source;
use crate::model::{self, Expert};
use crate::syntax::limits;
use crate::theory::{Checked, Rejected, Theory};

fn is_standard(path: &Path) -> bool {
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
    let mut read = input.by_ref().take(limits::FILE_BYTES as u64 + 4).read_to_end(&mut bytes);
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

/// The file at a path, or the one that a shell has put behind `-`. Opening a pipe just to look at it would disturb it.
fn regular_file(path: &Path, standard: fn() -> io::Result<Handle>) -> Option<Handle> {
    let handle = if is_standard(path) { standard() } else { Handle::from_path(path.is_file().then_some(path)?) };
    handle.ok().filter(|handle| handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file()))
}

/// Where a command's product goes: a file, or standard output for `-`.
pub struct Destination(PathBuf);

impl Destination {
    /// Refuses a file that the command also reads, or one that cannot be made, before any work is done.
    pub fn new(path: &Path, inputs: &[&Path]) -> Outcome<Destination> {
        let written = regular_file(path, Handle::stdout);
        if let Some(input) =
            inputs.iter().find(|input| written.is_some() && regular_file(input, Handle::stdin) == written)
        {
            let file = if is_standard(path) { input } else { path };
            let failure = Failure::in_file(file, "this command reads this file, and will not write over it");
            return Err(failure.with_help(Some("give `-o` another name")));
        }
        if !is_standard(path) && path.is_dir() {
            return Err(Failure::new(format!("cannot write {}: it is a folder", path.display())));
        }
        if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
            return Err(Failure::new(format!(
                "cannot write {}: there is no folder {}",
                path.display(),
                folder.display()
            )));
        }
        Ok(Destination(path.to_path_buf()))
    }

    /// The same for a model, which must not take the place of somebody's rules.
    pub fn of_model(path: &Path, inputs: &[&Path]) -> Outcome<Destination> {
        let destination = Destination::new(path, inputs)?;
        if path.extension().is_some_and(|extension| extension == "rules") {
            let failure = Failure::in_file(path, "this command writes a model, and that is the name of a theory");
            return Err(failure.with_help(Some("end the name in `.kbann`; `kbann refine` writes rules")));
        }
        Ok(destination)
    }

    pub fn is_standard_output(&self) -> bool {
        is_standard(&self.0)
    }

    pub fn failure(&self, error: &io::Error) -> Failure {
        Failure::writing(if is_standard(&self.0) { "to standard output".into() } else { name(&self.0) }, error)
    }

    /// Lets `write` fill the file. If it fails, a file that was there stays as it was.
    pub fn fill<T>(&self, write: impl FnOnce(&mut (dyn Write + Send)) -> Outcome<T>) -> Outcome<T> {
        let failure = |error| self.failure(&error);
        if is_standard(&self.0) {
            return write(&mut io::stdout());
        }
        // A device or a pipe cannot be replaced, and a link should go on pointing at its file.
        if fs::metadata(&self.0).is_ok_and(|metadata| !metadata.is_file()) {
            return write(&mut File::create(&self.0).map_err(failure)?);
        }
        let file = AtomicWriteFile::open(fs::canonicalize(&self.0).unwrap_or(self.0.clone())).map_err(failure)?;
        let mut syncing = Syncing::new(file.as_file());
        let result = write(&mut syncing)?;
        syncing.finish().and_then(|()| file.commit()).map_err(failure)?;
        Ok(result)
    }

    pub fn write(&self, bytes: &[u8]) -> Outcome {
        self.fill(|file| file.write_all(bytes).and_then(|()| file.flush()).map_err(|error| self.failure(&error)))
    }
}
