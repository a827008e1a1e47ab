//! Turns a chunk's cells into typed columns, one column at a time.
//! Each kind has a quick path for the cells that it knows, and one careful path that decides all others.

use std::sync::{Arc, LazyLock};

use arrow_buffer::ScalarBuffer;
use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x32};

use crate::table::cells::matching::{means_missing, nearest};
use crate::table::cells::number::Notation;
use crate::table::cells::untyped::{Cells, Stored};
use crate::table::cells::vocabulary::Vocabulary;
use crate::table::columns::table::Column;
use crate::table::error::{CellProblem, NameList, Problem, TableError};
use crate::theory::schema::{Bases, Code, Field, Kind};

/// A declared column, bound to its index in the file.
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
        self.first_row = Some(self.first_row.map_or(row, |first| first.min(row)));
    }
}

impl<'a> Converter<'a> {
    pub fn new(field: &'a Field, column: usize) -> Converter<'a> {
        Converter { field, column, vocabulary: Arc::new(Vocabulary::of(field)) }
    }

    /// Whether what the cells mean depends on the file's decimal mark, so that later rows must not contradict it.
    pub fn needs_decimal_mark(&self) -> bool {
        match self.field.kind {
            Kind::Number { .. } => true,
            Kind::Bool | Kind::Category(_) | Kind::Dna(_) => false,
        }
    }

    pub fn convert(&self, rows: &dyn Cells, notation: Notation) -> (Column, BadCells) {
        let (notation, mut bad) = (rows.notation(self.column, notation), BadCells::default());
        let column = match &self.field.kind {
            Kind::Number { missing } => Column::Numbers(self.numbers(rows, notation, missing, &mut bad)),
            Kind::Bool | Kind::Category(_) => Column::Codes(self.codes(rows, notation, &mut bad)),
            Kind::Dna(positions) => {
                let length = positions.length();
                Column::Sequences { length, bases: self.sequences(rows, length, &mut bad) }
            }
        };
        (column, bad)
    }

    /// The buffer is copied only if a cell has to change, and somebody else holds it.
    fn numbers(&self, rows: &dyn Cells, notation: Notation, missing: &[f64], bad: &mut BadCells) -> ScalarBuffer<f64> {
        let plain = rows.plain_numbers(self.column, notation.plain_mark());
        if missing.is_empty() && !dispatch!(Level::new(), _simd => any_infinite(&plain)) {
            return plain;
        }
        let mut numbers = Vec::from(plain);
        for (row, number) in numbers.iter_mut().enumerate().filter(|(_, number)| number.is_infinite()) {
            let content = rows.content(row, self.column);
            *number = other_number(&content, notation).unwrap_or(f64::NAN);
            if number.is_nan() && !self.means_missing(&content, notation) {
                bad.note(row);
            }
        }
        for &mark in missing {
            numbers.iter_mut().for_each(|number| *number = if *number == mark { f64::NAN } else { *number });
        }
        numbers.into()
    }

    /// For a kind that has no codes.
    fn means_missing(&self, content: &[u8], notation: Notation) -> bool {
        means_missing(content)
            || str::from_utf8(content).is_ok_and(|content| self.vocabulary.is_mark(content, notation))
    }

    fn codes(&self, rows: &dyn Cells, notation: Notation, bad: &mut BadCells) -> Vec<Code> {
        let are_bools = rows.stored(self.column) == Stored::Bools;
        rows.codes(self.column, &mut |row| {
            let content = rows.content(row, self.column);
            let code = str::from_utf8(&content).ok().and_then(|content| {
                if self.placeholder(rows, row, content).is_some() {
                    return None;
                }
                let truth = are_bools.then(|| self.vocabulary.truth(content.parse().ok()?)).flatten();
                let read = if rows.is_text(row, self.column) { Vocabulary::code } else { Vocabulary::stored_number };
                truth.or_else(|| read(&self.vocabulary, content, notation))
            });
            if code.is_none() {
                bad.note(row);
            }
            code
        })
    }

    /// An open category would take such a cell for one of its other values.
    fn placeholder(&self, rows: &dyn Cells, row: usize, content: &str) -> Option<CellProblem> {
        rows.placeholder(row, self.column, content).filter(|_| !self.vocabulary.declares(content.as_bytes()))
    }

    fn sequences(&self, rows: &dyn Cells, length: usize, bad: &mut BadCells) -> Vec<u8> {
        let mut bases = rows.letters(self.column, length);
        if !letters_to_bases(&mut bases) {
            for (row, sequence) in bases.chunks_exact_mut(length).enumerate().filter(|(_, bases)| bases.contains(&0)) {
                let content = rows.content(row, self.column);
                if self.means_missing(&content, Notation::LikelyPoint) {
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
    pub fn error(&self, rows: &dyn Cells, row: usize, notation: Notation) -> TableError {
        let content = rows.content(row, self.column);
        let value = String::from_utf8_lossy(&content).into_owned();
        let problem = match &self.field.kind {
            _ if str::from_utf8(&content).is_err() => CellProblem::NotUtf8,
            Kind::Number { .. } => {
                rows.notation(self.column, notation).read(&content).err().unwrap_or(CellProblem::NotANumber)
            }
            _ if let Some(problem) = self.placeholder(rows, row, &value) => problem,
            Kind::Bool => CellProblem::NotABool,
            Kind::Category(_)
                if let Some(code) = self.vocabulary.quoted_like(&value, rows.notation(self.column, notation)) =>
            {
                let code = code.to_owned();
                if rows.is_text(row, self.column) {
                    CellProblem::OtherDigits { code }
                } else {
                    CellProblem::CodeAsNumber { code }
                }
            }
            kind @ Kind::Category(_) => {
                let names = kind.value_names();
                let nearest = nearest(&value, names.iter().copied());
                CellProblem::UndeclaredValue { nearest, declared: NameList::new(&names) }
            }
            Kind::Dna(positions) => {
                let is_base = |letter: char| u8::try_from(letter).ok().and_then(Bases::from_letter).is_some();
                match value.chars().zip(1..).find(|&(letter, _)| !is_base(letter)) {
                    Some((letter, position)) => CellProblem::NotABase { letter, position },
                    None => CellProblem::SequenceLength { found: value.len(), expected: positions.length() },
                }
            }
        };
        rows.error(row, self.column, Problem::Cell { column: self.field.name.clone(), value, problem })
    }
}

/// How many bases each cell has, for a kind that holds sequences.
pub fn sequence_length(kind: &Kind) -> Option<usize> {
    match kind {
        Kind::Dna(positions) => Some(positions.length()),
        Kind::Number { .. } | Kind::Bool | Kind::Category(_) => None,
    }
}

#[inline(always)]
fn any_infinite(numbers: &[f64]) -> bool {
    numbers.iter().fold(0u64, |any, number| any | u64::from(number.is_infinite())) != 0
}

/// Reads a cell that is not a short, plain decimal.
pub fn other_number(cell: &[u8], notation: Notation) -> Result<f64, CellProblem> {
    if notation.plain_mark() == Some(b'.')
        && let Ok(number) = fast_float2::parse::<f64, _>(cell)
        && number.is_finite()
    {
        return Ok(number);
    }
    if means_missing(cell) { Ok(f64::NAN) } else { notation.read(cell) }
}

/// Replaces each IUPAC letter with its [`Bases`], and any other byte with zero. True if there was no other byte.
fn letters_to_bases(letters: &mut [u8]) -> bool {
    dispatch!(Level::new(), simd => look_up_letters(simd, letters))
}

#[inline(always)]
fn look_up_letters<S: Simd>(simd: S, letters: &mut [u8]) -> bool {
    /// By a letter's last five bits, which are the same in both cases.
    static BASES: LazyLock<[u8; 32]> = LazyLock::new(|| {
        std::array::from_fn(|index| Bases::from_letter(b'@' + index as u8).map_or(0, |bases| bases.0))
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
