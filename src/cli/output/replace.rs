//! Gives a regular file new contents, once they are whole.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use super::error::WriteError;
use super::syncing::Syncing;

pub enum Replacement {
    /// A new file, which takes the name in one step.
    Renamed(AtomicWriteFile),
    /// For a file that a new one cannot stand in for. The contents wait in `draft`, and are then copied.
    Copied { draft: File, old: File },
}

impl Replacement {
    /// Changes nothing yet.
    pub fn open(path: &Path) -> Result<Replacement, WriteError> {
        let Ok(metadata) = path.metadata() else { return Ok(Replacement::Renamed(AtomicWriteFile::open(path)?)) };
        // The system would let an administrator write to it.
        if metadata.permissions().readonly() {
            return Err(WriteError::ReadOnly);
        }
        // A rename asks only for the folder's permission, so this asks for the file's.
        let old = File::options().write(true).open(path)?;
        match AtomicWriteFile::open(path) {
            Ok(new) if can_stand_in(new.as_file(), &old)? => Ok(Replacement::Renamed(new)),
            Err(error) if error.kind() != io::ErrorKind::PermissionDenied => Err(error.into()),
            _ => Ok(Replacement::Copied { draft: tempfile::tempfile()?, old }),
        }
    }

    pub fn fill<T, E>(self, write: impl FnOnce(&mut (dyn Write + Send)) -> Result<T, E>) -> io::Result<Result<T, E>> {
        match self {
            Replacement::Renamed(file) => {
                let mut syncing = Syncing::new(file.as_file());
                let written = write(&mut syncing);
                if written.is_ok() {
                    syncing.finish()?;
                    file.commit()?;
                }
                Ok(written)
            }
            Replacement::Copied { mut draft, mut old } => {
                let written = write(&mut draft);
                if written.is_ok() {
                    copy(&mut draft, &mut old)?;
                }
                Ok(written)
            }
        }
    }
}

/// Not if the old file has other names, has an owner that the new one could not be given, or is mounted there.
#[cfg(unix)]
fn can_stand_in(new: &File, old: &File) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let (new, old) = (new.metadata()?, old.metadata()?);
    Ok(old.nlink() == 1 && (new.uid(), new.gid(), new.dev()) == (old.uid(), old.gid(), old.dev()))
}

#[cfg(not(unix))]
fn can_stand_in(_new: &File, _old: &File) -> io::Result<bool> {
    Ok(true)
}

/// What lies past the old end goes first, so that a full disk shows while the old contents can still be kept.
fn copy(draft: &mut File, old: &mut File) -> io::Result<()> {
    let (length, old_length) = (draft.metadata()?.len(), old.metadata()?.len());
    let mut copy_part = |start: u64, bytes: u64| {
        draft.seek(SeekFrom::Start(start))?;
        old.seek(SeekFrom::Start(start))?;
        io::copy(&mut Read::take(&*draft, bytes), &mut &*old)?;
        old.sync_data()
    };
    if let Err(error) = copy_part(old_length, u64::MAX) {
        return old.set_len(old_length).and(Err(error));
    }
    copy_part(0, old_length)?;
    old.set_len(length).and_then(|()| old.sync_all())
}
