//! Each written threshold's learnt value, read off the whole model's response.
//!
//! No one weight holds that value: a threshold unit, a spline and refined rules can each move it. So typical rows are
//! found on which the comparison decides the written answer, the input is swept along each, and the learnt value is
//! where the model's probability of that answer has made half of its rise.

use std::collections::HashSet;

use rayon::prelude::*;

use super::grid::Quantiles;
use super::step::{Shape, shape};
use super::threshold::{LearntThreshold, Quantity, Response, Threshold, read};
use crate::explain::background::{with_value, written_theories};
use crate::interrupt;
use crate::model::symbolic::{Decider, Evaluator};
use crate::model::{Background, Expert, Guarantor};
use crate::table::{Column, Table};
use crate::theory::schema::{Code, InputId, MISSING};
use crate::theory::{Algebra, Condition, Node};

const MAX_THRESHOLDS: usize = 100;

/// The typical rows that are searched, and the most of them that are swept.
const CANDIDATES: usize = 512;
const MAX_SWEPT: usize = 15;

/// The thresholds in a model's written rules.
pub(super) struct Thresholds<'e> {
    expert: &'e Expert,
    theories: Vec<Guarantor>,
    all: Vec<Threshold>,
    omitted: usize,
}

impl<'e> Thresholds<'e> {
    pub fn of(expert: &'e Expert) -> Thresholds<'e> {
        let (theories, mut all, mut omitted) = (written_theories(expert), Vec::new(), 0);
        for (index, Guarantor { theory, .. }) in theories.iter().enumerate() {
            let (algebra, mut seen) = (Algebra::new(theory), HashSet::new());
            let used = theory.nodes_under(theory.decision().choices.iter().map(|choice| choice.condition));
            let mut conditions = Vec::from_iter(theory.conditions().filter(|it| used.contains(&Node::Condition(it.0))));
            conditions.sort_by_key(|&(id, _)| (theory.span(id).start, id));
            for (id, condition) in conditions {
                if all.len() == MAX_THRESHOLDS {
                    omitted += usize::from(
                        matches!(condition, Condition::Compare { comparison, .. } if !comparison.is_equality()),
                    );
                } else if let Some((quantity, comparison, written)) = read(theory, &algebra, condition)
                    && seen.insert(theory.print(id))
                {
                    all.push(Threshold { theory: index, condition: id, comparison, quantity, written });
                }
            }
        }
        Thresholds { expert, theories, all, omitted }
    }

    /// The constants that one of the model's number inputs is compared with.
    pub fn on(&self, input: InputId) -> Vec<f64> {
        self.all.iter().filter(|it| self.plain_input(it) == Some(input)).map(|it| it.written).collect()
    }

    /// The model's input, if the threshold compares just that with a constant.
    fn plain_input(&self, threshold: &Threshold) -> Option<InputId> {
        let Guarantor { theory, projection, .. } = &self.theories[threshold.theory];
        let Quantity::Side([side, _]) = threshold.quantity else { return None };
        theory.inputs_read(Node::Number(side)).next().map(|input| projection.source(input).0)
    }

    /// With the number of thresholds that are left out.
    pub fn learnt(&self, background: &Background) -> (Vec<LearntThreshold>, usize) {
        let candidates = background.rows(self.expert.schema(), if self.all.is_empty() { 0 } else { CANDIDATES });
        let deciders = Vec::from_iter(self.theories.iter().map(|guarantor| Decider::new(&guarantor.theory)));
        let learnt = |threshold: &Threshold| {
            let Guarantor { name, theory, .. } = &self.theories[threshold.theory];
            let span = theory.span(threshold.condition);
            let (response, size) = match theory.rules().any(|(_, rule)| rule.fixed && rule.span.encloses(span)) {
                true => (Response::Fixed, None),
                false => self.response(threshold, background, &candidates, &deciders[threshold.theory]),
            };
            let (line, comparison) = (theory.source().line(span), theory.print(threshold.condition));
            LearntThreshold {
                theory: name.clone(),
                line,
                comparison,
                written: threshold.value(theory, threshold.written),
                response,
                size,
            }
        };
        (self.all.par_iter().map(learnt).collect(), self.omitted)
    }

    /// Sweeps the inputs that the comparison reads, until one of them decides some typical row.
    fn response(
        &self,
        threshold: &Threshold,
        background: &Background,
        candidates: &Table,
        decider: &Decider,
    ) -> (Response, Option<f64>) {
        let Guarantor { theory, projection, .. } = &self.theories[threshold.theory];
        let is_plain = self.plain_input(threshold).is_some();
        let mut sweeps = Vec::new();
        if let Quantity::Rank(input) = threshold.quantity {
            let (outer, recoding) = projection.source(input);
            let recode = |code: Code| recoding.map_or(code, |codes| codes[usize::from(code)]);
            let mut codes = Vec::from_iter(0..self.expert.schema().input(outer).kind.value_names().len() as Code);
            codes.sort_by_key(|&code| recode(code));
            sweeps.push((outer, Column::Codes(codes), true));
        }
        for &side in threshold.quantity.sides() {
            let mut read = Vec::from_iter(theory.nodes_under([side]).into_iter().flat_map(|it| theory.inputs_read(it)));
            read.sort_by_key(|&input| &theory.schema().input(input).name);
            read.dedup();
            sweeps.extend(
                read.into_iter()
                    .filter_map(|input| {
                        let outer = projection.source(input).0;
                        let quantiles = Quantiles::of(background.input(outer))?;
                        let grid =
                            quantiles.grid(if is_plain { std::slice::from_ref(&threshold.written) } else { &[] }, 0.25);
                        Some((outer, Column::Numbers(grid.into()), is_plain && quantiles.whole))
                    })
                    .take(2),
            );
        }
        let mut responses = sweeps.iter().filter_map(|(input, values, is_whole)| {
            threshold.summarise(theory, &self.sweep(threshold, candidates, decider, *input, values), *is_whole)
        });
        responses.next().unwrap_or((Response::Unmeasured, None))
    }

    /// The shape of the model's response on each of the first few candidates whose written answer changes with the comparison.
    fn sweep(
        &self,
        threshold: &Threshold,
        candidates: &Table,
        decider: &Decider,
        input: InputId,
        values: &Column,
    ) -> Vec<Shape> {
        interrupt::checkpoint();
        let Guarantor { theory, projection, .. } = &self.theories[threshold.theory];
        let evaluator = Evaluator::new(theory, &[threshold.condition], threshold.quantity.sides());
        let stages = Vec::from_iter((0..values.rows()).map(|index| {
            let table = &projection.table(&with_value(candidates, input, values, index));
            let (evaluation, answers) = (evaluator.evaluate(table), decider.answers(table));
            let quantity = |row: usize| match (threshold.quantity, &evaluation.numbers[..]) {
                (Quantity::Rank(input), _) => table.codes(input)[row].into(),
                (Quantity::Side(_), sides) => sides[0][row],
                (Quantity::Factor(..), sides) => sides[0][row] / sides[1][row] * threshold.written,
                (Quantity::Offset(_), sides) => sides[0][row] - sides[1][row],
            };
            Vec::from_iter((0..table.rows()).map(|row| (evaluation.truths[0].get(row), answers[row], quantity(row))))
        }));
        let flip = |row: usize| {
            let flips = |pair: &[Vec<(Option<bool>, Code, f64)>]| {
                let (before, after) = (pair[0][row], pair[1][row]);
                before.0.zip(after.0).is_some_and(|truths| truths.0 != truths.1)
                    && before.1 != after.1
                    && (before.2 + after.2).is_finite()
            };
            Some((row, stages.windows(2).position(flips)?))
        };
        let (rows, flips): (Vec<_>, Vec<_>) = (0..candidates.rows()).filter_map(flip).take(MAX_SWEPT).unzip();
        let swept = &candidates.select(&rows);
        let probabilities = Vec::from_iter(
            (0..values.rows()).map(|index| self.expert.probabilities(&with_value(swept, input, values, index))),
        );

        let shapes = rows.into_iter().zip(flips).enumerate().map(|(swept_row, (row, flip))| {
            // The curve ends where the written answer changes again.
            let is_like = |index: usize, end: usize| {
                stages[index][row].1 == stages[end][row].1 && stages[index][row].2.is_finite()
            };
            let first = (0..=flip).rev().take_while(|&index| is_like(index, flip)).last().unwrap_or(flip);
            let stretch = (first..stages.len()).take_while(|&index| index <= flip || is_like(index, flip + 1));
            let [before, after] = [flip, flip + 1].map(|index| projection.class(stages[index][row].1));
            let point = |index: usize| {
                let chance = |class: Code| f64::from(probabilities[index][[swept_row, usize::from(class)]]);
                let share = match (before, after) {
                    (MISSING, _) => chance(after),
                    (_, MISSING) => 1.0 - chance(before),
                    _ => chance(after) / (chance(before) + chance(after)).max(f64::MIN_POSITIVE),
                };
                (stages[index][row].2, share)
            };
            shape(&Vec::from_iter(stretch.map(point)), flip - first, threshold.written)
        });
        shapes.collect()
    }
}
