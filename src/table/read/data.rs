//! A table in any format, and the opening of it: a header to bind names to, and a reader of the cells below it.

use std::io::{self, Cursor, Read};

use super::convert::sequence_length;
use super::reader::{CellReader, CellSource};
use crate::table::error::{Problem, TableError};
use crate::table::formats::detect::{FileFormat, Gunzip, START_BYTES};
use crate::table::formats::fasta;
use crate::table::formats::storage::Storage;
use crate::table::options::ReadOptions;
use crate::table::text::origin::Origin;
use crate::table::text::rows::{Stream, TextReader};
use crate::table::text::totals::declared_labels;
use crate::theory::schema::Schema;

/// A table that has yet to be read. A [`Storage`] converts into one, and so does anything that implements [`Read`].
///
/// Its first bytes tell whether it is delimited text, FASTA, either of those in gzip, Parquet or an xlsx workbook.
pub struct Data<'a>(Supply<'a>);

enum Supply<'a> {
    Stream(Stream<'a>),
    Storage(Storage),
    #[cfg(feature = "arrow")]
    Arrow(arrow_schema::SchemaRef, Vec<arrow_array::RecordBatch>),
}

impl<'a, R: Read + Send + 'a> From<R> for Data<'a> {
    fn from(stream: R) -> Data<'a> {
        Data(Supply::Stream(Box::new(stream)))
    }
}

impl From<&Storage> for Data<'_> {
    fn from(storage: &Storage) -> Self {
        Data(Supply::Storage(storage.clone()))
    }
}

impl<'a> Data<'a> {
    /// Arrow record batches, one below the other, that all have these `fields`.
    ///
    /// They mean what their values would mean in a CSV file. A `Float64` column without nulls is not copied by
    /// [`stream_table`](crate::table::stream_table), which hands over rows in runs that fit in a core's cache.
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
        Data(Supply::Arrow(fields, batches.into_iter().collect()))
    }

    /// `wanted` are the names by which the header is known, and `schema` is what they come from.
    pub(in crate::table) fn open(self, wanted: &[&str], schema: Option<&Schema>, options: &ReadOptions) -> Opened<'a> {
        let (mut stream, storage): (Stream, _) = match self.0 {
            Supply::Stream(stream) => (stream, None),
            Supply::Storage(storage) => match &*storage.parts {
                [only] if only.name.is_none() => (only.open()?, Some(storage)),
                _ => {
                    FileFormat::Parquet.check_options(options)?;
                    return open_parquet(&storage, options);
                }
            },
            #[cfg(feature = "arrow")]
            Supply::Arrow(fields, batches) => {
                let (header, reader) = crate::table::formats::arrow::BatchReader::in_memory(fields, batches, options)?;
                return Ok(CellReader::new(header, CellSource::Arrow(reader)));
            }
        };
        let mut start = read_start(&mut stream)?;
        if FileFormat::of(&start) == FileFormat::Gzip {
            stream = Box::new(Gunzip::new(Cursor::new(start).chain(stream)));
            start = read_start(&mut stream)?;
            if !matches!(FileFormat::of(&start), FileFormat::Delimited | FileFormat::Fasta | FileFormat::Fastq) {
                return Err(Problem::OtherFormat("a gzip file that holds something other than text").into());
            }
        }
        let (format, mut stream) = (FileFormat::of(&start), Cursor::new(start.clone()).chain(stream));
        format.check_options(options)?;
        // These formats are read from their ends, so one that comes down a pipe is held in memory.
        let whole = |stream: &mut dyn Read| {
            let mut bytes = Vec::new();
            storage.map_or_else(|| stream.read_to_end(&mut bytes).map(|_| Storage::bytes(bytes)), Ok)
        };
        let (text, origin): (Stream, _) = match format {
            FileFormat::Xlsx => open_sheet(&whole(&mut stream)?, wanted, options)?,
            FileFormat::Compound => return Err(Problem::OtherFormat("an xls workbook, or one with a password").into()),
            FileFormat::Json => return Err(Problem::OtherFormat("JSON").into()),
            FileFormat::Fastq => return Err(Problem::OtherFormat("FASTQ").into()),
            FileFormat::Parquet => return open_parquet(&whole(&mut stream)?, options),
            FileFormat::Fasta => (Box::new(fasta::Records::new(stream, &start, sequence_name(schema))?), Origin::Fasta),
            FileFormat::Delimited | FileFormat::Gzip => (Box::new(stream), Origin::Delimited),
        };
        let (header, reader) = TextReader::open(text, origin, wanted, declared_labels(schema), options)?;
        Ok(CellReader::new(header, CellSource::Text(Box::new(reader))))
    }
}

type Opened<'a> = Result<CellReader<'a>, TableError>;

pub(super) fn read_start(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let mut start = Vec::with_capacity(START_BYTES);
    stream.take(START_BYTES as u64).read_to_end(&mut start).map(|_| start)
}

/// A FASTA file does not name its sequences, so they answer to the first input that is DNA.
fn sequence_name(schema: Option<&Schema>) -> &str {
    let mut inputs = schema.iter().flat_map(|schema| &schema.inputs);
    inputs.find(|field| sequence_length(&field.kind).is_some()).map_or("sequence", |field| &field.name)
}

#[cfg(feature = "parquet")]
fn open_parquet<'a>(storage: &Storage, options: &ReadOptions) -> Opened<'a> {
    crate::table::formats::parquet::open(storage, options)
        .map(|(header, reader)| CellReader::new(header, CellSource::Arrow(reader)))
}

#[cfg(not(feature = "parquet"))]
fn open_parquet<'a>(_: &Storage, _: &ReadOptions) -> Opened<'a> {
    Err(Problem::LeftOut { feature: "parquet" }.into())
}

#[cfg(feature = "xlsx")]
pub(super) fn open_sheet<'a>(
    storage: &Storage,
    wanted: &[&str],
    options: &ReadOptions,
) -> Result<(Stream<'a>, Origin), TableError> {
    let (text, origin) = crate::table::formats::xlsx::sheet(storage.parts[0].open()?, wanted, options)?;
    Ok((Box::new(Cursor::new(text)), origin))
}

#[cfg(not(feature = "xlsx"))]
pub(super) fn open_sheet<'a>(_: &Storage, _: &[&str], _: &ReadOptions) -> Result<(Stream<'a>, Origin), TableError> {
    Err(Problem::LeftOut { feature: "xlsx" }.into())
}
