//! An expert's answers beside a column of outcomes, whose values need not be its classes.

use std::collections::HashMap;

use crate::model::Expert;
use crate::table::{self, Batch, Data, Kept, ReadOptions, Skipped, TableError, Vocabulary, fold_value, means_missing};
use crate::theory::schema::{Code, MISSING};
use crate::theory::syntax::quoting::canonical_value;

/// The most values that an outcome may have, besides the expert's classes.
const MAX_VALUES: usize = 50;

/// Why answers could not be set beside outcomes.
#[derive(Debug, thiserror::Error)]
pub enum OutcomeError {
    /// The table cannot be read.
    #[error(transparent)]
    Read(#[from] TableError),
    /// The column of this name is more like a measurement or an identifier.
    #[error("column `{0}` has more than {MAX_VALUES} values, which is too many to count one by one")]
    TooManyValues(String),
    /// Two experts' declarations lead to different lines being taken for rows.
    #[error("the first expert reads {} rows of the table, and the second {}", .0[0], .0[1])]
    OtherRows([usize; 2]),
}

/// Each row's answer and outcome.
pub(super) struct AnsweredRows {
    pub answers: Vec<Code>,
    /// Indices into `values`, or [`MISSING`]. Empty if no column was named.
    pub outcomes: Vec<Code>,
    /// As each is first spelt. Cells that differ only in letter case, or are the same number, are one value.
    pub values: Vec<String>,
    pub skipped: Skipped,
}

impl AnsweredRows {
    pub fn read(
        expert: &Expert,
        input: Data,
        options: &ReadOptions,
        column: Option<&str>,
    ) -> Result<AnsweredRows, OutcomeError> {
        let schema = expert.schema();
        let options = ReadOptions { keep: Vec::from_iter(column.map(str::to_owned)), ..options.clone() };
        let classes = Vocabulary::of(&schema.output);
        let (mut answers, mut outcomes, mut values) = (Vec::new(), Vec::new(), Vec::<String>::new());
        let (mut by_cell, mut by_value) = (HashMap::<Vec<u8>, Code>::new(), HashMap::new());
        let mut code_of = |cell: &[u8]| {
            if let Some(&code) = by_cell.get(cell) {
                return Ok(code);
            } else if means_missing(cell) && !classes.declares(cell) {
                return Ok(MISSING);
            }
            let text = String::from_utf8_lossy(cell);
            let key = if classes.declares(cell) { text.to_string() } else { canonical_value(&fold_value(&text)) };
            let code = *by_value.entry(key).or_insert_with(|| {
                values.push(text.into_owned());
                (values.len() - 1) as Code
            });
            if values.len() > MAX_VALUES + schema.class_count() {
                return Err(OutcomeError::TooManyValues(column.unwrap_or_default().to_owned()));
            }
            by_cell.insert(cell.to_vec(), code);
            Ok(code)
        };
        let answer = |batch: Batch| (expert.answers(&batch.table), batch.kept);
        let skipped = table::stream_table(input, schema, &options, answer, |(batch, kept): (Vec<Code>, Vec<Kept>)| {
            for kept in &kept {
                for row in 0..batch.len() {
                    outcomes.push(code_of(&kept.cell(row))?);
                }
            }
            answers.extend(batch);
            Ok::<_, OutcomeError>(())
        })?;
        Ok(AnsweredRows { answers, outcomes, values, skipped })
    }
}

/// How the outcomes fall among the rows that get each answer.
#[derive(Clone, Debug)]
pub struct OutcomeTable {
    /// The outcome's column.
    pub column: String,
    /// Its values: numbers from the least, then words in alphabetical order.
    pub outcomes: Vec<String>,
    /// Each class in turn; then None, if some rows have no answer.
    pub answers: Vec<(Option<String>, OutcomeCounts)>,
    /// Every row, whatever its answer.
    pub all: OutcomeCounts,
    /// The lines that were not read as rows.
    pub skipped: Skipped,
}

/// The outcomes of some rows.
#[derive(Clone, Debug)]
pub struct OutcomeCounts {
    /// With those that have no outcome, as an application that was declined may not.
    pub rows: usize,
    /// For each of [`OutcomeTable::outcomes`].
    pub counts: Vec<usize>,
}

impl OutcomeCounts {
    /// The rows that have an outcome, of which the rates are shares.
    pub fn known(&self) -> usize {
        self.counts.iter().sum()
    }
}

impl OutcomeTable {
    /// Answers each row of a table, and counts the values of `column` for each answer.
    pub fn read<'a>(
        expert: &Expert,
        input: impl Into<Data<'a>>,
        options: &ReadOptions,
        column: &str,
    ) -> Result<OutcomeTable, OutcomeError> {
        let AnsweredRows { answers, outcomes, values, skipped } =
            AnsweredRows::read(expert, input.into(), options, Some(column))?;
        let mut sorted = values.clone();
        let number = |value: &str| value.parse().unwrap_or(f64::INFINITY);
        sorted.sort_by(|a, b| number(a).total_cmp(&number(b)).then_with(|| fold_value(a).cmp(&fold_value(b))));
        let ranks: Vec<_> = values.iter().map(|value| sorted.iter().position(|other| other == value)).collect();

        let classes = expert.schema().classes();
        let mut all = OutcomeCounts { rows: 0, counts: vec![0; values.len()] };
        let mut by_answer = vec![all.clone(); classes.len() + 1];
        for (answer, outcome) in answers.into_iter().zip(outcomes) {
            for counts in [&mut by_answer[usize::from(answer).min(classes.len())], &mut all] {
                counts.rows += 1;
                if let Some(&Some(rank)) = ranks.get(usize::from(outcome)) {
                    counts.counts[rank] += 1;
                }
            }
        }
        let names = classes.into_iter().map(|class| Some(class.to_owned())).chain([None]);
        let answers = names.zip(by_answer).filter(|(name, counts)| name.is_some() || counts.rows > 0).collect();
        Ok(OutcomeTable { column: column.to_owned(), outcomes: sorted, answers, all, skipped })
    }
}
