//! What `refine` has to say of a model: the size of the rules that imitate it, and their fidelity.

use std::fmt;

use serde_json::{Value, json};

use super::catches::WatchedClasses;
use super::{Figures, Grid, count, grouped, percent};
use crate::evaluate::{ClassScore, Confusion, rare_classes};
use crate::refine::{Extraction, RuleSource};
use crate::theory::schema::{Code, Schema};

/// The text lists at most so many classes.
const MAX_CLASSES: usize = 30;

/// The size and fidelity of the rules that imitate a model.
pub struct ExtractionSummary<'a> {
    /// The rules.
    pub extraction: &'a Extraction,
    /// The model's own answers against the labels.
    pub model: Confusion,
    /// The model's columns, whose classes the scores are in.
    pub schema: &'a Schema,
}

impl ExtractionSummary<'_> {
    fn rare(&self) -> Vec<Code> {
        rare_classes(&Vec::from_iter(self.model.by_class(self.schema.class_count()).iter().map(|it| it.rows as f64)))
    }

    /// With the model's answers as the labels.
    fn by_class(&self) -> impl Iterator<Item = (&str, ClassScore)> {
        self.schema.classes().into_iter().zip(self.extraction.agreement.by_class(self.schema.class_count()))
    }
}

impl fmt::Display for ExtractionSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Extraction { theory, source, score, fidelity, length, original_length, guarantors, .. } = self.extraction;
        let (rules, antecedents) = (count(theory.rules().len(), "rule"), count(*length, "antecedent"));
        let size = format!("with {antecedents} (the model's written rules have {original_length})");
        match source {
            RuleSource::Written => {
                writeln!(out, "wrote the model's own theory, since no rules that were found are more faithful")?
            }
            RuleSource::Member => writeln!(
                out,
                "wrote the {rules} of one of the model's members, since none that were found are more faithful to the whole"
            )?,
            RuleSource::Weights => writeln!(out, "read {rules} off the network's weights, {size}")?,
            RuleSource::Points => writeln!(out, "fitted a points score to the model's answers, {size}")?,
            RuleSource::Search => writeln!(out, "fitted {rules} to the model's answers, {size}")?,
        }
        if !guarantors.is_empty() {
            writeln!(out, "with the vetoes and fixed rules of {}", guarantors.join(", "))?;
        }
        let rows = count(score.rows(), "row");
        writeln!(out, "fidelity: the rules answer as the model does on {} of these {rows}", percent(*fidelity))?;
        let mut grid = Grid::new(1);
        grid.row(["answer", "the model", "the rules", "both", "fidelity"]);
        for (name, it) in self.by_class().filter(|(_, it)| it.rows + it.answered > 0).take(MAX_CLASSES) {
            let counts = [it.rows, it.answered, it.correct].map(grouped);
            grid.row([name.to_owned()].into_iter().chain(counts).chain([it.recall().map_or("-".into(), percent)]));
        }
        let [model, rules] = [&self.model, score].map(|score| percent(score.accuracy()));
        writeln!(out, "\n{grid}\nright on these rows: the model {model}, the rules {rules}")?;
        let watched = WatchedClasses { schema: self.schema, classes: &self.rare() };
        write!(out, "{}", watched.text(&[("the model", &self.model), ("the rules", score)]))
    }
}

impl Figures for ExtractionSummary<'_> {
    fn json(&self) -> Value {
        let watched = WatchedClasses { schema: self.schema, classes: &self.rare() };
        let class = |(name, it): (&str, ClassScore)| {
            (
                name.to_owned(),
                json!({"model": it.rows, "rules": it.answered, "both": it.correct, "fidelity": it.recall()}),
            )
        };
        json!({
            "rows": self.extraction.score.rows(),
            "baseline_accuracy": watched.baseline(&self.model),
            "start_classes": watched.json(&self.model),
            "training_classes": watched.json(&self.extraction.score),
            "as_written": self.extraction.source == RuleSource::Written,
            "guarantees_of": self.extraction.guarantors,
            "fidelity": self.extraction.fidelity,
            "class_fidelity": Value::Object(self.by_class().map(class).collect()),
            "rules": self.extraction.theory.rules().len(),
            "antecedents": self.extraction.length,
            "theory_antecedents": self.extraction.original_length,
            "start_accuracy": self.model.accuracy(),
            "training_accuracy": self.extraction.score.accuracy(),
        })
    }
}
