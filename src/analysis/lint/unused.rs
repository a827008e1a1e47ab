//! Predicates and `let`s that nothing uses. Those that only an unused one uses share its warning.

use crate::diagnostic::{Code, Diagnostic};
use crate::theory::{Condition, Number, Theory};

pub(super) fn names(theory: &Theory) -> Vec<Diagnostic> {
    let mut used_predicates = vec![false; theory.predicates().len()];
    for (_, condition) in theory.conditions() {
        if let Condition::Predicate(predicate) = condition {
            used_predicates[predicate.index()] = true;
        }
    }
    let mut used_formulas = vec![false; theory.formulas().len()];
    for (_, number) in theory.numbers() {
        if let Number::Formula(formula) = number {
            used_formulas[formula.index()] = true;
        }
    }
    let output = &theory.schema().output.name;
    let predicates =
        theory.predicates().filter(|(id, predicate)| !used_predicates[id.index()] && predicate.name != *output);
    let predicates = predicates.map(|(_, predicate)| (&predicate.name, predicate.span, "its rules"));
    let formulas = theory.formulas().filter(|(id, _)| !used_formulas[id.index()]);
    let formulas = formulas.map(|(_, formula)| (&formula.name, formula.span, "it"));
    let warnings = predicates.chain(formulas).map(|(name, span, statements)| {
        Diagnostic::warning(Code::Unused, span, format!("`{name}` is never used"))
            .with_primary(format!("this has no bearing on `{output}`"))
            .with_help(format!("use it in a rule, or remove {statements}"))
    });
    warnings.collect()
}
