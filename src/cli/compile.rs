//! `kbann compile`: a theory's network, untrained.

use std::path::PathBuf;

use super::Outcome;
use super::data::DataFlags;
use super::files::{self, Destination};
use super::terminal::FormatFlag;
use crate::cli::output::Content;
use crate::learn;
use crate::model::Expert;
use crate::model::network::Network;
use crate::present::Shape;

/// Translate a theory to a network that answers just as it does
#[derive(clap::Args)]
pub struct Compile {
    /// A `.rules` file
    theory: PathBuf,
    /// Put DAID's weights, from these labelled rows, on the added links
    #[arg(long, value_name = "DATA")]
    daid: Option<PathBuf>,
    /// Also rank rows by how firmly the rules hold, on the scale of this table, which needs no labels
    #[arg(long, value_name = "DATA", conflicts_with_all = ["daid", "label"])]
    soft: Option<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    format: FormatFlag,
    #[command(flatten)]
    reading: DataFlags,
}

impl Compile {
    pub fn run(self) -> Outcome {
        let data = self.daid.as_deref().or(self.soft.as_deref());
        self.reading.require(data, "--soft")?;
        let destination =
            Destination::new(&self.output, Content::Model, &[&self.theory, data.unwrap_or(&self.theory)])?;
        let theory = files::read_theory(&self.theory)?;
        let model = match data {
            None => Expert::from(Network::compile(theory)?),
            Some(data) if self.soft.is_some() => {
                learn::compile_softly(theory.clone(), &self.reading.read_inputs(data, theory.schema())?)?
            }
            Some(data) => {
                learn::compile_with_daid(theory.clone(), &self.reading.read_examples(data, theory.schema())?)?
            }
        };
        destination.write(&model.to_bytes())?;
        model.network().map_or(Ok(()), |network| self.format.print_beside(&destination, &Shape(network)))
    }
}
