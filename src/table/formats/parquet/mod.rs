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
use super::contain::decoding;
use crate::table::arrow::{BatchReader, Outcome, Slice, Store, Visit, stored};
use crate::table::error::{Problem, TableError};
use crate::table::header::Header;
use crate::table::options::ReadOptions;
use crate::table::storage::{Part, Storage};

/// A longer row group is shared out, so that it neither leaves cores idle nor holds all its answers in memory.
const TASK_ROWS: usize = 1 << 20;

struct Files {
    files: Vec<File>,
    groups: Vec<Group>,
}

struct File {
    part: Part,
    footer: ArrowReaderMetadata,
    /// Where this file has each of the table's columns.
    columns: Vec<Source>,
    /// The same columns, as this file declares them.
    declared: Arc<[FieldRef]>,
    first_row: usize,
}

#[derive(Clone)]
enum Source {
    Field(usize),
    /// The value that a folder's name gives to all its rows.
    Partition(Option<String>),
}

struct Group {
    file: usize,
    index: usize,
    first_row: usize,
    rows: usize,
}

pub fn open(storage: &Storage, options: &ReadOptions) -> Result<(Header, BatchReader), TableError> {
    let footer = |part: &Part| footer::read(part).map_err(|error| in_part(part, error));
    let footers: Vec<_> = match &*storage.parts {
        [only] => vec![footer(only)],
        parts => parts.par_iter().map(footer).collect(),
    };
    let (mut files, mut groups, mut rows) = (Vec::new(), Vec::new(), 0);
    let mut fields: Option<Vec<Field>> = None;
    for (part, footer) in storage.parts.iter().zip(footers) {
        let (footer, first_row) = (footer?, rows);
        let own = columns(part, &footer);
        let columns: Vec<Source> = match &fields {
            None => fields
                .insert(own.iter().map(|(field, _)| field.clone()).collect())
                .iter()
                .zip(own)
                .map(|(_, own)| own.1)
                .collect(),
            Some(fields) => align(own, fields).ok_or_else(|| in_part(part, Problem::OtherColumns.into()))?,
        };
        for (index, group) in footer.metadata().row_groups().iter().enumerate() {
            groups.push(Group { file: files.len(), index, first_row: rows, rows: group.num_rows() as usize });
            rows += group.num_rows() as usize;
        }
        let own = footer::declared_fields(part, &footer);
        let declared = columns.iter().map(|source| match source {
            Source::Field(place) => own[*place].clone(),
            Source::Partition(_) => Arc::new(partitions::field(String::new())),
        });
        files.push(File { part: part.clone(), footer, declared: declared.collect(), columns, first_row });
    }
    BatchReader::new(Arc::new(Schema::new(fields.ok_or(Problem::NoParts)?)), Files { files, groups }, options)
}

fn in_part(part: &Part, error: TableError) -> TableError {
    TableError { part: part.name.as_deref().map(str::to_owned), ..error }
}

/// A file's own columns, then those that its folders add.
fn columns(part: &Part, footer: &ArrowReaderMetadata) -> Vec<(Field, Source)> {
    let fields = footer.schema().fields().iter().enumerate();
    let own = fields.map(|(place, field)| (Field::clone(field), Source::Field(place)));
    let added = partitions::of(part.name.as_deref().unwrap_or_default())
        .filter(|(name, _)| footer.schema().index_of(name).is_err())
        .map(|(name, value)| (partitions::field(name), Source::Partition(value)));
    own.chain(added).collect()
}

/// A later file's columns in the order of the first file's. Their types may differ, as that of a column of nulls does.
fn align(own: Vec<(Field, Source)>, fields: &[Field]) -> Option<Vec<Source>> {
    let by_name: HashMap<&String, &(Field, Source)> = own.iter().map(|column| (column.0.name(), column)).collect();
    let is_single = |field: &Field| stored(field.data_type()).is_some();
    let source = |field: &Field| {
        by_name
            .get(field.name())
            .filter(|(own, _)| is_single(own) || !is_single(field))
            .map(|(_, source)| source.clone())
    };
    fields.iter().map(source).collect()
}

impl Store for Files {
    fn groups(&self) -> Vec<usize> {
        self.groups.iter().map(|group| group.rows).collect()
    }

    fn task_rows(&self, _run: usize) -> usize {
        TASK_ROWS
    }

    fn read(&self, group: usize, rows: Range<usize>, run: usize, columns: &[usize], visit: Visit) -> Outcome {
        let group = &self.groups[group];
        let File { part, footer, columns: sources, declared, first_row } = &self.files[group.file];
        let field = |&column: &usize| if let Source::Field(field) = sources[column] { Some(field) } else { None };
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
                    Source::Field(field) => (column, batch.column(fields.partition_point(|own| own < field)).clone()),
                    Source::Partition(value) => (column, partitions::array(value.as_deref(), batch.num_rows())),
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
