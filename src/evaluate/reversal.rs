//! Finds where a model goes against what its written rules say of an input, from its probabilities alone.
//!
//! The measure is partial dependence: the mean probability over some rows, with the input set to one value on them all.

use std::sync::Arc;

use rayon::prelude::*;

use crate::model::Expert;
use crate::table::{Column, Table};
use crate::theory::schema::{Code, InputId, Kind, MISSING, Trend};
use crate::theory::{Direction, print};

/// The rows to average over, of which a wide table with many directions gets fewer.
const MAX_ROWS: usize = 256;
const MIN_ROWS: usize = 16;
const MAX_CELLS: usize = 1 << 20;

/// A smaller change in a probability is no reversal, unless it is a tenth of that of a rare class.
const MIN_CHANGE: f64 = 0.02;
const MIN_CHANGE_IF_RARE: f64 = 0.005;

/// An input that moves a model's probability against the one way in which its written rules move.
#[derive(Clone, Debug, PartialEq)]
pub struct Reversal {
    /// The input.
    pub input: InputId,
    /// The class whose probability is measured.
    pub class: Code,
    /// What the rules say of that class, as the input goes from the first of `values` to the second.
    pub written: Trend,
    /// The two values between which the model goes furthest the other way, as a theory would write them.
    pub values: [String; 2],
    /// The mean probability of the class at each.
    pub probabilities: [f64; 2],
}

impl Reversal {
    /// Those of a model on a table that has its schema.
    pub fn all(expert: &Expert, table: &Table) -> Vec<Reversal> {
        let directions = Direction::written(expert.theory());
        let cells = directions.len() * expert.schema().inputs.len();
        let rows = (MAX_CELLS / cells.max(1)).clamp(MIN_ROWS, MAX_ROWS);
        let sample = table.select(&Vec::from_iter((0..table.rows()).step_by(table.rows().div_ceil(rows).max(1))));
        directions.par_iter().filter_map(|direction| Reversal::of(expert, direction, table, &sample)).collect()
    }

    fn of(expert: &Expert, direction: &Direction, table: &Table, sample: &Table) -> Option<Reversal> {
        let mean = |&level: &f64| {
            let probabilities = expert.probabilities(&direction.set(sample, level));
            f64::from(probabilities.column(direction.class.into()).mean().unwrap_or_default())
        };
        let levels = levels(&direction.positions(table));
        let means: Vec<f64> = levels.iter().map(mean).collect();
        let sign = if direction.trend == Trend::Rising { 1.0 } else { -1.0 };
        let against = |pair: &[usize; 2]| sign * (means[pair[0]] - means[pair[1]]);
        let pairs = (0..levels.len()).flat_map(|high| (0..high).map(move |low| [low, high]));
        let worst = pairs.max_by(|left, right| against(left).total_cmp(&against(right)))?;
        let [from, to] = worst.map(|level| means[level]);
        let least = (0.1 * from.max(to).min(1.0 - from.min(to))).clamp(MIN_CHANGE_IF_RARE, MIN_CHANGE);
        // Two classes are told by the one that is not the default.
        let class = expert.theory().positive_class().unwrap_or(direction.class);
        let is_other = class != direction.class;
        (against(&worst) >= least).then(|| Reversal {
            input: direction.input,
            class,
            written: if is_other { direction.trend.opposite() } else { direction.trend },
            values: worst.map(|level| direction.describe(&expert.schema().input(direction.input).kind, levels[level])),
            probabilities: if is_other { [1.0 - from, 1.0 - to] } else { [from, to] },
        })
    }
}

impl Direction {
    /// How far along it each row lies, or NaN for one that does not.
    pub(crate) fn positions(&self, table: &Table) -> Vec<f64> {
        let position = |code: &Code| match &self.values {
            Some(sets) => sets.iter().position(|set| set.binary_search(code).is_ok()).map_or(f64::NAN, |it| it as f64),
            None if *code == MISSING => f64::NAN,
            None => f64::from(*code),
        };
        match &**table.column(self.input) {
            Column::Codes(codes) => codes.iter().map(position).collect(),
            _ => table.numbers(self.input).to_vec(),
        }
    }

    /// The table with every row moved to one position.
    pub(crate) fn set(&self, table: &Table, position: f64) -> Table {
        let code = |code: &Code| match self.values.as_ref().map(|sets| &sets[position as usize]) {
            Some(set) => set[set.binary_search(code).unwrap_or(0)],
            None => position as Code,
        };
        let column = Arc::new(match &**table.column(self.input) {
            Column::Codes(codes) => Column::Codes(codes.iter().map(code).collect()),
            _ => Column::Numbers(vec![position; table.rows()].into()),
        });
        let inputs = table.schema().inputs_by_id().map(|(input, _)| input);
        let columns = inputs.map(|input| if input == self.input { &column } else { table.column(input) }.clone());
        Table::unchecked(table.schema().clone(), table.rows(), columns)
    }

    fn describe(&self, kind: &Kind, position: f64) -> String {
        match &self.values {
            Some(_) if position == 0.0 => "another value".into(),
            Some([_, tested]) => Vec::from_iter(tested.iter().map(|&code| print::listed(kind, code))).join(" or "),
            None if kind.value_names().is_empty() => print::number(position),
            None => print::listed(kind, position as Code),
        }
    }
}

/// A few of these positions, in order: quantiles of the rows, and of the distinct values so that a rare one counts too.
pub(crate) fn levels(positions: &[f64]) -> Vec<f64> {
    const SAMPLE: usize = 1 << 16;
    let sample = positions.iter().step_by(positions.len().div_ceil(SAMPLE).max(1));
    let mut sorted: Vec<f64> = sample.copied().filter(|position| !position.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let mut distinct = sorted.clone();
    distinct.dedup();
    let Some(second) = distinct.get(1) else { return distinct };
    let quantiles =
        |sorted: &[f64], parts: usize| Vec::from_iter((0..=parts).map(|at| sorted[at * (sorted.len() - 1) / parts]));
    let mut levels = [quantiles(&sorted, 6), quantiles(&distinct, 3)].concat();
    // Where most rows have the least value, as with a count of faults, the first step up matters most.
    levels.extend((sorted[sorted.len() / 2] == sorted[0]).then_some(*second));
    levels.sort_unstable_by(f64::total_cmp);
    levels.dedup();
    levels
}
