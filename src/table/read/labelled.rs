//! Labelled rows, with the columns that say how they are used: their weights, their times, and the groups to score.

use super::convert::{Converter, declared_order, other_number};
use super::reader::CellReader;
use crate::table::cells::date::{Orders, check_not_swapped};
use crate::table::cells::matching::means_missing;
use crate::table::cells::number::Notation;
use crate::table::cells::untyped::Cells;
use crate::table::columns::table::{Column, Examples};
use crate::table::error::{CellProblem, ColumnRole, Problem, TableError};
use crate::table::options::ReadOptions;
use crate::theory::schema::{Code, MISSING};

/// A weight other than 0 lies in this range, where sums of squares neither overflow nor vanish.
const WEIGHTS: std::ops::RangeInclusive<f64> = 1e-30..=1e30;

/// The rows that have a label and a weight above 0, and what else the [`ReadOptions`] ask to know of them.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// Their inputs, labels and weights.
    pub examples: Examples,
    /// Empty, or for each row a number that rises with [`ReadOptions::time`].
    pub times: Vec<f64>,
    /// Empty, or each row's value of [`ReadOptions::by`]. A missing one is an empty string.
    pub by: Vec<String>,
    /// The indices of the rows that were left out, in rising order.
    pub left_out: Vec<usize>,
}

impl Labelled {
    /// Each row's number among all the table's rows, counting from 1.
    pub fn row_numbers(&self) -> Vec<usize> {
        let mut left_out = self.left_out.iter().peekable();
        (1..).filter(|number| left_out.next_if_eq(&&(number - 1)).is_none()).take(self.examples.rows()).collect()
    }
}

/// Where those columns are in one file.
pub struct DesignColumns {
    weight: Option<(usize, String)>,
    time: Option<(usize, String)>,
    by: Option<usize>,
    /// Their orders, if the first of the times is a date and not a number.
    dates: Option<Orders>,
}

impl DesignColumns {
    /// `find` gives the column of a name.
    pub fn new(
        reader: &CellReader,
        options: &ReadOptions,
        converters: &[Converter],
        find: impl Fn(&str, ColumnRole) -> Result<usize, TableError>,
    ) -> Result<DesignColumns, TableError> {
        let named = |name: &Option<String>, role| {
            name.as_ref().map(|name| find(name, role).map(|column| (column, name.clone()))).transpose()
        };
        let (weight, time, by) = (
            named(&options.weight, ColumnRole::Weight)?,
            named(&options.time, ColumnRole::Time)?,
            named(&options.by, ColumnRole::By)?,
        );
        let mut dates = None;
        if let Some((column, _)) = time {
            let sample = reader.sample(&[column])?;
            if options.date_order.is_none() {
                check_not_swapped(&*sample, column, &reader.header.names[column])?;
            }
            let first = (0..sample.count()).map(|row| sample.content(row, column)).find(|cell| !means_missing(cell));
            let declared = converters.iter().find(|it| it.column == column).and_then(|it| declared_order(it.field));
            let orders = Orders::shown_by(options.date_order.or(declared), &*sample, column);
            let is_date = |cell: &[u8]| orders.fitting(cell).is_some() && Notation::LikelyPoint.read(cell).is_err();
            dates = first.is_some_and(|cell| is_date(&cell)).then_some(orders);
        }
        Ok(DesignColumns { weight, time, by: by.map(|by| by.0), dates })
    }

    /// The columns whose cells are numbers.
    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        self.weight.iter().chain(self.time.iter().filter(|_| self.dates.is_none())).map(|column| column.0)
    }

    pub fn all(&self) -> impl Iterator<Item = usize> {
        self.weight.iter().chain(&self.time).map(|column| column.0).chain(self.by)
    }

    /// Takes the rows to use from `all`, which the converters made of `rows`. Also counts those of weight 0.
    pub fn read(
        &self,
        rows: &dyn Cells,
        mut all: Examples,
        converters: &[Converter],
        notation: Notation,
    ) -> Result<(Labelled, usize), TableError> {
        all.weights = self.weight.as_ref().map(|column| weights(rows, column, &all.labels, notation)).transpose()?;
        let is_used = |&row: &usize| all.labels[row] != MISSING && all.weight(row) > 0.0;
        let is_whole = all.weights.is_none() && !all.labels.contains(&MISSING);
        let left_out = if is_whole { Vec::new() } else { (0..all.rows()).filter(|row| !is_used(row)).collect() };
        let used = || (0..all.rows()).filter(is_used);
        let times = match &self.time {
            Some(column) => used().map(|row| self.time(rows, row, column, notation)).collect::<Result<_, _>>()?,
            None => Vec::new(),
        };
        let by = self.by.map_or(Vec::new(), |column| {
            let input = converters.iter().zip(all.table.columns()).find(|(converter, _)| converter.column == column);
            let declared = input.map_or(Vec::new(), |(converter, _)| converter.field.kind.value_names());
            let name = |row: usize| match input {
                Some((_, values)) if values.is_missing(row) => String::new(),
                Some((_, Column::Codes(codes))) if let Some(&name) = declared.get(usize::from(codes[row])) => {
                    name.into()
                }
                _ => match rows.content(row, column) {
                    cell if means_missing(&cell) => String::new(),
                    cell => String::from_utf8_lossy(&cell).replace(char::is_control, " "),
                },
            };
            used().map(name).collect()
        });
        let weightless = left_out.iter().filter(|&&row| all.labels[row] != MISSING).count();
        let examples = if left_out.is_empty() { all } else { all.select(&used().collect::<Vec<_>>()) };
        Ok((Labelled { examples, times, by, left_out }, weightless))
    }

    fn time(
        &self,
        rows: &dyn Cells,
        row: usize,
        column: &(usize, String),
        notation: Notation,
    ) -> Result<f64, TableError> {
        let cell = rows.content(row, column.0);
        let time = match self.dates.map(|orders| orders.seconds(&cell)) {
            Some(Ok(seconds)) => Some(seconds),
            Some(Err(CellProblem::NotADate)) => None,
            Some(Err(problem)) => return Err(cell_error(rows, row, column, problem)),
            None => other_number(&cell, rows.notation(column.0, notation)).ok().filter(|time| time.is_finite()),
        };
        time.ok_or_else(|| cell_error(rows, row, column, CellProblem::NotATime))
    }
}

/// A row without a label needs no weight.
fn weights(
    rows: &dyn Cells,
    column: &(usize, String),
    labels: &[Code],
    notation: Notation,
) -> Result<Vec<f64>, TableError> {
    let notation = rows.notation(column.0, notation);
    let mut weights = Vec::from(rows.plain_numbers(column.0, notation.plain_mark()));
    for (row, weight) in weights.iter_mut().enumerate().filter(|&(row, _)| labels[row] != MISSING) {
        let read =
            if weight.is_infinite() { other_number(&rows.content(row, column.0), notation) } else { Ok(*weight) };
        *weight = match read {
            Ok(weight) if weight == 0.0 || WEIGHTS.contains(&weight) => weight,
            Ok(_) | Err(CellProblem::NotANumber) => return Err(cell_error(rows, row, column, CellProblem::NotAWeight)),
            Err(problem) => return Err(cell_error(rows, row, column, problem)),
        };
    }
    Ok(weights)
}

fn cell_error(rows: &dyn Cells, row: usize, (column, name): &(usize, String), problem: CellProblem) -> TableError {
    let value = String::from_utf8_lossy(&rows.content(row, *column)).into_owned();
    rows.error(row, *column, Problem::Cell { column: name.clone(), value, problem })
}
