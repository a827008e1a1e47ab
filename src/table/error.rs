//! What can be wrong with a table: the place and the cause, and apart from them the cure.

use std::{fmt, io};

use super::chunks::MAX_ROW_BYTES;
use super::number::Decimal;
use super::placeholder::{is_ditto, is_formula_error};
use crate::syntax::quoting;

/// A problem in a table. The caller knows the file's name, and adds it.
#[derive(Debug)]
pub struct TableError {
    /// Which file of a table that has several.
    pub part: Option<String>,
    pub place: Option<Place>,
    pub problem: Box<Problem>,
}

/// Where in a table, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// Of a text file.
    Line(usize),
    /// Of a worksheet, as its margin numbers them; or of a table that has no row of names, such as a data frame.
    Row(usize),
    /// Of a FASTA file.
    Record(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Line(number) => write!(f, "line {number}"),
            Place::Row(number) => write!(f, "row {number}"),
            Place::Record(number) => write!(f, "record {number}"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    Io(io::Error),
    #[error("this is not a text file")]
    NotText,
    #[error("the file is empty")]
    NoHeader,
    #[error("this is {0}")]
    OtherFormat(&'static str),
    #[error("this kbann was built without its `{feature}` feature, which this file needs")]
    LeftOut { feature: &'static str },
    #[error("this is not a sound {format} file ({cause})")]
    Damaged { format: &'static str, cause: String },
    #[error("{0}, which is the limit")]
    TooLarge(String),
    #[error("the table does not fit in memory")]
    OutOfMemory,
    #[error("there are no Parquet files in this folder")]
    NoParts,
    #[error("this is not a Parquet file, and a folder is read as one table of those")]
    StrayFile,
    #[error("these files belong to {0}, whose log says which of them hold its rows")]
    LoggedTable(&'static str),
    #[error("this is a FASTA file with a sequence above its first title")]
    UntitledSequence,
    #[error("this is {format}, which has no use for {option}")]
    UselessOption { format: &'static str, option: &'static str },
    #[error("this is not a workbook, so it has no sheets")]
    NoSheets,
    #[error("there is no sheet {}", Shown(.name))]
    AbsentSheet { name: String, sheets: Names },
    #[error("the table could be any of the sheets {0}")]
    AmbiguousSheet(Names),
    #[error("there is no {}column {}", if *.role == Role::Label { "label " } else { "" }, Shown(.name))]
    AbsentColumn { name: String, role: Role, nearest: Option<String>, columns: Names, suspicion: Option<Suspicion> },
    #[error("{} could be column {} or column {}", Shown(.name), Shown(&.candidates[0]), Shown(&.candidates[1]))]
    AmbiguousColumn { name: String, candidates: [String; 2] },
    #[error("columns {} and {} are both named {}", .places[0], .places[1], Shown(.name))]
    RepeatedColumn { name: String, places: [usize; 2] },
    #[error("the inputs {} and {} both match column {}", Shown(&.inputs[0]), Shown(&.inputs[1]), Shown(.column))]
    SharedColumn { column: String, inputs: [String; 2] },
    #[error("column {} is both the label and an input", Shown(.column))]
    LabelIsInput { column: String },
    #[error("column {} has the type {}, and a cell must hold a single value", Shown(.column), Shown(.found))]
    ColumnType { column: String, found: String },
    #[error("{given} name{} given for a table of {found} column{}", if *.given == 1 { " is" } else { "s are" }, plural(*.found))]
    ColumnCount { given: usize, found: usize },
    #[error("the parts of this table do not all have the same columns")]
    OtherColumns,
    #[error("the label column {} {cause}", Shown(.column))]
    UnusableLabel { column: String, cause: &'static str },
    #[error("the label column {} is a continuous quantity, from {least} to {greatest}, and a theory answers with a class", Shown(.column))]
    ContinuousLabel { column: String, least: f64, greatest: f64 },
    #[error("this looks like a row of data, so the file has no header")]
    DataAsHeader,
    #[error("this row has {found} cell{}, but the table has {expected} column{}", plural(*.found), plural(*.expected))]
    RaggedRow { found: usize, expected: usize, separator: u8 },
    #[error("a quote opens on this line and is never closed")]
    UnclosedQuote,
    #[error("a lone quote, such as a ditto mark, joins this line and the next {} into one row", .lines - 1)]
    SwallowedRows { lines: usize },
    #[error("this row may be a total: {cause}")]
    DoubtfulTotal { cause: &'static str },
    #[error("this row is longer than the limit of {} MiB", MAX_ROW_BYTES >> 20)]
    RowTooLong,
    #[error("{} {problem}", Shown(.value))]
    Cell { column: String, value: String, problem: CellProblem },
}

/// Why a column may be absent, other than for a misspelt name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspicion {
    /// No line has any of the wanted names.
    NoHeader,
    /// The same, in one of several sheets.
    OtherSheet,
    /// The format has few columns.
    Fasta,
}

/// Why a column was looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    Label,
    Kept,
}

/// Why a cell does not fit its column. Each message follows the cell's value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CellProblem {
    #[error("is not a number")]
    NotANumber,
    #[error("is not a finite number")]
    NotFinite,
    #[error("could be {point} or {comma}, and the first rows do not show which decimal mark the file uses")]
    AmbiguousNumber { point: f64, comma: f64 },
    #[error(
        "could be {point} or {comma}, since {}{} suggests a decimal {}",
        Shown(.witness), .place.map(|place| format!(" ({place})")).unwrap_or_default(), mark_name(*.suggests)
    )]
    ContestedNumber { point: f64, comma: f64, witness: String, place: Option<Place>, suggests: Decimal },
    #[error("is a spreadsheet's error, not a value")]
    FormulaError,
    #[error("is a formula, not a value")]
    UncalculatedFormula,
    #[error("is a ditto mark, not a value")]
    Ditto,
    #[error("is not a number with a decimal {}, which this file is read with", mark_name(*.file))]
    OtherDecimalMark { file: Decimal },
    #[error("is neither true nor false")]
    NotABool,
    #[error("is not a declared value")]
    UndeclaredValue { nearest: Option<String>, declared: Names },
    #[error("is not a declared value: {code:?} is the same number, but a quoted value is text")]
    OtherDigits { code: String },
    #[error("is stored as a number, so it may or may not have been the code {code:?}")]
    CodeAsNumber { code: String },
    #[error("has {found} bases, but the declaration has {expected} positions")]
    SequenceLength { found: usize, expected: usize },
    #[error("has {letter:?} as its letter {place}, which is not a base")]
    NotABase { letter: char, place: usize },
    #[error("is not UTF-8 text")]
    NotUtf8,
}

impl Problem {
    /// The cause is in a library's words, which may quote the file.
    pub(super) fn damaged(format: &'static str, cause: impl fmt::Display) -> Problem {
        let cause = cause.to_string().replace("Parquet argument error: ", "").replace("Parquet error: ", "");
        Problem::Damaged { format, cause: cause.chars().filter(|it| !it.is_control()).take(200).collect() }
    }

    pub(super) fn at(self, place: Place) -> TableError {
        TableError { place: Some(place), ..self.into() }
    }
}

impl From<Problem> for TableError {
    fn from(problem: Problem) -> TableError {
        TableError { part: None, place: None, problem: Box::new(problem) }
    }
}

impl From<io::Error> for TableError {
    fn from(error: io::Error) -> TableError {
        error.downcast::<Problem>().unwrap_or_else(Problem::Io).into()
    }
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(part) = &self.part {
            write!(f, "{}: ", part.replace(char::is_control, " "))?;
        }
        match (self.place, &*self.problem) {
            (Some(place), Problem::Cell { column, .. }) => write!(f, "{place}, column {}: ", Shown(column))?,
            (Some(place), _) => write!(f, "{place}: ")?,
            (None, _) => {}
        }
        self.problem.fmt(f)
    }
}

impl std::error::Error for TableError {}

impl TableError {
    /// What to do about it.
    pub fn help(&self) -> Option<String> {
        Some(match &*self.problem {
            Problem::Io(_) => return None,
            Problem::OtherFormat("FASTQ") => "convert it to FASTA, as `seqtk seq -a` does".into(),
            Problem::NotText | Problem::OtherFormat(_) => {
                "unpack the table, or save it as CSV in UTF-8, as Parquet, or as xlsx without a password".into()
            }
            Problem::LeftOut { feature } => format!("save the table as CSV, or install with `--features {feature}`"),
            Problem::Damaged { .. } => "it may have been cut short or altered: copy it again, or write it anew".into(),
            Problem::TooLarge(_) => "if the table is really so large, save it as CSV".into(),
            Problem::OutOfMemory => {
                "use some of its rows, or fewer inputs; `predict` and `eval` take any number of rows".into()
            }
            Problem::NoParts => "give a file, or a folder of Parquet files".into(),
            Problem::StrayFile => "move it out of the folder, or give one file".into(),
            Problem::LoggedTable(_) => {
                "the folder also holds replaced and deleted rows: read the table with a tool that follows the log, \
                 such as DuckDB or Spark, and write it out as plain Parquet"
                    .into()
            }
            Problem::UntitledSequence => "give every sequence a title line, such as `>seq1`".into(),
            Problem::UselessOption { .. } => "leave that option out".into(),
            Problem::NoSheets => "leave out `--sheet`".into(),
            Problem::AbsentSheet { sheets, .. } => format!("the sheets are {sheets}"),
            Problem::AmbiguousSheet(_) => "name one with `--sheet`".into(),
            Problem::NoHeader => "a table starts with a line that names its columns".into(),
            Problem::AbsentColumn { role, nearest, columns, suspicion, .. } => {
                let columns = match nearest {
                    Some(nearest) => format!("did you mean {}? If so,", Shown(nearest)),
                    None => format!("the columns are {columns};"),
                };
                let cure = match role {
                    Role::Label if nearest.is_none() && *suspicion == Some(Suspicion::Fasta) => {
                        "write the label in each title, as in `>seq1 class=yes`, or name its column with `--label`"
                    }
                    _ if nearest.is_none() && *suspicion == Some(Suspicion::Fasta) => {
                        "a FASTA file holds one sequence, and each `key=value` in its first titles is a column"
                    }
                    _ if nearest.is_none() && *suspicion == Some(Suspicion::OtherSheet) => {
                        "name another sheet with `--sheet`, or the columns of one without a header with `--columns a,b,c`"
                    }
                    _ if nearest.is_none() && *suspicion == Some(Suspicion::NoHeader) => {
                        "if the file has no header, name its columns with `--columns a,b,c`; \
                         if its separator is unusual, give it with `--separator`"
                    }
                    Role::Input => "make the input's name and the column's name agree",
                    Role::Label => "name the label column with `--label COLUMN`",
                    Role::Kept => "give `--keep` the name that the file has",
                };
                format!("{columns} {cure}")
            }
            Problem::AmbiguousColumn { .. } => "write the name exactly as the file has it".into(),
            Problem::RepeatedColumn { .. } => "rename or remove one of them".into(),
            Problem::SharedColumn { .. } => {
                "remove one of the inputs, or give each a column with exactly its name".into()
            }
            Problem::LabelIsInput { .. } => {
                "a model would read its answer from it: remove the input, or name another column with `--label`".into()
            }
            Problem::ColumnType { .. } => "unnest it into columns of numbers, text or bools".into(),
            Problem::ColumnCount { .. } => "name every column, or none: this table has names of its own".into(),
            Problem::OtherColumns => "write every part with the same columns".into(),
            Problem::UnusableLabel { .. } => {
                "give `--label` a column that holds each row's class, such as yes or no".into()
            }
            Problem::ContinuousLabel { .. } => {
                "add a column that cuts it into bands, such as above and below a threshold, and make that the label"
                    .into()
            }
            Problem::DataAsHeader => "add a line that names the columns, or name them with `--columns a,b,c`".into(),
            Problem::RaggedRow { found, expected, separator } if found > expected => {
                format!(
                    "remove the extra cells, or put double quotes round a cell that holds {:?}",
                    char::from(*separator)
                )
            }
            Problem::RaggedRow { .. } => {
                "give the row a cell for each column, empty if need be, or remove the line".into()
            }
            Problem::UnclosedQuote => "close the quote; a quote inside a quoted cell is written twice (\"\"); replace a ditto mark with its value".into(),
            Problem::SwallowedRows { .. } => {
                "write out the value that each ditto mark stands for; \
                 if the lines are one cell, start it with something other than a separator or a line break"
                    .into()
            }
            Problem::DoubtfulTotal { .. } => {
                "remove the row; if it is data, move it up, or declare its name as a value of an input".into()
            }
            Problem::RowTooLong => "look for a quote that opens on this line and is never closed".into(),
            Problem::Cell { column, value, .. } if value.eq_ignore_ascii_case(column) => {
                "if this row repeats the header, as where two files were joined, remove it".into()
            }
            Problem::Cell { value, problem, .. } => problem.help(value),
        })
    }
}

impl CellProblem {
    fn help(&self, value: &str) -> String {
        match self {
            CellProblem::FormulaError => {
                "this is a formula's error: mend the formula, or let it give an empty cell with `IFERROR(..., \"\")`"
                    .into()
            }
            CellProblem::UncalculatedFormula => {
                "this formula has no saved result: open the file in a spreadsheet and save it".into()
            }
            CellProblem::Ditto => "write out the value that the ditto mark stands for".into(),
            _ if is_formula_error(value) => CellProblem::FormulaError.help(value),
            _ if value.starts_with('=') && value.len() > 1 => CellProblem::UncalculatedFormula.help(value),
            _ if is_ditto(value) => CellProblem::Ditto.help(value),
            CellProblem::NotANumber if value.strip_suffix('-').is_some_and(is_figures) => {
                "write the minus sign before the number".into()
            }
            CellProblem::NotANumber if is_unit(value) => {
                "if this row gives the units, remove it; if the value is missing, leave the cell empty".into()
            }
            CellProblem::NotANumber if value.contains(|it: char| it.is_numeric() && !it.is_ascii()) => {
                "write the number with the digits 0 to 9".into()
            }
            CellProblem::NotANumber => {
                "correct the cell, or leave it empty if it is missing; a column of words is declared as `{a, b, c}`"
                    .into()
            }
            CellProblem::NotFinite => {
                "write a number below 1.8e308 in size, or leave the cell empty if it is missing".into()
            }
            CellProblem::AmbiguousNumber { point, comma } | CellProblem::ContestedNumber { point, comma, .. } => {
                format!("pass `--decimal point` to read it as {point}, or `--decimal comma` to read it as {comma}")
            }
            CellProblem::OtherDecimalMark { file } => {
                let other = mark_name(file.other());
                format!("correct the cell, or pass `--decimal {other}` if the whole file has decimal {other}s")
            }
            CellProblem::NotABool => {
                "a bool is true/false, yes/no, y/n, t/f or 1/0; a column of other words is declared as `{a, b}`".into()
            }
            CellProblem::UndeclaredValue { nearest: Some(nearest), .. }
                if value.len() <= Shown::LONGEST && !value.contains(char::is_control) =>
            {
                format!(
                    "did you mean {}? If so, declare the spelling: `{} or {}`",
                    Shown(nearest),
                    quoting::value(nearest),
                    quoting::value(value)
                )
            }
            CellProblem::UndeclaredValue { declared, .. } => {
                format!("the values are {declared}; add this one, or end an input's list with `..` to allow any other")
            }
            CellProblem::OtherDigits { code } => format!(
                "if they are one value, declare {code} without quotes, or add this spelling after `{code:?} or`; \
                 if not, list this one too"
            ),
            CellProblem::CodeAsNumber { code } => format!(
                "store the column as text, which keeps a code's zeros; or say which value the number is, by listing it \
                 without quotes: `{code:?} or {}`",
                code.parse().map_or_else(|_| code.clone(), quoting::number)
            ),
            CellProblem::SequenceLength { .. } => {
                "correct the sequence, or the range in `dna[first..last]`; a range that crosses zero has no position 0"
                    .into()
            }
            CellProblem::NotABase { .. } => {
                "a base is A, C, G, T, U or an IUPAC ambiguity letter; write N for an unknown one".into()
            }
            CellProblem::NotUtf8 => "save the file as UTF-8 (in a spreadsheet, \"CSV UTF-8\")".into(),
        }
    }
}

/// Such as `(kg)`, `mg/dL`, `EUR`, `%` or the dash of a column that has none.
fn is_unit(text: &str) -> bool {
    let is_short = |length, is_letter: fn(&u8) -> bool| text.len() == length && text.as_bytes().iter().all(is_letter);
    let has_sign = text.contains(['(', '[', '/', '%', '°', '€', '$', '-']) && !text.contains(char::is_numeric);
    (has_sign && text.len() <= 12) || is_short(2, u8::is_ascii_lowercase) || is_short(3, u8::is_ascii_uppercase)
}

fn is_figures(text: &str) -> bool {
    text.ends_with(|it: char| it.is_ascii_digit()) && !text.contains(char::is_alphabetic)
}

fn mark_name(decimal: Decimal) -> &'static str {
    match decimal {
        Decimal::Point => "point",
        Decimal::Comma => "comma",
    }
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// The first few of a list of names, and how many more there are.
#[derive(Clone, Debug, PartialEq)]
pub struct Names {
    pub first: Vec<String>,
    pub more: usize,
}

impl Names {
    pub(super) fn new(names: &[impl AsRef<str>]) -> Names {
        let first: Vec<String> = names.iter().take(12).map(|name| name.as_ref().to_owned()).collect();
        Names { more: names.len() - first.len(), first }
    }
}

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<String> = self.first.iter().map(|name| Shown(name).to_string()).collect();
        f.write_str(&shown.join(", "))?;
        if self.more > 0 { write!(f, " and {} more", self.more) } else { Ok(()) }
    }
}

/// Text from a file, made fit for a terminal: cut short, and with its control characters escaped.
struct Shown<'a>(&'a str);

impl Shown<'_> {
    const LONGEST: usize = 64;
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("`")?;
        let mut characters = self.0.chars();
        for character in characters.by_ref().take(Shown::LONGEST) {
            if character.is_control() { write!(f, "{}", character.escape_debug()) } else { write!(f, "{character}") }?;
        }
        f.write_str(if characters.next().is_some() { "…`" } else { "`" })
    }
}
