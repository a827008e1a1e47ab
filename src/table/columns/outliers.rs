//! Finds the few numbers that lie far from all the rest of their column, such as a slipped decimal point or a code for
//! "unknown". One of them is enough to ruin a mean and a standard deviation.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::table::{Column, Examples, Table};
use crate::theory::schema::InputId;

/// At each end, at most one number in so many is an outlier, and at most [`MOST`] in all. More are a tail.
const ONE_IN: usize = 40;
const MOST: usize = 16;

/// An outlier lies beyond a gap of so many times the range of the other numbers.
const GAP: f64 = 1.0;

/// Fewer numbers than this do not show what is usual.
const FEWEST: usize = 10;

/// The range of the other numbers, if there are outliers.
pub(crate) fn usual_range(numbers: &[f64]) -> Option<RangeInclusive<f64>> {
    let count = numbers.iter().filter(|number| !number.is_nan()).count();
    if count < FEWEST {
        return None;
    }
    let depth = (1 + count / ONE_IN).min(MOST);
    let (highest, lowest) = (greatest(numbers, 1.0, depth + 1), greatest(numbers, -1.0, depth + 1));
    // Each list falls from the most extreme number, and that of the lowest is negated. Halves cannot overflow.
    let edge = |extremes: &[f64], opposite: f64| {
        let has_gap = |&rank: &usize| {
            let (gap, range) = (extremes[rank - 1] / 2.0 - extremes[rank] / 2.0, extremes[rank] / 2.0 + opposite / 2.0);
            range > 0.0 && gap > GAP * range
        };
        extremes[(1..=depth).rev().find(has_gap).unwrap_or(0)]
    };
    let (high, low) = (edge(&highest, lowest[depth]), edge(&lowest, highest[depth]));
    (high < highest[0] || low < lowest[0]).then_some(-low..=high)
}

/// The `count` greatest of the numbers times `sign`, in falling order.
fn greatest(numbers: &[f64], sign: f64, count: usize) -> Vec<f64> {
    let mut kept = vec![f64::NEG_INFINITY; count];
    for number in numbers.iter().map(|number| sign * number) {
        if number > kept[count - 1] {
            kept.pop();
            kept.insert(kept.partition_point(|&other| other >= number), number);
        }
    }
    kept
}

/// The numbers, with each outlier moved to the nearer end of the others' range.
pub(crate) fn winsorized(numbers: &[f64]) -> Cow<'_, [f64]> {
    match usual_range(numbers) {
        Some(range) => numbers.iter().map(|number| number.clamp(*range.start(), *range.end())).collect(),
        None => Cow::Borrowed(numbers),
    }
}

impl Examples {
    /// The same rows with every number column [`winsorized`], which is how weights are fitted to them.
    pub(crate) fn winsorized(&self) -> Examples {
        let columns = (0..self.table.columns().count() as u32).into_par_iter().map(|input| {
            let column = self.table.column(InputId(input));
            match &**column {
                _ if self.table.schema().input(InputId(input)).kind.is_date() => column.clone(),
                Column::Numbers(numbers) if let Cow::Owned(moved) = winsorized(numbers) => {
                    Column::Numbers(moved.into()).into()
                }
                Column::Numbers(_) | Column::Codes(_) | Column::Sequences { .. } | Column::Texts(_) => column.clone(),
            }
        });
        let table = Table::unchecked(self.table.schema().clone(), self.rows(), columns.collect::<Vec<_>>());
        Examples { table, ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::usual_range;

    #[test]
    fn a_few_far_numbers_are_outliers_and_a_tail_is_not() {
        let with = |extra: &[f64]| (0..100).map(f64::from).chain(extra.iter().copied()).collect::<Vec<_>>();
        assert_eq!(usual_range(&with(&[f64::NAN, 150.0])), None);
        assert_eq!(usual_range(&with(&[1e300, -9999.0, 9999.0, 9999.0])), Some(0.0..=99.0));
        assert_eq!(usual_range(&with(&[9999.0; 10])), None);
        assert_eq!(usual_range(&[[0.0; 99].as_slice(), &[1.0]].concat()), None);
    }
}
