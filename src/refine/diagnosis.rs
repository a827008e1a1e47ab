//! What the data says of a theory as it stands: how each rule fares, and which single edits would help most.

use std::rc::Rc;

use super::draft::Draft;
use super::findings::Finding;
use super::outline::Outline;
use super::stakes::Stakes;
use crate::symbolic::{RowSet, Truths, back_up_answers};
use crate::table::Examples;
use crate::theory::{Head, Rule, RuleId, Theory};

#[derive(Clone, Debug)]
pub struct Diagnosis {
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RuleScore {
    pub rule: RuleId,
    /// The rows on which its condition is true.
    pub holds: usize,
    pub unknown: usize,
    /// The share of those rows that have the rule's class. A rule for an inner predicate has no class, so it is judged on
    /// the rows whose answer hangs on that predicate. There is none without such rows.
    pub precision: Option<f64>,
    /// The wrong answers that BackUpAnswer traces to it.
    pub blamed: usize,
}

pub fn diagnose(theory: &Theory, examples: &Examples) -> Diagnosis {
    let examples = &*examples.bind_or_empty(theory.schema());
    let outline = Outline::new(theory, examples).setting_gaps_aside();
    let draft = Draft::new(&outline);
    let stakes = draft.stakes();
    let truths: Vec<Truths> = outline.truths[..theory.conditions().len()].iter().map(|it| Truths::clone(it)).collect();
    let blame: Vec<RowSet> =
        back_up_answers(theory, &truths, &examples.labels).iter().map(|rows| rows.without(&draft.right)).collect();
    let score = |(id, rule): (RuleId, &Rule)| {
        let truths = &truths[rule.body.index()];
        RuleScore {
            rule: id,
            holds: truths.holds.count(),
            unknown: truths.unknown().count(),
            precision: precision(&draft, rule.head, &truths.holds, &stakes),
            blamed: blame[rule.body.index()].count(),
        }
    };
    let (rules, (findings, allowed)) = (theory.rules().map(score).collect(), draft.findings(&stakes, &blame));
    let set_aside = outline.set_aside;
    Diagnosis { rows: examples.rows(), errors: draft.errors + set_aside, set_aside, rules, findings, allowed }
}

fn precision(draft: &Draft, head: Head, holds: &RowSet, stakes: &[Option<Rc<Stakes>>]) -> Option<f64> {
    let of_class = |class: usize| (holds.count_shared(&draft.outline.labelled[class]), holds.count());
    let (borne_out, judged) = match head {
        Head::Class(class) => of_class(class.into()),
        Head::Veto => of_class(0),
        Head::Predicate(predicate) => {
            let definition = draft.outline.theory[predicate].definition.index();
            let Stakes { wants_true, wants_false } = stakes[definition].as_deref()?;
            let wanted = holds.count_shared(wants_true);
            (wanted, wanted + holds.count_shared(wants_false))
        }
    };
    (judged > 0).then(|| borne_out as f64 / judged as f64)
}
