//! Explanations as text and as JSON.

use std::fmt::{self, Display, Formatter};

use serde_json::{Map, Value, json};

use super::Figures;
use crate::explain::wording::{listed, shortened, truth_name};
use crate::explain::{
    Activation, Activity, Explanation, Fact, Grounds, MemberAnswer, MixtureGrounds, Proof, ProofStep,
};
use crate::theory::print;

const MAX_UNITS: usize = 40;

fn chances(probabilities: &[(String, f32)]) -> String {
    let mut ranked: Vec<_> = probabilities.iter().collect();
    ranked.sort_by(|left, right| right.1.total_cmp(&left.1));
    listed(ranked.iter().map(|(class, chance)| format!("{} {chance:.3}", shortened(class))))
}

impl Display for Explanation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let output = shortened(&print::name(&self.output));
        let first_truth = |proof: &Proof| proof.steps.first().and_then(|step| step.truth);
        let written = |class: &str| {
            shortened(&if matches!(class, "true" | "false") { class.to_owned() } else { print::value(class) })
        };
        match (self.answer.as_deref().map(written), &self.grounds) {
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
        if let Some(step) = self.overridden {
            writeln!(out, "chosen by {}, though it is not the likeliest class", step.name())?;
        }
        match &self.grounds {
            Grounds::Rules(proof) => write!(out, "\n{proof}"),
            Grounds::Network(activity) => activity.fmt(out),
            Grounds::Column(facts) => writeln!(out, "read from the row: {}", listed(facts.iter())),
            Grounds::Unbound(cause) => writeln!(out, "{cause}"),
            Grounds::Mixture(mixture) => mixture.fmt(out),
        }
    }
}

impl Display for Proof {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "  line  value    condition")?;
        write_steps(out, &self.steps, self.omitted, 0)?;
        if !self.missing.is_empty() {
            writeln!(out, "\nmissing: {}", listed(self.missing.iter().map(|name| shortened(&print::name(name)))))?;
        } else if self.steps.iter().any(ProofStep::is_cut) {
            writeln!(out, "\nthe whole proof reads {}", listed(self.inputs.iter()))?;
        }
        Ok(())
    }
}

impl ProofStep {
    /// Whether it stops short of the inputs anywhere.
    fn is_cut(&self) -> bool {
        self.omitted > 0 && self.steps.is_empty() || self.steps.iter().any(ProofStep::is_cut)
    }
}

fn write_steps(out: &mut Formatter, steps: &[ProofStep], omitted: usize, depth: usize) -> fmt::Result {
    let indent = "  ".repeat(depth);
    for step in steps {
        write!(out, "{:>6}  {:<7}  {indent}{}", step.line, truth_name(step.truth), step.condition)?;
        if step.detail.is_empty() {
            writeln!(out)?
        } else {
            writeln!(out, "  [{}]", step.detail)?
        }
        write_steps(out, &step.steps, step.omitted, depth + 1)?;
    }
    match omitted {
        0 => Ok(()),
        _ if steps.is_empty() => writeln!(out, "{:17}{indent}...", ""),
        _ => writeln!(out, "{:17}{indent}... and {omitted} more", ""),
    }
}

impl Display for Activity {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match &self.guarantee {
            Some(proof) => {
                writeln!(out, "a guarantee decides this row, whatever the weights say\n\n{proof}")?;
                writeln!(out, "the weights alone give {}", chances(&self.probabilities))?;
            }
            None => writeln!(out, "probabilities: {}", chances(&self.probabilities))?,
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
        writeln!(out, "probabilities: {}\n\n trust  expert (method: {})", chances(&self.probabilities), self.method)?;
        for member in &self.members {
            let said = member.answer.as_ref().map_or("has no answer".to_owned(), |answer| format!("says {answer}"));
            writeln!(out, "{:>6.2}  {} {}", member.weight, shortened(&member.expert), shortened(&said))?;
        }
        let gate_weight = 1.0 - self.members.iter().map(|member| member.weight).sum::<f32>();
        if gate_weight >= 0.005 {
            writeln!(out, "{gate_weight:>6.2}  the gate's own prediction")?;
        }
        match &self.heaviest {
            Some((index, explanation)) => write!(
                out,
                "\nthe most trusted expert that agrees is {}:\n\n{explanation}",
                shortened(&self.members[*index].expert)
            ),
            None => writeln!(out, "\nno expert agrees: the answer is the mixture's own"),
        }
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
                    "trusted": mixture.heaviest.as_ref().map(|(index, _)| &mixture.members[*index].expert),
                    "explanation": mixture.heaviest.as_ref().map(|(_, member)| member.json()),
                });
                ("mixture", grounds)
            }
        };
        let mut all = json!({"kind": kind, "output": self.output, "answer": self.answer});
        self.overridden.iter().for_each(|step| all["chosen_by"] = step.name().into());
        grounds.as_object().into_iter().flatten().for_each(|(key, value)| all[key] = value.clone());
        all
    }
}

impl Figures for Proof {
    fn json(&self) -> Value {
        json!({
            "steps": self.steps.iter().map(step_json).collect::<Value>(),
            "omitted": self.omitted,
            "inputs": facts(&self.inputs),
            "missing": self.missing,
        })
    }
}

fn step_json(step: &ProofStep) -> Value {
    json!({
        "condition": step.condition,
        "value": step.truth,
        "detail": step.detail,
        "line": step.line,
        "steps": step.steps.iter().map(step_json).collect::<Value>(),
        "omitted": step.omitted,
    })
}

fn unit(unit: &Activation) -> Value {
    let pushes = unit.pushes.iter().map(|push| json!({"source": push.source, "amount": push.amount}));
    json!({"name": unit.name, "line": unit.line, "activation": unit.activation, "pushes": pushes.collect::<Value>()})
}

fn facts(facts: &[Fact]) -> Map<String, Value> {
    facts.iter().map(|fact| (fact.input.clone(), fact.value.clone())).collect()
}

fn probabilities(by_class: &[(String, f32)]) -> Map<String, Value> {
    by_class.iter().map(|(class, chance)| (class.clone(), json!(chance))).collect()
}
