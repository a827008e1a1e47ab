//! Every cell of a small file or sheet, for a caller that knows better than the readers which row is its header.

use std::io::Read;

use super::data::open_sheet;
use crate::table::error::{MAX_ROW_BYTES, Place, Problem, TableError};
use crate::table::formats::detect::FileFormat;
use crate::table::formats::storage::Storage;
use crate::table::options::ReadOptions;
use crate::table::text::chunks::decode;
use crate::table::text::header::{SEPARATORS, line_end};
use crate::table::text::origin::{Origin, REWRITTEN};
use crate::table::text::split::{CellIndex, Delimiters, content};

pub struct Grid {
    /// Those that hold something.
    pub rows: Vec<GridRow>,
    /// None for a sheet.
    pub separator: Option<u8>,
}

pub struct GridRow {
    /// The line on which it starts, or its number in a sheet.
    pub line: usize,
    /// Without blanks and quoting.
    pub cells: Vec<String>,
}

impl Grid {
    pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<Grid, TableError> {
        let format = FileFormat::of(bytes);
        let (stream, origin): (Box<dyn Read + Send>, _) = match format {
            FileFormat::Xlsx => open_sheet(&Storage::bytes(bytes.to_vec()), &[], options)?,
            FileFormat::Compound => return Err(Problem::OtherFormat("an xls workbook, or one with a password").into()),
            FileFormat::Json => return Err(Problem::OtherFormat("JSON").into()),
            FileFormat::Parquet | FileFormat::Gzip => return Err(Problem::NotText.into()),
            FileFormat::Delimited | FileFormat::Fasta | FileFormat::Fastq => (Box::new(bytes), Origin::Delimited),
        };
        format.check_options(options)?;
        let mut text = Vec::new();
        if decode(stream).take(MAX_ROW_BYTES as u64).read_to_end(&mut text)? == MAX_ROW_BYTES {
            return Err(Problem::TooLarge(format!("its cells take {} MiB", MAX_ROW_BYTES >> 20)).into());
        }
        let line_end = line_end(&text, &origin);
        text.push(line_end);
        let separators = if origin == Origin::Delimited { &SEPARATORS[..] } else { &[REWRITTEN.separator] };
        let splits = separators.iter().rev().map(|&separator| {
            let mut index = CellIndex::default();
            index.split(&text, Delimiters { separator, line_end });
            (separator, index)
        });
        let (separator, index) = splits.max_by_key(|(_, index)| evenness(index)).ok_or(Problem::NoHeader)?;
        let count_lines = |part: &[u8]| memchr::memchr_iter(line_end, part).count();
        if let Some(at) = index.unclosed_quote {
            return Err(Problem::UnclosedQuote.at(Place::Line(1 + count_lines(&text[..at]))));
        }
        let (mut rows, mut line) = (Vec::new(), 1);
        for row in index.rows() {
            let cells = row.clone().map(|cell| String::from_utf8_lossy(&content(&text[index.span(cell)])).into_owned());
            rows.push(GridRow { line, cells: cells.collect() });
            line += count_lines(&text[index.span(row.start).start..=index.span(row.end - 1).end]);
        }
        rows.retain(|row| row.cells.iter().any(|cell| !cell.is_empty()));
        Ok(Grid { rows, separator: (origin == Origin::Delimited).then_some(separator) })
    }
}

/// The most rows that have one number of cells, other than 1, and that number.
fn evenness(index: &CellIndex) -> (usize, usize) {
    let mut widths: Vec<usize> = index.rows().map(|row| row.len()).filter(|&width| width > 1).collect();
    widths.sort_unstable();
    widths.chunk_by(usize::eq).map(|run| (run.len(), run[0])).max().unwrap_or_default()
}
