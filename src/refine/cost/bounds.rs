//! What a goal requires of the rows that get a class: a least recall, a greatest rate, or the written rules' recall.

use crate::evaluate::{GoalError, rare_classes};
use crate::model::symbolic::RowSet;
use crate::table::Examples;
use crate::theory::schema::{Code, Schema};
use crate::theory::{ClassShare, Goal};

/// The prior on a set of rows counts for as much as so many catches among them.
const PRIOR_CATCHES: f64 = 3.0;
/// The share of a class's rows that may be at risk, provided that no fewer of the known ones are caught.
const NEGLIGIBLE_RECALL: f64 = 0.005;
/// Under a greatest rate, a class's rows together cost so many times all the others, so catches come first.
const CATCHES_FIRST: f64 = 4.0;

#[derive(Clone)]
pub(crate) struct Bound {
    pub class: Code,
    pub limit: Limit,
}

#[derive(Clone)]
pub(crate) enum Limit {
    /// Catch no less than the written rules, which give the class to these rows.
    Written(RowSet),
    Recall(f64),
    Rate(f64),
}

impl Bound {
    /// By how many rows it is missed, if the class is `given` to some rows and others are `labelled` with it.
    /// The edits are taken to have caught so many rows by `luck`.
    pub fn shortfall(&self, given: &RowSet, labelled: &RowSet, luck: f64, weight: impl Fn(&RowSet) -> f64) -> f64 {
        let lacking = match &self.limit {
            Limit::Recall(share) => share * weight(labelled) - weight(&given.and(labelled)),
            Limit::Rate(share) => weight(given) - share * (weight(given) + weight(&given.complement())),
            Limit::Written(written) => catches_at_risk(written, given, labelled, luck, weight),
        };
        if lacking > 1e-9 { lacking } else { 0.0 }
    }
}

/// How many fewer rows of a class would be caught on new rows, if it were `given` to some in place of the `written` ones.
///
/// Edits are chosen for the rows that they catch and release, so those rows flatter them. Some catches are put
/// down to `luck`, and both counts are drawn towards a gamma prior: that released rows are like the other
/// written ones, and that new ones are like any row.
fn catches_at_risk(
    written: &RowSet,
    given: &RowSet,
    labelled: &RowSet,
    luck: f64,
    weight: impl Fn(&RowSet) -> f64,
) -> f64 {
    let (added, released, class_rows) = (given.without(written), written.without(given), weight(labelled));
    let [gained, lost, caught] = [&added, &released, written].map(|rows| weight(&rows.and(labelled)));
    let prevalence = class_rows / (class_rows + weight(&labelled.complement()));
    let precision = (caught + PRIOR_CATCHES) / (weight(written) + PRIOR_CATCHES / prevalence.sqrt());
    let (to_gain, to_lose) = (weight(&added) * prevalence, weight(&released) * precision);
    // Where many rows are released and none has the class, the rule was simply wrong there.
    if lost == 0.0 && to_lose >= PRIOR_CATCHES + luck {
        return 0.0;
    }
    let posterior = |seen: f64, expected: f64| expected * (seen + PRIOR_CATCHES) / (expected + PRIOR_CATCHES);
    let at_risk = posterior(lost, to_lose) - posterior((gained - luck).max(0.0), to_gain);
    (at_risk - NEGLIGIBLE_RECALL * class_rows).max(lost - gained)
}

/// What missing a row of each class costs under a goal, where the classes have so many rows.
pub(crate) fn class_costs(goal: &Goal, rows: &[f64]) -> Vec<f64> {
    let mut costs = Vec::from_iter((0..rows.len()).map(|class| goal.cost(class as Code)));
    let total: f64 = costs.iter().zip(rows).map(|(cost, rows)| cost * rows).sum();
    for class in goal.max_rate.iter().map(|bound| usize::from(bound.class)).filter(|&class| rows[class] > 0.0) {
        let cost = goal.cost(class as Code);
        costs[class] = cost.max(CATCHES_FIRST * (total - cost * rows[class]) / rows[class]);
    }
    costs
}

/// The classes whose catches and false alarms matter: the rare ones, and those that the goal bounds or makes costly.
pub(crate) fn watched_classes(goal: &Goal, rows: &[f64]) -> Vec<Code> {
    let commonest = (0..rows.len()).max_by(|&one, &other| rows[one].total_cmp(&rows[other])).unwrap_or(0) as Code;
    let mut classes = rare_classes(rows);
    classes.extend((0..rows.len() as Code).filter(|&class| goal.cost(class) > goal.cost(commonest)));
    classes.extend(goal.min_recall.iter().chain(&goal.max_rate).map(|bound| bound.class));
    classes.sort_unstable();
    classes.dedup();
    classes
}

/// The recall and the rate of a class under these answers, by weight. The recall is NaN if no row has the class.
pub(crate) fn recall_and_rate(examples: &Examples, answers: &[Code], class: Code) -> (f64, f64) {
    let total = |is_counted: &dyn Fn(usize) -> bool| -> f64 {
        (0..examples.rows()).map(|row| f64::from(is_counted(row)) * examples.weight(row)).sum()
    };
    let (has, gets) = (|row: usize| examples.labels[row] == class, |row: usize| answers[row] == class);
    (total(&|row| has(row) && gets(row)) / total(&has), total(&gets) / total(&|_| true))
}

/// The first of a goal's bounds that these answers miss by more than `tolerance`.
pub(crate) fn unmet(
    goal: &Goal,
    schema: &Schema,
    examples: &Examples,
    answers: &[Code],
    tolerance: f64,
) -> Option<GoalError> {
    let name = |class: Code| schema.classes()[usize::from(class)].to_owned();
    let cause = match goal.min_recall.len() + goal.max_rate.len() {
        1 => "with the edits that were found, and the vetoes, fixed rules and tests kept",
        _ => "with the edits that were found, and the other goal kept",
    };
    let rate = goal.max_rate.iter().find_map(|&ClassShare { class, share: wanted }| {
        let nearest = recall_and_rate(examples, answers, class).1;
        (nearest > wanted + tolerance + 1e-9).then(|| GoalError::Rate { class: name(class), wanted, nearest, cause })
    });
    let recall = |&ClassShare { class, share: wanted }: &ClassShare| match recall_and_rate(examples, answers, class).0 {
        nearest if nearest.is_nan() => Some(GoalError::AbsentClass(name(class))),
        nearest if nearest >= wanted - tolerance - 1e-9 => None,
        nearest => Some(GoalError::Recall { class: name(class), wanted, nearest, cause }),
    };
    rate.or_else(|| goal.min_recall.iter().find_map(recall))
}
