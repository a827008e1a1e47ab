//! Splits a model's log-odds for each row into a base and a contribution from each input: Shapley values, estimated by
//! antithetic permutation sampling.
//!
//! A walk starts at a typical row, changes its inputs to the explained row's one at a time, and credits each input with
//! the change in the log-odds. So a walk's credits add up exactly, whatever the model is. From each typical row one
//! order is walked forwards and backwards, which shares every interaction of two inputs equally between them.

use std::ops::Range;

use foldhash::HashMap;
use ndarray::Array2;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use super::background::{background, explained_class, log_odds};
use crate::interrupt;
use crate::model::Expert;
use crate::table::{Column, Table};
use crate::theory::schema::{Code, InputId, Kind, MISSING};

/// A sequence is split into at most so many stretches.
const MAX_STRETCHES: usize = 64;

/// The most rows that are walked together. The more there are, the more steps they have in common.
const MAX_ROWS: usize = 8192;

/// The most rows that the model is asked about at a time, which is few enough to stay in the cache.
const MAX_BATCH: usize = 2048;

/// A bound on either number of rows, times their width.
const MAX_CELLS: usize = 1 << 21;

/// A theory was asked for contributions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a theory is certain of its answers, so it has no log-odds to share out; train it first")]
pub struct NoLogOdds;

/// A model, ready to give each input's contribution to any number of rows.
pub struct Explainer<'e> {
    expert: &'e Expert,
    pub(super) features: Vec<Feature>,
    /// The typical rows that walks start from.
    references: Table,
    of_references: Array2<f32>,
    /// For each typical row, an order of the features.
    orders: Vec<Vec<usize>>,
}

/// What a walk changes in one step: an input, or a stretch of a sequence.
#[derive(Clone, Debug)]
pub(super) struct Feature {
    pub input: InputId,
    pub offsets: Option<Range<usize>>,
}

/// Each row's log-odds, as a base and contributions that add up to them.
#[derive(Clone, Debug)]
pub struct Attributions {
    /// For each row, the class whose log-odds they are: true, the one of two that is not the default or else the second,
    /// and among more classes the answer. Where there is no answer it is [`MISSING`], and the numbers are NaN.
    pub classes: Vec<Code>,
    /// For each row, the mean log-odds of that class on the typical rows.
    pub base: Vec<f64>,
    /// A row for each row, and a column for each input.
    pub contributions: Array2<f64>,
}

/// A row that has taken some steps of a walk.
#[derive(Clone, Copy)]
struct Hybrid {
    row: usize,
    last_step: usize,
}

impl<'e> Explainer<'e> {
    /// Fails for a theory.
    pub fn new(expert: &'e Expert) -> Result<Explainer<'e>, NoLogOdds> {
        Explainer::with_stretches(expert, 1)
    }

    /// One that also shares a sequence's contribution between its positions.
    pub(super) fn by_position(expert: &'e Expert) -> Result<Explainer<'e>, NoLogOdds> {
        Explainer::with_stretches(expert, MAX_STRETCHES)
    }

    fn with_stretches(expert: &'e Expert, stretches: usize) -> Result<Explainer<'e>, NoLogOdds> {
        if expert.is_theory() {
            return Err(NoLogOdds);
        }
        let (schema, mut features) = (expert.schema(), Vec::new());
        for (input, field) in schema.inputs_by_id() {
            if let Kind::Dna(positions) = field.kind {
                let (length, width) = (positions.length(), positions.length().div_ceil(stretches));
                let offsets = (0..length).step_by(width).map(|start| start..length.min(start + width));
                features.extend(offsets.map(|offsets| Feature { input, offsets: Some(offsets) }));
            } else {
                features.push(Feature { input, offsets: None });
            }
        }
        // A walk takes a step for each input, so a narrow table can afford more of them.
        let count = match width(expert) {
            ..=6 => 16,
            7..=12 => 8,
            _ => 4,
        };
        // Orders come from the names, so that the order of the declarations changes nothing. A sequence's stretches stay
        // together, so that they add up to what the sequence gets as a whole.
        let order = |reference: usize| {
            let key =
                |seed: u64| rand::rngs::Xoshiro256PlusPlus::seed_from_u64(seed << 8 | reference as u64).next_u64();
            let mut order = Vec::from_iter(0..features.len());
            order.sort_by_cached_key(|&index| {
                let (name, offsets) = (&schema.input(features[index].input).name, &features[index].offsets);
                (
                    key(crc32fast::hash(name.as_bytes()).into()),
                    name,
                    offsets.as_ref().map(|stretch| key(stretch.start as u64)),
                )
            });
            order
        };
        let (references, orders) = (background(expert).rows(schema, count), (0..count).map(order).collect());
        Ok(Explainer { expert, features, of_references: expert.probabilities(&references), references, orders })
    }

    /// A table that was made for another schema is [bound by name](Table::bind). If that fails, no row has an answer.
    pub fn attributions(&self, table: &Table) -> Attributions {
        self.by_input(self.by_feature(table))
    }

    /// Adds up the columns of each sequence's stretches.
    pub(super) fn by_input(&self, by_feature: Attributions) -> Attributions {
        let mut contributions = Array2::zeros((by_feature.base.len(), self.expert.schema().inputs.len()));
        for (feature, column) in self.features.iter().zip(by_feature.contributions.columns()) {
            contributions.column_mut(feature.input.index()).zip_mut_with(&column, |total, part| *total += part);
        }
        Attributions { contributions, ..by_feature }
    }

    /// With a column for each feature.
    pub(super) fn by_feature(&self, table: &Table) -> Attributions {
        let prediction = self.expert.predict(table);
        let class = |&answer: &Code| explained_class(self.expert).filter(|_| answer != MISSING).unwrap_or(answer);
        let classes = Vec::from_iter(prediction.answers.iter().map(class));
        let mean = |class| self.of_references.rows().into_iter().map(|row| log_odds(row, class)).sum::<f64>();
        let means =
            Vec::from_iter((0..self.of_references.ncols() as Code).map(|it| mean(it) / self.orders.len() as f64));
        let base = classes.iter().map(|&class| means.get(usize::from(class)).copied().unwrap_or(f64::NAN)).collect();

        let mut contributions = Array2::from_elem((table.rows(), self.features.len()), f64::NAN);
        let answered = Vec::from_iter((0..table.rows()).filter(|&row| classes[row] != MISSING));
        if let (Ok(table), false) = (table.bind(self.expert.schema()), answered.is_empty()) {
            let walk_all = |rows: &[usize]| {
                let ends =
                    rows.iter().map(|&row| (classes[row], log_odds(prediction.probabilities.row(row), classes[row])));
                self.walk_all(&table.select(rows), &Vec::from_iter(ends))
            };
            let size = (MAX_CELLS / width(self.expert).max(1)).clamp(1, MAX_ROWS);
            let chunks: Vec<Array2<f64>> = answered.par_chunks(size).map(walk_all).collect();
            for (&row, credits) in answered.iter().zip(chunks.iter().flat_map(|chunk| chunk.columns())) {
                contributions.row_mut(row).assign(&credits);
            }
        }
        Attributions { classes, base, contributions }
    }

    /// The mean credits of every walk, with a row for each feature. `ends` has each row's class and its log-odds.
    fn walk_all(&self, table: &Table, ends: &[(Code, f64)]) -> Array2<f64> {
        let mut credits = Array2::zeros((self.features.len(), table.rows()));
        for (reference, order) in self.orders.iter().enumerate() {
            for order in [order, &Vec::from_iter(order.iter().rev().copied())] {
                self.walk(table, ends, reference, order, &mut credits);
            }
        }
        credits / (2 * self.orders.len()) as f64
    }

    /// Rows that have made the same changes so far are at one node of a trie, which the model is asked about once.
    /// Nodes are numbered through the rows themselves, the typical row for each class, and then the hybrids.
    fn walk(&self, table: &Table, ends: &[(Code, f64)], reference: usize, order: &[usize], credits: &mut Array2<f64>) {
        let (rows, classes) = (table.rows(), self.of_references.ncols());
        let changes =
            Vec::from_iter(order.iter().map(|&feature| self.changes(table, reference, &self.features[feature])));
        let mut last_steps = vec![0; rows];
        for (step, changes) in changes.iter().enumerate() {
            changes.iter().for_each(|&(row, _)| last_steps[row] = step);
        }

        let mut nodes = Vec::from_iter(ends.iter().map(|&(class, _)| rows + usize::from(class)));
        let (mut hybrids, mut children, mut moves) = (Vec::new(), HashMap::default(), Vec::new());
        for (step, changes) in changes.into_iter().enumerate() {
            children.clear();
            for (row, cell) in changes {
                let new = || {
                    hybrids.push(Hybrid { row, last_step: step });
                    rows + classes + hybrids.len() - 1
                };
                let next =
                    if step == last_steps[row] { row } else { *children.entry((nodes[row], cell)).or_insert_with(new) };
                moves.push((order[step], row, std::mem::replace(&mut nodes[row], next), next));
            }
        }

        let mut values = Vec::from_iter(ends.iter().map(|end| end.1));
        values.extend((0..classes as Code).map(|class| log_odds(self.of_references.row(reference), class)));
        let mut steps = vec![0; order.len()];
        order.iter().enumerate().for_each(|(step, &feature)| steps[feature] = step);
        for batch in hybrids.chunks((MAX_CELLS / width(self.expert).max(1)).clamp(1, MAX_BATCH)) {
            interrupt::checkpoint();
            let probabilities = self.expert.probabilities(&self.table_of(batch, table, reference, &steps));
            values
                .extend(batch.iter().zip(probabilities.rows()).map(|(hybrid, row)| log_odds(row, ends[hybrid.row].0)));
        }
        moves.into_iter().for_each(|(feature, row, from, to)| credits[[feature, row]] += values[to] - values[from]);
    }

    /// The rows in which a feature differs from a typical row's, each with a key that only equal values share.
    fn changes(&self, table: &Table, reference: usize, feature: &Feature) -> Vec<(usize, u64)> {
        fn differing(keys: impl Iterator<Item = u64>, typical: u64) -> Vec<(usize, u64)> {
            keys.enumerate().filter(|&(_, key)| key != typical).collect()
        }
        let input = feature.input;
        match &**table.column(input) {
            Column::Numbers(numbers) => {
                differing(numbers.iter().map(|it| it.to_bits()), self.references.numbers(input)[reference].to_bits())
            }
            Column::Codes(codes) => {
                differing(codes.iter().map(|&code| code.into()), self.references.codes(input)[reference].into())
            }
            Column::Texts(texts) => {
                let mut keys = HashMap::from_iter([(self.references.texts(input).get(reference), 0)]);
                let keyed = (0..texts.rows()).map(|row| {
                    let fresh = keys.len() as u64;
                    *keys.entry(texts.get(row)).or_insert(fresh)
                });
                differing(keyed, 0)
            }
            &Column::Sequences { length, ref bases } => {
                let offsets = feature.offsets.clone().unwrap_or(0..length);
                let typical = &self.references.sequences(input).1[reference * length..][offsets.clone()];
                let mut keys = HashMap::from_iter([(typical, 0)]);
                let keyed = bases.chunks(length).map(|sequence| {
                    let fresh = keys.len() as u64;
                    *keys.entry(&sequence[offsets.clone()]).or_insert(fresh)
                });
                differing(keyed, 0)
            }
        }
    }

    /// `steps` says at which step the walk changes each feature.
    fn table_of(&self, hybrids: &[Hybrid], table: &Table, reference: usize, steps: &[usize]) -> Table {
        fn mixed<T: Copy>(hybrids: &[Hybrid], step: usize, values: &[T], typical: T) -> Vec<T> {
            hybrids.iter().map(|hybrid| if step <= hybrid.last_step { values[hybrid.row] } else { typical }).collect()
        }
        let features = Vec::from_iter(self.features.iter().zip(steps.iter().copied()));
        let columns = features.chunk_by(|one, next| one.0.input == next.0.input).map(|features| {
            let (input, step) = (features[0].0.input, features[0].1);
            match &**table.column(input) {
                Column::Numbers(numbers) => {
                    Column::Numbers(mixed(hybrids, step, numbers, self.references.numbers(input)[reference]).into())
                }
                Column::Codes(codes) => {
                    Column::Codes(mixed(hybrids, step, codes, self.references.codes(input)[reference]))
                }
                Column::Texts(texts) => {
                    let typical = self.references.texts(input).get(reference);
                    let text = |hybrid: &Hybrid| if step <= hybrid.last_step { texts.get(hybrid.row) } else { typical };
                    Column::Texts(hybrids.iter().map(text).collect())
                }
                &Column::Sequences { length, bases: ref explained } => {
                    let mut bases =
                        self.references.sequences(input).1[reference * length..][..length].repeat(hybrids.len());
                    for (sequence, hybrid) in bases.chunks_mut(length).zip(hybrids) {
                        let changed = features.iter().filter(|(_, step)| *step <= hybrid.last_step);
                        for offsets in changed.filter_map(|(feature, _)| feature.offsets.clone()) {
                            sequence[offsets.clone()].copy_from_slice(&explained[hybrid.row * length..][offsets]);
                        }
                    }
                    Column::Sequences { length, bases }
                }
            }
        });
        Table::unchecked(table.schema().clone(), hybrids.len(), columns)
    }
}

/// How many cells a row has, counting each base of a sequence.
pub(super) fn width(expert: &Expert) -> usize {
    expert
        .schema()
        .inputs
        .iter()
        .map(|field| if let Kind::Dna(positions) = field.kind { positions.length() } else { 1 })
        .sum()
}
