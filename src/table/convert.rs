//! Turns a chunk's cells into typed columns, one column at a time.
//! Each kind has a quick path for the cells that it knows, and one careful path that decides all others.

use std::sync::{Arc, LazyLock};

use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x32};

use super::columns::Column;
use super::digits::UNREAD;
use super::error::{CellProblem, Names, Problem, TableError};
use super::number::Notation;
use super::recall;
use super::rows::Rows;
use super::split::{content, narrow};
use super::text::{means_missing, nearest};
use super::vocabulary::Vocabulary;
use crate::schema::{Bases, Code, Field, Kind};

/// A declared column, bound to its place in the file.
pub struct Converter<'a> {
    pub field: &'a Field,
    pub column: usize,
    pub vocabulary: Arc<Vocabulary>,
}

/// The cells of one column in one chunk that do not fit its type.
#[derive(Default)]
pub struct BadCells {
    pub count: usize,
    pub first_row: Option<usize>,
}

impl BadCells {
    #[cold]
    fn note(&mut self, row: usize) {
        self.count += 1;
        self.first_row = self.first_row.or(Some(row));
    }
}

impl<'a> Converter<'a> {
    pub fn new(field: &'a Field, column: usize) -> Converter<'a> {
        Converter { field, column, vocabulary: Arc::new(Vocabulary::new(&field.kind)) }
    }

    pub fn convert(&self, rows: &Rows, notation: Notation) -> (Column, BadCells) {
        let mut bad = BadCells::default();
        let column = match &self.field.kind {
            Kind::Number { missing } => Column::Numbers(self.numbers(rows, notation, missing, &mut bad).into()),
            Kind::Bool | Kind::Category(_) => Column::Codes(self.codes(rows, notation, &mut bad)),
            Kind::Dna(positions) => {
                let length = positions.length();
                Column::Sequences { length, bases: self.sequences(rows, length, &mut bad) }
            }
        };
        (column, bad)
    }

    fn numbers(&self, rows: &Rows, notation: Notation, missing: &[f64], bad: &mut BadCells) -> Vec<f64> {
        let mut numbers = rows.plain_numbers(self.column, notation.plain_mark());
        if numbers.contains(&UNREAD) {
            let others = numbers
                .iter_mut()
                .zip(rows.spans(self.column))
                .enumerate()
                .filter(|(_, (number, _))| **number == UNREAD);
            for (row, (number, span)) in others {
                *number = other_number(&rows.text()[span], notation).inspect_err(|_| bad.note(row)).unwrap_or(f64::NAN);
            }
        }
        if !missing.is_empty() {
            numbers.iter_mut().filter(|number| missing.contains(number)).for_each(|number| *number = f64::NAN);
        }
        numbers
    }

    fn codes(&self, rows: &Rows, notation: Notation, bad: &mut BadCells) -> Vec<Code> {
        let mut codes = vec![0; rows.count()];
        recall::codes(rows.text(), rows.spans(self.column), &mut codes, &mut |row| {
            let content = rows.content(row, self.column);
            let code = str::from_utf8(&content).ok().and_then(|content| self.vocabulary.code(content, notation));
            if code.is_none() {
                bad.note(row);
            }
            code
        });
        codes
    }

    fn sequences(&self, rows: &Rows, length: usize, bad: &mut BadCells) -> Vec<u8> {
        let text = rows.text();
        let mut bases = Vec::with_capacity(rows.count() * length);
        for span in rows.spans(self.column) {
            match &text[narrow(text, span)] {
                letters if letters.len() == length && !(length <= 4 && means_missing(letters)) => {
                    bases.extend_from_slice(letters)
                }
                _ => bases.resize(bases.len() + length, 0),
            }
        }
        if !letters_to_bases(&mut bases) {
            for (row, sequence) in bases.chunks_exact_mut(length).enumerate().filter(|(_, bases)| bases.contains(&0)) {
                let content = rows.content(row, self.column);
                if means_missing(&content) {
                    sequence.fill(Bases::MISSING.0);
                } else if content.len() == length {
                    sequence.copy_from_slice(&content);
                    letters_to_bases(sequence);
                }
                if sequence.contains(&0) {
                    bad.note(row);
                }
            }
        }
        bases
    }

    /// Why this row's cell does not fit.
    pub fn error(&self, rows: &Rows, row: usize, notation: Notation) -> TableError {
        let content = rows.content(row, self.column);
        let value = String::from_utf8_lossy(&content).into_owned();
        let problem = match &self.field.kind {
            _ if str::from_utf8(&content).is_err() => CellProblem::NotUtf8,
            Kind::Number { .. } => notation.read(&content).err().unwrap_or(CellProblem::NotANumber),
            Kind::Bool => CellProblem::NotABool,
            kind @ Kind::Category(_) => {
                let names = kind.value_names();
                let nearest = nearest(&value, names.iter().copied()).map(str::to_owned);
                CellProblem::UndeclaredValue { nearest, declared: Names::new(&names) }
            }
            Kind::Dna(positions) => {
                let is_base = |letter: char| u8::try_from(letter).ok().and_then(Bases::from_letter).is_some();
                match value.chars().zip(1..).find(|&(letter, _)| !is_base(letter)) {
                    Some((letter, place)) => CellProblem::NotABase { letter, place },
                    None => CellProblem::SequenceLength { found: value.len(), expected: positions.length() },
                }
            }
        };
        Problem::Cell { column: self.field.name.clone(), value, problem }.at(rows.line(row, self.column))
    }
}

/// Reads a cell that is not a short, plain decimal.
fn other_number(cell: &[u8], notation: Notation) -> Result<f64, CellProblem> {
    if notation.plain_mark() == Some(b'.')
        && let Ok(number) = fast_float2::parse::<f64, _>(cell)
        && number.is_finite()
    {
        return Ok(number);
    }
    let content = content(cell);
    if means_missing(&content) { Ok(f64::NAN) } else { notation.read(&content) }
}

/// Replaces each IUPAC letter with its [`Bases`], and any other byte with zero. True if there was no other byte.
fn letters_to_bases(letters: &mut [u8]) -> bool {
    dispatch!(Level::new(), simd => look_up_letters(simd, letters))
}

#[inline(always)]
fn look_up_letters<S: Simd>(simd: S, letters: &mut [u8]) -> bool {
    /// By a letter's last five bits, which are the same in both cases.
    static BASES: LazyLock<[u8; 32]> = LazyLock::new(|| {
        std::array::from_fn(|place| Bases::from_letter(b'@' + place as u8).map_or(0, |bases| bases.0))
    });
    let before_p = u8x32::block_splat(u8x16::from_slice(simd, &BASES[..16]));
    let from_p = u8x32::block_splat(u8x16::from_slice(simd, &BASES[16..]));
    let (blocks, rest) = letters.as_chunks_mut::<32>();
    let mut padded = [[b'A'; 32]];
    padded[0][..rest.len()].copy_from_slice(rest);
    let mut least = u8x32::splat(simd, 1);
    for blocks in [blocks, &mut padded] {
        for block in blocks {
            let letters = u8x32::from_slice(simd, block);
            let (early, late) =
                (before_p.swizzle_dyn_within_blocks(letters & 15), from_p.swizzle_dyn_within_blocks(letters & 15));
            let bases = (letters & 16).simd_eq(0).select(early, late);
            let bases = (letters & 0xc0).simd_eq(0x40).select(bases, u8x32::splat(simd, 0));
            least = least.min(bases);
            bases.store_slice(block);
        }
    }
    rest.copy_from_slice(&padded[0][..rest.len()]);
    !least.simd_eq(0).any_true()
}
