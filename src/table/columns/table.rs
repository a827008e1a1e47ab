//! Typed columns in memory.

use std::num::NonZeroU64;
use std::sync::Arc;

use arrow_buffer::ScalarBuffer;

use super::texts::Texts;
use super::windows::Windows;
use crate::table::error::SchemaMismatch;
use crate::theory::schema::{Bases, Code, Field, InputId, Kind, MISSING, Schema, is_day_number};

/// The values of one input, for each row.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Finite numbers or [day numbers](crate::theory::schema::day_number), with NaN where one is missing. Make it from a
    /// `Vec`, or share an Arrow array's.
    Numbers(ScalarBuffer<f64>),
    /// A bool or a category.
    Codes(Vec<Code>),
    /// Text.
    Texts(Texts),
    /// Sequences end to end, each position holding the bits of a [`Bases`].
    Sequences {
        /// How many bases each sequence has.
        length: usize,
        /// `length` bytes for each row.
        bases: Vec<u8>,
    },
}

impl Column {
    /// A column of this kind in which every value is missing.
    pub fn missing(kind: &Kind, rows: usize) -> Column {
        match kind {
            Kind::Number { .. } | Kind::Date { .. } => Column::Numbers(vec![f64::NAN; rows].into()),
            Kind::Text => Column::Texts(std::iter::repeat_n("", rows).collect()),
            Kind::Bool | Kind::Category(_) => Column::Codes(vec![MISSING; rows]),
            Kind::Dna(positions) => {
                let length = positions.length();
                Column::Sequences { length, bases: vec![Bases::MISSING.0; rows * length] }
            }
        }
    }

    /// How many values it has.
    pub fn rows(&self) -> usize {
        match self {
            Column::Numbers(numbers) => numbers.len(),
            Column::Codes(codes) => codes.len(),
            Column::Texts(texts) => texts.rows(),
            Column::Sequences { length, bases } => bases.len().checked_div(*length).unwrap_or(0),
        }
    }

    /// Whether this row has no value.
    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Column::Numbers(numbers) => numbers[row].is_nan(),
            Column::Codes(codes) => codes[row] == MISSING,
            Column::Texts(texts) => texts.bytes(row).is_empty(),
            Column::Sequences { length, bases } => bases[row * length] == Bases::MISSING.0,
        }
    }

    /// Whether it has `rows` values, all of which an input of this kind can have.
    fn fits(&self, kind: &Kind, rows: usize) -> bool {
        let are_below = |count: usize| match self {
            Column::Codes(codes) => codes.iter().all(|&code| usize::from(code) < count || code == MISSING),
            Column::Numbers(_) | Column::Sequences { .. } | Column::Texts(_) => false,
        };
        let is_sequence = |bases: &[u8]| {
            bases.iter().all(|base| (1..=Bases::ANY.0).contains(base)) || bases.iter().all(|&it| it == Bases::MISSING.0)
        };
        let has_valid_values = match kind {
            Kind::Number { .. } => matches!(self, Column::Numbers(all) if !all.iter().any(|it| it.is_infinite())),
            Kind::Date { .. } => {
                matches!(self, Column::Numbers(all) if all.iter().all(|&it| it.is_nan() || is_day_number(it)))
            }
            Kind::Text => matches!(self, Column::Texts(_)),
            Kind::Bool => are_below(2),
            Kind::Category(category) => are_below(category.values.len() + usize::from(category.open)),
            Kind::Dna(positions) => matches!(self, Column::Sequences { length, bases }
                if *length == positions.length() && bases.len() % length == 0 && bases.chunks(*length).all(is_sequence)),
        };
        has_valid_values && self.rows() == rows
    }

    /// The same column, in which the numbers that stand for no value in this kind are missing.
    pub(super) fn without_missing_codes(self: &Arc<Column>, kind: &Kind) -> Arc<Column> {
        let (Column::Numbers(numbers), codes @ [_, ..]) = (&**self, kind.missing_codes()) else { return self.clone() };
        Column::Numbers(numbers.iter().map(|number| if codes.contains(number) { f64::NAN } else { *number }).collect())
            .into()
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Column {
        match self {
            Column::Numbers(numbers) => Column::Numbers(rows.iter().map(|&row| numbers[row]).collect()),
            Column::Codes(codes) => Column::Codes(rows.iter().map(|&row| codes[row]).collect()),
            Column::Texts(texts) => Column::Texts(rows.iter().map(|&row| texts.get(row)).collect()),
            &Column::Sequences { length, ref bases } => {
                let sequences: Vec<&[u8]> = rows.iter().map(|row| &bases[row * length..][..length]).collect();
                Column::Sequences { length, bases: sequences.concat() }
            }
        }
    }
}

/// A schema, and a column for each of its inputs. Clones share their columns.
#[derive(Clone, Debug)]
pub struct Table {
    schema: Arc<Schema>,
    columns: Vec<Arc<Column>>,
    /// In place of the column of its one input.
    windows: Option<Windows>,
    rows: usize,
}

impl PartialEq for Table {
    fn eq(&self, other: &Table) -> bool {
        self.has_inputs_of(&other.schema) && self.rows == other.rows && self.shared_columns() == other.shared_columns()
    }
}

pub(super) fn is_same_field(left: &Field, right: &Field) -> bool {
    left.name == right.name && left.kind == right.kind && left.missing == right.missing
}

impl Table {
    /// Fails unless there is a column for each input, in the schema's order, with `rows` values of the input's type.
    pub fn new(
        schema: &Schema,
        rows: usize,
        columns: impl IntoIterator<Item = impl Into<Arc<Column>>>,
    ) -> Result<Table, SchemaMismatch> {
        let mut table = Table::unchecked(schema.clone().into(), rows, columns);
        if table.columns.len() != schema.inputs.len() {
            return Err(SchemaMismatch::ColumnCount(schema.inputs.len()));
        }
        for (column, Field { name, kind, .. }) in table.columns.iter_mut().zip(&schema.inputs) {
            if !column.fits(kind, rows) {
                return Err(SchemaMismatch::Values(name.clone()));
            }
            *column = column.without_missing_codes(kind);
        }
        Ok(table)
    }

    /// For columns that were made to fit.
    pub(crate) fn unchecked(
        schema: Arc<Schema>,
        rows: usize,
        columns: impl IntoIterator<Item = impl Into<Arc<Column>>>,
    ) -> Table {
        Table { schema, rows, columns: columns.into_iter().map(Into::into).collect(), windows: None }
    }

    /// For a schema whose one input is DNA of the windows' length.
    pub(crate) fn of_windows(schema: Arc<Schema>, windows: Windows) -> Table {
        Table { schema, rows: windows.rows, columns: Vec::new(), windows: Some(windows) }
    }

    pub(crate) fn windows(&self) -> Option<&Windows> {
        self.windows.as_ref()
    }

    fn shared_columns(&self) -> &[Arc<Column>] {
        self.windows.as_ref().map_or(&self.columns, |windows| std::slice::from_ref(windows.column()))
    }

    /// A table without rows.
    pub(crate) fn empty(schema: &Schema) -> Table {
        Table::unchecked(schema.clone().into(), 0, schema.inputs.iter().map(|field| Column::missing(&field.kind, 0)))
    }

    /// The names and types of its columns, and the classes of any labels that go with it.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub(super) fn has_inputs_of(&self, schema: &Schema) -> bool {
        let (left, right) = (&self.schema.inputs, &schema.inputs);
        std::ptr::eq(left, right)
            || (left.len() == right.len() && left.iter().zip(right).all(|(a, b)| is_same_field(a, b)))
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in the schema's order.
    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.shared_columns().iter().map(|column| &**column)
    }

    /// The column of one of its own schema's inputs.
    pub fn column(&self, input: InputId) -> &Arc<Column> {
        &self.shared_columns()[input.index()]
    }

    /// The values of an input that is a number or a date. Any other panics.
    pub fn numbers(&self, input: InputId) -> &[f64] {
        let Column::Numbers(numbers) = &**self.column(input) else { panic!("{input:?} is not a number column") };
        numbers
    }

    /// The values of an input that is a bool or a category. Any other panics.
    pub fn codes(&self, input: InputId) -> &[Code] {
        let Column::Codes(codes) = &**self.column(input) else { panic!("{input:?} is not a category column") };
        codes
    }

    /// The values of an input that is text. Any other panics.
    pub fn texts(&self, input: InputId) -> &Texts {
        let Column::Texts(texts) = &**self.column(input) else { panic!("{input:?} is not a text column") };
        texts
    }

    /// The length of one sequence of an input that is DNA, and all of them end to end. Any other panics.
    pub fn sequences(&self, input: InputId) -> (usize, &[u8]) {
        let Column::Sequences { length, bases } = &**self.column(input) else {
            panic!("{input:?} is not a DNA column")
        };
        (*length, bases)
    }

    /// The same table with another column for one input, which must fit it.
    pub(crate) fn with_column(&self, input: InputId, column: Column) -> Table {
        let mut table = Table::unchecked(self.schema.clone(), self.rows, self.shared_columns().to_vec());
        table.columns[input.index()] = column.into();
        table
    }

    /// A table of these rows, in this order. Like an index into a slice, a row that it does not have panics.
    pub fn select(&self, rows: &[usize]) -> Table {
        let schema = self.schema.clone();
        match (&self.windows, rows) {
            (Some(windows), &[first, ..]) if rows.iter().copied().eq(first..self.rows.min(first + rows.len())) => {
                Table::of_windows(schema, windows.slice(first, rows.len()))
            }
            (Some(windows), _) => Table::unchecked(schema, rows.len(), [windows.select(rows.iter().copied())]),
            (None, _) => Table::unchecked(schema, rows.len(), self.columns.iter().map(|column| column.select(rows))),
        }
    }
}

/// Rows whose class is known.
#[derive(Clone, Debug, PartialEq)]
pub struct Examples {
    /// Their inputs.
    pub table: Table,
    /// For each row, the code of one of the classes of the table's schema.
    pub labels: Vec<Code>,
    /// For each row, a key that it shares with the rows of the same patient or client, if it has one.
    pub groups: Option<Vec<Option<NonZeroU64>>>,
    /// For each row, how much it counts: a finite number above 0. Without these each counts as 1.
    pub weights: Option<Vec<f64>>,
}

impl Examples {
    /// Fails unless there is a label for each row, and each is the code of a class.
    pub fn new(table: Table, labels: Vec<Code>) -> Result<Examples, SchemaMismatch> {
        let examples = Examples { table, labels, groups: None, weights: None };
        examples.check().map(|()| examples)
    }

    pub(super) fn check(&self) -> Result<(), SchemaMismatch> {
        let (rows, classes) = (self.table.rows, self.table.schema.class_count());
        let has_groups_and_weights = self.groups.as_ref().is_none_or(|groups| groups.len() == rows)
            && self
                .weights
                .as_ref()
                .is_none_or(|weights| weights.len() == rows && weights.iter().all(|&it| it > 0.0 && it.is_finite()));
        let has_labels =
            self.rows() == rows && self.labels.iter().max().is_none_or(|&most| usize::from(most) < classes);
        (has_labels && has_groups_and_weights).then_some(()).ok_or(SchemaMismatch::Labels(classes))
    }

    /// How many rows there are.
    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// How much a row counts.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// How many rows each class has, by weight.
    pub fn class_rows(&self, classes: usize) -> Vec<f64> {
        let mut rows = vec![0.0; classes];
        self.labels.iter().enumerate().for_each(|(row, &label)| rows[usize::from(label)] += self.weight(row));
        rows
    }

    /// Each class's share of the rows, counting half a row more for each so that none is zero.
    pub(crate) fn class_shares(&self, classes: usize) -> Vec<f32> {
        let (counts, mean) = (self.class_rows(classes), self.mean_weight());
        counts.iter().map(|count| ((count / mean + 0.5) / (self.rows() as f64 + 0.5 * classes as f64)) as f32).collect()
    }

    /// Learners divide the weights by this, so that only their ratios matter.
    pub(crate) fn mean_weight(&self) -> f64 {
        self.weights
            .as_ref()
            .filter(|weights| !weights.is_empty())
            .map_or(1.0, |weights| weights.iter().sum::<f64>() / weights.len() as f64)
    }

    /// These rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Examples {
        Examples {
            table: self.table.select(rows),
            labels: rows.iter().map(|&row| self.labels[row]).collect(),
            weights: self.weights.as_ref().map(|weights| rows.iter().map(|&row| weights[row]).collect()),
            groups: self.groups.as_ref().map(|groups| rows.iter().map(|&row| groups[row]).collect()),
        }
    }
}

#[cfg(test)]
impl Table {
    pub(crate) fn of_numbers(numbers: Vec<f64>) -> Table {
        let theory = crate::theory::Theory::parse("test.rules", "input x: number. output y: bool.").unwrap();
        Table::new(theory.schema(), numbers.len(), [Column::Numbers(numbers.into())]).unwrap()
    }
}
