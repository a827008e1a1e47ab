//! The inputs that a trained model turns round, against what its written rules say of them.

use std::fmt;

use serde_json::{Value, json};

use super::goal::class_label;
use super::{Figures, percent};
use crate::evaluate::Reversal;
use crate::theory::print;
use crate::theory::schema::{Schema, Trend};

pub(super) struct Reversals<'a> {
    pub schema: &'a Schema,
    pub all: &'a [Reversal],
}

impl fmt::Display for Reversals<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.all.is_empty() {
            writeln!(out, "\nthe model reverses what the rules say of these inputs")?;
        }
        for Reversal { input, class, written, values: [from, to], probabilities } in self.all {
            let (name, class) = (print::name(&self.schema.input(*input).name), class_label(self.schema, *class));
            let (rules, model) = if *written == Trend::Rising { ("raise", "falls") } else { ("lower", "rises") };
            let [before, after] = probabilities.map(percent);
            writeln!(
                out,
                "  {name}: the rules only {rules} `{class}`, but its mean probability {model} from {before} at {from} to {after} at {to}"
            )?;
        }
        Ok(())
    }
}

impl Figures for Reversals<'_> {
    fn json(&self) -> Value {
        let one = |Reversal { input, class, written, values, probabilities }: &Reversal| {
            json!({
                "input": self.schema.input(*input).name,
                "class": self.schema.classes()[usize::from(*class)],
                "rules": if *written == Trend::Rising { "increasing" } else { "decreasing" },
                "values": values,
                "probabilities": probabilities,
            })
        };
        self.all.iter().map(one).collect()
    }
}
