//! `kbann lsp`: runs the language server on standard input and output.

use std::io::{self, BufReader};

use super::server::{Ending, serve};
use crate::cli::failure::{Failure, Outcome};

/// Serve an editor, by the Language Server Protocol on standard input and output
#[derive(clap::Args)]
pub struct Lsp {
    /// Some editors always pass this. There is no other transport.
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub(in crate::cli) fn run(self) -> Outcome {
        match serve(BufReader::new(io::stdin()), io::stdout()) {
            Ok(Ending::Orderly) => Ok(()),
            Ok(Ending::Abrupt) => Err(Failure::new("the editor left without asking the server to shut down")),
            Err(error) => Err(Failure::new(format!("lost the editor: {error}"))),
        }
    }
}
