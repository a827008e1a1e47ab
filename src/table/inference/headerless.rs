//! Notices that the line which was taken for a header is the first row of a file that has none.

use super::profile::is_sequence;
use crate::table::cells::matching::means_missing;
use crate::table::cells::number::parse;
use crate::table::cells::untyped::Cells;
use crate::table::options::Decimal;

const MAX_ROWS: usize = 1000;

/// How a column's name compares with the cells below it.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    /// A number above numbers, or a sequence above sequences.
    SameType,
    /// So many cells have this very text.
    Value(usize),
    /// A word above numbers.
    OtherType,
    /// It is none of the column's few values.
    OtherValue,
    Unclear,
}

/// `label` is the label's column, if one of the names is the label's.
pub fn are_data(names: &[String], sample: &dyn Cells, label: Option<usize>) -> bool {
    let of = |column: usize| likeness(names[column].as_bytes(), sample, column);
    let is_like = |likeness: Likeness| matches!(likeness, Likeness::SameType | Likeness::Value(_));
    // pandas numbers the columns that have no names.
    let is_numbered =
        |first: usize| names.len() > 2 && names.iter().zip(first..).all(|(name, n)| *name == n.to_string());
    if label.is_some_and(|label| !is_like(of(label))) || is_numbered(0) || is_numbered(1) {
        return false;
    }
    let all: Vec<Likeness> = (0..names.len()).map(of).collect();
    let like = all.iter().filter(|&&found| is_like(found)).count();
    let unlike = all.iter().filter(|&&found| found == Likeness::OtherValue).count();
    let is_repeated_header = all.len() > 1 && all.iter().all(|&found| found == Likeness::Value(1));
    !all.contains(&Likeness::OtherType) && !is_repeated_header && like > 2 * unlike && 2 * like >= all.len()
}

fn likeness(name: &[u8], sample: &dyn Cells, column: usize) -> Likeness {
    let is_number = |text: &[u8]| parse(text, Decimal::Point).or_else(|| parse(text, Decimal::Comma)).is_some();
    let cells = (0..sample.count().min(MAX_ROWS)).map(|row| sample.content(row, column));
    let mut cells: Vec<_> = cells.filter(|cell| !means_missing(cell)).collect();
    let are_mostly =
        |test: &dyn Fn(&[u8]) -> bool| 10 * cells.iter().filter(|cell| test(cell)).count() > 9 * cells.len();
    if means_missing(name) {
        return Likeness::Unclear;
    } else if are_mostly(&is_number) {
        return if is_number(name) { Likeness::SameType } else { Likeness::OtherType };
    } else if is_sequence(name) && are_mostly(&is_sequence) {
        return Likeness::SameType;
    }
    let (count, equal) = (cells.len(), cells.iter().filter(|cell| ***cell == *name).count());
    cells.sort_unstable();
    cells.dedup();
    match equal {
        0 if 5 * cells.len() < count => Likeness::OtherValue,
        0 => Likeness::Unclear,
        _ => Likeness::Value(equal),
    }
}
