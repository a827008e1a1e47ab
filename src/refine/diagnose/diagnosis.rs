//! Scores each rule of a theory, and gathers the findings.

use super::candidates::single_edits;
use super::findings::{Finding, finding};
use super::parts::parts;
use super::rule_scores::{RuleScore, scores_and_blame};
use crate::evaluate::{Confusion, Contribution, GoalError};
use crate::model::symbolic::Decider;
use crate::refine::cost::{Hypothesis, Objective, unmet};
use crate::refine::graph::{Draft, Original, Patch};
use crate::refine::moves::Neighbourhood;
use crate::refine::options::{RefineOptions, Task};
use crate::refine::search::{crisp_rules, validated};
use crate::table::Examples;
use crate::theory::schema::Code;
use crate::theory::syntax::without_allowed;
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
    /// Best first. Each serves the goal by itself.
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

/// Scores each rule on the examples, and gives the edits that `refine` would make, one by one.
///
/// With an empty goal, no finding catches less of a rare class than the written rules do.
///
/// # Errors
/// If no edits are found that together meet the goal's bounds on these rows.
pub fn diagnose_for(
    theory: &Theory,
    examples: &Examples,
    goal: &Goal,
    options: &RefineOptions,
) -> Result<Diagnosis, GoalError> {
    let diagnosis = diagnosis_with(theory, examples, goal, options);
    diagnosis.unmet.clone().map_or(Ok(diagnosis), Err)
}

/// [`diagnose_for`], which leaves a goal that cannot be met in [`Diagnosis::unmet`].
pub(crate) fn diagnosis(theory: &Theory, examples: &Examples, goal: &Goal) -> Diagnosis {
    diagnosis_with(theory, examples, goal, &RefineOptions::default())
}

fn diagnosis_with(theory: &Theory, examples: &Examples, goal: &Goal, options: &RefineOptions) -> Diagnosis {
    let examples = &*examples.bind_or_empty(theory.schema());
    let (task, original) = (Task::new(theory, examples, goal, options), Original::new(theory, &examples.table));
    let draft = Draft::new(&original, Patch::default());
    let objective = Objective::of(&draft, examples).watching(goal, examples);
    let around = Neighbourhood::new(Hypothesis::new(draft, &objective));
    let (written, (rules, blame)) = (&around.hypothesis, scores_and_blame(&around, examples));

    // On a crisp truth the search's edits depend on each other, so those that help alone are sought afresh.
    let (suggestions, found) = match crisp_rules(written, task) {
        Some((found, task)) if found.beats(written) => (single_edits(&around, task), found),
        Some((found, _)) => (Vec::new(), found),
        None => {
            let validated = validated(written, task, None, &|_| {});
            (parts(written, &validated, task).into_iter().map(|it| (it, None)).collect(), validated.found)
        }
    };
    let all = suggestions.iter().map(|(first, second)| finding(written, first, second.as_ref(), &blame));
    let is_shown = |it: &Finding| !without_allowed(theory.source(), vec![it.diagnostic.clone()]).is_empty();
    let findings = Vec::from_iter(all.filter(is_shown));
    Diagnosis {
        rows: examples.rows(),
        errors: examples.rows() - written.right.count(),
        set_aside: examples.rows() - objective.judged,
        rules,
        contributions: Contribution::of_rules(theory, examples, goal),
        allowed: suggestions.len() - findings.len(),
        findings,
        score: Confusion::of(examples, &Decider::new(theory).answers(&examples.table)),
        goal: goal.clone(),
        watched: objective.watched.clone(),
        unmet: unmet(goal, theory.schema(), examples, &found.draft.answer_codes(), 0.0),
    }
}
