//! Turns a chunk's cells into typed columns, one column at a time.
//! Each kind has a quick path for the cells that it knows, and one careful path that decides all others.

use std::sync::{Arc, LazyLock};

use fearless_simd::{Level, dispatch};

use super::columns::Column;
use super::error::{CellProblem, Names, Problem, TableError};
use super::number::{Notation, parse_short};
use super::rows::Rows;
use super::text::{means_missing, nearest};
use super::vocabulary::{Memo, Vocabulary};
use crate::schema::{Bases, Code, Field, Kind, MISSING};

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
        self.first_row = Some(self.first_row.map_or(row, |first| first.min(row)));
    }
}

impl<'a> Converter<'a> {
    pub fn new(field: &'a Field, column: usize) -> Converter<'a> {
        Converter { field, column, vocabulary: Arc::new(Vocabulary::new(&field.kind)) }
    }

    pub fn convert(&self, rows: &Rows, notation: Notation) -> (Column, BadCells) {
        let mut bad = BadCells::default();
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

    fn numbers(&self, rows: &Rows, notation: Notation, missing: &[f64], bad: &mut BadCells) -> Vec<f64> {
        let (text, mark) = (rows.text(), notation.plain_mark());
        let mut numbers = vec![0.0; rows.count()];
        for (row, (number, span)) in numbers.iter_mut().zip(rows.spans(self.column)).enumerate() {
            *number = match parse_short(text, span.clone(), mark) {
                Some(number) => number,
                None => self.other_number(rows, row, &text[span], notation, bad),
            };
        }
        if !missing.is_empty() {
            numbers.iter_mut().filter(|number| missing.contains(number)).for_each(|number| *number = f64::NAN);
        }
        numbers
    }

    #[inline(never)]
    fn other_number(&self, rows: &Rows, row: usize, narrowed: &[u8], notation: Notation, bad: &mut BadCells) -> f64 {
        if matches!(narrowed, b"" | b"?" | b"NA") {
            return f64::NAN;
        }
        if notation.plain_mark() == Some(b'.')
            && let Ok(number) = fast_float2::parse::<f64, _>(narrowed)
            && number.is_finite()
        {
            return number;
        }
        let content = rows.content(row, self.column);
        if means_missing(&content) {
            return f64::NAN;
        }
        notation.read(&content).inspect_err(|_| bad.note(row)).unwrap_or(f64::NAN)
    }

    fn codes(&self, rows: &Rows, notation: Notation, bad: &mut BadCells) -> Vec<Code> {
        let (text, known) = (rows.text(), &self.vocabulary.known);
        let mut met = Memo::default();
        let mut codes = vec![0; rows.count()];
        for (row, (code, span)) in codes.iter_mut().zip(rows.spans(self.column)).enumerate() {
            *code = match known.get(text, span.clone()).or_else(|| met.get(text, span)) {
                Some(code) => code,
                None => self.other_code(rows, row, notation, &mut met, bad),
            };
        }
        codes
    }

    #[inline(never)]
    fn other_code(&self, rows: &Rows, row: usize, notation: Notation, met: &mut Memo, bad: &mut BadCells) -> Code {
        let content = rows.content(row, self.column);
        let code = str::from_utf8(&content).ok().and_then(|content| self.vocabulary.code(content, notation));
        match code {
            Some(code) => met.insert(&content, code),
            None => bad.note(row),
        }
        code.unwrap_or(MISSING)
    }

    fn sequences(&self, rows: &Rows, length: usize, bad: &mut BadCells) -> Vec<u8> {
        let text = rows.text();
        let mut bases = Vec::with_capacity(rows.count() * length);
        for span in rows.spans(self.column) {
            match &text[span] {
                letters if letters.len() == length && !(length <= 4 && means_missing(letters)) => {
                    bases.extend_from_slice(letters)
                }
                _ => bases.resize(bases.len() + length, 0),
            }
        }
        if !dispatch!(Level::new(), _simd => letters_to_bases(&mut bases)) {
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

/// Replaces each IUPAC letter with its [`Bases`], and any other byte with zero. True if there was no other byte.
#[inline(always)]
fn letters_to_bases(letters: &mut [u8]) -> bool {
    static BASES: LazyLock<[u8; 256]> =
        LazyLock::new(|| std::array::from_fn(|letter| Bases::from_letter(letter as u8).map_or(0, |bases| bases.0)));
    let by_table = |letters: &mut [u8]| {
        letters.iter_mut().for_each(|letter| *letter = BASES[usize::from(*letter)]);
        !letters.contains(&0)
    };
    let (blocks, rest) = letters.as_chunks_mut::<64>();
    let mut all_letters = by_table(rest);
    for block in blocks {
        // Comparisons vectorise where a table would not, and nearly every block holds these four letters alone.
        let mut plain = [0; 64];
        let mut any_other = false;
        for (bases, letter) in plain.iter_mut().zip(&*block) {
            let is = |base: u8| u8::from(letter & !0x20 == base);
            *bases = is(b'A') | is(b'C') << 1 | is(b'G') << 2 | is(b'T') << 3;
            any_other |= *bases == 0;
        }
        if any_other {
            all_letters &= by_table(block);
        } else {
            *block = plain;
        }
    }
    all_letters
}
