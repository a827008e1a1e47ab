//! The rows of a table on which two experts' answers differ.

use std::collections::BTreeMap;

use super::outcomes::{AnsweredRows, OutcomeError};
use crate::model::Expert;
use crate::table::{ColumnRole, Data, Notation, Problem, ReadOptions, Skipped, Vocabulary, counterparts};
use crate::theory::schema::{Code, MISSING, Schema};

/// How the answers change from one expert to another.
#[derive(Clone, Debug)]
pub struct Changes {
    /// The rows in all.
    pub rows: usize,
    /// The label's column, if the table has one.
    pub label: Option<String>,
    /// The rows that change, by old answer, new answer and label.
    pub groups: Vec<ChangedRows>,
    /// How many changes make a wrong answer right, and a right one wrong, if the labels are classes.
    pub fixed_and_broken: Option<(usize, usize)>,
    /// The lines that were not read as rows.
    pub skipped: Skipped,
}

/// Rows that change in the same way, and have the same label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedRows {
    /// The first expert's answer, if it has one.
    pub old: Option<String>,
    /// The second's.
    pub new: Option<String>,
    /// Their label, if they have one.
    pub label: Option<String>,
    /// How many there are.
    pub rows: usize,
    /// The first of them, counting from 1.
    pub first_row: usize,
}

impl Changes {
    /// Compares the answers to a table, which each expert reads by its own declarations.
    ///
    /// The label is [`ReadOptions::label`], or else any column named after an output. Its values need not be classes.
    pub fn read<'a>(
        [old, new]: [&Expert; 2],
        table: impl Into<Data<'a>> + Copy,
        options: &ReadOptions,
    ) -> Result<Changes, OutcomeError> {
        let [for_old, for_new] = match old.schema().has_dates() || new.schema().has_dates() {
            true => [old, new].map(|expert| options.for_one_of_several(expert.schema())),
            false => [options.clone(), options.clone()],
        };
        let (before, label) = with_label([old, new], table, &for_old)?;
        let after = AnsweredRows::read(new, table.into(), &for_new, None)?.answers;
        if before.answers.len() != after.len() {
            return Err(OutcomeError::OtherRows([before.answers.len(), after.len()]));
        }
        let (classes, shared_codes) = shared_classes(old.schema(), new.schema());
        let shared = |code: Code| shared_codes.get(usize::from(code)).copied().unwrap_or(MISSING);
        let vocabularies = [old, new].map(|expert| Vocabulary::new(&expert.schema().output.kind));
        let class_of = |value: &String| {
            let [old, new] = vocabularies.each_ref().map(|vocabulary| vocabulary.code(value, Notation::LikelyPoint));
            old.or(new.map(shared))
        };
        let as_classes: Option<Vec<Code>> = before.values.iter().map(class_of).collect();

        let mut counts = BTreeMap::new();
        for (row, (&old, new)) in before.answers.iter().zip(after.into_iter().map(shared)).enumerate() {
            if old != new {
                let value = before.outcomes.get(row).copied().unwrap_or(MISSING);
                let class = as_classes.as_ref().and_then(|classes| classes.get(usize::from(value)).copied());
                counts.entry((old, new, class.unwrap_or(value))).or_insert((0, row + 1)).0 += 1;
            }
        }
        let rows_where = |is_right: fn(&(Code, Code, Code)) -> bool| {
            counts.iter().filter(|(key, _)| key.2 != MISSING && is_right(key)).map(|(_, (rows, _))| rows).sum()
        };
        let fixed_and_broken = (as_classes.is_some() && !before.values.is_empty())
            .then(|| (rows_where(|(_, new, label)| new == label), rows_where(|(old, _, label)| old == label)));
        let name = |names: &[String], code: Code| names.get(usize::from(code)).cloned();
        let labels = if as_classes.is_some() { &classes } else { &before.values };
        let groups = counts.into_iter().map(|((old, new, label), (rows, first_row))| ChangedRows {
            old: name(&classes, old),
            new: name(&classes, new),
            label: name(labels, label),
            rows,
            first_row,
        });
        let groups = groups.collect();
        Ok(Changes { rows: before.answers.len(), label, groups, fixed_and_broken, skipped: before.skipped })
    }

    /// How many rows change.
    pub fn changed(&self) -> usize {
        self.groups.iter().map(|group| group.rows).sum()
    }
}

/// The first expert's answers, with the labels and the name of their column if there is one.
fn with_label<'a>(
    experts: [&Expert; 2],
    table: impl Into<Data<'a>> + Copy,
    options: &ReadOptions,
) -> Result<(AnsweredRows, Option<String>), OutcomeError> {
    for name in experts.map(|expert| options.label_name(expert.schema())) {
        match AnsweredRows::read(experts[0], table.into(), options, Some(name)) {
            Err(OutcomeError::Read(error))
                if options.label.is_none()
                    && matches!(*error.problem, Problem::AbsentColumn { role: ColumnRole::Kept, .. }) => {}
            read => return Ok((read?, Some(name.to_owned()))),
        }
    }
    Ok((AnsweredRows::read(experts[0], table.into(), options, None)?, None))
}

/// The old classes and then those that are only new, with the index among them of each new class.
fn shared_classes(old: &Schema, new: &Schema) -> (Vec<String>, Vec<Code>) {
    let vocabulary = Vocabulary::new(&old.output.kind);
    let matches: Vec<Option<Code>> = match (old.output.kind.category(), new.output.kind.category()) {
        (Some(old), Some(new)) => {
            counterparts(&new.values, &old.values).into_iter().map(|index| Some(index? as Code)).collect()
        }
        (Some(_), None) => vec![vocabulary.truth(false), vocabulary.truth(true)],
        (None, _) => new.classes().into_iter().map(|class| vocabulary.code(class, Notation::LikelyPoint)).collect(),
    };
    let mut classes: Vec<String> = old.classes().into_iter().map(str::to_owned).collect();
    let mut codes = Vec::new();
    for (class, code) in new.classes().into_iter().zip(matches) {
        codes.push(code.filter(|&code| code != MISSING).unwrap_or_else(|| {
            classes.push(class.to_owned());
            (classes.len() - 1) as Code
        }));
    }
    (classes, codes)
}
