//! What `show` prints of an expert of any kind: its operating point, its effects and its scorer.

use std::fmt;

use serde_json::{Value, json};

use super::Figures;
use super::effects::EffectTables;
use super::goal::{OperatingPoint, merged};
use super::mixture::MixtureOutline;
use super::network::NetworkOutline;
use crate::explain::Effects;
use crate::model::{Expert, Scorer};

/// What an expert is made of, as `show` prints it.
pub struct Outline<'a> {
    /// The expert to show.
    pub expert: &'a Expert,
    /// How many added links to show for each unit, and twice as many of DAID's suggestions in all.
    pub top: usize,
}

impl Outline<'_> {
    /// Only a fitted model has chosen one.
    fn operating_point(&self) -> Option<OperatingPoint<'_>> {
        self.expert.training().map(|_| OperatingPoint { expert: self.expert, rare: None })
    }

    /// A member's own operating point plays no part in its mixture, so members get this alone.
    fn write_scorer(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        let Outline { expert, top } = *self;
        match expert.scorer() {
            Scorer::Rules(_) | Scorer::Column(_) => write!(out, "{}", expert.theory()),
            Scorer::Network(network) => write!(out, "{}", NetworkOutline { expert, network, top }),
            Scorer::Mixture(mixture) => write!(out, "{}", MixtureOutline { expert, mixture, top }),
        }?;
        for member in expert.members() {
            writeln!(out, "\nexpert {}", member.name)?;
            let mut inner = String::new();
            if member.expert.is_theory() {
                // Explanations cite its lines, and its text may be in no file.
                let lines = (1..).zip(member.expert.theory().source().text().lines());
                inner.extend(
                    lines.map(|(number, line)| format!("{number:>3}  {}\n", line.replace(char::is_control, " "))),
                );
            } else {
                Outline { expert: &member.expert, top }.write_scorer(&mut inner)?;
            }
            inner.lines().try_for_each(|line| writeln!(out, "{}", format!("    {line}").trim_end()))?;
        }
        Ok(())
    }

    fn scorer_json(&self) -> Value {
        let Outline { expert, top } = *self;
        match expert.scorer() {
            Scorer::Rules(_) => json!({"kind": "theory", "source": expert.theory().to_string()}),
            Scorer::Network(network) => NetworkOutline { expert, network, top }.json(),
            Scorer::Column(_) => json!({"kind": "column", "source": expert.theory().to_string()}),
            Scorer::Mixture(mixture) => {
                let members = mixture.members.iter();
                let members = members
                    .map(|it| json!({"name": it.name, "expert": Outline { expert: &it.expert, top }.scorer_json()}));
                merged(MixtureOutline { expert, mixture, top }.json(), json!({"experts": Value::from_iter(members)}))
            }
        }
    }
}

impl fmt::Display for Outline<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.operating_point().iter().try_for_each(|point| writeln!(out, "{point}"))?;
        let (expert, effects) = (self.expert, Effects::of(self.expert));
        effects.iter().try_for_each(|effects| writeln!(out, "{}", EffectTables { expert, effects }))?;
        self.write_scorer(out)
    }
}

impl Figures for Outline<'_> {
    fn json(&self) -> Value {
        let effects =
            Effects::of(self.expert).map(|effects| EffectTables { expert: self.expert, effects: &effects }.json());
        let parts = self.operating_point().map(|point| point.json()).into_iter().chain(effects);
        parts.fold(self.scorer_json(), merged)
    }
}
