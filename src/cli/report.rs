//! `kbann report`: one page for the person who has to sign an expert off.

use std::path::{Path, PathBuf};

use super::data::DataFlags;
use super::files::{self, Destination};
use super::{Failure, Outcome};
use crate::cli::output::Content;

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
    #[command(flatten)]
    reading: DataFlags,
}

impl ReportCommand {
    pub fn run(self) -> Outcome {
        if self
            .output
            .extension()
            .is_some_and(|end| ["pdf", "docx", "png"].iter().any(|own| end.eq_ignore_ascii_case(own)))
        {
            let help = "end the name in `.html`; a browser can print that as a PDF";
            return Err(Failure::in_file(&self.output, "a report is an HTML page").with_help(Some(help)));
        }
        let destination = Destination::new(&self.output, Content::Report, &[&self.expert, &self.data])?;
        let expert = &files::read_expert(&self.expert)?;
        expert.theory().check_size("report on")?;
        let examples = &self.reading.read_examples(&self.data, expert.schema())?;
        // The folders above the files are no business of whoever is sent the page.
        let name = |path: &Path| files::name(path.file_name().map_or(path, Path::new));
        let (expert_name, data_name) = (&name(&self.expert), &name(&self.data));
        destination.write(crate::report::Report { expert, expert_name, examples, data_name }.to_html().as_bytes())
    }
}
