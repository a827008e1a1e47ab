//! Gives the Parquet decoder the bytes that it asks for, and refuses a page whose header claims too much.
//! The decoder allocates what a header claims, and running out of memory cannot be caught.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use crate::table::formats::storage::{Seekable, StoredFile};

/// Pages are usually of 1 MiB, and the largest that common writers make are of 100.
const MAX_PAGE_BYTES: u64 = 256 << 20;

/// Enough for most headers.
const HEADER_BYTES: usize = 256;

pub struct Pages {
    file: Arc<Mutex<Box<dyn Seekable>>>,
    length: u64,
    /// Whether what is read as a stream starts with a page's header.
    reads_headers: bool,
}

impl Pages {
    pub fn of_footer(part: &StoredFile) -> io::Result<Pages> {
        let mut file = part.open()?;
        Ok(Pages { length: file.seek(SeekFrom::End(0))?, file: Arc::new(Mutex::new(file)), reads_headers: false })
    }

    pub fn of_columns(part: &StoredFile) -> io::Result<Pages> {
        Ok(Pages { reads_headers: true, ..Pages::of_footer(part)? })
    }

    fn at(&self, offset: u64) -> SharedCursor {
        SharedCursor { file: self.file.clone(), offset }
    }
}

impl Length for Pages {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Pages {
    type T = io::Chain<Cursor<Bytes>, io::BufReader<SharedCursor>>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let first = self.get_bytes(start, self.length.saturating_sub(start).min(HEADER_BYTES as u64) as usize)?;
        if self.reads_headers && claims_too_much(&first) == Some(true) {
            return Err(ParquetError::General(format!(
                "a page claims to be over the limit of {} MiB",
                MAX_PAGE_BYTES >> 20
            )));
        }
        let rest = io::BufReader::with_capacity(HEADER_BYTES, self.at(start + first.len() as u64));
        Ok(Cursor::new(first).chain(rest))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start.saturating_add(length as u64) > self.length {
            return Err(ParquetError::General("a part of it lies past its end".into()));
        }
        let (mut file, mut bytes) =
            (self.file.lock().unwrap_or_else(PoisonError::into_inner), Vec::with_capacity(length));
        file.seek(SeekFrom::Start(start))?;
        if file.by_ref().take(length as u64).read_to_end(&mut bytes)? < length {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        Ok(bytes.into())
    }
}

/// A reader with its own position in a file that others read too.
pub struct SharedCursor {
    file: Arc<Mutex<Box<dyn Seekable>>>,
    offset: u64,
}

impl Read for SharedCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.offset))?;
        let count = file.read(buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}

/// In Thrift's compact form a header starts with its kind, its size unpacked and packed, perhaps a checksum, and then
/// a structure that starts with its count of values. None if it does not, which is for the decoder to judge.
fn claims_too_much(mut header: &[u8]) -> Option<bool> {
    const DICTIONARY: u64 = 2;
    const CHECKSUM_FIELD: u8 = 0x15;
    let (kind, unpacked, _) = (number(&mut header)?, number(&mut header)?, number(&mut header)?);
    if header.first() == Some(&CHECKSUM_FIELD) {
        number(&mut header)?;
    }
    let values = number(&mut header.get(1..)?).unwrap_or(0);
    Some(unpacked > MAX_PAGE_BYTES || (kind == DICTIONARY && values > unpacked.min(MAX_PAGE_BYTES / 16)))
}

/// Reads the next field as a 32-bit integer, without its sign.
fn number(bytes: &mut &[u8]) -> Option<u64> {
    let digits = bytes.strip_prefix(&[0x15])?;
    let (digits, rest) = digits.split_at(digits.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1);
    *bytes = rest;
    Some(digits.iter().rev().fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)) >> 1)
}
