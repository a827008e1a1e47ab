//! Rows on which to ask a model for its answers. A small table says little of where its boundary lies, but it can label
//! as many rows as are wanted.

use rand::RngExt;

use crate::learn::Random;
use crate::table::{Column, Table};

/// The chance that a mixed row takes a cell, or a base, from its second row.
const MIXED_SHARE: f64 = 0.25;

/// A table of `size` rows: an even sample of a larger one, or else all of its rows and then mixtures of two of them.
/// Row `r` is then mostly row `r % table.rows()`.
pub(super) fn with_mixed_rows(table: &Table, size: usize, random: &mut Random) -> Table {
    let rows = table.rows();
    if rows == 0 || rows >= size {
        return table.select(&Vec::from_iter((0..rows.min(size)).map(|row| row * rows / size)));
    }
    let seconds: Vec<usize> = (0..size).map(|_| random.random_range(0..rows)).collect();
    let mut source = |row: usize| {
        if row >= rows && random.random_bool(MIXED_SHARE) { seconds[row] } else { row % rows }
    };
    let columns = table.columns().map(|column| match column {
        Column::Numbers(numbers) => Column::Numbers((0..size).map(|row| numbers[source(row)]).collect()),
        Column::Codes(codes) => Column::Codes((0..size).map(|row| codes[source(row)]).collect()),
        Column::Texts(texts) => Column::Texts((0..size).map(|row| texts.get(source(row))).collect()),
        &Column::Sequences { length, ref bases } => {
            let mixed = (0..size * length).map(|at| bases[source(at / length) * length + at % length]);
            Column::Sequences { length, bases: mixed.collect() }
        }
    });
    Table::unchecked(table.schema().clone(), size, columns.collect::<Vec<_>>())
}
