//! Rewrites FASTA records as rows: `id`, `description`, each `key=value` in the description, and the sequence.

use std::io::{self, BufRead, BufReader, Read};

use indexmap::IndexSet;

use crate::table::cells::matching::fold_name;
use crate::table::error::{MAX_ROW_BYTES, Problem};
use crate::table::text::chunks::{CHUNK_BYTES, Decoded, decode};
use crate::table::text::header::MAX_TITLE_LINES;
use crate::table::text::origin::{REWRITTEN, rewrite_cell};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Every row has a cell for every key, so a file with endless keys must not have endless columns.
const MAX_KEYS: usize = 100;

/// Whether a record's title comes first, or after a preamble.
///
/// A table whose first name starts with `>` has separators below it, and one with a cell such as `>50K` has no bases.
pub fn starts(start: &[u8]) -> bool {
    let start = decoded(start);
    let mut lines = lines(&start).filter(|line| !matches!(line, [] | [b';' | b'#', ..]));
    let Some(preamble) = lines.by_ref().take(MAX_TITLE_LINES + 1).position(|line| line[0] == b'>') else {
        return false;
    };
    let mut sequences = lines.filter(|line| line[0] != b'>');
    match sequences.next() {
        Some(letters) if preamble > 0 => is_sequence(letters) && !sequences.any(has_separator),
        Some(letters) => !has_separator(letters),
        None => preamble == 0,
    }
}

/// Whether a sequence stands above the first title.
pub fn starts_untitled(start: &[u8]) -> bool {
    lines(&decoded(start)).take_while(|line| !line.starts_with(b">")).any(is_sequence)
}

pub fn starts_fastq(start: &[u8]) -> bool {
    let lines: Vec<&[u8]> = lines(start).filter(|line| !line.is_empty()).take(3).collect();
    matches!(lines[..], [[b'@', ..], letters, [b'+', ..]] if is_sequence(letters))
}

fn has_separator(line: &[u8]) -> bool {
    line.iter().any(|byte| b",;\t|".contains(byte))
}

/// Whether the line is letters, of which three in four are plain bases.
fn is_sequence(line: &[u8]) -> bool {
    let letters = || line.iter().filter(|&&byte| byte != b' ');
    let plain = letters().filter(|letter| b"ACGTUN".contains(&letter.to_ascii_uppercase())).count();
    plain >= 4 && 4 * plain >= 3 * letters().count() && letters().all(u8::is_ascii_alphabetic)
}

fn decoded(start: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    decode(start).read_to_end(&mut text).map(|_| text).unwrap_or_default()
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n' || byte == b'\r').map(<[u8]>::trim_ascii)
}

/// Turns each CR into an LF. The empty line that this makes of a CRLF means nothing in FASTA.
struct LineFeeds<R>(R);

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if memchr::memchr(b'\r', &buffer[..count]).is_some() {
            buffer[..count].iter_mut().for_each(|byte| *byte = if *byte == b'\r' { b'\n' } else { *byte });
        }
        Ok(count)
    }
}

pub struct Records<R> {
    input: BufReader<LineFeeds<Decoded<R>>>,
    keys: IndexSet<Vec<u8>>,
    line: Vec<u8>,
    /// Rewritten text, of which `handed` bytes have been read.
    text: Vec<u8>,
    handed: usize,
    is_in_preamble: bool,
    is_ended: bool,
}

impl<R: Read> Records<R> {
    /// The keys are those in `start`, with which `input` begins.
    pub fn new(input: R, start: &[u8], sequence_name: &str) -> Result<Records<R>, Problem> {
        if starts_untitled(start) {
            return Err(Problem::UntitledSequence);
        }
        let start = &decoded(start);
        let reserved = ["id", "description", sequence_name].map(fold_name);
        let titles = lines(start).filter_map(|line| line.strip_prefix(b">"));
        let mut keys: IndexSet<Vec<u8>> = titles.flat_map(attributes).map(|(key, _)| key.to_vec()).collect();
        keys.retain(|key| !reserved.contains(&fold_name(&String::from_utf8_lossy(key))));
        keys.truncate(MAX_KEYS);
        let mut text = Vec::new();
        for name in [&b"id"[..], b"description"].into_iter().chain(keys.iter().map(Vec::as_slice)) {
            rewrite_cell(&mut text, name);
            text.push(REWRITTEN.separator);
        }
        rewrite_cell(&mut text, sequence_name.as_bytes());
        let input = BufReader::with_capacity(CHUNK_BYTES, LineFeeds(decode(input)));
        Ok(Records { input, keys, line: Vec::new(), text, handed: 0, is_in_preamble: true, is_ended: false })
    }

    /// A row is left open after its last cell, until a title shows that the sequence has ended.
    fn rewrite_line(&mut self) -> io::Result<()> {
        self.line.clear();
        self.is_ended = self.input.by_ref().take(MAX_ROW_BYTES as u64).read_until(b'\n', &mut self.line)? == 0;
        let Records { line, text, keys, is_in_preamble, .. } = self;
        match line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii() {
            [b';' | b'#', ..] => {}
            [b'>', title @ ..] => {
                *is_in_preamble = false;
                let title = title.trim_ascii_start();
                let (id, description) = title.split_at(title.iter().take_while(|it| !it.is_ascii_whitespace()).count());
                let mut values = vec![&b""[..]; keys.len()];
                for (key, value) in attributes(title) {
                    keys.get_index_of(key).into_iter().for_each(|index| values[index] = value);
                }
                text.push(REWRITTEN.line_end);
                for cell in [id, description].into_iter().chain(values) {
                    rewrite_cell(text, cell);
                    text.push(REWRITTEN.separator);
                }
            }
            _ if *is_in_preamble => {}
            letters if letters.iter().fold(true, |all, &byte| all & (byte > b'"')) => text.extend_from_slice(letters),
            // A quote or a control character must be refused as a base, not obeyed.
            letters => text.extend(letters.iter().filter(|it| !it.is_ascii_whitespace()).map(|&it| it.max(b'#'))),
        }
        Ok(())
    }
}

impl<R: Read> Read for Records<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.handed == self.text.len() {
            self.text.clear();
            self.handed = 0;
            while self.text.len() < buffer.len() && !self.is_ended {
                self.rewrite_line()?;
            }
        }
        let count = (&self.text[self.handed..]).read(buffer)?;
        self.handed += count;
        Ok(count)
    }
}

/// Each `key=value` between blanks, and each `[key=a value]` as NCBI writes them.
fn attributes(title: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = title;
    let words = std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let bracketed = rest.strip_prefix(b"[");
        let inner = bracketed.unwrap_or(rest);
        let is_end = |&byte: &u8| if bracketed.is_some() { byte == b']' } else { byte.is_ascii_whitespace() };
        let (word, after) = inner.split_at(inner.iter().position(is_end).unwrap_or(inner.len()));
        (!std::mem::replace(&mut rest, after.get(1..).unwrap_or_default()).is_empty()).then_some(word)
    });
    words.filter_map(|word| memchr::memchr(b'=', word).filter(|&at| at > 0).map(|at| (&word[..at], &word[at + 1..])))
}
