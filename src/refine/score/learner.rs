//! Fits the points and the cut-off.
//!
//! Ten conditions chosen for a few noisy labels would mostly be chosen for the noise. So the points imitate a model that
//! knows the rules, on the given rows and on mixtures of them, and the labels count for more as they become many.

use std::cmp::Reverse;
use std::sync::Arc;

use ndarray::Array2;

use super::candidates::{Candidate, candidates, truths};
use super::regression::{Mass, Targets, sigmoid};
use super::selection::{Prices, select};
use crate::evaluate::GoalError;
use crate::learn::{self, BayesianLearner, HeldOut, Learner, Progress};
use crate::model::network::TooLarge;
use crate::model::symbolic::Decider;
use crate::model::{Expert, Policy};
use crate::refine::queries::with_mixed_rows;
use crate::table::Examples;
use crate::theory::schema::{Code, MISSING};
use crate::theory::{Goal, Node, Rejected, Theory};

/// The points are fitted to a sample of at most so many rows.
const MAX_ROWS: usize = 20_000;
/// Mixed rows make a smaller table up to so many.
const MIN_ROWS: usize = 2000;
/// With so many rows of the rarer class, the labels count as much as the model.
const ROWS_FOR_HALF: f64 = 1000.0;

/// Why there is no score.
#[derive(Debug, thiserror::Error)]
pub enum ScoreError {
    /// The output has so many classes.
    #[error(
        "a score tells two classes apart, and the output has {0}: declare a bool output for the class that matters"
    )]
    Classes(usize),
    /// No row has this class.
    #[error("a score needs rows of both classes, and none has the class `{0}`")]
    AbsentClass(String),
    /// Every condition holds on nearly all of the rows, or on nearly none.
    #[error("no condition can earn points: the inputs that may be learnt from hardly vary on these rows")]
    NoCondition,
    /// No cut-off meets the goal.
    #[error(transparent)]
    Goal(#[from] GoalError),
    /// The theory is too large to train.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    /// The score would pass one of the language's limits.
    #[error(transparent)]
    Theory(#[from] Rejected),
}

/// One line of a score.
#[derive(Clone, Debug, PartialEq)]
pub struct ScoreItem {
    /// As the language writes it.
    pub condition: String,
    /// Never 0.
    pub points: i32,
    /// Whether the author wrote the condition.
    pub is_written: bool,
    /// Whether it earns no points where it is unknown. Otherwise it was known on every row, and has no such rule.
    pub unknown_is_false: bool,
    /// The part of the author's theory that it needs.
    pub(super) uses: Option<Node>,
}

/// A score that has yet to be written as a theory.
pub(super) struct Fitted {
    /// The author's conditions first.
    pub items: Vec<ScoreItem>,
    /// The least total that gives the class.
    pub cut_off: i32,
    /// The intercept and the slope that make log-odds of a total.
    link: [f64; 2],
    /// A bound that no cut-off meets. The cut-off is then the one for the goal's costs.
    pub unmet: Option<GoalError>,
}

impl Fitted {
    /// With a cut-off of 0. The targets' table starts with the rows of `examples`.
    pub fn of(
        theory: &Theory,
        examples: &Examples,
        targets: &Targets,
        prices: &Prices,
        class: Code,
    ) -> Result<Fitted, Rejected> {
        let candidates = candidates(theory, examples, targets, class)?;
        let (mut chosen, link) = select(&candidates, targets, prices);
        // The new conditions stay in the order of their inputs, so that the steps of one number stand together.
        let index = |candidate: &Candidate| candidates.iter().position(|other| std::ptr::eq(other, candidate));
        chosen.sort_by_key(|&(it, points)| (!it.is_written, it.is_written.then_some(Reverse(points)), index(it)));
        let item = |(it, points): (&Candidate, i32)| ScoreItem {
            condition: it.text.clone(),
            points,
            is_written: it.is_written,
            unknown_is_false: it.is_ever_unknown,
            uses: it.uses,
        };
        Ok(Fitted { items: chosen.into_iter().map(item).collect(), cut_off: 0, link, unmet: None })
    }

    /// Each class's probability at each total.
    pub fn probabilities(&self, totals: &[f64], class: Code) -> Array2<f32> {
        Array2::from_shape_fn((totals.len(), 2), |(row, own)| {
            let logit = self.link[0] + self.link[1] * totals[row];
            sigmoid(if own == usize::from(class) { logit } else { -logit }) as f32
        })
    }
}

pub(super) struct ScoreLearner<'a> {
    pub theory: &'a Arc<Theory>,
    pub goal: &'a Goal,
    /// The class that points speak for.
    pub class: Code,
}

impl Learner for ScoreLearner<'_> {
    /// With the model that it imitates.
    type Model = (Fitted, Expert);
    type Error = ScoreError;

    fn fit(&self, examples: &Examples, seed: u64, progress: Progress) -> Result<Self::Model, ScoreError> {
        let teacher = BayesianLearner::new(self.theory).fit(examples, seed, progress)?;
        let sample = learn::stratified_sample(examples, MAX_ROWS, &mut learn::random(seed, 0));
        let (targets, prices) = self.targets(&teacher, &sample, seed);
        let mut fitted = Fitted::of(self.theory, &sample, &targets, &prices, self.class)?;
        self.cut(&mut fitted, examples)?;
        Ok((fitted, teacher))
    }
}

impl ScoreLearner<'_> {
    fn targets(&self, teacher: &Expert, examples: &Examples, seed: u64) -> (Targets, Prices) {
        let (rows, mean_weight) = (examples.rows(), examples.mean_weight());
        let table = with_mixed_rows(&examples.table, MIN_ROWS.max(rows), &mut learn::random(seed, 1));
        let positives = examples.labels.iter().filter(|&&label| label == self.class).count();
        let rarer = positives.min(rows - positives) as f64;
        let trust = rarer / (rarer + ROWS_FOR_HALF);

        let (probabilities, share) = (teacher.probabilities(&table), rows as f64 / table.rows() as f64);
        let modelled = (0..table.rows()).map(|row| {
            let weight = examples.weight(row % rows) / mean_weight * share;
            let probability = f64::from(probabilities[[row, usize::from(self.class)]]).clamp(1e-5, 1.0 - 1e-5);
            Mass { weight, positive: weight * probability }
        });
        let mut targets = Targets { rows: modelled.collect(), table };
        let prices = Prices::new(&targets, trust);

        for (row, mass) in targets.rows.iter_mut().enumerate() {
            *mass = Mass { weight: mass.weight * (1.0 - trust), positive: mass.positive * (1.0 - trust) };
            if let Some(&label) = examples.labels.get(row) {
                let weight = examples.weight(row) / mean_weight * trust;
                *mass += Mass { weight, positive: weight * f64::from(label == self.class) };
            }
        }
        (targets, prices)
    }

    /// Chooses the cut-off as a model's threshold is chosen.
    fn cut(&self, fitted: &mut Fitted, examples: &Examples) -> Result<(), ScoreError> {
        let (theory, table) = (self.theory, &examples.table);
        let totals = totals(theory, &fitted.items, examples)?;
        let rows = HeldOut {
            schema: theory.schema(),
            examples,
            probabilities: &fitted.probabilities(&totals, self.class),
            written: &[Decider::new(theory).answers(table)],
        };
        let policy = rows.fit(Policy::of_theory(theory, Policy { goal: self.goal.clone(), ..Policy::default() }));
        fitted.unmet = policy.as_ref().err().cloned();
        let policy = policy.unwrap_or_else(|_| Policy::of_theory(theory, Policy::of_costs(self.goal.clone())));
        let (answers, decided) = (rows.answers(&policy), policy.guaranteed(table));
        let is_open = |row: &usize| decided.as_ref().is_none_or(|decided| decided[*row] == MISSING);
        let flagged = (0..examples.rows()).filter(is_open).filter(|&row| answers[row] == self.class);
        let levels = || totals.iter().map(|&total| total as i32);
        let (least, most) = (levels().min().unwrap_or(0), levels().max().unwrap_or(0));
        fitted.cut_off = flagged.map(|row| totals[row] as i32).min().unwrap_or(most + 1);
        // A score that gives every row one answer is of no use, so only a bound can ask for it.
        let is_bound = self.goal.has_bounds()
            || fitted.cut_off <= least && !learn::protected_classes(self.goal, examples, 2).is_empty();
        if !is_bound && least < most {
            fitted.cut_off = fitted.cut_off.clamp(least + 1, most);
        }
        Ok(())
    }
}

/// Each row's points. A condition that is unknown earns none.
pub(super) fn totals(theory: &Theory, items: &[ScoreItem], examples: &Examples) -> Result<Vec<f64>, Rejected> {
    let mut totals = vec![0.0; examples.rows()];
    let (.., truths) = truths(theory, items.iter().map(|item| &*item.condition), &examples.table)?;
    for (item, truths) in items.iter().zip(truths) {
        truths.holds.iter().for_each(|row| totals[row] += f64::from(item.points));
    }
    Ok(totals)
}
