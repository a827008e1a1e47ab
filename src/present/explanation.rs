//! Explanations as text and as JSON. The text fits on a screen, and its alternate form, `{:#}`, leaves nothing out.

use std::fmt::{self, Display, Formatter};

use serde_json::{Map, Value, json};

use super::Figures;
use super::goal::merged;
use super::proof::facts;
use super::summary::{SummaryText, class_text};
use crate::explain::wording::{listed, shortened};
use crate::explain::{Activation, Activity, Explanation, Grounds, MemberAnswer, MixtureGrounds, Proof};
use crate::theory::print;

const MAX_LINES: usize = 30;
const MAX_UNITS: usize = 40;

fn probabilities_text(probabilities: &[(String, f32)]) -> String {
    let mut ranked: Vec<_> = probabilities.iter().collect();
    ranked.sort_by(|left, right| right.1.total_cmp(&left.1));
    listed(ranked.iter().map(|(class, probability)| format!("{} {probability:.3}", shortened(class))))
}

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let output = shortened(&print::name(&self.output));
        let first_truth = |proof: &Proof| proof.steps.first().and_then(|step| step.truth);
        match (self.answer.as_deref().map(class_text), &self.grounds) {
            (Some(answer), Grounds::Rules(proof)) if first_truth(proof) == Some(false) => {
                let is_bool = proof.steps[0].condition == output;
                writeln!(
                    out,
                    "{output} = {answer}{}",
                    if is_bool { "" } else { ", by default: no class's rule holds" }
                )?
            }
            (Some(answer), _) => writeln!(out, "{output} = {answer}")?,
            (None, Grounds::Rules(proof)) if first_truth(proof).is_none() => writeln!(out, "{output} is unknown")?,
            (None, Grounds::Rules(_)) => writeln!(out, "no answer: no class's rule holds, and there is no default")?,
            (None, _) => writeln!(out, "no answer")?,
        }
        if let Some(summary) = &self.summary {
            let most_lines = if out.alternate() { usize::MAX } else { MAX_LINES - 1 };
            write!(out, "{}", SummaryText { explanation: self, summary, most_lines })?;
            if !out.alternate() {
                return Ok(());
            }
            writeln!(out, "\ninside the model")?;
        } else if let Some(step) = self.overridden {
            writeln!(out, "chosen by {}, though it is not the likeliest class", step.name())?;
        }
        match &self.grounds {
            Grounds::Rules(proof) if out.alternate() => write!(out, "\n{proof:#}"),
            // The answer, the heading, the last line and two blank ones are not steps.
            Grounds::Rules(proof) => write!(out, "\n{}", proof.within(MAX_LINES - 5)),
            Grounds::Network(activity) => activity.fmt(out),
            Grounds::Column(facts) => writeln!(out, "read from the row: {}", listed(facts.iter())),
            Grounds::Unbound(cause) => writeln!(out, "{cause}"),
            Grounds::Mixture(mixture) => mixture.fmt(out),
        }
    }
}

impl Display for Activity {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match &self.guarantee {
            Some(proof) => {
                writeln!(out, "a guarantee decides this row, whatever the weights say\n\n{proof}")?;
                writeln!(out, "the weights alone give {}", probabilities_text(&self.probabilities))?;
            }
            None => writeln!(out, "probabilities: {}", probabilities_text(&self.probabilities))?,
        }
        writeln!(out, "\n  line  activation  unit, and what moved it")?;
        for unit in self.units.iter().take(MAX_UNITS) {
            let line = unit.line.map(|line| line.to_string()).unwrap_or_default();
            writeln!(out, "{line:>6}  {:>10.2}  {}", unit.activation, shortened(&unit.name))?;
            unit.pushes.iter().try_for_each(|push| writeln!(out, "{:20}{:+6.1}  {}", "", push.amount, push.source))?;
        }
        match self.units.len().saturating_sub(MAX_UNITS) + self.omitted {
            0 => Ok(()),
            more => writeln!(out, "{:20}... and {more} more", ""),
        }
    }
}

impl Display for MixtureGrounds {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(
            out,
            "probabilities: {}\n\n trust  expert (method: {})",
            probabilities_text(&self.probabilities),
            self.method
        )?;
        for member in &self.members {
            let said = member.answer.as_ref().map_or("has no answer".to_owned(), |answer| format!("says {answer}"));
            writeln!(out, "{:>6.2}  {} {}", member.weight, shortened(&member.expert), shortened(&said))?;
        }
        let gate_weight = 1.0 - self.members.iter().map(|member| member.weight).sum::<f32>();
        if gate_weight >= 0.005 {
            writeln!(out, "{gate_weight:>6.2}  the gate's own prediction")?;
        }
        self.members
            .iter()
            .try_for_each(|it| write!(out, "\nexpert {}, on its own: {:#}", shortened(&it.expert), it.explanation))
    }
}

impl Figures for Explanation {
    fn json(&self) -> Value {
        let (kind, grounds) = match &self.grounds {
            Grounds::Rules(proof) => ("theory", json!({"proof": proof.json()})),
            Grounds::Unbound(cause) => ("unbound", json!({"cause": cause.to_string()})),
            Grounds::Column(cells) => ("column", json!({"inputs": facts(cells)})),
            Grounds::Network(activity) => {
                let grounds = json!({
                    "probabilities": probabilities(&activity.probabilities),
                    "guarantee": activity.guarantee.as_ref().map(Proof::json),
                    "units": activity.units.iter().map(unit).collect::<Value>(),
                    "omitted": activity.omitted,
                });
                ("network", grounds)
            }
            Grounds::Mixture(mixture) => {
                let expert = |it: &MemberAnswer| json!({"name": it.expert, "answer": it.answer, "trust": it.weight});
                let grounds = json!({
                    "method": mixture.method,
                    "probabilities": probabilities(&mixture.probabilities),
                    "experts": mixture.members.iter().map(expert).collect::<Value>(),
                    "trusted": mixture.heaviest.map(|index| &mixture.members[index].expert),
                    "explanation": mixture.heaviest.map(|index| mixture.members[index].explanation.json()),
                });
                ("mixture", grounds)
            }
        };
        let mut all = json!({"kind": kind, "output": self.output, "answer": self.answer});
        self.overridden.iter().for_each(|step| all["chosen_by"] = step.name().into());
        let summary = self.summary.as_ref().map(|summary| SummaryText { explanation: self, summary, most_lines: 0 });
        merged(merged(all, summary.map_or(Value::Null, |summary| summary.json())), grounds)
    }
}

fn unit(unit: &Activation) -> Value {
    let pushes = unit.pushes.iter().map(|push| json!({"source": push.source, "amount": push.amount}));
    json!({"name": unit.name, "line": unit.line, "activation": unit.activation, "pushes": pushes.collect::<Value>()})
}

fn probabilities(by_class: &[(String, f32)]) -> Map<String, Value> {
    by_class.iter().map(|(class, probability)| (class.clone(), json!(probability))).collect()
}
