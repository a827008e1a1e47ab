//! Gives a column of cells their codes, by recalling the answer for each cell whose very bytes have occurred before.
//! Quotes, padding and letter case are part of what is recalled, so an untidy column is as quick as a tidy one.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::schema::{Code, MISSING};

const SLOTS: usize = 256;

/// Fills `codes` from `spans`. `decide` gets the row of each new cell, and of every cell that it gives no code.
pub fn codes(
    text: &[u8],
    spans: impl Iterator<Item = Range<usize>> + Clone,
    codes: &mut [Code],
    decide: &mut dyn FnMut(usize) -> Option<Code>,
) {
    if spans.clone().take(64).all(|span| span.len() < 8) {
        fill::<8>(text, spans, codes, decide);
    } else {
        dispatch!(Level::new(), _simd => fill::<32>(text, spans, codes, decide));
    }
}

/// A key is a cell with the delimiter after it, then zeros. So no two cells share a key, and no key is all zeros.
#[inline(always)]
fn fill<const KEY: usize>(
    text: &[u8],
    spans: impl Iterator<Item = Range<usize>>,
    codes: &mut [Code],
    decide: &mut dyn FnMut(usize) -> Option<Code>,
) {
    let (mut keys, mut answers) = ([[0; KEY]; SLOTS], [MISSING; SLOTS]);
    for (row, (code, span)) in codes.iter_mut().zip(spans).enumerate() {
        let length = span.end - span.start;
        let Some(bytes) = text[span.start..].first_chunk::<KEY>().filter(|_| length < KEY) else {
            *code = decide(row).unwrap_or(MISSING);
            continue;
        };
        let key = first_bytes(bytes, length + 1);
        let slot = slot(&key);
        *code = if keys[slot] == key {
            answers[slot]
        } else if keys[slot ^ 1] == key {
            answers[slot ^ 1]
        } else if let Some(code) = decide(row) {
            // A neighbour's slot takes the older key, so that two common values never keep evicting each other.
            if keys[slot] != [0; KEY] {
                (keys[slot ^ 1], answers[slot ^ 1]) = (keys[slot], answers[slot]);
            }
            (keys[slot], answers[slot]) = (key, code);
            code
        } else {
            MISSING
        };
    }
}

#[inline(always)]
fn first_bytes<const KEY: usize>(bytes: &[u8; KEY], count: usize) -> [u8; KEY] {
    static ONES_THEN_ZEROS: [[u8; 32]; 2] = [[0xff; 32], [0; 32]];
    let masks = &ONES_THEN_ZEROS.as_flattened()[32 - count..][..KEY];
    let mut key = [0; KEY];
    let words = bytes.as_chunks::<8>().0.iter().zip(masks.as_chunks::<8>().0);
    for (kept, (word, mask)) in key.as_chunks_mut::<8>().0.iter_mut().zip(words) {
        *kept = (u64::from_le_bytes(*word) & u64::from_le_bytes(*mask)).to_le_bytes();
    }
    key
}

#[inline(always)]
fn slot(key: &[u8]) -> usize {
    let mixed =
        key.as_chunks::<8>().0.iter().fold(0u64, |mixed, word| mixed.rotate_left(5) ^ u64::from_le_bytes(*word));
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}
