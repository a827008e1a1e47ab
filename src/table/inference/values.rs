//! The values of a bool or a category, from the spellings that a column has.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::profile::Profile;
use crate::table::cells::matching::{fold_name, fold_value};
use crate::table::cells::number::Notation;
use crate::table::cells::vocabulary::number_key;
use crate::theory::schema::{BOOLS, Value};
use crate::theory::syntax::quoting;

/// What the spellings of one value have in common.
#[derive(PartialEq, Eq, Hash)]
enum ValueKey {
    Number(u64),
    Word(String),
}

impl ValueKey {
    /// Beyond what the reader ignores, it ignores a closing full stop and what stands between two words.
    fn of(spelling: &str, notation: Option<Notation>) -> ValueKey {
        if let Some(number) = notation.and_then(|it| it.read(spelling.as_bytes()).ok()).and_then(number_key) {
            return ValueKey::Number(number);
        }
        let stem = spelling.strip_suffix('.').filter(|stem| stem.ends_with(char::is_alphanumeric)).unwrap_or(spelling);
        let is_words =
            stem.split([' ', '_', '-']).all(|word| !word.is_empty() && word.chars().all(char::is_alphabetic));
        ValueKey::Word(if is_words { fold_name(stem) } else { fold_value(stem) })
    }
}

/// The values that were counted, commonest first, each named by its commonest spelling.
///
/// Without a notation they are codes, of which `0117` and `117` are two.
pub fn values(profile: &Profile, notation: Option<Notation>) -> Vec<Value> {
    let mut spellings: Vec<(&str, usize)> = profile.numbers.spellings().chain(profile.words.spellings()).collect();
    spellings.sort_unstable_by_key(|&(text, count)| (Reverse(count), text));
    let mut indices = HashMap::default();
    let mut values: Vec<(Value, usize)> = Vec::new();
    for (text, count) in spellings {
        let is_code = notation.is_none() && text.is_ascii();
        let text = if is_code { text.to_owned() } else { quoting::canonical_value(text) };
        let key = ValueKey::of(&text, notation);
        let index = *indices.entry(key).or_insert(values.len());
        match values.get_mut(index) {
            Some((value, total)) => {
                *total += count;
                if value.name != text && !value.spellings.contains(&text) {
                    value.spellings.push(text);
                }
            }
            None => values.push((if is_code { Value::text(text) } else { Value::new(text) }, count)),
        }
    }
    values.sort_by_key(|&(_, count)| Reverse(count));
    values.into_iter().map(|(value, _)| value).collect()
}

/// Whether the values are truths. Single letters and digits must be one pair, since `n` and `t` could mean anything.
pub fn is_bool(values: &[Value]) -> bool {
    let spellings: Vec<String> = values.iter().flat_map(Value::all_spellings).map(|text| fold_value(text)).collect();
    let has = |word: &str| spellings.iter().any(|spelling| spelling == word);
    let is_truth = |spelling: &String| {
        let [falses, trues] = BOOLS;
        let pair = falses.into_iter().zip(trues).find(|&(no, yes)| spelling == no || spelling == yes);
        pair.is_some_and(|(no, yes)| spelling.len() > 1 || (has(no) && has(yes)))
    };
    spellings.iter().all(is_truth)
}

/// Puts numbers by size, then words by the alphabet.
pub fn sort(values: &mut [Value]) {
    let size = |value: &Value| value.name.parse().ok().filter(|size: &f64| size.is_finite()).unwrap_or(f64::INFINITY);
    values.sort_by_cached_key(|value| fold_value(&value.name));
    values.sort_by(|a, b| size(a).total_cmp(&size(b)));
}
