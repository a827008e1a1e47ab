//! Writes cells of comma-separated output. The caller puts the commas and line ends between them.

use std::sync::Arc;

use super::number::{Decimal, parse};
use super::rows::Rows;
use super::vocabulary::Vocabulary;

/// Writes a name or a declared value as it is, between quotes if it needs them.
pub fn write_cell(out: &mut Vec<u8>, text: impl AsRef<[u8]>) {
    write_after(out, b"", text.as_ref());
}

fn write_after(out: &mut Vec<u8>, prefix: &[u8], text: &[u8]) {
    // Some spreadsheets split at semicolons and tabs too.
    if !text.iter().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t')) {
        out.extend_from_slice(prefix);
        return out.extend_from_slice(text);
    }
    out.push(b'"');
    out.extend_from_slice(prefix);
    for &byte in text {
        out.push(byte);
        if byte == b'"' {
            out.push(byte);
        }
    }
    out.push(b'"');
}

/// The text of a column that is copied from the data to the output.
#[derive(Debug)]
pub struct Kept {
    text: Vec<u8>,
    /// Where each row's cell starts in `text`, then one more.
    starts: Vec<usize>,
    declared: Option<Arc<Vocabulary>>,
}

impl Kept {
    pub(super) fn new(rows: &Rows, column: usize, declared: Option<Arc<Vocabulary>>) -> Kept {
        let mut kept = Kept { text: Vec::new(), starts: vec![0], declared };
        for row in 0..rows.count() {
            kept.text.extend_from_slice(&rows.content(row, column));
            kept.starts.push(kept.text.len());
        }
        kept
    }

    /// A row's cell, trimmed and unquoted. It is not checked to be UTF-8.
    pub fn cell(&self, row: usize) -> &[u8] {
        &self.text[self.starts[row]..self.starts[row + 1]]
    }

    /// Writes a row's cell. Free text that a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn write(&self, out: &mut Vec<u8>, row: usize) {
        let cell = self.cell(row);
        let is_formula = matches!(cell, [b'=' | b'+' | b'-' | b'@', _, ..])
            && !self.declared.as_ref().is_some_and(|declared| declared.declares(cell))
            && [Decimal::Point, Decimal::Comma]
                .iter()
                .all(|&decimal| !parse(cell, decimal).is_some_and(f64::is_finite));
        write_after(out, if is_formula { b"'" } else { b"" }, cell);
    }
}
