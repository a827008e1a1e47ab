//! The guard on the search: its changes are kept only if searching helps on rows that it has not seen.

use std::convert::Infallible;

use super::refinement::{Refinement, search_after, search_for};
use crate::evaluate::{Confusion, GoalError};
use crate::learn::{self, FOLDS, Learner, PairedTest, Progress, protected_classes};
use crate::model::symbolic::Decider;
use crate::refine::cost::{class_costs, recall_and_rate, unmet, watched_classes};
use crate::table::Examples;
use crate::theory::schema::Code;
use crate::theory::{ClassShare, Goal, Theory};

/// By how much a recall or a rate may miss its goal out of fold.
const TOLERANCE: f64 = 0.01;
/// The cost that must be saved out of fold, in standard deviations of chance.
const MIN_GAIN: f64 = 1.0;
/// The same where a rare class's recall is kept. Two fixed rows, which may be all that have the class, do not reach it.
const MIN_GAIN_IF_RARE: f64 = 1.5;

/// The search for better rules, as a learner.
pub(crate) struct RuleLearner<'a> {
    pub theory: &'a Theory,
    /// It sees a sample of at most so many rows.
    pub most_rows: usize,
    /// What it found on the folds of these rows, if it has been through them.
    pub of_folds: &'a [Refinement],
}

impl Learner for RuleLearner<'_> {
    type Model = Refinement;
    type Error = Infallible;

    fn fit(&self, examples: &Examples, seed: u64, _: Progress) -> Result<Refinement, Infallible> {
        let sample = learn::stratified_sample(examples, self.most_rows, &mut learn::random(seed, 0));
        Ok(search_after(self.theory, &sample, self.of_folds))
    }
}

/// The result of [`refine`], with its scores.
#[derive(Clone, Debug)]
pub struct Refined {
    /// The theory as it was, if the data supports no change.
    pub refinement: Refinement,
    /// How many changes the search found on all the rows, which cross-validation then did not bear out.
    pub unsupported: usize,
    /// How many folds the search was scored on.
    pub folds: usize,
    /// The theory as it was written. It is fitted to nothing, so this is also its score on unseen rows.
    pub before: Confusion,
    /// Each row's answer from a search that did not see it.
    pub searched: Confusion,
    /// The score to expect of the theory that is handed back: `searched`, or `before` if nothing was changed.
    pub out_of_fold: Confusion,
    /// The theory that is handed back, on the rows that it was given.
    pub after: Confusion,
    /// Where a rare class's recall was kept, the score out of fold of a search for plain accuracy.
    pub under_equal_weights: Option<Confusion>,
    /// What the search aimed at.
    pub goal: Goal,
    /// The classes that are rare, or that the goal favours.
    pub watched: Vec<Code>,
    /// Whether the search's rules miss a bound of the goal, or catch less of a rare class than they must.
    pub misses_bounds: bool,
    /// The bound of the goal that the theory handed back misses on these rows, if any.
    pub unmet: Option<GoalError>,
}

/// [`refine_for`] the theory's own goal. If that cannot be met, the rules come as near as they can, and
/// [`Refined::unmet`] says how near.
pub fn refine(theory: &Theory, examples: &Examples, seed: u64, progress: Progress) -> Refined {
    guarded(theory, examples, theory.goal(), seed, progress)
}

/// Searches for the rules that best serve a goal, and keeps them if, out of fold, they keep within its bounds and the
/// cost that they save passes a standard error. Written rules that miss a bound give way to any that meet it.
///
/// With an empty goal, the bound is to catch as much of each rare class as the written rules do.
///
/// # Errors
/// If no rules are found that meet the goal's bounds on these rows.
pub fn refine_for(
    theory: &Theory,
    examples: &Examples,
    goal: &Goal,
    seed: u64,
    progress: Progress,
) -> Result<Refined, GoalError> {
    let refined = guarded(theory, examples, goal, seed, progress);
    refined.unmet.clone().map_or(Ok(refined), Err)
}

/// The search for a goal, as a learner.
struct GoalLearner<'a> {
    theory: &'a Theory,
    goal: &'a Goal,
}

impl Learner for GoalLearner<'_> {
    type Model = (Refinement, Option<Theory>);
    type Error = Infallible;

    fn fit(&self, examples: &Examples, _: u64, _: Progress) -> Result<Self::Model, Infallible> {
        Ok(search_for(self.theory, examples, Some(self.goal), &[], false))
    }
}

fn guarded(theory: &Theory, examples: &Examples, goal: &Goal, seed: u64, progress: Progress) -> Refined {
    let (schema, examples) = (theory.schema(), &*examples.bind_or_empty(theory.schema()));
    let folds = learn::stratified_folds(examples, FOLDS, &mut learn::random(seed, 0));
    let count = learn::counting(folds.len() * (1 + usize::from(goal.has_bounds())) + 1, progress);
    let written = Decider::new(theory).answers(&examples.table);
    // Each fold's rules, and each row's answer from those that did not see it, with the bounds and without them.
    let cross_validate = |goal: &Goal| {
        let test = |(found, unbounded): (Refinement, Option<Theory>), rows: Examples| {
            let answers = Decider::new(&found.theory).answers(&rows.table);
            let unbounded = unbounded.map_or_else(|| answers.clone(), |it| Decider::new(&it).answers(&rows.table));
            count();
            ([answers, unbounded], found)
        };
        let Ok(tested) = learn::out_of_fold(&GoalLearner { theory, goal }, examples, &folds, seed, test);
        let unseen = [0, 1].map(|which| {
            let mut unseen = written.clone();
            for (fold, (answers, _)) in folds.iter().zip(&tested) {
                fold.test.iter().zip(&answers[which]).for_each(|(&row, &answer)| unseen[row] = answer);
            }
            unseen
        });
        (Vec::from_iter(tested.into_iter().map(|fold| fold.1)), unseen)
    };
    let unmet = |answers: &[Code], tolerance: f64| unmet(goal, schema, examples, answers, tolerance);
    let (mut aim, mut validated) = (goal.clone(), cross_validate(goal));
    if unmet(&validated.1[0], 0.0).is_some() {
        aim = tightened(goal, examples, &validated.1[0]);
        validated = cross_validate(&aim);
    }
    let (of_folds, [unseen, unbounded]) = validated;
    let found = search_for(theory, examples, Some(&aim), &of_folds, true).0;

    let (rows, paired) = (examples.class_rows(schema.class_count()), PairedTest::on(examples));
    let (costs, protected) = (class_costs(goal, &rows), protected_classes(goal, examples, rows.len()));
    let gain = |answers: &[Code]| paired.of_answers(&written, answers, |class| costs[usize::from(class)]);
    let least_gain = if protected.is_empty() { MIN_GAIN } else { MIN_GAIN_IF_RARE };
    let is_within_bounds = |answers: &[Code], tolerance: f64| {
        let recall = |answers: &[Code], class: Code| recall_and_rate(examples, answers, class).0;
        unmet(answers, tolerance).is_none()
            && protected.iter().all(|&class| recall(answers, class) >= recall(&written, class) - 1e-9)
    };
    let fitted = Decider::new(&found.theory).answers(&examples.table);
    let misses_bounds = !is_within_bounds(&unseen, TOLERANCE) || !is_within_bounds(&fitted, 0.0);
    let is_supported = unmet(&written, 0.0).is_some() || !misses_bounds && gain(&unseen) > least_gain;
    let (unsupported, after) = if is_supported { (0, &fitted) } else { (found.changes.len(), &written) };
    let refinement = if is_supported { found } else { Refinement::unchanged(theory, found.withheld) };
    let score = |answers: &[Code]| Confusion::of(examples, answers);
    Refined {
        before: score(&written),
        searched: score(&unseen),
        out_of_fold: score(if refinement.changes.is_empty() { &written } else { &unseen }),
        after: score(after),
        under_equal_weights: (!protected.is_empty())
            .then(|| score(if gain(&unbounded) > MIN_GAIN { &unbounded } else { &written })),
        watched: watched_classes(goal, &rows),
        goal: goal.clone(),
        unmet: unmet(after, 0.0),
        misses_bounds,
        folds: folds.len(),
        unsupported,
        refinement,
    }
}

/// The goal with each bound moved by as much as these out-of-fold answers miss it, since rules do better on the rows that
/// they were chosen for.
fn tightened(goal: &Goal, examples: &Examples, unseen: &[Code]) -> Goal {
    let mut aim = goal.clone();
    for ClassShare { class, share } in &mut aim.min_recall {
        *share = (*share + (*share - recall_and_rate(examples, unseen, *class).0).max(0.0)).min(1.0);
    }
    for ClassShare { class, share } in &mut aim.max_rate {
        *share *= (*share / recall_and_rate(examples, unseen, *class).1).min(1.0);
    }
    aim
}
