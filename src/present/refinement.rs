//! What `refine` has to say: the diff and the scores for a theory.

use std::fmt;

use serde_json::{Value, json};
use similar::TextDiff;

use super::catches::{WatchedClasses, set_evidence};
use super::{Figures, Grid, count, percent};
use crate::refine::{Change, ChangeKind, Refined, Refinement, WithheldChange};
use crate::theory::Theory;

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
        let Refined { refinement, unsupported, before, searched, under_equal_weights, misses_bounds, .. } =
            self.refined;
        let (mut scores, is_changed) = (vec![("as written", before)], !refinement.changes.is_empty());
        if is_changed || *unsupported > 0 {
            scores.push((if is_changed { "refined, on unseen rows" } else { "rejected, on unseen rows" }, searched));
        }
        scores.extend(under_equal_weights.iter().map(|score| ("with `--class-weight equal`", score)));
        write!(out, "{}", self.watched().text(&scores))?;
        if under_equal_weights.is_some() {
            writeln!(out, "no edit may cost recall of a rare class; `--class-weight equal` asks for plain accuracy")?;
        }
        if is_changed && *misses_bounds {
            writeln!(
                out,
                "the goal is met on these rows, but the folds missed it by more than a point on unseen ones"
            )?;
        }
        Ok(())
    }

    fn write_changes(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Refined { refinement: Refinement { changes, .. }, is_crisp, .. } = self.refined;
        let judge = if *is_crisp { "the labels, which follow crisp rules" } else { "a model of these noisy labels" };
        let order = if changes.len() > 1 { ", best first" } else { "" };
        writeln!(out, "{}{order}, judged by {judge}", count(changes.len(), "change"))?;
        for Change { kind, span, description, evidence } in changes {
            let place =
                (*kind != ChangeKind::AddedRule).then(|| format!("line {}: ", self.written.source().line(*span)));
            let folds = evidence.folds.map(|it| format!(" ({} of {} folds)", it.found, it.of));
            writeln!(out, "  {}{description}{}", place.unwrap_or_default(), folds.unwrap_or_default())?;
        }
        let [old, new] = [self.written, &self.refined.refinement.theory].map(Theory::inputs_in_use);
        let added = self.written.schema().inputs_by_id().filter(|(input, _)| new[input.index()] && !old[input.index()]);
        let added = Vec::from_iter(added.map(|(input, _)| format!("`{}`", self.written.input_name(input))));
        if !added.is_empty() && old.contains(&true) {
            writeln!(out, "inputs that your rules did not use: {}; `protected` keeps one out", added.join(", "))?;
        }
        writeln!(out)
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
                writeln!(out, "the search found {found}, but on {unseen} such changes did worse than the theory")?;
            }
        } else {
            let mut grid = Grid::new(1);
            grid.row(["right on", "before", "after"]);
            grid.row([unseen, before.clone(), out_of_fold]).row([format!("these {rows}"), before, after]);
            writeln!(out, "{}", self.diff())?;
            self.write_changes(out)?;
            write!(out, "{grid}")?;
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
            let line = self.written.source().line(change.span);
            let mut fields = json!({"line": line, "kind": change.kind.name(), "message": change.description});
            set_evidence(&mut fields, change.evidence);
            fields
        };
        let withheld = |withheld: &WithheldChange| {
            let mut fields = change(&withheld.change);
            fields["tests"] = json!(withheld.tests);
            fields
        };
        json!({
            "rows": before.rows(),
            "folds": folds,
            "crisp": self.refined.is_crisp,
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
