//! Whether two theories are the same, with a row on which they differ; and how two experts differ on a table.

use std::fmt;

use serde_json::json;

use super::{Figures, Grid, count, grouped, percent};
use crate::analysis::{Counterexample, Equivalence, WitnessValue};
use crate::evaluate::Changes;
use crate::model::Expert;
use crate::theory::print;

/// Two experts' goals as statements, where they are not the same.
pub struct GoalDifference([Vec<String>; 2]);

impl GoalDifference {
    /// Nothing if they have the same goals.
    pub fn between(experts: [&Expert; 2]) -> Option<GoalDifference> {
        let mut goals = experts.map(|expert| print::goals(expert.goal(), expert.schema()));
        goals.iter_mut().for_each(|statements| statements.sort());
        (goals[0] != goals[1]).then_some(GoalDifference(goals))
    }

    fn write(&self, names: [&str; 2], out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "\nTheir goals differ:")?;
        names.iter().zip(&self.0).try_for_each(|(name, goals)| match goals.is_empty() {
            true => writeln!(out, "  {name} has none."),
            false => writeln!(out, "  {name} has `{}`", goals.join(" ")),
        })
    }
}

fn with_goals(mut figures: serde_json::Value, goals: Option<&GoalDifference>) -> serde_json::Value {
    if let Some(GoalDifference(goals)) = goals {
        figures["goals"] = json!(goals);
    }
    figures
}

/// What `diff` found on a table.
pub struct ChangeSummary<'a> {
    /// What to call the two experts.
    pub names: [&'a str; 2],
    /// The rows whose answer changes.
    pub changes: Changes,
    /// Their goals, if those differ.
    pub goals: Option<GoalDifference>,
}

impl fmt::Display for ChangeSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let ([old, new], changes) = (self.names, &self.changes);
        let (changed, rows) = (changes.changed(), count(changes.rows, "row"));
        if changed == 0 {
            writeln!(out, "{old} and {new} give the same answer on the table's {rows}.")?;
        } else {
            let share = percent(changed as f64 / changes.rows as f64);
            writeln!(out, "From {old} to {new}, the answer changes on {} of {rows} ({share}).\n", grouped(changed))?;
            let mut grid = Grid::new(2 + usize::from(changes.label.is_some()));
            let label = changes.label.as_ref().map(|_| "label");
            grid.row(["old", "new"].into_iter().chain(label).chain(["rows", "first row"]));
            for group in &changes.groups {
                let answers = [&group.old, &group.new].map(|it| it.as_deref().unwrap_or("(no answer)").to_owned());
                let label = label.map(|_| group.label.as_deref().unwrap_or("(missing)").escape_debug().to_string());
                grid.row(answers.into_iter().chain(label).chain([grouped(group.rows), group.first_row.to_string()]));
            }
            write!(out, "{grid}")?;
            if let Some((fixed, broken)) = changes.fixed_and_broken {
                writeln!(out, "\nIt fixes {} and breaks {}.", count(fixed, "row"), grouped(broken))?;
            }
        }
        self.goals.iter().try_for_each(|goals| goals.write(self.names, out))
    }
}

impl Figures for ChangeSummary<'_> {
    fn json(&self) -> serde_json::Value {
        let changes = &self.changes;
        let groups = changes.groups.iter().map(
            |it| json!({"old": it.old, "new": it.new, "label": it.label, "rows": it.rows, "first_row": it.first_row}),
        );
        let (fixed, broken) = changes.fixed_and_broken.unzip();
        let figures = json!({
            "rows": changes.rows,
            "changed": changes.changed(),
            "label": changes.label,
            "changes": Vec::from_iter(groups),
            "fixed": fixed,
            "broken": broken,
        });
        with_goals(figures, self.goals.as_ref())
    }
}

/// What `diff` found.
pub struct DiffSummary<'a> {
    /// What to call the two theories.
    pub names: [&'a str; 2],
    /// The result of comparing them.
    pub verdict: Equivalence,
    /// Their goals, if those differ.
    pub goals: Option<GoalDifference>,
}

impl fmt::Display for DiffSummary<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.write_verdict(formatter)?;
        self.goals.iter().try_for_each(|goals| goals.write(self.names, formatter))
    }
}

impl DiffSummary<'_> {
    fn write_verdict(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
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
        let verdict = match &self.verdict {
            Equivalence::Same => json!({"verdict": "same"}),
            Equivalence::Unknown(doubt) => json!({"verdict": "unknown", "reason": doubt.to_string()}),
            Equivalence::Differs(Counterexample { row, answers, same_on_complete_rows }) => {
                let cells = row.entries.iter().map(|entry| {
                    let value = match &entry.value {
                        WitnessValue::Missing => json!(null),
                        WitnessValue::Number(number) => json!(number),
                        WitnessValue::Bool(value) => json!(value),
                        WitnessValue::Date(day) => json!(crate::theory::print::date(*day)),
                        WitnessValue::Category(text) | WitnessValue::Text(text) | WitnessValue::Sequence(text) => {
                            json!(text)
                        }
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
        };
        with_goals(verdict, self.goals.as_ref())
    }
}
