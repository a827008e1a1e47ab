//! What a goal makes each error cost, which classes it is about, and whether some answers keep within its bounds.

use crate::evaluate::{GoalError, rare_classes};
use crate::table::Examples;
use crate::theory::schema::{Code, Schema};
use crate::theory::{ClassShare, Goal};

/// Under a greatest rate, a class's rows together cost so many times all the others, so catches come first.
const CATCHES_FIRST: f64 = 4.0;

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
        1 => "with the edits that were found and allowed, and the vetoes, fixed rules and tests kept",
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
