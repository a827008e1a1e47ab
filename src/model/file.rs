//! The envelope of a model file: a line with the format's version and a checksum, then a line of JSON.

use super::expert::Expert;
use super::format::{SavedModel, migrate};

const MAGIC: &str = "kbann-model";

/// The newest format, which is the one that is written.
const VERSION: u32 = 2;

/// Why bytes cannot be opened as a model.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// They are some other file.
    #[error("this is not a model file: it does not start with `{MAGIC}`")]
    NotAModel,
    /// They have this format, which is newer than this library.
    #[error("this model file has format {0}, and this version of kbann reads formats up to {VERSION}")]
    Newer(u32),
    /// They have been cut short or altered.
    #[error("this model file is damaged: {0}")]
    Damaged(String),
}

impl ModelError {
    /// What to do about it.
    pub fn help(&self) -> &'static str {
        match self {
            ModelError::NotAModel => "give a `.rules` theory, or a file written by `compile`, `train` or `integrate`",
            ModelError::Newer(_) => "upgrade kbann to read it",
            ModelError::Damaged(_) => "restore it from a copy, or make it again from its theory and data",
        }
    }
}

/// Whether these bytes start as a model file does.
pub fn is_model(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.as_bytes())
}

impl Expert {
    /// The contents of a model file, which holds all that the expert needs to answer.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = serde_json::to_string(&SavedModel::from(self)).expect("a saved expert has no map with odd keys");
        format!("{MAGIC} {VERSION} {:08x}\n{body}\n", crc32fast::hash(body.as_bytes())).into_bytes()
    }

    /// Opens a model file of this format or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Result<Expert, ModelError> {
        let damaged = |cause: &str| ModelError::Damaged(cause.to_string());
        let rest = bytes.strip_prefix(MAGIC.as_bytes()).ok_or(ModelError::NotAModel)?;
        let (header, body) = rest.split_at(memchr::memchr(b'\n', rest).unwrap_or(rest.len()));
        let header = String::from_utf8_lossy(header);
        let mut words = header.split_whitespace();
        let version = match words.next().and_then(|version| version.parse().ok()) {
            Some(version @ 1..=VERSION) => version,
            Some(version) if version > VERSION => return Err(ModelError::Newer(version)),
            _ => return Err(damaged("its first line names no format")),
        };
        let body = body.trim_ascii();
        if words.next().and_then(|sum| u32::from_str_radix(sum, 16).ok()) != Some(crc32fast::hash(body)) {
            return Err(damaged("its contents do not match their checksum, so it was cut short or changed"));
        }
        let malformed = |error: serde_json::Error| damaged(&error.to_string());
        let saved: SavedModel = match version {
            1 => serde_json::from_value(
                migrate(serde_json::from_slice(body).map_err(malformed)?).map_err(ModelError::Damaged)?,
            ),
            _ => serde_json::from_slice(body),
        }
        .map_err(malformed)?;
        saved.restore().map_err(ModelError::Damaged)
    }
}
