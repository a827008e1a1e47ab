//! Whether two theories are the same, with a row on which they differ.

use std::fmt;

use serde_json::json;

use super::Figures;
use crate::analysis::{Counterexample, Equivalence, WitnessValue};

/// What `diff` found.
pub struct DiffSummary<'a> {
    /// What to call the two theories.
    pub names: [&'a str; 2],
    /// The result of comparing them.
    pub verdict: Equivalence,
}

impl fmt::Display for DiffSummary<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [first, second] = self.names;
        let Counterexample { row, answers, same_on_complete_rows } = match &self.verdict {
            Equivalence::Same => return writeln!(formatter, "{first} and {second} give the same answer on every row."),
            Equivalence::Unknown(doubt) => {
                return writeln!(formatter, "Could not decide whether {first} and {second} are the same: {doubt}.");
            }
            Equivalence::Differs(difference) => difference,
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

impl Figures for DiffSummary<'_> {
    fn json(&self) -> serde_json::Value {
        match &self.verdict {
            Equivalence::Same => json!({"verdict": "same"}),
            Equivalence::Unknown(doubt) => json!({"verdict": "unknown", "reason": doubt.to_string()}),
            Equivalence::Differs(Counterexample { row, answers, same_on_complete_rows }) => {
                let cells = row.entries.iter().map(|entry| {
                    let value = match &entry.value {
                        WitnessValue::Missing => json!(null),
                        WitnessValue::Number(number) => json!(number),
                        WitnessValue::Bool(value) => json!(value),
                        WitnessValue::Category(text) | WitnessValue::Sequence(text) => json!(text),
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
