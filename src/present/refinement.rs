//! What `refine` has to say: the diff and the scores for a theory, or the fidelity of a network's rules.

use std::fmt;

use serde_json::{Value, json};
use similar::TextDiff;

use super::catches::WatchedClasses;
use super::{Figures, Grid, count, percent};
use crate::evaluate::{Confusion, rare_classes};
use crate::refine::{Change, Extraction, Refined, RuleSource, WithheldChange};
use crate::theory::Theory;
use crate::theory::schema::{Code, Schema};

/// The diff, the scores, and any edits that were withheld.
pub struct RefinementSummary<'a> {
    /// The theory that was refined.
    pub written: &'a Theory,
    /// What came of it.
    pub refined: &'a Refined,
    /// What the diff calls the new text.
    pub new_name: &'a str,
}

impl RefinementSummary<'_> {
    fn watched(&self) -> WatchedClasses<'_> {
        WatchedClasses { schema: self.written.schema(), classes: &self.refined.watched }
    }

    fn write_catches(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Refined { refinement, unsupported, before, searched, under_equal_weights, misses_bounds, goal, .. } =
            self.refined;
        let (mut scores, is_changed) = (vec![("as written", before)], !refinement.changes.is_empty());
        if is_changed || *unsupported > 0 {
            scores.push((if is_changed { "refined, on unseen rows" } else { "rejected, on unseen rows" }, searched));
        }
        scores.extend(under_equal_weights.iter().map(|score| ("with `--class-weight equal`", score)));
        write!(out, "{}", self.watched().text(&scores))?;
        if under_equal_weights.is_some() {
            writeln!(out, "with no goal, the rules must catch as much of a rare class as they did")?;
        }
        if is_changed && *misses_bounds && goal.has_bounds() {
            writeln!(out, "the goal is met on these rows, but missed by more than a point on unseen ones")?;
        }
        Ok(())
    }

    fn diff(&self) -> String {
        let (old, new) = (self.written.source(), self.refined.refinement.theory.source());
        TextDiff::from_lines(old.text(), new.text())
            .unified_diff()
            .context_radius(1)
            .header(old.name(), self.new_name)
            .to_string()
    }
}

impl fmt::Display for RefinementSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Refined { refinement, unsupported, folds, before, searched, after, .. } = self.refined;
        let (rows, unseen) = (count(before.rows(), "row"), format!("unseen rows ({})", count(*folds, "fold")));
        let [before, out_of_fold, after] = [before, searched, after].map(|score| percent(score.accuracy()));
        if refinement.changes.is_empty() {
            let which = if refinement.withheld.is_empty() { "" } else { " that passes its tests" };
            writeln!(
                out,
                "no change: the theory is right on {before} of {rows}, and the data supports no edit{which}"
            )?;
            if *unsupported > 0 {
                let found = count(*unsupported, "change");
                let reason = match (self.refined.misses_bounds, self.refined.goal.has_bounds()) {
                    (true, true) => "it missed the goal",
                    (true, false) => "it caught less of a rare class",
                    (false, _) => "no clear gain",
                };
                writeln!(out, "the search found {found}, but scored {out_of_fold} on {unseen}: {reason}")?;
            }
        } else {
            let mut grid = Grid::new(1);
            grid.row(["right on", "before", "after"]);
            grid.row([unseen, before.clone(), out_of_fold]).row([format!("these {rows}"), before, after]);
            write!(out, "{}\n{}\n{grid}", self.diff(), count(refinement.changes.len(), "change"))?;
        }
        self.write_catches(out)?;
        if !refinement.withheld.is_empty() {
            let edits = count(refinement.withheld.len(), "edit");
            writeln!(
                out,
                "\nwithheld {edits} to keep the tests passing; if a test is wrong, correct it and refine again"
            )?;
        }
        for WithheldChange { change: Change { span, description, evidence, .. }, tests } in &refinement.withheld {
            let reason = match &Vec::from_iter(tests.iter().map(|name| format!("\"{name}\"")))[..] {
                [] => "only helps beside another that is withheld".to_owned(),
                [only] => format!("fails the test {only}"),
                several => format!("fails the tests {}", several.join(", ")),
            };
            let (line, fixes, breaks) =
                (self.written.source().line(*span), count(evidence.fixes, "row"), evidence.breaks);
            writeln!(out, "  line {line}: {description}, which fixes {fixes} and breaks {breaks}, but {reason}")?;
        }
        Ok(())
    }
}

impl Figures for RefinementSummary<'_> {
    fn json(&self) -> Value {
        let Refined { refinement, unsupported, folds, before, out_of_fold, after, .. } = self.refined;
        let change = |change: &Change| {
            json!({
                "line": self.written.source().line(change.span),
                "kind": change.kind.name(),
                "message": change.description,
                "fixes": change.evidence.fixes,
                "breaks": change.evidence.breaks,
                "misanswers": change.evidence.misanswers,
                "caught": change.evidence.catches.map(|it| it.caught),
                "false_alarms": change.evidence.catches.map(|it| it.false_alarms),
            })
        };
        let withheld = |withheld: &WithheldChange| {
            let mut fields = change(&withheld.change);
            fields["tests"] = json!(withheld.tests);
            fields
        };
        json!({
            "rows": before.rows(),
            "folds": folds,
            "start_accuracy": before.accuracy(),
            "cv_accuracy": out_of_fold.accuracy(),
            "search_cv_accuracy": self.refined.searched.accuracy(),
            "training_accuracy": after.accuracy(),
            "baseline_accuracy": self.watched().baseline(before),
            "start_classes": self.watched().json(before),
            "cv_classes": self.watched().json(out_of_fold),
            "training_classes": self.watched().json(after),
            "under_equal_weights": self.refined.under_equal_weights.as_ref().map(|score| {
                json!({"cv_accuracy": score.accuracy(), "cv_classes": self.watched().json(score)})
            }),
            "changes": refinement.changes.iter().map(change).collect::<Value>(),
            "withheld": unsupported,
            "withheld_for_tests": refinement.withheld.iter().map(withheld).collect::<Value>(),
            "diff": self.diff(),
        })
    }
}

/// The size and fidelity of the rules that were read off a model.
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
}

impl fmt::Display for ExtractionSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Extraction { theory, source, score, fidelity, length, original_length, guarantors } = self.extraction;
        let (rules, antecedents) = (count(theory.rules().len(), "rule"), count(*length, "antecedent"));
        match source {
            RuleSource::Written => {
                writeln!(out, "wrote the network's own theory, since rules read off its weights are no more faithful")?
            }
            RuleSource::Member => {
                writeln!(out, "wrote the model's own {rules}, since rules read off its weights are no more faithful")?
            }
            RuleSource::Weights => {
                writeln!(out, "read {rules} off the network, with {antecedents} (its theory has {original_length})")?
            }
        }
        if !guarantors.is_empty() {
            writeln!(out, "with the vetoes and fixed rules of {}", guarantors.join(", "))?;
        }
        let rows = count(score.rows(), "row");
        writeln!(out, "fidelity: the rules answer as the model does on {} of these {rows}", percent(*fidelity))?;
        let [model, rules] = [&self.model, score].map(|score| percent(score.accuracy()));
        writeln!(out, "right on these rows: the model {model}, the rules {rules}")?;
        let watched = WatchedClasses { schema: self.schema, classes: &self.rare() };
        write!(out, "{}", watched.text(&[("the model", &self.model), ("the rules", score)]))
    }
}

impl Figures for ExtractionSummary<'_> {
    fn json(&self) -> Value {
        let watched = WatchedClasses { schema: self.schema, classes: &self.rare() };
        json!({
            "rows": self.extraction.score.rows(),
            "baseline_accuracy": watched.baseline(&self.model),
            "start_classes": watched.json(&self.model),
            "training_classes": watched.json(&self.extraction.score),
            "as_written": self.extraction.source == RuleSource::Written,
            "guarantees_of": self.extraction.guarantors,
            "fidelity": self.extraction.fidelity,
            "rules": self.extraction.theory.rules().len(),
            "antecedents": self.extraction.length,
            "theory_antecedents": self.extraction.original_length,
            "start_accuracy": self.model.accuracy(),
            "training_accuracy": self.extraction.score.accuracy(),
        })
    }
}
