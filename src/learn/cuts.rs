//! Fayyad and Irani's discretisation: cuts a number wherever the cut pays for its own description.

use crate::model::network::Encoding;
use crate::model::rounded;
use crate::table::Table;
use crate::theory::schema::{Code, Schema};

/// An encoding with an indicator for each interval of each number that is worth cutting.
pub(crate) fn mdl_encoding(schema: &Schema, table: &Table, labels: &[Code], classes: usize) -> Encoding {
    let mut encoding = Encoding::new(schema);
    for (input, _) in schema.number_inputs() {
        let cuts = mdl_cuts(table.numbers(input), labels, classes);
        if !cuts.is_empty() {
            encoding.add_intervals(input, cuts);
        }
    }
    encoding
}

/// Rising cut points for the numbers that are not NaN. A number equal to a cut lies below it.
fn mdl_cuts(numbers: &[f64], labels: &[Code], classes: usize) -> Vec<f64> {
    let mut rows: Vec<(f64, Code)> =
        numbers.iter().copied().zip(labels.iter().copied()).filter(|row| !row.0.is_nan()).collect();
    rows.sort_unstable_by(|left, right| left.0.total_cmp(&right.0));
    let (mut cuts, mut pending) = (Vec::new(), vec![&rows[..]]);
    while let Some(rows) = pending.pop() {
        if let Some(at) = best_cut(rows, classes) {
            cuts.push(roundest_between(rows[at - 1].0, rows[at].0));
            pending.extend([&rows[..at], &rows[at..]]);
        }
    }
    cuts.sort_unstable_by(f64::total_cmp);
    cuts
}

/// How many rows lie below the cut with the most information, if that passes the MDL test.
fn best_cut(rows: &[(f64, Code)], classes: usize) -> Option<usize> {
    let count = |rows: &[(f64, Code)]| {
        let mut counts = vec![0; classes];
        rows.iter().for_each(|row| counts[usize::from(row.1)] += 1);
        counts
    };
    let all = count(rows);
    let (mut below, mut above) = (vec![0; classes], all.clone());
    let mut best: Option<(f64, usize)> = None;
    for (at, pair) in (1..).zip(rows.windows(2)) {
        below[usize::from(pair[0].1)] += 1;
        above[usize::from(pair[0].1)] -= 1;
        if pair[0].0 < pair[1].0 {
            let bits = information(&below) + information(&above);
            best = best.filter(|best| best.0 <= bits).or(Some((bits, at)));
        }
    }
    let (bits, at) = best?;
    let present = |counts: &[usize]| counts.iter().filter(|&&count| count > 0).count() as f64;
    let spread = |counts: &[usize]| present(counts) * information(counts) / counts.iter().sum::<usize>() as f64;
    let table_cost = (3f64.powf(present(&all)) - 2.0).log2() - spread(&all)
        + spread(&count(&rows[..at]))
        + spread(&count(&rows[at..]));
    (information(&all) - bits > ((rows.len() - 1) as f64).log2() + table_cost).then_some(at)
}

/// The bits needed to write down the classes of so many rows: their number times their entropy.
pub(crate) fn information(counts: &[usize]) -> f64 {
    let weighted_log = |count: usize| if count > 1 { count as f64 * (count as f64).log2() } else { 0.0 };
    weighted_log(counts.iter().sum()) - counts.iter().copied().map(weighted_log).sum::<f64>()
}

/// The number with the fewest digits in the middle half of a gap, and in any case at least `low` and below `high`.
fn roundest_between(low: f64, high: f64) -> f64 {
    let (middle, slack) = (low.midpoint(high), high / 4.0 - low / 4.0);
    let mut cuts = (0..17).map(|digits| rounded(middle, digits));
    cuts.find(|&cut| (cut - middle).abs() <= slack && (low..high).contains(&cut)).unwrap_or(low)
}

#[cfg(test)]
mod tests {
    use super::mdl_cuts;

    #[test]
    fn cuts_fall_where_the_class_changes() {
        let numbers: Vec<f64> = (0..90).map(f64::from).chain([f64::NAN]).collect();
        let labels: Vec<u16> = (0..91).map(|row| u16::from((30..60).contains(&row))).collect();
        assert_eq!(mdl_cuts(&numbers, &labels, 2), [29.5, 59.5]);
    }

    #[test]
    fn a_number_that_says_nothing_is_not_cut() {
        let numbers: Vec<f64> = (0..200).map(f64::from).collect();
        let labels: Vec<u16> = (0..200).map(|row| row % 2).collect();
        assert!(mdl_cuts(&numbers, &labels, 2).is_empty());
    }
}
