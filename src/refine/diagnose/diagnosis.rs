//! Scores each rule of a theory, and gathers the findings.

use super::findings::{Finding, findings};
use crate::model::symbolic::{RowSet, Truths, back_up_answers};
use crate::refine::cost::{Hypothesis, Objective};
use crate::refine::graph::{Draft, Original, Patch};
use crate::refine::moves::Neighbourhood;
use crate::table::Examples;
use crate::theory::{Head, Rule, RuleId, Theory};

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
    /// Best first. Each accounts for errors that those before it do not.
    pub findings: Vec<Finding>,
    /// How many more an `allow` comment silences.
    pub allowed: usize,
}

/// How one rule fares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RuleScore {
    /// The rule, in the theory that was diagnosed.
    pub rule: RuleId,
    /// The rows on which its condition is true.
    pub holds: usize,
    /// The rows on which it is unknown.
    pub unknown: usize,
    /// The share of those rows that have the rule's class. A rule for an inner predicate has no class, so it is judged on
    /// the rows whose answer depends on that predicate. There is none without such rows.
    pub precision: Option<f64>,
    /// The wrong answers that BackUpAnswer traces to it.
    pub blamed: usize,
}

/// Scores each rule on the examples, and finds the single edits that would fix more of them than chance would.
pub fn diagnose(theory: &Theory, examples: &Examples) -> Diagnosis {
    let examples = &*examples.bind_or_empty(theory.schema());
    let original = Original::new(theory, &examples.table);
    let draft = Draft::new(&original, Patch::default());
    let objective = Objective::new(theory.schema(), &examples.labels).without_unanswerable(&draft);
    let around = Neighbourhood::new(Hypothesis::new(draft, &objective));
    let (rows, right) = (examples.rows(), &around.hypothesis.right);
    let truths: Vec<Truths> = original.truths[..theory.conditions().len()].iter().map(|it| Truths::clone(it)).collect();
    let blame = Vec::from_iter(back_up_answers(theory, &truths, &examples.labels).iter().map(|it| it.without(right)));
    let score = |(rule, Rule { head, body, .. }): (RuleId, &Rule)| {
        let (truths, blamed) = (&truths[body.index()], blame[body.index()].count());
        let precision = precision(&around, *head, &truths.holds);
        RuleScore { rule, holds: truths.holds.count(), unknown: truths.unknown().count(), precision, blamed }
    };
    let (rules, (findings, allowed)) = (theory.rules().map(score).collect(), findings(&around, &blame));
    Diagnosis { rows, errors: rows - right.count(), set_aside: rows - objective.judged, rules, findings, allowed }
}

fn precision(Neighbourhood { hypothesis, critical, .. }: &Neighbourhood, head: Head, holds: &RowSet) -> Option<f64> {
    let of_class = |class: usize| (holds.count_shared(&hypothesis.objective.labelled[class]), holds.count());
    let (right, judged) = match head {
        Head::Class(class) => of_class(class.into()),
        Head::Veto => of_class(0),
        Head::Predicate(predicate) => {
            let critical = critical[hypothesis.draft.original.theory[predicate].definition.index()].as_ref()?;
            let [right, wrong] = critical.under(false).map(|rows| holds.count_shared(rows));
            (right, right + wrong)
        }
    };
    (judged > 0).then(|| right as f64 / judged as f64)
}
