//! `kbann diff`: proves two theories the same, or shows a row on which they differ.

use std::fmt;
use std::path::PathBuf;

use serde_json::json;

use super::terminal::FormatFlag;
use super::{Failure, Outcome, files};
use crate::analysis::{Difference, Value, Verdict, compare};
use crate::present::Figures;

/// Prove that two theories always give the same answer, or show a row on which they do not
#[derive(clap::Args)]
pub struct Diff {
    /// A `.rules` file
    #[arg(value_name = "THEORY")]
    first: PathBuf,
    /// The `.rules` file to compare it with
    #[arg(value_name = "THEORY")]
    second: PathBuf,
    #[command(flatten)]
    format: FormatFlag,
}

impl Diff {
    pub fn run(self) -> Outcome {
        let (first, second) = (files::read_theory(&self.first)?, files::read_theory(&self.second)?);
        let finding =
            Finding { names: [first.source().name(), second.source().name()], verdict: compare(&first, &second) };
        match self.format.print(&finding) {
            // The exit code is the verdict, even if nobody reads the words.
            Ok(()) | Err(Failure::ClosedPipe) if finding.verdict != Verdict::Same => Err(Failure::Reported),
            printed => printed,
        }
    }
}

struct Finding<'a> {
    names: [&'a str; 2],
    verdict: Verdict,
}

impl fmt::Display for Finding<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [first, second] = self.names;
        let Difference { row, answers, same_on_complete_rows } = match &self.verdict {
            Verdict::Same => return writeln!(formatter, "{first} and {second} give the same answer on every row."),
            Verdict::Unknown(doubt) => {
                return writeln!(formatter, "Could not decide whether {first} and {second} are the same: {doubt}.");
            }
            Verdict::Differs(difference) => difference,
        };
        writeln!(formatter, "The theories differ on this row:\n\n    {row}\n")?;
        for (name, answer) in self.names.iter().zip(answers) {
            match answer {
                Some(answer) => writeln!(formatter, "{name} answers {answer}.")?,
                None => writeln!(formatter, "{name} has no answer.")?,
            }
        }
        if *same_on_complete_rows {
            writeln!(formatter, "They agree on every row with no missing or ambiguous value and no huge number.")?;
        }
        Ok(())
    }
}

impl Figures for Finding<'_> {
    fn json(&self) -> serde_json::Value {
        match &self.verdict {
            Verdict::Same => json!({"verdict": "same"}),
            Verdict::Unknown(doubt) => json!({"verdict": "unknown", "reason": doubt.to_string()}),
            Verdict::Differs(Difference { row, answers, same_on_complete_rows }) => {
                let cells = row.entries.iter().map(|entry| {
                    let value = match &entry.value {
                        Value::Missing => json!(null),
                        Value::Number(number) => json!(number),
                        Value::Bool(value) => json!(value),
                        Value::Category(text) | Value::Sequence(text) => json!(text),
                    };
                    (entry.input.clone(), value)
                });
                json!({
                    "verdict": "differs",
                    "row": cells.collect::<serde_json::Map<_, _>>(),
                    "answers": answers,
                    "same_on_complete_rows": same_on_complete_rows,
                })
            }
        }
    }
}
