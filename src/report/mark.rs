//! How the verdict on a rule is shown: its sign and its colours.

use maud::{Markup, html};

use crate::evaluate::Effect;

/// In the order of the key.
pub const EFFECTS: [Effect; 6] =
    [Effect::Helps, Effect::Unclear, Effect::Hurts, Effect::Redundant, Effect::NeverHolds, Effect::NotMeasured];

/// The sign says what the colours do, for those who cannot see them.
#[derive(Clone, Copy)]
pub struct Tint {
    pub effect: Effect,
    pub meaning: &'static str,
    pub sign: char,
    pub ink: &'static str,
    pub wash: &'static str,
}

impl Tint {
    pub fn of(effect: Effect) -> Tint {
        let (meaning, sign, ink, wash) = match effect {
            Effect::Helps => ("clearly better with it", '✓', "#0b6b4f", "#dff3ea"),
            Effect::Unclear => ("chance could explain what it adds", '~', "#855600", "#fdefc8"),
            Effect::Hurts => ("clearly better without it", '✗', "#a8291b", "#fbdcd7"),
            Effect::Redundant => ("no answer would change without it", '=', "#1d5a9e", "#dbe9fa"),
            Effect::NeverHolds => ("no row meets it", '○', "#57606a", "#f1f3f5"),
            Effect::NotMeasured => {
                ("the theory is too large to try without each inner rule", '?', "#57606a", "#f1f3f5")
            }
        };
        Tint { effect, meaning, sign, ink, wash }
    }

    pub fn badge(self) -> Markup {
        html! {
            span.badge style={ "color:" (self.ink) ";background:" (self.wash) } {
                span aria-hidden="true" { (self.sign) " " } (self.effect.name())
            }
        }
    }
}
