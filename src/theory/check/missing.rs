//! Checks the values that a declaration lists after `missing`.

use super::Checker;
use crate::theory::diagnostic::DiagnosticCode;
use crate::theory::schema::{BOOLS, Bases, Kind, Value, fold_value};
use crate::theory::syntax::ast::{Form, TypeName, ValueToken};

/// Whether a number's type holds this mark itself. Quoted digits count, so that they get the error of any other.
pub(super) fn is_numeric(mark: &&ValueToken) -> bool {
    matches!(mark.form, Form::Number(_)) || mark.text.parse().is_ok_and(f64::is_finite)
}

/// Whether a date's type holds this mark itself. One such as `0000-00-00`, which is no date, is text.
pub(super) fn is_date(mark: &&ValueToken) -> bool {
    matches!(mark.form, Form::Date(Some(_)))
}

/// Whether a test's value is one of a column's marks.
pub(super) fn is_marked(marks: &[Value], value: &ValueToken) -> bool {
    marks.iter().any(|mark| fold_value(&mark.name) == fold_value(&value.text))
}

impl Checker {
    /// The marks that a kind does not hold itself.
    pub(super) fn marks(&mut self, written: &TypeName, kind: &Kind) -> Option<Vec<Value>> {
        let marks = written.missing.iter().filter(|mark| match kind {
            Kind::Number { .. } => !is_numeric(mark),
            Kind::Date { .. } => !is_date(mark),
            _ => true,
        });
        self.each(marks, |checker, mark| {
            if is_value(kind, &mark.text) {
                let message = format!("`{}` is a value of this type, so it cannot also mean no value", mark.text);
                let help = if kind.category().is_some() { "list it in only one place" } else { "remove it" };
                return checker.fail(DiagnosticCode::BadType.at(mark.span, message).with_help(help));
            }
            Some(if matches!(mark.form, Form::Number(_)) { Value::new(&mark.text) } else { Value::text(&mark.text) })
        })
    }
}

fn is_value(kind: &Kind, text: &str) -> bool {
    let folded = fold_value(text.trim());
    match kind {
        Kind::Number { .. } | Kind::Date { .. } | Kind::Text => false,
        Kind::Bool => BOOLS.as_flattened().contains(&&*folded),
        Kind::Category(category) => {
            category.values.iter().flat_map(Value::all_spellings).any(|it| fold_value(it.trim()) == folded)
        }
        Kind::Dna(positions) => {
            text.len() == positions.length() && text.bytes().all(|it| Bases::from_letter(it).is_some())
        }
    }
}
