//! Applies an encoding to a table.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::bucketizer::{BUCKETED_TOGETHER, Bucketizer};
use super::dense::DenseEncoder;
use super::four_mers::FourMers;
use super::{Encoding, Features};
use crate::model::symbolic::RowSet;
use crate::table::{Column, Table};
use crate::theory::Theory;
use crate::theory::schema::{Bases, Code, InputId, MISSING};

/// The rows that one thread encodes at a time.
pub(super) const CHUNK: usize = 512;

/// An encoding, with the program that computes its steps and derived numbers.
#[derive(Clone, Debug)]
pub(crate) struct Encoder {
    pub encoding: Encoding,
    dense_encoder: DenseEncoder,
    /// The inputs that have no score. Those that have one turn an indicator on only where scoring finds a gap, and an
    /// input that only the rules may use never does.
    unscored: Vec<InputId>,
    /// Only in a network that has been made ready for windows.
    pub(super) four_mers: Option<FourMers>,
}

/// Some rows of a column.
enum FeatureCells<'a> {
    Numbers(&'a [f64]),
    Codes(&'a [Code]),
    /// How far apart the sequences start, their length, and their bases.
    Sequences(usize, usize, &'a [u8]),
}

impl Encoder {
    pub fn new(theory: &Theory, encoding: Encoding) -> Encoder {
        let dense_encoder = DenseEncoder::new(theory, &encoding);
        let inputs = theory.schema().inputs_by_id();
        let mut unscored: Vec<_> = inputs.map(|(input, field)| field.is_feature().then_some(input)).collect();
        dense_encoder.scored().for_each(|input| unscored[input.index()] = None);
        Encoder { encoding, dense_encoder, unscored: unscored.into_iter().flatten().collect(), four_mers: None }
    }

    pub fn encode(&self, table: &Table) -> Features {
        self.encode_rows(table, 0..table.rows())
    }

    pub fn encode_rows(&self, table: &Table, rows: Range<usize>) -> Features {
        let (mut features, mut inputs) = self.encode_dense_rows(table, rows.clone());
        inputs.extend(&self.unscored);
        if !(inputs.is_empty() && self.encoding.intervals().is_empty() && self.encoding.knots().is_empty()) {
            // In the schema's order, so that a row's sums do not depend on where its neighbours have gaps.
            inputs.sort_by_key(|input| input.index());
            inputs.dedup();
            dispatch!(Level::new(), _simd => self.indicate(table, rows, &inputs, &mut features));
        }
        features
    }

    /// The dense features alone.
    pub fn encode_dense(&self, table: &Table) -> Features {
        self.encode_dense_rows(table, 0..table.rows()).0
    }

    /// Also gives the scored inputs that have gaps.
    fn encode_dense_rows(&self, table: &Table, rows: Range<usize>) -> (Features, Vec<InputId>) {
        let width = self.encoding.dense().len();
        let mut features = Features::zeros(rows.len(), width);
        let encode_chunk = |(index, dense): (usize, &mut [f32])| {
            let start = rows.start + index * CHUNK;
            self.dense_encoder.encode_dense(table, start..rows.end.min(start + CHUNK), dense)
        };
        let gaps = match rows.len() {
            _ if features.dense.is_empty() => Vec::new(),
            ..=CHUNK => encode_chunk((0, &mut features.dense)),
            _ => features.dense.par_chunks_mut(CHUNK * width).enumerate().flat_map_iter(encode_chunk).collect(),
        };
        (features, gaps)
    }

    /// For each indicator, the rows on which it is 1.
    pub fn rows_by_indicator(&self, table: &Table) -> Vec<RowSet> {
        let (rows, indicators) = (table.rows(), self.encoding.indicators().len());
        let (mut sets, mut words) = (vec![Vec::with_capacity(rows.div_ceil(64)); indicators], vec![0; indicators]);
        for start in (0..rows).step_by(64) {
            let features = self.encode_rows(table, start..rows.min(start + 64));
            for row in 0..features.rows() {
                let (groups, rest) = features.on(row).as_chunks::<6>();
                let mut mark = |indicator: u32| words[indicator as usize] |= 1u64 << row;
                groups.iter().for_each(|&group| group.into_iter().for_each(&mut mark));
                rest.iter().copied().for_each(mark);
            }
            sets.iter_mut().zip(&mut words).for_each(|(set, word)| set.push(std::mem::take(word)));
        }
        sets.into_iter().map(|words| RowSet::from_words(rows, words)).collect()
    }

    #[inline(always)]
    fn indicate(&self, table: &Table, rows: Range<usize>, inputs: &[InputId], features: &mut Features) {
        let (mut columns, mut most_on) = (Vec::with_capacity(inputs.len()), self.encoding.intervals().len());
        if let (Some(four_mers), Some(codes)) =
            (&self.four_mers, table.windows().and_then(|it| it.four_mers(rows.start)))
        {
            return four_mers.indicate(codes, features);
        }
        for &input in inputs {
            if let Some(windows) = table.windows() {
                columns.push((
                    self.encoding.missing(input) as u32,
                    FeatureCells::Sequences(1, windows.length, windows.from(rows.start)),
                ));
                continue;
            }
            let (cells, on) = match &**table.column(input) {
                Column::Numbers(numbers) => (FeatureCells::Numbers(&numbers[rows.clone()]), 0),
                Column::Codes(codes) => (FeatureCells::Codes(&codes[rows.clone()]), 1),
                Column::Texts(_) => unreachable!("only the rules read a text"),
                &Column::Sequences { length, ref bases } => {
                    (FeatureCells::Sequences(length, length, &bases[rows.start * length..]), length)
                }
            };
            columns.push((self.encoding.missing(input) as u32, cells));
            most_on += on;
        }
        features.on.items.reserve(rows.len() * most_on);
        features.partly_on.items.reserve(rows.len() * 2 * self.encoding.knots().len());
        let mut bucketizer = Bucketizer::new(&self.encoding, rows.len());
        for at in 0..rows.len() {
            if at % BUCKETED_TOGETHER == 0 {
                bucketizer.bucketize(table, rows.start + at..rows.end.min(rows.start + at + BUCKETED_TOGETHER));
            }
            for &(missing, ref cells) in &columns {
                match *cells {
                    FeatureCells::Numbers(numbers) if numbers[at].is_nan() => features.on.items.push(missing),
                    FeatureCells::Numbers(_) => {}
                    FeatureCells::Codes(codes) => features.on.items.push(missing + value_offset(codes[at])),
                    FeatureCells::Sequences(stride, length, bases) => {
                        indicate_bases(&bases[at * stride..][..length], missing, features)
                    }
                }
            }
            bucketizer.indicate(at % BUCKETED_TOGETHER, features);
            features.on.end_row(at);
            features.partly_on.end_row(at);
        }
    }
}

/// How far a value's indicator lies after its input's `Missing` one.
#[inline(always)]
fn value_offset(code: Code) -> u32 {
    if code == MISSING { 0 } else { 1 + u32::from(code) }
}

#[inline(always)]
fn indicate_bases(positions: &[u8], missing: u32, features: &mut Features) {
    let (on, first) = (&mut features.on.items, missing + 1);
    if positions[0] == Bases::MISSING.0 {
        on.push(missing);
    }
    let mut ambiguities = 0;
    for bases in positions {
        ambiguities |= bases & bases.wrapping_sub(1);
    }
    if ambiguities == 0 {
        let start = on.len();
        on.resize(start + positions.len(), 0);
        for (at, (indicator, bit)) in on[start..].iter_mut().zip(positions).enumerate() {
            // The index of a lone bit, in a form that the compiler can vectorise.
            *indicator = first + 4 * at as u32 + u32::from((bit >> 1) - (bit >> 3));
        }
        return;
    }
    for (&bases, first) in positions.iter().zip((first..).step_by(4)) {
        let indicators = || Bases(bases).members().map(|base| first + base as u32);
        match indicators().count() {
            1 => on.extend(indicators()),
            count => features.partly_on.items.extend(indicators().map(|one| (one, 1.0 / count as f32))),
        }
    }
}
