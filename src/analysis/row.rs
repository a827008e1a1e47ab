//! A row that shows a claim to be true, in a form that people and readers of tables can both take.

use std::fmt;

use crate::table::write_cell;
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

impl Row {
    /// A header and one line.
    pub fn to_csv(&self) -> Vec<u8> {
        // A wholly empty line is skipped, and an empty cell is the only mark that no category can claim.
        let mark = if self.entries.iter().all(|entry| entry.value == Value::Missing) { "?" } else { "" };
        let names = self.entries.iter().map(|entry| entry.input.clone()).collect();
        let cells = self.entries.iter().map(|entry| match &entry.value {
            Value::Missing => mark.to_owned(),
            Value::Number(number) => format!("{number:?}"),
            Value::Bool(value) => value.to_string(),
            Value::Category(text) | Value::Sequence(text) => text.clone(),
        });
        let mut csv = Vec::new();
        for line in [names, cells.collect::<Vec<String>>()] {
            for (index, cell) in line.iter().enumerate() {
                csv.extend((index > 0).then_some(b','));
                write_cell(&mut csv, cell);
            }
            csv.push(b'\n');
        }
        csv
    }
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
