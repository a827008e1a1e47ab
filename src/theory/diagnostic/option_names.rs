//! How a message names an option. The library knows it by its field, and each front end has its own name for it.

/// Writes an option for a message, from the name of its field and any value that it should be given.
#[derive(Clone, Copy, Debug)]
pub struct OptionNames(pub fn(&str, Option<&str>) -> String);

impl OptionNames {
    /// As a Rust program knows them.
    pub const LIBRARY: OptionNames = OptionNames(|option, value| match value {
        Some(value) => format!("the option `{option}` as `{value}`"),
        None => format!("the option `{option}`"),
    });

    pub(crate) fn of(self, option: &str) -> String {
        self.0(option, None)
    }

    pub(crate) fn with_value(self, option: &str, value: &str) -> String {
        self.0(option, Some(value))
    }
}
