//! A score as a description of a model. One that adds up evidence has no short form in `and` and `or`.

use std::collections::BTreeSet;

use super::learner::{Fitted, totals};
use super::regression::{Mass, Targets};
use super::selection::Prices;
use super::writer::{ScoreWriter, making_room};
use crate::table::Examples;
use crate::theory::Theory;
use crate::theory::schema::Code;

/// How far from 0 or 1 an answer's target lies.
const SMOOTHING: f64 = 0.005;

/// The score that best gives these answers, if there are two classes. `costs` are those of missing each.
pub(crate) fn imitating_score(theory: &Theory, answered: &Examples, costs: &[f64]) -> Option<Theory> {
    let class = Some(theory.positive_class().unwrap_or(1)).filter(|_| costs.len() == 2)?;
    (0..2).all(|class| answered.labels.contains(&class)).then_some(())?;
    let target = |&answer: &Code| {
        let weight = costs[usize::from(answer)];
        Mass { weight, positive: weight * if answer == class { 1.0 - SMOOTHING } else { SMOOTHING } }
    };
    let targets = Targets { table: answered.table.clone(), rows: answered.labels.iter().map(target).collect() };
    let (theory, name) = &making_room(theory).ok()?;
    let mut fitted = Fitted::of(theory, answered, &targets, &Prices::new(&targets, 0.0), class).ok()?;
    let totals = totals(theory, &fitted.items, answered).ok()?;
    let gain = |cut_off: &i32| {
        let flagged = targets.sum((0..totals.len()).filter(|&row| totals[row] >= f64::from(*cut_off)));
        2.0 * flagged.positive - flagged.weight
    };
    let levels = BTreeSet::from_iter(totals.iter().map(|&total| total as i32));
    fitted.cut_off = levels.into_iter().skip(1).max_by(|one, other| gain(one).total_cmp(&gain(other)))?;
    ScoreWriter { theory, name, class, fitted: &fitted }.bare().ok()
}
