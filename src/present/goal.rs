//! A goal, and the operating point that a model has for it, in words.

use std::fmt;

use serde_json::{Value, json};

use super::{Figures, percent};
use crate::evaluate::rare_classes;
use crate::model::Expert;
use crate::theory::schema::{Code, Schema};
use crate::theory::{ClassShare, Goal};

/// A sentence names at most so many classes.
const MAX_NAMED: usize = 6;

/// The classes that a goal is about, or else the rare ones, given each class's rows. The one that matters most is first.
pub(crate) fn classes_of_interest(goal: &Goal, rows: &[f64]) -> Vec<Code> {
    let cheapest = goal.costs.iter().copied().fold(f64::INFINITY, f64::min);
    let mut costly = Vec::from_iter((0..goal.costs.len() as Code).filter(|&class| goal.cost(class) > cheapest));
    costly.sort_by(|&one, &other| goal.cost(other).total_cmp(&goal.cost(one)));
    let bounded = goal.min_recall.iter().chain(&goal.max_rate).map(|bound| bound.class);
    let named: indexmap::IndexSet<Code> = bounded.chain(costly).collect();
    if named.is_empty() { rare_classes(rows) } else { named.into_iter().collect() }
}

/// A class as a reader knows it: `true` alone says nothing.
pub(crate) fn class_label(schema: &Schema, class: Code) -> String {
    match schema.classes()[usize::from(class)] {
        name @ ("true" | "false") => format!("{} = {name}", schema.output.name),
        name => name.to_owned(),
    }
}

/// A goal in words. `rare` holds the rare classes, where the rows are at hand.
pub(crate) fn goal_in_words(goal: &Goal, schema: &Schema, rare: Option<&[Code]>) -> String {
    let name = |class: Code| format!("`{}`", class_label(schema, class));
    if goal.is_empty() {
        let kept = match rare {
            Some([]) => return "the fewest errors".into(),
            Some(&[class]) => name(class),
            _ => "a rare class".into(),
        };
        return format!("the fewest errors, without catching less of {kept} than the written rules do");
    }
    let costly = (0..).zip(&goal.costs).filter(|&(_, &cost)| cost != 1.0);
    let costs = listed(costly.map(|(class, &cost)| format!("missing {} costs {}", name(class), rounded(cost))));
    let aim = match goal.max_rate.first() {
        Some(bound) => format!("the most of {} caught", name(bound.class)),
        None if costs.is_empty() => "the fewest errors".into(),
        None => format!("the least cost, where {costs} and any other error 1"),
    };
    let recalls =
        goal.min_recall.iter().map(|it| format!(", catching at least {} of {}", percent(it.share), name(it.class)));
    let rates =
        goal.max_rate.iter().map(|it| format!(", giving {} to at most {} of rows", name(it.class), percent(it.share)));
    aim + &recalls.chain(rates).collect::<String>()
}

fn listed(items: impl Iterator<Item = String>) -> String {
    let mut items: Vec<String> = items.take(MAX_NAMED + 1).collect();
    items.iter_mut().skip(MAX_NAMED).for_each(|item| *item = "…".into());
    items.join(", ")
}

/// To three significant digits, or to a whole number.
pub(crate) fn rounded(number: f64) -> String {
    let digits = (2.0 - number.abs().log10().floor()).clamp(0.0, 15.0) as usize;
    let text = format!("{number:.digits$}");
    if digits == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// What a model aims for, and how its probabilities become answers.
pub(crate) struct OperatingPoint<'a> {
    pub expert: &'a Expert,
    /// The rare classes, where the rows are at hand.
    pub rare: Option<&'a [Code]>,
}

impl OperatingPoint<'_> {
    /// To follow the word "answers".
    pub fn in_words(&self) -> String {
        let (schema, policy) = (self.expert.schema(), self.expert.policy());
        let least = policy.class_weights.iter().copied().fold(1.0, f32::min);
        let raised = (0..).zip(&policy.class_weights).filter(|&(_, &weight)| weight > least);
        let factors = listed(raised.map(|(class, weight)| {
            format!("`{}` by {}", class_label(schema, class), rounded((weight / least).into()))
        }));
        let choice = match self.expert.threshold() {
            Some((class, level)) => {
                format!("`{}` where its probability reaches {}", class_label(schema, class), rounded(level))
            }
            None if factors.is_empty() || policy.adjusts_probabilities => "the likeliest class".into(),
            None => format!("the likeliest class, after multiplying the probability of {factors}"),
        };
        match (policy.keeps_rules, policy.guarantees.is_empty()) {
            (true, _) => format!("as the written rules do, and on rows that they leave open, {choice}"),
            (false, false) => format!("{choice}, unless a veto or a fixed rule decides"),
            (false, true) => choice,
        }
    }
}

impl fmt::Display for OperatingPoint<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "goal: {}", goal_in_words(self.expert.goal(), self.expert.schema(), self.rare))?;
        writeln!(out, "answers: {}", self.in_words())
    }
}

impl Figures for OperatingPoint<'_> {
    fn json(&self) -> Value {
        let (goal, policy, classes) = (self.expert.goal(), self.expert.policy(), self.expert.schema().classes());
        let name = |class: Code| classes[usize::from(class)];
        let shares = |bounds: &[ClassShare]| Value::from_iter(bounds.iter().map(|it| (name(it.class), it.share)));
        let threshold = self.expert.threshold();
        json!({
            "goal": {
                "costs": Value::from_iter(classes.iter().copied().zip(goal.costs.iter().copied())),
                "min_recall": shares(&goal.min_recall),
                "max_rate": shares(&goal.max_rate),
            },
            "operating_point": {
                "class": threshold.map(|(class, _)| name(class)),
                "threshold": threshold.map(|(_, level)| level),
                "class_weights": Value::from_iter(classes.iter().copied().zip(policy.class_weights.iter().copied())),
                "keeps_the_rules": policy.keeps_rules,
            },
        })
    }
}

/// One JSON object with the keys of two.
pub(super) fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more);
    }
    object
}
