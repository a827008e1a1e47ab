//! How explanations quote text, truths and lists.

use std::fmt::Display;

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
