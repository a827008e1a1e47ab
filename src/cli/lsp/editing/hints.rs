//! The figures that stand after each rule, once the theory has been run on a table.

use super::Document;
use crate::present::{count, grouped, percent};
use crate::refine::RuleScore;
use crate::theory::diagnostic::Span;
use crate::theory::{Head, Theory};

pub struct Hint {
    /// The end of the rule.
    pub offset: u32,
    pub label: String,
    /// The same in full sentences.
    pub tooltip: String,
}

/// For the rules that end within a span.
pub fn hints(document: &Document, within: Span) -> Vec<Hint> {
    let (Some(theory), Some((scores, rows))) = (document.theory(), document.scores.get()) else { return Vec::new() };
    let shown = scores.iter().filter(|score| within.encloses(theory[score.rule].span.after()));
    shown.map(|score| hint(theory, score, *rows)).collect()
}

fn hint(theory: &Theory, &RuleScore { rule, holds, unknown, precision, .. }: &RuleScore, rows: usize) -> Hint {
    let (mut label, head) = (count(holds, "hit"), theory[rule].head);
    let mut tooltip = format!("It holds on {} of {}.", count(holds, "row"), grouped(rows));
    if let Some(precision) = precision.map(percent) {
        label += &format!(", {precision} precision");
        tooltip += &match head {
            Head::Predicate(predicate) | Head::Exception(predicate) if !theory.is_output(head) => {
                format!(
                    " Where the answer depends on `{}`, it is right on {precision} of them.",
                    theory[predicate].name
                )
            }
            _ => format!(" `{}` is right on {precision} of them.", theory.print_head(head)),
        };
    }
    if unknown > 0 {
        tooltip += &format!(" It is unknown on {}.", count(unknown, "row"));
    }
    Hint { offset: theory[rule].span.end, label, tooltip }
}
