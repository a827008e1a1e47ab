//! Predicates and `let`s that nothing uses. Those that only an unused one uses share its warning.

use crate::theory::diagnostic::{Diagnostic, DiagnosticCode};
use crate::theory::{NodeMap, Theory};

pub(super) fn names(theory: &Theory) -> Vec<Diagnostic> {
    // A name's operand is its definition, which nothing else in the text leads to.
    let mut is_used = NodeMap::<bool>::new(theory);
    theory.nodes().iter().flat_map(|&node| theory.operands(node)).for_each(|operand| is_used[operand] = true);
    let output = &theory.schema().output.name;
    let predicates = theory.predicates().filter(|(_, it)| !is_used[it.definition] && it.name != *output);
    let predicates = predicates.map(|(_, predicate)| (&predicate.name, predicate.span, "its rules"));
    let formulas = theory.formulas().filter(|(_, formula)| !is_used[formula.definition]);
    let formulas = formulas.map(|(_, formula)| (&formula.name, formula.span, "it"));
    let warnings = predicates.chain(formulas).map(|(name, span, statements)| {
        DiagnosticCode::Unused
            .at(span, format!("`{name}` is never used"))
            .with_primary(format!("this has no bearing on `{output}`"))
            .with_help(format!("use it in a rule, or remove {statements}"))
    });
    warnings.collect()
}
