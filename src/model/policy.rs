//! The one place where probabilities become answers.
//!
//! Each row's probabilities are copied as scores, which four steps then change: the class weights, the threshold, the
//! written rules' answer, and the guarantees. The answer is the class with the highest score. Later steps win.

use std::sync::Arc;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::probabilities::most_probable;
use crate::model::symbolic::{Decider, Evaluator, RowSet};
use crate::table::{Projection, Table};
use crate::theory::schema::{Code, MISSING};
use crate::theory::{Exclusions, Goal, Theory};

/// A score that beats every probability, and the least that a class has where the guarantees leave it in.
pub(crate) const ABOVE_ANY: f32 = 2.0;
pub(crate) const LEAST: f32 = 1e-30;

/// How far ahead of the other classes the rules' answer is put.
pub(crate) const LEAD: f32 = 1e-3;

/// How a model turns probabilities into answers. The default gives the likeliest class that the guarantees allow.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    /// What the rest was fitted to meet.
    #[serde(default)]
    pub goal: Goal,
    /// Empty, or a factor for each class's probability.
    pub class_weights: Vec<f32>,
    /// A class that is given wherever it is likely enough.
    pub threshold: Option<Threshold>,
    /// Whether the written rules' answer stands wherever they have one.
    pub keeps_rules: bool,
    /// Whether the scores, before any threshold, are given as the probabilities. That suits a model whose own are no
    /// frequencies: one that is untrained, or comes from a file of format 1.
    pub adjusts_probabilities: bool,
    #[serde(skip)]
    pub(crate) rules: Option<Arc<Decider>>,
    #[serde(skip)]
    pub(crate) guarantees: Arc<[Guarantees]>,
}

/// Gives one class wherever its probability reaches a level, and elsewhere the best of the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Threshold {
    /// The class's code.
    pub class: Code,
    /// Above 0, and at most 1.
    pub level: f32,
}

/// Why an answer is not the likeliest class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Override {
    /// An error on another class costs more.
    ClassWeights,
    /// A class has a threshold.
    Threshold,
    /// The model keeps the written rules' answers.
    Rules,
    /// A veto or a fixed rule excludes the likeliest class.
    Guarantees,
}

impl Override {
    /// What chose the answer, to follow the word "by".
    pub fn name(self) -> &'static str {
        match self {
            Override::ClassWeights => "the class weights",
            Override::Threshold => "the threshold",
            Override::Rules => "the rules as written",
            Override::Guarantees => "the fixed rules",
        }
    }
}

/// The vetoes and fixed rules of one theory in a model.
#[derive(Debug)]
pub(crate) struct Guarantees {
    pub exclusions: Exclusions,
    /// From the model's columns and classes to the theory's.
    pub projection: Projection,
    /// Which of a mixture's members holds the theory.
    pub member: usize,
    evaluator: Evaluator,
}

impl Guarantees {
    pub(super) fn of(theory: &Theory, projection: Projection, member: usize) -> Option<Guarantees> {
        let mut exclusions = Exclusions::of(theory)?;
        let by_class = (0..exclusions.by_class.len()).map(|class| exclusions.by_class[projection.own_class(class)]);
        exclusions.by_class = by_class.collect();
        let evaluator = Evaluator::new(&exclusions.theory, &exclusions.by_class, &[]);
        Some(Guarantees { exclusions, projection, member, evaluator })
    }

    /// For each class, the rows on which it is excluded.
    pub fn excluded(&self, table: &Table) -> Vec<RowSet> {
        let truths = self.evaluator.evaluate(&self.projection.table(table)).truths;
        truths.into_iter().map(|truths| truths.holds).collect()
    }
}

impl Policy {
    /// The policy whose answers cost least.
    pub(crate) fn of_costs(goal: Goal) -> Policy {
        let mut policy = Policy::default();
        policy.set_class_weights(&goal.costs);
        Policy { goal, ..policy }
    }

    /// They are kept scaled so that the largest is 1, or not at all if they are equal.
    pub(crate) fn set_class_weights(&mut self, weights: &[f64]) {
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let unequal = weights.iter().filter(|_| weights.iter().any(|&weight| weight < heaviest));
        self.class_weights = unequal.map(|weight| ((weight / heaviest) as f32).max(LEAST)).collect();
    }

    /// These settings, for a model that has this theory's guarantees.
    pub(crate) fn of_theory(theory: &Theory, settings: Policy) -> Policy {
        settings.compile(
            theory,
            Guarantees::of(theory, Projection::identity(theory.shared_schema()), 0).into_iter().collect(),
        )
    }

    pub(super) fn compile(self, theory: &Theory, guarantees: Arc<[Guarantees]>) -> Policy {
        Policy { rules: self.keeps_rules.then(|| Arc::new(Decider::new(theory))), guarantees, ..self }
    }

    /// The probabilities that the model gives, from its scorer's.
    pub(crate) fn probabilities(&self, table: &Table, mut probabilities: Array2<f32>) -> Array2<f32> {
        if self.adjusts_probabilities {
            self.score(table, &mut probabilities, None);
        }
        probabilities
    }

    /// The answers, from the probabilities that the model gives.
    pub(crate) fn answers(&self, table: &Table, mut scores: Array2<f32>) -> Vec<Code> {
        let threshold = self.threshold.map(|threshold| (threshold, scores.column(threshold.class.into()).to_vec()));
        match threshold {
            _ if !self.adjusts_probabilities => self.score(table, &mut scores, threshold),
            Some(threshold) => apply_threshold(&mut scores, threshold),
            None => {}
        }
        most_probable(&scores)
    }

    fn score(&self, table: &Table, scores: &mut Array2<f32>, threshold: Option<(Threshold, Vec<f32>)>) {
        apply_class_weights(scores, &self.class_weights);
        threshold.into_iter().for_each(|threshold| apply_threshold(scores, threshold));
        self.rules.iter().for_each(|rules| keep_answers(scores, &rules.answers(table)));
        self.excluded(table).into_iter().for_each(|excluded| apply_guarantees(scores, &excluded));
    }

    /// For each class, the rows on which the guarantees exclude it. They never exclude every class: where those in a file
    /// of format 1 clash, the earlier theory wins.
    pub(crate) fn excluded(&self, table: &Table) -> Option<Vec<RowSet>> {
        self.guarantees.iter().map(|guarantees| guarantees.excluded(table)).reduce(|earlier, later| {
            let either = || earlier.iter().zip(&later).map(|(earlier, later)| earlier.or(later));
            let clashes = either().reduce(|all, rows| all.and(&rows)).unwrap_or_default();
            either().zip(&earlier).map(|(either, earlier)| either.without(&clashes).or(earlier)).collect()
        })
    }

    /// For each row whose answer is not its likeliest class, the step that made it so.
    pub(crate) fn overrides(
        &self,
        table: &Table,
        probabilities: &Array2<f32>,
        answers: &[Code],
    ) -> Vec<Option<Override>> {
        let (excluded, of_rules) = (self.excluded(table), self.rules.as_ref().map(|rules| rules.answers(table)));
        let step = |(row, likeliest): (usize, Code)| match self.threshold {
            _ if likeliest == answers[row] || likeliest == MISSING => None,
            _ if excluded.as_ref().is_some_and(|rows| rows[usize::from(likeliest)].contains(row)) => {
                Some(Override::Guarantees)
            }
            _ if of_rules.as_ref().is_some_and(|of_rules| of_rules[row] == answers[row]) => Some(Override::Rules),
            Some(Threshold { class, .. }) if class == likeliest || class == answers[row] => Some(Override::Threshold),
            _ => Some(Override::ClassWeights),
        };
        most_probable(probabilities).into_iter().enumerate().map(step).collect()
    }

    /// The class on each row where the guarantees leave only one, and [`MISSING`] elsewhere.
    pub(crate) fn guaranteed(&self, table: &Table) -> Option<Vec<Code>> {
        self.excluded(table).map(|excluded| only_classes(&excluded, table.rows()))
    }

    /// For each row on which one theory's guarantees leave a single class, the first member that holds such a theory.
    pub(super) fn guarantors(&self, table: &Table) -> Vec<Option<usize>> {
        let mut members = vec![None; table.rows()];
        for guarantees in self.guarantees.iter().rev() {
            let decided = members.iter_mut().zip(only_classes(&guarantees.excluded(table), table.rows()));
            decided.filter(|(_, class)| *class != MISSING).for_each(|(member, _)| *member = Some(guarantees.member));
        }
        members
    }
}

fn only_classes(excluded: &[RowSet], rows: usize) -> Vec<Code> {
    let only = |row: usize| {
        let mut allowed = (0..).zip(excluded).filter(|(_, rows)| !rows.contains(row));
        allowed.next().filter(|_| allowed.next().is_none()).map_or(MISSING, |(class, _)| class)
    };
    (0..rows).map(only).collect()
}

/// Scales each class's score by its weight, so that the highest is that of the answer which costs least.
fn apply_class_weights(scores: &mut Array2<f32>, class_weights: &[f32]) {
    for mut row in scores.rows_mut().into_iter().take_while(|_| !class_weights.is_empty()) {
        row.iter_mut().zip(class_weights).for_each(|(score, weight)| *score *= weight);
        row /= row.sum().max(f32::MIN_POSITIVE);
    }
}

/// Below the level, the class is given only where no other is possible.
fn apply_threshold(scores: &mut Array2<f32>, (Threshold { class, level }, probabilities): (Threshold, Vec<f32>)) {
    for (score, probability) in scores.column_mut(class.into()).into_iter().zip(probabilities) {
        *score = if probability >= level { ABOVE_ANY } else { probability.min(LEAST) };
    }
}

/// Gives each row's answer the highest score, with the least change: a blend of the row with certainty.
fn keep_answers(scores: &mut Array2<f32>, answers: &[Code]) {
    for (mut row, &answer) in scores.rows_mut().into_iter().zip(answers).filter(|pair| *pair.1 != MISSING) {
        let answer = usize::from(answer);
        let rival = row.indexed_iter().filter(|own| own.0 != answer).fold(0.0f32, |rival, own| rival.max(*own.1));
        let shortfall = (rival - row[answer] + LEAD).max(0.0);
        row[answer] += shortfall;
        row /= 1.0 + shortfall;
    }
}

fn apply_guarantees(scores: &mut Array2<f32>, excluded: &[RowSet]) {
    let affected = excluded[1..].iter().fold(excluded[0].clone(), |rows, more| rows.or(more));
    for index in affected.iter() {
        let mut row = scores.row_mut(index);
        for (score, rows) in row.iter_mut().zip(excluded) {
            *score = if rows.contains(index) { 0.0 } else { *score + LEAST };
        }
        row /= row.sum();
    }
}
