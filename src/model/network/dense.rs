//! Computes an encoding's dense features: a column at a time, and then turned into rows.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, f64x8};

use super::alignment::{Aligner, Alignment, SHARES};
use super::kernels::{LANES, transpose_square};
use super::{DenseFeature, Encoding, Quantity, Scale};
use crate::model::symbolic::{Evaluation, Evaluator, prefetch};
use crate::table::Table;
use crate::theory::schema::InputId;
use crate::theory::{Condition, ConditionId, NumberId, Theory};

/// Scores are capped, so that one wild value cannot overflow a sum.
pub(crate) const LARGEST_SCORE: f32 = 1e4;

/// A [`Scale`], ready to apply. It works in halves, so that no difference of two finite numbers overflows.
#[derive(Clone, Copy, Debug)]
struct Standardizer {
    half_mean: f64,
    factor: f64,
}

impl Standardizer {
    fn new(Scale { mean, deviation }: Scale) -> Standardizer {
        Standardizer { half_mean: mean / 2.0, factor: (2.0 / deviation).min(f64::MAX) }
    }

    #[inline(always)]
    fn score(self, number: f64) -> f32 {
        let score = ((number * 0.5 - self.half_mean) * self.factor) as f32;
        if score.is_nan() { 0.0 } else { score.clamp(-LARGEST_SCORE, LARGEST_SCORE) }
    }

    /// Says whether any number is missing, and meanwhile asks for the memory of the `next` numbers.
    #[inline(always)]
    fn score_all<S: Simd>(self, simd: S, numbers: &[f64], scores: &mut [f32], next: &[f64]) -> bool {
        if let ([number], [score]) = (numbers, &mut *scores) {
            *score = self.score(*number);
            return number.is_nan();
        }
        // Nearly every column is free of NaNs and outliers, so caps and gaps are left to a second look.
        let mut total = f32x8::splat(simd, 0.0);
        let ((vectors, rest), next) = (numbers.as_chunks::<LANES>(), next.as_chunks::<LANES>().0);
        for (at, (numbers, scores)) in vectors.iter().zip(scores.as_chunks_mut::<LANES>().0).enumerate() {
            if let Some(next) = next.get(at) {
                prefetch(simd, &next[..1]);
            }
            let halves = (f64x8::load_array_ref(simd, numbers).mul_add(0.5, -self.half_mean) * self.factor).split();
            let own = simd.narrow_f64x4(halves.0, halves.1);
            own.store_array(scores);
            total = own.mul_add(own, total);
        }
        let is_in_range = total.simd_lt(LARGEST_SCORE * LARGEST_SCORE).all_true();
        let (done, mut has_gaps) = (if is_in_range { numbers.len() - rest.len() } else { 0 }, false);
        for (score, &number) in scores[done..].iter_mut().zip(&numbers[done..]) {
            *score = self.score(number);
            has_gaps |= number.is_nan();
        }
        has_gaps
    }
}

/// Where a dense feature comes from. Indices are into the evaluator's truths or numbers.
#[derive(Clone, Copy, Debug)]
enum Origin {
    Input(InputId, Standardizer),
    Derived(usize, Standardizer),
    /// The left side, which the right follows.
    Margin(usize, Standardizer),
    Step(usize),
    /// By the index of its aligner.
    MotifBase {
        motif: usize,
        letter: usize,
        base: usize,
    },
}

#[derive(Clone, Debug)]
pub(super) struct DenseEncoder {
    sources: Vec<Origin>,
    evaluator: Evaluator,
    aligners: Vec<Aligner>,
}

impl DenseEncoder {
    pub fn new(theory: &Theory, encoding: &Encoding) -> DenseEncoder {
        let (mut conditions, mut numbers) = (Vec::new(), Vec::new());
        let (motifs, aligners): (Vec<_>, _) = encoding.aligners(theory).into_iter().unzip();
        let sources = encoding.dense().iter().map(|feature| match *feature {
            DenseFeature::ZScore(Quantity::Input(input), scale) => Origin::Input(input, Standardizer::new(scale)),
            DenseFeature::ZScore(Quantity::Derived(number), scale) => {
                numbers.push(number);
                Origin::Derived(numbers.len() - 1, Standardizer::new(scale))
            }
            DenseFeature::Margin(condition, deviation) => {
                let left = numbers.len();
                numbers.extend(sides(theory, condition).into_iter().flatten());
                Origin::Margin(left, Standardizer::new(Scale { mean: 0.0, deviation }))
            }
            DenseFeature::Step(condition) => {
                conditions.push(condition);
                Origin::Step(conditions.len() - 1)
            }
            DenseFeature::MotifBase { motif, letter, base, .. } => {
                Origin::MotifBase { motif: motifs.partition_point(|&other| other < motif), letter, base }
            }
        });
        DenseEncoder { sources: sources.collect(), evaluator: Evaluator::new(theory, &conditions, &numbers), aligners }
    }

    /// The inputs that have a score.
    pub fn scored(&self) -> impl Iterator<Item = InputId> {
        self.sources.iter().filter_map(|source| if let Origin::Input(input, _) = source { Some(*input) } else { None })
    }

    /// Writes these rows' dense features, a row after another, and gives the scored inputs that are missing on some.
    pub fn encode_dense(&self, table: &Table, rows: Range<usize>, dense: &mut [f32]) -> Vec<InputId> {
        let evaluation = self.evaluator.evaluate_rows(table, rows.clone());
        let alignments = self.aligners.iter().map(|aligner| aligner.align(table, rows.clone())).collect();
        let mut reading = Reading { table, evaluation, alignments, rows, gaps: Vec::new() };
        dispatch!(Level::new(), simd => if reading.rows.len() == 1 {
            for (&source, own) in self.sources.iter().zip(dense) {
                reading.fill(simd, source, std::slice::from_mut(own), &[]);
            }
        } else {
            self.encode_columns(simd, &mut reading, dense);
        });
        reading.gaps
    }

    #[inline(always)]
    fn encode_columns<S: Simd>(&self, simd: S, reading: &mut Reading, dense: &mut [f32]) {
        let (rows, width) = (reading.rows.len(), self.sources.len());
        let mut columns = vec![0.0; LANES * rows];
        for first in (0..width).step_by(LANES) {
            let count = LANES.min(width - first);
            for (feature, column) in (first..first + count).zip(columns.chunks_exact_mut(rows)) {
                let next = match self.sources.get(feature + 1) {
                    Some(&Origin::Input(next, _)) => &reading.table.numbers(next)[reading.rows.clone()],
                    _ => &[],
                };
                reading.fill(simd, self.sources[feature], column, next);
            }
            let in_squares = if count == LANES { rows - rows % LANES } else { 0 };
            for row in (0..in_squares).step_by(LANES) {
                let mut square = [f32x8::splat(simd, 0.0); LANES];
                for (column, vector) in square.iter_mut().enumerate() {
                    *vector = f32x8::from_slice(simd, &columns[column * rows + row..][..LANES]);
                }
                for (row, vector) in (row..).zip(transpose_square(square)) {
                    vector.store_slice(&mut dense[row * width + first..][..LANES]);
                }
            }
            for (feature, column) in (first..first + count).zip(columns.chunks_exact(rows)) {
                for row in in_squares..rows {
                    dense[row * width + feature] = column[row];
                }
            }
        }
    }
}

/// Some rows, with what the theory makes of them.
struct Reading<'a> {
    table: &'a Table,
    rows: Range<usize>,
    evaluation: Evaluation,
    alignments: Vec<Alignment<'a>>,
    gaps: Vec<InputId>,
}

impl Reading<'_> {
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, source: Origin, column: &mut [f32], next: &[f64]) {
        let Evaluation { truths, numbers } = &self.evaluation;
        match source {
            Origin::Input(input, standardizer) => {
                if standardizer.score_all(
                    simd,
                    &self.table.numbers(input)[self.rows.start..][..column.len()],
                    column,
                    next,
                ) {
                    self.gaps.push(input);
                }
            }
            Origin::Derived(index, standardizer) => _ = standardizer.score_all(simd, &numbers[index], column, next),
            Origin::Margin(index, standardizer) => {
                for ((margin, &left), &right) in column.iter_mut().zip(&numbers[index]).zip(&numbers[index + 1]) {
                    *margin = Standardizer { half_mean: right * 0.5, ..standardizer }.score(left);
                }
            }
            Origin::MotifBase { motif, letter, base } => {
                for (share, bases) in column.iter_mut().zip(self.alignments[motif].under(letter)) {
                    *share = SHARES[usize::from(bases.0)][base];
                }
            }
            Origin::Step(index) => {
                for (row, step) in column.iter_mut().enumerate() {
                    let (holds, fails) = (truths[index].holds.contains(row), truths[index].fails.contains(row));
                    *step = 0.5 * f32::from(1 + u8::from(holds) - u8::from(fails));
                }
            }
        }
    }
}

/// The two sides of a comparison of numbers.
pub(crate) fn sides(theory: &Theory, condition: ConditionId) -> Option<[NumberId; 2]> {
    if let Condition::Compare { left, right, .. } = theory[condition] { Some([left, right]) } else { None }
}
