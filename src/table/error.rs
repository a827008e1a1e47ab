//! What can be wrong with a table: the place and the cause. `help` has the cure.

use std::{fmt, io};

use super::options::Decimal;
use crate::theory::schema::DateOrder;
use crate::theory::syntax::quoting::date;

/// The longest row. It bounds the memory that an unclosed quote can take.
pub const MAX_ROW_BYTES: usize = 16 << 20;

/// A problem in a table. The caller knows the file's name, and adds it.
#[derive(Debug)]
pub struct TableError {
    /// Which file of a table that has several.
    pub part: Option<String>,
    /// Where in the table, if the problem is in one place.
    pub place: Option<Place>,
    #[doc(hidden)]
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
#[doc(hidden)]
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
    #[error("this is not a FASTA file")]
    NotFasta,
    #[error("record {}, base {position}: `{}` is not a base", Quoted(.record), .letter.escape_ascii())]
    NotDna { record: String, position: u64, letter: u8 },
    #[error("this is {format}, which has no use for {option}")]
    UselessOption { format: &'static str, option: &'static str },
    #[error("this is not a workbook, so it has no sheets")]
    NoSheets,
    #[error("no column is read as dates, so they have no order")]
    NoDates,
    #[error("there is no sheet {}", Quoted(.name))]
    AbsentSheet { name: String, sheets: NameList },
    #[error("the table could be any of the sheets {0}")]
    AmbiguousSheet(NameList),
    #[error("there is no {}column {}", if *.role == ColumnRole::Label { "label " } else { "" }, Quoted(.name))]
    AbsentColumn {
        name: String,
        role: ColumnRole,
        nearest: Option<String>,
        columns: NameList,
        suspicion: Option<Suspicion>,
    },
    #[error("{} could be column {} or column {}", Quoted(.name), Quoted(&.candidates[0]), Quoted(&.candidates[1]))]
    AmbiguousColumn { name: String, candidates: [String; 2] },
    #[error("columns {} and {} are both named {}", .positions[0], .positions[1], Quoted(.name))]
    RepeatedColumn { name: String, positions: [usize; 2] },
    #[error("the inputs {} and {} both match column {}", Quoted(&.inputs[0]), Quoted(&.inputs[1]), Quoted(.column))]
    SharedColumn { column: String, inputs: [String; 2] },
    #[error("there is no input {}", Quoted(.name))]
    UnknownInput { name: String, nearest: Option<String>, inputs: NameList },
    #[error("the row gives the input {} twice", Quoted(.0))]
    RepeatedInput(String),
    #[error("the row does not give the input {}", Quoted(.0))]
    AbsentInput(String),
    #[error("column {} is both the label and an input", Quoted(.column))]
    LabelIsInput { column: String },
    #[error("column {} has the type {}, and a cell must hold a single value", Quoted(.column), Quoted(.found))]
    ColumnType { column: String, found: String },
    #[error("{given} name{} given for a table of {found} column{}", if *.given == 1 { " is" } else { "s are" }, plural(*.found))]
    ColumnCount { given: usize, found: usize },
    #[error("the parts of this table do not all have the same columns")]
    OtherColumns,
    #[error("the label column {} {cause}", Quoted(.column))]
    UnusableLabel { column: String, cause: &'static str },
    #[error("the label column {} is a continuous quantity, from {least} to {greatest}, and a theory answers with a class", Quoted(.column))]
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
    #[error("{} {problem}", Quoted(.value))]
    Cell { column: String, value: String, problem: CellProblem },
}

/// Why columns in memory do not fit a schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SchemaMismatch {
    /// The table lacks the column of this name.
    #[error("the table has no column {}; read it with this expert's schema", Quoted(.0))]
    AbsentColumn(String),
    /// The column of this name cannot be converted without loss.
    #[error("the table's column {} has another type, or other values; read it with this expert's schema", Quoted(.0))]
    OtherType(String),
    /// There must be so many columns.
    #[error("the table needs a column for each input, and so {0} in all")]
    ColumnCount(usize),
    /// The column of this name has the wrong length, or a value that its type lacks.
    #[error("column {} must hold a value of its declared type for each row", Quoted(.0))]
    Values(String),
    /// The labels, groups or weights have the wrong length, a label is none of so many classes, or a weight is not a
    /// finite number above 0.
    #[error("each row needs a label below {0}, and a group if any row has one")]
    Labels(usize),
}

/// Why a column may be absent, other than for a misspelt name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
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
#[doc(hidden)]
pub enum ColumnRole {
    Input,
    Label,
    Kept,
    Group,
    Weight,
    Time,
    By,
}

/// Why a cell does not fit its column. Each message follows the cell's value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[doc(hidden)]
pub enum CellProblem {
    #[error("is not a number")]
    NotANumber,
    #[error("is not a finite number")]
    NotFinite,
    #[error("could be {point} or {comma}, and the first rows do not show which decimal mark the file uses")]
    AmbiguousNumber { point: f64, comma: f64 },
    #[error(
        "could be {point} or {comma}, since {}{} suggests a decimal {}",
        Quoted(.witness), .place.map(|place| format!(" ({place})")).unwrap_or_default(), .suggests.name()
    )]
    ContestedNumber { point: f64, comma: f64, witness: String, place: Option<Place>, suggests: Decimal },
    #[error("is a spreadsheet's error, not a value")]
    FormulaError,
    #[error("is a formula, not a value")]
    UncalculatedFormula,
    #[error("is a ditto mark, not a value")]
    Ditto,
    #[error("is not a number with a decimal {}, which this file is read with", .file.name())]
    OtherDecimalMark { file: Decimal },
    #[error("is not a date")]
    NotADate,
    #[error("could be {} or {}, and the first rows do not show the order of day and month", date(.0[0].1), date(.0[1].1))]
    AmbiguousDate([(DateOrder, f64); 2]),
    #[error("is a date only in the order `{}`, and the column is read in another", .fits.word())]
    OtherDateOrder { fits: DateOrder },
    #[error(
        "may have had its day and month swapped by a spreadsheet, since the column has this form only for days up to 12, \
         and another for the rest"
    )]
    SwappedDate,
    #[error("has a year that could be in the 1900s or the 2000s")]
    AmbiguousCentury,
    #[error("is in the time zone {}, which is not a known one", Quoted(.0))]
    UnknownZone(String),
    #[error("is not a weight")]
    NotAWeight,
    #[error("cannot be put in order of time")]
    NotATime,
    #[error("is neither true nor false")]
    NotABool,
    #[error("is not a declared value")]
    UndeclaredValue { nearest: Option<String>, declared: NameList },
    #[error("is not a declared value: {code:?} is the same number, but a quoted value is text")]
    OtherDigits { code: String },
    #[error("is stored as a number, so it may or may not have been the code {code:?}")]
    CodeAsNumber { code: String },
    #[error("has {found} bases, but the declaration has {expected} positions")]
    SequenceLength { found: usize, expected: usize },
    #[error("has {letter:?} as its letter {position}, which is not a base")]
    NotABase { letter: char, position: usize },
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
            (Some(place), Problem::Cell { column, .. }) => write!(f, "{place}, column {}: ", Quoted(column))?,
            (Some(place), _) => write!(f, "{place}: ")?,
            (None, Problem::Cell { column, .. }) => write!(f, "column {}: ", Quoted(column))?,
            (None, _) => {}
        }
        self.problem.fmt(f)
    }
}

impl std::error::Error for TableError {}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// The first few of a list of names, and how many more there are.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct NameList {
    pub first: Vec<String>,
    pub more: usize,
}

impl NameList {
    pub(super) fn new(names: &[impl AsRef<str>]) -> NameList {
        let first: Vec<String> = names.iter().take(12).map(|name| name.as_ref().to_owned()).collect();
        NameList { more: names.len() - first.len(), first }
    }
}

impl fmt::Display for NameList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<String> = self.first.iter().map(|name| Quoted(name).to_string()).collect();
        f.write_str(&shown.join(", "))?;
        if self.more > 0 { write!(f, " and {} more", self.more) } else { Ok(()) }
    }
}

/// Text from a file, made fit for a terminal: cut short, and with its control characters escaped.
pub(super) struct Quoted<'a>(pub &'a str);

impl Quoted<'_> {
    pub const LONGEST: usize = 64;
}

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("`")?;
        let mut characters = self.0.chars();
        for character in characters.by_ref().take(Quoted::LONGEST) {
            if character.is_control() { write!(f, "{}", character.escape_debug()) } else { write!(f, "{character}") }?;
        }
        f.write_str(if characters.next().is_some() { "…`" } else { "`" })
    }
}
