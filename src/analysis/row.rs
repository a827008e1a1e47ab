//! A row that shows a claim to be true.

use std::fmt;

use crate::theory::print;

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Every input, in the order of declaration.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub input: String,
    pub value: Value,
    /// False if the claim holds whatever this input is.
    pub matters: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Missing,
    Number(f64),
    Bool(bool),
    Category(String),
    Sequence(String),
}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let input = print::name(&self.input);
        match &self.value {
            Value::Missing => write!(formatter, "missing({input})"),
            Value::Number(number) => write!(formatter, "{input} = {}", print::number(*number)),
            Value::Bool(value) => write!(formatter, "{input} = {value}"),
            Value::Category(text) => write!(formatter, "{input} = {}", print::value(text)),
            Value::Sequence(letters) => write!(formatter, "{input} = \"{letters}\""),
        }
    }
}

/// The inputs that matter, as a test would give them.
impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let entries: Vec<String> = self.entries.iter().filter(|entry| entry.matters).map(Entry::to_string).collect();
        formatter.write_str(&if entries.is_empty() { "any row".to_owned() } else { entries.join(", ") })
    }
}
