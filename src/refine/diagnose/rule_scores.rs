//! How each rule fares as it is written. It takes no search.

use crate::model::symbolic::{RowSet, Truths, back_up_answers};
use crate::refine::cost::{Hypothesis, Objective};
use crate::refine::graph::{Draft, Original, Patch};
use crate::refine::moves::Neighbourhood;
use crate::table::Examples;
use crate::theory::{Head, Rule, RuleId, Theory};

/// How one rule fares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RuleScore {
    /// The rule, in the theory that was diagnosed.
    pub rule: RuleId,
    /// The rows on which its condition is true.
    pub holds: usize,
    /// The rows on which it is unknown.
    pub unknown: usize,
    /// Of the rows that it holds on and that no earlier class takes, the share that have its class. A rule for an
    /// inner predicate has no class, so it is judged on the rows whose answer depends on that predicate. There is none
    /// without such rows.
    pub precision: Option<f64>,
    /// The wrong answers that BackUpAnswer traces to it.
    pub blamed: usize,
}

/// The rules of a [`Diagnosis`](super::Diagnosis), without the search for its findings.
pub fn rule_scores(theory: &Theory, examples: &Examples) -> Vec<RuleScore> {
    let examples = &*examples.bind_or_empty(theory.schema());
    let original = Original::new(theory, &examples.table);
    let draft = Draft::new(&original, Patch::default());
    let objective = Objective::new(theory.schema(), &examples.labels).without_unanswerable(&draft);
    scores_and_blame(&Neighbourhood::new(Hypothesis::new(draft, &objective)), examples).0
}

/// Each rule's score, and for each condition the errors that are traced to it.
pub(super) fn scores_and_blame(around: &Neighbourhood, examples: &Examples) -> (Vec<RuleScore>, Vec<RowSet>) {
    let (original, right) = (around.hypothesis.draft.original, &around.hypothesis.right);
    let theory = original.theory;
    let truths: Vec<Truths> = original.truths[..theory.conditions().len()].iter().map(|it| Truths::clone(it)).collect();
    let blame = Vec::from_iter(back_up_answers(theory, &truths, &examples.labels).iter().map(|it| it.without(right)));
    let answers = around.hypothesis.draft.answers(&original.truths);
    let score = |(rule, Rule { head, body, .. }): (RuleId, &Rule)| {
        let (truths, blamed) = (&truths[body.index()], blame[body.index()].count());
        let precision = precision(around, &answers, *head, &truths.holds);
        RuleScore { rule, holds: truths.holds.count(), unknown: truths.unknown().count(), precision, blamed }
    };
    (theory.rules().map(score).collect(), blame)
}

fn precision(
    Neighbourhood { hypothesis, critical, .. }: &Neighbourhood,
    answers: &[RowSet],
    head: Head,
    holds: &RowSet,
) -> Option<f64> {
    let of_class =
        |class: usize, rows: &RowSet| (rows.count_shared(&hypothesis.objective.labelled[class]), rows.count());
    let (right, judged) = match head {
        Head::Class(class) => of_class(class.into(), &holds.and(&answers[usize::from(class)])),
        Head::Veto => of_class(0, holds),
        Head::Predicate(predicate) | Head::Exception(predicate) => {
            let critical = critical[hypothesis.draft.original.theory[predicate].definition.index()].as_ref()?;
            let [right, wrong] =
                critical.under(head == Head::Exception(predicate)).map(|rows| holds.count_shared(rows));
            (right, right + wrong)
        }
    };
    (judged > 0).then(|| right as f64 / judged as f64)
}
