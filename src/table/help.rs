//! What to do about each problem in a table.

use super::cells::placeholder::{is_ditto, is_formula_error};
use super::error::{CellProblem, ColumnRole, Problem, Quoted, Suspicion, TableError};
use crate::theory::diagnostic::OptionNames;
use crate::theory::syntax::quoting;

impl TableError {
    /// What to do about it.
    pub fn help(&self) -> Option<String> {
        self.help_with(OptionNames::LIBRARY)
    }

    /// The same, for a front end that has its own names for the [`ReadOptions`](super::ReadOptions).
    pub fn help_with(&self, names: OptionNames) -> Option<String> {
        let [label, columns, sheet, separator] =
            ["label", "columns", "sheet", "separator"].map(|option| names.of(option));
        Some(match &*self.problem {
            Problem::Io(_) => return None,
            Problem::OtherFormat("FASTQ") => "convert it to FASTA, as `seqtk seq -a` does".into(),
            Problem::NotText | Problem::OtherFormat(_) => {
                "unpack the table, or save it as CSV in UTF-8, as Parquet, or as xlsx without a password".into()
            }
            Problem::LeftOut { feature } => format!("save the table as CSV, or build kbann with the feature `{feature}`"),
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
            Problem::NotDna { .. } => "give DNA or RNA, in A, C, G, T, U, N and IUPAC's other letters".into(),
            Problem::UntitledSequence | Problem::NotFasta => "give every sequence a title line, such as `>seq1`".into(),
            Problem::UselessOption { .. } => "leave that option out".into(),
            Problem::NoSheets => format!("leave out {sheet}"),
            Problem::NoDates => format!("leave out {}, or declare an input as `date`", names.of("date_order")),
            Problem::AbsentSheet { sheets, .. } => format!("the sheets are {sheets}"),
            Problem::AmbiguousSheet(_) => format!("name one with {sheet}"),
            Problem::NoHeader => "a table starts with a line that names its columns".into(),
            Problem::AbsentColumn { role, nearest, columns: found, suspicion, .. } => {
                let correct = |option| format!("give {} the name that the file has", names.of(option));
                let cure = match (suspicion.filter(|_| nearest.is_none()), role) {
                    (Some(Suspicion::Fasta), ColumnRole::Label) => {
                        format!("write the label in each title, as in `>seq1 class=yes`, or name its column with {label}")
                    }
                    (Some(Suspicion::Fasta), _) => {
                        "a FASTA file holds one sequence, and each `key=value` in its first titles is a column".into()
                    }
                    (Some(Suspicion::OtherSheet), _) => {
                        format!("name another sheet with {sheet}, or the columns of one without a header with {columns}")
                    }
                    (Some(Suspicion::NoHeader), _) => format!(
                        "if the file has no header, name its columns with {columns}; \
                         if its separator is unusual, give it with {separator}"
                    ),
                    (None, ColumnRole::Input) => "make the input's name and the column's name agree".into(),
                    (None, ColumnRole::Label) => format!("name the label column with {label}"),
                    (None, ColumnRole::Kept) => correct("keep"),
                    (None, ColumnRole::Group) => correct("group"),
                    (None, ColumnRole::Weight) => correct("weight"),
                    (None, ColumnRole::Time) => correct("time"),
                    (None, ColumnRole::By) => correct("by"),
                };
                match nearest {
                    Some(nearest) => format!("did you mean {}? If so, {cure}", Quoted(nearest)),
                    None => format!("the columns are {found}; {cure}"),
                }
            }
            Problem::UnknownInput { nearest: Some(nearest), .. } => format!("did you mean {}?", Quoted(nearest)),
            Problem::UnknownInput { inputs, .. } => format!("leave it out; the inputs are {inputs}"),
            Problem::RepeatedInput(_) => "give each input once".into(),
            Problem::AbsentInput(_) => "give it a value, or `Scalar::Missing` if it has none".into(),
            Problem::Cell { problem: CellProblem::AmbiguousNumber { .. } | CellProblem::OtherDecimalMark { .. }, .. }
                if self.place.is_none() =>
            {
                "give it as a number, or as text with a decimal point and no commas".into()
            }
            Problem::AmbiguousColumn { .. } => "write the name exactly as the file has it".into(),
            Problem::RepeatedColumn { .. } => "rename or remove one of them".into(),
            Problem::SharedColumn { .. } => {
                "remove one of the inputs, or give each a column with exactly its name".into()
            }
            Problem::LabelIsInput { .. } => {
                format!("a model would read its answer from it: remove the input, or name another column with {label}")
            }
            Problem::ColumnType { .. } => "unnest it into columns of numbers, text or bools".into(),
            Problem::ColumnCount { .. } => "name every column, or none: this table has names of its own".into(),
            Problem::OtherColumns => "write every part with the same columns".into(),
            Problem::UnusableLabel { .. } => {
                format!("give {label} a column that holds each row's class, such as yes or no")
            }
            Problem::ContinuousLabel { .. } => {
                "add a column that cuts it into bands, such as above and below a threshold, and make that the label"
                    .into()
            }
            Problem::DataAsHeader => format!("add a line that names the columns, or name them with {columns}"),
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
            Problem::Cell { column, problem: CellProblem::AmbiguousDate(readings), .. } => {
                let [first, second] = readings.map(|(order, _)| order.word());
                let declare = format!("declare the order, as in `input {}: date {first}.`", quoting::name(column));
                match self.place {
                    Some(_) => format!(
                        "pass {} for the first or {} for the second, or {declare}",
                        names.with_value("date_order", first),
                        names.with_value("date_order", second)
                    ),
                    None => format!("write it as in `2024-01-31`, or {declare}"),
                }
            }
            Problem::Cell { value, problem, .. } => problem.help(value, names),
        })
    }
}

impl CellProblem {
    fn help(&self, value: &str, names: OptionNames) -> String {
        match self {
            CellProblem::FormulaError => {
                "this is a formula's error: mend the formula, or let it give an empty cell with `IFERROR(..., \"\")`"
                    .into()
            }
            CellProblem::UncalculatedFormula => {
                "this formula has no saved result: open the file in a spreadsheet and save it".into()
            }
            CellProblem::Ditto => "write out the value that the ditto mark stands for".into(),
            _ if is_formula_error(value) => CellProblem::FormulaError.help(value, names),
            _ if value.starts_with('=') && value.len() > 1 => CellProblem::UncalculatedFormula.help(value, names),
            _ if is_ditto(value) => CellProblem::Ditto.help(value, names),
            CellProblem::NotAWeight => {
                "give each labelled row a number from 1e-30 to 1e30, or 0 to leave the row out".into()
            }
            CellProblem::NotATime => {
                "give every labelled row a number, or every one a date, as in `2018-02-01` or `2018-02-01 09:30`".into()
            }
            CellProblem::NotADate if value.parse().is_ok_and(|serial: f64| (1e4..1e5).contains(&serial)) => {
                "if this is a spreadsheet's number for a date, format the column as dates, and save it again".into()
            }
            CellProblem::NotADate | CellProblem::AmbiguousDate(_) => {
                "write it as in `2024-01-31` or `31 Jan 2024`, or list it in `missing {...}` if it means no value"
                    .into()
            }
            CellProblem::OtherDateOrder { fits } => format!(
                "correct the cell, or pass {} if all the dates are in that order",
                names.with_value("date_order", fits.word())
            ),
            CellProblem::SwappedDate => format!(
                "use the file as it was before the spreadsheet opened it; if the dates are right, give the order of \
                 the others with {}",
                names.of("date_order")
            ),
            CellProblem::AmbiguousCentury => "save the dates with years of four digits".into(),
            CellProblem::UnknownZone(_) => "store the column as dates, or as local times without a zone".into(),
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
                let [as_point, as_comma] = ["point", "comma"].map(|mark| names.with_value("decimal", mark));
                format!("pass {as_point} to read it as {point}, or {as_comma} to read it as {comma}")
            }
            CellProblem::OtherDecimalMark { file } => {
                let (other, option) = (file.other().name(), names.with_value("decimal", file.other().name()));
                format!("correct the cell, or pass {option} if the whole file has decimal {other}s")
            }
            CellProblem::NotABool => {
                "a bool is true/false, yes/no, y/n, t/f or 1/0; a column of other words is declared as `{a, b}`".into()
            }
            CellProblem::UndeclaredValue { nearest: Some(nearest), .. }
                if value.len() <= Quoted::LONGEST && !value.contains(char::is_control) =>
            {
                format!(
                    "did you mean {}? If so, declare the spelling: `{} or {}`",
                    Quoted(nearest),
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
