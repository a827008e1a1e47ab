//! Tells a crisp truth, which rules can state exactly, from a noisy one.
//!
//! The truth is crisp if rules leave almost no error, or if they and errors at random describe the labels more briefly
//! than a trained model does. On real tables the errors gather near the rules' edges, and the model knows that.

use super::descent::HillClimber;
use crate::learn::{self, FOLDS};
use crate::model::Expert;
use crate::refine::cost::{Aim, Hypothesis, SoftLabels};
use crate::refine::distill::Teacher;
use crate::refine::options::Task;
use crate::table::Examples;

/// Rules leave almost no error if, with so many errors more, they make this share of the commonest answer's.
const ALMOST_EXACT: (f64, f64) = (2.0, 0.1);
/// The model must describe the labels more briefly by so many nats.
const MARGIN: f64 = 3.0;

/// What the search on the labels finds, if the truth is crisp and that serves the goal, and the task as it was carried out.
pub(crate) fn crisp_rules<'a, 't>(written: &Hypothesis<'a>, mut task: Task<'t>) -> Option<(Hypothesis<'a>, Task<'t>)> {
    let (mut found, may_be_crisp) = HillClimber::new(written).run_unless_noisy(written);
    if !may_be_crisp {
        return None;
    }
    let is_almost_exact = found.errors + ALMOST_EXACT.0 <= ALMOST_EXACT.1 * written.objective.baseline_errors();
    let has_slopes = found.draft.nodes.iter().any(|node| node.inequality().is_some_and(|it| it.slope.is_some()));
    if found.errors > 0.0 && (has_slopes || !is_almost_exact) && found.cost() >= log_loss(written, task) + MARGIN {
        // Slopes can bend rules to any boundary, and then mean nothing.
        task.allows_slopes = false;
        let climber = is_almost_exact.then(|| HillClimber::new(written).without_slopes())?;
        found = climber.run(written, std::iter::empty());
    }
    let labels = SoftLabels::new(task.examples, written.objective, None, 1.0);
    let [before, after] = [written, &found].map(|it| labels.totals(&it.draft.answers(&it.draft.truths)));
    let aim = Aim::new(task.goal, task.examples, &labels, &before);
    let serves = aim.shortfall(&after).observed == 0.0 && !aim.prefers(&before, &after) && aim.budget >= 1.0;
    serves.then_some((found, task))
}

/// The teacher's, out of fold, in nats over all the rows on which edits are judged.
fn log_loss(Hypothesis { objective, .. }: &Hypothesis, Task { theory, examples, options, .. }: Task) -> f64 {
    let folds = learn::stratified_folds(examples, FOLDS, &mut learn::random(options.seed, 0));
    let test = |model: Option<Expert>, rows: Examples| Some(model?.probabilities(&rows.table));
    let Ok(parts) = learn::out_of_fold(&Teacher::of(theory), examples, &folds, options.seed, test);
    let Some(parts) = parts.into_iter().collect::<Option<Vec<_>>>() else { return f64::INFINITY };
    let probabilities = learn::in_row_order(&folds, &parts);
    let loss = |row: usize, class| -objective.weights.of(row) * f64::from(probabilities[[row, class]]).max(1e-4).ln();
    objective.targets.iter().enumerate().flat_map(|(class, rows)| rows.iter().map(move |row| loss(row, class))).sum()
}
