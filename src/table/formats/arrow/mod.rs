//! Reads Arrow record batches, whether they are in memory or are decoded from a file as they are needed.

mod codes;
mod content;
mod dates;
mod numbers;
mod slice;

use std::ops::Range;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;

pub use content::content;
#[cfg(feature = "parquet")]
pub use content::stored;
pub use slice::Slice;

use crate::table::cells::untyped::{Cells, Stored};
use crate::table::error::{Problem, TableError};
use crate::table::options::ReadOptions;
use crate::table::pipeline;
use crate::table::text::header::Header;

/// How many cells are converted at a time: few enough to be still in a core's cache when they are answered.
const CELLS_IN_CACHE: usize = 48 << 10;

/// The rows that the decimal mark of numbers in text is found from.
const SAMPLE_ROWS: usize = 2048;

/// Where the rows are kept: in groups, any part of which can be read without the others.
pub trait Store: Send + Sync {
    /// Each group's number of rows.
    fn groups(&self) -> Vec<usize>;

    /// The most rows that one task should read, if they are handed over `run` at a time.
    fn task_rows(&self, run: usize) -> usize;

    /// Gives `visit` these rows of a group, `run` at a time, with `columns` present. Those are in rising order.
    fn read(&self, group: usize, rows: Range<usize>, run: usize, columns: &[usize], visit: SliceVisitor) -> Visited;
}

pub type Visited = Result<(), TableError>;
pub type SliceVisitor<'a> = &'a mut dyn FnMut(Slice) -> Visited;

pub struct BatchReader {
    fields: SchemaRef,
    store: Box<dyn Store>,
}

impl BatchReader {
    pub fn new(
        fields: SchemaRef,
        store: impl Store + 'static,
        options: &ReadOptions,
    ) -> Result<(Header, BatchReader), TableError> {
        let stored: Vec<String> = fields.fields().iter().map(|field| field.name().clone()).collect();
        let names = options.columns.as_ref().unwrap_or(&stored);
        if names.len() != stored.len() {
            return Err(Problem::ColumnCount { given: names.len(), found: stored.len() }.into());
        }
        Ok((Header::of_names(names), BatchReader { fields, store: Box::new(store) }))
    }

    pub fn in_memory(
        fields: SchemaRef,
        batches: Vec<RecordBatch>,
        options: &ReadOptions,
    ) -> Result<(Header, BatchReader), TableError> {
        let mut first_rows = vec![0];
        for batch in &batches {
            let types = batch.columns().iter().map(|array| array.data_type());
            if !types.eq(fields.fields().iter().map(|field| field.data_type())) {
                return Err(Problem::OtherColumns.into());
            }
            first_rows.push(first_rows[first_rows.len() - 1] + batch.num_rows());
        }
        BatchReader::new(fields, InMemory { batches, first_rows }, options)
    }

    pub fn width(&self) -> usize {
        self.fields.fields().len()
    }

    pub fn unreadable_type(&self, column: usize) -> Option<String> {
        let data_type = self.fields.field(column).data_type();
        content::stored(data_type).is_none().then(|| data_type.to_string())
    }

    pub fn is_text(&self, column: usize) -> bool {
        content::stored(self.fields.field(column).data_type()) == Some(Stored::Text)
    }

    pub fn sample(&self, columns: &[usize]) -> Result<Slice, TableError> {
        let mut sample = Slice::empty(&self.fields);
        if let Some((group, rows)) = self.store.groups().into_iter().enumerate().find(|&(_, rows)| rows > 0) {
            self.store.read(group, 0..rows.min(SAMPLE_ROWS), SAMPLE_ROWS, &rising(columns), &mut |slice| {
                sample = slice;
                Ok(())
            })?;
        }
        Ok(sample)
    }

    pub fn stream<T: Send, E: From<TableError> + Send>(
        self,
        columns: &[usize],
        most_rows: usize,
        work: impl Fn(&dyn Cells) -> Result<T, TableError> + Sync,
        mut sink: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let columns = rising(columns);
        let run = (CELLS_IN_CACHE / columns.len().max(1)).next_multiple_of(1024).clamp(1024, 1 << 14).min(most_rows);
        let (groups, step) = (self.store.groups(), self.store.task_rows(run));
        let mut tasks = groups.iter().enumerate().flat_map(|(group, &rows)| {
            (0..rows).step_by(step).map(move |start| (group, start..rows.min(start.saturating_add(step))))
        });
        let work = |(group, rows): &mut (usize, Range<usize>)| {
            let mut results = Vec::new();
            let ending = self.store.read(*group, rows.clone(), run, &columns, &mut |slice| {
                results.push(work(&slice)?);
                Ok(())
            });
            Ok::<_, E>((results, ending))
        };
        let mut sink = |(results, ending): (Vec<T>, Visited)| {
            results.into_iter().try_for_each(&mut sink)?;
            ending.map_err(E::from)
        };
        // Starting threads would take longer than reading a small table.
        if groups.iter().fold(0, |all: usize, &rows| all.saturating_add(rows)) <= run {
            return tasks.try_for_each(|mut task| sink(work(&mut task)?));
        }
        pipeline::run(|task| Ok(tasks.next().map(|next| *task = next).is_some()), work, sink)
    }
}

fn rising(columns: &[usize]) -> Vec<usize> {
    let mut columns = columns.to_vec();
    columns.sort_unstable();
    columns.dedup();
    columns
}

struct InMemory {
    batches: Vec<RecordBatch>,
    first_rows: Vec<usize>,
}

impl Store for InMemory {
    fn groups(&self) -> Vec<usize> {
        self.batches.iter().map(RecordBatch::num_rows).collect()
    }

    /// Small tables are shared out run by run. In large ones, longer tasks spare the threads from meeting so often.
    fn task_rows(&self, run: usize) -> usize {
        run * (self.first_rows[self.batches.len()] / run / 128).clamp(1, 8)
    }

    fn read(&self, group: usize, rows: Range<usize>, run: usize, columns: &[usize], visit: SliceVisitor) -> Visited {
        let batch = &self.batches[group];
        rows.clone().step_by(run).try_for_each(|start| {
            let count = run.min(rows.end - start);
            let arrays = columns.iter().map(|&column| (column, batch.column(column).slice(start, count)));
            visit(Slice::new(arrays, count, self.first_rows[group] + start))
        })
    }
}
