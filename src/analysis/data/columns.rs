//! Declarations that a table does not fit, and columns that none of them reads.

use std::collections::{HashMap, HashSet};

use crate::table::{Audit, ColumnRole, InferredSchema, Mismatch, Problem};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, OptionNames};
use crate::theory::{Theory, print};

const MAX_NAMED: usize = 20;

/// The longest type that a message spells out.
const LONGEST_TYPE: usize = 60;

pub fn mismatch(
    theory: &Theory,
    name: &str,
    Mismatch { field, error, bad_cells }: &Mismatch,
    rows: usize,
    names: OptionNames,
) -> Diagnostic {
    let span = field.unwrap_or(&theory.schema().output).span;
    let message = format!("{name}: {error}");
    let mut diagnostic = match *error.problem {
        Problem::AbsentColumn { role: ColumnRole::Label, .. } => DiagnosticCode::AbsentLabel
            .at(span, message)
            .with_primary("the table can be answered, but not scored or trained on"),
        Problem::AbsentColumn { .. } => {
            DiagnosticCode::AbsentColumn.at(span, message).with_primary("no column has this name")
        }
        Problem::Cell { .. } => DiagnosticCode::IllTypedColumn
            .at(span, message)
            .with_primary(format!("this declaration does not fit {bad_cells} of the column's {rows} cells")),
        _ => DiagnosticCode::UnreadableTable.at(span, message).with_primary(match field {
            Some(_) => "this cannot be read from the table",
            None => "the table cannot be read for this theory",
        }),
    };
    diagnostic.help = error.help_with(names);
    diagnostic
}

/// One warning for them all. A column that is offered in place of an absent one has been spoken of already.
///
/// One that schema inference leaves out, such as an identifier, is rightly not declared.
pub fn undeclared(theory: &Theory, name: &str, audit: &Audit, inferred: Option<&InferredSchema>) -> Option<Diagnostic> {
    let offered = audit.mismatches.iter().filter_map(|mismatch| match &*mismatch.error.problem {
        Problem::AbsentColumn { nearest, .. } => nearest.as_ref(),
        _ => None,
    });
    let offered: HashSet<_> = offered.collect();
    let columns = audit.undeclared.iter().filter(|column| !offered.contains(column) && !column.trim().is_empty());
    let kinds = inferred.iter().flat_map(|inferred| &inferred.columns).map(|column| (&column.name, &column.kind));
    let kinds: HashMap<_, _> = kinds.collect();
    let columns: Vec<_> = columns.filter(|column| kinds.get(column).is_none_or(|kind| kind.is_ok())).collect();
    let kind = kinds.get(columns.first()?).and_then(|kind| kind.as_ref().ok()).map(print::kind);
    let kind = kind.filter(|kind| kind.len() <= LONGEST_TYPE).unwrap_or("... ".to_owned());
    let (first, schema) = (print::name(columns.first()?), theory.schema());
    let mut names = columns.iter().take(MAX_NAMED).map(|it| format!("`{it}`")).collect::<Vec<_>>().join(", ");
    names.extend((columns.len() > MAX_NAMED).then(|| format!(" and {} more", columns.len() - MAX_NAMED)));
    let message = format!("{name}: no input reads the column{} {names}", if columns.len() == 1 { "" } else { "s" });
    let warning = DiagnosticCode::UndeclaredColumn.at(schema.inputs.last().unwrap_or(&schema.output).span, message);
    Some(warning.with_primary("a network sees only the inputs that are declared").with_help(format!(
        "declare what training should use, as in `input {first}: {kind}.`, or write `# allow(undeclared-column)` here"
    )))
}
