//! Chooses a workbook's sheet, and rewrites its cells as text. A cell gives its value, not its look: 35% is 0.35.

mod merges;

use std::io::{self, BufReader, Read, Seek, Write};

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxFormulaMetadata};
use zip::ZipArchive;

use self::merges::{FillError, MergeFinder};
use super::contain::decoding;
use super::storage::Seekable;
use crate::table::cells::matching::fold_value;
use crate::table::error::{NameList, Problem, TableError};
use crate::table::options::{Decimal, ReadOptions};
use crate::table::text::header::{Header, MAX_TITLE_LINES};
use crate::table::text::origin::{Origin, REWRITTEN, rewrite_cell};
use crate::table::text::write::write_quoted;

const FORMAT: &str = "xlsx";

/// A workbook may unpack to this, or to [`MAX_RATIO`] times its size. Real ones unpack to some ten times theirs.
const UNPACKED_BYTES: u128 = 256 << 20;
const MAX_RATIO: u128 = 100;

/// The most that one sheet may take as text, with a byte for each empty cell.
const MAX_TEXT_BYTES: usize = 512 << 20;

type Workbook = Xlsx<BufReader<Box<dyn Seekable>>>;

/// The sheet that the options name, or else the one whose header has most of the `wanted` names.
pub fn sheet(file: Box<dyn Seekable>, wanted: &[&str], options: &ReadOptions) -> Result<(Vec<u8>, Origin), TableError> {
    let mut file = BufReader::new(file);
    let has_merges = check_archive(&mut file)?;
    file.rewind()?;
    let mut workbook: Workbook = decoding(FORMAT, || Xlsx::new(file))?;
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let (names, visibilities): (Vec<String>, Vec<_>) = sheets.map(|sheet| (sheet.name.clone(), sheet.visible)).unzip();
    let visible = names
        .iter()
        .zip(visibilities)
        .filter(|(_, visibility)| *visibility == SheetVisible::Visible)
        .map(|(name, _)| name);
    let mut read = |name: &str, rows| {
        let text = rewrite(&mut workbook, name, rows, options.decimal)?;
        if has_merges { fill_merges(&mut workbook, name, text, wanted, options) } else { Ok(text) }
    };
    let name = match &options.sheet {
        Some(given) => names
            .iter()
            .find(|name| fold_value(name.trim()) == fold_value(given.trim()))
            .ok_or_else(|| Problem::AbsentSheet { name: given.clone(), sheets: NameList::new(&names) })?,
        None if names.len() == 1 => &names[0],
        None => choose(&mut read, visible, wanted, options)?,
    };
    let text = read(name, u32::MAX)?;
    Ok((text, Origin::Sheet((names.len() > 1).then(|| name.as_str().into()))))
}

/// Unpacks everything once, because the workbook's reader neither bounds its parts nor reads on to their checksums.
/// False if there are no merged cells.
fn check_archive(mut file: impl Read + Seek) -> Result<bool, TableError> {
    let size = file.seek(io::SeekFrom::End(0))?;
    let mut archive = decoding(FORMAT, || ZipArchive::new(file))?;
    let sizes = (0..archive.len()).map(|index| archive.by_index_raw(index).map(|entry| u128::from(entry.size())));
    if decoding(FORMAT, || sizes.sum::<Result<u128, _>>())? > UNPACKED_BYTES.max(MAX_RATIO * u128::from(size)) {
        let limit = format!("the workbook unpacks to over {} MiB and {MAX_RATIO} times its size", UNPACKED_BYTES >> 20);
        return Err(Problem::TooLarge(limit).into());
    }
    let (mut has_workbook, mut merges) = (false, MergeFinder::default());
    for index in 0..archive.len() {
        decoding(FORMAT, || {
            let entry = archive.by_index(index)?;
            has_workbook |= entry.name_raw().to_ascii_lowercase().ends_with(b".xml.rels");
            let size = entry.size();
            let is_whole = io::copy(&mut entry.take(size.saturating_add(1)), &mut merges)? == size;
            is_whole.then_some(()).ok_or(io::Error::other("a part does not have the size that it claims"))
        })?;
    }
    has_workbook
        .then_some(merges.found)
        .ok_or(Problem::OtherFormat("a zip archive that is not an xlsx workbook").into())
}

fn choose<'a>(
    read: &mut impl FnMut(&str, u32) -> Result<Vec<u8>, TableError>,
    sheets: impl Iterator<Item = &'a String>,
    wanted: &[&str],
    options: &ReadOptions,
) -> Result<&'a String, TableError> {
    let mut scored = Vec::new();
    for name in sheets {
        let start = read(name, MAX_TITLE_LINES as u32 + 1)?;
        if !start.is_empty()
            && let Ok(header) = Header::find(&start, &Origin::Sheet(None), wanted, options)
        {
            scored.push((name, wanted.iter().filter(|name| !matches!(header.column(name), Ok(None))).count()));
        }
    }
    let most = scored.iter().map(|&(_, found)| found).max().ok_or(Problem::NoHeader)?;
    let best: Vec<&String> = scored.into_iter().filter(|&(_, found)| found == most).map(|(name, _)| name).collect();
    match best[..] {
        [_, _, ..] if most == wanted.len() => Err(Problem::AmbiguousSheet(NameList::new(&best)).into()),
        _ => Ok(best[0]),
    }
}

fn too_large() -> TableError {
    Problem::TooLarge(format!("the sheet takes over {} MiB as text", MAX_TEXT_BYTES >> 20)).into()
}

fn fill_merges(
    workbook: &mut Workbook,
    name: &str,
    text: Vec<u8>,
    wanted: &[&str],
    options: &ReadOptions,
) -> Result<Vec<u8>, TableError> {
    let ranges = decoding(FORMAT, || workbook.merge_cells_by_sheet_name(name))?;
    if ranges.is_empty() || text.is_empty() {
        return Ok(text);
    }
    let header = Header::find(&text, &Origin::Sheet(None), wanted, options).ok().and_then(|header| header.line);
    merges::fill(&text, &ranges, header.map(|line| line - 1), MAX_TEXT_BYTES).map_err(|cause| match cause {
        FillError::Overlap => Problem::damaged(FORMAT, "its merged cells overlap").into(),
        FillError::TooLarge => too_large(),
    })
}

/// A line for each of the sheet's first `rows`, as far as they have values.
fn rewrite(workbook: &mut Workbook, name: &str, rows: u32, decimal: Option<Decimal>) -> Result<Vec<u8>, TableError> {
    let mut cells = decoding(FORMAT, || workbook.worksheet_cells_reader(name))?;
    // For each row so far, where its text ends and how many cells it has up to its last value.
    let (mut text, mut ends) = (Vec::new(), Vec::<(usize, usize)>::new());
    let mut width = 0;
    while let Some(cell) = decoding(FORMAT, || cells.next_cell_with_formula_metadata())?.filter(|it| it.pos.0 < rows) {
        let (row, column) = (cell.pos.0 as usize, cell.pos.1 as usize);
        if cell.value == DataRef::Empty && cell.formula.is_none() {
            continue;
        }
        let before = ends.get(row).map_or(0, |&(_, cells)| cells);
        if row + 1 < ends.len() || column < before {
            return Err(Problem::damaged(FORMAT, "its cells are out of order").into());
        }
        width = width.max(column + 1);
        if text.len() + (row + 1) * width > MAX_TEXT_BYTES {
            return Err(too_large());
        }
        ends.resize(row + 1, (text.len(), 0));
        text.resize(text.len() + column + 1 - before.max(1), REWRITTEN.separator);
        write_value(&mut text, &cell.value, cell.formula.as_ref(), decimal)?;
        ends[row] = (text.len(), column + 1);
    }
    let (mut padded, mut start) = (Vec::with_capacity(text.len() + ends.len() * width), 0);
    for (end, cells) in ends {
        padded.extend_from_slice(&text[start..end]);
        padded.resize(padded.len() + width - cells.max(1), REWRITTEN.separator);
        padded.push(REWRITTEN.line_end);
        start = end;
    }
    Ok(padded)
}

fn write_value(
    text: &mut Vec<u8>,
    value: &DataRef,
    formula: Option<&XlsxFormulaMetadata>,
    decimal: Option<Decimal>,
) -> io::Result<()> {
    match value {
        DataRef::Int(number) => write!(text, "{number}")?,
        DataRef::Float(number) => {
            let mut digits = ryu::Buffer::new();
            let digits = digits.format(*number);
            let mark = decimal.unwrap_or(Decimal::Point).mark();
            text.extend(
                digits.strip_suffix(".0").unwrap_or(digits).bytes().map(|it| if it == b'.' { mark } else { it }),
            );
        }
        // Quotes tell the text `1.500` from a number, and the text `=A1` from a formula.
        DataRef::String(string) => write_quoted(text, b"", string.as_bytes()),
        DataRef::SharedString(string) => write_quoted(text, b"", string.as_bytes()),
        DataRef::DateTimeIso(string) | DataRef::DurationIso(string) => rewrite_cell(text, string.as_bytes()),
        DataRef::Bool(truth) => write!(text, "{truth}")?,
        DataRef::DateTime(moment) => write_moment(text, moment)?,
        DataRef::Error(error) => rewrite_cell(text, error.to_string().as_bytes()),
        // A program wrote this formula and nothing has calculated it, which must not pass for a missing value.
        DataRef::Empty => match formula {
            Some(XlsxFormulaMetadata::Normal { formula } | XlsxFormulaMetadata::Shared { formula, .. }) => {
                rewrite_cell(text, format!("={formula}").replace('"', "'").replace(char::is_control, " ").as_bytes());
            }
            _ => text.extend_from_slice("=…".as_bytes()),
        },
    }
    Ok(())
}

/// As ISO 8601 writes it. A time of day, or a length of time, has no date.
fn write_moment(text: &mut Vec<u8>, moment: &ExcelDateTime) -> io::Result<()> {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        let (sign, seconds) =
            (if moment.as_f64() < 0.0 { "-" } else { "" }, (moment.as_f64().abs() * 86_400.0).round() as u64);
        return write!(text, "{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    }
    let Ok((year, month, day, hour, minute, second, _)) =
        decoding(FORMAT, || io::Result::Ok(moment.to_ymd_hms_milli()))
    else {
        return write!(text, "#NUM!");
    };
    write!(text, "{year:04}-{month:02}-{day:02}")?;
    if (hour, minute, second) == (0, 0, 0) { Ok(()) } else { write!(text, " {hour:02}:{minute:02}:{second:02}") }
}
