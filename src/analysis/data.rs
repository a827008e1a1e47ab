//! A theory against a table: declarations that the table does not fit, and rules that hold on none of its rows.

use std::collections::{BTreeSet, HashSet};

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::symbolic::Evaluator;
use crate::table::{self, Audit, Batch, Mismatch, Problem, ReadOptions, Role, Storage, TableError};
use crate::theory::{Condition, ConditionId, Node, Rule, Theory, print};

const MOST_NAMED: usize = 20;

/// The lints, then what the table shows. `name` is what messages call the table, which is read twice.
///
/// Fails only if the table cannot be read or has no header.
pub fn lint_with_data(
    theory: &Theory,
    name: &str,
    input: &Storage,
    options: &ReadOptions,
) -> Result<Vec<Diagnostic>, TableError> {
    let audit = table::audit(input, theory.schema(), options)?;
    let mut found = super::lint(theory);
    let is_of_label = |mismatch: &Mismatch| mismatch.field.is_some_and(|it| std::ptr::eq(it, &theory.schema().output));
    if audit.mismatches.iter().all(is_of_label) {
        let firing = Firing { theory, held: held(theory, input, options)?, name, rows: audit.rows };
        found.extend(firing.warnings(&found));
    }
    found.extend(audit.mismatches.iter().map(|own| mismatch(theory, name, own, audit.rows)));
    found.extend(undeclared(theory, name, &audit));
    Ok(found)
}

fn mismatch(theory: &Theory, name: &str, Mismatch { field, error, bad_cells }: &Mismatch, rows: usize) -> Diagnostic {
    let span = field.unwrap_or(&theory.schema().output).span;
    let message = format!("{name}: {error}");
    let mut diagnostic = match *error.problem {
        Problem::AbsentColumn { role: Role::Label, .. } => Diagnostic::warning(Code::AbsentLabel, span, message)
            .with_primary("the table can be answered, but not scored or trained on"),
        Problem::AbsentColumn { .. } => {
            Diagnostic::error(Code::AbsentColumn, span, message).with_primary("no column has this name")
        }
        Problem::Cell { .. } => Diagnostic::error(Code::IllTypedColumn, span, message)
            .with_primary(format!("this declaration does not fit {bad_cells} of the column's {rows} cells")),
        _ => Diagnostic::error(Code::UnreadableTable, span, message).with_primary(match field {
            Some(_) => "this cannot be read from the table",
            None => "the table cannot be read for this theory",
        }),
    };
    diagnostic.help = error.help();
    diagnostic
}

/// One warning for them all. A column that is offered in place of an absent one has been spoken of already.
fn undeclared(theory: &Theory, name: &str, audit: &Audit) -> Option<Diagnostic> {
    let offered = audit.mismatches.iter().filter_map(|mismatch| match &*mismatch.error.problem {
        Problem::AbsentColumn { nearest, .. } => nearest.as_ref(),
        _ => None,
    });
    let offered: HashSet<_> = offered.collect();
    let columns = audit.undeclared.iter().filter(|column| !offered.contains(column) && !column.trim().is_empty());
    let columns: Vec<_> = columns.collect();
    let (first, schema) = (print::name(columns.first()?), theory.schema());
    let mut names = columns.iter().take(MOST_NAMED).map(|it| format!("`{it}`")).collect::<Vec<_>>().join(", ");
    names.extend((columns.len() > MOST_NAMED).then(|| format!(" and {} more", columns.len() - MOST_NAMED)));
    let message = format!("{name}: no input reads the column{} {names}", if columns.len() == 1 { "" } else { "s" });
    let warning =
        Diagnostic::warning(Code::UndeclaredColumn, schema.inputs.last().unwrap_or(&schema.output).span, message);
    Some(warning.with_primary("a network sees only the inputs that are declared").with_help(format!(
        "declare what training should use, as in `input {first}: ... .`, or write `# allow(undeclared-column)` here"
    )))
}

/// The conditions that must all hold for a rule to.
fn antecedents<'t>(theory: &'t Theory, rule: &'t Rule) -> &'t [ConditionId] {
    let is_letter = |&member: &ConditionId| matches!(theory[member], Condition::Letter { .. });
    match &theory[rule.body] {
        Condition::All(members) if !members.iter().all(is_letter) => members,
        _ => std::slice::from_ref(&rule.body),
    }
}

/// The rules' bodies and antecedents that hold on some row.
fn held(theory: &Theory, input: &Storage, options: &ReadOptions) -> Result<HashSet<ConditionId>, TableError> {
    let asked = theory.rules().flat_map(|(_, rule)| antecedents(theory, rule).iter().chain([&rule.body]));
    let asked = Vec::from_iter(asked.copied().collect::<BTreeSet<_>>());
    let evaluator = Evaluator::new(theory, &asked, &[]);
    let holding = |batch: Batch| -> Vec<ConditionId> {
        let truths = evaluator.evaluate(&batch.table).truths;
        asked.iter().zip(truths).filter(|(_, truths)| !truths.holds.is_empty()).map(|(&id, _)| id).collect()
    };
    let mut held = HashSet::new();
    table::stream_table(input, theory.schema(), options, holding, |holding| {
        held.extend(holding);
        Ok::<_, TableError>(())
    })?;
    Ok(held)
}

struct Firing<'a> {
    theory: &'a Theory,
    held: HashSet<ConditionId>,
    name: &'a str,
    rows: usize,
}

impl Firing<'_> {
    /// A rule that the `lints` prove can never hold needs no second warning.
    fn warnings(&self, lints: &[Diagnostic]) -> Vec<Diagnostic> {
        if self.rows == 0 {
            let message = format!("{}: there are no rows, so no rule fires", self.name);
            let warning = Diagnostic::warning(Code::NeverFires, self.theory.schema().output.span, message);
            return vec![warning.with_help("give a table that has rows below its header")];
        }
        let impossible = lints.iter().filter(|lint| lint.code == Code::NeverHolds).map(|lint| lint.span().start);
        let impossible: BTreeSet<u32> = impossible.collect();
        let silent = self.theory.rules().map(|(_, rule)| rule).filter(|rule| {
            !self.held.contains(&rule.body) && impossible.range(rule.span.start..rule.span.end).next().is_none()
        });
        silent.filter_map(|rule| self.warning(rule)).collect()
    }

    /// Nothing if the cause is a predicate that never holds, whose own rules get the warning.
    fn warning(&self, rule: &Rule) -> Option<Diagnostic> {
        let theory = self.theory;
        let span = |id| -> Span { theory.span(Node::Condition(id)) };
        let unmet: Vec<_> = antecedents(theory, rule).iter().copied().filter(|id| !self.held.contains(id)).collect();
        let is_predicate =
            |id: &ConditionId| matches!(theory[*id], Condition::Predicate(it) if !theory[it].rules.is_empty());
        let (place, cause) = match unmet.iter().find(|id| !is_predicate(id)) {
            Some(&own) => (span(own), "no row makes this true"),
            None if unmet.is_empty() => (span(rule.body), "each of these holds on some row, but never all together"),
            None => return None,
        };
        let rows = if self.rows == 1 { "the one row".to_owned() } else { format!("the {} rows", self.rows) };
        let message =
            format!("this rule for `{}` never fires on {rows} of {}", theory.print_head(rule.head), self.name);
        let help = "check its constants, units and values against the data; if the case is just rare, write \
                    `# allow(never-fires)` above it";
        Some(Diagnostic::warning(Code::NeverFires, place, message).with_primary(cause).with_help(help))
    }
}
