//! A theory against a table: declarations that it does not fit, rules that never fire, rows that get no answer,
//! outliers, and inputs that leak the label.

mod columns;
mod firing;
mod leakage;
mod outliers;
mod unanswered;

use std::collections::HashSet;

use self::firing::Firing;
use self::leakage::Sample;
use self::unanswered::Unanswered;
use super::lint::{lint, lint_knowing};
use crate::model::symbolic::Decider;
use crate::table::{self, Audit, Batch, Column, Mismatch, ReadOptions, Storage, TableError, Tails};
use crate::theory::Theory;
use crate::theory::diagnostic::{Diagnostic, OptionNames};
use crate::theory::schema::{Field, InputId};

/// The lints, then what the table shows. `name` is what messages call the table, which is read more than once.
///
/// Fails only if the table cannot be read or has no header.
pub fn lint_with_data(
    theory: &Theory,
    name: &str,
    input: &Storage,
    options: &ReadOptions,
    names: OptionNames,
) -> Result<Vec<Diagnostic>, TableError> {
    let schema = theory.schema();
    let audit = table::audit(input, schema, options)?;
    let is_of_label = |mismatch: &Mismatch| mismatch.field.is_some_and(|it| std::ptr::eq(it, &schema.output));
    let inputs_fit = audit.mismatches.iter().all(is_of_label);
    let mut found = if inputs_fit { lint_with_rows(theory, name, input, options, &audit)? } else { lint(theory) };
    found.extend(audit.mismatches.iter().map(|mismatch| columns::mismatch(theory, name, mismatch, audit.rows, names)));

    let inferred = (inputs_fit && !audit.undeclared.is_empty()).then(|| {
        let label = audit.mismatches.is_empty().then(|| options.label_name(theory.schema()).to_owned());
        table::infer_schema(input, &ReadOptions { label, ..options.clone() }).ok()
    });
    found.extend(columns::undeclared(theory, name, &audit, inferred.flatten().as_ref()));
    Ok(found)
}

/// For a table whose inputs can all be read.
fn lint_with_rows(
    theory: &Theory,
    name: &str,
    input: &Storage,
    options: &ReadOptions,
    audit: &Audit,
) -> Result<Vec<Diagnostic>, TableError> {
    let inputs = theory.schema().inputs.len();
    // Read as one more input, the label leaves in the rows that have none.
    let mut schema = theory.schema().clone();
    let label = audit.mismatches.is_empty().then_some(InputId(inputs as u32));
    schema
        .inputs
        .extend(label.map(|_| Field { name: options.label_name(theory.schema()).to_owned(), ..schema.output.clone() }));

    let (holding, decider) = (firing::holding(theory), Decider::new(theory));
    let work = |Batch { table, .. }| {
        let of = |(column, field): (&Column, &Field)| match column {
            Column::Numbers(numbers) if !field.kind.is_date() => Tails::of(numbers),
            _ => Tails::default(),
        };
        let tails: Vec<Tails> = table.columns().zip(&schema.inputs).map(of).collect();
        (holding(&table), Unanswered::of(theory, &decider, &table), tails, table)
    };
    let (mut held, mut unanswered) = (HashSet::new(), Unanswered::default());
    let (mut tails, mut sample) = (vec![Tails::default(); inputs], Sample::new(inputs));
    table::stream_table(input, &schema, options, work, |(holding, more, later, table)| {
        held.extend(holding);
        unanswered.merge(more);
        tails.iter_mut().zip(&later).for_each(|(tails, later)| tails.merge(later));
        label.into_iter().for_each(|label| sample.add(&table, table.codes(label)));
        Ok::<_, TableError>(())
    })?;

    let is_whole = |input: InputId| tails[input.index()].count > 0 && !tails[input.index()].has_fractions;
    let mut found = lint_knowing(theory, is_whole);
    found.extend(Firing { theory, held, name, rows: audit.rows }.warnings(&found));
    found.extend(unanswered.warning(theory, name, audit.rows));
    found.extend(outliers::warnings(theory.schema(), name, input, options, &tails)?);
    found.extend(sample.warnings(theory, name));
    Ok(found)
}
