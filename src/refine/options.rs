//! What the author allows: how many edits, of which kinds, and none that goes against a direction or fails a test.

use super::cost::Hypothesis;
use super::graph::Draft;
use super::rewrite::{ChangeKind, revisions, to_theory};
use crate::explain::run_tests;
use crate::table::Examples;
use crate::theory::{Goal, Theory};

/// The choices that `refine` and `diagnose` share. With the same ones, they find the same edits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RefineOptions {
    /// Chooses the folds.
    pub seed: u64,
    /// The most edits to make. One edit in all the copies of a condition counts once.
    pub max_edits: Option<usize>,
    /// The kinds of edit that may be made. If it is empty, all may.
    pub only: Vec<ChangeKind>,
}

impl RefineOptions {
    /// Whether it rules out any edit.
    pub fn limits_edits(&self) -> bool {
        self.max_edits.is_some() || !self.only.is_empty()
    }

    pub(super) fn allows_kind(&self, kind: ChangeKind) -> bool {
        self.only.is_empty() || self.only.contains(&kind)
    }

    pub(super) fn allows(&self, draft: &Draft) -> bool {
        !self.limits_edits() || {
            let edits = revisions(draft);
            self.max_edits.is_none_or(|most| edits.len() <= most) && edits.iter().all(|it| self.allows_kind(it.kind))
        }
    }
}

/// What a search is asked to do. The examples are in the theory's own columns.
#[derive(Clone, Copy)]
pub(super) struct Task<'t> {
    pub theory: &'t Theory,
    pub examples: &'t Examples,
    pub goal: &'t Goal,
    pub options: &'t RefineOptions,
    /// Whether a threshold may lean on a second column.
    pub allows_slopes: bool,
}

impl<'t> Task<'t> {
    pub fn new(theory: &'t Theory, examples: &'t Examples, goal: &'t Goal, options: &'t RefineOptions) -> Task<'t> {
        Task { theory, examples, goal, options, allows_slopes: true }
    }
}

/// The checker refuses a rule that goes against an input's `increasing` or `decreasing`.
pub(super) fn keeps_directions(edited: &Hypothesis) -> bool {
    edited.draft.original.theory.schema().inputs.iter().all(|input| input.favours.is_none())
        || to_theory(edited, &[]).is_some()
}

/// The names of the tests that `written` passes and `edited` does not.
pub(super) fn broken_tests(written: &Theory, edited: &Theory) -> Vec<String> {
    if written.tests().is_empty() {
        return Vec::new();
    }
    let results = run_tests(written).results.into_iter().zip(run_tests(edited).results);
    results.filter(|(before, after)| before.passed() && !after.passed()).map(|it| it.0.test.name.clone()).collect()
}
