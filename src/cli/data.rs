//! The flags that say how to read a table, and the reading of one.

use std::io::Read;
use std::path::Path;

use clap::{Args, ValueEnum};

use super::{Failure, Outcome, files, terminal};
use crate::evaluate::Confusion;
use crate::present::count;
use crate::schema::Schema;
use crate::table::{self, Decimal, Examples, ReadOptions, Skipped, TableError};

#[derive(Args)]
#[command(next_help_heading = "Reading the data")]
pub struct DataFlags {
    /// The names of the columns, for a file without a header
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// The label column, if it is not named after the output
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// Keep rows that share this column's value, such as one patient's, in one fold
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// What separates cells [default: found from the header]
    #[arg(long, value_name = "CHARACTER", value_parser = separator)]
    separator: Option<u8>,
    /// The decimal mark [default: found from the numbers]
    #[arg(long, value_enum, value_name = "MARK")]
    decimal: Option<DecimalMark>,
}

#[derive(Clone, Copy, ValueEnum)]
enum DecimalMark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] if !matches!(byte, b'"' | b'\n' | b'\r') => Ok(byte),
        _ => Err("give one character, such as `;`, or `tab`"),
    }
}

impl DataFlags {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            columns: self.columns.clone(),
            label: self.label.clone(),
            keep: Vec::new(),
            group: self.group.clone(),
            separator: self.separator,
            decimal: self.decimal.map(|mark| match mark {
                DecimalMark::Point => Decimal::Point,
                DecimalMark::Comma => Decimal::Comma,
            }),
        }
    }

    /// The labelled rows, of which there is at least one.
    pub fn read_examples(&self, path: &Path, schema: &Schema) -> Outcome<Examples> {
        self.read_examples_from(files::open(path)?, path, schema)
    }

    pub fn read_examples_from(&self, input: impl Read + Send, path: &Path, schema: &Schema) -> Outcome<Examples> {
        let read = table::read_examples(input, schema, &self.options());
        let (examples, skipped) = read.map_err(|error| table_failure(path, &error))?;
        note_skipped(path, skipped);
        require_labels(path, examples.rows())?;
        if examples.labels.iter().all(|&label| label == examples.labels[0]) {
            let class = schema.classes()[usize::from(examples.labels[0])];
            terminal::note(format_args!(
                "{}: every row has the class `{class}`, so no other can be learnt",
                files::name(path)
            ));
        }
        Ok(examples)
    }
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
    Failure::in_file(path, error).with_help(error.help())
}

pub fn note_skipped(path: &Path, Skipped { titles, empty, unlabelled }: Skipped) {
    if titles > 0 {
        terminal::note(format_args!("{}: passed over {} above the header", files::name(path), count(titles, "line")));
    }
    if empty > 0 {
        terminal::note(format_args!("{}: skipped {}", files::name(path), count(empty, "empty row")));
    }
    if unlabelled > 0 {
        terminal::note(format_args!("{}: left out {} without a label", files::name(path), count(unlabelled, "row")));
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

pub fn note_unanswered(rows: usize) {
    if rows > 0 {
        terminal::note(format_args!("no answer for {}: a value is missing, or no rule applies", count(rows, "row")));
    }
}
