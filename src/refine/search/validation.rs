//! The guard on the search: its changes are kept only if searching helps on rows that it has not seen.

use std::convert::Infallible;

use super::refinement::{Refinement, search_after, search_tidying};
use crate::evaluate::{Confusion, is_clear_gain};
use crate::learn::{self, FOLDS, Learner, Progress};
use crate::model::symbolic::Decider;
use crate::table::Examples;
use crate::theory::Theory;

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
}

/// Searches for better rules, and keeps them if the rows gained out of fold pass those lost by a standard error.
pub fn refine(theory: &Theory, examples: &Examples, seed: u64, progress: Progress) -> Refined {
    let examples = &*examples.bind_or_empty(theory.schema());
    let folds = learn::stratified_folds(examples, FOLDS, &mut learn::random(seed, 0));
    let count = learn::counting(folds.len() + 1, progress);
    let test = |found: Refinement, rows: Examples| (Decider::new(&found.theory).answers(&rows.table), found, count());
    let learner = RuleLearner { theory, most_rows: usize::MAX, of_folds: &[] };
    let Ok(tested) = learn::out_of_fold(&learner, examples, &folds, seed, test);
    let (answers, of_folds, ()): (Vec<_>, Vec<_>, ()) = tested.into_iter().collect();
    let found = search_tidying(theory, examples, &of_folds, true);

    let written = Decider::new(theory).answers(&examples.table);
    let mut unseen = written.clone();
    for (fold, answers) in folds.iter().zip(answers) {
        fold.test.iter().zip(answers).for_each(|(&row, answer)| unseen[row] = answer);
    }
    let is_supported = is_clear_gain(&examples.labels, &written, &unseen, &[]);
    let unsupported = if is_supported { 0 } else { found.changes.len() };
    let refinement = if is_supported { found } else { Refinement::unchanged(theory, found.withheld) };
    Refined {
        before: Confusion::new(&examples.labels, &written),
        searched: Confusion::new(&examples.labels, &unseen),
        out_of_fold: Confusion::new(&examples.labels, if refinement.changes.is_empty() { &written } else { &unseen }),
        after: Confusion::new(&examples.labels, &Decider::new(&refinement.theory).answers(&examples.table)),
        folds: folds.len(),
        unsupported,
        refinement,
    }
}
