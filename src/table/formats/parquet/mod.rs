//! Decodes Parquet files into Arrow arrays: only the columns that are asked for, and each row group by itself.

mod footer;
mod pages;
mod partitions;

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{Field, FieldRef, Schema};
use foldhash::HashMap;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use rayon::prelude::*;

use self::footer::FORMAT;
pub use self::footer::{EXTENSION, EXTENSIONS};
use self::pages::Pages;
use super::arrow::{BatchReader, Slice, SliceVisitor, Store, Visited, stored};
use super::contain::decoding;
use super::storage::{Storage, StoredFile};
use crate::table::error::{Problem, TableError};
use crate::table::options::ReadOptions;
use crate::table::text::header::Header;

/// A longer row group is shared out, so that it neither leaves cores idle nor holds all its answers in memory.
const TASK_ROWS: usize = 1 << 20;

struct Files {
    files: Vec<File>,
    groups: Vec<RowGroup>,
}

struct File {
    part: StoredFile,
    footer: ArrowReaderMetadata,
    /// Where this file has each of the table's columns.
    columns: Vec<ColumnSource>,
    /// The same columns, as this file declares them.
    declared: Arc<[FieldRef]>,
    first_row: usize,
}

#[derive(Clone)]
enum ColumnSource {
    Field(usize),
    /// The value that a folder's name gives to all its rows.
    Partition(Option<String>),
}

struct RowGroup {
    file: usize,
    index: usize,
    first_row: usize,
    rows: usize,
}

pub fn open(storage: &Storage, options: &ReadOptions) -> Result<(Header, BatchReader), TableError> {
    let footer = |part: &StoredFile| footer::read(part).map_err(|error| in_part(part, error));
    let footers: Vec<_> = match &*storage.parts {
        [only] => vec![footer(only)],
        parts => parts.par_iter().map(footer).collect(),
    };
    let (mut files, mut groups, mut rows) = (Vec::new(), Vec::new(), 0);
    let mut fields: Option<Vec<Field>> = None;
    for (part, footer) in storage.parts.iter().zip(footers) {
        let (footer, first_row) = (footer?, rows);
        let (found, sources): (Vec<Field>, Vec<ColumnSource>) = columns(part, &footer).unzip();
        let columns = match &fields {
            None => sources,
            Some(first) => align(&found, &sources, first).ok_or_else(|| in_part(part, Problem::OtherColumns.into()))?,
        };
        fields.get_or_insert(found);
        for (index, group) in footer.metadata().row_groups().iter().enumerate() {
            groups.push(RowGroup { file: files.len(), index, first_row: rows, rows: group.num_rows() as usize });
            rows += group.num_rows() as usize;
        }
        let in_file = footer::declared_fields(part, &footer);
        let declared = columns.iter().map(|source| match source {
            ColumnSource::Field(index) => in_file[*index].clone(),
            ColumnSource::Partition(_) => Arc::new(partitions::field(String::new())),
        });
        files.push(File { part: part.clone(), footer, declared: declared.collect(), columns, first_row });
    }
    BatchReader::new(Arc::new(Schema::new(fields.ok_or(Problem::NoParts)?)), Files { files, groups }, options)
}

fn in_part(part: &StoredFile, error: TableError) -> TableError {
    TableError { part: part.name.as_deref().map(str::to_owned), ..error }
}

/// The columns in a file, then those that its folders add.
fn columns(part: &StoredFile, footer: &ArrowReaderMetadata) -> impl Iterator<Item = (Field, ColumnSource)> {
    let fields = footer.schema().fields().iter().enumerate();
    let added = partitions::of(part.name.as_deref().unwrap_or_default())
        .filter(|(name, _)| footer.schema().index_of(name).is_err())
        .map(|(name, value)| (partitions::field(name), ColumnSource::Partition(value)));
    fields.map(|(index, field)| (Field::clone(field), ColumnSource::Field(index))).chain(added)
}

/// A later file's columns in the order of the first file's. Their types may differ, as that of a column of nulls does.
fn align(found: &[Field], sources: &[ColumnSource], first: &[Field]) -> Option<Vec<ColumnSource>> {
    let by_name: HashMap<&String, usize> = found.iter().map(Field::name).zip(0..).collect();
    let is_single = |field: &Field| stored(field.data_type()).is_some();
    let source = |field: &Field| {
        let index = *by_name.get(field.name())?;
        (is_single(&found[index]) || !is_single(field)).then(|| sources[index].clone())
    };
    first.iter().map(source).collect()
}

impl Store for Files {
    fn groups(&self) -> Vec<usize> {
        self.groups.iter().map(|group| group.rows).collect()
    }

    fn task_rows(&self, _run: usize) -> usize {
        TASK_ROWS
    }

    fn read(&self, group: usize, rows: Range<usize>, run: usize, columns: &[usize], visit: SliceVisitor) -> Visited {
        let group = &self.groups[group];
        let File { part, footer, columns: sources, declared, first_row } = &self.files[group.file];
        let field = |&column: &usize| if let ColumnSource::Field(field) = sources[column] { Some(field) } else { None };
        let mut fields: Vec<usize> = columns.iter().filter_map(field).collect();
        fields.sort_unstable();

        let pages = Pages::of_columns(part).map_err(|error| in_part(part, error.into()))?;
        let mut batches = decoding(FORMAT, || {
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(pages, footer.clone())
                .with_row_groups(vec![group.index])
                .with_projection(ProjectionMask::roots(footer.parquet_schema(), fields.iter().copied()))
                .with_batch_size(run);
            if rows.len() == group.rows { builder } else { builder.with_offset(rows.start).with_limit(rows.len()) }
                .build()
        })
        .map_err(|error| in_part(part, error))?;

        let mut next_row = rows.start;
        while let Some(batch) = decoding(FORMAT, || batches.next().transpose()).map_err(|error| in_part(part, error))? {
            let array = |&column: &usize| -> (usize, ArrayRef) {
                match &sources[column] {
                    ColumnSource::Field(field) => {
                        (column, batch.column(fields.partition_point(|other| other < field)).clone())
                    }
                    ColumnSource::Partition(value) => (column, partitions::array(value.as_deref(), batch.num_rows())),
                }
            };
            let mut slice = Slice::new(columns.iter().map(array), batch.num_rows(), group.first_row + next_row);
            slice.part = part.name.clone().map(|name| (name, *first_row));
            slice.fields = Some(declared.clone());
            next_row += batch.num_rows();
            if next_row > rows.end {
                break;
            }
            visit(slice)?;
        }
        let miscounted = || in_part(part, Problem::damaged(FORMAT, "its counts of rows disagree").into());
        (next_row == rows.end).then_some(()).ok_or_else(miscounted)
    }
}
