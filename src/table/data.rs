//! A table in any format, and the opening of it: a header to bind names to, and a reader of the cells below it.

use std::io::{self, Cursor, Read};

use super::error::{Problem, TableError};
use super::formats::{Format, Gunzip, START_BYTES, fasta};
use super::header::Header;
use super::options::ReadOptions;
use super::origin::Origin;
use super::reader::{CellSource, Reader};
use super::rows::{RowReader, Stream};
use super::storage::Storage;
use super::totals::declared_labels;
use crate::schema::{Kind, Schema};

/// A table that has yet to be read. A [`Storage`] converts into one, and so does anything that implements [`Read`].
///
/// Its first bytes tell whether it is delimited text, FASTA, either of those in gzip, Parquet or an xlsx workbook.
pub struct Data<'a>(Source<'a>);

enum Source<'a> {
    Stream(Stream<'a>),
    Storage(Storage),
    #[cfg(feature = "arrow")]
    Arrow(arrow_schema::SchemaRef, Vec<arrow_array::RecordBatch>),
}

impl<'a, R: Read + Send + 'a> From<R> for Data<'a> {
    fn from(stream: R) -> Data<'a> {
        Data(Source::Stream(Box::new(stream)))
    }
}

impl From<&Storage> for Data<'_> {
    fn from(storage: &Storage) -> Self {
        Data(Source::Storage(storage.clone()))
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
        Data(Source::Arrow(fields, batches.into_iter().collect()))
    }

    /// `wanted` are the names by which the header is known, and `schema` is what they come from.
    pub(super) fn open(self, wanted: &[&str], schema: Option<&Schema>, options: &ReadOptions) -> Opened<'a> {
        let (mut stream, storage): (Stream, _) = match self.0 {
            Source::Stream(stream) => (stream, None),
            Source::Storage(storage) => match &*storage.parts {
                [only] if only.name.is_none() => (only.open()?, Some(storage)),
                _ => {
                    Format::Parquet.check_options(options)?;
                    return open_parquet(&storage, options);
                }
            },
            #[cfg(feature = "arrow")]
            Source::Arrow(fields, batches) => {
                let (header, reader) = super::arrow::BatchReader::in_memory(fields, batches, options)?;
                return Ok(Reader::open(header, CellSource::Arrow(reader)));
            }
        };
        let mut start = read_start(&mut stream)?;
        if Format::of(&start) == Format::Gzip {
            stream = Box::new(Gunzip::new(Cursor::new(start).chain(stream)));
            start = read_start(&mut stream)?;
            if !matches!(Format::of(&start), Format::Delimited | Format::Fasta | Format::Fastq) {
                return Err(Problem::OtherFormat("a gzip file that holds something other than text").into());
            }
        }
        let (format, mut stream) = (Format::of(&start), Cursor::new(start.clone()).chain(stream));
        format.check_options(options)?;
        // These formats are read from their ends, so one that comes down a pipe is held in memory.
        let whole = |stream: &mut dyn Read| {
            let mut bytes = Vec::new();
            storage.map_or_else(|| stream.read_to_end(&mut bytes).map(|_| Storage::bytes(bytes)), Ok)
        };
        let (text, origin): (Stream, _) = match format {
            Format::Xlsx => open_sheet(&whole(&mut stream)?, wanted, options)?,
            Format::Compound => return Err(Problem::OtherFormat("an xls workbook, or one with a password").into()),
            Format::Json => return Err(Problem::OtherFormat("JSON").into()),
            Format::Fastq => return Err(Problem::OtherFormat("FASTQ").into()),
            Format::Parquet => return open_parquet(&whole(&mut stream)?, options),
            Format::Fasta => (Box::new(fasta::Records::new(stream, &start, sequence_name(schema))?), Origin::Fasta),
            Format::Delimited | Format::Gzip => (Box::new(stream), Origin::Delimited),
        };
        let (header, reader) = RowReader::open(text, origin, wanted, declared_labels(schema), options)?;
        Ok(Reader::open(header, CellSource::Text(Box::new(reader))))
    }
}

type Opened<'a> = Result<(Header, Reader<'a>), TableError>;

fn read_start(stream: &mut Stream) -> io::Result<Vec<u8>> {
    let mut start = Vec::with_capacity(START_BYTES);
    stream.take(START_BYTES as u64).read_to_end(&mut start).map(|_| start)
}

/// A FASTA file does not name its sequences, so they answer to the first input that is DNA.
fn sequence_name(schema: Option<&Schema>) -> &str {
    let mut inputs = schema.iter().flat_map(|schema| &schema.inputs);
    inputs.find(|field| matches!(field.kind, Kind::Dna(_))).map_or("sequence", |field| &field.name)
}

#[cfg(feature = "parquet")]
fn open_parquet<'a>(storage: &Storage, options: &ReadOptions) -> Opened<'a> {
    super::formats::parquet::open(storage, options)
        .map(|(header, reader)| Reader::open(header, CellSource::Arrow(reader)))
}

#[cfg(not(feature = "parquet"))]
fn open_parquet<'a>(_: &Storage, _: &ReadOptions) -> Opened<'a> {
    Err(Problem::LeftOut { feature: "parquet" }.into())
}

#[cfg(feature = "xlsx")]
fn open_sheet<'a>(
    storage: &Storage,
    wanted: &[&str],
    options: &ReadOptions,
) -> Result<(Stream<'a>, Origin), TableError> {
    let (text, origin) = super::formats::xlsx::sheet(storage.parts[0].open()?, wanted, options)?;
    Ok((Box::new(Cursor::new(text)), origin))
}

#[cfg(not(feature = "xlsx"))]
fn open_sheet<'a>(_: &Storage, _: &[&str], _: &ReadOptions) -> Result<(Stream<'a>, Origin), TableError> {
    Err(Problem::LeftOut { feature: "xlsx" }.into())
}
