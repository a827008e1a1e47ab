//! Fits a score to all the rows, and judges the whole procedure on folds.

use std::sync::Arc;

use super::learner::{Fitted, ScoreError, ScoreItem, ScoreLearner, totals};
use super::risk::{RiskBand, risk_bands};
use super::writer::{ScoreWriter, making_room};
use crate::evaluate::{Confusion, Scorecard, positive_class};
use crate::learn::{self, FOLDS, Learner, Progress};
use crate::model::Expert;
use crate::model::symbolic::Decider;
use crate::table::Examples;
use crate::theory::schema::Code;
use crate::theory::{Goal, Theory};

/// The result of [`points_score`].
#[derive(Clone, Debug)]
pub struct PointsScore {
    /// The score as a theory.
    pub theory: Theory,
    /// The `let` that adds the points: `score`, unless a column has that name.
    pub name: String,
    /// The class that points speak for: true, the one that is not the default, or else the rarer.
    pub class: Code,
    /// At most ten, with the author's conditions first.
    pub items: Vec<ScoreItem>,
    /// The least total that gives the class.
    pub cut_off: i32,
    /// The risk at each total, on the rows that were given.
    pub bands: Vec<RiskBand>,
    /// The names of the theory's tests that the score fails. They are left as comments.
    pub failed_tests: Vec<String>,
    /// What the cut-off aims at.
    pub goal: Goal,
    /// How many folds it was judged on.
    pub folds: usize,
    /// The theory as it was written.
    pub before: Confusion,
    /// Each row's answer and risk, from a score that was fitted without it.
    pub out_of_fold: Scorecard,
    /// The same for the model that the points imitate, with its likeliest class.
    pub model_out_of_fold: Scorecard,
    /// The score on the rows that were given.
    pub after: Scorecard,
}

/// Replaces a theory's rules by whole points on at most ten conditions, and a cut-off that serves a goal.
///
/// The declarations, vetoes and fixed rules stay. No condition rests on a protected input, or goes against a direction.
///
/// # Errors
/// Unless the output has two classes and both occur, or if no cut-off meets the goal's bounds on these rows.
pub fn points_score(
    written: &Theory,
    examples: &Examples,
    goal: &Goal,
    seed: u64,
    progress: Progress,
) -> Result<PointsScore, ScoreError> {
    let (schema, examples) = (written.schema(), &*examples.bind_or_empty(written.schema()));
    let before = Confusion::of(examples, &Decider::new(written).answers(&examples.table));
    let class =
        positive_class(&Expert::from(written.clone()), &before).ok_or(ScoreError::Classes(schema.class_count()))?;
    if let Some(absent) = (0..2).find(|class| !examples.labels.contains(class)) {
        return Err(ScoreError::AbsentClass(schema.classes()[usize::from(absent)].to_owned()));
    }
    let (theory, name) = making_room(&written.clone().with_goal(goal)?)?;
    let theory = &Arc::new(theory);
    let learner = ScoreLearner { theory, goal, class };
    let folds = learn::stratified_folds(examples, FOLDS, &mut learn::random(seed, 0));
    let folds = if folds.len() > 1 { folds } else { Vec::new() };
    let count = learn::counting(folds.len() + 1, progress);
    let judge = |fitted: &Fitted, rows: &Examples| -> Result<(Scorecard, Vec<f64>), ScoreError> {
        let answers = Decider::new(&ScoreWriter { theory, name: &name, class, fitted }.bare()?).answers(&rows.table);
        let totals = totals(theory, &fitted.items, rows)?;
        count();
        Ok((Scorecard::weighted(rows, &fitted.probabilities(&totals, class), &answers), totals))
    };
    let test = |(fitted, teacher): (Fitted, Expert), rows: Examples| {
        judge(&fitted, &rows).map(|own| (own.0, Scorecard::new(&teacher, &rows)))
    };
    let (fitted, tested) = rayon::join(
        || learner.fit(examples, seed, &|_| {}),
        || learn::out_of_fold(&learner, examples, &folds, seed, test),
    );
    let (fitted, _) = fitted?;
    if fitted.items.is_empty() {
        return Err(ScoreError::NoCondition);
    } else if let Some(unmet) = fitted.unmet {
        return Err(unmet.into());
    }
    let (mut out_of_fold, mut model_out_of_fold) = (Scorecard::default(), Scorecard::default());
    for fold in tested? {
        let (own, model) = fold?;
        out_of_fold += &own;
        model_out_of_fold += &model;
    }

    let (after, totals) = judge(&fitted, examples)?;
    let bands = risk_bands(&totals, examples, class, fitted.cut_off);
    let aim = match learn::protected_classes(goal, examples, 2)[..] {
        _ if !goal.is_empty() => "The cut-off for the goal.",
        [] => "The cut-off for the fewest errors.",
        _ => "The cut-off for the fewest errors, without catching less of the rare class than the written rules did.",
    };
    let (scored, failed_tests) = ScoreWriter { theory, name: &name, class, fitted: &fitted }.finished(&bands, aim)?;
    let Fitted { items, cut_off, .. } = fitted;
    let (goal, folds) = (goal.clone(), folds.len());
    Ok(PointsScore {
        theory: scored,
        name,
        class,
        items,
        cut_off,
        bands,
        failed_tests,
        goal,
        folds,
        before,
        out_of_fold,
        model_out_of_fold,
        after,
    })
}
