//! Fits the policy that meets a goal, from probabilities for rows that the model has not seen.
//!
//! Every goal becomes a weight for each class, and the answer is the class whose weight times its probability is highest.
//! Costs are such weights already. A bound on a recall or a rate, or the written rules' recall of a rare class, moves that
//! class's weight just far enough: it is the bound's Lagrange multiplier.

use ndarray::Array2;

use super::significance::PairedTest;
use crate::evaluate::{Confusion, GoalError, Scorecard, likelihoods, rare_classes};
use crate::model::Policy;
use crate::model::mixture::leave_one_out;
use crate::model::symbolic::RowSet;
use crate::table::Examples;
use crate::theory::schema::{Code, MISSING, Schema};
use crate::theory::{ClassShare, Goal, Theory};

/// One class's weight is at most so many times another's, or so many times less.
const WIDEST: f64 = 1e12;

/// With several bounds, each class's weight is fitted so many times, in turn.
const ROUNDS: usize = 8;

/// The z-score by which a model must beat rules whose errors look like noise, or whose recall of a rare class it must keep.
const MIN_GAIN: f64 = 0.75;

/// Other rules keep their answers only if they beat the model by this z-score. Few rows seldom prove a gain that is real.
const MAX_LOSS: f64 = 1.0;

/// A weight that is fitted to fewer rows of a rare class than this is so noisy that the model must gain twice as clearly.
const SCARCE: usize = 10;

/// The share of a rare class's rows that a model may risk missing, beyond those that the written rules miss.
const TOLERANCE: f64 = 0.01;

/// Rows from which to fit a policy.
pub(crate) struct HeldOut<'a> {
    pub schema: &'a Schema,
    pub examples: &'a Examples,
    pub probabilities: &'a Array2<f32>,
    /// The answers of each written theory.
    pub written: &'a [Vec<Code>],
}

/// The classes whose recall under the written rules must be kept: the rare ones, if there is no goal.
pub(crate) fn protected_classes(goal: &Goal, examples: &Examples, classes: usize) -> Vec<Code> {
    if goal.is_empty() { rare_classes(&examples.class_rows(classes)) } else { Vec::new() }
}

impl HeldOut<'_> {
    /// `policy`, which holds the goal and the guarantees, with the class weights that meet the goal on these rows.
    pub fn fit(&self, mut policy: Policy) -> Result<Policy, GoalError> {
        let (classes, goal) = (self.schema.class_count(), policy.goal.clone());
        let protected = protected_classes(&goal, self.examples, classes);
        let bounds = || goal.min_recall.iter().chain(&goal.max_rate).map(|bound| bound.class);
        let mut moved: Vec<Code> = bounds().chain(protected.iter().copied()).collect();
        moved.sort_unstable();
        moved.dedup();

        let excluded = policy.excluded(&self.examples.table);
        let mut weights: Vec<f64> = (0..classes as Code).map(|class| goal.cost(class)).collect();
        for _ in 0..if moved.len() > 1 { ROUNDS } else { 1 } {
            let earlier = weights.clone();
            for &class in &moved {
                let ranking = self.rank(class, &weights, excluded.as_deref());
                let of_class = |bounds: &[ClassShare]| bounds.iter().rfind(|it| it.class == class).map(|it| it.share);
                weights[usize::from(class)] = match (of_class(&goal.max_rate), of_class(&goal.min_recall)) {
                    (Some(rate), _) => ranking.weight_for(self.rows_within_rate(&ranking, rate)),
                    (_, Some(recall)) => {
                        goal.cost(class).max(ranking.weight_for(self.rows_for_recall(&ranking, recall)))
                    }
                    _ => ranking.weight_for(self.rows_for_written_recall(&ranking)).max(1.0),
                };
            }
            if weights == earlier {
                break;
            }
        }
        policy.set_class_weights(&weights);
        if goal.has_bounds() {
            let cause = match excluded {
                _ if moved.len() > 1 || !goal.min_recall.is_empty() && !goal.max_rate.is_empty() => {
                    "with the other goal kept"
                }
                Some(_) => "with the vetoes and fixed rules kept",
                None => "as this method is certain of too many rows",
            };
            self.check(&goal, &self.answers(&policy), cause)?;
        }
        Ok(policy)
    }

    /// The same, but keeping the written rules' answers where the model's might be worse by the goal.
    pub fn fit_guarded(&self, policy: Policy, theory: &Theory) -> Result<Policy, GoalError> {
        let policy = self.fit(policy)?;
        let free = self.answers(&policy);
        // Where the rules have no answer the model gives one either way, so those rows say nothing for it.
        let kept =
            self.written[0].iter().zip(&free).map(|(&written, &free)| if written == MISSING { free } else { written });
        let kept = Vec::from_iter(kept);
        let gain = PairedTest::on(self.examples).of_answers(&kept, &free, |class| policy.goal.cost(class));
        let (classes, labels) = (self.schema.class_count(), &self.examples.labels);
        let is_scarce = |&class: &Code| labels.iter().filter(|&&label| label == class).count() < SCARCE;
        let protected = protected_classes(&policy.goal, self.examples, classes);
        let least = match protected.iter().any(is_scarce) {
            true => 2.0 * MIN_GAIN,
            false if !protected.is_empty() || kept == *labels || self.only_noise_is_left(&kept) => MIN_GAIN,
            false => -MAX_LOSS,
        };
        let can_keep = !policy.goal.has_bounds() && (!self.schema.has_direction() || theory.has_unknowns_in_order());
        let keeps_rules = can_keep && gain < least;
        // The rules then keep their own recall, and the rows that they leave open get the answer that costs least.
        let policy = if keeps_rules { Policy { keeps_rules, ..Policy::of_costs(policy.goal) } } else { policy };
        Ok(Policy::of_theory(theory, policy))
    }

    /// Whether the labels are likelier as these answers with noise, than under the model's probabilities.
    fn only_noise_is_left(&self, answers: &[Code]) -> bool {
        let log_likelihood = |probabilities: &Array2<f32>| {
            let of_rows = likelihoods(probabilities, &self.examples.labels).into_iter().enumerate();
            of_rows.map(|(row, own)| self.examples.weight(row) * f64::from(own).ln()).sum::<f64>()
        };
        let prior = self.examples.class_shares(self.schema.class_count());
        log_likelihood(&leave_one_out(answers, self.examples, &prior)) > log_likelihood(self.probabilities)
    }

    pub fn answers(&self, policy: &Policy) -> Vec<Code> {
        policy.answers(&self.examples.table, self.probabilities.clone())
    }

    /// The policy that `fit` gives for a goal, and its score. Where the written rules' recall is kept, that comes with the
    /// score of the policy for plain accuracy.
    pub fn fit_and_score(
        &self,
        goal: Goal,
        fit: impl Fn(Goal) -> Result<Policy, GoalError>,
    ) -> Result<(Policy, (Scorecard, Option<Confusion>)), GoalError> {
        let (labels, classes) = (&self.examples.labels, self.schema.class_count());
        let equal = Goal { costs: vec![1.0; classes], ..Goal::default() };
        let equal = (!protected_classes(&goal, self.examples, classes).is_empty()).then(|| fit(equal)).transpose()?;
        let policy = fit(goal)?;
        let card = Scorecard::of_probabilities(labels, self.probabilities, &self.answers(&policy));
        Ok((policy, (card, equal.map(|equal| Confusion::new(labels, &self.answers(&equal))))))
    }

    /// The rows in the order in which they come to get `class` as its weight rises.
    fn rank(&self, class: Code, weights: &[f64], excluded: Option<&[RowSet]>) -> Ranking {
        let rows = self.probabilities.rows().into_iter().enumerate().filter_map(|(row, probabilities)| {
            let allowed = (0..weights.len()).filter(|&it| excluded.is_none_or(|rows| !rows[it].contains(row)));
            let score = |other: usize| weights[other] * f64::from(probabilities[other]);
            let rival = allowed.clone().filter(|&other| other != usize::from(class)).map(score).fold(0.0, f64::max);
            let weight = rival / f64::from(probabilities[usize::from(class)]).max(f64::MIN_POSITIVE);
            (allowed.clone().any(|it| it == usize::from(class)) && weight < WIDEST).then_some((weight, row))
        });
        let mut rows: Vec<(f64, usize)> = rows.collect();
        rows.sort_unstable_by(|left, right| left.0.total_cmp(&right.0).then(left.1.cmp(&right.1)));
        Ranking { class, rows }
    }

    /// How much of a row counts as being of the class: by its label, and by its probability.
    fn observed(&self, class: Code, row: usize) -> f64 {
        self.examples.weight(row) * f64::from(self.examples.labels[row] == class)
    }

    fn expected(&self, class: Code, row: usize) -> f64 {
        self.examples.weight(row) * f64::from(self.probabilities[[row, usize::from(class)]])
    }

    fn total(&self, amount: impl Fn(usize) -> f64) -> f64 {
        (0..self.examples.rows()).map(amount).sum()
    }

    fn rows_within_rate(&self, ranking: &Ranking, rate: f64) -> usize {
        let (weight, rows) = (|row| self.examples.weight(row), &ranking.rows);
        let (most, mut taken) = (rate * self.total(weight) * (1.0 + 1e-12), 0.0);
        let fitting = rows.iter().take_while(|&&(_, row)| (taken += weight(row), taken <= most).1).count();
        // Rows that are equally likely cannot be told apart.
        rows.get(fitting).map_or(fitting, |next| rows.partition_point(|row| row.0 < next.0))
    }

    /// A new row of the class falls in each gap between n known ones with a chance of 1 / (n + 1), so catching a share r
    /// of new rows takes r (n + 1) of the known. Where that is more than n, the probabilities say how much further to go.
    fn rows_for_recall(&self, ranking: &Ranking, recall: f64) -> usize {
        let (class, labels) = (ranking.class, &self.examples.labels);
        let (observed, expected) = (|row| self.observed(class, row), |row| self.expected(class, row));
        let (total, count) = (self.total(observed), labels.iter().filter(|&&label| label == class).count().max(1));
        let (one_row, least) = (total / count as f64, ranking.rows_for(recall * total, observed));
        let wanted = recall * (total + one_row);
        let reachable: f64 = ranking.rows.iter().map(|&(_, row)| observed(row)).sum();
        if wanted > reachable {
            return ranking
                .rows_for(reachable, observed)
                .max(ranking.rows_for(recall * self.total(expected), expected));
        }
        let [low, high] = [wanted - one_row, wanted].map(|amount| ranking.rows_for(amount, observed));
        let between = (wanted / one_row).fract();
        least.max(if between == 0.0 { high } else { low + (between * (high - low) as f64) as usize })
    }

    /// As many as catch what any written theory does by the labels, and then as many more as make that no accident: until
    /// either the labels or the probabilities put the model ahead by a standard deviation.
    fn rows_for_written_recall(&self, ranking: &Ranking) -> usize {
        let rows_for = |answers: &Vec<Code>| {
            let flagged = Vec::from_iter(answers.iter().map(|&answer| answer == ranking.class));
            let observed = |row| self.observed(ranking.class, row);
            let caught = self.total(|row| f64::from(flagged[row]) * observed(row));
            let safe = self
                .rows_ahead_by_labels(ranking, &flagged, caught)
                .min(self.rows_ahead_by_probabilities(ranking, &flagged));
            ranking.rows_for(caught, observed).max(safe)
        };
        self.written.iter().map(rows_for).max().unwrap_or(0)
    }

    /// The labels settle it where many rows have the class.
    fn rows_ahead_by_labels(&self, ranking: &Ranking, flagged: &[bool], caught: f64) -> usize {
        let observed = |row| self.observed(ranking.class, row);
        let (total, one_row) = (self.total(observed), self.examples.mean_weight());
        let (mut won, mut lost) = (0.0, caught);
        let is_behind = |&&(_, row): &&(f64, usize)| {
            let is_behind = won - lost - (one_row * (won + lost + one_row)).sqrt() < -TOLERANCE * total;
            if flagged[row] {
                lost -= observed(row)
            } else {
                won += observed(row)
            }
            is_behind
        };
        ranking.rows.iter().take_while(is_behind).count()
    }

    /// The probabilities are steadier where few do.
    fn rows_ahead_by_probabilities(&self, ranking: &Ranking, flagged: &[bool]) -> usize {
        let expected = |row| self.expected(ranking.class, row);
        let (caught, mut differs) = (self.total(|row| f64::from(flagged[row]) * expected(row)), flagged.to_vec());
        ranking.rows[..ranking.rows_for(caught, expected)].iter().for_each(|&(_, row)| differs[row] ^= true);
        let variance = |row| f64::from(differs[row]) * expected(row) * (self.examples.weight(row) - expected(row));
        ranking.rows_for(caught + self.total(variance).max(0.0).sqrt(), expected)
    }

    fn check(&self, goal: &Goal, answers: &[Code], cause: &'static str) -> Result<(), GoalError> {
        let given = |class: Code, amount: &dyn Fn(usize) -> f64| {
            self.total(|row| f64::from(answers[row] == class) * amount(row)) / self.total(amount)
        };
        let name = |class: Code| self.schema.classes()[usize::from(class)].to_owned();
        for &ClassShare { class, share: wanted } in &goal.max_rate {
            let nearest = given(class, &|row| self.examples.weight(row));
            if nearest > wanted + 1e-9 {
                return Err(GoalError::Rate { class: name(class), wanted, nearest, cause });
            }
        }
        for &ClassShare { class, share: wanted } in &goal.min_recall {
            let nearest = given(class, &|row| self.observed(class, row));
            if nearest.is_nan() {
                return Err(GoalError::AbsentClass(name(class)));
            }
            if nearest < wanted - 1e-9 {
                return Err(GoalError::Recall { class: name(class), wanted, nearest, cause });
            }
        }
        Ok(())
    }
}

/// The rows that can get a class, each after the weight above which it does.
struct Ranking {
    class: Code,
    rows: Vec<(f64, usize)>,
}

impl Ranking {
    /// How many of the first rows it takes for their amounts to add up to `wanted`, or all of them.
    fn rows_for(&self, wanted: f64, amount: impl Fn(usize) -> f64) -> usize {
        let mut lacking = wanted * (1.0 - 1e-9);
        self.rows.iter().take_while(|&&(_, row)| (lacking > 0.0, lacking -= amount(row)).0).count()
    }

    /// A weight that gives the class to the first `count` rows, and to no others but those that tie with the last.
    fn weight_for(&self, count: usize) -> f64 {
        let below = count.checked_sub(1).map_or(0.0, |last| self.rows[last].0);
        let above = self.rows[count..].iter().map(|row| row.0).find(|&weight| weight > below);
        match above {
            Some(above) if below == 0.0 => above / 2.0,
            Some(above) => (below * above).sqrt(),
            None if below == 0.0 => 1.0,
            None => 2.0 * below,
        }
        .max(1.0 / WIDEST)
    }
}
