//! A model's answer to one row on one screen: its probability, what the written rules say, and each input's contribution.

use std::fmt::{self, Display, Formatter, Write};

use serde_json::{Value, json};

use super::{Figures, count};
use crate::explain::wording::{listed, shortened};
use crate::explain::{Explanation, ProofStep, Share, Summary, WrittenAnswer};
use crate::model::Override;
use crate::theory::print;

/// So many contributions get a line before the proof gets any room.
const MIN_SHARES: usize = 10;

/// The most theories that get a line, and the most lines for rules that hold besides those in the proof.
const MAX_THEORIES: usize = 8;
const MAX_OTHER_RULES: usize = 5;

/// What follows the line with the answer.
pub(super) struct SummaryText<'a> {
    pub explanation: &'a Explanation,
    pub summary: &'a Summary,
    pub most_lines: usize,
}

/// A class as a theory writes it.
pub(super) fn class_text(class: &str) -> String {
    shortened(&if matches!(class, "true" | "false") { class.to_owned() } else { print::value(class) })
}

/// Enough decimals to show that two probabilities differ, and that neither is 0 or 1.
fn decimals(one: f64, other: f64) -> usize {
    let gaps = [(one - other).abs(), one, other, 1.0 - one, 1.0 - other];
    let least = gaps.into_iter().filter(|&gap| gap > 0.0).fold(1.0, f64::min);
    (-least.log10()).ceil().clamp(3.0, 6.0) as usize
}

/// The items that get a line each, and the rest, which share the last of `room` lines.
fn fitting<T>(items: &[T], room: usize) -> (&[T], &[T]) {
    items.split_at(if items.len() > room { room.saturating_sub(1) } else { items.len() })
}

/// Whether some step that is true lies on this line.
fn shows(steps: &[ProofStep], line: usize) -> bool {
    steps.iter().any(|step| step.line == line && step.truth == Some(true) || shows(&step.steps, line))
}

fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl SummaryText<'_> {
    fn is(&self, class: &str) -> String {
        format!("{} = {}", shortened(&print::name(&self.explanation.output)), class_text(class))
    }

    /// The probabilities, and what else chose the answer.
    fn write_decision(&self, out: &mut String) -> fmt::Result {
        let Summary { class, probability, threshold, is_guaranteed, is_kept, .. } = self.summary;
        if threshold.as_ref().is_none_or(|threshold| threshold.0 != *class) {
            let digits = decimals(f64::from(*probability), f64::from(*probability));
            writeln!(out, "the probability of {} is {probability:.digits$}", self.is(class))?;
        }
        if let Some((class, probability, level)) = threshold {
            let (digits, side) = (
                decimals(f64::from(*probability), *level),
                match f64::from(*probability) - level {
                    0.0 => "at",
                    ..0.0 => "below",
                    _ => "above",
                },
            );
            let class = self.is(class);
            writeln!(
                out,
                "the probability of {class} is {probability:.digits$}, {side} the threshold of {level:.digits$}"
            )?;
        }
        match self.explanation.overridden {
            _ if *is_guaranteed => writeln!(out, "a veto or a fixed rule decides this row, whatever its probability"),
            _ if *is_kept => writeln!(out, "the written rules decide this row, since the model keeps their answers"),
            Some(Override::ClassWeights | Override::Threshold) if threshold.is_some() => Ok(()),
            Some(step) => writeln!(out, "chosen by {}, though it is not the likeliest class", step.name()),
            None => Ok(()),
        }
    }

    fn answer_of(&self, written: &WrittenAnswer) -> String {
        written.answer.as_ref().map_or("no answer".to_owned(), |class| self.is(class))
    }

    /// Any bound is lifted where nothing is to be left out.
    fn at_most(&self, most: usize) -> usize {
        if self.most_lines == usize::MAX { usize::MAX } else { most }
    }

    /// One theory's proof, and the other rules that hold, on at most `room` lines.
    fn write_proof(&self, out: &mut String, written: &WrittenAnswer, room: usize) -> fmt::Result {
        let is_default = written.proof.steps.first().is_some_and(|step| step.truth == Some(false))
            && written.answer.as_deref().is_some_and(|class| class != "false");
        let how = if is_default { ", by default: no class's rule holds" } else { "" };
        writeln!(out, "\nthe written rules give {}{how}", self.answer_of(written))?;
        let proof = written.proof.within(room.saturating_sub(4));
        let mut steps = String::new();
        proof.write_steps(&mut steps)?;
        out.push_str(&steps);
        if !proof.missing.is_empty() {
            return writeln!(out, "  missing: {}", listed(proof.missing.iter().map(|it| shortened(&print::name(it)))));
        }
        let others = Vec::from_iter(written.holding.iter().filter(|(line, _)| !shows(&proof.steps, *line)));
        let room = room.saturating_sub(2 + steps.lines().count()).min(self.at_most(MAX_OTHER_RULES));
        let (shown, rest) = fitting(&others, room);
        shown.iter().try_for_each(|(_, rule)| writeln!(out, "  also holds: {}", on_one_line(rule)))?;
        if rest.is_empty() { Ok(()) } else { writeln!(out, "  also holding: {}", count(rest.len(), "more rule")) }
    }

    /// A line for each of several theories, with the first rule that holds.
    fn write_theories(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "\nthe written rules")?;
        let (shown, rest) = fitting(&self.summary.written, self.at_most(MAX_THEORIES));
        for written in shown {
            let rule = written.holding.first().map(|(_, rule)| format!(": {}", on_one_line(rule))).unwrap_or_default();
            writeln!(out, "  {} gives {}{rule}", shortened(&written.theory), self.answer_of(written))?;
        }
        if rest.is_empty() { Ok(()) } else { writeln!(out, "  ... and {} more", rest.len()) }
    }

    /// On `room` lines besides the four that are always there.
    fn write_contributions(&self, out: &mut Formatter, room: usize) -> fmt::Result {
        let Summary { class, base, ranked, contributions, .. } = self.summary;
        let mut line = |amount: f64, text: &dyn Display| match format!("{amount:+.2}") {
            number if number[1..] == *"0.00" => writeln!(out, "{:>8}  {text}", "0.00"),
            number => writeln!(out, "{number:>8}  {text}"),
        };
        line(*base, &if self.summary.is_assumed { "the base" } else { "the base, for typical rows" })?;
        let (shown, rest) = fitting(ranked, room);
        shown.iter().try_for_each(|share| line(share.amount, &share.fact))?;
        if !rest.is_empty() {
            let others = if ranked.len() == contributions.len() {
                count(rest.len(), "other input")
            } else {
                "all the rest".into()
            };
            line(rest.iter().map(|share| share.amount).sum(), &others)?;
        }
        line(self.summary.log_odds(), &format_args!("in all: the log-odds of {}", self.is(class)))
    }
}

impl Display for SummaryText<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut above = String::new();
        self.write_decision(&mut above)?;
        let room = |above: &str| self.most_lines.saturating_sub(above.lines().count() + 4);
        let for_rules = room(&above).saturating_sub(self.summary.ranked.len().min(MIN_SHARES));
        match &self.summary.written[..] {
            [] => {}
            [written] => self.write_proof(&mut above, written, for_rules)?,
            _ => self.write_theories(&mut above)?,
        }
        writeln!(out, "{above}\nwhat each input adds to the log-odds of {}", self.is(&self.summary.class))?;
        self.write_contributions(out, room(&above))
    }
}

impl Figures for SummaryText<'_> {
    fn json(&self) -> Value {
        let Summary { class, probability, threshold, written, base, contributions, .. } = self.summary;
        let theory = |it: &WrittenAnswer| json!({"theory": it.theory, "answer": it.answer, "holding": Value::from_iter(it.holding.iter().map(|rule| &*rule.1)), "proof": it.proof.json()});
        let share = |it: &Share| json!({"input": it.fact.input, "value": it.fact.value, "contribution": it.amount});
        json!({
            "class": class,
            "probability": probability,
            "threshold": threshold.as_ref().map(|(class, _, level)| json!({"class": class, "level": level})),
            "written": Value::from_iter(written.iter().map(theory)),
            "base": base,
            "contributions": Value::from_iter(contributions.iter().map(share)),
            "log_odds": self.summary.log_odds(),
        })
    }
}
