//! Dates. Each is held as its day number: the days since 1970-01-01, in the Gregorian calendar.

use chrono::{Datelike, NaiveDate};

/// The day numbers of 0001-01-01 and 9999-12-31.
pub(crate) const DAYS: [f64; 2] = [-719_162.0, 2_932_896.0];

/// The order of the parts of a date such as `01/02/03`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum DateOrder {
    /// As in 31/01/2024
    #[cfg_attr(feature = "cli", value(help = None))]
    Dmy,
    /// As in 01/31/2024
    #[cfg_attr(feature = "cli", value(help = None))]
    Mdy,
    /// As in 24/01/31
    #[cfg_attr(feature = "cli", value(help = None))]
    Ymd,
}

impl DateOrder {
    pub(crate) const ALL: [DateOrder; 3] = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd];

    /// As it follows `date` in a declaration.
    pub fn word(self) -> &'static str {
        ["dmy", "mdy", "ymd"][self as usize]
    }
}

/// The day number of a date, if there is such a date in the years 1 to 9999.
#[inline]
pub fn day_number(year: i32, month: u32, day: u32) -> Option<f64> {
    NaiveDate::from_ymd_opt(year, month, day).filter(|_| (1..=9999).contains(&year)).map(|it| it.to_epoch_days().into())
}

/// Whether a number is some date's day number.
pub(crate) fn is_day_number(number: f64) -> bool {
    (DAYS[0]..=DAYS[1]).contains(&number) && number.fract() == 0.0
}

/// The date in which a day number lies, or else the nearest that there is.
#[inline]
pub(crate) fn calendar_date(day: f64) -> NaiveDate {
    NaiveDate::from_epoch_days((day.clamp(DAYS[0], DAYS[1]) - DAYS[0]) as i32 + DAYS[0] as i32).unwrap_or_default()
}

/// The anniversaries of one date up to another, and so negative if that is earlier. That of 29 February is 1 March.
#[inline]
pub(crate) fn whole_years(from: f64, to: f64) -> f64 {
    let digits = |date: NaiveDate| 10_000 * date.year() + (100 * date.month() + date.day()) as i32;
    ((digits(calendar_date(to)) - digits(calendar_date(from))) / 10_000).into()
}

/// The dates on each side of a day number, the nearer first: those that start a year, a quarter and a month, and then any.
#[cfg(feature = "train")]
pub(crate) fn round_dates(day: f64) -> [[f64; 2]; 4] {
    let date = calendar_date(day);
    let starts = |months: i32| {
        let first = 12 * date.year() + date.month0() as i32 / months * months;
        [first, first + months].map(|month| day_number(month / 12, month as u32 % 12 + 1, 1).unwrap_or(DAYS[1]))
    };
    let days = [day.floor(), day.ceil()].map(|day| day.clamp(DAYS[0], DAYS[1]));
    [starts(12), starts(3), starts(1), days]
        .map(|[before, after]| if day - before <= after - day { [before, after] } else { [after, before] })
}
