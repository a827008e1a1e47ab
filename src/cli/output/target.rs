//! What a path leads to, once its links have been followed.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};

use same_file::Handle;

use super::error::WriteError;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub enum Target {
    StandardOutput,
    StandardError,
    /// Another file that the process has open. Opening it again would lose the place where the last write ended.
    Descriptor(File),
    /// A pipe or a device, which cannot be replaced.
    Device,
    /// A regular file, or the place for a new one, by its canonical path.
    File(PathBuf),
}

impl Target {
    pub fn of(path: &Path) -> Result<Target, WriteError> {
        let target = follow(path)?;
        let handle = match &target {
            Target::Descriptor(file) => Some(Handle::from_file(file.try_clone()?)?),
            other => other.regular_file(),
        };
        Ok(match handle {
            Some(_) if handle == Handle::stdout().ok() => Target::StandardOutput,
            Some(_) if handle == Handle::stderr().ok() => Target::StandardError,
            _ => target,
        })
    }

    pub fn regular_file(&self) -> Option<Handle> {
        let handle = match self {
            Target::StandardOutput => Handle::stdout(),
            Target::StandardError => Handle::stderr(),
            Target::Descriptor(file) => file.try_clone().and_then(Handle::from_file),
            Target::Device => return None,
            Target::File(path) => return regular_file(path),
        };
        handle.ok().filter(|handle| handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file()))
    }
}

/// Opening a pipe just to look at it would disturb it.
pub fn regular_file(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// One link at a time, since the last may lead to no file yet, or stand for a descriptor.
fn follow(given: &Path) -> Result<Target, WriteError> {
    let mut path = given.to_path_buf();
    for _ in 0..MAX_LINKS {
        if path.is_dir() {
            return Err(WriteError::Folder);
        }
        let name = path.file_name().filter(|_| !path.to_string_lossy().ends_with(path::is_separator));
        let name = name.ok_or_else(|| WriteError::NoFolder(path.clone()))?;
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let folder = folder.canonicalize().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => WriteError::NoFolder(folder.into()),
            _ => error.into(),
        })?;
        #[cfg(unix)]
        if let Some(file) = descriptor(&folder, name) {
            return Ok(Target::Descriptor(file?));
        }
        let file = folder.join(name);
        if let Ok(next) = fs::read_link(&file) {
            path = folder.join(next);
            continue;
        }
        return match fs::metadata(given) {
            Ok(metadata) if !metadata.is_file() => Ok(Target::Device),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Ok(Target::File(file)),
        };
    }
    Err(io::Error::other("its links go round in a circle").into())
}

/// A copy of the descriptor, if this canonical folder lists those of the process.
#[cfg(unix)]
fn descriptor(folder: &Path, name: &std::ffi::OsStr) -> Option<io::Result<File>> {
    let number: std::os::fd::RawFd = name.to_str()?.parse().ok()?;
    let lists = |name: &str| fs::canonicalize(name).is_ok_and(|listed| listed == folder);
    ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"].into_iter().any(lists).then(|| {
        let copy = filedescriptor::FileDescriptor::dup(&number).and_then(|copy| copy.as_file());
        copy.map_err(|_| io::Error::other(format!("descriptor {number} is not open")))
    })
}
