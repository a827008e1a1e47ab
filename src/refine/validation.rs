//! The guard on the search: its changes are kept only if searching helps on rows that it has not seen.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::search::{Refinement, search, search_then};
use super::tidying::tidied;
use crate::evaluate::{Confusion, is_clear_gain};
use crate::explain::run_tests;
use crate::learn::{Fold, Progress, random, stratified_folds};
use crate::symbolic::Decider;
use crate::table::Examples;
use crate::theory::Theory;

const FOLDS: usize = 5;

#[derive(Clone, Debug)]
pub struct Refined {
    /// The theory as it was, if the data supports no change.
    pub refinement: Refinement,
    /// How many changes the search found on all the rows, which cross-validation then did not bear out.
    pub withheld: usize,
    pub folds: usize,
    /// The names of the theory's tests that passed before and fail now.
    pub broken_tests: Vec<String>,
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
    let mut folds = stratified_folds(examples, FOLDS, &mut random(seed, 0));
    folds.retain(|fold| !fold.test.is_empty());
    let done = AtomicUsize::new(0);
    let counted = |refinement: Refinement| {
        progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / (folds.len() + 1) as f64);
        refinement
    };
    let search_fold = |fold: &Fold| counted(search(theory, &examples.select(&fold.train())));
    let of_folds: Vec<Refinement> = folds.par_iter().map(search_fold).collect();
    let found = counted(search_then(theory, examples, &of_folds, tidied));

    let written = Decider::new(theory).answers(&examples.table);
    let mut unseen = written.clone();
    for (fold, refinement) in folds.iter().zip(&of_folds) {
        let answers = Decider::new(&refinement.theory).answers(&examples.table.select(&fold.test));
        fold.test.iter().zip(answers).for_each(|(&row, answer)| unseen[row] = answer);
    }
    let is_supported = is_clear_gain(&examples.labels, &written, &unseen, &[]);
    let withheld = if is_supported { 0 } else { found.changes.len() };
    let refinement = if is_supported { found } else { Refinement::unchanged(theory) };
    Refined {
        before: Confusion::new(&examples.labels, &written),
        searched: Confusion::new(&examples.labels, &unseen),
        out_of_fold: Confusion::new(&examples.labels, if refinement.changes.is_empty() { &written } else { &unseen }),
        after: Confusion::new(&examples.labels, &Decider::new(&refinement.theory).answers(&examples.table)),
        folds: folds.len(),
        broken_tests: broken_tests(theory, &refinement.theory),
        withheld,
        refinement,
    }
}

fn broken_tests(written: &Theory, refined: &Theory) -> Vec<String> {
    let results = run_tests(written).results.into_iter().zip(run_tests(refined).results);
    let broken = results.filter(|(before, after)| before.truth == Some(true) && after.truth != Some(true));
    broken.map(|(before, _)| before.test.name.clone()).collect()
}
