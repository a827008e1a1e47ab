//! Dates as people and programs write them, with or without a time. `chrono` parses them, by the formats listed here.
//!
//! A cell such as `01/02/2024` is read only if every order that its column may have gives the same date.

use std::ops::RangeInclusive;

use chrono::format::{Parsed, StrftimeItems, parse, parse_and_remainder};
use chrono::{Timelike, Weekday};

use super::untyped::Cells;
use crate::table::error::{CellProblem, Problem, TableError};
use crate::theory::schema::{DateOrder, day_number};

/// With a dash for any punctuation. Each may have a year of four digits, and the last three one of two.
const FORMATS: [&str; 9] =
    ["%Y-%m-%d", "%Y%m%d", "%Y-%B-%d", "%Y-%m", "%B-%Y", "%Y-%B", "%d-%B-%Y", "%d%B%Y", "%B-%d-%Y"];

/// By [`DateOrder`].
const ORDERED_FORMATS: [&str; 3] = ["%d-%m-%Y", "%m-%d-%Y", "%Y-%m-%d"];

const CLOCKS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];

/// The years of two digits that Excel puts in the 1900s and POSIX in the 2000s. On all others they agree.
const DISPUTED_YEARS: RangeInclusive<i32> = 30..=68;

/// By [`DateOrder`], whether a column may have it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orders([bool; 3]);

/// A day number, and whether its century is a guess.
type Reading = (f64, bool);

impl Orders {
    pub const ANY: Orders = Orders([true; 3]);

    /// The order that is stated, or else any.
    pub fn of(stated: Option<DateOrder>) -> Orders {
        Orders(DateOrder::ALL.map(|order| stated.is_none_or(|stated| stated == order)))
    }

    /// The order that is stated, or else those that fit a column's first rows.
    pub fn shown_by(stated: Option<DateOrder>, sample: &dyn Cells, column: usize) -> Orders {
        let mut orders = Orders::of(stated);
        for row in 0..sample.count() {
            if orders.only().is_some() {
                break;
            }
            orders = orders.fitting(&sample.content(row, column)).unwrap_or(orders);
        }
        orders
    }

    pub fn only(self) -> Option<DateOrder> {
        DateOrder::ALL.into_iter().find(|&order| self == Orders::of(Some(order)))
    }

    /// Those that both have, if there are any.
    pub fn shared(self, other: Orders) -> Option<Orders> {
        Some(Orders(std::array::from_fn(|order| self.0[order] && other.0[order]))).filter(|it| it.0.contains(&true))
    }

    /// Those under which a cell is a date, if there are any.
    pub fn fitting(self, cell: &[u8]) -> Option<Orders> {
        if Orders::ANY.plain_day(cell).is_some() {
            return Some(self);
        }
        self.shared(Orders(self.readings(cell)?.0.map(|reading| reading.is_some())))
    }

    /// The day number of the date as it is written, whatever time and zone follow it.
    #[inline]
    pub fn day(self, cell: &[u8]) -> Result<f64, CellProblem> {
        self.plain_day(cell).map_or_else(|| self.moment(cell).map(|(day, _)| day), Ok)
    }

    /// Seconds since 1970, in UTC if the cell gives an offset.
    pub fn seconds(self, cell: &[u8]) -> Result<f64, CellProblem> {
        self.moment(cell).map(|(day, seconds)| 86_400.0 * day + seconds)
    }

    /// The quick path, for `2024-01-31` and for `31/01/2024` in a known order, alone or before a plain `09:30:00`.
    #[inline]
    fn plain_day(self, cell: &[u8]) -> Option<f64> {
        let (date, time) = cell.split_first_chunk::<10>()?;
        let pair = |high: u8, low: u8| {
            (high.is_ascii_digit() & low.is_ascii_digit()).then(|| u32::from(10 * (high & 15) + (low & 15)))
        };
        match *time {
            [] => {}
            [b' ' | b'T', h, i, b':', m, n, b':', s, t] if pair(h, i)? < 24 && pair(m, n)? < 60 && pair(s, t)? < 60 => {
            }
            _ => return None,
        }
        let at = |index: usize| pair(date[index], date[index + 1]);
        let (year, month, day) = match (date, self.0) {
            ([_, _, _, _, b'-', _, _, b'-', ..], _) => (0, 5, 8),
            ([_, _, b'/' | b'.' | b'-', _, _, b'/' | b'.' | b'-', ..], [true, false, _]) => (6, 3, 0),
            ([_, _, b'/' | b'.' | b'-', _, _, b'/' | b'.' | b'-', ..], [false, true, _]) => (6, 0, 3),
            _ => return None,
        };
        day_number((100 * at(year)? + at(year + 2)?) as i32, at(month)?, at(day)?)
    }

    fn moment(self, cell: &[u8]) -> Result<(f64, f64), CellProblem> {
        let (readings, seconds) = self.readings(cell).ok_or(CellProblem::NotADate)?;
        let all = || DateOrder::ALL.into_iter().zip(readings).filter_map(|(order, it)| Some((order, it?)));
        let mut allowed = all().filter(|(order, _)| self.0[*order as usize]);
        let Some((order, (day, is_disputed))) = allowed.next() else {
            return Err(all().next().map_or(CellProblem::NotADate, |(fits, _)| CellProblem::OtherDateOrder { fits }));
        };
        match allowed.find(|(_, other)| other.0 != day) {
            Some((other, (other_day, _))) => Err(CellProblem::AmbiguousDate([(order, day), (other, other_day)])),
            None if is_disputed => Err(CellProblem::AmbiguousCentury),
            None => Ok((day, seconds)),
        }
    }

    /// A cell's date under each order, and the seconds to add to it.
    fn readings(self, cell: &[u8]) -> Option<([Option<Reading>; 3], f64)> {
        let text = str::from_utf8(cell).ok().filter(|text| text.len() < 64)?;
        // A column of numbers such as 20240131 is saved as floats if it has a gap.
        let text = text.strip_suffix(".0").filter(|digits| digits.len() == 8).unwrap_or(text);
        let (date, seconds) = match text.find(':') {
            // SAS writes `31JAN2024:09:30:00`.
            Some(9) if text.as_bytes()[2].is_ascii_alphabetic() && !text[..9].contains(' ') => {
                (&text[..9], seconds_of(&text[10..])?)
            }
            Some(colon) => {
                let date = text[..colon].trim_end_matches(|it: char| it.is_ascii_digit());
                (date.strip_suffix(['T', ' '])?, seconds_of(&text[date.len()..])?)
            }
            None => (text, 0.0),
        };
        let words = date.split(|it: char| "-/.,".contains(it) || it.is_whitespace()).filter(|word| !word.is_empty());
        let words = Vec::from_iter(words.skip_while(|word| word.parse::<Weekday>().is_ok()).map(plain_word));
        let joined = words.join("-");
        let read = |format: &str, may_be_short: bool| {
            let digits = match format.starts_with("%Y") {
                true if format == "%Y%m%d" => joined.len().checked_sub(4)?,
                true => joined.bytes().take_while(u8::is_ascii_digit).count(),
                false => joined.bytes().rev().take_while(u8::is_ascii_digit).count(),
            };
            (digits == 4 || digits == 2 && may_be_short).then(|| reading(&joined, format, digits == 2))?
        };
        if words.len() == 3 && words[0].len() <= 2 && !joined.contains(char::is_alphabetic) {
            // Unless it is stated, a short year comes first only between dashes.
            let may_start = date.contains('-') || self.only() == Some(DateOrder::Ymd);
            return Some((ORDERED_FORMATS.map(|format| read(format, may_start || !format.starts_with("%Y"))), seconds));
        }
        let year_first = (self.only() == Some(DateOrder::Ymd)).then(|| read("%Y-%B-%d", true)).flatten();
        let reading = year_first.or_else(|| (0..).zip(FORMATS).find_map(|(index, format)| read(format, index >= 6)));
        Some(([reading; 3], seconds))
    }
}

/// Refuses a column that a spreadsheet seems to have read in the wrong order. That makes a date of each cell that fits
/// its order, with day and month swapped, and leaves the others as text.
pub fn check_not_swapped(sample: &dyn Cells, column: usize, name: &str) -> Result<(), TableError> {
    let (mut first_swapped, mut has_texts) = (None, false);
    for row in 0..sample.count() {
        let cell = sample.content(row, column);
        if let [b'0'..=b'9', _, b'0'..=b'9', _, b'-', m, n, b'-', d, e, ..] = *cell {
            if [d, e] > *b"12" {
                return Ok(());
            }
            first_swapped = first_swapped.or(([d, e] != [m, n]).then_some(row));
        } else if let Some(([day_first, month_first, _], _)) = Orders::ANY.readings(&cell) {
            if day_first.is_some() && month_first.is_some() {
                return Ok(());
            }
            has_texts |= day_first.or(month_first).is_some();
        }
    }
    let Some(row) = first_swapped.filter(|_| has_texts) else { return Ok(()) };
    let value = String::from_utf8_lossy(&sample.content(row, column)).into_owned();
    Err(sample.error(row, column, Problem::Cell { column: name.to_owned(), value, problem: CellProblem::SwappedDate }))
}

/// `31` for `31st`, and `Sep` for `Sept`.
fn plain_word(word: &str) -> &str {
    let ordinal = ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix));
    let day = ordinal.filter(|day| day.len() <= 2 && day.parse::<u8>().is_ok());
    day.unwrap_or(if word.eq_ignore_ascii_case("sept") { "sep" } else { word })
}

/// A month without a day stands for its first.
fn reading(text: &str, format: &str, is_short: bool) -> Option<Reading> {
    let mut parsed = Parsed::new();
    parse(&mut parsed, text, StrftimeItems::new(format)).ok()?;
    let year = parsed.year()?;
    let century = if !is_short {
        0
    } else if year > *DISPUTED_YEARS.end() {
        1900
    } else {
        2000
    };
    let day = day_number(century + year, parsed.month()?, parsed.day().unwrap_or(1))?;
    Some((day, is_short && DISPUTED_YEARS.contains(&year)))
}

/// A time of day, less any offset from UTC.
fn seconds_of(time: &str) -> Option<f64> {
    CLOCKS.iter().find_map(|clock| {
        let mut parsed = Parsed::new();
        let zone = parse_and_remainder(&mut parsed, time, StrftimeItems::new(clock)).ok()?.trim();
        if !matches!(zone, "" | "UTC" | "GMT") {
            parse(&mut parsed, zone, StrftimeItems::new("%#z")).ok()?;
        }
        let time = parsed.to_naive_time().ok()?;
        let whole = f64::from(time.num_seconds_from_midnight()) - f64::from(parsed.offset().unwrap_or(0));
        Some(whole + f64::from(time.nanosecond()) / 1e9)
    })
}
