//! `kbann check`: reports theories' errors and warnings, and applies the safe fixes.

use std::path::{Component, Path, PathBuf};

use clap::ValueEnum;

use super::data::{self, DataFlags};
use super::failure::FLAGS;
use super::files::{self, Destination};
use super::{Failure, Outcome, terminal};
use crate::analysis;
use crate::present::count;
use crate::table::Storage;
use crate::theory::diagnostic::{self, Diagnostic, DiagnosticCode, Severity, Source};
use crate::theory::{self, Checked};

/// Report the errors and warnings in theories
#[derive(clap::Args)]
pub struct Check {
    #[arg(required_unless_present = "explain", value_name = "THEORY")]
    theories: Vec<PathBuf>,
    /// Also check the declarations and the rules against this table
    #[arg(long, value_name = "DATA", conflicts_with = "explain")]
    data: Option<PathBuf>,
    /// Rewrite each theory with the fixes that need no guess, then report what is left
    #[arg(long)]
    fix: bool,
    /// Fail on a warning, as on an error
    #[arg(long)]
    deny_warnings: bool,
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value_t = DiagnosticFormat::Text)]
    format: DiagnosticFormat,
    /// Print what a code means, with an example and its cure
    #[arg(long, value_name = "CODE", value_parser = explanation, conflicts_with = "theories")]
    explain: Option<&'static str>,
    #[command(flatten)]
    reading: DataFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum DiagnosticFormat {
    Text,
    Json,
    Sarif,
}

fn explanation(code: &str) -> Result<&'static str, &'static str> {
    DiagnosticCode::find(code)
        .and_then(DiagnosticCode::explanation)
        .ok_or("give a code as a message shows it, such as `E101`")
}

impl Check {
    pub fn run(self) -> Outcome {
        self.reading.require(self.data.as_deref(), "--data")?;
        if let Some(explanation) = self.explain {
            return terminal::print(format_args!("{explanation}\n"));
        }
        let table = self.data.as_deref().map(data::storage).transpose()?;
        let mut checked = Vec::new();
        let mut has_failed = false;
        for path in &self.theories {
            match self.check(path, table.as_ref()) {
                Ok(found) => checked.push(found),
                Err(failure) => has_failed |= failure.report() != 0,
            }
        }
        let least = if self.deny_warnings { Severity::Warning } else { Severity::Error };
        has_failed |= checked.iter().flat_map(|(_, found)| found).any(|diagnostic| diagnostic.severity >= least);

        let all: Vec<_> = checked.iter().map(|(source, found)| (source, &found[..])).collect();
        let printed = match self.format {
            // An empty list would say that all is well with a file that could not be read.
            _ if checked.is_empty() => Ok(()),
            DiagnosticFormat::Text => Ok(()),
            DiagnosticFormat::Json => terminal::print_json(&diagnostic::json(&all)),
            DiagnosticFormat::Sarif => terminal::print_json(&diagnostic::sarif(&all, all.len() == self.theories.len())),
        };
        if has_failed { Err(Failure::Reported) } else { printed }
    }

    fn check(&self, path: &Path, table: Option<&Storage>) -> Outcome<(Source, Vec<Diagnostic>)> {
        let mut source = files::read_source(path)?;
        if self.fix {
            source = self.fix(path, source)?;
        }
        let checked = Checked::new(source.clone()).without_tree();
        let lints = match (&checked.theory, self.data.as_deref().zip(table)) {
            (Err(_), _) => Vec::new(),
            (Ok(theory), None) => analysis::lint(theory),
            (Ok(theory), Some((data, table))) => {
                analysis::lint_with_data(theory, &files::name(data), table, &self.reading.options(), FLAGS)
                    .map_err(|error| data::table_failure(data, &error))?
            }
        };
        let found = checked.with_lints(|_| lints).diagnostics;
        if self.format == DiagnosticFormat::Text {
            terminal::diagnostics(&source, &found);
            terminal::note(format_args!("{}: {}", source.name(), summary(&found)));
        }
        if self.format == DiagnosticFormat::Sarif {
            source = Source::new(sarif_path(path).to_string_lossy(), source.text());
        }
        Ok((source, found))
    }

    /// A theory from standard input goes to standard output, fixed or not.
    fn fix(&self, path: &Path, source: Source) -> Outcome<Source> {
        let destination = Destination::in_place(path)?;
        if destination.is_standard_output() && self.format != DiagnosticFormat::Text {
            let failure = Failure::new("the fixed theory and the diagnostics cannot share standard output");
            return Err(failure.with_help(Some("give the theory as a file, or leave out `--format`")));
        }
        let fixed = theory::fix(source);
        if fixed.count > 0 || destination.is_standard_output() {
            destination.write(fixed.source.text().as_bytes())?;
        }
        if fixed.count > 0 {
            terminal::note(format_args!("{}: fixed {}", fixed.source.name(), count(fixed.count, "mistake")));
        }
        Ok(fixed.source)
    }
}

/// A log names every text by a URI, and a `file` URI may not hold `..`.
fn sarif_path(path: &Path) -> PathBuf {
    if files::is_standard(path) {
        return "/dev/stdin".into();
    }
    let goes_up = path.has_root() && path.components().any(|part| part == Component::ParentDir);
    goes_up.then(|| path.canonicalize().ok()).flatten().unwrap_or_else(|| path.into())
}

fn summary(found: &[Diagnostic]) -> String {
    let counted = |severity: Severity| {
        let number = found.iter().filter(|diagnostic| diagnostic.severity == severity).count();
        if number == 0 { format!("no {}s", severity.name()) } else { count(number, severity.name()) }
    };
    let fixable = match found.iter().filter(|diagnostic| !diagnostic.fix.is_empty()).count() {
        0 => String::new(),
        fixable => format!("; `--fix` mends {fixable}"),
    };
    format!("{}, {}{fixable}", counted(Severity::Error), counted(Severity::Warning))
}
