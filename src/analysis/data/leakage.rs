//! Target leakage: an input that alone gives the label of nearly every row, by missingness, thresholds or values.
//!
//! Chance is ruled out by description length: the input must save bits over listing the labels, after paying for the
//! rule and its exceptions. A column that differs on every row saves none.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;

use rayon::prelude::*;

use crate::table::{Column, Table};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode};
use crate::theory::schema::{self, Field, InputId, Kind, MISSING};
use crate::theory::{Condition, Node, Theory, print};

/// A table with more rows or cells than these is sampled.
const MAX_ROWS: usize = 20_000;
const MAX_CELLS: usize = 4_000_000;
const MIN_ROWS: usize = 200;

/// A leak makes at most one error for so many that always answering the commonest class would make.
const ERROR_RATIO: usize = 40;

/// Chance saves this many bits in one table of a thousand.
const MIN_BITS: f64 = 10.0;

/// With fewer rows to a value, repeated rows or visits of one patient would look like a leak.
const MIN_ROWS_PER_VALUE: usize = 5;

/// Numbers with more different values than this are measurements, and leak only by thresholds.
const MAX_NUMERIC_CODES: usize = 20;

/// Labelled rows, drawn evenly from the whole table by a hash of each one's index.
pub struct Sample {
    /// For each input its numbers or codes, with NaN where one is missing.
    columns: Vec<Vec<f64>>,
    labels: Vec<schema::Code>,
    hashes: Vec<u64>,
    greatest_hash: u64,
    seen: usize,
}

/// A way to tell the label from one input.
struct Predictor {
    basis: Basis,
    errors: usize,
    /// What it takes to state it.
    bits: f64,
}

enum Basis {
    Missingness,
    /// The greatest value of each class but the last.
    Thresholds(Vec<f64>),
    Values,
}

type Observation = (f64, schema::Code);

impl Sample {
    pub fn new(inputs: usize) -> Sample {
        let columns = vec![Vec::new(); inputs];
        Sample { columns, labels: Vec::new(), hashes: Vec::new(), greatest_hash: u64::MAX, seen: 0 }
    }

    pub fn add(&mut self, table: &Table, labels: &[schema::Code]) {
        let mut rows = Vec::new();
        for row in (0..labels.len()).filter(|&row| labels[row] != MISSING) {
            let hash = foldhash::quality::FixedState::default().hash_one(self.seen as u64);
            self.seen += 1;
            if hash <= self.greatest_hash {
                self.hashes.push(hash);
                self.labels.push(labels[row]);
                rows.push(row);
            }
        }
        for (kept, column) in self.columns.iter_mut().zip(table.columns()) {
            kept.extend(rows.iter().map(|&row| match column {
                _ if column.is_missing(row) => f64::NAN,
                Column::Numbers(numbers) => numbers[row] + 0.0,
                Column::Codes(codes) => f64::from(codes[row]),
                Column::Sequences { .. } | Column::Texts(_) => 0.0,
            }));
        }
        while self.labels.len() > (MAX_CELLS / self.columns.len().max(1)).clamp(MIN_ROWS, MAX_ROWS) {
            self.greatest_hash /= 2;
            let stays: Vec<bool> = self.hashes.iter().map(|&hash| hash <= self.greatest_hash).collect();
            self.columns.iter_mut().for_each(|column| retain(column, &stays));
            retain(&mut self.labels, &stays);
            retain(&mut self.hashes, &stays);
        }
    }

    /// An input that a rule tests is known to bear on the label, and gets no warning unless its missingness tells.
    pub fn warnings(&self, theory: &Theory, name: &str) -> Vec<Diagnostic> {
        let (rows, classes) = (self.labels.len(), class_counts(self.labels.iter().copied()));
        let Some(&commonest) = classes.values().max().filter(|_| classes.len() > 1) else { return Vec::new() };
        let label_bits = log2_factorial(rows) - classes.values().map(|&count| log2_factorial(count)).sum::<f64>();
        let is_leak = |predictor: &Predictor| {
            let errors = predictor.errors as f64;
            let exception_bits =
                errors * (std::f64::consts::E * (rows * (classes.len() - 1)) as f64 / errors.max(1.0)).log2();
            predictor.errors * ERROR_RATIO <= rows - commonest
                && label_bits - predictor.bits - exception_bits >= MIN_BITS + (self.columns.len() as f64).log2()
        };
        let (tested, tested_for_missing) = tested_inputs(theory);
        let inputs: Vec<_> = theory
            .schema()
            .inputs_by_id()
            .filter(|(id, field)| {
                !tested_for_missing.contains(id) && !matches!(field.kind, Kind::Date { .. } | Kind::Text)
            })
            .collect();
        let warnings = inputs.into_par_iter().filter_map(|(id, field)| {
            let rows = self.columns[id.index()].iter().copied().zip(self.labels.iter().copied()).collect();
            let leak = predictors(rows, &field.kind, classes.len()).into_iter().find(is_leak)?;
            let is_expected = tested.contains(&id) && !matches!(leak.basis, Basis::Missingness);
            (!is_expected).then(|| self.warning(&leak, field, &theory.schema().output, name))
        });
        warnings.collect()
    }

    fn warning(&self, leak: &Predictor, input: &Field, output: &Field, name: &str) -> Diagnostic {
        let basis = match &leak.basis {
            Basis::Missingness => "whether it is missing".to_owned(),
            Basis::Thresholds(cuts) if cuts.len() == 1 => format!("whether it is above {}", print::number(cuts[0])),
            Basis::Thresholds(_) => "the range that it lies in".to_owned(),
            Basis::Values => "its value".to_owned(),
        };
        let (rows, sampled) = (self.labels.len(), if self.labels.len() < self.seen { " sampled" } else { "" });
        DiagnosticCode::LabelLeak
            .at(input.span, format!("{name}: `{}` gives the label away", input.name))
            .with_primary(format!("{basis} tells `{}` on {} of {rows}{sampled} rows", output.name, rows - leak.errors))
            .with_help(
                "if it is recorded after the outcome, or the rows are sorted by label, remove the input: a model would \
                 learn nothing else; if it is known in time, use it in a rule",
            )
    }
}

fn retain<T>(items: &mut Vec<T>, stays: &[bool]) {
    let mut stays = stays.iter();
    items.retain(|_| stays.next() == Some(&true));
}

/// The inputs that rules read, and those of which they ask `missing`.
fn tested_inputs(theory: &Theory) -> (HashSet<InputId>, HashSet<InputId>) {
    let (mut tested, mut tested_for_missing) = (HashSet::new(), HashSet::new());
    for node in theory.nodes_under(theory.rules().map(|(_, rule)| rule.body)) {
        let asks_missing = matches!(node, Node::Condition(id) if matches!(theory[id], Condition::Missing(_)));
        (if asks_missing { &mut tested_for_missing } else { &mut tested }).extend(theory.inputs_read(node));
    }
    (tested, tested_for_missing)
}

/// The simplest first. Each gives the rows that miss the input a class of their own choosing.
fn predictors(rows: Vec<Observation>, kind: &Kind, classes: usize) -> Vec<Predictor> {
    let (missing, mut present): (Vec<Observation>, Vec<Observation>) = rows.into_iter().partition(|row| row.0.is_nan());
    present.sort_unstable_by(|one, other| one.0.total_cmp(&other.0));
    let values: Vec<&[Observation]> = present.chunk_by(|one, next| one.0 == next.0).collect();
    let predictor = |basis, errors: usize, groups: usize| Predictor {
        basis,
        errors: errors + minority(&missing),
        bits: (groups + usize::from(!missing.is_empty())) as f64 * (classes as f64).log2(),
    };
    let is_number = match kind {
        Kind::Number { .. } => true,
        Kind::Bool | Kind::Category(_) | Kind::Dna(_) | Kind::Date { .. } | Kind::Text => false,
    };
    let mut all = vec![predictor(Basis::Missingness, minority(&present), 1)];
    if is_number && values.len() > 1 {
        let (cuts, errors) = thresholds(&present, &values);
        let groups = cuts.len() + 1;
        all.push(predictor(Basis::Thresholds(cuts), errors, groups));
    }
    if values.len() * MIN_ROWS_PER_VALUE <= present.len() && (!is_number || values.len() <= MAX_NUMERIC_CODES) {
        all.push(predictor(Basis::Values, values.iter().map(|rows| minority(rows)).sum(), values.len()));
    }
    all
}

/// Gives each class one range of the sorted rows, in the order of their medians, with the fewest errors.
/// `values` are the runs of equal value.
fn thresholds(rows: &[Observation], values: &[&[Observation]]) -> (Vec<f64>, usize) {
    let mut by_class = BTreeMap::<schema::Code, Vec<f64>>::new();
    rows.iter().for_each(|&(value, class)| by_class.entry(class).or_default().push(value));
    let mut medians: Vec<Observation> =
        by_class.into_iter().map(|(class, values)| (values[values.len() / 2], class)).collect();
    medians.sort_by(|one, other| one.0.total_cmp(&other.0));
    let cut = |pair: &[Observation]| {
        let [(from, lower), (to, upper)] = [pair[0], pair[1]];
        let between = &values[values.partition_point(|it| it[0].0 < from)..values.partition_point(|it| it[0].0 < to)];
        let gains = between.iter().scan(0, |gain, run| {
            *gain += run.iter().map(|row| i64::from(row.1 == lower) - i64::from(row.1 == upper)).sum::<i64>();
            Some((*gain, run[0].0))
        });
        gains.min_by_key(|&(gain, _)| Reverse(gain)).map_or(from, |best| best.1)
    };
    let cuts: Vec<f64> = medians.windows(2).map(cut).collect();
    let errors = rows.iter().filter(|row| medians[cuts.partition_point(|&cut| cut < row.0)].1 != row.1).count();
    (cuts, errors)
}

fn class_counts(labels: impl Iterator<Item = schema::Code>) -> BTreeMap<schema::Code, usize> {
    let mut counts = BTreeMap::new();
    labels.for_each(|label| *counts.entry(label).or_default() += 1);
    counts
}

/// The rows that are not of their commonest class.
fn minority(rows: &[Observation]) -> usize {
    rows.len() - class_counts(rows.iter().map(|row| row.1)).into_values().max().unwrap_or(0)
}

fn log2_factorial(count: usize) -> f64 {
    (2..=count).map(|factor| (factor as f64).log2()).sum()
}
