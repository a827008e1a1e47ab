//! `kbann predict`: an answer for each row, as CSV or Parquet.

use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::data::{self, InputFlags};
use super::files::{self, Destination};
use super::{Failure, Outcome};
use crate::cli::output::Content;
use crate::model::Expert;
use crate::present::{self, Extras, PredictError};
use crate::table::ReadOptions;

/// The extensions of tables, other than Excel's, that no command writes.
pub const UNWRITTEN_FORMATS: [&str; 7] = ["tsv", "tab", "json", "jsonl", "ods", "arrow", "feather"];

/// Answer each row of a table
#[derive(clap::Args)]
pub struct Predict {
    /// A `.rules` file or a model file
    expert: PathBuf,
    /// A table with the inputs
    data: PathBuf,
    /// The file to write: CSV, or what a name that ends in `.parquet` or `.gz` asks for
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Add each class's probability
    #[arg(long)]
    proba: bool,
    /// Add which of a mixture's experts answered
    #[arg(long)]
    route: bool,
    /// Add the written rules that hold, and for a model the inputs that pushed most towards its answer
    #[arg(long)]
    reasons: bool,
    /// Add a base and each input's contribution, which add up to a model's log-odds
    #[arg(long)]
    contributions: bool,
    /// Add the truth of each named predicate
    #[arg(long)]
    predicates: bool,
    /// Add the value of each of these `let`s
    #[arg(long, value_name = "LETS", value_delimiter = ',')]
    values: Vec<String>,
    #[command(flatten)]
    threshold: ThresholdFlag,
    /// Copy these columns of the data
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    keep: Vec<String>,
    #[command(flatten)]
    reading: InputFlags,
}

#[derive(clap::Args)]
pub struct ThresholdFlag {
    /// Answer a class wherever its probability is at least P; of two classes, true or the one that is not the default
    #[arg(long, value_name = "[CLASS=]P")]
    threshold: Option<String>,
}

impl ThresholdFlag {
    /// The expert, with the threshold if one is given.
    pub fn apply(&self, expert: Expert) -> Outcome<Expert> {
        let Some(threshold) = &self.threshold else { return Ok(expert) };
        expert.with_threshold(threshold).map_err(|error| Failure::WrongCall(format!("`--threshold`: {error}")))
    }
}

impl Predict {
    pub fn run(self) -> Outcome {
        let destination = Destination::new(&self.output, Content::Table, &[&self.expert, &self.data])?;
        let writing = self.writing()?;
        let expert = self.threshold.apply(files::read_expert(&self.expert)?)?;
        if self.predicates && !expert.members().is_empty() && !expert.is_blend() {
            return Err(Failure::WrongCall(
                "an integrated model has no `--predicates`: ask one of its theories".into(),
            ));
        }
        let input = data::open(&self.data)?;
        let options = ReadOptions { keep: self.keep, ..self.reading.options() };
        let extras = Extras {
            probabilities: self.proba,
            route: self.route,
            reasons: self.reasons,
            contributions: self.contributions,
            predicates: self.predicates,
            values: self.values,
        };
        let predicted = destination.fill(|output| {
            let written = match writing {
                Writing::Csv => present::write_predictions(&expert, input, &options, &extras, output),
                Writing::Gzip => {
                    let mut packed = GzEncoder::new(output, Compression::new(GZIP_LEVEL));
                    present::write_predictions(&expert, input, &options, &extras, &mut packed)
                        .and_then(|predicted| Ok(packed.finish()?.flush().map(|()| predicted)?))
                }
                #[cfg(feature = "parquet")]
                Writing::Parquet => present::write_parquet_predictions(&expert, input, &options, &extras, output),
            };
            written.map_err(|error| match error {
                PredictError::Read(error) => data::table_failure(&self.data, &error),
                PredictError::Write(error) => destination.failure(error),
                PredictError::NoLogOdds(error) => Failure::WrongCall(format!("`--contributions`: {error}")),
                PredictError::UnknownValue(error) => {
                    Failure::in_file(&self.expert, &error).with_help(Some(value_help(&expert, &error.name)))
                }
            })
        })?;
        data::note_skipped(&self.data, predicted.skipped);
        data::note_unanswered(predicted.without_answer);
        Ok(())
    }

    fn writing(&self) -> Outcome<Writing> {
        let refusal = |cause: &str, cure: &str| Err(Failure::in_file(&self.output, cause).with_help(Some(cure)));
        match self.output.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("gz") => Ok(Writing::Gzip),
            #[cfg(feature = "parquet")]
            Some("parquet" | "pq") => Ok(Writing::Parquet),
            #[cfg(not(feature = "parquet"))]
            Some("parquet" | "pq") => {
                refusal("this kbann was built without its `parquet` feature", "write CSV, or install with that feature")
            }
            Some("xlsx" | "xls") => {
                refusal("kbann does not write workbooks", "end the name in `.csv`, which a spreadsheet opens")
            }
            Some(other) if UNWRITTEN_FORMATS.contains(&other) => {
                refusal("kbann writes only CSV and Parquet", "end the name in `.csv` or `.parquet`")
            }
            _ => Ok(Writing::Csv),
        }
    }
}

/// What to do about a name after `--values` that is no `let`.
fn value_help(expert: &Expert, name: &str) -> String {
    if expert.schema().inputs.iter().any(|input| input.name == name) {
        format!("it is an input: copy it with `--keep {name}`")
    } else if expert.theory().predicates().any(|(_, predicate)| predicate.name == name) {
        "it is a predicate: add it with `--predicates`".to_owned()
    } else if !expert.members().is_empty() && !expert.is_blend() {
        "an integrated model has no `let`s of its own: ask one of its theories".to_owned()
    } else {
        "give `--values` the names of `let` statements, with commas between them".to_owned()
    }
}

enum Writing {
    Csv,
    Gzip,
    #[cfg(feature = "parquet")]
    Parquet,
}

/// One thread packs all the output, and at higher levels it cannot keep up with the answers.
pub const GZIP_LEVEL: u32 = 2;
