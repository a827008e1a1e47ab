//! Applies an encoding to a table.

use ndarray::{Array2, ArrayView2, Axis};

use super::{Encoding, Measure, Quantity, Scale};
use crate::schema::{Bases, InputId, MISSING};
use crate::symbolic::{Evaluator, RowSet};
use crate::table::{Column, Table};
use crate::theory::{Condition, ConditionId, NumberId, Theory};

/// Lists of any length, one a row, stored end to end.
#[derive(Clone, Debug)]
struct Lists<T> {
    items: Vec<T>,
    ends: Vec<usize>,
}

impl<T> Lists<T> {
    fn new(rows: usize) -> Lists<T> {
        let mut ends = Vec::with_capacity(rows + 1);
        ends.push(0);
        Lists { items: Vec::new(), ends }
    }

    fn end_row(&mut self) {
        self.ends.push(self.items.len());
    }

    #[inline(always)]
    fn row(&self, row: usize) -> &[T] {
        &self.items[self.ends[row]..self.ends[row + 1]]
    }
}

/// A table's rows as a network's inputs.
#[derive(Clone, Debug)]
pub(crate) struct Features {
    on: Lists<u32>,
    partly_on: Lists<(u32, f32)>,
    measures: Array2<f32>,
}

impl Features {
    /// Rows that have no inputs yet.
    pub fn empty(rows: usize) -> Features {
        let ends = vec![0; rows + 1];
        Features {
            on: Lists { items: Vec::new(), ends: ends.clone() },
            partly_on: Lists { items: Vec::new(), ends },
            measures: Array2::zeros((rows, 0)),
        }
    }

    /// Adds each block's columns after the measures.
    pub fn extend(&mut self, blocks: &[ArrayView2<f32>]) {
        let width = self.measures.ncols() + blocks.iter().map(|block| block.ncols()).sum::<usize>();
        let (mut all, mut start) = (Array2::zeros((self.rows(), width)), 0);
        for block in [self.measures.view()].into_iter().chain(blocks.iter().map(|block| block.view())) {
            all.slice_axis_mut(Axis(1), (start..start + block.ncols()).into()).assign(&block);
            start += block.ncols();
        }
        self.measures = all;
    }

    pub fn rows(&self) -> usize {
        self.measures.nrows()
    }

    /// The indicators that are 1.
    #[inline(always)]
    pub fn on(&self, row: usize) -> &[u32] {
        self.on.row(row)
    }

    /// The indicators that lie between 0 and 1, with their values.
    #[inline(always)]
    pub fn partly_on(&self, row: usize) -> &[(u32, f32)] {
        self.partly_on.row(row)
    }

    /// A row for each row, and a column for each measure.
    pub fn measures(&self) -> ArrayView2<'_, f32> {
        self.measures.view()
    }
}

/// An encoding, with the program that computes its steps and derived numbers.
#[derive(Clone, Debug)]
pub(crate) struct Encoder {
    pub encoding: Encoding,
    inputs: usize,
    evaluator: Evaluator,
}

impl Encoder {
    pub fn new(theory: &Theory, encoding: Encoding) -> Encoder {
        let (mut conditions, mut numbers) = (Vec::new(), Vec::new());
        for measure in encoding.measures() {
            match *measure {
                Measure::Step(condition) => conditions.push(condition),
                Measure::Score(Quantity::Derived(number), _) => numbers.push(number),
                Measure::Margin(condition, _) => numbers.extend(sides(theory, condition).into_iter().flatten()),
                Measure::Score(Quantity::Input(_), _) => {}
            }
        }
        let evaluator = Evaluator::new(theory, &conditions, &numbers);
        Encoder { encoding, inputs: theory.schema().inputs.len(), evaluator }
    }

    pub fn encode(&self, table: &Table) -> Features {
        let rows = table.rows();
        let mut features =
            Features { on: Lists::new(rows), partly_on: Lists::new(rows), measures: self.measure(table) };
        let mut columns: Vec<(InputId, &Column)> =
            (0..self.inputs as u32).map(InputId).map(|input| (input, &**table.column(input))).collect();
        let most_on = |(_, column): &(_, &Column)| match column {
            Column::Sequences { length, .. } => *length,
            Column::Codes(_) => 1,
            Column::Numbers(_) => 0,
        };
        features.on.items.reserve(rows * columns.iter().map(most_on).sum::<usize>());
        // A number that is never missing has no indicator to turn on.
        columns.retain(|(_, column)| !matches!(column, Column::Numbers(own) if own.iter().all(|own| !own.is_nan())));
        for row in 0..rows {
            for &(input, column) in &columns {
                self.indicate(input, column, row, &mut features);
            }
            for (input, cuts, first) in self.encoding.intervals() {
                let number = table.numbers(*input)[row];
                let interval = cuts.partition_point(|&cut| cut < number);
                features.on.items.extend((!number.is_nan()).then_some((first + interval) as u32));
            }
            for (input, knots, first) in self.encoding.knots() {
                let number = table.numbers(*input)[row];
                if !number.is_nan() {
                    let upper = knots.partition_point(|&knot| knot < number).clamp(1, knots.len() - 1);
                    let (low, high) = (knots[upper - 1] / 2.0, knots[upper] / 2.0);
                    let share = ((number / 2.0 - low) / (high - low).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0) as f32;
                    let upper = (first + upper) as u32;
                    features.partly_on.items.extend([(upper - 1, 1.0 - share), (upper, share)]);
                }
            }
            features.on.end_row();
            features.partly_on.end_row();
        }
        features
    }

    /// For each indicator, the rows on which it is 1.
    pub fn rows_by_indicator(&self, table: &Table) -> Vec<RowSet> {
        let features = self.encode(table);
        let mut sets = vec![RowSet::empty(table.rows()); self.encoding.indicators().len()];
        for row in 0..table.rows() {
            features.on(row).iter().for_each(|&indicator| sets[indicator as usize].insert(row));
        }
        sets
    }

    #[inline(always)]
    fn indicate(&self, input: InputId, column: &Column, row: usize, features: &mut Features) {
        let on = &mut features.on.items;
        if column.is_missing(row) {
            on.push(self.encoding.missing(input) as u32);
        }
        match *column {
            Column::Codes(ref codes) if codes[row] != MISSING => on.push(self.encoding.value(input, codes[row]) as u32),
            Column::Sequences { length, ref bases } => {
                let first = self.encoding.base(input, 0, 0) as u32;
                let positions = &bases[row * length..][..length];
                if positions.iter().fold(0, |others, bases| others | bases & bases.wrapping_sub(1)) == 0 {
                    // The place of a lone bit, in a form that the compiler can vectorise.
                    let indicator =
                        |(at, bit): (usize, &u8)| first + 4 * at as u32 + u32::from((bit >> 1) - (bit >> 3));
                    return on.extend(positions.iter().enumerate().map(indicator));
                }
                for (&bases, first) in positions.iter().zip((first..).step_by(4)) {
                    let indicators = || Bases(bases).members().map(|base| first + base as u32);
                    match indicators().count() {
                        1 => on.extend(indicators()),
                        count => features.partly_on.items.extend(indicators().map(|one| (one, 1.0 / count as f32))),
                    }
                }
            }
            Column::Codes(_) | Column::Numbers(_) => {}
        }
    }

    /// A row for each row, and a column for each measure.
    pub fn measure(&self, table: &Table) -> Array2<f32> {
        let evaluation = self.evaluator.evaluate(table);
        let (mut truths, mut numbers) = (0, 0);
        let mut measures = Array2::zeros((table.rows(), self.encoding.measures().len()));
        for (measure, mut column) in self.encoding.measures().iter().zip(measures.columns_mut()) {
            match *measure {
                Measure::Score(quantity, scale) => {
                    let values = match quantity {
                        Quantity::Input(input) => table.numbers(input),
                        Quantity::Derived(_) => {
                            numbers += 1;
                            &evaluation.numbers[numbers - 1]
                        }
                    };
                    column.iter_mut().zip(values).for_each(|(score, &value)| *score = scale.score(value));
                }
                Measure::Margin(_, deviation) => {
                    let sides = evaluation.numbers[numbers].iter().zip(&evaluation.numbers[numbers + 1]);
                    let margins = sides.map(|(&left, &mean)| Scale { mean, deviation }.score(left));
                    column.iter_mut().zip(margins).for_each(|(value, margin)| *value = margin);
                    numbers += 2;
                }
                Measure::Step(_) => {
                    let step = |row| evaluation.truths[truths].get(row).map_or(0.5, f32::from);
                    column.iter_mut().enumerate().for_each(|(row, value)| *value = step(row));
                    truths += 1;
                }
            }
        }
        measures
    }
}

/// The two sides of a comparison of numbers.
pub(crate) fn sides(theory: &Theory, condition: ConditionId) -> Option<[NumberId; 2]> {
    if let Condition::Compare { left, right, .. } = theory[condition] { Some([left, right]) } else { None }
}
