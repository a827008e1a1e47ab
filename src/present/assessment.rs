//! An expert's scores under a goal, followed by those of a number as a ranking and those of each group of rows.

use std::cmp::Reverse;
use std::fmt;

use serde_json::{Value, json};

use super::performance::{Criteria, Share, number_text, set_estimate, share_text};
use super::scores::Scores;
use super::{Figures, Grid, count, percent};
use crate::evaluate::{Assessment, ClassScore, CurvePoint, Ranking, RiskScore, Scorecard};
use crate::model::Expert;
use crate::theory::Goal;

/// The text has the largest groups, and JSON has all.
const MAX_GROUPS_SHOWN: usize = 60;

const MAX_THRESHOLDS: usize = 15;

/// What `eval` prints.
pub struct AssessmentSummary<'a> {
    /// The expert that was scored.
    pub expert: &'a Expert,
    /// Its scores.
    pub assessment: &'a Assessment,
    /// What it is judged by.
    pub goal: &'a Goal,
    /// The column whose values name the groups.
    pub by: Option<&'a str>,
    /// The number that is judged as a ranking. Every AUC outside the paragraph on probabilities is then its own.
    pub score: Option<&'a RiskScore>,
}

impl AssessmentSummary<'_> {
    fn scores(&self) -> (Scores<'_>, Criteria<'_>) {
        let (expert, card) = (self.expert, &self.assessment.card);
        (Scores { expert, card }, Criteria::new(expert, self.goal, &card.confusion))
    }

    fn ranking(&self, criteria: &Criteria, card: &Scorecard) -> Option<Ranking> {
        if self.score.is_some() { card.risk_ranking(criteria.positive?) } else { card.ranking(criteria.positive?) }
    }

    fn write_score(&self, out: &mut fmt::Formatter, criteria: &Criteria, name: &str) -> fmt::Result {
        let (card, class) = (&self.assessment.card, criteria.name(criteria.positive.unwrap_or_default()));
        let ranking = self.ranking(criteria, card);
        let auc = ranking.as_ref().and_then(Ranking::auc);
        writeln!(out, "\n`{name}` as a ranking for `{class}`: AUC {}", number_text(auc, 3))?;
        if let unknown @ 1.. = card.confusion.rows() - card.risk_scored_rows() {
            writeln!(out, "this leaves out {} on which it is unknown", count(unknown, "row"))?;
        }
        let Some((ranking, auc)) = ranking.zip(auc) else { return Ok(()) };
        if auc.value < 0.5 {
            return writeln!(out, "lower values go with `{class}`: in reverse order the AUC is {:.3}", 1.0 - auc.value);
        }
        let mut grid = Grid::new(0);
        grid.row(["at least", "sensitivity", "specificity", "precision"]);
        for CurvePoint { threshold, sensitivity, specificity, precision } in ranking.curve(MAX_THRESHOLDS) {
            // Ten digits hide the rounding of sums.
            let threshold = format!("{threshold:.9e}").parse().unwrap_or(threshold);
            grid.row([threshold.to_string()].into_iter().chain([sensitivity, specificity, precision].map(percent)));
        }
        write!(out, "{grid}")
    }

    fn write_groups(&self, out: &mut fmt::Formatter, criteria: &Criteria, by: &str) -> fmt::Result {
        let mut groups: Vec<_> = self.assessment.groups().into_iter().enumerate().collect();
        groups.sort_by_cached_key(|(_, (_, card))| Reverse(card.confusion.rows()));
        let hidden = groups.drain(MAX_GROUPS_SHOWN.min(groups.len())..).count();
        groups.sort_by_key(|group| group.0);

        let class = criteria.positive.or(criteria.rare.first().copied());
        let has_auc = criteria.positive.is_some() && (self.score.is_some() || !self.expert.is_theory());
        let has_gaps = self.assessment.card.confusion.unknown() > 0;
        let mut grid = Grid::new(1);
        let of_class = class.map(|class| {
            let name = criteria.name(class);
            [
                format!("are `{name}`"),
                format!("given `{name}`"),
                "sensitivity".into(),
                "specificity".into(),
                "precision".into(),
            ]
        });
        let first =
            [by, "rows"].into_iter().chain(has_gaps.then_some("answered")).chain(["accuracy"]).map(String::from);
        grid.row(first.chain(of_class.into_iter().flatten()).chain(has_auc.then(|| "AUC".into())));
        for (_, (name, card)) in groups {
            let confusion = &card.confusion;
            let mut cells = vec![if name.is_empty() { "(missing)" } else { name }.into(), confusion.rows().to_string()];
            cells.extend(has_gaps.then(|| percent(confusion.coverage())));
            cells.push(percent(confusion.accuracy()));
            if let Some(score) = class.map(|class| criteria.score(confusion, class)) {
                cells.extend([score.prevalence(), score.rate()].map(|share| percent(share.map_or(0.0, |it| it.value))));
                let shares: [Share; 3] = [ClassScore::sensitivity, ClassScore::specificity, ClassScore::ppv];
                cells.extend(shares.map(|share| share_text(share(score))));
            }
            cells.extend(has_auc.then(|| number_text(self.ranking(criteria, card).and_then(|it| it.auc()), 2)));
            grid.row(cells);
        }
        write!(out, "\n{grid}")?;
        if hidden > 0 { writeln!(out, "and {}, which the JSON lists", count(hidden, "smaller group")) } else { Ok(()) }
    }

    /// Puts the ranking's figures in the place of the probabilities'.
    fn with_score(&self, mut figures: Value, criteria: &Criteria, card: &Scorecard) -> Value {
        let Some(score) = self.score else { return figures };
        let ranking = self.ranking(criteria, card);
        set_estimate(&mut figures, "auc", ranking.as_ref().and_then(Ranking::auc));
        figures["average_precision"] = json!(ranking.as_ref().and_then(Ranking::average_precision));
        let points = ranking.iter().flat_map(|ranking| ranking.curve(MAX_THRESHOLDS)).map(|point| {
            let CurvePoint { threshold, sensitivity, specificity, precision } = point;
            json!({"threshold": threshold, "sensitivity": sensitivity, "specificity": specificity, "precision": precision})
        });
        figures["score"] =
            json!({"name": score.name(), "rows": card.risk_scored_rows(), "thresholds": Vec::from_iter(points)});
        figures
    }
}

impl fmt::Display for AssessmentSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (scores, criteria) = self.scores();
        scores.write(out, &criteria)?;
        self.score.map_or(Ok(()), |score| self.write_score(out, &criteria, score.name()))?;
        self.by.map_or(Ok(()), |by| self.write_groups(out, &criteria, by))
    }
}

impl Figures for AssessmentSummary<'_> {
    fn json(&self) -> Value {
        let (scores, criteria) = self.scores();
        let mut figures = self.with_score(scores.json_by(&criteria), &criteria, scores.card);
        if self.by.is_some() {
            let group = |(name, card): (&str, &Scorecard)| {
                let mut figures = self.with_score(criteria.json(card), &criteria, card);
                figures["group"] = json!((!name.is_empty()).then_some(name));
                figures
            };
            figures["groups"] = self.assessment.groups().into_iter().map(group).collect();
        }
        figures
    }
}
