//! When two pieces of text count as the same name or value, and which one a misspelling is nearest to.

use foldhash::HashMap;

use crate::theory::schema::{Field, Value};
pub(crate) use crate::theory::schema::{MISSING_MARKS, fold_value, is_blank};

/// Takes off blanks, including the non-breaking and zero-width ones that pasted text brings.
pub fn trim(bytes: &[u8]) -> &[u8] {
    let bytes = bytes.trim_ascii();
    if bytes.first().is_none_or(u8::is_ascii_graphic) && bytes.last().is_none_or(u8::is_ascii_graphic) {
        return bytes;
    }
    str::from_utf8(bytes).map_or(bytes, |text| text.trim_matches(is_blank).as_bytes())
}

/// As [`fold_value`], and space, `_`, `-` and `.` count alike.
pub fn fold_name(name: &str) -> String {
    let folded = fold_value(name);
    let words = folded.split_whitespace().collect::<Vec<_>>();
    words.join("_").replace(['-', '.'], "_")
}

/// Whether a cell's content is one of the marks for a missing value.
pub fn means_missing(content: &[u8]) -> bool {
    content.len() <= 4 && MISSING_MARKS.iter().any(|mark| content.eq_ignore_ascii_case(mark.as_bytes()))
}

/// The candidate that `written` most likely stands for. Data is named more freely than a theory is mistyped, so half of
/// it may differ.
pub fn nearest<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let length = written.chars().count();
    crate::theory::diagnostic::nearest(&mut 0, written, candidates, |name| name.chars().count().max(length) / 2)
}

/// Where each of `fields` is among `others`, found as columns are: by its exact name, else by a loose one.
pub fn same_columns(others: &[Field], fields: &[Field]) -> Vec<Option<usize>> {
    let exact: HashMap<&str, usize> = others.iter().enumerate().map(|(index, field)| (&*field.name, index)).collect();
    let mut loose: HashMap<String, usize> =
        others.iter().enumerate().map(|(index, field)| (fold_name(&field.name), index)).collect();
    for field in fields.iter().filter(|field| exact.contains_key(&*field.name)) {
        loose.remove(&fold_name(&field.name));
    }
    fields
        .iter()
        .map(|field| exact.get(&*field.name).copied().or_else(|| loose.remove(&fold_name(&field.name))))
        .collect()
}

/// For each of `values`, the one of `others` with which it shares a spelling: exactly, or else in another letter case.
pub fn counterparts(values: &[Value], others: &[Value]) -> Vec<Option<usize>> {
    let (mut exact, mut loose) = (HashMap::default(), HashMap::default());
    for (index, other) in others.iter().enumerate() {
        exact.extend(other.all_spellings().map(|spelling| (spelling, index)));
        loose.extend(other.all_spellings().map(|spelling| (fold_value(spelling), index)));
    }
    let exact_index = |value: &Value| value.all_spellings().find_map(|spelling| exact.get(spelling).copied());
    for spelling in values.iter().filter(|value| exact_index(value).is_some()).flat_map(Value::all_spellings) {
        loose.remove(&fold_value(spelling));
    }
    let loose_index =
        |value: &Value| value.all_spellings().find_map(|spelling| loose.get(&fold_value(spelling)).copied());
    values.iter().map(|value| exact_index(value).or_else(|| loose_index(value))).collect()
}
