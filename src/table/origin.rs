//! What delimited text was made from. Worksheets and FASTA files are rewritten as such text, a row or a record to
//! a line, so that one reader finds headers and judges cells.

use super::error::{Place, TableError};
use super::split::Dialect;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Delimited,
    /// With its name, in a workbook that has several.
    #[cfg_attr(not(feature = "xlsx"), expect(dead_code))]
    Sheet(Option<std::sync::Arc<str>>),
    Fasta,
}

/// ASCII's own separators, so that a line break in a cell does not count as a line.
pub const REWRITTEN: Dialect = Dialect { separator: 0x1f, line_end: 0x1e };

impl Origin {
    /// Turns a line of the text into a place in the original.
    pub fn locate(&self, mut error: TableError) -> TableError {
        match (self, error.place) {
            (Origin::Sheet(name), place) => {
                error.part = name.as_ref().map(|name| format!("sheet `{name}`"));
                if let Some(Place::Line(line)) = place {
                    error.place = Some(Place::Row(line));
                }
            }
            (Origin::Fasta, Some(Place::Line(line))) => error.place = (line > 1).then(|| Place::Record(line - 1)),
            _ => {}
        }
        error
    }
}

/// Writes a cell of [`REWRITTEN`] text.
pub fn rewrite_cell(text: &mut Vec<u8>, cell: &[u8]) {
    if memchr::memchr3(b'"', REWRITTEN.separator, REWRITTEN.line_end, cell).is_none() {
        return text.extend_from_slice(cell);
    }
    super::write::write_quoted(text, b"", cell);
}
