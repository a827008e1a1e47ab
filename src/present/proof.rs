//! A proof as text and as JSON.

use std::collections::VecDeque;
use std::fmt::{self, Display, Formatter, Write};

use serde_json::{Map, Value, json};

use super::Figures;
use crate::explain::wording::{listed, shortened, truth_name};
use crate::explain::{Fact, Proof, ProofStep};
use crate::theory::print;

impl Display for Proof {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write_steps(out)?;
        if !self.missing.is_empty() {
            writeln!(out, "\nmissing: {}", listed(self.missing.iter().map(|name| shortened(&print::name(name)))))?;
        } else if !self.inputs.is_empty() && (out.alternate() || self.steps.iter().any(ProofStep::is_cut)) {
            writeln!(out, "\nthe whole proof reads {}", listed(self.inputs.iter()))?;
        }
        Ok(())
    }
}

impl Proof {
    /// A heading, and a line for each step.
    pub(super) fn write_steps(&self, out: &mut dyn Write) -> fmt::Result {
        writeln!(out, "  line  value    condition")?;
        write_steps(out, &self.steps, self.omitted, 0)
    }

    /// The same proof, with as many of its steps as fit on so many lines, those nearest the answer first.
    pub(super) fn within(&self, lines: usize) -> Proof {
        let (mut proof, mut room) = (self.clone(), lines);
        let mut pending = VecDeque::from([(&mut proof.steps, &mut proof.omitted)]);
        while let Some((steps, omitted)) = pending.pop_front() {
            if steps.len() + usize::from(*omitted > 0) > room {
                let kept = room.saturating_sub(1).min(steps.len());
                *omitted += steps.drain(kept..).count();
            }
            room -= steps.len() + usize::from(*omitted > 0 && !steps.is_empty());
            pending.extend(steps.iter_mut().map(|step| (&mut step.steps, &mut step.omitted)));
        }
        proof
    }
}

impl ProofStep {
    /// Whether it stops short of the inputs anywhere.
    fn is_cut(&self) -> bool {
        self.omitted > 0 && self.steps.is_empty() || self.steps.iter().any(ProofStep::is_cut)
    }
}

fn write_steps(out: &mut dyn Write, steps: &[ProofStep], omitted: usize, depth: usize) -> fmt::Result {
    let indent = "  ".repeat(depth);
    for step in steps {
        write!(out, "{:>6}  {:<7}  {indent}{}", step.line, truth_name(step.truth), step.condition)?;
        if !step.detail.is_empty() {
            write!(out, "  [{}]", step.detail)?;
        }
        writeln!(out, "{}", if step.steps.is_empty() && step.omitted > 0 { " ..." } else { "" })?;
        write_steps(out, &step.steps, step.omitted, depth + 1)?;
    }
    if omitted > 0 && !steps.is_empty() { writeln!(out, "{:17}{indent}... and {omitted} more", "") } else { Ok(()) }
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

pub(super) fn facts(facts: &[Fact]) -> Map<String, Value> {
    facts.iter().map(|fact| (fact.input.clone(), fact.value.clone())).collect()
}
