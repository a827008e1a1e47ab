//! A table in any format, and the opening of it: a header to bind names to, and a reader of the cells below it.

use std::io::Read;

use super::cells::Cells;
use super::error::TableError;
use super::header::Header;
use super::number::Notation;
use super::options::ReadOptions;
use super::rows::RowReader;

/// A table that has yet to be read. Anything that implements [`Read`] converts into one.
pub struct Data<'a>(Origin<'a>);

enum Origin<'a> {
    Stream(Box<dyn Read + Send + 'a>),
    #[cfg(feature = "arrow")]
    Arrow(arrow_schema::SchemaRef, Vec<arrow_array::RecordBatch>),
}

impl<'a, R: Read + Send + 'a> From<R> for Data<'a> {
    fn from(stream: R) -> Data<'a> {
        Data(Origin::Stream(Box::new(stream)))
    }
}

impl<'a> Data<'a> {
    /// Arrow record batches, one below the other, that all have these `fields`.
    ///
    /// They mean what their values would mean in a CSV file. A `Float64` column without nulls is not copied by
    /// [`stream_table`](super::stream_table), which hands over rows in runs that fit in a core's cache.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use arrow_array::{ArrayRef, Float64Array, RecordBatch};
    /// use kbann::model::Expert;
    /// use kbann::table::{Data, ReadOptions, read_table};
    /// use kbann::theory::Theory;
    ///
    /// let expert = Expert::from(Theory::parse("a.rules", "input age: number. output adult: bool. adult if age >= 18.")?);
    /// let batch = RecordBatch::try_from_iter([("Age", Arc::new(Float64Array::from(vec![17.0, 40.0])) as ArrayRef)])?;
    /// let (table, _) = read_table(Data::arrow(batch.schema(), [batch]), expert.schema(), &ReadOptions::default())?;
    /// assert_eq!(expert.answers(&table), [0, 1]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "arrow")]
    pub fn arrow(
        fields: arrow_schema::SchemaRef,
        batches: impl IntoIterator<Item = arrow_array::RecordBatch>,
    ) -> Data<'a> {
        Data(Origin::Arrow(fields, batches.into_iter().collect()))
    }

    /// `wanted` are the names by which the header is known.
    pub(super) fn open(self, wanted: &[&str], options: &ReadOptions) -> Result<(Header, Reader<'a>), TableError> {
        match self.0 {
            Origin::Stream(stream) => {
                let (header, reader) = RowReader::open(stream, wanted, options)?;
                Ok((header, Reader::Text(Box::new(reader))))
            }
            #[cfg(feature = "arrow")]
            Origin::Arrow(fields, batches) => {
                let (header, reader) = super::arrow::BatchReader::in_memory(fields, batches, options)?;
                Ok((header, Reader::Arrow(reader)))
            }
        }
    }
}

/// A table whose header has been found.
pub enum Reader<'a> {
    Text(Box<RowReader<'a>>),
    #[cfg(feature = "arrow")]
    Arrow(super::arrow::BatchReader),
}

impl Reader<'_> {
    /// How many cells every row has at the least.
    pub fn width(&self) -> usize {
        match self {
            Reader::Text(reader) => reader.width(),
            #[cfg(feature = "arrow")]
            Reader::Arrow(reader) => reader.width(),
        }
    }

    /// The name of a column's type, if its cells are not single values.
    #[cfg_attr(not(feature = "arrow"), expect(unused_variables))]
    pub fn unreadable_type(&self, column: usize) -> Option<String> {
        match self {
            Reader::Text(_) => None,
            #[cfg(feature = "arrow")]
            Reader::Arrow(reader) => reader.unreadable_type(column),
        }
    }

    /// The first rows, in at least these columns.
    #[cfg_attr(not(feature = "arrow"), expect(unused_variables))]
    pub fn sample(&self, columns: &[usize]) -> Result<Box<dyn Cells>, TableError> {
        Ok(match self {
            Reader::Text(reader) => Box::new(reader.sample()),
            #[cfg(feature = "arrow")]
            Reader::Arrow(reader) => Box::new(reader.sample(columns)?),
        })
    }

    /// What stands between cells, in a file where somebody chose it.
    pub fn separator(&self) -> Option<u8> {
        match self {
            Reader::Text(reader) => Some(reader.separator()),
            #[cfg(feature = "arrow")]
            Reader::Arrow(_) => None,
        }
    }

    /// The decimal mark that was given, or else the one that these columns show at the start of the table.
    pub fn notation(&self, numbers: &[usize], options: &ReadOptions) -> Result<Notation, TableError> {
        let written: Vec<usize> = match self {
            Reader::Text(_) => numbers.to_vec(),
            #[cfg(feature = "arrow")]
            Reader::Arrow(reader) => numbers.iter().copied().filter(|&column| reader.is_text(column)).collect(),
        };
        if written.is_empty() {
            return Ok(Notation::LikelyPoint);
        }
        Ok(Notation::settle(options.decimal, &*self.sample(&written)?, &written, self.separator()))
    }

    /// Runs `work` on up to `most_rows` rows of `columns` at a time, on all cores, and gives `sink` the results in
    /// order. Returns the count of empty rows.
    #[cfg_attr(not(feature = "arrow"), expect(unused_variables))]
    pub fn stream<T: Send, E: From<TableError> + Send>(
        self,
        columns: &[usize],
        most_rows: usize,
        work: impl Fn(&dyn Cells) -> Result<T, TableError> + Sync,
        sink: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<usize, E> {
        match self {
            Reader::Text(reader) => reader.stream(most_rows, work, sink),
            #[cfg(feature = "arrow")]
            Reader::Arrow(reader) => reader.stream(columns, most_rows, work, sink).map(|()| 0),
        }
    }
}
