//! Cuts a stream into chunks of whole rows, so that threads can parse them apart.
//! The cuts depend on the bytes alone, never on how they arrive or on the number of threads.

use std::io::{self, ErrorKind, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::origin::REWRITTEN;
use super::split::Delimiters;
use crate::table::error::{MAX_ROW_BYTES, Place, Problem, TableError};

/// Small enough that a chunk, its cells and its columns stay in a core's cache.
pub const CHUNK_BYTES: usize = 128 << 10;

/// Whole rows, the last with its line end, unless a quote is left open.
#[derive(Default)]
pub struct Chunk {
    pub text: Vec<u8>,
    pub first_line: usize,
    pub is_last: bool,
}

pub type Decoded<R> = DecodeReaderBytes<R, Vec<u8>>;

/// UTF-16 with a byte order mark becomes UTF-8. Any other bytes stay as they are.
pub fn decode<R: Read>(input: R) -> Decoded<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

pub struct Chunks<R> {
    input: Decoded<R>,
    /// Text that has been read and not yet handed out.
    ahead: Vec<u8>,
    line: usize,
    input_ended: bool,
}

impl<R: Read> Chunks<R> {
    /// Reads the start of the input: a chunk's worth, and more while that holds only a few lines.
    pub fn open(input: R) -> Result<Chunks<R>, TableError> {
        let mut chunks = Chunks { input: decode(input), ahead: Vec::new(), line: 1, input_ended: false };
        while !chunks.input_ended
            && chunks.ahead.len() < MAX_ROW_BYTES
            && memchr::memchr3_iter(b'\n', b'\r', REWRITTEN.line_end, &chunks.ahead).nth(16).is_none()
        {
            let wanted = chunks.ahead.len().max(CHUNK_BYTES);
            chunks.input_ended = chunks.input.by_ref().take(wanted as u64).read_to_end(&mut chunks.ahead)? < wanted;
        }
        Ok(chunks)
    }

    pub fn ahead(&self) -> &[u8] {
        &self.ahead
    }

    /// The line on which the text ahead starts.
    pub fn line(&self) -> usize {
        self.line
    }

    pub fn input_ended(&self) -> bool {
        self.input_ended
    }

    /// Gives the last row of a short input its line end, if it has none.
    pub fn end_last_line(&mut self, line_end: u8) {
        if self.input_ended {
            end_line(&mut self.ahead, line_end);
        }
    }

    pub fn skip(&mut self, bytes: usize, delimiters: Delimiters) {
        self.line += delimiters.count_lines(&self.ahead[..bytes]);
        self.ahead.drain(..bytes);
    }

    /// Fills `chunk` with about `size` bytes of rows, or returns false at the end of the input.
    pub fn next(&mut self, chunk: &mut Chunk, delimiters: Delimiters, size: usize) -> Result<bool, TableError> {
        let text = &mut chunk.text;
        // The buffer keeps its length from its last use, so that it is not zeroed again.
        let mut filled = self.ahead.len();
        text.resize(text.len().max(filled), 0);
        text[..filled].copy_from_slice(&self.ahead);
        let mut size = size.max(filled);
        let end = loop {
            if !self.input_ended {
                text.resize(size, 0);
                filled += self.fill(&mut text[filled..])?;
            }
            text.truncate(filled);
            if self.input_ended {
                end_line(text, delimiters.line_end);
                break text.len();
            }
            match delimiters.last_row_end(text) {
                Some(end) => break end,
                None if size >= MAX_ROW_BYTES => return Err(Problem::RowTooLong.at(Place::Line(self.line))),
                None => size = (size * 2).min(MAX_ROW_BYTES),
            }
        };
        self.ahead.clear();
        self.ahead.extend(text.drain(end..));
        if self.ahead.is_empty() {
            let mut next = [0];
            let count = self.fill(&mut next)?;
            self.ahead.extend(&next[..count]);
        }
        (chunk.first_line, chunk.is_last) = (self.line, self.input_ended);
        self.line += delimiters.count_lines(text);
        Ok(end > 0)
    }

    fn fill(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && !self.input_ended {
            match self.input.read(&mut buffer[filled..]) {
                Ok(0) => self.input_ended = true,
                Ok(count) => filled += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }
}

fn end_line(text: &mut Vec<u8>, line_end: u8) {
    if text.last().is_some_and(|&last| last != line_end) {
        text.push(line_end);
    }
}
