//! Numbers as people write them: either decimal mark, thousands separators, currency signs and percentages.
//! Every path gives the float nearest to the decimal that is written.

use std::ops::Range;

use super::error::CellProblem;
use super::rows::Rows;

/// The mark between a number's whole part and its fraction. The other one may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    fn mark(self) -> u8 {
        match self {
            Decimal::Point => b'.',
            Decimal::Comma => b',',
        }
    }
}

/// What is known of a file's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Known(Decimal),
    /// Nothing says otherwise, so `1.234` has a decimal point; but `1,234` could be either.
    LikelyPoint,
    /// Semicolons suggest a decimal comma, so `1.234` could be either too.
    Unknown,
}

impl Notation {
    /// Goes by the first of the sample's numbers that can be read in one way only.
    pub fn of(sample: &Rows, columns: &[usize], separator: u8) -> Notation {
        let mut cells =
            (0..sample.count()).flat_map(|row| columns.iter().map(move |&column| sample.content(row, column)));
        let shown = cells.find_map(|cell| {
            if !cell.iter().any(|&byte| byte == b'.' || byte == b',') {
                return None;
            }
            match (parse(&cell, Decimal::Point), parse(&cell, Decimal::Comma)) {
                (Some(_), None) => Some(Decimal::Point),
                (None, Some(_)) => Some(Decimal::Comma),
                _ => None,
            }
        });
        shown.map_or(if separator == b';' { Notation::Unknown } else { Notation::LikelyPoint }, Notation::Known)
    }

    /// The decimal mark that needs no second thought, if there is one.
    pub fn plain_mark(self) -> Option<u8> {
        match self {
            Notation::Known(decimal) => Some(decimal.mark()),
            Notation::LikelyPoint => Some(b'.'),
            Notation::Unknown => None,
        }
    }

    pub fn read(self, cell: &[u8]) -> Result<f64, CellProblem> {
        let (point, comma) = (|| parse(cell, Decimal::Point), || parse(cell, Decimal::Comma));
        let other_mark = |reading: Option<f64>, file| {
            reading.map_or(CellProblem::NotANumber, |_| CellProblem::OtherDecimalMark { file })
        };
        let number = match self {
            Notation::Known(file @ Decimal::Comma) => comma().ok_or_else(|| other_mark(point(), file))?,
            Notation::Known(file @ Decimal::Point) => point().ok_or_else(|| other_mark(comma(), file))?,
            Notation::LikelyPoint if !cell.contains(&b',') => {
                point().ok_or_else(|| other_mark(comma(), Decimal::Point))?
            }
            Notation::LikelyPoint | Notation::Unknown => match (point(), comma()) {
                (Some(point), Some(comma)) if point != comma => {
                    return Err(CellProblem::AmbiguousNumber { point, comma });
                }
                (Some(number), _) => number,
                (None, Some(number)) if self == Notation::Unknown => number,
                (None, comma) => return Err(other_mark(comma, Decimal::Point)),
            },
        };
        if number.is_finite() { Ok(number) } else { Err(CellProblem::NotFinite) }
    }
}

/// Reads a number in any of its dresses. The result may be infinite.
pub fn parse(cell: &[u8], decimal: Decimal) -> Option<f64> {
    if decimal == Decimal::Point
        && let Ok(number) = fast_float2::parse::<f64, _>(cell)
    {
        return (!number.is_nan()).then_some(number);
    }
    if !cell.iter().any(u8::is_ascii_digit) {
        return None;
    }
    let Undressed { digits, negative, percent } = undress(str::from_utf8(cell).ok()?)?;
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let (whole, fraction) = mantissa.split_once(char::from(decimal.mark())).unwrap_or((mantissa, ""));
    if !is_digits(fraction) || !(is_digits(whole) || is_grouped(whole)) {
        return None;
    }
    // Moving the exponent keeps `35%` the very float that `0.35` is, which dividing would not.
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(if percent { 2 } else { 0 });
    let mut plain = Vec::with_capacity(cell.len() + 16);
    plain.extend(whole.bytes().filter(u8::is_ascii_digit));
    plain.push(b'.');
    plain.extend(fraction.bytes());
    if exponent != 0 {
        plain.extend(format!("e{exponent}").bytes());
    }
    fast_float2::parse::<f64, _>(plain).ok().map(|size| if negative { -size } else { size })
}

struct Undressed<'a> {
    digits: &'a str,
    negative: bool,
    percent: bool,
}

/// Takes off at most one sign, and one currency sign or percent sign. An accountant's brackets are a minus sign.
fn undress(cell: &str) -> Option<Undressed<'_>> {
    let is_currency = |sign: char| matches!(sign, '$' | '£' | '¥' | '฿' | '\u{20a0}'..='\u{20c0}');
    let is_dress = |sign: char| is_currency(sign) || sign.is_whitespace() || "+-−%()".contains(sign);
    let rest = cell.trim_start_matches(is_dress);
    let digits = rest.trim_end_matches(is_dress);
    let (before, after) = (&cell[..cell.len() - rest.len()], &rest[digits.len()..]);
    let dress = || before.chars().chain(after.chars());
    let signs = dress().filter(|&sign| "+-−(".contains(sign)).count();
    let units = dress().filter(|&sign| sign == '%' || is_currency(sign)).count();
    let is_in_order = !before.contains([')', '%'])
        && !after.contains(['+', '-', '−', '('])
        && before.matches('(').count() == after.matches(')').count();
    let (negative, percent) = (before.contains(['-', '−', '(']), after.contains('%'));
    (signs <= 1 && units <= 1 && is_in_order).then_some(Undressed { digits, negative, percent })
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether one kind of separator parts the digits into thousands, or into India's lakhs and crores.
fn is_grouped(whole: &str) -> bool {
    let Some(separator) = whole.chars().find(|character| !character.is_ascii_digit()) else { return false };
    let mut groups = whole.split(separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let middle_is = |length: usize| groups.clone().all(|group| group.len() == length);
    ",.'’ \u{a0}\u{2009}\u{202f}".contains(separator)
        && whole.split(separator).all(is_digits)
        && !first.starts_with('0')
        && last.len() == 3
        && (((1..=3).contains(&first.len()) && middle_is(3))
            || (separator == ',' && (1..=2).contains(&first.len()) && middle_is(2)))
}

const fn in_every_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

const POWERS_OF_TEN: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

/// Reads an optional minus sign and up to 16 bytes of digits with at most one `mark`, with no loop over the bytes.
/// Fifteen digits and a power of ten are both exact in a float, so their quotient is rounded correctly.
#[inline(always)]
pub fn parse_short(text: &[u8], span: Range<usize>, mark: Option<u8>) -> Option<f64> {
    let window = text[..span.end].last_chunk::<16>()?;
    let window = u128::from_le_bytes(*window) ^ u128::from_le_bytes([b'0'; 16]);
    if (1..=8).contains(&span.len()) {
        let digits = (window >> 64) as u64 & u64::MAX << (64 - 8 * span.len());
        if non_digits(digits) == 0 {
            return Some(f64::from(eight_digits(digits)));
        }
    }
    let negative = text.get(span.start) == Some(&b'-');
    let length = span.len().wrapping_sub(usize::from(negative));
    if !(1..=16).contains(&length) {
        return None;
    }
    let mut digits = window & u128::MAX << (128 - 8 * length);
    let others = u128::from(non_digits(digits as u64)) | u128::from(non_digits((digits >> 64) as u64)) << 64;
    let mut decimals = 0;
    if others != 0 {
        decimals = others.leading_zeros() as usize / 8;
        if others & (others - 1) != 0 || length == 1 || Some(text[span.end - 1 - decimals]) != mark {
            return None;
        }
        // The digits before the mark move up into its place.
        let before = (others >> 7) - 1;
        digits = (digits & before) << 8 | digits & !(before << 8 | 0xff);
    }
    let whole = i64::from(eight_digits(digits as u64)) * 100_000_000 + i64::from(eight_digits((digits >> 64) as u64));
    let size = whole as f64 / POWERS_OF_TEN[decimals];
    Some(f64::from_bits(size.to_bits() | u64::from(negative) << 63))
}

/// The top bit of each byte that is above 9.
#[inline(always)]
fn non_digits(bytes: u64) -> u64 {
    (((bytes & in_every_byte(0x7f)) + in_every_byte(0x76)) | bytes) & in_every_byte(0x80)
}

/// The value of eight digits, the first in the lowest byte: joins them in pairs, then fours, then all.
#[inline(always)]
fn eight_digits(digits: u64) -> u32 {
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}
