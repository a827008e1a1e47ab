//! What delimited text was made from. Worksheets and FASTA files are rewritten as such text, a row or a record to
//! a line, so that one reader finds headers and judges cells.

use super::split::Delimiters;
use crate::table::error::{Place, TableError};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Delimited,
    /// With its name, in a workbook that has several.
    Sheet(Option<std::sync::Arc<str>>),
    Fasta,
}

/// ASCII's own separators, so that a line break in a cell does not count as a line.
pub const REWRITTEN: Delimiters = Delimiters { separator: 0x1f, line_end: 0x1e };

impl Origin {
    /// Turns a line of the text into a sheet and a place in the original.
    pub fn place(&self, line: Option<Place>) -> (Option<String>, Option<Place>) {
        let sheet = if let Origin::Sheet(Some(name)) = self { Some(format!("sheet `{name}`")) } else { None };
        match (self, line) {
            (Origin::Sheet(_), Some(Place::Line(line))) => (sheet, Some(Place::Row(line))),
            (Origin::Fasta, Some(Place::Line(line))) => (None, (line > 1).then(|| Place::Record(line - 1))),
            _ => (sheet, line),
        }
    }

    pub fn locate(&self, error: TableError) -> TableError {
        let (part, place) = self.place(error.place);
        TableError { part, place, ..error }
    }
}

/// Writes a cell of [`REWRITTEN`] text.
pub fn rewrite_cell(text: &mut Vec<u8>, cell: &[u8]) {
    if memchr::memchr3(b'"', REWRITTEN.separator, REWRITTEN.line_end, cell).is_none() {
        return text.extend_from_slice(cell);
    }
    super::write::write_quoted(text, b"", cell);
}
