//! Reads a column of short, plain decimals exactly, many at a time.
//!
//! The last bytes of each cell are gathered into integers, one to a lane of a vector, which arithmetic without loops
//! or branches turns into numbers.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x4, mask64x4, prelude::*, u16x16, u32x8, u64x4};

/// What a cell comes out as when it needs a closer look. The commonest marks for a missing value come out as NaN.
pub const UNREAD: f64 = f64::INFINITY;

/// How many cells are gathered at once.
const BLOCK: usize = 64;

/// Four numbers, and for each a word that is zero unless its cell could not be read so.
type Parsed<S> = (f64x4<S>, u64x4<S>);

/// Reads cells of an optional minus sign and up to 16 bytes of digits with at most one `mark`.
pub fn parse_column(
    text: &[u8],
    spans: impl ExactSizeIterator<Item = Range<usize>> + Clone,
    mark: Option<u8>,
) -> Vec<f64> {
    dispatch!(Level::new(), simd => parse_blocks(simd, text, spans, mark))
}

#[inline(always)]
fn parse_blocks<S: Simd>(
    simd: S,
    text: &[u8],
    mut spans: impl ExactSizeIterator<Item = Range<usize>> + Clone,
    mark: Option<u8>,
) -> Vec<f64> {
    let mut numbers = Vec::with_capacity(spans.len());
    let (mut heads, mut tails, mut lengths, mut firsts) = ([0; BLOCK], [0; BLOCK], [0; BLOCK], [0; BLOCK]);
    let mut block = [0.0; BLOCK];
    // Up to eight digits with the mark in one place take a third of the work, so they are tried until a block has others.
    let first = spans.clone().find(|span| !span.is_empty()).map_or(&[][..], |span| &text[span]);
    let places = first.iter().rev().take(8).position(|&byte| Some(byte) == mark).map_or(0, |places| places as u32);
    let (mut is_short, mut has_gaps) = (true, false);
    // A digit is never taken for a mark, so it can stand for "none".
    let mark = in_every_byte(mark.unwrap_or(b'0') ^ b'0');
    while spans.len() > 0 {
        let count = spans.len().min(BLOCK);
        let mut ahead = spans.clone();
        if is_short && places == 0 {
            for lane in 0..count {
                let Some(Range { start, end }) = ahead.next() else { break };
                (tails[lane], lengths[lane]) = (u64::from_le_bytes(ending_at(text, end)), (end - start) as u64);
            }
        } else {
            for lane in 0..count {
                let Some(Range { start, end }) = ahead.next() else { break };
                let window = u128::from_le_bytes(ending_at(text, end));
                (heads[lane], tails[lane]) = (window as u64, (window >> 64) as u64);
                (lengths[lane], firsts[lane]) = ((end - start) as u64, u64::from(text[start]));
            }
        }
        let mut all_faults = u64x4::splat(simd, 0);
        // Each kind has a loop of its own, so that its constants stay in registers.
        macro_rules! read_lanes {
            (|$at:ident, $tail:ident, $length:ident| $read:expr) => {
                for $at in (0..BLOCK).step_by(4).take(count.div_ceil(4)) {
                    let ($tail, $length) = (four(simd, &tails, $at), four(simd, &lengths, $at));
                    let (mut number, mut faults) = $read;
                    // Missing values come too irregularly for a branch to be predicted, so the first one settles it.
                    if has_gaps {
                        let is_missing = is_missing($tail, $length);
                        let other = is_missing.select(f64x4::splat(simd, f64::NAN), f64x4::splat(simd, UNREAD));
                        number = faults.simd_eq(0).select(number, other);
                        faults = is_missing.select(u64x4::splat(simd, 0), faults);
                    }
                    all_faults |= faults;
                    number.store_slice(&mut block[$at..$at + 4]);
                }
            };
        }
        match (is_short, places) {
            (true, 0) => read_lanes!(|at, tail, length| whole_number(tail, length)),
            (true, _) => read_lanes!(|at, tail, length| fixed(four(simd, &heads, at), tail, length, places, mark)),
            (false, _) => read_lanes!(|at, tail, length| decimal(
                four(simd, &heads, at),
                tail,
                length,
                four(simd, &firsts, at),
                mark
            )),
        }
        match all_faults.simd_eq(0).all_true() {
            false if !has_gaps => has_gaps = true,
            false if is_short => (is_short, has_gaps) = (false, false),
            _ => {
                numbers.extend_from_slice(&block[..count]);
                spans = ahead;
            }
        }
    }
    numbers
}

#[inline(always)]
fn four<S: Simd>(simd: S, lanes: &[u64; BLOCK], at: usize) -> u64x4<S> {
    u64x4::from_slice(simd, &lanes[at..at + 4])
}

#[inline(always)]
fn ending_at<const N: usize>(text: &[u8], end: usize) -> [u8; N] {
    match text.get(end.wrapping_sub(N)..end).and_then(<[u8]>::as_array) {
        Some(bytes) => *bytes,
        None => padded_in_front(&text[..end]),
    }
}

#[cold]
fn padded_in_front<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut padded = [0; N];
    padded[N - bytes.len()..].copy_from_slice(bytes);
    padded
}

#[inline(always)]
fn is_missing<S: Simd>(tail: u64x4<S>, length: u64x4<S>) -> mask64x4<S> {
    let is_question_mark = length.simd_eq(1) & (tail >> 56).simd_eq(u64::from(b'?'));
    let is_na = length.simd_eq(2) & (tail >> 48).simd_eq(u64::from(u16::from_le_bytes(*b"NA")));
    length.simd_eq(0) | is_question_mark | is_na
}

#[inline(always)]
fn whole_number<S: Simd>(word: u64x4<S>, length: u64x4<S>) -> Parsed<S> {
    let digits = last_digits(word, length);
    (value(digits), (length - 1) & !7 | non_digits(digits))
}

/// Up to eight digits, the last `places` of them after a mark.
#[inline(always)]
fn fixed<S: Simd>(head: u64x4<S>, tail: u64x4<S>, length: u64x4<S>, places: u32, mark: u64) -> Parsed<S> {
    let (fraction, at_mark) = (u64::MAX << (64 - 8 * places), 0xff << (56 - 8 * places));
    let (digits, not_whole) = whole_number(tail & fraction | (tail << 8 | head >> 56) & !fraction, length - 1);
    let faults = (tail ^ in_every_byte(b'0') ^ mark) & at_mark | (length - u64::from(places + 1)) >> 63;
    (digits / f64::from(10u32.pow(places)), not_whole | faults)
}

/// With a mark there are at most 15 digits. They and the power of ten are exact, so the quotient is rounded correctly.
#[inline(always)]
fn decimal<S: Simd>(head: u64x4<S>, tail: u64x4<S>, length: u64x4<S>, first: u64x4<S>, mark: u64) -> Parsed<S> {
    let simd = head.simd;
    let (zero, one) = (u64x4::splat(simd, 0), u64x4::splat(simd, 1));
    let minus = first.simd_eq(u64::from(b'-')).select(one, zero);
    let length = length - minus;
    let is_short = ((length - 1) & !7).simd_eq(0);
    let head = Eight::read(is_short.select(zero, last_digits(head, length)), mark);
    let tail = Eight::read(last_digits(tail, is_short.select(length, zero)), mark);
    let tail_size = tail.has_mark.select(f64x4::splat(simd, 1e7), f64x4::splat(simd, 1e8));
    let scale = (head.has_mark | tail.has_mark).select(head.scale * 1e8 + tail.scale, f64x4::splat(simd, 1.0));
    let size: u64x4<S> = ((head.digits * tail_size + tail.digits) / scale).bitcast();
    let faults = (length - 1) & !15 | head.faults | tail.faults;
    ((size | minus << 63).bitcast(), (tail.has_mark & (head.has_mark | length.simd_eq(1))).select(one, faults))
}

/// Eight bytes of a decimal.
struct Eight<S: Simd> {
    /// The value of the digits, as if there were no mark.
    digits: f64x4<S>,
    has_mark: mask64x4<S>,
    /// Ten to the number of digits after the mark, or zero if there is no mark.
    scale: f64x4<S>,
    /// Zero unless there is something other than digits and one mark.
    faults: u64x4<S>,
}

impl<S: Simd> Eight<S> {
    #[inline(always)]
    fn read(bytes: u64x4<S>, mark: u64) -> Eight<S> {
        let others = non_digits(bytes) >> 7;
        let has_mark = !others.simd_eq(0);
        let at_mark = (others << 8) - others;
        let before = has_mark.select(others - 1, others);
        Eight {
            digits: value((bytes & before) << 8 | bytes & !(before | at_mark)),
            has_mark,
            // A one in the mark's place, read as a number.
            scale: value(others),
            faults: others & before | (bytes ^ mark) & at_mark,
        }
    }
}

const fn in_every_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Turns `0` to `9` into 0 to 9, and all but the last `length` bytes into leading zeros.
/// The length counts modulo eight, and zero keeps all.
#[inline(always)]
fn last_digits<S: Simd>(word: u64x4<S>, length: u64x4<S>) -> u64x4<S> {
    let ones = u64x4::splat(word.simd, u64::MAX);
    (word ^ in_every_byte(b'0')) & ones << ((ones - length + 1) << 3 & 63)
}

/// The top bit of each byte that is above 9.
#[inline(always)]
fn non_digits<S: Simd>(bytes: u64x4<S>) -> u64x4<S> {
    (((bytes & in_every_byte(0x7f)) + in_every_byte(0x76)) | bytes) & in_every_byte(0x80)
}

/// The value of eight digits, the first in the lowest byte: joins them in pairs, then in fours, then all.
#[inline(always)]
fn value<S: Simd>(digits: u64x4<S>) -> f64x4<S> {
    let pairs = (digits.bitcast::<u16x16<S>>() * (10 << 8 | 1)) >> 8;
    let fours: u64x4<S> = ((pairs.bitcast::<u32x8<S>>() * (100 << 16 | 1)) >> 16).bitcast();
    let all = (fours & 0xffff_ffff) * 10_000 + (fours >> 32);
    // Above 2^52 a float's last bits count in ones, which converts without an instruction that AVX2 lacks.
    const OFFSET: f64 = (1u64 << 52) as f64;
    (all | OFFSET.to_bits()).bitcast::<f64x4<S>>() - OFFSET
}
