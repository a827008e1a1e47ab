//! Whether the numbers of a row are the sums or the means of other rows.

use std::collections::VecDeque;

use crate::table::cells::matching::means_missing;
use crate::table::cells::number::parse;
use crate::table::cells::untyped::Cells;
use crate::table::options::Decimal;

/// How many subtotals back a higher one may start.
const MAX_SUBTOTALS: usize = 64;

/// A cell as each decimal mark reads it. The sums are kept both ways, so that they need not know the mark.
pub fn readings(cell: &[u8]) -> Option<[f64; 2]> {
    let point = parse(cell, Decimal::Point);
    let comma = if cell.iter().any(|byte| b".,".contains(byte)) { parse(cell, Decimal::Comma) } else { point };
    Some([point.or(comma)?, comma.or(point)?]).filter(|both| both[0].is_finite())
}

#[derive(Clone, Copy, Default)]
struct Statistics {
    count: usize,
    nonzero: usize,
    sum: f64,
    least: f64,
    most: f64,
    last: f64,
}

impl Statistics {
    fn add(&mut self, number: f64) {
        (self.least, self.most) =
            if self.count == 0 { (number, number) } else { (self.least.min(number), self.most.max(number)) };
        (self.count, self.sum, self.last) = (self.count + 1, self.sum + number, number);
        self.nonzero += usize::from(number != 0.0);
    }
}

/// How a number relates to its column, from the worst fit to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    None,
    /// As a ratio, a count or a sum of rounded numbers would be.
    Plausible,
    Mean,
    /// The 3 below a 1 and a 2.
    NextInteger,
    /// Of numbers so few or so small that it may be chance.
    SmallSum,
    Sum,
}

/// What is known of the rows that a total would cover, besides those that have been added.
#[derive(Clone, Copy)]
pub enum Unseen<'a> {
    Nothing,
    /// Many rows, of which these are some.
    Like(&'a Sums),
    /// Any number of rows, in a table that is known to have subtotals.
    RestOfGroup,
}

pub struct Sums {
    rows: usize,
    columns: Vec<[Statistics; 2]>,
    words: Vec<usize>,
    /// The columns as they were at the latest subtotals.
    subtotals: VecDeque<Vec<[Statistics; 2]>>,
}

impl Sums {
    pub fn new(width: usize) -> Sums {
        Sums { rows: 0, columns: vec![Default::default(); width], words: vec![0; width], subtotals: VecDeque::new() }
    }

    pub fn add(&mut self, rows: &dyn Cells, row: usize) {
        self.rows += 1;
        for (column, (both, words)) in self.columns.iter_mut().zip(&mut self.words).enumerate() {
            let cell = rows.content(row, column);
            match readings(&cell) {
                Some(readings) => both.iter_mut().zip(readings).for_each(|(seen, number)| seen.add(number)),
                None => *words += usize::from(!means_missing(&cell)),
            }
        }
    }

    pub fn end_group(&mut self) {
        self.subtotals.truncate(MAX_SUBTOTALS);
        self.subtotals.push_front(self.columns.clone());
    }

    pub fn has_only_words(&self, column: usize) -> bool {
        self.rows > 0 && self.words[column] == self.rows
    }

    pub fn is_largest(&self, column: usize, readings: [f64; 2]) -> bool {
        self.columns[column].iter().zip(readings).any(|(seen, number)| seen.count > 0 && number >= seen.most)
    }

    /// A sum needs `least_terms` numbers that are not zero.
    pub fn fit(&self, column: usize, readings: [f64; 2], least_terms: usize, unseen: Unseen) -> Fit {
        let fit = |mark: usize| {
            let (seen, number) = (self.columns[column][mark], readings[mark]);
            let is_near = |other: f64, share: f64| (number - other).abs() <= share * other.abs();
            let starts = self.subtotals.iter().map(|columns| columns[column][mark]).chain([Statistics::default()]);
            let mut groups = starts.map(|start| (seen.sum - start.sum, seen.nonzero - start.nonzero));
            if let Some((_, terms)) = groups.find(|&(sum, terms)| terms >= least_terms && is_near(sum, 1e-3)) {
                return match terms {
                    _ if number == seen.last + 1.0 => Fit::NextInteger,
                    2.. if terms > 3 || number.abs() >= 10.0 => Fit::Sum,
                    _ => Fit::SmallSum,
                };
            }
            let (whole, tolerance) = match unseen {
                Unseen::Like(sample) => (sample.columns[column][mark], 0.1),
                Unseen::Nothing | Unseen::RestOfGroup => (seen, 0.005),
            };
            let (mean, largest) = (whole.sum / whole.count as f64, whole.most.max(-whole.least));
            let is_rounded_mean = [1.0, 10.0, 100.0].iter().any(|scale| (mean * scale).round() / scale == number);
            match unseen {
                Unseen::Like(_) if whole.nonzero > 1 && number.abs() > (2.0 * largest).max(whole.sum.abs() / 4.0) => {
                    Fit::Sum
                }
                Unseen::RestOfGroup if number >= seen.sum || seen.least < 0.0 => Fit::Sum,
                _ if whole.least < whole.most && (is_near(mean, tolerance) || is_rounded_mean) => Fit::Mean,
                _ if (whole.least..=whole.most).contains(&number) || is_near(seen.sum, 0.02) => Fit::Plausible,
                _ if number == self.rows as f64 => Fit::Plausible,
                _ => Fit::None,
            }
        };
        fit(0).max(fit(1))
    }
}

/// Whether a row whose numbers fit like this is a total.
pub fn add_up(fits: &[Fit]) -> bool {
    let count = |fit: Fit| fits.iter().filter(|&&other| other == fit).count();
    let are_all = |least: Fit| !fits.is_empty() && fits.iter().all(|&fit| fit >= least);
    count(Fit::Sum) > count(Fit::None) || (count(Fit::SmallSum) > 0 && are_all(Fit::Mean)) || are_all(Fit::NextInteger)
}
