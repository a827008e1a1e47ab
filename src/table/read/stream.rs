//! Reads a table against a schema: whole, or as a stream of batches in bounded memory.

use std::hash::BuildHasher;
use std::num::NonZeroU64;
use std::sync::Arc;

use super::data::Data;
use super::kept::Kept;
use super::labelled::Labelled;
use super::plan::ReadPlan;
use crate::table::cells::matching::{fold_value, means_missing};
use crate::table::cells::untyped::Cells;
use crate::table::columns::table::{Column, Examples, Table};
use crate::table::columns::texts::Texts;
use crate::table::error::{Problem, TableError};
use crate::table::options::ReadOptions;
use crate::table::text::skipped::Skipped;
use crate::theory::schema::{Code, InputId, Kind, Schema};

/// Consecutive rows of a file.
#[derive(Debug)]
pub struct Batch {
    /// Their inputs.
    pub table: Table,
    /// One for each of [`ReadOptions::keep`].
    pub kept: Vec<Kept>,
}

/// Reads the inputs. The file needs no label column.
pub fn read_table<'a>(
    input: impl Into<Data<'a>>,
    schema: &Schema,
    options: &ReadOptions,
) -> Result<(Table, Skipped), TableError> {
    let mut whole = TableBuilder::new(schema);
    let append = |table| whole.append(&table);
    let skipped = stream_table(input, schema, options, |batch| batch.table, append)?;
    Ok((whole.finish(), skipped))
}

/// Reads the inputs and labels of the rows that have a label.
pub fn read_examples<'a>(
    input: impl Into<Data<'a>>,
    schema: &Schema,
    options: &ReadOptions,
) -> Result<(Examples, Skipped), TableError> {
    read_labelled(input, schema, options).map(|(labelled, skipped)| (labelled.examples, skipped))
}

/// The same, with their times, their groups and their places in the table.
pub fn read_labelled<'a>(
    input: impl Into<Data<'a>>,
    schema: &Schema,
    options: &ReadOptions,
) -> Result<(Labelled, Skipped), TableError> {
    let (mut whole, mut labels, mut groups, mut weights) =
        (TableBuilder::new(schema), Vec::new(), Vec::new(), Vec::new());
    let (mut times, mut by, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    let append = |batch: Labelled| {
        let rows_before = labels.len() + left_out.len();
        left_out.extend(batch.left_out.iter().map(|row| rows_before + row));
        by.extend(batch.by);
        whole.append(&batch.examples.table)?;
        extend(&mut labels, &batch.examples.labels)?;
        extend(&mut times, &batch.times)?;
        extend(&mut weights, &batch.examples.weights.unwrap_or_default())?;
        extend(&mut groups, &batch.examples.groups.unwrap_or_default())
    };
    let skipped = stream_labelled(input, schema, options, |batch| batch, append)?;
    let (groups, weights) = (options.group.is_some().then_some(groups), options.weight.is_some().then_some(weights));
    Ok((
        Labelled { examples: Examples { table: whole.finish(), labels, groups, weights }, times, by, left_out },
        skipped,
    ))
}

/// Runs `work` on batches of rows on all cores, and gives `sink` the results in the file's order.
/// No batch is empty. The error returned is the first in the file's order.
pub fn stream_table<'a, T: Send, E: From<TableError> + Send>(
    input: impl Into<Data<'a>>,
    schema: &Schema,
    options: &ReadOptions,
    work: impl Fn(Batch) -> T + Sync,
    sink: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<Skipped, E> {
    let (plan, reader) = ReadPlan::open(input.into(), schema, options, false, |_, error| Err(error))?;
    let shared = Arc::new(schema.clone());
    let work = |rows: &dyn Cells| {
        crate::interrupt::checkpoint();
        let table = Table::unchecked(shared.clone(), rows.count(), plan.convert(rows)?);
        Ok(work(Batch { table, kept: plan.kept(rows) }))
    };
    plan.stream(reader, work, sink)
}

/// As [`stream_table`], for the rows that have a label.
pub fn stream_examples<'a, T: Send, E: From<TableError> + Send>(
    input: impl Into<Data<'a>>,
    schema: &Schema,
    options: &ReadOptions,
    work: impl Fn(Examples) -> T + Sync,
    mut sink: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<Skipped, E> {
    let work = |batch: Labelled| (batch.examples.rows() > 0).then(|| work(batch.examples));
    stream_labelled(input, schema, options, work, |result| result.map_or(Ok(()), &mut sink))
}

/// As [`stream_examples`], with what else is known of the rows. A batch is empty if all its rows are left out.
pub fn stream_labelled<'a, T: Send, E: From<TableError> + Send>(
    input: impl Into<Data<'a>>,
    schema: &Schema,
    options: &ReadOptions,
    work: impl Fn(Labelled) -> T + Sync,
    mut sink: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<Skipped, E> {
    let (plan, reader) = ReadPlan::open(input.into(), schema, options, true, |_, error| Err(error))?;
    let shared = Arc::new(schema.clone());
    let work = |rows: &dyn Cells| {
        let mut columns = plan.convert(rows)?;
        let Some(Column::Codes(labels)) = columns.pop() else { unreachable!("an output is a bool or a category") };
        let groups =
            plan.group.map(|column| (0..rows.count()).map(|row| group_key(&rows.content(row, column))).collect());
        let table = Table::unchecked(shared.clone(), rows.count(), columns);
        let all = Examples { table, labels, groups, weights: None };
        let (batch, weightless) = plan.design.read(rows, all, &plan.converters, plan.notation)?;
        Ok((batch.left_out.len() - weightless, weightless, work(batch)))
    };
    let (mut unlabelled, mut weightless) = (0, 0);
    let skipped = plan.stream(reader, work, |(without_label, without_weight, result)| {
        unlabelled += without_label;
        weightless += without_weight;
        sink(result)
    })?;
    Ok(Skipped { unlabelled, weightless, ..skipped })
}

/// A hash of a cell, whatever the case of its letters. Should two collide, their groups merely share a fold.
fn group_key(cell: &[u8]) -> Option<NonZeroU64> {
    let folded = str::from_utf8(cell).map_or_else(|_| cell.to_ascii_lowercase(), |text| fold_value(text).into_bytes());
    let hash = foldhash::quality::FixedState::default().hash_one(folded);
    NonZeroU64::new(hash).filter(|_| !means_missing(cell))
}

/// A small file may hold more rows than memory does, which is an error and no reason to abort.
fn extend<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Result<(), TableError> {
    all.try_reserve(more.len()).map_err(|_| Problem::OutOfMemory)?;
    all.extend_from_slice(more);
    Ok(())
}

/// A table to which batches are added.
struct TableBuilder<'a> {
    schema: &'a Schema,
    columns: Vec<Buffers>,
    rows: usize,
}

/// An input uses the one of these that suits its kind.
type Buffers = (Vec<f64>, Vec<Code>, Vec<u8>, Texts);

impl TableBuilder<'_> {
    fn new(schema: &Schema) -> TableBuilder<'_> {
        TableBuilder { schema, columns: vec![Default::default(); schema.inputs.len()], rows: 0 }
    }

    fn append(&mut self, table: &Table) -> Result<(), TableError> {
        self.rows += table.rows();
        for ((numbers, codes, bases, texts), input) in self.columns.iter_mut().zip((0..).map(InputId)) {
            match &**table.column(input) {
                Column::Numbers(more) => extend(numbers, more)?,
                Column::Codes(more) => extend(codes, more)?,
                Column::Texts(more) => texts.append(more).ok_or(Problem::OutOfMemory)?,
                Column::Sequences { bases: more, .. } => extend(bases, more)?,
            }
        }
        Ok(())
    }

    fn finish(self) -> Table {
        let columns = self.schema.inputs.iter().zip(self.columns);
        let columns = columns.map(|(field, (numbers, codes, bases, texts))| match field.kind {
            Kind::Number { .. } | Kind::Date { .. } => Column::Numbers(numbers.into()),
            Kind::Text => Column::Texts(texts),
            Kind::Bool | Kind::Category(_) => Column::Codes(codes),
            Kind::Dna(positions) => Column::Sequences { length: positions.length(), bases },
        });
        Table::unchecked(self.schema.clone().into(), self.rows, columns)
    }
}
