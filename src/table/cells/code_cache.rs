//! Gives a column of cells their codes, through a cache that is keyed by each cell's bytes.
//! Quotes, padding and letter case are part of the key, so an untidy column is as quick as a tidy one.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::theory::schema::{Code, MISSING};

const SLOTS: usize = 256;

/// Gets the row of each new cell, and of every cell that it gives no code.
pub type Decide<'a> = &'a mut dyn FnMut(usize) -> Option<Code>;

/// Fills `codes` from the cells at `spans`.
pub fn codes(text: &[u8], spans: impl Iterator<Item = Range<usize>> + Clone, codes: &mut [Code], decide: Decide) {
    match spans.clone().take(64).map(|span| span.len()).max().unwrap_or(0) {
        ..8 => by_text::<8>(text, spans, codes, decide),
        8..16 => by_text::<16>(text, spans, codes, decide),
        _ => dispatch!(Level::new(), _simd => by_text::<32>(text, spans, codes, decide)),
    }
}

#[inline(always)]
fn by_text<const KEY: usize>(
    text: &[u8],
    spans: impl Iterator<Item = Range<usize>>,
    codes: &mut [Code],
    decide: Decide,
) {
    by_key(
        spans.map(
            #[inline(always)]
            |span| key::<KEY>(text, span),
        ),
        codes,
        decide,
    );
}

/// Cells with equal keys must be equal, and no key may be all ones. A cell without a key is always decided anew.
#[inline(always)]
pub fn by_key<const KEY: usize>(cells: impl Iterator<Item = Option<[u8; KEY]>>, codes: &mut [Code], decide: Decide) {
    let (mut keys, mut answers) = ([[u8::MAX; KEY]; SLOTS], [MISSING; SLOTS]);
    for (row, (code, key)) in codes.iter_mut().zip(cells).enumerate() {
        let Some(key) = key else {
            *code = decide(row).unwrap_or(MISSING);
            continue;
        };
        let slot = slot(&key);
        *code = if keys[slot] == key {
            answers[slot]
        } else if keys[slot ^ 1] == key {
            answers[slot ^ 1]
        } else if let Some(code) = decide(row) {
            // A neighbour's slot takes the older key, so that two common values never keep evicting each other.
            if keys[slot] != [u8::MAX; KEY] {
                (keys[slot ^ 1], answers[slot ^ 1]) = (keys[slot], answers[slot]);
            }
            (keys[slot], answers[slot]) = (key, code);
            code
        } else {
            MISSING
        };
    }
}

/// A short cell's key: its bytes, then zeros, and its length last.
#[inline(always)]
pub fn padded<const KEY: usize>(cell: &[u8]) -> Option<[u8; KEY]> {
    let mut key = [0; KEY];
    key[..KEY - 1].get_mut(..cell.len())?.copy_from_slice(cell);
    key[KEY - 1] = cell.len() as u8;
    Some(key)
}

/// As [`padded`], by a copy of one fixed size.
#[inline(always)]
fn key<const KEY: usize>(text: &[u8], span: Range<usize>) -> Option<[u8; KEY]> {
    let length = span.end - span.start;
    match text[span.start..].first_chunk::<KEY>() {
        _ if length >= KEY => None,
        Some(bytes) => Some(first_bytes(bytes, length)),
        None => padded(&text[span]),
    }
}

#[inline(always)]
fn first_bytes<const KEY: usize>(bytes: &[u8; KEY], count: usize) -> [u8; KEY] {
    static ONES_THEN_ZEROS: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
    let masks = &ONES_THEN_ZEROS.as_flattened()[32 - count..][..KEY];
    let mut key = [0; KEY];
    let words = bytes.as_chunks::<8>().0.iter().zip(masks.as_chunks::<8>().0);
    for (index, (kept, (word, mask))) in key.as_chunks_mut::<8>().0.iter_mut().zip(words).enumerate() {
        let length = if index == KEY / 8 - 1 { (count as u64) << 56 } else { 0 };
        *kept = (u64::from_le_bytes(*word) & u64::from_le_bytes(*mask) | length).to_le_bytes();
    }
    key
}

#[inline(always)]
fn slot(key: &[u8]) -> usize {
    let mixed =
        key.as_chunks::<8>().0.iter().fold(0u64, |mixed, word| mixed.rotate_left(5) ^ u64::from_le_bytes(*word));
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}
