//! The parts of a date from its day number, by arithmetic alone. NaN stays NaN.

use super::builder::Tensor;
use crate::theory::schema::DAYS;

fn quotient(numbers: Tensor, divisor: f64) -> Tensor {
    (numbers / divisor).unary("Floor")
}

/// The year, the month and the day. Years are counted from March, so that a leap day is a year's last.
pub(super) fn civil(days: Tensor) -> [Tensor; 3] {
    let quarter_days = (days + 719_468.0) * 4.0 + 3.0;
    let century = quotient(quarter_days, 146_097.0);
    let in_century = quotient(quarter_days - century * 146_097.0, 4.0) * 4.0 + 3.0;
    let year = quotient(in_century, 1461.0);
    let in_year = quotient(in_century - year * 1461.0, 4.0) * 5.0 + 2.0;
    let month = quotient(in_year, 153.0);
    let is_next_year = quotient(month, 10.0);
    let day = quotient(in_year - month * 153.0, 5.0) + 1.0;
    [century * 100.0 + year + is_next_year, month + 3.0 - is_next_year * 12.0, day]
}

/// The first of all dates is a Monday.
pub(super) fn weekday(days: Tensor) -> Tensor {
    let since = days - DAYS[0];
    since - quotient(since, 7.0) * 7.0 + 1.0
}

pub(super) fn whole_years<'b>(from: Tensor<'b>, to: Tensor<'b>) -> Tensor<'b> {
    let [from, to] = [from, to].map(civil).map(|[year, month, day]| year * 10_000.0 + month * 100.0 + day);
    quotient((to - from).unary("Abs"), 10_000.0) * (to - from).unary("Sign")
}
