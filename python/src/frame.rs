//! A Python table as the record batches that the library reads, with labels and groups if there are any.

use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, NullArray, RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, SchemaRef};
use kbann::table::{self, Data, Examples, Place, ReadOptions, Table, TableError};
use kbann::theory::schema::{Code, MISSING, Schema};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::columns::{Held, Source};
use crate::errors;

/// How many cells of a matrix are turned into columns at a time: few enough to stay in a core's cache.
const CELLS_IN_CACHE: usize = 32 << 10;

/// `Frame` in `kbann/_frames.py`.
#[derive(FromPyObject)]
pub struct Frame<'py> {
    pub names: Vec<String>,
    pub rows: usize,
    column: Bound<'py, PyAny>,
}

/// A frame's columns, with None for those that are not wanted.
pub struct Columns<'py> {
    names: Vec<String>,
    rows: usize,
    held: Vec<Option<Held<'py>>>,
}

/// The same, for threads that do not hold the GIL.
pub struct Rows<'a> {
    pub names: &'a [String],
    pub count: usize,
    sources: Vec<Option<Source<'a>>>,
}

pub fn input_names(schema: &Schema) -> impl Iterator<Item = &str> {
    schema.inputs.iter().map(|field| &*field.name)
}

/// The places of the columns that these names mean.
#[pyfunction]
pub fn find_columns(names: Vec<String>, wanted: Vec<String>) -> Vec<usize> {
    table::find_columns(&names, wanted.iter().map(String::as_str))
}

impl<'py> Frame<'py> {
    /// Converts the columns that these names mean. What is wrong with a name is left for the reader to say.
    pub fn columns<'a>(&self, wanted: impl IntoIterator<Item = &'a str>) -> PyResult<Columns<'py>> {
        let mut held: Vec<Option<Held>> = self.names.iter().map(|_| None).collect();
        for place in table::find_columns(&self.names, wanted) {
            held[place] = Some(Held::new(&self.column.call1((place,))?)?);
        }
        Ok(Columns { names: self.names.clone(), rows: self.rows, held })
    }
}

impl Columns<'_> {
    pub fn rows(&self) -> Rows<'_> {
        let sources = self.held.iter().map(|held| held.as_ref().map(Held::source)).collect();
        Rows { names: &self.names, count: self.rows, sources }
    }
}

impl Rows<'_> {
    /// Runs of rows, none of which crosses the end of a chunk. With no rows, there is one empty run.
    fn runs(&self) -> Vec<Range<usize>> {
        let mut cuts = vec![0, self.count];
        for source in self.sources.iter().flatten() {
            if let Source::Chunks(chunks) = source {
                cuts.extend(chunks.iter().map(|&(end, _)| end.min(self.count)));
            }
        }
        if self.is_strided() {
            cuts.extend((0..self.count).step_by((CELLS_IN_CACHE / self.names.len()).clamp(1024, 8192)));
        }
        cuts.sort_unstable();
        cuts.dedup();
        cuts.resize(cuts.len().max(2), 0);
        cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    fn is_strided(&self) -> bool {
        self.sources.iter().any(|source| matches!(source, Some(Source::Strided(_))))
    }

    fn arrays(&self, run: Range<usize>) -> Vec<ArrayRef> {
        let unwanted: ArrayRef = Arc::new(NullArray::new(run.len()));
        let array = |source: &Option<Source>| source.as_ref().map_or(unwanted.clone(), |own| own.slice(run.clone()));
        self.sources.iter().map(array).collect()
    }

    /// The columns' names and types.
    fn fields(&self, first: &[ArrayRef]) -> SchemaRef {
        let fields =
            self.names.iter().zip(first).map(|(name, array)| Field::new(name, array.data_type().clone(), true));
        Arc::new(arrow_schema::Schema::new(fields.collect::<Vec<_>>()))
    }

    fn batches(&self, runs: &[Range<usize>]) -> Vec<RecordBatch> {
        let columns: Vec<Vec<ArrayRef>> = runs.par_iter().map(|run| self.arrays(run.clone())).collect();
        let fields = self.fields(&columns[0]);
        let batch = |(run, arrays): (&Range<usize>, _)| {
            let options = RecordBatchOptions::new().with_row_count(Some(run.len()));
            RecordBatch::try_new_with_options(fields.clone(), arrays, &options).expect("a column has one type")
        };
        runs.iter().zip(columns).map(batch).collect()
    }

    pub fn all_batches(&self) -> Vec<RecordBatch> {
        self.batches(&self.runs())
    }

    /// One row, which the frame has.
    pub fn one(&self, row: usize, schema: &Schema) -> Result<Table, TableError> {
        read_table(self.batches(std::slice::from_ref(&(row..row + 1))), schema).map_err(|error| below(error, row))
    }

    pub fn table(&self, schema: &Schema) -> Result<Table, TableError> {
        read_table(self.all_batches(), schema)
    }

    /// Fills `output`, which has `width` values for each row, with what `answer` gives for runs of rows.
    pub fn answer<T: Copy + Send>(
        &self,
        schema: &Schema,
        (output, width): (&mut [T], usize),
        answer: impl Fn(&Table) -> Vec<T> + Sync,
    ) -> Result<(), TableError> {
        let fill = |runs: &[Range<usize>], mut rest: &mut [T]| {
            let store = |values: Vec<T>| {
                rest.split_off_mut(..values.len()).expect("there is room for every row").copy_from_slice(&values);
                Ok(())
            };
            let options = ReadOptions::default();
            let streamed =
                table::stream_table(data(self.batches(runs)), schema, &options, |own| answer(&own.table), store);
            streamed.map(drop).map_err(|error| below(error, runs[0].start))
        };
        let (runs, mut rest) = (self.runs(), output);
        if !self.is_strided() {
            return fill(&runs, rest);
        }
        // A matrix is copied a run at a time, just before it is answered, so that it is never held twice.
        let parts: Vec<_> = runs.chunks(1).map(|run| (run, rest.split_off_mut(..run[0].len() * width))).collect();
        parts.into_par_iter().find_map_first(|(run, part)| fill(run, part?).err()).map_or(Ok(()), Err)
    }
}

pub fn data(batches: Vec<RecordBatch>) -> Data<'static> {
    Data::arrow(batches[0].schema(), batches)
}

fn read_table(batches: Vec<RecordBatch>, schema: &Schema) -> Result<Table, TableError> {
    Ok(table::read_table(data(batches), schema, &ReadOptions::default())?.0)
}

/// The error of a part of a table that has so many rows above it.
fn below(mut error: TableError, rows: usize) -> TableError {
    if let Some(Place::Row(row)) = &mut error.place {
        *row += rows;
    }
    error
}

/// Each row's class, or [`MISSING`]; its group, or 0; and its weight, which may be 0.
pub struct Labels {
    codes: Vec<Code>,
    groups: Option<Vec<Option<NonZeroU64>>>,
    weights: Option<Vec<f64>>,
}

impl Labels {
    /// Whether a row has a label and some weight.
    pub fn counts(&self, row: usize) -> bool {
        self.codes[row] != MISSING && self.weights.as_ref().is_none_or(|weights| weights[row] > 0.0)
    }

    /// The rows that count.
    pub fn attach(&self, table: Table) -> Examples {
        let all =
            Examples { table, labels: self.codes.clone(), groups: self.groups.clone(), weights: self.weights.clone() };
        let counts = |&row: &usize| self.counts(row);
        if (0..all.rows()).all(|row| counts(&row)) {
            return all;
        }
        all.select(&(0..all.rows()).filter(counts).collect::<Vec<_>>())
    }
}

#[derive(FromPyObject)]
pub struct LabelledFrame<'py>(
    pub Frame<'py>,
    PyReadonlyArray1<'py, Code>,
    Option<PyReadonlyArray1<'py, u64>>,
    Option<PyReadonlyArray1<'py, f64>>,
);

impl LabelledFrame<'_> {
    pub fn labels(&self) -> Labels {
        Labels {
            codes: self.1.as_array().to_vec(),
            groups: self.2.as_ref().map(|keys| keys.as_array().iter().map(|&key| NonZeroU64::new(key)).collect()),
            weights: self.3.as_ref().map(|weights| weights.as_array().to_vec()),
        }
    }

    /// Reads the examples and runs `work` on them, without the GIL and until Ctrl-C.
    pub fn with_examples<T: Send>(
        &self,
        schema: &Schema,
        jobs: crate::threads::Jobs,
        work: impl FnOnce(&Examples) -> PyResult<T> + Send,
    ) -> PyResult<T> {
        let (columns, labels) = (self.0.columns(input_names(schema))?, self.labels());
        let rows = columns.rows();
        crate::threads::until_interrupted(self.1.py(), jobs, || {
            work(&labels.attach(rows.table(schema).map_err(|error| errors::table(error, &schema.output.name))?))
        })?
    }
}
