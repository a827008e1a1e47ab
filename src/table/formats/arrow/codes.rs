//! Arrow arrays as the codes of a bool or a category, with each different value decided about once.

use arrow_array::cast::AsArray;
use arrow_array::{Array, downcast_dictionary_array, downcast_primitive_array};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, ToByteSlice};
use arrow_schema::DataType;
use fearless_simd::{Level, dispatch};

use super::numbers::fill_nulls;
use crate::table::cells::code_cache::{self, Decide};
use crate::theory::schema::{Code, MISSING};

/// As [`Cells::codes`](crate::table::cells::untyped::Cells::codes).
pub fn codes(array: &dyn Array, decide: Decide) -> Vec<Code> {
    let nulls = array.nulls();
    // What is stored under a null may be anything, so it must be neither judged nor cached.
    let decide: Decide = &mut |row| if nulls.is_some_and(|nulls| nulls.is_null(row)) { None } else { decide(row) };
    let mut codes = vec![0; array.len()];
    match array.data_type() {
        DataType::Null => codes.fill(MISSING),
        DataType::Boolean => bools(array, &mut codes, decide),
        DataType::Utf8 => {
            let strings = array.as_string::<i32>();
            by_offsets(strings.value_data(), strings.value_offsets(), &mut codes, decide);
        }
        DataType::LargeUtf8 => {
            let strings = array.as_string::<i64>();
            by_offsets(strings.value_data(), strings.value_offsets(), &mut codes, decide);
        }
        DataType::Utf8View => by_views(array, &mut codes, decide),
        DataType::Dictionary(..) => downcast_dictionary_array! {
            array => by_keys(array.keys().values(), array.values().len(), &mut codes, decide),
            _ => one_by_one(&mut codes, decide),
        },
        _ => downcast_primitive_array! {
            array => by_values(array.values(), &mut codes, decide),
            _ => one_by_one(&mut codes, decide),
        },
    }
    fill_nulls(nulls, &mut codes, MISSING);
    codes
}

fn one_by_one(codes: &mut [Code], decide: Decide) {
    codes.iter_mut().enumerate().for_each(|(row, code)| *code = decide(row).unwrap_or(MISSING));
}

fn bools(array: &dyn Array, codes: &mut [Code], decide: Decide) {
    let bits = array.as_boolean().values();
    let mut choices = [MISSING; 2];
    for (choice, mut rows) in choices.iter_mut().zip([!bits, bits.clone()]) {
        if let Some(nulls) = array.nulls() {
            rows &= nulls.inner();
        }
        *choice = rows.set_indices().find_map(&mut *decide).unwrap_or(MISSING);
    }
    dispatch!(Level::new(), _simd => spread(bits, choices, codes));
}

#[inline(always)]
fn spread(bits: &BooleanBuffer, [no, yes]: [Code; 2], codes: &mut [Code]) {
    let (whole, rest) = codes.as_chunks_mut::<64>();
    let words = bits.bit_chunks();
    for (codes, word) in whole.iter_mut().zip(&words) {
        for (quarter, codes) in codes.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let bits = (word >> (16 * quarter)) as u16;
            *codes = std::array::from_fn(|lane| if bits & 1 << lane == 0 { no } else { yes });
        }
    }
    let last = words.remainder_bits();
    rest.iter_mut().enumerate().for_each(|(lane, code)| *code = if last >> lane & 1 == 0 { no } else { yes });
}

fn by_offsets<T: ArrowNativeType>(text: &[u8], offsets: &[T], codes: &mut [Code], decide: Decide) {
    code_cache::codes(text, offsets.windows(2).map(|pair| pair[0].as_usize()..pair[1].as_usize()), codes, decide);
}

/// A view of up to 12 bytes is the text itself. A longer one points to it, and equal texts may stand apart.
fn by_views(array: &dyn Array, codes: &mut [Code], decide: Decide) {
    let strings = array.as_string_view();
    if strings.lengths().take(64).all(|length| length <= 12) {
        return code_cache::by_key(strings.views().iter().map(|view| Some(view.to_le_bytes())), codes, decide);
    }
    code_cache::by_key(strings.bytes_iter().map(code_cache::padded::<32>), codes, decide);
}

fn by_values<T: ArrowNativeType>(values: &[T], codes: &mut [Code], decide: Decide) {
    code_cache::by_key(values.iter().map(|value| code_cache::padded::<16>(value.to_byte_slice())), codes, decide);
}

/// An entry is decided when a row first uses it, since a dictionary may hold values that no row has.
fn by_keys<T: ArrowNativeType>(keys: &[T], entries: usize, codes: &mut [Code], decide: Decide) {
    if entries > 8 * keys.len() {
        return by_values(keys, codes, decide);
    }
    let mut decided = vec![None; entries];
    for (row, (code, key)) in codes.iter_mut().zip(keys).enumerate() {
        *code = match decided.get_mut(key.as_usize()) {
            Some(Some(code)) => *code,
            Some(entry) => {
                *entry = decide(row);
                entry.unwrap_or(MISSING)
            }
            None => MISSING,
        };
    }
}
