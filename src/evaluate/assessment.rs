//! All that is measured of one expert on one table, batch by batch: its score, each group's, and a number's ranking.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use super::scorecard::Scorecard;
use crate::model::Expert;
use crate::model::symbolic::Evaluator;
use crate::table::{Examples, Table};
use crate::theory::schema::{InputId, Kind};

/// A `let`, or an input that is a number, to be judged as a ranking of the rows.
#[derive(Clone, Debug)]
pub struct RiskScore {
    name: String,
    source: ScoreSource,
}

#[derive(Clone, Debug)]
enum ScoreSource {
    Formula(Box<Evaluator>),
    Input(InputId),
}

/// Why a number cannot be judged as a ranking.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RiskScoreError {
    /// The theory has no number of this name.
    #[error("no `let` or number input is named `{name}`: {}", listed(.known))]
    Unknown {
        /// The name that was given.
        name: String,
        /// Those that it has.
        known: Vec<String>,
    },
    /// The output has so many classes.
    #[error("a ranking is judged against two classes, and the output has {0}")]
    Classes(usize),
}

fn listed(names: &[String]) -> String {
    const MOST: usize = 12;
    match names.len() {
        0 => "write one, as in `let points = count(a, b, c).`".into(),
        count => format!(
            "give one of `{}`{}",
            names[..count.min(MOST)].join("`, `"),
            if count > MOST { ", ..." } else { "" }
        ),
    }
}

impl RiskScore {
    /// Finds it among an expert's declarations.
    pub fn named(expert: &Expert, name: &str) -> Result<RiskScore, RiskScoreError> {
        let (theory, schema) = (expert.theory(), expert.schema());
        let inputs = || schema.inputs_by_id().filter(|(_, field)| matches!(field.kind, Kind::Number { .. }));
        let source = if let Ok(formula) = theory.formula_named(name) {
            ScoreSource::Formula(Evaluator::new(theory, &[], &[formula.definition]).into())
        } else if let Some((input, _)) = inputs().find(|(_, field)| field.name == name) {
            ScoreSource::Input(input)
        } else {
            let known = theory.formulas().map(|(_, it)| it.name.clone()).chain(inputs().map(|(_, it)| it.name.clone()));
            return Err(RiskScoreError::Unknown { name: name.into(), known: known.collect() });
        };
        match schema.class_count() {
            2 => Ok(RiskScore { name: name.into(), source }),
            classes => Err(RiskScoreError::Classes(classes)),
        }
    }

    /// As the theory writes it.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn values(&self, table: &Table) -> Vec<f64> {
        match &self.source {
            ScoreSource::Formula(evaluator) => evaluator.evaluate(table).numbers.remove(0),
            ScoreSource::Input(input) => table.numbers(*input).to_vec(),
        }
    }
}

/// An expert's score on all the rows and on each group of them. Those of batches add up.
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    /// Of all the rows.
    pub card: Scorecard,
    /// By the name in lower case, with its first spelling.
    groups: BTreeMap<String, (String, Scorecard)>,
}

impl Assessment {
    /// `groups` is empty, or names each row's group. `score` must be this expert's.
    pub fn new(expert: &Expert, examples: &Examples, groups: &[String], score: Option<&RiskScore>) -> Assessment {
        let scorecard = |examples: &Examples| {
            let card = Scorecard::new(expert, examples);
            let Some(score) = score else { return card };
            let bound = examples.bind_or_empty(expert.schema());
            card.with_risk_scores(&bound, &score.values(&bound.table))
        };
        let mut rows = BTreeMap::<String, Vec<usize>>::new();
        (0..examples.rows()).zip(groups).for_each(|(row, name)| rows.entry(name.to_lowercase()).or_default().push(row));
        let group =
            |(key, rows): (String, Vec<usize>)| (key, (groups[rows[0]].clone(), scorecard(&examples.select(&rows))));
        Assessment { card: scorecard(examples), groups: rows.into_iter().map(group).collect() }
    }

    /// Each group's name and score: numbers in rising order, then words, then the rows whose name is empty.
    pub fn groups(&self) -> Vec<(&str, &Scorecard)> {
        let mut groups: Vec<_> = self.groups.values().map(|(name, card)| (&**name, card)).collect();
        let number = |name: &str| name.parse().unwrap_or(f64::INFINITY);
        groups.sort_by(|(a, _), (b, _)| a.is_empty().cmp(&b.is_empty()).then(number(a).total_cmp(&number(b))));
        groups
    }
}

impl AddAssign<&Assessment> for Assessment {
    fn add_assign(&mut self, other: &Assessment) {
        self.card += &other.card;
        for (key, (name, card)) in &other.groups {
            self.groups.entry(key.clone()).or_insert_with(|| (name.clone(), Scorecard::default())).1 += card;
        }
    }
}
