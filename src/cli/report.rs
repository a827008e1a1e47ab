//! `kbann report`: one page for the person who has to sign an expert off.

use std::path::{Path, PathBuf};

use super::data::{self, WeightedDataFlags};
use super::files::{self, Destination};
use super::goal::GoalFlags;
use super::{Failure, Outcome};
use crate::cli::output::Content;
use crate::report::{Report, ReportOptions};
use crate::table::{Labelled, ReadOptions};

/// Write one self-contained HTML page that judges a theory or a model
#[derive(clap::Args)]
pub struct ReportCommand {
    /// A `.rules` file or a model file
    expert: PathBuf,
    /// A table with the inputs and the label, best of rows that the model was not trained on
    data: PathBuf,
    /// The page to write
    #[arg(short, long, value_name = "FILE.html")]
    output: PathBuf,
    /// Also give the figures for each value of this column
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    #[command(flatten)]
    goal: GoalFlags,
    #[command(flatten)]
    reading: WeightedDataFlags,
}

impl ReportCommand {
    pub fn run(self) -> Outcome {
        if self
            .output
            .extension()
            .is_some_and(|end| ["pdf", "docx", "png"].iter().any(|other| end.eq_ignore_ascii_case(other)))
        {
            let help = "end the name in `.html`; a browser can print that as a PDF";
            return Err(Failure::in_file(&self.output, "a report is an HTML page").with_help(Some(help)));
        }
        let destination = Destination::new(&self.output, Content::Report, &[&self.expert, &self.data])?;
        let expert = &files::read_expert(&self.expert)?;
        expert.theory().check_size("report on")?;
        let reading = ReadOptions { by: self.by.clone(), ..self.reading.flags().options() };
        let Labelled { examples, by, .. } = &data::read_labelled(&self.data, expert.schema(), &reading)?;
        let options =
            ReportOptions { goal: self.goal.options(), by: self.by.as_deref().map(|column| (column, &by[..])) };
        // The folders above the files are no business of whoever is sent the page.
        let name = |path: &Path| files::name(path.file_name().map_or(path, Path::new));
        let (expert_name, data_name) = (&name(&self.expert), &name(&self.data));
        destination.write(
            Report { expert, expert_name, examples, data_name }
                .to_html_with(&options)
                .map_err(Failure::new)?
                .as_bytes(),
        )
    }
}
