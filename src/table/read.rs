//! Reads a table against a schema: whole, or as a stream of batches in bounded memory.

use std::hash::BuildHasher;
use std::num::NonZeroU64;
use std::sync::Arc;

use super::cells::Cells;
use super::chunks::MAX_ROW_BYTES;
use super::columns::{Column, Examples, Table};
use super::convert::Converter;
use super::data::Data;
use super::error::{Problem, Role, TableError};
use super::header::Header;
use super::number::Notation;
use super::options::ReadOptions;
use super::reader::Reader;
use super::skipped::Skipped;
use super::text::means_missing;
use super::vocabulary::Vocabulary;
use super::write::Kept;
use crate::schema::{Code, InputId, Kind, MISSING, Schema};

/// Consecutive rows of a file.
#[derive(Debug)]
pub struct Batch {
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
    let mut whole = Growing::new(schema);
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
    let (mut whole, mut labels, mut groups) = (Growing::new(schema), Vec::new(), Vec::new());
    let append = |examples: Examples| {
        whole.append(&examples.table)?;
        extend(&mut labels, &examples.labels)?;
        extend(&mut groups, &examples.groups.unwrap_or_default())
    };
    let skipped = stream_examples(input, schema, options, |examples| examples, append)?;
    Ok((Examples { table: whole.finish(), labels, groups: options.group.is_some().then_some(groups) }, skipped))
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
    let (plan, reader) = Plan::open(input.into(), schema, options, false)?;
    let work = |rows: &dyn Cells| {
        crate::interrupt::checkpoint();
        let table = Table::new(rows.count(), plan.convert(rows)?);
        let kept = plan
            .kept
            .iter()
            .map(|(column, declared, input)| Kept::new(rows, *column, declared.clone(), *input))
            .collect();
        Ok(work(Batch { table, kept }))
    };
    let skipped = reader.stream(&plan.columns(), most_rows(schema), work, sink)?;
    Ok(Skipped { titles: plan.titles, ..skipped })
}

/// As [`stream_table`], for the rows that have a label.
pub fn stream_examples<'a, T: Send, E: From<TableError> + Send>(
    input: impl Into<Data<'a>>,
    schema: &Schema,
    options: &ReadOptions,
    work: impl Fn(Examples) -> T + Sync,
    mut sink: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<Skipped, E> {
    let (plan, reader) = Plan::open(input.into(), schema, options, true)?;
    let work = |rows: &dyn Cells| {
        let mut columns = plan.convert(rows)?;
        let Some(Column::Codes(labels)) = columns.pop() else { unreachable!("an output is a bool or a category") };
        let groups =
            plan.group.map(|column| (0..rows.count()).map(|row| group_key(&rows.content(row, column))).collect());
        let examples = labelled(Examples { table: Table::new(rows.count(), columns), labels, groups });
        Ok((rows.count() - examples.rows(), (examples.rows() > 0).then(|| work(examples))))
    };
    let mut unlabelled = 0;
    let skipped = reader.stream(&plan.columns(), most_rows(schema), work, |(left_out, result)| {
        unlabelled += left_out;
        result.map_or(Ok(()), &mut sink)
    })?;
    Ok(Skipped { titles: plan.titles, unlabelled, ..skipped })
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

impl ReadOptions {
    pub(super) fn label_name<'a>(&'a self, schema: &'a Schema) -> &'a str {
        self.label.as_deref().unwrap_or(&schema.output.name)
    }
}

/// How many rows a batch may have. A missing sequence takes one byte in the file, but its full length in a column.
pub(super) fn most_rows(schema: &Schema) -> usize {
    let lengths =
        schema.inputs.iter().map(|field| if let Kind::Dna(positions) = field.kind { positions.length() } else { 0 });
    (MAX_ROW_BYTES / lengths.sum::<usize>().max(1)).max(1)
}

/// The places in the file of the columns that are numbers.
pub(super) fn number_columns(converters: &[Converter]) -> Vec<usize> {
    let numbers = converters.iter().filter(|converter| matches!(converter.field.kind, Kind::Number { .. }));
    numbers.map(|converter| converter.column).collect()
}

/// How one file's cells become one schema's columns.
struct Plan<'a> {
    /// The inputs, then the label if it is read.
    converters: Vec<Converter<'a>>,
    kept: Vec<(usize, Option<Arc<Vocabulary>>, Option<InputId>)>,
    group: Option<usize>,
    titles: usize,
    notation: Notation,
}

impl<'a> Plan<'a> {
    fn open<'d>(
        input: Data<'d>,
        schema: &'a Schema,
        options: &ReadOptions,
        with_label: bool,
    ) -> Result<(Plan<'a>, Reader<'d>), TableError> {
        let label = options.label_name(schema);
        let mut wanted: Vec<&str> = schema.inputs.iter().map(|field| &*field.name).collect();
        wanted.extend(with_label.then_some(label));
        let (header, mut reader) = input.open(&wanted, Some(schema), options)?;
        let bind = |name: &str, role| bind(&header, &reader, name, role, || header.unclaimed(&wanted));

        let mut converters = Vec::with_capacity(wanted.len());
        for field in &schema.inputs {
            converters.push(Converter::new(field, bind(&field.name, Role::Input)?));
        }
        if with_label {
            converters.push(Converter::new(&schema.output, bind(label, Role::Label)?));
        }
        header.check_names_differ()?;
        check_columns_differ(&header, &converters, schema)?;

        let mut kept = Vec::new();
        for name in &options.keep {
            let column = bind(name, Role::Kept)?;
            let read_by = converters.iter().position(|converter| converter.column == column);
            let declared = match read_by {
                Some(place) => Some(converters[place].vocabulary.clone()),
                None => (header.column(label).ok() == Some(Some(column)))
                    .then(|| Arc::new(Vocabulary::new(&schema.output.kind))),
            };
            kept.push((column, declared, read_by.map(|place| InputId(place as u32))));
        }
        let group = options.group.as_ref().map(|name| bind(name, Role::Kept)).transpose()?;
        let notation = reader.notation(&number_columns(&converters), options)?;
        Ok((Plan { converters, kept, group, titles: header.line.map_or(0, |line| line - 1), notation }, reader))
    }

    /// The places of all the columns that are read.
    fn columns(&self) -> Vec<usize> {
        let converted = self.converters.iter().map(|converter| converter.column);
        converted.chain(self.kept.iter().map(|&(column, ..)| column)).chain(self.group).collect()
    }

    fn convert(&self, rows: &dyn Cells) -> Result<Vec<Column>, TableError> {
        let (columns, bad): (Vec<_>, Vec<_>) =
            self.converters.iter().map(|converter| converter.convert(rows, self.notation)).unzip();
        let bad_cells =
            self.converters.iter().zip(bad).filter_map(|(converter, bad)| Some((bad.first_row?, converter)));
        match bad_cells.min_by_key(|(row, converter)| (*row, converter.column)) {
            Some((row, converter)) => Err(converter.error(rows, row, self.notation)),
            None => Ok(columns),
        }
    }
}

/// The place of the column that a name means. If there is none, the error offers the nearest of `suggestions`.
pub(super) fn bind<'h>(
    header: &Header,
    reader: &Reader,
    name: &str,
    role: Role,
    suggestions: impl FnOnce() -> Vec<&'h str>,
) -> Result<usize, TableError> {
    let column = header.column(name)?.ok_or_else(|| header.absent(name, role, &suggestions()))?;
    match reader.unreadable_type(column) {
        Some(found) => Err(Problem::ColumnType { column: header.names[column].clone(), found }.into()),
        None => Ok(column),
    }
}

/// Refuses a column that two declarations read. Were one of them the label, a model would be handed its answer.
pub(super) fn check_columns_differ(
    header: &Header,
    converters: &[Converter],
    schema: &Schema,
) -> Result<(), TableError> {
    let mut readers = vec![None; header.names.len()];
    for Converter { field, column, .. } in converters {
        if let Some(earlier) = readers[*column].replace(&field.name) {
            let column = header.names[*column].clone();
            return Err(header.error(if std::ptr::eq(*field, &schema.output) {
                Problem::LabelIsInput { column }
            } else {
                Problem::SharedColumn { column, inputs: [earlier.clone(), field.name.clone()] }
            }));
        }
    }
    Ok(())
}

/// A small file may hold more rows than memory does, which is an error and no reason to abort.
fn extend<T: Copy>(all: &mut Vec<T>, more: &[T]) -> Result<(), TableError> {
    all.try_reserve(more.len()).map_err(|_| Problem::OutOfMemory)?;
    all.extend_from_slice(more);
    Ok(())
}

/// A table to which batches are added.
struct Growing<'a> {
    schema: &'a Schema,
    /// For each input, the one of these that its kind uses.
    columns: Vec<(Vec<f64>, Vec<Code>, Vec<u8>)>,
    rows: usize,
}

impl Growing<'_> {
    fn new(schema: &Schema) -> Growing<'_> {
        Growing { schema, columns: vec![Default::default(); schema.inputs.len()], rows: 0 }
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
        Table::new(self.rows, columns)
    }
}
