//! A file as rows of untyped cells: empty rows and totals are dropped, ragged rows refused, and the rest handed out in
//! chunks.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use arrow_buffer::ScalarBuffer;
use fearless_simd::{Level, dispatch};
use foldhash::HashSet;

use super::chunks::{CHUNK_BYTES, Chunk, Chunks};
use super::header::{self, Header};
use super::origin::Origin;
use super::skipped::Skipped;
use super::split::{CellIndex, Delimiters, content, narrow};
use super::totals::{RowRun, Totals};
use crate::table::cells::code_cache;
use crate::table::cells::digits::parse_column;
use crate::table::cells::untyped::{Cells, Stored, join_letters};
use crate::table::error::{MAX_ROW_BYTES, Place, Problem, TableError};
use crate::table::options::{Decimal, ReadOptions};
use crate::table::pipeline;
use crate::theory::schema::Code;

pub type Stream<'a> = Box<dyn Read + Send + 'a>;

/// A file whose header has been found.
pub struct TextReader<'a> {
    chunks: Chunks<Stream<'a>>,
    shape: RowShape,
    origin: Origin,
    /// See [`declared_labels`](super::totals::declared_labels).
    declared_labels: HashSet<String>,
}

/// What a well-formed row looks like.
#[derive(Clone, Copy)]
struct RowShape {
    delimiters: Delimiters,
    /// The header's number of cells.
    width: usize,
    /// Another number of cells, where the first rows all have more or fewer trailing empty cells than the header.
    other_width: usize,
    /// How many cells there are up to the last that has a name.
    named: usize,
}

/// A chunk of well-formed rows.
#[derive(Default)]
pub struct TextRows {
    chunk: Chunk,
    index: CellIndex,
    /// The number of each row's first cell.
    first_cells: Vec<u32>,
    /// The rows that are on view.
    window: Range<usize>,
    separator: u8,
    line_end: u8,
    skipped: Skipped,
    origin: Origin,
}

impl<'a> TextReader<'a> {
    pub fn open(
        input: Stream<'a>,
        origin: Origin,
        wanted: &[&str],
        declared_labels: HashSet<String>,
        options: &ReadOptions,
    ) -> Result<(Header, TextReader<'a>), TableError> {
        let mut chunks = Chunks::open(input)?;
        let line_end = header::line_end(chunks.ahead(), &origin);
        chunks.end_last_line(line_end);
        let start = chunks.ahead();
        if start.iter().take(64).take_while(|&&byte| byte != line_end).any(|&byte| byte == 0) {
            return Err(Problem::NotText.into());
        }
        if !chunks.input_ended() && memchr::memchr(line_end, start).is_none() {
            return Err(origin.locate(Problem::RowTooLong.at(Place::Line(1))));
        }
        let header = Header::find(start, &origin, wanted, options).map_err(|error| origin.locate(error))?;
        chunks.skip(header.data_start, header.delimiters);
        let (delimiters, width) = (header.delimiters, header.names.len());
        let named = header.names.iter().rposition(|name| !name.is_empty()).map_or(width, |last| last + 1);
        let other_width = first_rows_width(chunks.ahead(), delimiters).filter(|&cells| cells >= named).unwrap_or(width);
        Ok((
            header,
            TextReader { chunks, shape: RowShape { delimiters, width, other_width, named }, origin, declared_labels },
        ))
    }

    pub fn is_sheet(&self) -> bool {
        matches!(self.origin, Origin::Sheet(_))
    }

    /// What stands between cells, in a file where somebody chose it.
    pub fn separator(&self) -> Option<u8> {
        (self.origin == Origin::Delimited).then_some(self.shape.delimiters.separator)
    }

    /// How many cells every row has at the least.
    pub fn width(&self) -> usize {
        self.shape.width.min(self.shape.other_width)
    }

    /// The rows at the start of the file, up to the first that is malformed.
    pub fn sample(&self) -> TextRows {
        let (ahead, delimiters) = (self.chunks.ahead(), self.shape.delimiters);
        let text = ahead[..delimiters.last_row_end(ahead).unwrap_or(0)].to_vec();
        let mut rows = TextRows {
            chunk: Chunk { text, first_line: self.chunks.line(), is_last: false },
            origin: self.origin.clone(),
            ..TextRows::default()
        };
        rows.split(self.shape);
        rows
    }

    /// Runs `work` on up to `most_rows` rows at a time, on all cores, and gives `sink` the results in order.
    pub fn stream<T: Send, E: From<TableError> + Send>(
        self,
        most_rows: usize,
        work: impl Fn(&dyn Cells) -> Result<T, TableError> + Sync,
        mut sink: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<Skipped, E> {
        let (is_one_chunk, first_line) = (self.chunks.input_ended(), self.chunks.line());
        let sample = if is_one_chunk { TextRows::default() } else { self.sample() };
        let width = self.width();
        let TextReader { mut chunks, shape, origin, declared_labels } = self;
        let totals = (origin != Origin::Fasta && shape.named > 1)
            .then(|| Totals::new(width, declared_labels, &sample, sample.text()));
        // Each column of each chunk has a fixed cost, which a wide table must spread over enough rows.
        let size = (shape.width * 512).clamp(CHUNK_BYTES, MAX_ROW_BYTES / 4);
        let mut next = |rows: &mut TextRows| {
            chunks.next(&mut rows.chunk, shape.delimiters, size).map_err(|error| E::from(origin.locate(error)))
        };
        let work = |rows: &mut TextRows| {
            rows.origin.clone_from(&origin);
            let malformed = rows.split(shape).map(|error| origin.locate(error));
            let (is_first, is_last) = (rows.chunk.first_line == first_line, rows.chunk.is_last && malformed.is_none());
            let doubtful = totals.as_ref().and_then(|totals| rows.drop_totals(totals, is_first, is_last));
            let mut results = Vec::new();
            for start in (0..rows.first_cells.len()).step_by(most_rows) {
                rows.window = start..rows.first_cells.len().min(start.saturating_add(most_rows));
                results.push(work(&*rows)?);
            }
            Ok::<_, E>((results, rows.skipped, doubtful.or(malformed)))
        };
        let mut skipped = Skipped::default();
        // The rows above a malformed one are still read, since an error among them comes first.
        let mut sink = |(results, more, malformed): (Vec<T>, Skipped, Option<TableError>)| {
            skipped.empty += more.empty;
            skipped.totals += more.totals;
            skipped.first_total = skipped.first_total.or(more.first_total);
            results.into_iter().try_for_each(&mut sink)?;
            malformed.map_or(Ok(()), |error| Err(E::from(error)))
        };
        if is_one_chunk {
            // Starting threads would take longer than reading a small file.
            let mut rows = TextRows::default();
            if next(&mut rows)? {
                sink(work(&mut rows)?)?;
            }
        } else {
            pipeline::run(next, work, sink)?;
        }
        Ok(skipped)
    }
}

/// The number of cells in the first rows, if they agree on it.
fn first_rows_width(mut text: &[u8], delimiters: Delimiters) -> Option<usize> {
    let mut index = CellIndex::default();
    let mut width = None;
    for _ in 0..16 {
        let Some(end) = delimiters.first_row_end(text) else { break };
        let (row, rest) = text.split_at(end);
        index.split(row, delimiters);
        let cells = index.rows().next()?.len();
        if !row.trim_ascii().is_empty() && *width.get_or_insert(cells) != cells {
            return None;
        }
        text = rest;
    }
    width
}

impl TextRows {
    /// Finds the rows up to the first malformed one, and returns its error.
    fn split(&mut self, shape: RowShape) -> Option<TableError> {
        Delimiters { separator: self.separator, line_end: self.line_end } = shape.delimiters;
        let TextRows { chunk: Chunk { text, .. }, index, first_cells, skipped, .. } = self;
        index.split(text, shape.delimiters);
        first_cells.clear();
        *skipped = Skipped::default();
        let swallowed =
            index.has_quoted_line_ends.then(|| index.find_swallowed_rows(text, shape.delimiters, shape.named));
        let swallowed = swallowed.flatten().filter(|&(at, _)| index.unclosed_quote.is_none_or(|later| at < later));
        let unclosed = swallowed.map(|(at, _)| at).or(index.unclosed_quote);
        let (text, cell_starts) = (&text[..], &index.cell_starts[..]);
        let is_text = |byte: u8| (b'#'..0x7f).contains(&byte) && byte != shape.delimiters.separator;
        let starts_with_text = |start: usize| is_text(text[start]) || (text[start] == b'"' && is_text(text[start + 1]));
        let is_blank = |mut cells: Range<usize>| cells.all(|cell| content(&text[index.span(cell)]).is_empty());
        let is_empty_row = |cells: Range<usize>| {
            // In a file of one column, a blank cell is a missing value.
            let is_value = || shape.named == 1 && [shape.width, shape.other_width].contains(&cells.len());
            !starts_with_text(cell_starts[cells.start] as usize) && !is_value() && is_blank(cells)
        };
        let is_ordinary = |cells: &Range<usize>| cells.len() == shape.width && !is_empty_row(cells.clone());
        let widths = index.row_starts.iter().zip(&index.row_starts[1..]).map(|(start, next)| next - start);
        let are_even = widths.fold(0, |odd, width| odd | width ^ shape.width as u32) == 0;
        let ordinary = match unclosed {
            None if are_even && !index.may_have_blank_rows => index.row_starts.len() - 1,
            None => index.rows().take_while(is_ordinary).count(),
            Some(_) => 0,
        };
        first_cells.extend_from_slice(&index.row_starts[..ordinary]);
        let mut ragged = None;
        for cells in index.rows().skip(ordinary) {
            if unclosed.is_some_and(|at| at < cell_starts[cells.end] as usize) {
                break;
            } else if is_empty_row(cells.clone()) {
                skipped.empty += 1;
            } else if cells.len() == shape.width
                || (cells.len() == shape.other_width && is_blank(cells.start + shape.named..cells.end))
            {
                first_cells.push(cells.start as u32);
            } else {
                ragged = Some((cell_starts[cells.start] as usize, cells.len()));
                break;
            }
        }
        self.window = 0..self.first_cells.len();
        match ragged {
            Some((start, found)) => {
                let problem =
                    Problem::RaggedRow { found, expected: shape.width, separator: shape.delimiters.separator };
                Some(problem.at(self.line_at(start)))
            }
            None => {
                let problem = swallowed.map_or(Problem::UnclosedQuote, |(_, lines)| Problem::SwallowedRows { lines });
                unclosed.map(|at| problem.at(self.line_at(at)))
            }
        }
    }

    /// If a row may or may not be a total, keeps the rows above it and returns its error.
    fn drop_totals(&mut self, totals: &Totals, is_first: bool, is_last: bool) -> Option<TableError> {
        let line = |row: usize| self.index.row_starts.partition_point(|&start| start < self.first_cells[row]);
        // Rows that are all spaced out are not set apart by it.
        let follows_gap = |row: usize| row > 1 && line(row) - line(row - 1) > line(1) - line(0);
        let found =
            totals.find(&RowRun { rows: self, text: self.text(), is_first, is_last, follows_gap: &follows_gap });
        let doubtful = match found {
            Ok(found) => {
                (self.skipped.totals, self.skipped.first_total) = (found.len(), self.place(*found.first()?, 0).1);
                let mut rows = 0..;
                self.first_cells.retain(|_| rows.next().is_some_and(|row| found.binary_search(&row).is_err()));
                None
            }
            Err((row, problem)) => {
                let error = self.error(row, 0, problem);
                self.first_cells.truncate(row);
                Some(error)
            }
        };
        self.window = 0..self.first_cells.len();
        doubtful
    }

    fn text(&self) -> &[u8] {
        &self.chunk.text
    }

    /// Where each row's cell in this column stands in the text, with its blanks and quotes.
    #[inline(always)]
    fn spans(&self, column: usize) -> Spans<'_, false> {
        let cell_starts = self.index.cell_starts.get(column..).unwrap_or_default();
        Spans { text: self.text(), first_cells: self.first_cells[self.window.clone()].iter(), cell_starts }
    }

    fn span(&self, row: usize, column: usize) -> Range<usize> {
        self.index.span(self.first_cells[self.window.start + row] as usize + column)
    }

    fn line_at(&self, offset: usize) -> Place {
        Place::Line(self.chunk.first_line + memchr::memchr_iter(self.line_end, &self.text()[..offset]).count())
    }
}

impl Cells for TextRows {
    fn count(&self) -> usize {
        self.window.len()
    }

    fn position(&self) -> usize {
        self.chunk.first_line + self.window.start
    }

    fn stored(&self, _column: usize) -> Stored {
        if let Origin::Sheet(_) = self.origin { Stored::Sheet } else { Stored::Text }
    }

    fn content(&self, row: usize, column: usize) -> Cow<'_, [u8]> {
        content(&self.text()[self.span(row, column)])
    }

    /// A sheet's text is written between quotes.
    fn is_text(&self, row: usize, column: usize) -> bool {
        self.stored(column) == Stored::Text || self.text()[self.span(row, column)].starts_with(b"\"")
    }

    fn may_show(&self, decimal: Decimal) -> bool {
        let (text, mark) = (self.text(), decimal.mark());
        // A separator is within a cell only between quotes.
        let needed = if mark == self.separator { b'"' } else { mark };
        let Some(first) = memchr::memchr2(needed, EURO[0], text) else { return false };
        if decimal == Decimal::Comma && memchr::memmem::find(&text[first..], EURO).is_some() {
            return true;
        } else if mark != self.separator {
            return dispatch!(Level::new(), _simd => has_before_digit(text, mark));
        }
        let CellIndex { cell_starts, row_starts, .. } = &self.index;
        let mut cells = (1..cell_starts.len()).map(|next| &text[self.index.span(next - 1)]);
        memchr::memchr_iter(mark, text).count() > cell_starts.len() - row_starts.len()
            && cells.any(|cell| cell.first().is_some_and(|&first| first <= b'"') && has_before_digit(cell, mark))
    }

    fn place(&self, row: usize, column: usize) -> (Option<String>, Option<Place>) {
        self.origin.place(Some(self.line_at(self.span(row, column).start)))
    }

    /// Blanks and quotes are looked for only if the first cells have any.
    fn plain_numbers(&self, column: usize, mark: Option<u8>) -> ScalarBuffer<f64> {
        let Spans { text, first_cells, cell_starts } = self.spans(column);
        if self.spans(column).take(4).all(|span| narrow(text, span.clone()) == span) {
            parse_column(text, self.spans(column), mark).into()
        } else {
            parse_column(text, Spans::<true> { text, first_cells, cell_starts }, mark).into()
        }
    }

    fn codes(&self, column: usize, decide: &mut dyn FnMut(usize) -> Option<Code>) -> Vec<Code> {
        let mut codes = vec![0; self.count()];
        code_cache::codes(self.text(), self.spans(column), &mut codes, decide);
        codes
    }

    fn letters(&self, column: usize, length: usize) -> Vec<u8> {
        let text = self.text();
        join_letters(self.spans(column).map(|span| &text[narrow(text, span)]), length)
    }
}

const EURO: &[u8] = "€".as_bytes();

/// It has no branches, so that it is compiled to vector instructions.
#[inline(always)]
fn has_before_digit(text: &[u8], mark: u8) -> bool {
    let pairs = text.iter().zip(text.get(1..).unwrap_or_default());
    pairs.fold(0, |any, (&first, second)| any | u8::from((first == mark) & second.is_ascii_digit())) != 0
}

/// The cells of one column, narrowed or not. It is a type of its own because `map` is not inlined into SIMD code.
#[derive(Clone)]
pub struct Spans<'a, const NARROW: bool> {
    text: &'a [u8],
    first_cells: std::slice::Iter<'a, u32>,
    /// From the column's cell in the first row.
    cell_starts: &'a [u32],
}

impl<const NARROW: bool> Iterator for Spans<'_, NARROW> {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let cell = *self.first_cells.next()? as usize;
        let starts = &self.cell_starts[cell..cell + 2];
        let span = starts[0] as usize..starts[1] as usize - 1;
        Some(if NARROW { narrow(self.text, span) } else { span })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.first_cells.size_hint()
    }
}

impl<const NARROW: bool> ExactSizeIterator for Spans<'_, NARROW> {}
