//! A goal in rows: what a right answer of each class is worth, and how many rows each bound asks for or allows.

use super::bounds::class_costs;
use super::totals::{Rows, SoftLabels, Totals};
use crate::learn::protected_classes;
use crate::table::Examples;
use crate::theory::Goal;
use crate::theory::schema::Code;

/// Smaller amounts of rows are rounding error.
pub(crate) const NO_ROWS: f64 = 1e-7;

/// To promise that a rare class is still caught takes so many of its rows for each edit, as "events per variable" do
/// in regression.
const EVENTS_PER_EDIT: f64 = 3.0;
/// A search flatters what it finds, so edits must be expected to catch so many standard deviations more than the rules did.
const RECALL_MARGIN: f64 = 0.2;
/// Likewise a recall that the goal asks for is passed by so many of its standard errors.
const GOAL_MARGIN: f64 = 0.7;

pub(crate) struct Aim {
    /// What missing a row of each class costs. The mean over the rows is 1.
    pub costs: Vec<f64>,
    /// The most edits that the rows can bear. It is unlimited unless a rare class's recall is to be kept.
    pub budget: f64,
    bounds: Vec<(usize, Bound)>,
    class_rows: Vec<f64>,
}

#[derive(Clone, Copy)]
enum Bound {
    /// The least to catch. It must be met both ways, so that it holds on these rows and is likely to on new ones.
    Recall(Rows),
    /// The most to give the class to.
    Rate(f64),
}

/// The worth of the right answers, where each class has a weight.
pub(crate) fn worth(totals: &Totals, weights: &[f64]) -> Rows {
    totals.iter().zip(weights).fold(Rows::default(), |sum, (class, weight)| Rows {
        expected: sum.expected + weight * class.right.expected,
        observed: sum.observed + weight * class.right.observed,
    })
}

impl Aim {
    /// With no goal, each rare class must keep what the `written` rules catch.
    pub fn new(goal: &Goal, examples: &Examples, labels: &SoftLabels, written: &Totals) -> Aim {
        let all = labels.of_every_row();
        let class_rows = Vec::from_iter(all.iter().map(|class| class.caught.observed));
        let protected = protected_classes(goal, examples, all.len()).into_iter().map(usize::from);
        let budget = protected.clone().map(|it| class_rows[it] / EVENTS_PER_EDIT).fold(f64::INFINITY, f64::min);
        let kept = protected.filter(|&class| written[class].caught.expected > 0.0).map(|class| {
            let Rows { expected, observed } = written[class].caught;
            (class, Bound::Recall(Rows { expected: expected + RECALL_MARGIN * expected.sqrt(), observed }))
        });
        let recalls = goal.min_recall.iter().map(|bound| {
            let Rows { expected, observed } = all[usize::from(bound.class)].caught;
            // A margin might leave no room for a rate that the recall itself allows.
            let deviation = (bound.share * (1.0 - bound.share) / observed.max(1.0)).sqrt();
            let share = (bound.share + f64::from(goal.max_rate.is_empty()) * GOAL_MARGIN * deviation).min(1.0);
            // No row is certain not to have the class, so to expect every one would take them all.
            let expected = expected * share.min(1.0 - 0.5 / (observed + 1.0));
            (bound.class.into(), Bound::Recall(Rows { expected, observed: observed * share }))
        });
        let rates = goal.max_rate.iter().map(|it| (it.class.into(), Bound::Rate(it.share * examples.rows() as f64)));
        let bounds = kept.chain(recalls).chain(rates).collect();
        let aim = Aim { costs: Vec::new(), budget, bounds, class_rows };
        Aim { costs: aim.normalised(class_costs(goal, &aim.class_rows)), ..aim }
    }

    fn normalised(&self, weights: Vec<f64>) -> Vec<f64> {
        let total: f64 = weights.iter().zip(&self.class_rows).map(|(weight, rows)| weight * rows).sum();
        let scale = if total > 0.0 { self.class_rows.iter().sum::<f64>() / total } else { 1.0 };
        weights.into_iter().map(|weight| weight * scale).collect()
    }

    pub fn has_bounds(&self) -> bool {
        !self.bounds.is_empty()
    }

    pub fn has_rate(&self) -> bool {
        self.bounds.iter().any(|(_, bound)| matches!(bound, Bound::Rate(_)))
    }

    /// By how many rows the bounds are missed.
    pub fn shortfall(&self, totals: &Totals) -> Rows {
        let lacking = |rows: f64| if rows > NO_ROWS { rows } else { 0.0 };
        self.bounds.iter().fold(Rows::default(), |sum, &(class, bound)| {
            let own = totals[class];
            let [expected, observed] = match bound {
                Bound::Recall(least) => [least.expected - own.caught.expected, least.observed - own.caught.observed],
                Bound::Rate(most) => [own.given - most; 2],
            };
            Rows { expected: sum.expected + lacking(expected), observed: sum.observed + lacking(observed) }
        })
    }

    /// Whether the labels say that some answers are nearer the bounds than others, or as near and cheaper.
    pub fn prefers(&self, new: &Totals, old: &Totals) -> bool {
        let nearer = self.shortfall(old).observed - self.shortfall(new).observed;
        nearer > NO_ROWS || nearer > -NO_ROWS && self.saves(new, old)
    }

    /// Whether the labels say that they are cheaper, or better by some bound even if it is met already.
    pub fn gains_anything(&self, new: &Totals, old: &Totals) -> bool {
        self.saves(new, old)
            || self.bounds.iter().any(|&(class, bound)| match bound {
                Bound::Recall(_) => new[class].caught.observed > old[class].caught.observed + NO_ROWS,
                Bound::Rate(_) => new[class].given < old[class].given - NO_ROWS,
            })
    }

    fn saves(&self, new: &Totals, old: &Totals) -> bool {
        worth(new, &self.costs).observed > worth(old, &self.costs).observed + NO_ROWS
    }

    /// The classes' weights under which the model's own answers would just meet the bounds: their Lagrange multipliers.
    pub fn multipliers(&self, labels: &SoftLabels) -> Vec<f64> {
        let mut weights = self.costs.clone();
        for &(class, bound) in &self.bounds {
            let turning_point = |row: usize| {
                let rivals = (0..weights.len()).filter(|&other| other != class);
                let rival = rivals.map(|other| weights[other] * labels.probability(row, other)).fold(1e-4, f64::max);
                (rival / labels.probability(row, class).max(1e-4), row)
            };
            let mut rows = Vec::from_iter((0..labels.rows()).map(turning_point));
            rows.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
            let (mut lacking, least) = match bound {
                Bound::Recall(least) => (least.expected, self.costs[class]),
                Bound::Rate(most) => (most, 0.0),
            };
            let last = rows.iter().find(|&&(_, row)| {
                let is_rate = matches!(bound, Bound::Rate(_));
                lacking -= labels.weight(row) * if is_rate { 1.0 } else { labels.probability(row, class) };
                lacking <= 0.0
            });
            weights[class] = last.or(rows.last()).map_or(1.0, |last| last.0).max(least);
        }
        self.normalised(weights)
    }

    /// These weights with the bounds made tighter by a factor.
    pub fn tightened(&self, weights: &[f64], factor: f64) -> Vec<f64> {
        let factor = |class: Code| match self.bounds.iter().rfind(|bound| bound.0 == usize::from(class)) {
            Some((_, Bound::Recall(_))) => factor,
            Some((_, Bound::Rate(_))) => 1.0 / factor,
            None => 1.0,
        };
        self.normalised((0..).zip(weights).map(|(class, weight)| weight * factor(class)).collect())
    }
}
