//! Any single Arrow value as the text that a CSV file would hold for it, so that both are judged by the same code.

use std::borrow::Cow;
use std::fmt::Display;

use arrow_array::cast::AsArray;
use arrow_array::downcast_temporal_array;
use arrow_array::types::{
    ArrowTemporalType, Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, Float16Type, Float32Type,
    Float64Type,
};
use arrow_array::{Array, PrimitiveArray, downcast_dictionary_array, downcast_integer_array, downcast_run_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;

use super::numbers::{widen, widen_half};
use crate::table::cells::matching::trim;
use crate::table::cells::untyped::Stored;

/// None for a type whose cells are not single values, such as a list.
pub fn stored(of: &DataType) -> Option<Stored> {
    use DataType::*;
    match of {
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Some(Stored::Text),
        Boolean => Some(Stored::Bools),
        Null | Date32 | Date64 | Time32(_) | Time64(_) | Timestamp(..) | Duration(_) => Some(Stored::Typed),
        Dictionary(_, values) => stored(values),
        RunEndEncoded(_, values) => stored(values.data_type()),
        _ => of.is_numeric().then_some(Stored::Typed),
    }
}

/// Empty for a null and for NaN.
pub fn content(array: &dyn Array, row: usize) -> Cow<'_, [u8]> {
    use DataType::*;
    Cow::Borrowed(trim(match array.data_type() {
        _ if array.is_null(row) => b"",
        Utf8 => array.as_string::<i32>().value(row).as_bytes(),
        LargeUtf8 => array.as_string::<i64>().value(row).as_bytes(),
        Utf8View => array.as_string_view().value(row).as_bytes(),
        Binary => array.as_binary::<i32>().value(row),
        LargeBinary => array.as_binary::<i64>().value(row),
        BinaryView => array.as_binary_view().value(row),
        FixedSizeBinary(16) if !array.as_fixed_size_binary().value(row).is_ascii() => {
            return Cow::Owned(uuid(array.as_fixed_size_binary().value(row)).into_bytes());
        }
        FixedSizeBinary(_) => array.as_fixed_size_binary().value(row),
        Boolean if array.as_boolean().value(row) => b"true",
        Boolean => b"false",
        Dictionary(..) => downcast_dictionary_array! {
            array => return content(array.values(), array.keys().value(row).as_usize()),
            _ => b"",
        },
        RunEndEncoded(..) => downcast_run_array! {
            array => return content(array.values(), array.get_physical_index(row)),
            _ => b"",
        },
        _ => return Cow::Owned(written(array, row).into_bytes()),
    }))
}

fn written(array: &dyn Array, row: usize) -> String {
    use DataType::*;
    let float = |number: f64| if number.is_nan() { String::new() } else { ryu::Buffer::new().format(number).into() };
    match array.data_type() {
        Float64 => float(array.as_primitive::<Float64Type>().value(row)),
        Float32 => float(widen(array.as_primitive::<Float32Type>().value(row))),
        Float16 => float(widen_half(array.as_primitive::<Float16Type>().value(row))),
        Decimal32(..) => array.as_primitive::<Decimal32Type>().value_as_string(row),
        Decimal64(..) => array.as_primitive::<Decimal64Type>().value_as_string(row),
        Decimal128(..) => array.as_primitive::<Decimal128Type>().value_as_string(row),
        Decimal256(..) => array.as_primitive::<Decimal256Type>().value_as_string(row),
        Duration(unit) => format!("{} {unit}", array.to_data().buffer::<i64>(0)[row]),
        _ => downcast_integer_array! {
            array => array.value(row).to_string(),
            _ => downcast_temporal_array! {
                array => moment(array, row),
                _ => String::new(),
            }
        },
    }
}

/// Sixteen bytes that are not text are how databases store a UUID.
fn uuid(bytes: &[u8]) -> String {
    let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-")
}

/// As ISO 8601 writes it, with a moment that has a time zone in UTC.
fn moment<T: ArrowTemporalType>(array: &PrimitiveArray<T>, row: usize) -> String
where
    i64: From<T::Native>,
{
    fn text(value: Option<impl Display>) -> Option<String> {
        value.map(|value| value.to_string())
    }
    let text = match array.data_type() {
        DataType::Date32 | DataType::Date64 => text(array.value_as_date(row)),
        DataType::Timestamp(_, None) => text(array.value_as_datetime(row)),
        DataType::Timestamp(_, Some(_)) => text(array.value_as_datetime(row)).map(|text| text + "Z"),
        _ => text(array.value_as_time(row)),
    };
    text.unwrap_or_else(|| format!("{} as {}", i64::from(array.value(row)), array.data_type()))
}
