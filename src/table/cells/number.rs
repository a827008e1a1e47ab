//! Numbers as people write them: either decimal mark, thousands separators, currency signs and percentages.
//! Every path gives the float nearest to the decimal that is written.

use crate::table::error::CellProblem;
use crate::table::options::Decimal;

/// What is known of a file's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Known(Decimal),
    /// Nothing says otherwise, so `1.234` has a decimal point; but `1,234` could be either.
    LikelyPoint,
    /// Something suggests a decimal comma, or both marks occur, so `1.234` could be either too.
    Unknown,
}

impl Notation {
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

/// Reads a number with any affixes. The result may be infinite.
pub fn parse(cell: &[u8], decimal: Decimal) -> Option<f64> {
    if decimal == Decimal::Point
        && let Ok(number) = fast_float2::parse::<f64, _>(cell)
    {
        return (!number.is_nan()).then_some(number);
    }
    let first = cell.iter().position(|&byte| byte.is_ascii_digit() || byte == decimal.mark())?;
    let last = cell.iter().rposition(|&byte| byte.is_ascii_digit() || byte == decimal.mark())?;
    let Affixes { negative, percent } = Affixes::read(&cell[..first], &cell[last + 1..])?;
    let (mantissa, exponent) = split_at_first(&cell[first..=last], |byte| byte | 0x20 == b'e');
    let (whole, fraction) = split_at_first(mantissa, |byte| byte == decimal.mark());
    let fraction = fraction.unwrap_or_default();
    if !is_digits(fraction) || !(is_digits(whole) || is_grouped(whole)) {
        return None;
    }
    let mut plain = Vec::with_capacity(cell.len() + 16);
    plain.extend_from_slice(whole);
    plain.retain(u8::is_ascii_digit);
    plain.push(b'.');
    plain.extend_from_slice(fraction);
    // Moving the exponent keeps `35%` the very float that `0.35` is, which dividing would not.
    match (exponent, percent) {
        (None, false) => {}
        (None, true) => plain.extend_from_slice(b"e-2"),
        (Some(exponent), _) => {
            let exponent: i32 = str::from_utf8(exponent).ok()?.parse().ok()?;
            plain.extend(format!("e{}", i64::from(exponent) - 2 * i64::from(percent)).bytes());
        }
    }
    fast_float2::parse::<f64, _>(plain).ok().map(|size| if negative { -size } else { size })
}

fn split_at_first(bytes: &[u8], is_cut: impl Fn(u8) -> bool) -> (&[u8], Option<&[u8]>) {
    bytes.iter().position(|&byte| is_cut(byte)).map_or((bytes, None), |at| (&bytes[..at], Some(&bytes[at + 1..])))
}

/// What the signs round a number's digits say.
#[derive(Default)]
struct Affixes {
    negative: bool,
    percent: bool,
}

impl Affixes {
    /// Allows one plus or minus sign, and one currency or percent sign. An accountant's brackets are a minus sign.
    fn read(before: &[u8], after: &[u8]) -> Option<Affixes> {
        let mut affixes = Affixes::default();
        let (mut signs, mut units, mut open_brackets) = (0, 0, 0);
        for (side, is_before) in [(before, true), (after, false)].into_iter().filter(|(side, _)| !side.is_empty()) {
            for sign in str::from_utf8(side).ok()?.chars() {
                match (sign, is_before) {
                    ('+', true) => signs += 1,
                    ('-' | '−', true) => (signs, affixes.negative) = (signs + 1, true),
                    ('(', true) => (signs, affixes.negative, open_brackets) = (signs + 1, true, open_brackets + 1),
                    (')', false) => open_brackets -= 1,
                    ('%', false) => (units, affixes.percent) = (units + 1, true),
                    _ if is_currency(sign) => units += 1,
                    _ if sign.is_whitespace() => {}
                    _ => return None,
                }
            }
        }
        (signs <= 1 && units <= 1 && open_brackets == 0).then_some(affixes)
    }
}

pub fn is_currency(sign: char) -> bool {
    matches!(sign, '$' | '£' | '¥' | '฿' | '\u{20a0}'..='\u{20c0}')
}

fn is_digits(bytes: &[u8]) -> bool {
    bytes.iter().all(u8::is_ascii_digit)
}

const THOUSANDS_SEPARATORS: [&str; 8] = [",", ".", " ", "'", "’", "\u{a0}", "\u{2009}", "\u{202f}"];

/// Whether one kind of separator parts the digits into thousands, or commas into India's lakhs and crores.
fn is_grouped(whole: &[u8]) -> bool {
    let (first, rest) = whole.split_at(whole.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let starts = |bytes: &[u8], separator: &str| bytes.iter().take(separator.len()).copied().eq(separator.bytes());
    let Some(separator) = THOUSANDS_SEPARATORS.into_iter().find(|separator| starts(rest, separator)) else {
        return false;
    };
    let Some((middle, last)) = rest.split_at_checked(rest.len().wrapping_sub(separator.len() + 3)) else {
        return false;
    };
    let is_group = |group: &[u8], digits: usize| {
        group.len() == separator.len() + digits && starts(group, separator) && is_digits(&group[separator.len()..])
    };
    let leads_in = |digits: usize| {
        (1..=digits).contains(&first.len())
            && middle.chunks(separator.len() + digits).all(|group| is_group(group, digits))
    };
    first.first() != Some(&b'0') && is_group(last, 3) && (leads_in(3) || (separator == "," && leads_in(2)))
}
