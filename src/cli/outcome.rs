//! What to say when answers cannot be set beside a column of outcomes.

use std::path::Path;

use super::Failure;
use crate::evaluate::OutcomeError;
use crate::theory::diagnostic::OptionNames;

pub fn outcome_failure(path: &Path, error: &OutcomeError, flags: OptionNames) -> Failure {
    Failure::in_file(path, error).with_help(match error {
        OutcomeError::Read(error) => error.help_with(flags),
        OutcomeError::TooManyValues(_) => Some(format!(
            "give {} a column with a few values, such as good and bad; cut a number into bands first",
            flags.of("keep")
        )),
        OutcomeError::OtherRows(_) => Some("remove the titles, totals and footnotes from the table".to_owned()),
    })
}
