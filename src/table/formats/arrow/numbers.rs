//! Arrow arrays as 64-bit floats: each value becomes the float nearest to the decimal that it prints as.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    ArrowPrimitiveType, Decimal32Type, Decimal64Type, Decimal128Type, Float16Type, Float32Type, Float64Type,
};
use arrow_array::{Array, downcast_dictionary_array, downcast_integer_array};
use arrow_buffer::{ArrowNativeType, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;
use fearless_simd::{Level, dispatch};

use crate::table::cells::digits::UNREAD;

/// The powers of ten that a float holds exactly.
const POWERS: [f64; 23] = {
    let (mut powers, mut exponent) = ([1.0; 23], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10.0;
        exponent += 1;
    }
    powers
};

/// As [`Cells::plain_numbers`](crate::table::cells::untyped::Cells::plain_numbers).
pub fn numbers(array: &dyn Array) -> ScalarBuffer<f64> {
    let unread = || vec![UNREAD; array.len()];
    let mut numbers = match *array.data_type() {
        DataType::Float64 if array.null_count() == 0 => return array.as_primitive::<Float64Type>().values().clone(),
        DataType::Float64 => array.as_primitive::<Float64Type>().values().to_vec(),
        DataType::Float32 => map(array.as_primitive::<Float32Type>().values(), widen),
        DataType::Float16 => map(array.as_primitive::<Float16Type>().values(), widen_half),
        DataType::Decimal32(_, scale) => decimals::<Decimal32Type>(array, scale),
        DataType::Decimal64(_, scale) => decimals::<Decimal64Type>(array, scale),
        DataType::Decimal128(_, scale) => decimals::<Decimal128Type>(array, scale),
        DataType::Boolean => array.as_boolean().values().iter().map(f64::from).collect(),
        DataType::Null => vec![f64::NAN; array.len()],
        DataType::Dictionary(..) => downcast_dictionary_array! {
            array => if array.values().len() <= array.len() {
                let values = numbers(array.values());
                map(array.keys().values(), |key| values.get(key.as_usize()).copied().unwrap_or(f64::NAN))
            } else {
                unread()
            },
            _ => unread(),
        },
        _ => downcast_integer_array! {
            array => array.values().iter().map(|&integer| integer as f64).collect(),
            _ => unread(),
        },
    };
    fill_nulls(array.nulls(), &mut numbers, f64::NAN);
    numbers.into()
}

pub fn fill_nulls<T: Copy>(nulls: Option<&NullBuffer>, values: &mut [T], missing: T) {
    if let Some(nulls) = nulls.filter(|nulls| nulls.null_count() > 0) {
        (!nulls.inner()).set_indices().for_each(|row| values[row] = missing);
    }
}

fn map<T: Copy>(values: &[T], convert: impl Fn(T) -> f64) -> Vec<f64> {
    let mut numbers = vec![0.0; values.len()];
    dispatch!(Level::new(), _simd => {
        for (number, &value) in numbers.iter_mut().zip(values) {
            *number = convert(value);
        }
    });
    numbers
}

/// Where the digits and the power of ten are both exact, their quotient is rounded correctly.
fn decimals<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, scale: i8) -> Vec<f64> {
    let power = usize::try_from(scale).ok().and_then(|scale| POWERS.get(scale));
    map(array.as_primitive::<T>().values(), |digits| match (digits.into(), power) {
        (digits, Some(power)) if digits.unsigned_abs() < 1 << 53 => digits as i64 as f64 / power,
        _ => UNREAD,
    })
}

/// The shortest decimal that rounds to this float. Whoever stored 6.4 meant 6.4, which is not above 6.4, though the
/// 32-bit float nearest to it is.
#[inline(always)]
pub fn widen(narrow: f32) -> f64 {
    // With this many decimal places, neighbouring decimals are further apart than neighbouring floats, so at most one
    // rounds to the float. With one place more they are closer, and the nearest does.
    let bits_after_point = 150 - (narrow.to_bits() >> 23 & 0xff) as i32;
    let places = (bits_after_point * 78_913) >> 18;
    if let Some(&[coarse, fine]) = POWERS.get(places as usize..).and_then(<[f64]>::first_chunk) {
        let [coarse, fine] = [coarse, fine].map(|power| (f64::from(narrow) * power).round_ties_even() / power);
        let shortest = if coarse as f32 == narrow { coarse } else { fine };
        if shortest as f32 == narrow {
            return shortest;
        }
    }
    if narrow == 0.0 || !narrow.is_finite() { narrow.into() } else { widen_by_text(narrow) }
}

#[cold]
fn widen_by_text(narrow: f32) -> f64 {
    fast_float2::parse(ryu::Buffer::new().format_finite(narrow)).unwrap_or(narrow.into())
}

type Half = <Float16Type as ArrowPrimitiveType>::Native;

/// As [`widen`], except that a whole number stays as it is.
pub fn widen_half(narrow: Half) -> f64 {
    let mut rounded = POWERS[..9].iter().map(|power| (narrow.to_f64() * power).round_ties_even() / power);
    rounded.find(|&decimal| Half::from_f64(decimal) == narrow).unwrap_or(narrow.to_f64())
}
