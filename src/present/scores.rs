//! The results of scoring an expert.

use std::fmt;

use serde_json::{Value, json};

use super::goal::classes_of_interest;
use super::performance::{Criteria, share_text};
use super::{Figures, Grid, percent};
use crate::evaluate::{MemberScore, Scorecard, Temperament};
use crate::model::Expert;
use crate::theory::schema::{Code, MISSING};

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

    /// The class that accuracy says too little of: the one that the goal is about, or else a rare one.
    fn watched(&self, criteria: &Criteria) -> Option<Code> {
        classes_of_interest(criteria.goal, &self.card.confusion.class_weights(criteria.classes.len())).first().copied()
    }

    fn write_members(&self, out: &mut fmt::Formatter, criteria: &Criteria) -> fmt::Result {
        let (mut grid, watched, has_costs) = (Grid::new(2), self.watched(criteria), !criteria.goal.costs.is_empty());
        let mut titles = Vec::from(["expert", "errors", "accuracy"].map(String::from));
        titles.extend(
            watched.iter().flat_map(|&class| [format!("recall of `{}`", criteria.name(class)), "precision".into()]),
        );
        titles.extend(has_costs.then(|| "cost".into()));
        grid.row(titles.iter().map(String::as_str).chain(["share of rows"]));
        let mut unrouted = self.card.confusion.rows();
        for (name, MemberScore { confusion, routed }, temperament) in self.members() {
            let mut cells = vec![name.into(), temperament.name().into(), percent(confusion.accuracy())];
            let shares = watched
                .iter()
                .map(|&class| criteria.score(confusion, class))
                .flat_map(|it| [it.recall(), it.precision()]);
            cells.extend(shares.map(|share| share.map_or("-".into(), percent)));
            cells.extend(has_costs.then(|| format!("{:.4}", confusion.cost(criteria.goal))));
            grid.row(cells.into_iter().chain([percent(self.share(*routed))]));
            unrouted -= routed;
        }
        if unrouted > 0 {
            let blanks = std::iter::repeat_n(String::new(), titles.len() - 1);
            grid.row(
                ["(the combiner's own answer)".into()].into_iter().chain(blanks).chain([percent(self.share(unrouted))]),
            );
        }
        writeln!(
            out,
            "\n{grid}upper bound {}: the rows on which some expert is right",
            percent(self.share(self.card.reachable))
        )
    }

    fn criteria(&self) -> Criteria<'_> {
        Criteria::new(self.expert, self.expert.goal(), &self.card.confusion)
    }

    pub(super) fn write(&self, out: &mut fmt::Formatter, criteria: &Criteria) -> fmt::Result {
        let (confusion, classes) = (&self.card.confusion, &criteria.classes);
        let (correct, rows) = (confusion.correct(), confusion.rows());
        write!(out, "accuracy {}: {correct} of {rows} right", percent(confusion.accuracy()))?;
        match confusion.unknown() {
            0 => writeln!(out)?,
            unknown => writeln!(out, ", {unknown} without an answer")?,
        }
        write!(out, "{}", criteria.baseline(confusion))?;

        let (mut grid, answered) = (Grid::new(3), confusion.answered());
        let columns = &[confusion, &answered][..if confusion.unknown() > 0 { 2 } else { 1 }];
        let titles =
            ["with 95% intervals".into(), "all rows".into(), format!("the {} answered", percent(confusion.coverage()))];
        grid.row(titles.into_iter().take(1 + columns.len()));
        grid.row(["accuracy".into()].into_iter().chain(columns.iter().map(|it| share_text(it.accuracy_estimate()))));
        criteria.add_rows(&mut grid, columns);
        write!(out, "\n{grid}{}", criteria.probabilities(self.card))?;

        let answers: Vec<Code> =
            (0..classes.len() as Code).chain((confusion.unknown() > 0).then_some(MISSING)).collect();
        if let Some(matrix) = criteria.matrix(confusion, &answers) {
            let mut grid = Grid::new(1);
            let name = |&answer: &Code| classes.get(usize::from(answer)).copied().unwrap_or("(none)");
            grid.row(["label \\ answer"].into_iter().chain(answers.iter().map(name)));
            for (class, counts) in classes.iter().zip(matrix) {
                grid.row([class.to_string()].into_iter().chain(counts.iter().map(usize::to_string)));
            }
            write!(out, "\n{grid}")?;
        }

        let mut grid = Grid::new(1);
        // Two classes have their intervals above.
        let has_intervals = criteria.positive.is_none();
        grid.row(
            ["class", "rows", "precision", "recall", "F1"].into_iter().chain(has_intervals.then_some("specificity")),
        );
        for (class, score) in classes.iter().zip(confusion.by_class(classes.len())) {
            let mut shares =
                [score.precision(), score.recall(), score.f1()].map(|it| it.map_or("-".into(), percent)).to_vec();
            if has_intervals {
                (shares[0], shares[1]) = (share_text(score.ppv()), share_text(score.sensitivity()));
                shares.push(share_text(score.specificity()));
            }
            grid.row([class.to_string(), score.rows.to_string()].into_iter().chain(shares));
        }
        write!(out, "\n{grid}")?;
        if self.card.members.is_empty() { Ok(()) } else { self.write_members(out, criteria) }
    }

    pub(super) fn json_by(&self, criteria: &Criteria) -> Value {
        let mut figures = criteria.json(self.card);
        if !self.card.members.is_empty() {
            let members = self.members().into_iter().map(|(name, score, temperament)| {
                let watched = self.watched(criteria).map(|class| criteria.score(&score.confusion, class));
                json!({
                    "name": name,
                    "accuracy": score.confusion.accuracy(),
                    "recall": watched.and_then(|it| it.recall()),
                    "precision": watched.and_then(|it| it.precision()),
                    "cost": (!criteria.goal.costs.is_empty()).then(|| score.confusion.cost(criteria.goal)),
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

impl fmt::Display for Scores<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write(out, &self.criteria())
    }
}

impl Figures for Scores<'_> {
    fn json(&self) -> Value {
        self.json_by(&self.criteria())
    }
}

/// How good the probabilities are, if there are any.
pub(crate) fn log_loss_and_auc(card: &Scorecard) -> String {
    let figures = [("log loss", card.log_loss()), ("AUC", card.auc())];
    figures.iter().filter_map(|(name, value)| Some(format!("{name} {:.3}", (*value)?))).collect::<Vec<_>>().join(", ")
}
