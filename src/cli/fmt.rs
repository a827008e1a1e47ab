//! `kbann fmt`: formats theories in place, or checks that they are formatted.

use std::path::{Path, PathBuf};

use super::files::{self, Destination};
use super::{Failure, Outcome};
use crate::theory::Rejected;
use crate::theory::syntax;

/// Lay theories out in the standard way, keeping their comments
#[derive(clap::Args)]
pub struct Fmt {
    /// Each is rewritten in place; `-` goes from standard input to standard output
    #[arg(required = true, value_name = "THEORY")]
    theories: Vec<PathBuf>,
    /// Change nothing, and fail if a theory is not formatted
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn run(self) -> Outcome {
        let failures = self.theories.iter().filter_map(|path| self.format(path).err());
        if failures.map(Failure::report).max().unwrap_or(0) == 0 { Ok(()) } else { Err(Failure::Reported) }
    }

    fn format(&self, path: &Path) -> Outcome {
        let source = files::read_source(path)?;
        let formatted =
            syntax::format(&source).map_err(|diagnostics| Rejected { source: source.clone(), diagnostics })?;
        let (is_changed, destination) = (formatted != source.text(), Destination::in_place(path)?);
        if self.check && is_changed {
            let lines = source.text().split('\n').zip(formatted.split('\n'));
            let line = lines.take_while(|(before, after)| before == after).count() + 1;
            let failure = Failure::in_file(path, format_args!("not formatted, from line {line}"));
            return Err(failure.with_help(Some(format!("run `kbann fmt {}`", path.display()))));
        }
        if !self.check && (is_changed || destination.is_standard_output()) {
            destination.write(formatted.as_bytes())?;
        }
        Ok(())
    }
}
