//! Parquet as other programs leave it: old timestamps, careless footers, declared types, and folders with a log.

use std::fs::{self, File};
use std::sync::Arc;

use arrow_array::{ArrayRef, DurationMillisecondArray, RecordBatch, TimestampMicrosecondArray};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::LogicalType;
use parquet::data_type::{DataType, FixedLenByteArrayType, Int32Type, Int96, Int96Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::scratch::Scratch;

fn of_column<T: DataType>(declaration: &str, values: &[T::T]) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ required {declaration}; }}")).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.rules", "output y: bool.");
    scratch
}

fn written(scratch: &Scratch) -> ParquetRecordBatchReaderBuilder<File> {
    ParquetRecordBatchReaderBuilder::try_new(File::open(scratch.path("out.parquet")).unwrap()).unwrap()
}

#[test]
fn an_int96_timestamp_may_be_in_any_year() {
    let julian_days = [5_373_484, 1_721_426, 2_460_311].map(|day| Int96::from(vec![1_000_000_000, 0, day]));
    let scratch = scratch();
    scratch.write("t.parquet", of_column::<Int96Type>("int96 a", &julian_days));
    let expected = "y,a\nfalse,9999-12-31 00:00:01\nfalse,0001-01-01 00:00:01\nfalse,2024-01-01 00:00:01\n";
    assert_eq!(scratch.ok("predict t.rules t.parquet --keep a"), expected);
    scratch.ok("predict t.rules t.parquet --keep a -o out.parquet");
    assert_eq!(scratch.ok("predict t.rules out.parquet --keep a"), expected);
}

#[test]
fn a_footer_may_leave_its_count_of_rows_at_zero() {
    let (scratch, mut bytes) = (scratch(), of_column::<Int32Type>("int32 a", &[1, 2, 3]));
    // In Thrift: an integer field that is 3, and then a list of one structure.
    let count = 1 + bytes.windows(4).position(|bytes| bytes == [0x16, 6, 0x19, 0x1c]).unwrap();
    bytes[count] = 0;
    let answers = scratch.write("t.parquet", &bytes).ok("predict t.rules t.parquet --keep a");
    assert_eq!(answers, "y,a\nfalse,1\nfalse,2\nfalse,3\n");
    bytes[count] = 8;
    assert!(scratch.write("t.parquet", &bytes).fails("predict t.rules t.parquet").contains("counts of rows disagree"));
}

#[test]
fn a_kept_column_has_the_type_that_was_declared() {
    let wait: ArrayRef = Arc::new(DurationMillisecondArray::from(vec![1500]));
    let seen: ArrayRef = Arc::new(TimestampMicrosecondArray::from(vec![7]).with_timezone("Europe/Oslo"));
    let batch = RecordBatch::try_from_iter([("wait", wait), ("seen", seen)]).unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    let scratch = scratch();
    scratch.write("t.parquet", writer.into_inner().unwrap());
    scratch.ok("predict t.rules t.parquet --keep wait,seen -o out.parquet");
    assert_eq!(written(&scratch).build().unwrap().next().unwrap().unwrap().columns()[1..], *batch.columns());

    let uuids = of_column::<FixedLenByteArrayType>("fixed_len_byte_array(16) id (UUID)", &[vec![0xab; 16].into()]);
    scratch.write("t.parquet", uuids).ok("predict t.rules t.parquet --keep id -o out.parquet");
    assert_eq!(written(&scratch).parquet_schema().column(1).logical_type_ref(), Some(&LogicalType::Uuid));
}

#[test]
fn a_folder_with_a_log_is_refused_and_so_are_its_parts() {
    for (log, format) in [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("_spark_metadata/0", "Spark"),
    ] {
        let scratch = scratch();
        fs::create_dir_all(scratch.path("lake/t/data/year=2024")).unwrap();
        scratch.write("lake/t/data/year=2024/a.parquet", of_column::<Int32Type>("int32 a", &[1]));
        assert_eq!(scratch.ok("predict t.rules lake"), "y\nfalse\n");
        fs::create_dir_all(scratch.path("lake/t").join(log).parent().unwrap()).unwrap();
        scratch.write(&format!("lake/t/{log}"), "{}");
        for folder in ["lake", "lake/t", "lake/t/data", "lake/t/data/year=2024"] {
            let error = scratch.fails(&format!("predict t.rules {folder}"));
            assert!(error.contains(format) && error.contains("follows the log"), "{error}");
        }
    }
}
