//! Runs the search on all the rows, and on each fold: for its score on unseen rows, and to see which edits recur.

use std::convert::Infallible;

use super::descent::HillClimber;
use super::withholding::passing_tests;
use crate::learn::{self, FOLDS, Learner, PairedTest, Progress};
use crate::model::symbolic::Decider;
use crate::refine::cost::{Correctness, FoldSupport, Hypothesis, Objective, class_costs, recall_and_rate, unmet};
use crate::refine::distill::{Distilled, Teacher, distill};
use crate::refine::graph::{Draft, Original, Patch};
use crate::refine::options::Task;
use crate::refine::rewrite::{EditKey, Revision, WithheldChange, revisions};
use crate::table::Examples;
use crate::theory::schema::Code;

/// The cost that the edits must save out of fold, in standard deviations of chance. Those that a model has judged already
/// are refused only if they clearly lose. Those that only the labels have judged must gain, unless they leave no error.
const MIN_GAIN_AFTER_MODEL: f64 = -2.0;
const MIN_GAIN_AFTER_LABELS: f64 = 1.0;

/// By how much a recall or a rate may miss its goal out of fold.
pub(super) const TOLERANCE: f64 = 0.01;
/// One row of a rare class may be lost out of fold, however much of its recall that is.
const MISSED_BY_CHANCE: f64 = 1.5;

/// The edits that each fold's search made.
#[derive(Default)]
pub(crate) struct FoldEdits(pub Vec<Vec<EditKey>>);

impl FoldEdits {
    /// How many folds made all of these edits.
    pub fn support(&self, edits: &[Revision]) -> Option<FoldSupport> {
        let keys = Vec::from_iter(edits.iter().map(Revision::key));
        let has_all = |made: &&Vec<EditKey>| keys.iter().all(|key| made.iter().any(|other| other.matches(key)));
        (!self.0.is_empty()).then(|| FoldSupport { found: self.0.iter().filter(has_all).count(), of: self.0.len() })
    }
}

/// What the search found on all the rows, and what the folds say of it.
pub(crate) struct Validated<'a> {
    pub found: Hypothesis<'a>,
    /// The classes' weights by which its edits are ranked.
    pub weights: Vec<f64>,
    pub withheld: Vec<WithheldChange>,
    pub of_folds: FoldEdits,
    /// Each row's answer from the search that did not see it.
    pub unseen: Vec<Code>,
    /// The same with the goal's bounds left out, or the written answers if those edits would be refused.
    pub unseen_if_unbounded: Vec<Code>,
    /// Whether the search does so badly out of fold that its edits are not made.
    pub is_refused: bool,
}

/// One search, as a learner. It has a teacher unless the truth is crisp.
struct EditLearner<'t> {
    task: Task<'t>,
    teacher: Option<Teacher>,
}

impl Learner for EditLearner<'_> {
    type Model = (Distilled, Vec<EditKey>);
    type Error = Infallible;

    fn fit(&self, examples: &Examples, seed: u64, progress: Progress) -> Result<Self::Model, Infallible> {
        let original = Original::new(self.task.theory, &examples.table);
        let draft = Draft::new(&original, Patch::default());
        let objective = Objective::of(&draft, examples).watching(self.task.goal, examples);
        let written = Hypothesis::new(draft, &objective);
        let found = match &self.teacher {
            Some(teacher) => {
                distill(&written, Task { examples, ..self.task }, teacher.fit(examples, seed, progress)?.as_ref())
            }
            None => on_labels(&written, HillClimber::new(&written).within(self.task).run(&written, [].into_iter())),
        };
        let keys = revisions(&written.patched(found.patch.clone()).draft).iter().map(Revision::key).collect();
        Ok((found, keys))
    }
}

fn on_labels(written: &Hypothesis, found: Hypothesis) -> Distilled {
    let (mut withheld, weights) = (Vec::new(), vec![1.0; written.objective.labelled.len()]);
    let patch = passing_tests(found, &Correctness::of(written), &mut withheld).draft.to_patch();
    Distilled { unbounded: patch.clone(), patch, weights, withheld }
}

/// `crisp` is what the search on the labels found on all the rows, if the truth is crisp.
pub(crate) fn validated<'a>(
    written: &Hypothesis<'a>,
    task @ Task { theory, examples, goal, options, .. }: Task,
    crisp: Option<Hypothesis<'a>>,
    progress: Progress,
) -> Validated<'a> {
    let folds = learn::stratified_folds(examples, FOLDS, &mut learn::random(options.seed, 0));
    let (count, is_crisp) = (learn::counting(folds.len() + 1, progress), crisp.is_some());
    let learner = EditLearner { task, teacher: (!is_crisp).then(|| Teacher::of(theory)) };
    let test = |(found, keys): (Distilled, Vec<EditKey>), rows: Examples| {
        let original = Original::new(theory, &rows.table);
        let answers = [&found.patch, &found.unbounded].map(|patch| Draft::new(&original, patch.clone()).answer_codes());
        count();
        (answers, (found.patch, keys))
    };
    let (of_all, Ok(tested)) = rayon::join(
        || (!is_crisp).then(|| learner.fit(examples, options.seed, &|_| {}).map(|it| it.0).ok()).flatten(),
        || learn::out_of_fold(&learner, examples, &folds, options.seed, test),
    );
    let as_written = Decider::new(theory).answers(&examples.table);
    let [unseen, unbounded] = [0, 1].map(|which| {
        let mut unseen = as_written.clone();
        for (fold, (answers, _)) in folds.iter().zip(&tested) {
            fold.test.iter().zip(&answers[which]).for_each(|(&row, &answer)| unseen[row] = answer);
        }
        unseen
    });
    let (patches, keys): (Vec<_>, Vec<_>) = tested.into_iter().map(|fold| fold.1).unzip();
    let Distilled { patch, weights, withheld, .. } = of_all.unwrap_or_else(|| {
        // A greedy search can stop short on all the rows, and the folds' score would then be that of better rules.
        let (climber, others) =
            (HillClimber::new(written).within(task), patches.into_iter().map(|it| written.patched(it)));
        match crisp.filter(|found| options.allows(&found.draft)) {
            Some(found) => on_labels(written, climber.improved(found, others)),
            None => on_labels(written, climber.run(written, others)),
        }
    });

    let (costs, paired) = (class_costs(goal, &examples.class_rows(weights.len())), PairedTest::on(examples));
    let found = written.patched(patch);
    let least = if is_crisp { MIN_GAIN_AFTER_LABELS } else { MIN_GAIN_AFTER_MODEL };
    let is_exact = is_crisp && found.errors == 0.0;
    let loses = |answers: &[Code]| {
        !is_exact && paired.of_answers(&as_written, answers, |class| costs[usize::from(class)]) <= least
    };
    let catches_less = |&class: &Code| {
        let [before, after] = [&as_written, &unseen].map(|answers| recall_and_rate(examples, answers, class).0);
        let rows = examples.labels.iter().filter(|&&label| label == class).count() as f64;
        before - after > TOLERANCE.max(MISSED_BY_CHANCE / rows)
    };
    let is_unsafe = !is_exact && learn::protected_classes(goal, examples, weights.len()).iter().any(catches_less);
    Validated {
        found,
        weights,
        withheld,
        of_folds: FoldEdits(keys),
        is_refused: is_unsafe || loses(&unseen) && unmet(goal, theory.schema(), examples, &as_written, 0.0).is_none(),
        unseen_if_unbounded: if loses(&unbounded) { as_written.clone() } else { unbounded },
        unseen,
    }
}
