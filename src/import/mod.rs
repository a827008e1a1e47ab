//! Writes a theory from an SQL `CASE` or a decision table.
//!
//! `sql` and `decision_table` read either as the same `expression`s. `types` says what their columns are, `translate`
//! makes `term`s of them, and `write` lays those out. What has no exact translation is an error at its place.

mod choices;
mod decision_table;
mod error;
mod expression;
mod nulls;
mod output;
mod pattern;
mod sql;
mod term;
mod texts;
mod translate;
mod types;
mod unary_tests;
mod write;

use std::collections::BTreeSet;
use std::io;

use encoding_rs_io::DecodeReaderBytes;

use self::decision_table::DecisionTable;
pub use self::error::{ImportError, Position};
use self::error::{Outcome, refuse};
use self::expression::Rules;
use self::types::{Column, Columns, Observed, Type};
use self::write::Draft;
use crate::table::{self, Data, InferredColumn, ReadOptions};
use crate::theory::Theory;
use crate::theory::diagnostic::Source;
use crate::theory::schema::Kind;
use crate::theory::syntax;

/// What rules are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// A `CASE` expression, bare or in a `SELECT`.
    Sql,
    /// In a workbook, or as delimited text.
    DecisionTable,
}

impl Language {
    /// By a file's extension, or else by its contents.
    pub fn of(name: &str, contents: &[u8]) -> Language {
        match name.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
            "sql" => Language::Sql,
            "csv" | "tsv" | "xlsx" => Language::DecisionTable,
            _ if decode(contents).is_ok_and(|text| sql::is_sql(&text)) => Language::Sql,
            _ => Language::DecisionTable,
        }
    }
}

/// How to import.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// How to read the data. Its `label` names the output, and its `decimal` holds for a decision table too.
    pub reading: ReadOptions,
    /// The sheet that holds the decision table, in a workbook that has several.
    pub rules_sheet: Option<String>,
    /// Leaves out the `coalesce`s that only a value missing from a column with no gaps in the data would need.
    /// Such a row then gets the source's answer or none.
    pub assume_complete: bool,
}

/// What [`import`] gives.
#[derive(Debug)]
pub struct Imported {
    /// Its source is formatted and commented.
    pub theory: Theory,
    /// Those of its comments that its user should not miss.
    pub notes: Vec<String>,
}

/// Opens a table, as often as it is called.
pub type OpenData<'a> = &'a dyn Fn() -> Data<'a>;

/// Translates the rules in a file called `name`. The data, if there is any, gives the columns' names, types and values.
///
/// ```
/// use kbann::import::{ImportOptions, Language, import};
///
/// let sql = b"CASE WHEN age IS NULL THEN 'refer' WHEN age < 18 THEN 'decline' ELSE 'approve' END AS decision";
/// let imported = import("policy.sql", sql, Language::Sql, None, &ImportOptions::default())?;
/// let text = imported.theory.source().text();
/// assert!(text.contains("decision = if missing(age) then refer else if age < 18 then decline else approve."));
/// # Ok::<(), kbann::import::ImportError>(())
/// ```
pub fn import(
    name: &str,
    contents: &[u8],
    language: Language,
    data: Option<OpenData>,
    options: &ImportOptions,
) -> Result<Imported, ImportError> {
    if options.assume_complete && data.is_none() {
        return refuse(None, "there is no data to show which columns are complete", "give a table with {data}");
    }
    let (label, reading) = (options.reading.label.as_deref(), ReadOptions { label: None, ..options.reading.clone() });
    let infer = |names: &[&str]| {
        let inferred = data.map(|open| table::infer_schema_with(open(), names, &reading).map(|it| it.columns));
        inferred.transpose().map_err(ImportError::Data)
    };
    let (rules, inferred) = match language {
        Language::Sql if options.rules_sheet.is_some() => {
            return Err(ImportError::Table(table::Problem::NoSheets.into()));
        }
        Language::Sql => {
            let text = decode(contents).or_else(|_| refuse(None, "this is not UTF-8 text", "save the SQL as UTF-8"))?;
            let rules = with_deep_stack(|| sql::read(&text, label))?;
            let names = BTreeSet::from_iter(rules.columns().into_iter().map(|(name, _)| name));
            let inferred = infer(&Vec::from_iter(names))?;
            (rules, inferred)
        }
        Language::DecisionTable => {
            let (label, sheet) = (label.map(str::to_owned), options.rules_sheet.clone());
            let of_table = ReadOptions { label, sheet, decimal: reading.decimal, ..ReadOptions::default() };
            let table = DecisionTable::read(contents, &of_table)?;
            let inferred = infer(&table.input_names())?;
            (table.rules(&Vec::from_iter(inferred.iter().flatten().map(|it| &*it.name)), &of_table)?, inferred)
        }
    };
    let output = label.or(rules.output.as_deref()).filter(|name| !name.is_empty()).unwrap_or("answer");
    let (columns, label) = observe(&rules, output, data.zip(inferred.as_deref()), &reading)?;
    let output = label.as_ref().map_or(output, |label| &label.inferred.name);
    let (name, all) = (name.rsplit(['/', '\\']).next().unwrap_or(name), inferred.as_deref().unwrap_or_default());
    let draft = Draft { name, rules: &rules, output, columns: &columns, data: all, label: label.as_ref(), options };
    let (text, notes) = with_deep_stack(|| draft.write())?;
    let text = syntax::format(&Source::new(name, text.clone())).unwrap_or(text);
    let theory = Theory::parse(name, text).or_else(|rejected| {
        let first = rejected.diagnostics.iter().find(|diagnostic| diagnostic.is_error());
        let cause =
            first.map(|it| format!(": {}, at {}", it.message, error::quoted(rejected.source.excerpt(it.span()))));
        refuse(None, format!("a theory cannot say this{}", cause.unwrap_or_default()), "correct or simplify that part")
    })?;
    if let Some(open) = data {
        table::stream_table(open(), theory.schema(), &reading, drop, Ok).map_err(ImportError::Data)?;
    }
    Ok(Imported { theory, notes })
}

fn decode(contents: &[u8]) -> io::Result<String> {
    io::read_to_string(DecodeReaderBytes::new(contents)).map(|text| text.trim_start_matches('\u{feff}').to_owned())
}

/// The rules' columns with their types, and the label column if the data has it.
fn observe<'d>(
    rules: &Rules,
    output: &str,
    data: Option<(OpenData, &'d [InferredColumn])>,
    reading: &ReadOptions,
) -> Outcome<(Columns<'d>, Option<Observed<'d>>)> {
    let mut columns = Columns::bind(rules, data.map(|(_, inferred)| inferred))?;
    let label = data.and_then(|(_, inferred)| types::find(output, inferred));
    let mut label = label.map(|inferred| Observed { inferred, cells: BTreeSet::new() });
    let wanted =
        Vec::from_iter(columns.all.iter().filter_map(|column| Some(&*column.observed.as_ref()?.inferred.name)));
    let read_cells = |observed: Vec<&mut Observed>| {
        let Some((open, _)) = data.filter(|_| !observed.is_empty()) else { return Ok(()) };
        let names = Vec::from_iter(observed.iter().map(|it| &*it.inferred.name));
        let cells = table::distinct_cells(open(), &names, &wanted, reading).map_err(ImportError::Data)?;
        observed.into_iter().zip(cells).for_each(|(observed, cells)| observed.cells = cells);
        Ok(())
    };
    // The cells of a column of numbers matter only if the rules take them for text.
    let is_numeric = |observed: &&mut Observed| matches!(observed.inferred.kind, Ok(Kind::Number { .. }));
    let observed = columns.all.iter_mut().filter_map(|column| column.observed.as_mut());
    read_cells(observed.filter(|it| !is_numeric(it)).chain(&mut label).collect())?;
    columns.infer(rules);
    let texts = columns.all.iter_mut().filter(|column: &&mut Column| column.kind == Some(Type::Text));
    read_cells(texts.filter_map(|column| column.observed.as_mut()).filter(is_numeric).collect())?;
    Ok((columns, label))
}

/// The parser's trees are walked by recursion, with large frames. Only the pages that are touched take memory.
fn with_deep_stack<T: Send>(work: impl FnOnce() -> Outcome<T> + Send) -> Outcome<T> {
    std::thread::scope(|scope| match std::thread::Builder::new().stack_size(256 << 20).spawn_scoped(scope, work) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(error) => refuse(None, format!("cannot start a thread: {error}"), "raise the limit on memory or threads"),
    })
}
