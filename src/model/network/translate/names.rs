//! Names for units, taken from the rules that they come from.

use crate::theory::schema::{Code, Kind};
use crate::theory::{Condition, ConditionId, Disjunction, Head, RuleId, Theory};

/// The longest name that a unit takes from its source text.
const LONGEST_NAME: usize = 60;

/// A condition as it is written, on one line and cut short.
pub(super) fn text(theory: &Theory, id: ConditionId) -> String {
    let words = theory.source().slice(theory.span(id)).split_whitespace();
    let mut letters = words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let text: String = letters.by_ref().take(LONGEST_NAME).collect();
    if letters.next().is_some() { text + "…" } else { text }
}

/// How many rules a predicate has. A class is taken to have several, and so is a predicate with exceptions.
pub(super) fn rules_of(theory: &Theory, head: Head) -> usize {
    match head {
        Head::Predicate(predicate) if theory[predicate].any_exception.is_none() => theory[predicate].rules.len(),
        _ => usize::MAX,
    }
}

pub(super) fn class_name(theory: &Theory, class: Code) -> String {
    let output = &theory.schema().output;
    match &output.kind {
        Kind::Category(category) => format!("{} = {}", output.name, category.values[usize::from(class)].name),
        _ => output.name.clone(),
    }
}

/// A rule's consequent, with its line if the consequent has other rules too.
pub(super) fn rule_name(theory: &Theory, rule: RuleId) -> String {
    let head = theory[rule].head;
    let name = match head {
        Head::Predicate(predicate) => theory[predicate].name.clone(),
        Head::Class(class) => class_name(theory, class),
        Head::Exception(predicate) => format!("not {}", theory[predicate].name),
        Head::Veto => format!("not {}", theory.schema().output.name),
    };
    if rules_of(theory, head) == 1 {
        name
    } else {
        format!("{name} (line {})", theory.source().line(theory[rule].span))
    }
}

/// The name of the unit that gathers several rules.
pub(super) fn rules_name(theory: &Theory, id: ConditionId) -> String {
    let name = text(theory, id).trim_matches('`').to_string();
    match theory[id] {
        Condition::Any(_, Disjunction::Rules(Head::Exception(_))) => format!("an exception to {name}"),
        Condition::Any(_, Disjunction::Rules(Head::Predicate(predicate)))
            if theory[predicate].any_exception.is_some() =>
        {
            format!("a rule for {name}")
        }
        _ => name,
    }
}
