//! The rows that messages give as evidence.

use std::fmt;

use crate::theory::print;
use crate::theory::syntax::quoting;

/// A row that shows a claim to be true.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    /// Every input, in the order of declaration.
    pub entries: Vec<WitnessEntry>,
}

/// One input of a [`Witness`].
#[derive(Clone, Debug, PartialEq)]
pub struct WitnessEntry {
    /// The input's name.
    pub input: String,
    /// Its value on the row.
    pub value: WitnessValue,
    /// False if the claim holds whatever this input is.
    pub matters: bool,
}

/// A value as a table would hold it, which needs no schema to be read.
#[derive(Clone, Debug, PartialEq)]
pub enum WitnessValue {
    /// No value.
    Missing,
    /// A finite number.
    Number(f64),
    /// True or false.
    Bool(bool),
    /// One spelling of a category's value.
    Category(String),
    /// A day number.
    Date(f64),
    /// Text that is not empty.
    Text(String),
    /// IUPAC letters.
    Sequence(String),
}

impl fmt::Display for WitnessEntry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let input = print::name(&self.input);
        match &self.value {
            WitnessValue::Missing => write!(formatter, "missing({input})"),
            WitnessValue::Number(number) => write!(formatter, "{input} = {}", print::number(*number)),
            WitnessValue::Bool(value) => write!(formatter, "{input} = {value}"),
            WitnessValue::Category(text) => write!(formatter, "{input} = {}", print::value(text)),
            WitnessValue::Date(day) => write!(formatter, "{input} = {}", print::date(*day)),
            WitnessValue::Text(text) => write!(formatter, "{input} = {}", quoting::string(text)),
            WitnessValue::Sequence(letters) => write!(formatter, "{input} = \"{letters}\""),
        }
    }
}

/// The inputs that matter, as a test would give them.
impl fmt::Display for Witness {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let entries: Vec<String> =
            self.entries.iter().filter(|entry| entry.matters).map(WitnessEntry::to_string).collect();
        formatter.write_str(&if entries.is_empty() { "any row".to_owned() } else { entries.join(", ") })
    }
}
