//! A model's [`Policy`](crate::model::Policy) as nodes, step for step.

use super::builder::Tensor;
use super::columns::Columns;
use super::lines::stack;
use super::rules;
use super::shares::normalised;
use crate::model::{ABOVE_ANY, Expert, LEAD, LEAST, Threshold};
use crate::theory::lower::Lowering;

/// The probabilities that the model gives, from its scorer's.
pub(super) fn probabilities<'b>(expert: &'b Expert, of_scorer: Tensor<'b>, columns: &Columns<'b>) -> Tensor<'b> {
    if expert.policy().adjusts_probabilities { score(expert, of_scorer, None, columns) } else { of_scorer }
}

/// The scores whose highest is the answer, from the probabilities that the model gives.
pub(super) fn scores<'b>(expert: &'b Expert, probabilities: Tensor<'b>, columns: &Columns<'b>) -> Tensor<'b> {
    let (policy, classes) = (expert.policy(), expert.schema().class_count());
    match policy.threshold {
        threshold if !policy.adjusts_probabilities => score(expert, probabilities, threshold, columns),
        Some(threshold) => apply_threshold(probabilities, probabilities, threshold, classes),
        None => probabilities,
    }
}

fn score<'b>(
    expert: &'b Expert,
    probabilities: Tensor<'b>,
    threshold: Option<Threshold>,
    columns: &Columns<'b>,
) -> Tensor<'b> {
    let (policy, classes, mut scores) = (expert.policy(), expert.schema().class_count(), probabilities);
    if !policy.class_weights.is_empty() {
        scores = normalised(scores * scores.for_each_line(policy.class_weights.iter().copied()));
    }
    if let Some(threshold) = threshold {
        scores = apply_threshold(scores, probabilities, threshold, classes);
    }
    if policy.keeps_rules {
        scores = keep_answers(scores, rules::choose(expert.theory(), columns));
    }
    // A line for each class, with 1 where it is allowed.
    let allowed = policy.guarantees.iter().map(|guarantees| {
        let (theory, lowering) = (&guarantees.exclusions.theory, Lowering::of(&guarantees.exclusions.theory));
        let wanted = Vec::from_iter(guarantees.exclusions.by_class.iter().map(|&condition| lowering.truth(condition)));
        let truths =
            rules::evaluate(&lowering.steps, &wanted, &columns.projected(&guarantees.projection, theory.schema()));
        stack(truths).indicate("Less", 1.0)
    });
    let allowed = allowed.reduce(|earlier, later| {
        let both = earlier * later;
        both + earlier * both.largest_of_lines().complement()
    });
    allowed.map_or(scores, |allowed| normalised((scores + f64::from(LEAST)) * allowed))
}

fn apply_threshold<'b>(
    scores: Tensor<'b>,
    probabilities: Tensor<'b>,
    threshold: Threshold,
    classes: usize,
) -> Tensor<'b> {
    let (mut lines, class) = (scores.lines(classes), usize::from(threshold.class));
    let probability = stack([probabilities.lines(classes)[class]]);
    let is_below = probability.test("Less", f64::from(threshold.level));
    lines[class] =
        (probability * 0.0 + f64::from(ABOVE_ANY)).unless(is_below, probability.binary("Min", f64::from(LEAST))).line();
    stack(lines)
}

fn keep_answers<'b>(scores: Tensor<'b>, answers: Tensor<'b>) -> Tensor<'b> {
    let rival = (scores * answers.complement()).largest_of_lines();
    let shortfall =
        (rival - (scores * answers).sum_of_lines() + f64::from(LEAD)).unary("Relu") * answers.sum_of_lines();
    (scores + answers * shortfall) / (shortfall + 1.0)
}
