//! Writes files for the command line and for Python: whole or not at all, and never over what the user would miss.

mod content;
mod error;
mod replace;
mod syncing;
mod target;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

pub use content::Content;
pub use error::WriteError;
use replace::Replacement;
use target::Target;

/// A place that has been found fit to write to.
pub struct Destination {
    path: PathBuf,
    target: Target,
}

impl Destination {
    /// Makes every refusal that can be made before the work. `inputs` are the files and folders that the work reads.
    pub fn new(path: &Path, content: Content, inputs: &[&Path]) -> Result<Destination, WriteError> {
        let destination = Destination { path: path.into(), target: Target::of(path)? };
        destination.spare(inputs)?;
        if let Target::File(file) = &destination.target {
            let is_within = |input: &&Path| input.canonicalize().is_ok_and(|folder| file.starts_with(folder));
            if content == Content::Table && inputs.iter().any(is_within) {
                return Err(WriteError::InsideInput);
            }
            content.may_replace(path, file)?;
            Replacement::open(file)?;
        }
        Ok(destination)
    }

    /// Refuses it if the shell has put one of the `inputs` there.
    pub fn standard_output(inputs: &[&Path]) -> Result<Destination, WriteError> {
        let destination = Destination { path: "-".into(), target: Target::StandardOutput };
        destination.spare(inputs).map(|()| destination)
    }

    /// For a new version of what was read from `path`. What came from a stream goes to standard output.
    pub fn in_place(path: &Path) -> Result<Destination, WriteError> {
        match Target::of(path)? {
            target @ Target::File(_) => Ok(Destination { path: path.into(), target }),
            _ => Destination::standard_output(&[]),
        }
    }

    /// As it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Under any of its names, such as `/dev/stdout`.
    pub fn is_standard_output(&self) -> bool {
        matches!(self.target, Target::StandardOutput)
    }

    pub fn is_standard_error(&self) -> bool {
        matches!(self.target, Target::StandardError)
    }

    /// Whether what is there now will be gone. A stream or a device is only added to.
    pub fn replaces(&self) -> bool {
        matches!(&self.target, Target::File(file) if file.exists())
    }

    /// Lets `write` fill the file. If either fails, a file that was there stays as it was.
    pub fn fill<T, E>(
        &self,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T, E>,
    ) -> Result<Result<T, E>, WriteError> {
        let mut output: Box<dyn Write + Send> = match &self.target {
            Target::File(file) => return Ok(Replacement::open(file)?.fill(write)?),
            Target::StandardOutput => Box::new(io::stdout()),
            Target::StandardError => Box::new(io::stderr()),
            Target::Descriptor(file) => Box::new(file),
            Target::Device => Box::new(File::options().write(true).open(&self.path)?),
        };
        let written = write(&mut output);
        if written.is_ok() {
            output.flush()?;
        }
        Ok(written)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), WriteError> {
        Ok(self.fill(|output| output.write_all(bytes))??)
    }

    fn spare(&self, inputs: &[&Path]) -> Result<(), WriteError> {
        let Some(written) = self.target.regular_file() else { return Ok(()) };
        let read = |input: &Path| if input == "-" { Handle::stdin().ok() } else { target::regular_file(input) };
        match inputs.iter().find(|input| read(input).as_ref() == Some(&written)) {
            Some(input) => Err(WriteError::Input(input.into())),
            None => Ok(()),
        }
    }
}
