//! `kbann test`: runs the `test` statements of theories.

use std::path::PathBuf;

use super::terminal::{self, Format, FormatFlag};
use super::{Failure, Outcome, files};
use crate::explain::run_tests;
use crate::present::TestSummary;

/// Run the tests in theories, and name the rules that none of them reaches
#[derive(clap::Args)]
pub struct TestCommand {
    /// `.rules` files
    #[arg(required = true, value_name = "THEORY")]
    theories: Vec<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
}

impl TestCommand {
    pub fn run(self) -> Outcome {
        let read = self.theories.iter().map(|path| files::read_theory(path).map_err(Failure::report));
        let theories: Vec<_> = read.flatten().collect();
        let reports = TestSummary(theories.iter().map(|theory| (&**theory, run_tests(theory))).collect());
        for (theory, report) in reports.0.iter().filter(|_| self.format.format == Format::Text) {
            let failures: Vec<_> = report.results.iter().filter_map(|result| result.diagnostic(theory)).collect();
            terminal::diagnostics(theory.source(), &failures);
        }
        let printed = self.format.print(&reports);
        let has_failed = theories.len() < self.theories.len() || reports.results().any(|(_, result)| !result.passed());
        if has_failed { Err(Failure::Reported) } else { printed }
    }
}
