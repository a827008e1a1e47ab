//! `kbann integrate`: one model from several experts.

use std::path::{Path, PathBuf};

use clap::value_parser;

use super::data::{self, GroupedDataFlags};
use super::files::{self, Destination};
use super::goal::GoalFlags;
use super::terminal::{self, FormatFlag};
use super::{Failure, Outcome};
use crate::cli::output::Content;
use crate::integrate::{self, IntegrateError, IntegrateOptions, Integrated, Method, Request, Roster};
use crate::present::Scores;
use crate::table::{self, ReadOptions, Storage};
use crate::theory::schema::Schema;

/// Combine experts into one model, without changing any of them
#[derive(clap::Args)]
pub struct Integrate {
    /// `.rules` files, model files, `mlp:N` for a new network with N hidden units, or `column:NAME` for another
    /// system's answers or probabilities
    #[arg(required = true, num_args = 2.., value_name = "EXPERT", value_parser = ExpertArgument::parse)]
    experts: Vec<ExpertArgument>,
    /// A table with every expert's inputs, and the label
    #[arg(long)]
    data: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// How to combine them
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    /// Train new networks first and then hold them, where `competitive` would train them with its gate
    #[arg(long)]
    freeze: bool,
    /// Let the networks that were given go on learning
    #[arg(long)]
    learn: bool,
    /// Give the `competitive` gate a hidden layer of N units
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    gate_hidden: Option<u16>,
    /// Use N `competitive` gates, and one more to choose between them
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(2..=64))]
    hierarchy: Option<u16>,
    /// The same seed gives the same model
    #[arg(long, default_value_t = IntegrateOptions::default().seed)]
    seed: u64,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    goal: GoalFlags,
    #[command(flatten)]
    reading: GroupedDataFlags,
}

#[derive(Clone)]
enum ExpertArgument {
    File(PathBuf),
    Other(String, Request),
}

impl ExpertArgument {
    fn parse(text: &str) -> Result<ExpertArgument, &'static str> {
        Ok(Request::parse(text)
            .transpose()?
            .map_or(ExpertArgument::File(text.into()), |request| ExpertArgument::Other(text.into(), request)))
    }

    /// The expert's name, and what it is.
    fn request(&self) -> Outcome<(String, Request)> {
        Ok(match self {
            ExpertArgument::Other(name, request) => (name.clone(), request.clone()),
            ExpertArgument::File(path) => {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                (name, Request::Given(files::read_expert(path)?))
            }
        })
    }

    fn path(&self) -> Option<&Path> {
        if let ExpertArgument::File(path) = self { Some(path) } else { None }
    }
}

impl Integrate {
    pub fn run(self) -> Outcome {
        let inputs: Vec<&Path> = self.experts.iter().filter_map(ExpertArgument::path).chain([&*self.data]).collect();
        let destination = Destination::new(&self.output, Content::Model, &inputs)?;
        let requests = self.experts.iter().map(ExpertArgument::request).collect::<Outcome<_>>()?;
        // A column's type is found by reading it, so the table is read more than once.
        let table = data::storage(&self.data)?;
        let roster = self.roster(requests, &table)?;
        let examples = self.reading.flags().read_examples_from((&table).into(), &self.data, roster.schema())?;
        drop(table);

        let options = IntegrateOptions {
            method: self.method,
            freeze: self.freeze,
            learn: self.learn,
            gate_hidden: self.gate_hidden.unwrap_or(0).into(),
            hierarchy: self.hierarchy.unwrap_or(0).into(),
            goal: self.goal.options(),
            seed: self.seed,
        };
        let fit = |progress: crate::learn::Progress| integrate::integrate(&roster, &examples, &options, progress);
        let Integrated { expert, card, fitted_before } =
            terminal::with_progress("integrating", fit).map_err(|error| self.failure(error))?;
        destination.write(&expert.to_bytes())?;
        for name in fitted_before {
            terminal::note(format_args!("{name} was fitted to these very rows, so it is judged out of fold"));
        }
        terminal::note("these scores are on the training rows; `kbann eval` gives them on others");
        self.format.print_beside(&destination, &Scores { expert: &expert, card: &card })
    }

    fn roster(&self, requests: Vec<(String, Request)>, storage: &Storage) -> Outcome<Roster> {
        let reading = self.reading.flags().options();
        let is_declared = self.experts.iter().any(|source| source.path().is_some());
        let inferred = (!is_declared).then(|| self.infer_schema(storage, &reading)).transpose()?;
        let read = |schema: &_| {
            table::read_examples(storage, schema, &reading.for_one_of_several(schema)).map(|(examples, _)| examples)
        };
        Roster::gather(requests, inferred, read).map_err(|error| self.failure(error))
    }

    /// With no theory among the experts, the table declares itself, as it does for `init`.
    fn infer_schema(&self, storage: &Storage, reading: &ReadOptions) -> Outcome<Schema> {
        let inferred =
            table::infer_schema(storage, reading).map_err(|error| data::table_failure(&self.data, &error))?;
        let unlabelled =
            || Failure::WrongCall("no expert declares the output, so name its column with `--label`".into());
        let mut schema = inferred.schema().ok_or_else(unlabelled)?;
        let set_aside = Vec::from_iter(reading.group.iter().chain(&reading.weight).map(|name| table::fold_name(name)));
        schema.inputs.retain(|input| !set_aside.contains(&table::fold_name(&input.name)));
        Ok(schema)
    }

    fn failure(&self, error: IntegrateError) -> Failure {
        match error {
            IntegrateError::Clash(clash) => clash.into(),
            IntegrateError::Unused(unused) => unused.into(),
            IntegrateError::Train(error) => error.into(),
            IntegrateError::Table(error) => data::table_failure(&self.data, &error),
            IntegrateError::Column { .. } => Failure::in_file(&self.data, error),
            other => Failure::new(other),
        }
    }
}
