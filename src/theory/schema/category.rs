//! A category's values, and which of their spellings are numbers.

use unicode_normalization::UnicodeNormalization;

use crate::theory::syntax::quoting;

/// A type with listed values.
#[derive(Clone, Debug, PartialEq)]
pub struct Category {
    /// By code.
    pub values: Vec<Value>,
    /// Whether values that are not listed may occur.
    pub open: bool,
    /// Whether the values are listed from least to greatest.
    pub ordered: bool,
}

/// A spelling is a number or text. A number is held in its shortest form, so `0117` and `2.50` can only be text.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    /// Its first spelling, which answers and messages use.
    pub name: String,
    /// Other ways in which the data writes this value.
    pub spellings: Vec<String>,
    /// Those of the name and the spellings that have a number's shortest form, and are text all the same.
    pub quoted: Vec<String>,
}

impl Value {
    /// A number if `name` is one in its shortest form, and otherwise text.
    pub fn new(name: impl Into<String>) -> Value {
        Value { name: name.into(), spellings: Vec::new(), quoted: Vec::new() }
    }

    /// Text, even if it looks like a number.
    pub fn text(name: impl Into<String>) -> Value {
        let name = name.into();
        let quoted = Vec::from_iter(quoting::is_shortest_number(&name).then(|| name.clone()));
        Value { name, spellings: Vec::new(), quoted }
    }

    /// The name, then the other spellings.
    pub fn all_spellings(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.name).chain(&self.spellings)
    }

    /// Whether one of its spellings stands for a number however that is written, as `2` does for `2.0` and `02`.
    pub fn is_number(&self, spelling: &str) -> bool {
        quoting::is_shortest_number(spelling) && !self.quoted.iter().any(|quoted| quoted == spelling)
    }

    /// One of its spellings, as a theory writes it.
    pub fn literal(&self, spelling: &str) -> String {
        let is_quoted = self.quoted.iter().any(|quoted| quoted == spelling);
        if is_quoted { quoting::string(spelling) } else { quoting::value(spelling) }
    }
}

/// One form for all the letter cases, Unicode forms and kinds of space in which a value can be written.
///
/// But for the Unicode form it takes a character at a time, so that exports can do the same.
pub(crate) fn fold_value(value: &str) -> String {
    if value.is_ascii() {
        return value.to_ascii_lowercase();
    }
    // By way of capitals, so that `ẞ`, `ß` and `SS` meet.
    let lower = value.chars().flat_map(char::to_lowercase).flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    lower.map(|it| if it.is_whitespace() && !it.is_ascii() { ' ' } else { it }).nfc().collect()
}
