//! The results of scoring an expert.

use std::fmt;

use serde_json::{Value, json};

use super::{Figures, Grid, percent};
use crate::evaluate::{MemberScore, Scorecard, Temperament};
use crate::model::Expert;
use crate::theory::schema::{Code, MISSING};

/// With more classes than this, the confusion matrix is left out.
const MOST_CLASSES_SHOWN: usize = 30;

/// One expert's score on one table.
pub struct Scores<'a> {
    /// The expert that was scored.
    pub expert: &'a Expert,
    /// Its score.
    pub card: &'a Scorecard,
}

impl Scores<'_> {
    /// Each expert of a mixture: its name, its score and its temperament.
    fn members(&self) -> Vec<(&str, &MemberScore, Temperament)> {
        let temperament = |score: &MemberScore| Temperament::of(&score.confusion, self.expert.negative_class());
        let members = self.expert.members().iter().zip(&self.card.members);
        members.map(|(member, score)| (&*member.name, score, temperament(score))).collect()
    }

    fn share(&self, rows: usize) -> f64 {
        rows as f64 / self.card.confusion.rows().max(1) as f64
    }

    fn write_members(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut grid = Grid::new(2);
        grid.row(["expert", "errors", "accuracy", "share of rows"]);
        let mut unrouted = self.card.confusion.rows();
        for (name, score, temperament) in self.members() {
            let figures = [percent(score.confusion.accuracy()), percent(self.share(score.routed))];
            grid.row([name, temperament.name()].map(String::from).into_iter().chain(figures));
            unrouted -= score.routed;
        }
        if unrouted > 0 {
            grid.row(["(the combiner's own answer)", "", "", &percent(self.share(unrouted))]);
        }
        writeln!(
            out,
            "\n{grid}upper bound {}: the rows on which some expert is right",
            percent(self.share(self.card.reachable))
        )
    }

    fn matrix(&self, answers: &[Code]) -> Option<Vec<Vec<usize>>> {
        let classes = self.expert.schema().class_count();
        let row = |label| answers.iter().map(|&answer| self.card.confusion.count(label, answer)).collect();
        (classes <= MOST_CLASSES_SHOWN).then(|| (0..classes as Code).map(row).collect())
    }
}

impl fmt::Display for Scores<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (confusion, classes) = (&self.card.confusion, self.expert.schema().classes());
        let (correct, rows) = (confusion.correct(), confusion.rows());
        write!(out, "accuracy {}: {correct} of {rows} right", percent(confusion.accuracy()))?;
        match confusion.unknown() {
            0 => writeln!(out)?,
            unknown => writeln!(out, ", {unknown} without an answer")?,
        }

        if self.card.log_loss().is_some() {
            writeln!(out, "{}", calibration(self.card))?;
        }

        let answers: Vec<Code> =
            (0..classes.len() as Code).chain((confusion.unknown() > 0).then_some(MISSING)).collect();
        if let Some(matrix) = self.matrix(&answers) {
            let mut grid = Grid::new(1);
            let name = |&answer: &Code| classes.get(usize::from(answer)).copied().unwrap_or("(none)");
            grid.row(["label \\ answer"].into_iter().chain(answers.iter().map(name)));
            for (class, counts) in classes.iter().zip(matrix) {
                grid.row([class.to_string()].into_iter().chain(counts.iter().map(usize::to_string)));
            }
            write!(out, "\n{grid}")?;
        }

        let mut grid = Grid::new(1);
        grid.row(["class", "rows", "precision", "recall", "F1"]);
        for (class, score) in classes.iter().zip(confusion.by_class(classes.len())) {
            let shares = [score.precision(), score.recall(), score.f1()].map(|share| share.map_or("-".into(), percent));
            grid.row([class.to_string(), score.rows.to_string()].into_iter().chain(shares));
        }
        write!(out, "\n{grid}")?;
        if self.card.members.is_empty() { Ok(()) } else { self.write_members(out) }
    }
}

impl Figures for Scores<'_> {
    fn json(&self) -> Value {
        let classes = self.expert.schema().classes();
        let scores = classes.iter().zip(self.card.confusion.by_class(classes.len())).map(|(class, score)| {
            json!({
                "class": class,
                "rows": score.rows,
                "precision": score.precision(),
                "recall": score.recall(),
                "f1": score.f1(),
            })
        });
        let mut figures = json!({
            "rows": self.card.confusion.rows(),
            "correct": self.card.confusion.correct(),
            "unknown": self.card.confusion.unknown(),
            "accuracy": self.card.confusion.accuracy(),
            "log_loss": self.card.log_loss(),
            "auc": self.card.auc(),
            "classes": scores.collect::<Vec<_>>(),
            "confusion": self.matrix(&(0..classes.len() as Code).collect::<Vec<_>>()),
        });
        if !self.card.members.is_empty() {
            let members = self.members().into_iter().map(|(name, score, temperament)| {
                json!({
                    "name": name,
                    "accuracy": score.confusion.accuracy(),
                    "unknown": score.confusion.unknown(),
                    "errors": temperament.name(),
                    "share": self.share(score.routed),
                })
            });
            figures["experts"] = members.collect();
            figures["upper_bound"] = self.share(self.card.reachable).into();
        }
        figures
    }
}

/// How good the probabilities are, if there are any.
pub(crate) fn calibration(card: &Scorecard) -> String {
    let figures = [("log loss", card.log_loss()), ("AUC", card.auc())];
    figures.iter().filter_map(|(name, value)| Some(format!("{name} {:.3}", (*value)?))).collect::<Vec<_>>().join(", ")
}
