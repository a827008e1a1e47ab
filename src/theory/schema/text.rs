//! Where in a text a rule looks for its words.

/// The part of a text that must equal some other text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Placement {
    /// `=` and `in`.
    Whole,
    /// `starts_with`.
    Start,
    /// `ends_with`.
    End,
    /// `contains`.
    Anywhere,
}

impl Placement {
    /// The function that tests it, if it is not an operator.
    pub const fn function(self) -> &'static str {
        match self {
            Placement::Whole => "",
            Placement::Start => "starts_with",
            Placement::End => "ends_with",
            Placement::Anywhere => "contains",
        }
    }

    /// Whether the part must reach the text's start, and whether its end.
    pub(crate) fn anchors(self) -> [bool; 2] {
        [Placement::Start, Placement::End].map(|side| self == side || self == Placement::Whole)
    }

    /// Both texts must have been folded.
    pub(crate) fn holds(self, text: &str, part: &str) -> bool {
        match self {
            Placement::Whole => text == part,
            Placement::Start => text.starts_with(part),
            Placement::End => text.ends_with(part),
            Placement::Anywhere => text.contains(part),
        }
    }
}

/// The cells that mean no value in any column, in any letter case.
pub(crate) const MISSING_MARKS: [&str; 6] = ["", "?", "NA", "N/A", "NaN", "null"];

/// Whether a character is taken off the ends of a cell.
pub(crate) fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}' | '\u{feff}')
}
