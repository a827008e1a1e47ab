//! Counts what the cells of a column look like when its type is not known, in bounded memory.

use foldhash::HashMap;

use super::cells::Cells;
use super::error::{CellProblem, Problem, TableError};
use super::number::Notation;
use super::text::means_missing;
use crate::schema::Bases;

/// A column with more different numbers than this is not a category.
const MAX_NUMBERS: usize = 100;

/// Nor is a column with more different words than this.
const MAX_WORDS: usize = 10_000;

/// Shorter runs of IUPAC letters are often plain words.
const MIN_SEQUENCE_LENGTH: usize = 8;

/// Cells of one sort, and how often each occurs while there are few enough to tell.
pub struct Distinct {
    pub cells: usize,
    pub counts: Option<HashMap<Box<[u8]>, usize>>,
    limit: usize,
}

impl Distinct {
    fn new(limit: usize) -> Distinct {
        Distinct { cells: 0, counts: Some(HashMap::default()), limit }
    }

    fn add(&mut self, content: &[u8], times: usize) {
        self.cells += times;
        let Some(counts) = &mut self.counts else { return };
        if let Some(count) = counts.get_mut(content) {
            *count += times;
        } else if counts.len() < self.limit {
            counts.insert(content.into(), times);
        } else {
            self.counts = None;
        }
    }

    fn merge(&mut self, later: Distinct) {
        match later.counts {
            Some(counts) => counts.iter().for_each(|(content, &times)| self.add(content, times)),
            None => (self.cells, self.counts) = (self.cells + later.cells, None),
        }
    }
}

pub struct Tally {
    pub missing: usize,
    pub numbers: Distinct,
    /// Every other cell.
    pub words: Distinct,
    /// The first of the words, as the error that it would be in a column of numbers.
    pub first_word: Option<TableError>,
    /// How many of the words would be numbers if the decimal mark were known.
    pub ambiguous: usize,
    /// How many of the words have several spaces in them.
    pub phrases: usize,
    pub not_utf8: bool,
    pub fractions: bool,
    /// How many of the words are DNA, and the least and greatest of their lengths.
    pub sequences: usize,
    pub lengths: (usize, usize),
    /// The first and last number, and how many numbers are one more than the number above.
    ends: Option<(f64, f64)>,
    pub steps_of_one: usize,
}

impl Default for Tally {
    fn default() -> Tally {
        Tally {
            missing: 0,
            numbers: Distinct::new(MAX_NUMBERS),
            words: Distinct::new(MAX_WORDS),
            first_word: None,
            ambiguous: 0,
            phrases: 0,
            not_utf8: false,
            fractions: false,
            sequences: 0,
            lengths: (usize::MAX, 0),
            ends: None,
            steps_of_one: 0,
        }
    }
}

impl Tally {
    pub fn of(rows: &dyn Cells, column: usize, name: &str, notation: Notation) -> Tally {
        let (notation, mut tally) = (rows.notation(column, notation), Tally::default());
        for (row, &number) in rows.plain_numbers(column, notation.plain_mark()).iter().enumerate() {
            if number.is_finite() && tally.numbers.counts.is_none() {
                tally.add_number(b"", number);
                continue;
            }
            let content = rows.content(row, column);
            if means_missing(&content) {
                tally.missing += 1;
                continue;
            }
            match notation.read(&content) {
                Ok(number) => tally.add_number(&content, number),
                Err(problem) => {
                    tally.add_word(&content, &problem);
                    tally.first_word.get_or_insert_with(|| {
                        let (column_name, value) = (name.to_owned(), String::from_utf8_lossy(&content).into_owned());
                        rows.error(row, column, Problem::Cell { column: column_name, value, problem })
                    });
                }
            }
        }
        tally
    }

    fn add_number(&mut self, content: &[u8], number: f64) {
        self.numbers.add(content, 1);
        self.fractions |= number != (number as i64) as f64;
        self.extend_ends((number, number));
    }

    fn extend_ends(&mut self, (next, last): (f64, f64)) {
        self.steps_of_one += usize::from(self.ends.is_some_and(|(_, above)| next == above + 1.0));
        self.ends = Some((self.ends.map_or(next, |(first, _)| first), last));
    }

    fn add_word(&mut self, content: &[u8], problem: &CellProblem) {
        self.ambiguous += usize::from(matches!(problem, CellProblem::AmbiguousNumber { .. }));
        self.phrases += usize::from(content.iter().filter(|&&byte| byte == b' ').count() >= 3);
        if is_sequence(content) {
            self.sequences += 1;
            self.lengths = (self.lengths.0.min(content.len()), self.lengths.1.max(content.len()));
        }
        self.not_utf8 |= !content.is_ascii() && str::from_utf8(content).is_err();
        self.words.add(content, 1);
    }

    /// Adds the tally of the rows that come next.
    pub fn merge(&mut self, later: Tally) {
        self.missing += later.missing;
        self.numbers.merge(later.numbers);
        self.words.merge(later.words);
        self.first_word = self.first_word.take().or(later.first_word);
        self.ambiguous += later.ambiguous;
        self.phrases += later.phrases;
        self.not_utf8 |= later.not_utf8;
        self.fractions |= later.fractions;
        self.sequences += later.sequences;
        self.lengths = (self.lengths.0.min(later.lengths.0), self.lengths.1.max(later.lengths.1));
        self.steps_of_one += later.steps_of_one;
        later.ends.into_iter().for_each(|ends| self.extend_ends(ends));
    }
}

/// Whether the text is all IUPAC letters, and at least three in four of them are plain bases or `N`.
fn is_sequence(content: &[u8]) -> bool {
    let is_plain = |letter: u8| b"ACGTUN".iter().fold(false, |any, &base| any | (letter & !0x20 == base));
    let plain = content.iter().filter(|&&letter| is_plain(letter)).count();
    content.len() >= MIN_SEQUENCE_LENGTH
        && 4 * plain >= 3 * content.len()
        && (plain == content.len() || content.iter().all(|&letter| Bases::from_letter(letter).is_some()))
}
