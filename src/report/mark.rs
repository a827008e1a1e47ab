//! The mark that a rule gets for what the data made of it: its name, its sign and its colours.

use maud::{Markup, html};

use crate::evaluate::{Fate, Standing};

/// Those that matter most to a reader come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Fixed,
    Untried,
    Upheld,
    /// Upheld, but its conclusion was also wanted on many rows where it fails.
    Narrow,
    Doubted,
    Rejected,
}

/// Whose answers the rules are held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judge {
    Model,
    Labels,
}

/// The sign says what the colours do, for those who cannot see them.
#[derive(Clone, Copy)]
pub struct Tint {
    pub mark: Mark,
    pub name: &'static str,
    pub meaning: &'static str,
    pub sign: char,
    pub ink: &'static str,
    pub wash: &'static str,
}

impl Mark {
    pub const ALL: [Mark; 6] = [Mark::Upheld, Mark::Narrow, Mark::Doubted, Mark::Rejected, Mark::Untried, Mark::Fixed];

    pub fn new(standing: Standing) -> Mark {
        match standing.fate() {
            Fate::Strengthened if 4 * standing.missed > standing.holds => Mark::Narrow,
            Fate::Strengthened => Mark::Upheld,
            Fate::Weakened => Mark::Doubted,
            Fate::Overruled => Mark::Rejected,
            Fate::Untried => Mark::Untried,
        }
    }

    pub fn tint(self, judge: Judge) -> Tint {
        let ([by_model, by_labels], meaning) = match self {
            Mark::Upheld => ([Fate::Strengthened.name(), "borne out"], "at least 19 times in 20"),
            Mark::Narrow => (["extended", "too narrow"], "at least 19 times in 20, but it leaves many cases out"),
            Mark::Doubted => ([Fate::Weakened.name(), "in doubt"], "at least half the time"),
            Mark::Rejected => ([Fate::Overruled.name(), "contradicted"], "less than half the time"),
            Mark::Untried => ([Fate::Untried.name(); 2], "no row meets it"),
            Mark::Fixed => (["fixed"; 2], "never changed"),
        };
        let (sign, ink, wash) = match self {
            Mark::Upheld => ('✓', "#0b6b4f", "#dff3ea"),
            Mark::Narrow => ('+', "#1d5a9e", "#dbe9fa"),
            Mark::Doubted => ('~', "#855600", "#fdefc8"),
            Mark::Rejected => ('✗', "#a8291b", "#fbdcd7"),
            Mark::Untried => ('○', "#57606a", "#f1f3f5"),
            Mark::Fixed => ('■', "#5b4496", "#ece7f7"),
        };
        Tint { mark: self, name: if judge == Judge::Model { by_model } else { by_labels }, meaning, sign, ink, wash }
    }
}

impl Tint {
    pub fn badge(self) -> Markup {
        html! {
            span.badge style={ "color:" (self.ink) ";background:" (self.wash) } {
                span aria-hidden="true" { (self.sign) " " } (self.name)
            }
        }
    }
}
