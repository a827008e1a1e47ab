//! The bytes of a table where they can be read again, and from any offset: a file, several files, or memory.

use std::io::{self, Cursor, Read, Seek};
use std::sync::Arc;

/// One file, or the Parquet files that together make one table. Clones are cheap.
#[derive(Clone)]
pub struct Storage {
    pub(in crate::table) parts: Arc<[StoredFile]>,
}

#[derive(Clone)]
pub struct StoredFile {
    /// None for a table's only file.
    pub name: Option<Arc<str>>,
    open: Arc<dyn Fn() -> io::Result<Box<dyn Seekable>> + Send + Sync>,
}

pub trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

impl Storage {
    /// `open` is called whenever a thread needs a reader of its own.
    pub fn file<R: Read + Seek + Send + 'static>(open: impl Fn() -> io::Result<R> + Send + Sync + 'static) -> Storage {
        Storage { parts: [StoredFile::new(None, open)].into() }
    }

    /// A file that is held in memory.
    pub fn bytes(bytes: impl Into<Arc<[u8]>>) -> Storage {
        let bytes = bytes.into();
        Storage::file(move || Ok(Cursor::new(bytes.clone())))
    }

    /// Parquet files, whose rows follow one another. Each has its name within their folder, with `/` after the names
    /// of inner folders. One such as `year=2024` gives its files a column.
    pub fn folder<R: Read + Seek + Send + 'static>(
        files: impl IntoIterator<Item = (String, impl Fn() -> io::Result<R> + Send + Sync + 'static)>,
    ) -> Storage {
        Storage { parts: files.into_iter().map(|(name, open)| StoredFile::new(Some(name.into()), open)).collect() }
    }
}

impl StoredFile {
    fn new<R: Seekable + 'static>(
        name: Option<Arc<str>>,
        open: impl Fn() -> io::Result<R> + Send + Sync + 'static,
    ) -> StoredFile {
        StoredFile { name, open: Arc::new(move || Ok(Box::new(open()?))) }
    }

    pub fn open(&self) -> io::Result<Box<dyn Seekable>> {
        (self.open)()
    }
}
