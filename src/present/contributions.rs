//! What each rule adds, as a table.

use std::cmp::Reverse;
use std::fmt;

use serde_json::{Value, json};

use super::goal::rounded;
use super::performance::set_estimate;
use super::{Figures, Grid, count, grouped, percent};
use crate::evaluate::{Contribution, Estimate};
use crate::theory::{Goal, Theory};

/// A rule's text is cut off after so many characters.
const LONGEST_RULE: usize = 36;

/// The rules of a theory, each with what it adds.
pub struct Contributions<'a> {
    /// The theory.
    pub theory: &'a Theory,
    /// In the order of the text.
    pub rules: &'a [Contribution],
    /// The goal that they were judged by.
    pub goal: &'a Goal,
    /// The text lists at most so many, keeping those that need a reader most.
    pub most: usize,
}

/// A lift, as in `2.4 (1.6 to 3.5)`.
pub(crate) fn lift_with_interval(Estimate { value, low, high }: Estimate) -> String {
    let digits = if high < 1.5 && low > 0.5 { 2 } else { 1 };
    format!("{value:.digits$} ({low:.digits$} to {high:.digits$})")
}

/// A change in cost, as in `+12.5`.
pub(crate) fn signed(change: f64) -> String {
    format!("{}{}", if change > 0.0 { "+" } else { "" }, rounded(change))
}

impl fmt::Display for Contributions<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.rules.is_empty() {
            return Ok(());
        }
        let mut shown = Vec::from_iter(self.rules);
        shown.sort_by_key(|contribution| {
            Reverse((contribution.effect, contribution.removal.map(|removal| removal.unique_hits)))
        });
        shown.truncate(self.most);
        shown.sort_by_key(|contribution| contribution.rule);
        let (mut grid, unit) = (Grid::new(3), if self.goal.costs.is_empty() { "errors" } else { "cost" });
        grid.row(["line", "rule", "verdict", "hits", "unique", "rate", "lift (95%)", "lost", "saved", unit]);
        for contribution in shown {
            let because = self.theory[contribution.rule].because.clone();
            let mut text =
                because.unwrap_or_else(|| self.theory.print_rule(contribution.rule)).replace(char::is_control, " ");
            if text.chars().count() > LONGEST_RULE {
                text = text.chars().take(LONGEST_RULE - 1).chain(['…']).collect();
            }
            let line = self.theory.source().line(self.theory[contribution.rule].span).to_string();
            let removal = contribution.removal.into_iter().flat_map(|removal| {
                [
                    grouped(removal.unique_hits),
                    removal.rate.map(|rate| percent(rate.value)).unwrap_or_default(),
                    removal.lift.map(lift_with_interval).unwrap_or_default(),
                    grouped(removal.lost),
                    grouped(removal.saved),
                    signed(removal.cost),
                ]
            });
            grid.row(
                [line, text, contribution.effect.name().into(), grouped(contribution.hits)].into_iter().chain(removal),
            );
        }
        write!(out, "{grid}")?;
        if let Some(others @ 1..) = self.rules.len().checked_sub(self.most) {
            writeln!(out, "… and {}, listed in the JSON", count(others, "more rule"))?;
        }
        writeln!(
            out,
            "\nunique: the hits that no other rule has. rate: the share of those that have the rule's class."
        )?;
        writeln!(out, "lift: that rate, over the rate on all the rows that the other rules leave.")?;
        writeln!(
            out,
            "lost, saved, {unit}: the catches lost, the false alarms saved and the net change, if it is removed."
        )
    }
}

impl Figures for Contributions<'_> {
    fn json(&self) -> Value {
        self.rules.iter().map(|contribution| contribution_json(self.theory, contribution)).collect()
    }
}

/// One rule's figures.
pub fn contribution_json(theory: &Theory, contribution: &Contribution) -> Value {
    let mut figures = json!({
        "line": theory.source().line(theory[contribution.rule].span),
        "rule": theory.print_head(theory[contribution.rule].head),
        "class": contribution.class.map(|class| theory.schema().classes()[usize::from(class)]),
        "verdict": contribution.effect.name(),
        "holds": contribution.holds,
        "hits": contribution.hits,
        "unique_hits": contribution.removal.map(|removal| removal.unique_hits),
        "if_removed": contribution.removal.map(|it| json!({"lost": it.lost, "saved": it.saved, "cost": it.cost})),
    });
    if let Some(because) = &theory[contribution.rule].because {
        figures["because"] = json!(because);
    }
    set_estimate(&mut figures, "rate", contribution.rate);
    set_estimate(&mut figures, "lift", contribution.lift);
    set_estimate(&mut figures, "unique_rate", contribution.removal.and_then(|removal| removal.rate));
    set_estimate(&mut figures, "unique_lift", contribution.removal.and_then(|removal| removal.lift));
    figures
}
