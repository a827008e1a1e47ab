//! Arrow's dates and timestamps as day numbers. A moment that has a time zone has the date that it has there.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::timestamp_s_to_datetime;
use arrow_array::timezone::Tz;
use arrow_array::types::Date32Type;
use arrow_schema::{DataType, TimeUnit};
use chrono::{Offset, TimeZone};

use super::numbers::fill_nulls;
use crate::table::error::CellProblem;

/// As [`Cells::stored_dates`](crate::table::cells::untyped::Cells::stored_dates). A Parquet file's arrays are in UTC,
/// and only the type that it `declared` has their zone.
pub fn dates(array: &dyn Array, declared: &DataType) -> Option<Result<Vec<f64>, CellProblem>> {
    let mut days: Vec<f64> = match array.data_type() {
        DataType::Date32 => array.as_primitive::<Date32Type>().values().iter().map(|&day| day.into()).collect(),
        DataType::Dictionary(..)
            if let Some(coded) = array.as_any_dictionary_opt().filter(|it| !it.values().is_empty()) =>
        {
            match dates(coded.values(), declared)? {
                Ok(days) => coded.normalized_keys().into_iter().map(|key| days[key]).collect(),
                refused => return Some(refused),
            }
        }
        DataType::Timestamp(unit, _) => {
            let zone = match zone_of(declared) {
                Some(name) if let Ok(zone) = name.parse::<Tz>() => Some(zone),
                Some(name) => return Some(Err(CellProblem::UnknownZone(name.to_owned()))),
                None => None,
            };
            let per_second = match unit {
                TimeUnit::Second => 1,
                TimeUnit::Millisecond => 1_000,
                TimeUnit::Microsecond => 1_000_000,
                TimeUnit::Nanosecond => 1_000_000_000,
            };
            let offset = |seconds| Some(zone?.offset_from_utc_datetime(&timestamp_s_to_datetime(seconds)?).fix());
            let day = |&count: &i64| {
                let seconds = count.div_euclid(per_second);
                (seconds + offset(seconds).map_or(0, |offset| offset.local_minus_utc().into())).div_euclid(86_400)
                    as f64
            };
            array.to_data().buffer::<i64>(0)[..array.len()].iter().map(day).collect()
        }
        _ => return None,
    };
    fill_nulls(array.nulls(), &mut days, f64::NAN);
    Some(Ok(days))
}

/// The time zone, unless that is UTC.
fn zone_of(declared: &DataType) -> Option<&str> {
    match declared {
        DataType::Timestamp(_, zone) => zone.as_deref().filter(|zone| !["UTC", "Z", "+00:00"].contains(zone)),
        DataType::Dictionary(_, values) => zone_of(values),
        _ => None,
    }
}
