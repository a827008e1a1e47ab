//! Rewrites FASTA records as rows: `id`, `description`, each `key=value` in the description, and the sequence.

use std::io::{self, BufRead, BufReader, Read};

use indexmap::IndexSet;

use crate::table::chunks::{CHUNK_BYTES, MAX_ROW_BYTES};
use crate::table::origin::{REWRITTEN, rewrite_cell};
use crate::table::text::fold_name;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Every row has a cell for every key, so a file with endless keys must not have endless columns.
const MAX_KEYS: usize = 100;

/// Whether the first line is a record's title. A table whose first name starts with `>` has separators below it.
pub fn starts(start: &[u8]) -> bool {
    let mut lines = lines(start).filter(|line| !matches!(line, [] | [b';', ..]));
    lines.next().is_some_and(|title| title[0] == b'>')
        && lines.find(|line| line[0] != b'>').is_none_or(|letters| !letters.iter().any(|it| b",;\t|".contains(it)))
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii)
}

pub struct Records<R> {
    input: BufReader<R>,
    keys: IndexSet<Vec<u8>>,
    line: Vec<u8>,
    /// Rewritten text, of which `handed` bytes have been read.
    text: Vec<u8>,
    handed: usize,
    is_ended: bool,
}

impl<R: Read> Records<R> {
    /// The keys are those in `start`, with which `input` begins.
    pub fn new(input: R, start: &[u8], sequence_name: &str) -> Records<R> {
        let own_names = ["id", "description", sequence_name].map(fold_name);
        let titles = lines(start).filter_map(|line| line.strip_prefix(b">"));
        let mut keys: IndexSet<Vec<u8>> = titles.flat_map(attributes).map(|(key, _)| key.to_vec()).collect();
        keys.retain(|key| !own_names.contains(&fold_name(&String::from_utf8_lossy(key))));
        keys.truncate(MAX_KEYS);
        let mut text = Vec::new();
        for name in [&b"id"[..], b"description"].into_iter().chain(keys.iter().map(Vec::as_slice)) {
            rewrite_cell(&mut text, name);
            text.push(REWRITTEN.separator);
        }
        rewrite_cell(&mut text, sequence_name.as_bytes());
        let input = BufReader::with_capacity(CHUNK_BYTES, input);
        Records { input, keys, line: Vec::new(), text, handed: 0, is_ended: false }
    }

    /// A row is left open after its last cell, until a title shows that the sequence has ended.
    fn rewrite_line(&mut self) -> io::Result<()> {
        self.line.clear();
        self.is_ended = self.input.by_ref().take(MAX_ROW_BYTES as u64).read_until(b'\n', &mut self.line)? == 0;
        let Records { line, text, keys, .. } = self;
        match line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii() {
            [b';', ..] => {}
            [b'>', title @ ..] => {
                let title = title.trim_ascii_start();
                let (id, description) = title.split_at(title.iter().take_while(|it| !it.is_ascii_whitespace()).count());
                let mut values = vec![&b""[..]; keys.len()];
                for (key, value) in attributes(title) {
                    keys.get_index_of(key).into_iter().for_each(|place| values[place] = value);
                }
                text.push(REWRITTEN.line_end);
                for cell in [id, description].into_iter().chain(values) {
                    rewrite_cell(text, cell);
                    text.push(REWRITTEN.separator);
                }
            }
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
