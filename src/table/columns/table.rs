//! Typed columns in memory.

use std::num::NonZeroU64;
use std::sync::Arc;

use arrow_buffer::ScalarBuffer;

use crate::schema::{Bases, Code, InputId, Kind, MISSING};

#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Finite numbers, with NaN where one is missing. Make it from a `Vec`, or share an Arrow array's.
    Numbers(ScalarBuffer<f64>),
    /// A bool or a category.
    Codes(Vec<Code>),
    /// Sequences end to end, each position holding the bits of a [`Bases`].
    Sequences { length: usize, bases: Vec<u8> },
}

impl Column {
    /// A column of this kind in which every value is missing.
    pub fn missing(kind: &Kind, rows: usize) -> Column {
        match kind {
            Kind::Number { .. } => Column::Numbers(vec![f64::NAN; rows].into()),
            Kind::Bool | Kind::Category(_) => Column::Codes(vec![MISSING; rows]),
            Kind::Dna(positions) => {
                let length = positions.length();
                Column::Sequences { length, bases: vec![Bases::MISSING.0; rows * length] }
            }
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Column::Numbers(numbers) => numbers.len(),
            Column::Codes(codes) => codes.len(),
            Column::Sequences { length, bases } => bases.len() / length,
        }
    }

    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Column::Numbers(numbers) => numbers[row].is_nan(),
            Column::Codes(codes) => codes[row] == MISSING,
            Column::Sequences { length, bases } => bases[row * length] == Bases::MISSING.0,
        }
    }

    fn select(&self, rows: &[usize]) -> Column {
        match self {
            Column::Numbers(numbers) => Column::Numbers(rows.iter().map(|&row| numbers[row]).collect()),
            Column::Codes(codes) => Column::Codes(rows.iter().map(|&row| codes[row]).collect()),
            &Column::Sequences { length, ref bases } => {
                let sequences: Vec<&[u8]> = rows.iter().map(|row| &bases[row * length..][..length]).collect();
                Column::Sequences { length, bases: sequences.concat() }
            }
        }
    }
}

/// One column for each input of a schema, in the schema's order. Clones share their columns.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    columns: Vec<Arc<Column>>,
    rows: usize,
}

impl Table {
    /// # Panics
    /// If a column does not have `rows` rows.
    pub fn new(rows: usize, columns: impl IntoIterator<Item = impl Into<Arc<Column>>>) -> Table {
        let columns: Vec<Arc<Column>> = columns.into_iter().map(Into::into).collect();
        assert!(columns.iter().all(|column| column.rows() == rows), "every column needs {rows} rows");
        Table { columns, rows }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().map(|column| &**column)
    }

    pub fn column(&self, input: InputId) -> &Arc<Column> {
        &self.columns[input.index()]
    }

    /// # Panics
    /// If the table was made for a schema in which this input is not a number.
    pub fn numbers(&self, input: InputId) -> &[f64] {
        let Column::Numbers(numbers) = &**self.column(input) else { panic!("{input:?} is not a number column") };
        numbers
    }

    /// # Panics
    /// If the table was made for a schema in which this input is neither a bool nor a category.
    pub fn codes(&self, input: InputId) -> &[Code] {
        let Column::Codes(codes) = &**self.column(input) else { panic!("{input:?} is not a category column") };
        codes
    }

    /// The length of one sequence, and all of them end to end.
    ///
    /// # Panics
    /// If the table was made for a schema in which this input is not DNA.
    pub fn sequences(&self, input: InputId) -> (usize, &[u8]) {
        let Column::Sequences { length, bases } = &**self.column(input) else {
            panic!("{input:?} is not a DNA column")
        };
        (*length, bases)
    }

    /// A table of these rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Table {
        Table::new(rows.len(), self.columns.iter().map(|column| column.select(rows)))
    }
}

/// Rows whose class is known.
#[derive(Clone, Debug, PartialEq)]
pub struct Examples {
    pub table: Table,
    /// One for each row, never [`MISSING`].
    pub labels: Vec<Code>,
    /// For each row, a key that it shares with the rows of the same patient or client, if it has one.
    pub groups: Option<Vec<Option<NonZeroU64>>>,
}

impl Examples {
    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// Each class's share of the rows, counting half a row more for each so that none is zero.
    pub fn class_shares(&self, classes: usize) -> Vec<f32> {
        let mut counts = vec![0.5; classes];
        self.labels.iter().for_each(|&label| counts[usize::from(label)] += 1.0);
        counts.iter().map(|count| (count / (self.rows() as f64 + 0.5 * classes as f64)) as f32).collect()
    }

    /// These rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Examples {
        Examples {
            table: self.table.select(rows),
            labels: rows.iter().map(|&row| self.labels[row]).collect(),
            groups: self.groups.as_ref().map(|groups| rows.iter().map(|&row| groups[row]).collect()),
        }
    }
}
