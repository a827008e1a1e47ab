//! The flags that say how to read a table, and the reading of one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use clap::Args;

use super::failure::FLAGS;
use super::label::label_failure;
use super::{Failure, Outcome, files, terminal};
use crate::evaluate::Confusion;
use crate::learn;
use crate::present::count;
use crate::table::{self, Data, Decimal, Examples, Labelled, ReadOptions, Skipped, Storage, Table, TableError};
use crate::theory::schema::{DateOrder, Schema};

/// For a command that reads labels, and draws folds.
#[derive(Args)]
#[command(next_help_heading = "Reading the data")]
pub struct GroupedDataFlags {
    /// Keep rows that share this column's value, such as one patient's, in one fold
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    #[command(flatten)]
    data: WeightedDataFlags,
}

/// For a command that learns from labelled rows, or scores them.
#[derive(Args)]
#[command(next_help_heading = "Reading the data")]
pub struct WeightedDataFlags {
    /// How much each row counts, such as a sampling weight; a row of weight 0 is left out
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    #[command(flatten)]
    data: DataFlags,
}

/// For a command that reads labels.
#[derive(Args, Clone)]
#[command(next_help_heading = "Reading the data")]
pub struct DataFlags {
    /// The label column, if it is not named after the output
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    #[arg(skip)]
    weight: Option<String>,
    #[arg(skip)]
    group: Option<String>,
    #[command(flatten)]
    inputs: InputFlags,
}

/// For a command that reads only inputs.
#[derive(Args, Clone)]
#[command(next_help_heading = "Reading the data")]
pub struct InputFlags {
    /// The names of the columns, for a file without a header
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// The sheet of an xlsx workbook [default: the one with the columns]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// What separates cells [default: found from the header]
    #[arg(long, value_name = "CHARACTER", value_parser = separator)]
    separator: Option<u8>,
    /// The decimal mark [default: found from the numbers]
    #[arg(long, value_enum, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// How to read dates such as 01/02/2024 [default: as declared, or found from the dates]
    #[arg(long, value_enum, value_name = "ORDER")]
    date_order: Option<DateOrder>,
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !matches!(byte, b'"' | b'\n' | b'\r') => Ok(byte),
        _ => Err("give one character, such as `;`, or `tab`"),
    }
}

impl InputFlags {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            columns: self.columns.clone(),
            sheet: self.sheet.clone(),
            separator: self.separator,
            decimal: self.decimal,
            date_order: self.date_order,
            ..ReadOptions::default()
        }
    }
}

impl GroupedDataFlags {
    pub fn flags(&self) -> DataFlags {
        DataFlags { group: self.group.clone(), ..self.data.flags() }
    }
}

impl WeightedDataFlags {
    pub fn flags(&self) -> DataFlags {
        DataFlags { weight: self.weight.clone(), ..self.data.clone() }
    }
}

impl DataFlags {
    pub fn options(&self) -> ReadOptions {
        let DataFlags { label, weight, group, inputs } = self.clone();
        ReadOptions { label, weight, group, ..inputs.options() }
    }

    /// Refuses these flags where the command has no table to read, which `flag` would give it.
    pub fn require(&self, table: Option<&Path>, flag: &str) -> Outcome {
        if table.is_none() && self.options() != ReadOptions::default() {
            return Err(Failure::WrongCall(format!("there is no table to read: give one with `{flag}`")));
        }
        Ok(())
    }

    /// The labelled rows, of which there is at least one.
    pub fn read_examples(&self, path: &Path, schema: &Schema) -> Outcome<Examples> {
        self.read_examples_from(open(path)?, path, schema)
    }

    /// The inputs of all the rows, of which there is at least one.
    pub fn read_inputs(&self, path: &Path, schema: &Schema) -> Outcome<Table> {
        let (table, skipped) =
            table::read_table(open(path)?, schema, &self.options()).map_err(|error| table_failure(path, &error))?;
        note_skipped(path, skipped);
        if table.rows() == 0 {
            return Err(Failure::in_file(path, "there are no rows").with_help(Some("give a table of typical rows")));
        }
        Ok(table)
    }

    pub fn read_examples_from(&self, input: Data, path: &Path, schema: &Schema) -> Outcome<Examples> {
        Ok(read_labelled_from(input, path, schema, &self.options())?.examples)
    }
}

/// The labelled rows, of which there is at least one, and what else the options ask to know of them.
pub fn read_labelled(path: &Path, schema: &Schema, options: &ReadOptions) -> Outcome<Labelled> {
    read_labelled_from(open(path)?, path, schema, options)
}

fn read_labelled_from(input: Data, path: &Path, schema: &Schema, options: &ReadOptions) -> Outcome<Labelled> {
    let (labelled, skipped) =
        table::read_labelled(input, schema, options).map_err(|error| label_failure(path, error, schema, options))?;
    let labels = &labelled.examples.labels;
    note_skipped(path, skipped);
    require_weights(path, labels.len(), skipped)?;
    require_labels(path, labels.len())?;
    if labels.iter().all(|&label| label == labels[0]) {
        let class = schema.classes()[usize::from(labels[0])];
        terminal::note(format_args!(
            "{}: every row has the class `{class}`, so no other can be learnt",
            files::name(path)
        ));
    }
    Ok(labelled)
}

/// A table to read once: a file, a folder of Parquet files, or what comes down a pipe.
pub fn open(path: &Path) -> Outcome<Data<'static>> {
    Ok(if is_on_disk(path) { (&storage(path)?).into() } else { files::open(path)?.into() })
}

/// A table that can be read more than once. One that comes down a pipe is kept in memory.
pub fn storage(path: &Path) -> Outcome<Storage> {
    let opener = |path: PathBuf| move || File::open(&path);
    if !is_on_disk(path) {
        return Ok(Storage::bytes(files::read_whole(path)?));
    } else if path.is_file() {
        return Ok(Storage::file(opener(path.to_owned())));
    }
    let mut names = Vec::new();
    check_enclosing_folders(path)
        .and_then(|()| list(path, "", &mut names))
        .map_err(|error| table_failure(path, &error))?;
    Ok(Storage::folder(names.into_iter().map(|(name, path)| (name, opener(path)))))
}

fn is_on_disk(path: &Path) -> bool {
    !files::is_standard(path) && (path.is_file() || path.is_dir())
}

/// The files in and below a folder, without the hidden ones and marks such as `_SUCCESS` that writers leave there.
fn list(folder: &Path, prefix: &str, found: &mut Vec<(String, PathBuf)>) -> Result<(), TableError> {
    let mut entries = entries(folder)?;
    check_folder(&entries)
        .map_err(|error| TableError { part: prefix.strip_suffix('/').map(str::to_owned), ..error })?;
    entries.retain(|(name, _)| !name.starts_with(['.', '_']) || name.contains('='));
    entries.sort_by_cached_key(|(name, _)| (with_long_numbers(name), name.clone()));
    for (name, path) in entries {
        if path.is_dir() {
            list(&path, &format!("{prefix}{name}/"), found)?;
        } else {
            found.push((format!("{prefix}{name}"), path));
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> io::Result<Vec<(String, PathBuf)>> {
    let named = |entry: fs::DirEntry| (entry.file_name().to_string_lossy().into_owned(), entry.path());
    fs::read_dir(folder)?.map(|entry| entry.map(named)).collect()
}

/// Iceberg keeps its log in an inner folder.
fn check_folder(listed: &[(String, PathBuf)]) -> Result<(), TableError> {
    let log = listed.iter().find(|(name, _)| name == "metadata").and_then(|(_, path)| entries(path).ok());
    table::check_folder(&listed.iter().chain(log.iter().flatten()).map(|(name, _)| &**name).collect::<Vec<_>>())
}

/// A partition, or Iceberg's `data`, is no plainer than the table that it is part of.
fn check_enclosing_folders(folder: &Path) -> Result<(), TableError> {
    let is_part = |path: &&Path| path.file_name().is_some_and(|it| it == "data" || it.to_string_lossy().contains('='));
    let folder = folder.canonicalize()?;
    let parents = folder.ancestors().take_while(is_part).filter_map(Path::parent);
    parents.filter_map(|parent| entries(parent).ok()).try_for_each(|listed| check_folder(&listed))
}

/// So that `part-2` comes before `part-10`.
fn with_long_numbers(name: &str) -> Vec<u8> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let zeros = |run: &[u8]| if run[0].is_ascii_digit() { 20usize.saturating_sub(run.len()) } else { 0 };
    runs.flat_map(|run| std::iter::repeat_n(&b'0', zeros(run)).chain(run)).copied().collect()
}

pub fn require_weights(path: &Path, used_rows: usize, skipped: Skipped) -> Outcome {
    if used_rows > 0 || skipped.weightless == 0 {
        return Ok(());
    }
    Err(Failure::in_file(path, "every labelled row has the weight 0").with_help(Some("give `--weight` another column")))
}

pub fn require_labels(path: &Path, labelled_rows: usize) -> Outcome {
    if labelled_rows > 0 {
        return Ok(());
    }
    let failure = Failure::in_file(path, "there are no rows with a label");
    Err(failure
        .with_help(Some("this command needs the right answers, in the output's column or the one named by `--label`")))
}

pub fn table_failure(path: &Path, error: &TableError) -> Failure {
    Failure::in_file(path, error).with_help(error.help_with(FLAGS))
}

pub fn note_skipped(path: &Path, Skipped { titles, empty, totals, first_total, unlabelled, weightless }: Skipped) {
    if titles > 0 {
        terminal::note(format_args!("{}: passed over {} above the header", files::name(path), count(titles, "line")));
    }
    if empty > 0 {
        terminal::note(format_args!("{}: skipped {}", files::name(path), count(empty, "empty row")));
    }
    if let Some(first) = first_total {
        let (rows, from) = (count(totals, "row"), if totals > 1 { "from" } else { "at" });
        terminal::note(format_args!("{}: skipped {rows} of totals or footnotes, {from} {first}", files::name(path)));
    }
    if unlabelled > 0 {
        terminal::note(format_args!("{}: left out {} without a label", files::name(path), count(unlabelled, "row")));
    }
    if weightless > 0 {
        terminal::note(format_args!("{}: left out {} of weight 0", files::name(path), count(weightless, "row")));
    }
}

pub fn note_rare_class(examples: &Examples, schema: &Schema, folds: usize) {
    let scores = Confusion::new(&examples.labels, &examples.labels).by_class(schema.class_count());
    let occurring = schema.classes().into_iter().zip(scores).filter(|(_, score)| score.rows > 0);
    let rarest = occurring.min_by_key(|(_, score)| score.rows);
    // Leaving one row out at a time is meant to do this.
    if let Some((class, score)) = rarest.filter(|(_, score)| score.rows < folds && folds < examples.rows()) {
        let rows = count(score.rows, "row");
        terminal::note(format_args!(
            "the class `{class}` has only {rows}, so some of the {folds} folds test none of it"
        ));
    }
}

pub fn note_duplicates(examples: &Examples) {
    let copies: usize = learn::duplicates(examples).iter().map(|rows| rows.len() - 1).sum();
    if copies > 0 {
        let rows = count(copies, "row");
        terminal::note(format_args!("the table repeats {rows} more often than chance would, so copies share a fold"));
    }
}

pub fn note_unanswered(rows: usize) {
    if rows > 0 {
        terminal::note(format_args!("no answer for {}: a value is missing, or no rule applies", count(rows, "row")));
    }
}
