//! Gives each cell of a merged range the value that the file holds for the first of them only.

use std::io::{self, Write};

use calamine::Dimensions;

use crate::table::text::origin::REWRITTEN;
use crate::table::text::split::CellIndex;

/// Why merged cells cannot be filled.
pub enum FillError {
    Overlap,
    TooLarge,
}

/// `text` has as many cells in each row, and `header` counts from 0. The result takes at most `limit` bytes.
///
/// A header of several rows is gathered into the last of them, in which each column has its lowest name.
pub fn fill(text: &[u8], merges: &[Dimensions], header: Option<usize>, limit: usize) -> Result<Vec<u8>, FillError> {
    let mut index = CellIndex::default();
    index.split(text, REWRITTEN);
    let Some(width) = index.rows().next().map(|cells| cells.len()) else { return Ok(Vec::new()) };
    let height = index.row_starts.len() - 1;
    let is_blank = |cell: usize| index.span(cell).is_empty();
    // Records that are each two rows tall must not be doubled, so a row without a value of its own stays empty.
    let is_empty_row: Vec<bool> = index.rows().map(|mut cells| cells.all(is_blank)).collect();
    let ranges = merges.iter().map(|Dimensions { start, end }| {
        (start.0 as usize..height.min(end.0 as usize + 1), start.1 as usize..width.min(end.1 as usize + 1))
    });
    let ranges: Vec<_> = ranges.filter(|(rows, columns)| !rows.is_empty() && !columns.is_empty()).collect();
    if ranges.iter().map(|(rows, columns)| rows.len() * columns.len()).sum::<usize>() > height * width {
        return Err(FillError::Overlap);
    }

    // For each cell, the one whose text it shows.
    let mut sources: Vec<Option<u32>> =
        (0..height * width).map(|cell| (!is_blank(cell)).then_some(cell as u32)).collect();
    let in_header = || ranges.iter().filter(|(rows, _)| header.is_some_and(|header| rows.contains(&header)));
    let first_data_row = in_header().map(|(rows, _)| rows.end).max().or(header.map(|row| row + 1)).unwrap_or(0);
    if let Some(header) = header {
        for (rows, columns) in in_header() {
            sources[header * width + columns.start] = sources[rows.start * width + columns.start].take();
        }
        for cell in header * width..(first_data_row - 1) * width {
            let above = sources[cell].take();
            sources[cell + width] = sources[cell + width].or(above);
        }
    }
    for (rows, columns) in ranges.iter().filter(|(rows, _)| rows.start >= first_data_row) {
        let source = sources[rows.start * width + columns.start];
        for row in rows.clone().filter(|&row| !is_empty_row[row]) {
            sources[row * width..][columns.clone()].fill(source);
        }
    }

    let mut filled = Vec::with_capacity(text.len());
    for (cell, source) in sources.into_iter().enumerate() {
        filled.extend_from_slice(source.map_or(&[], |source| &text[index.span(source as usize)]));
        filled.push(if (cell + 1) % width == 0 { REWRITTEN.line_end } else { REWRITTEN.separator });
        if filled.len() > limit {
            return Err(FillError::TooLarge);
        }
    }
    Ok(filled)
}

/// Notices whether the XML that is written to it mentions merged cells, which spares most sheets a second parse.
#[derive(Default)]
pub struct MergeFinder {
    pub found: bool,
    /// What may be the start of the element's name.
    tail: Vec<u8>,
}

impl Write for MergeFinder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const ELEMENT: &[u8] = b"mergeCell";
        self.tail.extend_from_slice(bytes);
        self.found |= memchr::memmem::find(&self.tail, ELEMENT).is_some();
        self.tail.drain(..self.tail.len().saturating_sub(ELEMENT.len()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
