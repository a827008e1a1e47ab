//! The reader's disregard of letter case and Unicode form, for engines that know only the letters of ASCII.
//!
//! Two texts fold alike if they have one key. A text's key is that of each of its characters in turn, but for the order
//! of the accents on a letter. So SQL can replace characters, and a regular expression can list them.

use std::sync::LazyLock;

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::canonical_combining_class;

use crate::table::fold_value;

/// The most characters in the key of one character.
const LONGEST_KEY: usize = 4;

/// Enough for four accents on a letter.
const MAX_ORDERS: usize = 24;

/// In bytes. RE2 compiles this much with room to spare.
pub(super) const LONGEST_PATTERN: usize = 50_000;

/// By their keys, the characters beyond ASCII that differ from their keys.
static VARIANTS: LazyLock<HashMap<String, Vec<char>>> = LazyLock::new(|| {
    let has_case =
        |character: char| !character.to_uppercase().eq([character]) || !character.to_lowercase().eq([character]);
    let mut variants = HashMap::<_, Vec<_>>::default();
    // No later character has a letter case or a decomposition.
    for character in ('\u{80}'..'\u{2fb00}')
        .filter(|&character| has_case(character) || character.is_whitespace() || !character.nfd().eq([character]))
    {
        let key = key(&character.to_string());
        if !key.chars().eq([character]) {
            variants.entry(key).or_default().push(character);
        }
    }
    variants
});

/// The same characters, where folding changes them, each with what it becomes.
static CASED: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let folded =
        VARIANTS.values().flatten().map(|character| (character.to_string(), fold_value(&character.to_string())));
    let mut cased = Vec::from_iter(folded.filter(|(character, folded)| character != folded));
    cased.sort_unstable();
    cased
});

/// A text in small letters, with its accents apart from them.
pub(super) fn key(text: &str) -> String {
    fold_value(text).nfd().collect()
}

/// The characters that stand for a piece of a key.
fn variants(piece: &[char]) -> &'static [char] {
    VARIANTS.get(&String::from_iter(piece)).map_or(&[], Vec::as_slice)
}

/// The start and end of each piece that one character can stand for, and that has characters on both sides of `cut`.
fn pieces_across(key: &[char], cut: usize) -> impl Iterator<Item = (usize, usize)> {
    let starts = cut.saturating_sub(LONGEST_KEY - 1)..cut;
    let pieces =
        starts.flat_map(move |start| (cut + 1..=key.len().min(start + LONGEST_KEY)).map(move |end| (start, end)));
    pieces.filter(|&(start, end)| !variants(&key[start..end]).is_empty())
}

/// A key cut wherever neither a character nor an accent can reach across.
fn segments(key: &[char]) -> impl Iterator<Item = &[char]> {
    let is_cut = |&cut: &usize| {
        cut == key.len() || canonical_combining_class(key[cut]) == 0 && pieces_across(key, cut).next().is_none()
    };
    (1..=key.len()).filter(is_cut).scan(0, |start, end| Some(&key[std::mem::replace(start, end)..end]))
}

/// A segment as it is, then with its accents in each other order that means the same.
fn orders(segment: &[char]) -> IndexSet<Vec<char>> {
    let (mut orders, mut next) = (IndexSet::from([segment.to_vec()]), 0);
    while let Some(order) = orders.get_index(next).filter(|_| orders.len() < MAX_ORDERS).cloned() {
        for index in 1..order.len() {
            let [first, second] = [order[index - 1], order[index]].map(canonical_combining_class);
            if first != 0 && second != 0 && first != second && orders.len() < MAX_ORDERS {
                let mut swapped = order.clone();
                swapped.swap(index - 1, index);
                orders.insert(swapped);
            }
        }
        next += 1;
    }
    orders
}

/// What to replace with what, in this order, so that ASCII's small letters then finish any text that has one of `keys`.
pub(super) fn replacements<'k>(keys: impl IntoIterator<Item = &'k String>) -> Vec<(String, String)> {
    let (mut characters, mut accents, mut seen) = (IndexMap::new(), IndexMap::new(), IndexSet::new());
    for key in keys {
        seen.extend(segments(&Vec::from_iter(key.chars())).map(<[char]>::to_vec));
    }
    for segment in &seen {
        let orders = orders(segment);
        for piece in orders.iter().flat_map(|order| (1..=LONGEST_KEY).flat_map(|length| order.windows(length))) {
            characters
                .extend(variants(piece).iter().map(|character| (character.to_string(), String::from_iter(piece))));
        }
        // The letter may still be a capital, so only the accents are looked for.
        for order in orders.iter().skip(1) {
            let start = segment.iter().take_while(|&&character| canonical_combining_class(character) == 0).count();
            accents.insert(String::from_iter(&order[start..]), String::from_iter(&segment[start..]));
        }
        // DuckDB's `lower` would drop its dot.
        if segment.contains(&'i') {
            characters.insert("İ".to_owned(), key("İ"));
        }
    }
    characters.into_iter().chain(accents).collect()
}

/// What to replace with what before ASCII's capitals are made small, and what after, so that a text has one of these
/// folded parts just where the folded text has it.
pub(super) fn replacements_within(parts: &[&str]) -> [Vec<(String, String)>; 2] {
    let letters = IndexSet::<char>::from_iter(parts.iter().flat_map(|part| part.chars().chain(part.nfd())));
    let before = CASED.iter().filter(|(_, folded)| folded.chars().any(|letter| letters.contains(&letter)));
    let after = letters.iter().map(|letter| (String::from_iter(letter.nfd()), letter.to_string()));
    let mut after = Vec::from_iter(after.filter(|(apart, composed)| apart != composed));
    after.sort_by_key(|(apart, _)| std::cmp::Reverse(apart.len()));
    [before.cloned().collect(), after]
}

/// A folded part, and the same with the rest of each character that it may start or end within, as `s` does in `ß`.
pub(super) fn with_whole_characters(part: &str, [at_start, at_end]: [bool; 2]) -> IndexSet<String> {
    let halves = || CASED.iter().flat_map(|(_, all)| all.char_indices().skip(1).map(|(at, _)| all.split_at(at)));
    let starts = halves().filter(|(_, tail)| !at_start && part.starts_with(tail)).map(|(head, _)| head);
    let ends = || halves().filter(|(head, _)| !at_end && part.ends_with(head)).map(|(_, tail)| tail);
    let widened = |start| [""].into_iter().chain(ends()).map(move |end| format!("{start}{part}{end}"));
    [""].into_iter().chain(starts).flat_map(widened).collect()
}

/// A regular expression for the texts that have a key, unless it would be too long.
pub(super) fn pattern(key: &str) -> Option<String> {
    let mut pattern = String::new();
    for segment in segments(&Vec::from_iter(key.chars())) {
        pattern += &either(orders(segment).iter().map(|order| pattern_in_order(order)))?;
    }
    (pattern.len() <= LONGEST_PATTERN).then_some(pattern)
}

/// Either a character ends in the middle of the piece, or one stands for some of both halves.
fn pattern_in_order(piece: &[char]) -> Option<String> {
    match *piece {
        [] => Some(String::new()),
        [only] => {
            let capital = only.is_ascii_lowercase().then(|| only.to_ascii_uppercase());
            Some(class([only].into_iter().chain(capital).chain(variants(piece).iter().copied())))
        }
        _ => {
            let middle = piece.len() / 2;
            let around = |(start, end): (usize, usize)| {
                let inner =
                    if start == end { String::new() } else { class(variants(&piece[start..end]).iter().copied()) };
                Some(pattern_in_order(&piece[..start])? + &inner + &pattern_in_order(&piece[end..])?)
            };
            either([(middle, middle)].into_iter().chain(pieces_across(piece, middle)).map(around))
        }
    }
}

fn either(patterns: impl Iterator<Item = Option<String>>) -> Option<String> {
    let patterns: Vec<String> = patterns.collect::<Option<_>>()?;
    let pattern = if let [only] = &patterns[..] { only.clone() } else { format!("(?:{})", patterns.join("|")) };
    (pattern.len() <= LONGEST_PATTERN).then_some(pattern)
}

/// A regular expression for any one of these characters.
pub(super) fn class(characters: impl IntoIterator<Item = char>) -> String {
    let escaped = |character: char| {
        if character.is_alphanumeric() { character.to_string() } else { format!(r"\x{{{:x}}}", u32::from(character)) }
    };
    let characters: Vec<String> = characters.into_iter().map(escaped).collect();
    if let [only] = &characters[..] { only.clone() } else { format!("[{}]", characters.concat()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replacements_turn_every_character_into_its_key() {
        for character in ('\u{80}'..=char::MAX).map(String::from) {
            let key = key(&character);
            if key != character {
                let replaced =
                    replacements([&key]).iter().fold(character.clone(), |text, (old, new)| text.replace(old, new));
                assert_eq!(replaced, key, "{character:?}");
            }
        }
    }
}
