//! Finds the `let` that a user names from outside the theory.

use super::{Formula, Theory};

/// A name that is none of a theory's `let`s.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no `let` called `{name}`: {}", listed(.lets))]
pub struct UnknownLet {
    /// The name that was asked for.
    pub name: String,
    lets: Vec<String>,
}

fn listed(lets: &[String]) -> String {
    const SHOWN: usize = 20;
    match lets.len() {
        0 => "the theory has none".to_owned(),
        1..=SHOWN => format!("the theory has `{}`", lets.join("`, `")),
        _ => format!("the theory has `{}` and others", lets[..SHOWN].join("`, `")),
    }
}

impl Theory {
    /// The `let` of this name.
    pub fn formula_named(&self, name: &str) -> Result<&Formula, UnknownLet> {
        let normalised = super::syntax::quoting::normalised(name.trim());
        self.formulas.iter().find(|formula| formula.name == normalised).ok_or_else(|| UnknownLet {
            name: normalised,
            lets: self.formulas.iter().map(|formula| formula.name.clone()).collect(),
        })
    }
}
