//! Why a file was not written. The caller names the file.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("it is a folder")]
    Folder,
    #[error("there is no folder {}", .0.display())]
    NoFolder(PathBuf),
    #[error("it is read-only")]
    ReadOnly,
    /// With the name under which it is read.
    #[error("this command reads this file, and will not write over it")]
    Input(PathBuf),
    #[error("it would become a part of the table that is read")]
    InsideInput,
    #[error("this writes {written}, and that is the name of {named}")]
    ReservedName { written: &'static str, named: &'static str, extension: &'static str },
    #[error("it holds {held}, and this writes {written}")]
    OtherContent { written: &'static str, held: &'static str, extension: &'static str },
    #[error(transparent)]
    System(#[from] io::Error),
}

impl WriteError {
    pub fn help(&self) -> Option<String> {
        Some(match self {
            WriteError::ReadOnly => "choose another name, or make the file writable".into(),
            WriteError::Input(_) => "choose another name".into(),
            WriteError::InsideInput => "write it outside that folder".into(),
            WriteError::ReservedName { extension, .. } => format!("end its name in `.{extension}`"),
            WriteError::OtherContent { extension, .. } => {
                format!("choose another name, ending in `.{extension}`, or remove the file first")
            }
            WriteError::Folder | WriteError::NoFolder(_) | WriteError::System(_) => return None,
        })
    }
}
