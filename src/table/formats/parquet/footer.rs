//! Reads a Parquet file's footer, and settles the types that its columns are decoded to.

use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::{ArrowBinaryType, ArrowStringType, parquet_to_arrow_schema};
use parquet::basic::{LogicalType, Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, ParquetMetaData};
use parquet::file::reader::{ChunkReader, Length};

use super::pages::Pages;
use crate::table::error::{Problem, TableError};
use crate::table::formats::contain::decoding;
use crate::table::formats::detect::FileFormat;
use crate::table::formats::storage::StoredFile;

pub const FORMAT: &str = "Parquet";

/// The key under which a field names a type that Arrow holds as another.
pub const EXTENSION: &str = "ARROW:extension:name";

/// Parquet's types that Arrow holds as plain bytes or text.
pub const EXTENSIONS: [(&str, LogicalType); 2] = [("arrow.uuid", LogicalType::Uuid), ("arrow.json", LogicalType::Json)];

/// Several times what writers reach on a column that never changes.
const MAX_ROWS_FOR_A_BYTE: u64 = 100_000;

pub fn read(part: &StoredFile) -> Result<ArrowReaderMetadata, TableError> {
    // As views, the rows of a dictionary share its text, however long it is.
    let options = ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        .with_arrow_string_type(Some(ArrowStringType::Utf8View))
        .with_arrow_binary_type(Some(ArrowBinaryType::BinaryView));
    let file = Pages::of_footer(part)?;
    if part.name.is_some() && !file.get_bytes(0, 5).is_ok_and(|start| FileFormat::of(&start) == FileFormat::Parquet) {
        return Err(Problem::StrayFile.into());
    }
    let mut footer = decoding(FORMAT, || ArrowReaderMetadata::load(&file, options.clone()))?;
    let groups = footer.metadata().row_groups();
    let rows: i128 = groups.iter().map(|group| i128::from(group.num_rows())).sum();
    // Some writers leave the file's own count at zero.
    let claimed = footer.metadata().file_metadata().num_rows();
    if groups.iter().any(|group| group.num_rows() < 0) || (claimed != 0 && rows != claimed.into()) {
        return Err(Problem::damaged(FORMAT, "its counts of rows disagree").into());
    }
    if rows > i128::from(file.len()) * i128::from(MAX_ROWS_FOR_A_BYTE) {
        return Err(Problem::TooLarge(format!("the file claims over {MAX_ROWS_FOR_A_BYTE} rows for each byte")).into());
    }
    if rows != claimed.into() {
        let counted = with_row_count(footer.metadata(), rows as i64);
        footer = decoding(FORMAT, || ArrowReaderMetadata::try_new(Arc::new(counted), options))?;
    }
    decoding(FORMAT, || with_int96_in_microseconds(footer))
}

fn with_row_count(metadata: &ParquetMetaData, rows: i64) -> ParquetMetaData {
    let file = metadata.file_metadata();
    let file = FileMetaData::new(
        file.version(),
        rows,
        file.created_by().map(str::to_owned),
        file.key_value_metadata().cloned(),
        file.schema_descr_ptr(),
        file.column_orders().cloned(),
    );
    ParquetMetaData::new(file, metadata.row_groups().to_vec())
}

/// In nanoseconds, a date outside the years 1677 to 2262 wraps round, and 9999-12-31 is a common one.
fn with_int96_in_microseconds(footer: ArrowReaderMetadata) -> Result<ArrowReaderMetadata, ParquetError> {
    let columns = footer.parquet_schema().root_schema().get_fields();
    if !columns.iter().any(|column| is_int96(column)) {
        return Ok(footer);
    }
    let fields = footer.schema().fields().iter().zip(columns).map(|(field, column)| match field.data_type() {
        DataType::Timestamp(_, zone) if is_int96(column) => {
            Field::clone(field).with_data_type(DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))
        }
        _ => Field::clone(field),
    });
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields.collect::<Fields>())));
    ArrowReaderMetadata::try_new(footer.metadata().clone(), options)
}

fn is_int96(column: &parquet::schema::types::Type) -> bool {
    column.is_primitive() && column.get_physical_type() == Type::INT96
}

/// The columns with the types that their writer gave them: a duration, a time zone, a dictionary, a UUID.
pub fn declared_fields(part: &StoredFile, footer: &ArrowReaderMetadata) -> Fields {
    let hints = footer.metadata().file_metadata().key_value_metadata();
    // The hints are advice, so a file whose hints are damaged is still sound.
    let hinted = decoding(FORMAT, || parquet_to_arrow_schema(footer.parquet_schema(), hints)).ok();
    let columns = footer.parquet_schema().root_schema().get_fields();
    let declared = footer.schema().fields().iter().zip(columns).enumerate().map(|(index, (decoded, column))| {
        let hint = hinted.as_ref().and_then(|schema| schema.fields().get(index)).filter(|_| !is_int96(column));
        let mut field = Field::clone(hint.unwrap_or(decoded));
        // The parts of a folder may together have more values than the keys of any one can count.
        if let (Some(_), DataType::Dictionary(_, values)) = (&part.name, field.data_type()) {
            field.set_data_type(DataType::Dictionary(Box::new(DataType::Int32), values.clone()));
        }
        let logical = column.get_basic_info().logical_type_ref();
        if let Some((name, _)) = EXTENSIONS.iter().find(|(_, extension)| Some(extension) == logical) {
            field.metadata_mut().insert(EXTENSION.to_owned(), (*name).to_owned());
        }
        field
    });
    declared.collect()
}
