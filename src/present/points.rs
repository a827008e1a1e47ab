//! What `refine --as-score` has to say: the points, the cut-off, and how they do on unseen rows.

use std::fmt;

use serde_json::{Value, json};

use super::catches::WatchedClasses;
use super::goal::{class_label, classes_of_interest, goal_in_words};
use super::{Figures, Grid, count, grouped, percent};
use crate::evaluate::{Estimate, Scorecard, rare_classes};
use crate::refine::{PointsScore, RiskBand, ScoreItem};
use crate::theory::schema::Code;

/// A points score, and its figures.
pub struct ScoreSummary<'a>(pub &'a PointsScore);

impl ScoreSummary<'_> {
    fn auc(&self, card: &Scorecard) -> Option<Estimate> {
        card.ranking(self.0.class)?.auc()
    }

    /// The class that the goal is about, or else the one that the points are for.
    fn watched(&self) -> Code {
        classes_of_interest(&self.0.goal, &self.0.before.class_weights(2)).first().copied().unwrap_or(self.0.class)
    }

    fn write_points(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let PointsScore { theory, name, class, items, cut_off, bands, goal, before, .. } = self.0;
        let (schema, mut grid) = (theory.schema(), Grid::new(2));
        grid.row(["condition", "", "points"]);
        for ScoreItem { condition, points, is_written, .. } in items {
            grid.row([condition.as_str(), if *is_written { "as written" } else { "new" }, &format!("{points:+}")]);
        }
        let mut risks = Grid::new(1);
        risks.row([name.as_str(), "rows", "events", "risk"]);
        for band in bands {
            risks.row([band.points(), grouped(band.rows), grouped(band.events), percent(band.risk.value)]);
        }
        let unless =
            if theory.decision().guarantees.is_empty() { "" } else { ", unless a veto or a fixed rule decides" };
        writeln!(out, "{grid}\n{risks}")?;
        writeln!(out, "goal: {}", goal_in_words(goal, schema, Some(&rare_classes(&before.class_weights(2)))))?;
        writeln!(out, "answers: `{}` where `{name}` is {cut_off} or more{unless}", class_label(schema, *class))?;
        match bands.iter().any(|band| band.from == Some(*cut_off)) {
            true => Ok(()),
            false => {
                writeln!(out, "no cut-off that parts these rows meets the goal, so all of them lie on one side of it")
            }
        }
    }
}

impl fmt::Display for ScoreSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let PointsScore { theory, goal, folds, before, out_of_fold, model_out_of_fold, after, failed_tests, .. } =
            self.0;
        self.write_points(out)?;
        let mut scores = vec![
            ("as written", before),
            ("the score, on unseen rows", &out_of_fold.confusion),
            ("the score, on these rows", &after.confusion),
        ];
        scores.retain(|(_, score)| score.rows() > 0);
        write!(out, "{}", WatchedClasses { schema: theory.schema(), classes: &[self.watched()] }.text(&scores))?;
        if let (Some(auc), Some(model)) = (self.auc(out_of_fold), self.auc(model_out_of_fold)) {
            writeln!(
                out,
                "AUC on unseen rows ({}): {:.3} (95%: {:.3} to {:.3}); the model that the points imitate has {:.3}",
                count(*folds, "fold"),
                auc.value,
                auc.low,
                auc.high,
                model.value
            )?;
        }
        for bound in out_of_fold.confusion.bounds(goal, 2).iter().filter(|bound| bound.met == Some(false)) {
            let found = bound.found.map_or("-".into(), |found| percent(found.value));
            writeln!(out, "the goal is met on these rows, but on unseen ones the {} is {found}", bound.kind)?;
        }
        for test in failed_tests {
            writeln!(
                out,
                "the score fails the test \"{test}\", which is left as a comment; a `fixed` rule can keep such an answer"
            )?;
        }
        Ok(())
    }
}

impl Figures for ScoreSummary<'_> {
    fn json(&self) -> Value {
        let PointsScore { theory, name, class, items, cut_off, bands, folds, before, out_of_fold, after, .. } = self.0;
        let watched = WatchedClasses { schema: theory.schema(), classes: &[self.watched()] };
        let item = |item: &ScoreItem| json!({"condition": item.condition, "points": item.points, "written": item.is_written, "unknown_is_false": item.unknown_is_false});
        let band = |RiskBand { from, to, rows, events, risk }: &RiskBand| json!({"from": from, "to": to, "rows": rows, "events": events, "risk": risk.value, "risk_interval": [risk.low, risk.high]});
        let (auc, unseen) = (self.auc(out_of_fold), Some(&out_of_fold.confusion).filter(|_| *folds > 0));
        json!({
            "rows": before.rows(),
            "folds": folds,
            "name": name,
            "class": theory.schema().classes()[usize::from(*class)],
            "items": items.iter().map(item).collect::<Value>(),
            "cut_off": cut_off,
            "risks": bands.iter().map(band).collect::<Value>(),
            "cv_auc": auc.map(|auc| auc.value),
            "cv_auc_interval": auc.map(|auc| [auc.low, auc.high]),
            "model_cv_auc": self.auc(&self.0.model_out_of_fold).map(|auc| auc.value),
            "training_auc": self.auc(after).map(|auc| auc.value),
            "start_accuracy": before.accuracy(),
            "cv_accuracy": unseen.map(|score| score.accuracy()),
            "training_accuracy": after.confusion.accuracy(),
            "baseline_accuracy": watched.baseline(before),
            "start_classes": watched.json(before),
            "cv_classes": unseen.map(|score| watched.json(score)),
            "training_classes": watched.json(&after.confusion),
            "failed_tests": self.0.failed_tests,
        })
    }
}
