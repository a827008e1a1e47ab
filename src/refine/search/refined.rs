//! `refine`: the better rules, written out, with their scores on these rows and on unseen ones.

use super::crispness::crisp_rules;
use super::refinement::{Refinement, written_out};
use super::tidying::tidied;
use super::validation::{TOLERANCE, Validated, validated};
use crate::evaluate::{Confusion, GoalError};
use crate::learn::{Progress, protected_classes};
use crate::model::symbolic::Decider;
use crate::refine::cost::{Hypothesis, Objective, unmet};
use crate::refine::graph::{Draft, Original, Patch};
use crate::refine::options::{RefineOptions, Task};
use crate::refine::rewrite::revisions;
use crate::table::Examples;
use crate::theory::schema::Code;
use crate::theory::{Goal, Theory};

/// The result of [`refine`], with its scores.
#[derive(Clone, Debug)]
pub struct Refined {
    /// The theory as it was, if the data supports no change.
    pub refinement: Refinement,
    /// How many changes the search found on all the rows, which cross-validation then did not bear out.
    pub unsupported: usize,
    /// Whether the truth is crisp, so that the labels judged the edits, and not a model.
    pub is_crisp: bool,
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
    /// Whether, out of fold, a bound of the goal is missed by over a point.
    pub misses_bounds: bool,
    /// The bound of the goal that the theory handed back misses on these rows, if any.
    pub unmet: Option<GoalError>,
}

/// [`refine_for`] the theory's own goal. If that cannot be met, the rules come as near as they can, and
/// [`Refined::unmet`] says how near.
pub fn refine(theory: &Theory, examples: &Examples, seed: u64, progress: Progress) -> Refined {
    refined(theory, examples, theory.goal(), &RefineOptions { seed, ..RefineOptions::default() }, progress)
}

/// Searches for the edits that best serve a goal. Where the truth is crisp the labels judge them, and otherwise a
/// trained model's probabilities do.
///
/// With an empty goal, the rules must catch as much of each rare class as the written ones do.
///
/// # Errors
/// If no rules are found that meet the goal's bounds on these rows.
pub fn refine_for(
    theory: &Theory,
    examples: &Examples,
    goal: &Goal,
    options: &RefineOptions,
    progress: Progress,
) -> Result<Refined, GoalError> {
    let refined = refined(theory, examples, goal, options, progress);
    refined.unmet.clone().map_or(Ok(refined), Err)
}

fn refined(theory: &Theory, examples: &Examples, goal: &Goal, options: &RefineOptions, progress: Progress) -> Refined {
    let (schema, examples) = (theory.schema(), &*examples.bind_or_empty(theory.schema()));
    let (task, original) = (Task::new(theory, examples, goal, options), Original::new(theory, &examples.table));
    let draft = Draft::new(&original, Patch::default());
    let objective = Objective::of(&draft, examples).watching(goal, examples);
    let written = Hypothesis::new(draft, &objective);
    let (crisp, task) = crisp_rules(&written, task).map_or((None, task), |(found, task)| (Some(found), task));
    let is_crisp = crisp.is_some();
    let Validated { found, weights, withheld, of_folds, unseen, unseen_if_unbounded, is_refused } =
        validated(&written, task, crisp, progress);

    let unsupported = if is_refused { revisions(&found.draft).len() } else { 0 };
    let refinement = match is_refused {
        true => Refinement::unchanged(theory, withheld),
        false => written_out(tidied(found, options), &written, withheld, Some((&of_folds, &weights)), is_crisp),
    };
    let [before, after] = [theory, &refinement.theory].map(|it| Decider::new(it).answers(&examples.table));
    let protected = protected_classes(goal, examples, schema.class_count());
    let score = |answers: &[Code]| Confusion::of(examples, answers);
    Refined {
        before: score(&before),
        searched: score(&unseen),
        out_of_fold: score(if refinement.changes.is_empty() { &before } else { &unseen }),
        after: score(&after),
        under_equal_weights: (!protected.is_empty()).then(|| score(&unseen_if_unbounded)),
        watched: objective.watched.clone(),
        goal: goal.clone(),
        unmet: unmet(goal, schema, examples, &after, 0.0),
        misses_bounds: unmet(goal, schema, examples, &unseen, TOLERANCE).is_some(),
        folds: of_folds.0.len(),
        is_crisp,
        unsupported,
        refinement,
    }
}
