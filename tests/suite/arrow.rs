//! Arrow arrays mean what the same values mean in a CSV file.

use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type, UInt32Type};
use arrow_array::*;
use arrow_buffer::NullBuffer;
use kbann::table::{
    Batch, Data, ReadOptions, Table, TableError, audit, infer_schema, read_examples, read_table, stream_table,
};
use kbann::theory::schema::{InputId, MISSING, Schema};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::generate::parse;

fn schema(declarations: &str) -> Schema {
    parse(declarations).schema().clone()
}

fn data<const N: usize>(columns: [(&str, ArrayRef); N]) -> Data<'static> {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    Data::arrow(batch.schema(), [batch])
}

fn any(array: impl Array + 'static) -> ArrayRef {
    Arc::new(array)
}

fn read(kind: &str, array: ArrayRef) -> Result<Table, TableError> {
    let schema = schema(&format!("input x: {kind}. output y: bool."));
    Ok(read_table(data([("X", array)]), &schema, &ReadOptions::default())?.0)
}

/// Compares by printing, under which NaN equals itself.
#[track_caller]
fn reads_as(kind: &str, array: ArrayRef, cells: &str) {
    let schema = schema(&format!("input x: {kind}. output y: bool."));
    let (csv, _) =
        read_table(format!("x\n{}\n", cells.replace(' ', "\n")).as_bytes(), &schema, &Default::default()).unwrap();
    let of = array.data_type().clone();
    assert_eq!(format!("{:?}", read(kind, array).unwrap()), format!("{csv:?}"), "{of} as {kind}");
}

/// The same cells in each of the types that hold text.
fn texts(cells: &[Option<&str>]) -> Vec<ArrayRef> {
    let cells = || cells.iter().copied();
    vec![
        any(StringArray::from_iter(cells())),
        any(LargeStringArray::from_iter(cells())),
        any(StringViewArray::from_iter(cells())),
        any(BinaryArray::from_iter(cells())),
        any(DictionaryArray::<UInt32Type>::from_iter(cells())),
        any(RunArray::<Int32Type>::from_iter(cells())),
    ]
}

#[test]
fn every_type_of_number_reads_as_it_prints() {
    let decimal = |digits: i128, scale| {
        any(Decimal128Array::from(vec![Some(digits), None]).with_precision_and_scale(38, scale).unwrap())
    };
    let half = <types::Float16Type as ArrowPrimitiveType>::Native::from_f64;
    let keyed = DictionaryArray::new(Int8Array::from(vec![Some(1), None, Some(0)]), any(Int64Array::from(vec![7, 9])));
    for (array, cells) in [
        (any(Int8Array::from(vec![Some(-4), None])), "-4 ?"),
        (any(UInt64Array::from(vec![u64::MAX])), "18446744073709551615"),
        (any(Float64Array::from(vec![Some(0.1), Some(f64::NAN), None])), "0.1 ? ?"),
        (any(Float32Array::from(vec![6.4, 1e-30, 3e38, f32::NAN])), "6.4 1e-30 3e38 ?"),
        (any(Float16Array::from(vec![half(6.4), half(-0.001)])), "6.4 -0.001"),
        (decimal(640, 2), "6.4 ?"),
        (decimal(12, -3), "12000 ?"),
        (decimal(64 * 10i128.pow(29), 30), "6.4 ?"),
        (any(BooleanArray::from(vec![Some(true), None, Some(false)])), "1 ? 0"),
        (any(NullArray::new(2)), "? ?"),
        (any(keyed), "9 ? 7"),
    ] {
        reads_as("number", array, cells);
    }
    reads_as("number missing {-999}", any(Float64Array::from(vec![-999.0, 1.0])), "? 1");
    for array in texts(&[Some(" 35% "), None, Some("NA"), Some("1,234"), Some("0.5")]) {
        reads_as("number", array, "0.35 ? ? 1234 0.5");
    }
}

#[test]
fn a_32_bit_float_is_the_shortest_decimal_that_rounds_to_it() {
    let mut random = Random::seed_from_u64(0);
    let powers_of_two = (1..255).map(|exponent| f32::from_bits(exponent << 23));
    let anything = (0..200_000).map(|_| f32::from_bits(random.random())).filter(|float| float.is_finite());
    let floats: Vec<f32> = powers_of_two.chain(anything).collect();
    let table = read("number", any(Float32Array::from(floats.clone()))).unwrap();
    for (float, &read) in floats.into_iter().zip(table.numbers(InputId(0))) {
        assert_eq!(read, ryu::Buffer::new().format(float).parse::<f64>().unwrap(), "{float:e}");
    }
}

#[test]
fn numbers_and_bools_name_values() {
    let truths = || any(BooleanArray::from(vec![Some(true), None, Some(false)]));
    reads_as("bool", truths(), "yes ? no");
    reads_as("{Yes, No}", truths(), "yes ? no");
    reads_as("{0, 1}", truths(), "1 ? 0");
    reads_as("bool", any(Float64Array::from(vec![1.0, f64::NAN, -0.0])), "1 ? 0");
    reads_as("{-1, 3, ..}", any(Int64Array::from(vec![Some(3), Some(-1), None, Some(8)])), "3 -1 ? 8");
    reads_as("{0.1, 2}", any(Float32Array::from(vec![2.0, 0.1])), "2 0.1");
    let midnight = TimestampSecondArray::from(vec![19_724 * 86_400, 19_724 * 86_400 + 1]);
    reads_as(r#"{"2024-01-02", ..}"#, any(midnight), "2024-01-02 other");
    reads_as(r#"{"2024-01-02", ..}"#, any(Date32Array::from(vec![19_724, 0])), "2024-01-02 other");
    let uuid = FixedSizeBinaryArray::try_from_iter([[0xab; 16]].into_iter()).unwrap();
    reads_as(r#"{"abababab-abab-abab-abab-abababababab"}"#, any(uuid), "abababab-abab-abab-abab-abababababab");
    reads_as("{a, b}", any(NullArray::new(1)), "?");
    reads_as("dna[1..2]", any(NullArray::new(1)), "?");
}

#[test]
fn random_text_reads_as_in_a_file_at_any_offset() {
    let long = "a_value_of_more_than_thirty_two_bytes";
    let kind = format!("{{a, ab, twelve_bytes, thirteen_bytes, {long}, ..}}");
    let words = ["a", "A", "ab", "abc", "NA", "?", "twelve_bytes", "thirteen_bytes", long];
    let sequences = ["ACGT", "acgu", "NNRY", "null", "?"];
    for (seed, (kind, words)) in
        [(&*kind, &words[..]), (&kind, &words[..6]), ("dna[1..4]", &sequences)].iter().enumerate()
    {
        let mut random = Random::seed_from_u64(seed as u64);
        let cells: Vec<_> =
            (0..300).map(|_| words.choose(&mut random).copied().filter(|_| random.random_bool(0.9))).collect();
        let written: Vec<&str> = cells[67..].iter().map(|cell| cell.unwrap_or("?")).collect();
        texts(&cells).iter().for_each(|array| reads_as(kind, array.slice(67, 233), &written.join(" ")));
    }
    let truths: Vec<bool> = (0..300).map(|row| row % 7 < 3).collect();
    let written: Vec<String> = truths[67..].iter().map(bool::to_string).collect();
    reads_as("bool", any(BooleanArray::from(truths).slice(67, 233)), &written.join(" "));
}

#[test]
fn values_that_no_row_has_are_not_judged() {
    let second_is_null = || Some(NullBuffer::from(vec![true, false, true]));
    reads_as("number", any(Float64Array::new(vec![1.0, f64::INFINITY, 2.0].into(), second_is_null())), "1 ? 2");
    reads_as("{1, 2}", any(Int32Array::new(vec![1, 9, 2].into(), second_is_null())), "1 ? 2");
    reads_as("{1, 2}", any(Int32Array::new(vec![1, 2, 2].into(), second_is_null())), "1 ? 2");
    let values = any(StringArray::from(vec![Some("unused"), Some("b"), None]));
    reads_as("{a, b}", any(DictionaryArray::<Int8Type>::new(vec![1, 2].into(), values)), "b ?");
}

#[test]
fn errors_name_the_row_the_column_and_the_cause() {
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)])]);
    for (kind, array, message) in [
        ("number", any(Float64Array::from(vec![1.0, f64::NEG_INFINITY])), "row 2, column `x`: `-inf` is not a finite"),
        ("number", any(Float32Array::from(vec![f32::INFINITY])), "row 1, column `x`: `inf` is not a finite"),
        ("number", any(StringArray::from(vec!["1", "many"])), "row 2, column `x`: `many` is not a number"),
        ("number", any(StringArray::from(vec!["1,234"])), "row 1, column `x`: `1,234` could be 1234 or 1.234"),
        ("number", any(Date32Array::from(vec![0])), "row 1, column `x`: `1970-01-01` is not a number"),
        ("bool", any(Int64Array::from(vec![0, 1, 2])), "row 3, column `x`: `2` is neither true nor false"),
        ("{a, b}", any(BooleanArray::from(vec![true, false])), "row 1, column `x`: `true` is not a declared"),
        ("dna[1..3]", any(StringViewArray::from(vec!["ACG", "AC"])), "row 2, column `x`: `AC` has 2 bases"),
        ("number", any(lists), "column `X` has the type `List(Int32)`"),
    ] {
        let error = read(kind, array).unwrap_err();
        assert!(error.to_string().starts_with(message) && error.help().is_some(), "{error}");
    }
}

#[test]
fn the_first_error_is_reported_by_its_row_in_the_whole_table() {
    let batch = |bad: &[usize]| {
        let numbers = (0..50_000).map(|row| if bad.contains(&row) { f64::INFINITY } else { 0.0 });
        RecordBatch::try_from_iter([("x", any(Float64Array::from_iter_values(numbers)))]).unwrap()
    };
    let data = || Data::arrow(batch(&[]).schema(), [batch(&[]), batch(&[20_000, 40_000]), batch(&[0])]);
    let schema = schema("input x: number. output y: bool.");
    assert!(read_table(data(), &schema, &ReadOptions::default()).unwrap_err().to_string().starts_with("row 70001,"));
    let found = audit(data(), &schema, &ReadOptions::default()).unwrap();
    let cells = found.mismatches.last().unwrap();
    assert!(cells.bad_cells == 3 && cells.error.to_string().starts_with("row 70001,"), "{cells:?}");
}

#[test]
fn a_stream_shares_the_floats_and_keeps_their_order() {
    let floats = Float64Array::from_iter_values((0..100_000).map(f64::from));
    let (schema, mut rest) = (schema("input x: number. output y: bool."), &floats.values()[..]);
    let sink = |batch: Batch| {
        let expected = rest.split_off(..batch.table.rows()).unwrap();
        assert!(std::ptr::eq(batch.table.numbers(InputId(0)), expected));
        Ok::<_, TableError>(())
    };
    stream_table(data([("x", any(floats.clone()))]), &schema, &ReadOptions::default(), |it| it, sink).unwrap();
    assert!(rest.is_empty());
}

#[test]
fn inference_drafts_declarations_that_read_labels_and_groups() {
    let frame = || {
        data([
            ("patient id", any(Int64Array::from(vec![7, 8, 9]))),
            ("dose", any(Float32Array::from(vec![Some(1.234), None, Some(2.0)]))),
            ("cost", any(StringArray::from(vec!["0,5", "1.200", "3"]))),
            ("ward", any(StringViewArray::from(vec!["east", "west", "east"]))),
            ("smokes", any(BooleanArray::from(vec![true, false, true]))),
            ("visits", any(ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)]), None, None]))),
            ("ill", any(Float64Array::from(vec![1.0, f64::NAN, 0.0]))),
        ])
    };
    let options = ReadOptions { label: Some("ill".into()), group: Some("ward".into()), ..ReadOptions::default() };
    let draft = infer_schema(frame(), &options).unwrap().draft().unwrap();
    let declarations = "input dose, cost: number.\ninput ward: {east, west}.\ninput smokes: bool.\noutput ill: bool.\n";
    assert!(draft.starts_with(declarations) && draft.contains("visits is left out"), "{draft}");
    let (examples, skipped) = read_examples(frame(), &schema(&draft), &options).unwrap();
    assert_eq!((&examples.labels[..], skipped.unlabelled), (&[1, 0][..], 1));
    assert_eq!(examples.table.numbers(InputId(0)), [1.234, 2.0]);
    assert_eq!(examples.table.numbers(InputId(1)), [0.5, 3.0]);
    assert!(!examples.table.codes(InputId(2)).contains(&MISSING));
    let groups = examples.groups.unwrap();
    assert!(groups[0].is_some() && groups[0] == groups[1]);
}

#[test]
fn stored_dates_and_moments_have_the_date_that_they_have_where_they_happen() {
    reads_as("date", any(Date32Array::from(vec![Some(-1), None, Some(19_753)])), "1969-12-31 ? 2024-01-31");
    reads_as("date", any(Date64Array::from(vec![86_400_000])), "1970-01-02");
    let moments = || TimestampMillisecondArray::from(vec![Some(0), Some(-1), None, Some(23 * 3_600_000)]).slice(1, 3);
    reads_as("date", any(moments()), "1969-12-31 ? 1970-01-01");
    reads_as("date", any(moments().with_timezone("UTC")), "1969-12-31 ? 1970-01-01");
    reads_as("date", any(moments().with_timezone("+02:00")), "1970-01-01 ? 1970-01-02");
    reads_as("date", any(moments().with_timezone("Europe/Oslo")), "1970-01-01 ? 1970-01-02");
    let error = read("date", any(moments().with_timezone("Mars/Olympus"))).unwrap_err();
    assert!(error.to_string().contains("time zone `Mars/Olympus`"), "{error}");
    assert!(read("date", any(Date32Array::from(vec![i32::MAX]))).is_err());
    reads_as("text", any(Float64Array::from(vec![Some(117.0), None, Some(2.5)])), "117 ? 2.5");
}
