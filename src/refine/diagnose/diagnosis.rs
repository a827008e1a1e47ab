//! Scores each rule of a theory, and gathers the findings.

use super::findings::{Finding, findings};
use super::rule_scores::{RuleScore, scores_and_blame};
use crate::evaluate::{Confusion, Contribution, GoalError};
use crate::model::symbolic::Decider;
use crate::refine::cost::{Hypothesis, Objective, unmet};
use crate::refine::graph::{Draft, Original, Patch};
use crate::refine::moves::Neighbourhood;
use crate::refine::rewrite::to_theory;
use crate::refine::search::solve;
use crate::table::Examples;
use crate::theory::schema::Code;
use crate::theory::{Goal, Theory};

/// What labelled rows say of a theory.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// How many rows it was judged on.
    pub rows: usize,
    /// The rows that the theory answers wrongly or not at all.
    pub errors: usize,
    /// Those of them that have no answer merely for lack of a value. Findings are not judged on these.
    pub set_aside: usize,
    /// In the order of the text.
    pub rules: Vec<RuleScore>,
    /// What each of them adds, by the goal.
    pub contributions: Vec<Contribution>,
    /// Best first. Each accounts for errors that those before it do not.
    pub findings: Vec<Finding>,
    /// How many more an `allow` comment silences.
    pub allowed: usize,
    /// The theory's answers against the labels.
    pub score: Confusion,
    /// What the findings aim at.
    pub goal: Goal,
    /// The classes that are rare, or that the goal favours.
    pub watched: Vec<Code>,
    /// A bound of the goal that no edits were found to meet, if any.
    pub unmet: Option<GoalError>,
}

/// [`diagnose_for`] the theory's own goal. If that cannot be met, [`Diagnosis::unmet`] says so.
pub fn diagnose(theory: &Theory, examples: &Examples) -> Diagnosis {
    diagnosis(theory, examples, theory.goal())
}

/// Scores each rule on the examples, and finds the single edits that would serve a goal better than chance would.
///
/// With an empty goal, no finding catches less of a rare class than the written rules do.
///
/// # Errors
/// If no edits are found that together meet the goal's bounds on these rows.
pub fn diagnose_for(theory: &Theory, examples: &Examples, goal: &Goal) -> Result<Diagnosis, GoalError> {
    let diagnosis = diagnosis(theory, examples, goal);
    diagnosis.unmet.clone().map_or(Ok(diagnosis), Err)
}

/// The objective under which single edits lead towards a goal's bounds, and any bound that is out of reach.
fn towards_bounds(written: &Hypothesis, examples: &Examples, goal: &Goal) -> (Objective, Option<GoalError>) {
    if !goal.has_bounds() || written.shortfall == 0.0 && goal.max_rate.is_empty() {
        return (written.objective.clone(), None);
    }
    let (solution, theory) = (solve(written, &[]), written.draft.original.theory);
    let nearest = to_theory(&solution.best, &[]);
    let answers = Decider::new(nearest.as_ref().unwrap_or(theory)).answers(&examples.table);
    (written.objective.clone().with_costs(solution.costs, 1.0), unmet(goal, theory.schema(), examples, &answers, 0.0))
}

/// [`diagnose_for`], which leaves a goal that cannot be met in [`Diagnosis::unmet`].
pub(crate) fn diagnosis(theory: &Theory, examples: &Examples, goal: &Goal) -> Diagnosis {
    let examples = &*examples.bind_or_empty(theory.schema());
    let original = Original::new(theory, &examples.table);
    let draft = Draft::new(&original, Patch::default());
    let objective = Objective::new(theory.schema(), &examples.labels).without_unanswerable(&draft);
    let objective = objective.for_goal(goal, examples, &draft);
    let (objective, unmet) = towards_bounds(&Hypothesis::new(draft.clone(), &objective), examples, goal);
    let around = Neighbourhood::new(Hypothesis::new(draft, &objective));
    let (rows, right) = (examples.rows(), &around.hypothesis.right);
    let (rules, blame) = scores_and_blame(&around, examples);
    let (findings, allowed) = findings(&around, &blame);
    Diagnosis {
        rows,
        errors: rows - right.count(),
        set_aside: rows - objective.judged,
        rules,
        contributions: Contribution::of_rules(theory, examples, goal),
        findings,
        allowed,
        score: Confusion::of(examples, &Decider::new(theory).answers(&examples.table)),
        goal: goal.clone(),
        watched: objective.watched.clone(),
        unmet,
    }
}
