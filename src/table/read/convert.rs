//! Turns a chunk's cells into typed columns, one column at a time.
//! Each kind has a quick path for the cells that it knows, and one careful path that decides all others.

use std::sync::{Arc, LazyLock};

use arrow_buffer::ScalarBuffer;
use fearless_simd::{Level, dispatch, prelude::*, u8x16, u8x32};

use crate::table::cells::date::Orders;
use crate::table::cells::matching::{means_missing, nearest};
use crate::table::cells::number::Notation;
use crate::table::cells::untyped::{Cells, Stored};
use crate::table::cells::vocabulary::Vocabulary;
use crate::table::columns::table::Column;
use crate::table::columns::texts::Texts;
use crate::table::error::{CellProblem, NameList, Problem, TableError};
use crate::theory::schema::{Bases, Code, DateOrder, Field, Kind, is_day_number};

/// A declared column, bound to its index in the file.
pub struct Converter<'a> {
    pub field: &'a Field,
    pub column: usize,
    pub vocabulary: Arc<Vocabulary>,
    /// For a date.
    pub orders: Orders,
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
        Converter::with_vocabulary(field, column, Arc::new(Vocabulary::of(field)))
    }

    pub fn with_vocabulary(field: &'a Field, column: usize, vocabulary: Arc<Vocabulary>) -> Converter<'a> {
        Converter { field, column, vocabulary, orders: Orders::of(declared_order(field)) }
    }

    /// Whether what the cells mean depends on the file's decimal mark, so that later rows must not contradict it.
    pub fn needs_decimal_mark(&self) -> bool {
        match self.field.kind {
            Kind::Number { .. } => true,
            Kind::Bool | Kind::Category(_) | Kind::Dna(_) | Kind::Date { .. } | Kind::Text => false,
        }
    }

    pub fn convert(&self, rows: &dyn Cells, notation: Notation) -> (Column, BadCells) {
        let (notation, mut bad) = (rows.notation(self.column, notation), BadCells::default());
        let column = match &self.field.kind {
            Kind::Number { missing } => Column::Numbers(self.numbers(rows, notation, missing, &mut bad)),
            Kind::Date { missing, .. } => Column::Numbers(self.dates(rows, missing, &mut bad).into()),
            Kind::Text => Column::Texts(self.texts(rows, &mut bad)),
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
        without(missing, numbers).into()
    }

    fn dates(&self, rows: &dyn Cells, missing: &[f64], bad: &mut BadCells) -> Vec<f64> {
        let mut days = rows.stored_dates(self.column).map(|days| days.unwrap_or_else(|_| vec![f64::MAX; rows.count()]));
        for (row, day) in
            days.iter_mut().flatten().enumerate().filter(|(_, day)| !day.is_nan() && !is_day_number(**day))
        {
            *day = f64::NAN;
            if !rows.content(row, self.column).is_empty() {
                bad.note(row);
            }
        }
        let read = |row: usize| match &*rows.content(row, self.column) {
            cell if self.means_missing(cell, Notation::LikelyPoint) => f64::NAN,
            cell => self.orders.day(cell).inspect_err(|_| bad.note(row)).unwrap_or(f64::NAN),
        };
        without(missing, days.unwrap_or_else(|| (0..rows.count()).map(read).collect()))
    }

    fn texts(&self, rows: &dyn Cells, bad: &mut BadCells) -> Texts {
        let (mut texts, is_typed) = (Texts::with_capacity(rows.count()), rows.stored(self.column) == Stored::Typed);
        for row in 0..rows.count() {
            let cell = &*rows.content(row, self.column);
            // A placeholder is short, or else starts with a symbol.
            let is_plain = cell.is_ascii()
                && !matches!(cell, [..b'0' | b'=', ..] | [b'd' | b'D', _, _, _, _] | [b'E', _, _, b':', ..]);
            let is_sound = || str::from_utf8(cell).is_ok_and(|text| self.placeholder(rows, row, text).is_none());
            texts.push(match cell {
                _ if self.means_missing(cell, Notation::LikelyPoint) => b"",
                // A column of whole numbers with a gap in it is often stored as floats.
                [whole @ .., b'.', b'0'] if is_typed => whole,
                _ if is_plain || is_sound() => cell,
                _ => {
                    bad.note(row);
                    b""
                }
            });
        }
        texts
    }

    /// For a kind that has no codes.
    #[inline]
    fn means_missing(&self, content: &[u8], notation: Notation) -> bool {
        let is_mark = |content| self.vocabulary.is_mark(content, notation);
        means_missing(content) || !self.field.missing.is_empty() && str::from_utf8(content).is_ok_and(is_mark)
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
            Kind::Date { .. } => (rows.stored_dates(self.column).and_then(Result::err))
                .or_else(|| self.orders.day(&content).err())
                .unwrap_or(CellProblem::NotADate),
            Kind::Text => unreachable!("any other cell is text"),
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
        Kind::Number { .. } | Kind::Bool | Kind::Category(_) | Kind::Date { .. } | Kind::Text => None,
    }
}

pub fn declared_order(field: &Field) -> Option<DateOrder> {
    if let Kind::Date { order, .. } = field.kind { order } else { None }
}

/// The numbers, with NaN for those that stand for no value.
fn without(missing: &[f64], mut numbers: Vec<f64>) -> Vec<f64> {
    for &mark in missing {
        numbers.iter_mut().for_each(|number| *number = if *number == mark { f64::NAN } else { *number });
    }
    numbers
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
pub fn letters_to_bases(letters: &mut [u8]) -> bool {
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
