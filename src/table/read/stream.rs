//! Reads a table against a schema: whole, or as a stream of batches in bounded memory.

use std::hash::BuildHasher;
use std::num::NonZeroU64;
use std::sync::Arc;

use super::data::Data;
use super::kept::Kept;
use super::plan::ReadPlan;
use crate::table::cells::matching::means_missing;
use crate::table::cells::untyped::Cells;
use crate::table::columns::table::{Column, Examples, Table};
use crate::table::error::{Problem, TableError};
use crate::table::options::ReadOptions;
use crate::table::text::skipped::Skipped;
use crate::theory::schema::{Code, InputId, Kind, MISSING, Schema};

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
    let (mut whole, mut labels, mut groups) = (TableBuilder::new(schema), Vec::new(), Vec::new());
    let append = |examples: Examples| {
        whole.append(&examples.table)?;
        extend(&mut labels, &examples.labels)?;
        extend(&mut groups, &examples.groups.unwrap_or_default())
    };
    let skipped = stream_examples(input, schema, options, |examples| examples, append)?;
    Ok((
        Examples { table: whole.finish(), labels, groups: options.group.is_some().then_some(groups), weights: None },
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
    let (plan, reader) = ReadPlan::open(input.into(), schema, options, true, |_, error| Err(error))?;
    let shared = Arc::new(schema.clone());
    let work = |rows: &dyn Cells| {
        let mut columns = plan.convert(rows)?;
        let Some(Column::Codes(labels)) = columns.pop() else { unreachable!("an output is a bool or a category") };
        let groups =
            plan.group.map(|column| (0..rows.count()).map(|row| group_key(&rows.content(row, column))).collect());
        let examples = labelled(Examples {
            table: Table::unchecked(shared.clone(), rows.count(), columns),
            labels,
            groups,
            weights: None,
        });
        Ok((rows.count() - examples.rows(), (examples.rows() > 0).then(|| work(examples))))
    };
    let mut unlabelled = 0;
    let skipped = plan.stream(reader, work, |(left_out, result)| {
        unlabelled += left_out;
        result.map_or(Ok(()), &mut sink)
    })?;
    Ok(Skipped { unlabelled, ..skipped })
}

/// A hash of a cell, in any letter case. Should two collide, their groups merely share a fold.
fn group_key(cell: &[u8]) -> Option<NonZeroU64> {
    let hash = foldhash::quality::FixedState::default().hash_one(cell.to_ascii_lowercase());
    NonZeroU64::new(hash).filter(|_| !means_missing(cell))
}

fn labelled(all: Examples) -> Examples {
    if !all.labels.contains(&MISSING) {
        return all;
    }
    all.select(&(0..all.rows()).filter(|&row| all.labels[row] != MISSING).collect::<Vec<_>>())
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
    /// For each input, the one of these that its kind uses.
    columns: Vec<(Vec<f64>, Vec<Code>, Vec<u8>)>,
    rows: usize,
}

impl TableBuilder<'_> {
    fn new(schema: &Schema) -> TableBuilder<'_> {
        TableBuilder { schema, columns: vec![Default::default(); schema.inputs.len()], rows: 0 }
    }

    fn append(&mut self, table: &Table) -> Result<(), TableError> {
        self.rows += table.rows();
        for ((numbers, codes, bases), input) in self.columns.iter_mut().zip((0..).map(InputId)) {
            match &**table.column(input) {
                Column::Numbers(more) => extend(numbers, more)?,
                Column::Codes(more) => extend(codes, more)?,
                Column::Sequences { bases: more, .. } => extend(bases, more)?,
            }
        }
        Ok(())
    }

    fn finish(self) -> Table {
        let columns = self.schema.inputs.iter().zip(self.columns);
        let columns = columns.map(|(field, (numbers, codes, bases))| match field.kind {
            Kind::Number { .. } => Column::Numbers(numbers.into()),
            Kind::Bool | Kind::Category(_) => Column::Codes(codes),
            Kind::Dna(positions) => Column::Sequences { length: positions.length(), bases },
        });
        Table::unchecked(self.schema.clone().into(), self.rows, columns)
    }
}
