//! Finds a file's separator and header by looking for the names that the theory declares, and binds names to columns.

use foldhash::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

use super::origin::{Origin, REWRITTEN};
use super::split::{CellIndex, Delimiters, content};
use crate::table::cells::matching::{fold_name, nearest};
use crate::table::error::{ColumnRole, NameList, Place, Problem, Suspicion, TableError};
use crate::table::options::ReadOptions;

pub const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

/// How many lines may stand above the header.
pub const MAX_TITLE_LINES: usize = 100;

pub struct Header {
    pub delimiters: Delimiters,
    pub names: Vec<String>,
    /// None when the names come from the options.
    pub line: Option<usize>,
    /// The offset of the first row of data.
    pub data_start: usize,
    /// Whether the line was taken for the header although it has none of the wanted names.
    is_guess: bool,
    origin: Origin,
    by_folded_name: HashMap<String, Vec<usize>>,
}

/// LF, unless the first line ends in a CR alone.
pub fn line_end(start: &[u8], origin: &Origin) -> u8 {
    if *origin != Origin::Delimited {
        return REWRITTEN.line_end;
    }
    let from_first_break = start.iter().skip_while(|&&byte| byte != b'\r' && byte != b'\n');
    let mut breaks = from_first_break.take_while(|&&byte| byte == b'\r' || byte == b'\n').peekable();
    if breaks.peek().is_some() && breaks.all(|&byte| byte == b'\r') { b'\r' } else { b'\n' }
}

/// One way to read one line.
struct ParsedLine {
    delimiters: Delimiters,
    cells: Vec<String>,
    start: usize,
    end: usize,
    /// If so, the cells are those of the line without its quotes.
    has_open_quote: bool,
}

impl Header {
    /// The header is the first line that holds all of `wanted`, or failing that the line that holds most of them.
    pub fn find(start: &[u8], origin: &Origin, wanted: &[&str], options: &ReadOptions) -> Result<Header, TableError> {
        let line_end = line_end(start, origin);
        let (declared, body) = declared_separator(start, line_end).unzip();
        let known =
            if *origin == Origin::Delimited { options.separator.or(declared) } else { Some(REWRITTEN.separator) };
        let separators = known.map_or(SEPARATORS.to_vec(), |separator| vec![separator]);
        let body = body.unwrap_or(0);
        let line_starts =
            std::iter::once(body).chain(memchr::memchr_iter(line_end, &start[body..]).map(|at| body + at + 1));
        let readings = line_starts.take(MAX_TITLE_LINES + 1).map(|at| {
            let dialects = separators.iter().map(|&separator| Delimiters { separator, line_end });
            dialects.filter_map(|delimiters| ParsedLine::read(start, at, delimiters)).collect::<Vec<_>>()
        });
        let lines = readings.filter(|readings| !readings.iter().any(ParsedLine::is_blank));
        let origin = origin.clone();
        if let Some(names) = &options.columns {
            return Ok(Header {
                origin,
                ..Header::given(names, lines, Delimiters { separator: separators[0], line_end }, body)
            });
        }
        let (found, header) = best_match(lines, wanted).ok_or(Problem::NoHeader)?;
        let line = 1 + header.delimiters.count_lines(&start[..header.start]);
        if header.has_open_quote {
            return Err(Problem::UnclosedQuote.at(Place::Line(line)));
        }
        Ok(Header {
            line: Some(line),
            is_guess: found == 0,
            origin,
            ..Header::new(header.delimiters, &header.cells, header.end)
        })
    }

    /// For a file without a header: the separator is the one that gives the first lines a cell for each name.
    fn given(
        names: &[String],
        lines: impl Iterator<Item = Vec<ParsedLine>>,
        fallback: Delimiters,
        body: usize,
    ) -> Header {
        let readings: Vec<ParsedLine> = lines.take(8).flatten().collect();
        let fitting = || readings.iter().filter(|reading| reading.cells.len() == names.len() && names.len() > 1);
        // A comma loses a tie, since it may be a decimal mark.
        let support =
            |separator| (fitting().filter(|it| it.delimiters.separator == separator).count(), separator != b',');
        let best = fitting().max_by_key(|reading| support(reading.delimiters.separator));
        let widest =
            || readings.iter().filter(|reading| reading.cells.len() > 1).max_by_key(|reading| reading.cells.len());
        let delimiters = best.or_else(widest).map_or(fallback, |reading| reading.delimiters);
        // A first line that says these very names is a header after all.
        let repeats_names = |reading: &&ParsedLine| {
            reading.cells.iter().map(|cell| fold_name(cell)).eq(names.iter().map(|name| fold_name(name)))
        };
        let header = readings.iter().take_while(|reading| reading.start == readings[0].start).find(repeats_names);
        Header::new(delimiters, names, header.map_or(body, |header| header.end))
    }

    /// For a format that lists its names apart from its rows.
    #[cfg(feature = "arrow")]
    pub fn of_names(names: &[String]) -> Header {
        Header::new(Delimiters { separator: b',', line_end: b'\n' }, names, 0)
    }

    fn new(delimiters: Delimiters, names: &[String], data_start: usize) -> Header {
        // As a theory holds its names: composed, and on one line.
        let names: Vec<String> =
            names.iter().map(|name| name.trim().replace(['\r', '\n'], " ").nfc().collect()).collect();
        let mut by_folded_name: HashMap<String, Vec<usize>> = HashMap::default();
        for (column, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            by_folded_name.entry(fold_name(name)).or_default().push(column);
        }
        Header { delimiters, names, line: None, data_start, is_guess: false, origin: Origin::Delimited, by_folded_name }
    }

    /// Whether this is a FASTA record's `id` or `description`, which may well hold its label.
    pub fn is_title(&self, column: usize) -> bool {
        self.origin == Origin::Fasta && column < 2
    }

    /// The first name that two columns share, as an error.
    pub fn check_names_differ(&self) -> Result<(), TableError> {
        let mut seen = HashMap::default();
        // Names that are not UTF-8 have lost the letters that may tell them apart.
        let is_legible = |name: &str| !name.is_empty() && !name.contains(char::REPLACEMENT_CHARACTER);
        for (second, name) in self.names.iter().enumerate().filter(|(_, name)| is_legible(name)) {
            if let Some(first) = seen.insert(name, second) {
                return Err(
                    self.error(Problem::RepeatedColumn { name: name.clone(), positions: [first + 1, second + 1] })
                );
            }
        }
        Ok(())
    }

    /// The column with exactly this name, or else the one whose name differs only in letter case or punctuation.
    pub fn column(&self, name: &str) -> Result<Option<usize>, TableError> {
        let alike = self.by_folded_name.get(&fold_name(name)).map_or(&[][..], Vec::as_slice);
        match (alike.iter().find(|&&column| self.names[column] == name), alike) {
            (Some(&column), _) | (None, &[column]) => Ok(Some(column)),
            (None, []) => Ok(None),
            (None, &[first, second, ..]) => {
                let candidates = [first, second].map(|column| self.names[column].clone());
                Err(self.error(Problem::AmbiguousColumn { name: name.to_owned(), candidates }))
            }
        }
    }

    /// The names of the columns that answer to none of `wanted`.
    pub fn unclaimed(&self, wanted: &[&str]) -> Vec<&str> {
        let taken: HashSet<usize> = wanted.iter().filter_map(|name| self.column(name).ok().flatten()).collect();
        let free = self.names.iter().enumerate().filter(|(column, name)| !taken.contains(column) && !name.is_empty());
        free.map(|(_, name)| name.as_str()).collect()
    }

    /// The error for a name that no column has, with the nearest of `suggestions`.
    pub fn absent(&self, name: &str, role: ColumnRole, suggestions: &[&str]) -> TableError {
        self.error(Problem::AbsentColumn {
            name: name.to_owned(),
            role,
            nearest: nearest(name, suggestions.iter().copied()),
            columns: NameList::new(&self.names),
            suspicion: match self.origin {
                Origin::Fasta => Some(Suspicion::Fasta),
                Origin::Sheet(Some(_)) if self.is_guess => Some(Suspicion::OtherSheet),
                _ => self.is_guess.then_some(Suspicion::NoHeader),
            },
        })
    }

    pub fn error(&self, problem: Problem) -> TableError {
        self.origin.locate(TableError { place: self.line.map(Place::Line), ..problem.into() })
    }
}

/// The indices among `names` of the columns that `wanted` mean, so that a caller need convert no others to Arrow.
#[cfg(feature = "arrow")]
pub fn find_columns<'a>(names: &[String], wanted: impl IntoIterator<Item = &'a str>) -> Vec<usize> {
    let header = Header::of_names(names);
    wanted.into_iter().filter_map(|name| header.column(name).ok().flatten()).collect()
}

/// The reading that holds most of the wanted names, and how many it holds.
fn best_match(lines: impl Iterator<Item = Vec<ParsedLine>>, wanted: &[&str]) -> Option<(usize, ParsedLine)> {
    let wanted: HashSet<String> = wanted.iter().map(|name| fold_name(name)).collect();
    let scored = |reading: ParsedLine| {
        let names = reading.cells.iter().map(|cell| fold_name(cell));
        (names.filter(|name| wanted.contains(name)).collect::<HashSet<_>>().len(), reading)
    };
    let mut best: Option<(usize, ParsedLine)> = None;
    let mut above = FullRows::default();
    for readings in lines {
        // Among equals the widest, and then the first of the separators.
        let on_this_line =
            readings.into_iter().map(scored).rev().max_by_key(|(found, reading)| (*found, reading.cells.len()));
        let Some((found, reading)) = on_this_line else { continue };
        if above.continues_with(&reading) {
            continue;
        }
        // Among equal lines the first, unless it has the one cell of a title.
        let rank = |found: usize, reading: &ParsedLine| (found, reading.cells.len() > 1);
        if best.as_ref().is_none_or(|(most, best)| rank(found, &reading) > rank(*most, best)) {
            best = Some((found, reading));
        }
        if found == wanted.len() {
            break;
        }
    }
    best
}

/// The latest run of lines that have equally many cells, and none of them empty.
#[derive(Default)]
struct FullRows {
    count: usize,
    width: usize,
    end: usize,
}

impl FullRows {
    /// Whether this next line is a row of a table that has begun above, and so no header, whatever words it holds.
    fn continues_with(&mut self, line: &ParsedLine) -> bool {
        let count = if (line.start, line.cells.len()) == (self.end, self.width) { self.count } else { 0 };
        let is_full = line.cells.len() > 1 && !line.cells.iter().any(String::is_empty);
        *self = FullRows { count: if is_full { count + 1 } else { 0 }, width: line.cells.len(), end: line.end };
        count > 1 || count == 1 && line.cells.iter().any(|cell| cell.parse().is_ok_and(f64::is_finite))
    }
}

impl ParsedLine {
    fn read(text: &[u8], start: usize, delimiters: Delimiters) -> Option<ParsedLine> {
        let rest = &text[start..];
        if let Some(length) = delimiters.first_row_end(rest)
            && let Some(cells) = cells(&rest[..length], delimiters)
        {
            return Some(ParsedLine { delimiters, cells, start, end: start + length, has_open_quote: false });
        }
        let line = &rest[..=memchr::memchr(delimiters.line_end, rest)?];
        let unquoted: Vec<u8> = line.iter().copied().filter(|&byte| byte != b'"').collect();
        Some(ParsedLine {
            delimiters,
            cells: cells(&unquoted, delimiters)?,
            start,
            end: start + line.len(),
            has_open_quote: true,
        })
    }

    fn is_blank(&self) -> bool {
        self.cells.iter().all(String::is_empty)
    }
}

/// The contents of one row's cells, unless a quote in it is never closed.
fn cells(row: &[u8], delimiters: Delimiters) -> Option<Vec<String>> {
    let mut index = CellIndex::default();
    index.split(row, delimiters);
    let cells = index.rows().next().filter(|_| index.unclosed_quote.is_none())?;
    Some(cells.map(|cell| String::from_utf8_lossy(&content(&row[index.span(cell)])).into_owned()).collect())
}

/// The separator that a first line such as `sep=;` declares, and that line's length.
fn declared_separator(start: &[u8], line_end: u8) -> Option<(u8, usize)> {
    let line = &start[..memchr::memchr(line_end, start)?];
    let (key, rest) = line.strip_prefix(b"\"").unwrap_or(line).split_at_checked(4)?;
    let (&separator, padding) = rest.split_first()?;
    let is_padding = |byte: &u8| *byte == separator || b"\"\r ".contains(byte);
    let is_declared =
        key.eq_ignore_ascii_case(b"sep=") && !b"\"\r".contains(&separator) && padding.iter().all(is_padding);
    is_declared.then_some((separator, line.len() + 1))
}
