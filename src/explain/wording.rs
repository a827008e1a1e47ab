//! How explanations quote text, truths, lists and rules.

use std::fmt::Display;

use crate::theory::{Condition, ConditionId, Disjunction, Node, Number, RuleId, Theory};

const LONGEST_QUOTE: usize = 80;
const MAX_LISTED: usize = 12;

/// Text that fits on a line, with nothing in it that a terminal would obey.
pub(crate) fn shortened(text: &str) -> String {
    let mut characters = text.chars().map(|character| if character.is_control() { ' ' } else { character });
    let kept: String = characters.by_ref().take(LONGEST_QUOTE).collect();
    if characters.next().is_some() { kept + "..." } else { kept }
}

pub(crate) fn truth_name(truth: Option<bool>) -> &'static str {
    truth.map_or("unknown", |truth| if truth { "true" } else { "false" })
}

/// The first few items, and how many more there are.
pub(crate) fn listed(items: impl ExactSizeIterator<Item = impl Display>) -> String {
    let more = items.len().saturating_sub(MAX_LISTED);
    let shown = items.take(MAX_LISTED).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

/// A rule that holds, by its `because`, or else with its line and perhaps its theory's name. Its body is quoted only where
/// each comparison in it must then be true, which is not so under an `or`, a `not` or a `count`.
pub(super) fn cited(theory: &Theory, id: RuleId, within: Option<&String>) -> String {
    let rule = &theory[id];
    if let Some(because) = &rule.because {
        return because.clone();
    }
    let (head, body) = (theory.print_head(rule.head), theory.print(rule.body));
    let is_quoted = body.chars().count() <= LONGEST_QUOTE && is_all_true(theory, rule.body);
    let (line, within) =
        (theory.source().line(rule.span), within.map(|name| format!(" of {name}")).unwrap_or_default());
    let fixed = if rule.fixed { "fixed " } else { "" };
    if is_quoted {
        format!("{fixed}{head} if {body} (line {line}{within})")
    } else {
        format!("{fixed}{head} (line {line}{within})")
    }
}

fn is_all_true(theory: &Theory, id: ConditionId) -> bool {
    let is_name =
        |id| matches!(theory[id], Condition::Predicate(_) | Condition::Missing(_)) || !theory.print(id).contains(' ');
    match &theory[id] {
        Condition::All(members, _) => members.iter().all(|&member| is_all_true(theory, member)),
        Condition::Any(_, how) => matches!(how, Disjunction::Numbers(_) | Disjunction::Set),
        &Condition::Not(inner) => is_name(inner),
        Condition::Compare { .. } => {
            let mut pending = theory.operands(id);
            while let Some(Node::Number(number)) = pending.last().copied() {
                pending.pop();
                // A `let` is printed as its name, and a motif as its letters.
                if !matches!(theory[number], Number::Formula(_) | Number::Count(_, Some(_))) {
                    pending.extend(theory.operands(number));
                }
            }
            pending.is_empty()
        }
        _ => true,
    }
}
