//! A column's profile: counts of what its cells look like when its type is not known, in bounded memory.

use foldhash::HashMap;

use super::dates::DateEvidence;
use crate::table::cells::matching::means_missing;
use crate::table::cells::number::Notation;
use crate::table::cells::untyped::{Cells, Stored};
use crate::table::columns::tails::Tails;
use crate::table::error::{CellProblem, Problem, TableError};
use crate::theory::schema::{Bases, DateOrder};

/// The different numbers in a column are counted up to this many.
const MAX_NUMBERS: usize = 100;

/// A column with more different words than this is not a category.
const MAX_WORDS: usize = 10_000;

/// Shorter runs of IUPAC letters are often plain words.
const MIN_SEQUENCE_LENGTH: usize = 8;

/// In fewer cells than this, even a true category may never repeat a value.
pub const MIN_CELLS_TO_JUDGE: usize = 10;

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

    /// Whether the content may be new.
    fn add(&mut self, content: &[u8], times: usize) -> bool {
        self.cells += times;
        let Some(counts) = &mut self.counts else { return true };
        if let Some(count) = counts.get_mut(content) {
            *count += times;
            return false;
        } else if counts.len() < self.limit {
            counts.insert(content.into(), times);
        } else {
            self.counts = None;
        }
        true
    }

    /// Each spelling that is UTF-8 and its count, in no order. Nothing if there were too many.
    pub fn spellings(&self) -> impl Iterator<Item = (&str, usize)> {
        self.counts.iter().flatten().filter_map(|(text, &count)| Some((str::from_utf8(text).ok()?, count)))
    }

    fn merge(&mut self, later: Distinct) {
        match later.counts {
            Some(counts) => counts.iter().for_each(|(content, &times)| _ = self.add(content, times)),
            None => (self.cells, self.counts) = (self.cells + later.cells, None),
        }
    }
}

pub struct Profile {
    /// The cells that are empty, or hold one of the marks that every reader takes for missing.
    pub missing: usize,
    /// Those of them that are not empty.
    pub marks: Distinct,
    pub numbers: Distinct,
    /// Every other cell.
    pub words: Distinct,
    /// The first of the words, as the error that it would be in a column of numbers.
    pub first_word: Option<TableError>,
    /// The first cell that stands in for a value, such as `#REF!`, as the error that it is in any column.
    pub first_placeholder: Option<TableError>,
    /// How many of the words would be numbers if the decimal mark were known.
    pub ambiguous: usize,
    /// How many of the words have several spaces in them.
    pub phrases: usize,
    pub not_utf8: bool,
    pub tails: Tails,
    /// Whether some number has a leading zero, as `0117` has.
    pub is_zero_padded: bool,
    /// Whether the format holds some cell as a number, which has lost any spare zeros.
    pub has_stored_numbers: bool,
    /// Of the words, but for the dateless.
    pub dates: DateEvidence,
    /// The words that have no digit but 0, such as `unknown` and `0000-00-00`, while the others are all dates.
    pub dateless: Distinct,
    /// How many of the words are DNA, and the least and greatest of their lengths.
    pub sequences: usize,
    pub lengths: (usize, usize),
    /// The first and last number, and how many numbers are one more than the number above.
    ends: Option<(f64, f64)>,
    steps_of_one: usize,
}

impl Default for Profile {
    fn default() -> Profile {
        Profile {
            missing: 0,
            marks: Distinct::new(MAX_WORDS),
            numbers: Distinct::new(MAX_NUMBERS),
            words: Distinct::new(MAX_WORDS),
            first_word: None,
            first_placeholder: None,
            ambiguous: 0,
            phrases: 0,
            not_utf8: false,
            tails: Tails::default(),
            is_zero_padded: false,
            has_stored_numbers: false,
            dates: DateEvidence::new(None),
            dateless: Distinct::new(MAX_NUMBERS),
            sequences: 0,
            lengths: (usize::MAX, 0),
            ends: None,
            steps_of_one: 0,
        }
    }
}

impl Profile {
    pub fn of(rows: &dyn Cells, column: usize, name: &str, notation: Notation, order: Option<DateOrder>) -> Profile {
        Profile { dates: DateEvidence::new(order), ..Profile::default() }.with(rows, column, name, notation)
    }

    /// The same, counting as many different numbers as words.
    pub fn of_codes(rows: &dyn Cells, column: usize, name: &str, notation: Notation) -> Profile {
        Profile { numbers: Distinct::new(MAX_WORDS), ..Profile::default() }.with(rows, column, name, notation)
    }

    fn with(self, rows: &dyn Cells, column: usize, name: &str, notation: Notation) -> Profile {
        let (notation, mut profile) = (rows.notation(column, notation), self);
        let numbers = rows.plain_numbers(column, notation.plain_mark());
        profile.has_stored_numbers = rows.stored(column) != Stored::Text
            && (0..numbers.len()).any(|row| numbers[row].is_finite() && !rows.is_text(row, column));
        for (row, &number) in numbers.iter().enumerate() {
            if number.is_finite() && profile.numbers.counts.is_none() {
                // Padded codes are the lowest, so the text of no other cell is needed.
                if profile.add_number(b"", number) {
                    profile.is_zero_padded |= is_zero_padded(&rows.content(row, column));
                }
                continue;
            }
            let content = rows.content(row, column);
            if means_missing(&content) {
                profile.missing += 1;
                if !content.is_empty() {
                    profile.marks.add(&content, 1);
                }
                continue;
            }
            match notation.read(&content) {
                Ok(number) => {
                    profile.add_number(&content, number);
                    profile.is_zero_padded |= is_zero_padded(&content);
                }
                Err(problem) => {
                    let error = |problem| {
                        let (column_name, value) = (name.to_owned(), String::from_utf8_lossy(&content).into_owned());
                        rows.error(row, column, Problem::Cell { column: column_name, value, problem })
                    };
                    if profile.add_word(&content, &problem) && profile.first_placeholder.is_none() {
                        let text = str::from_utf8(&content).unwrap_or_default();
                        profile.first_placeholder = rows.placeholder(row, column, text).map(error);
                    }
                    profile.first_word.get_or_insert_with(|| error(problem));
                }
            }
        }
        profile
    }

    /// Whether the number is a new one among the lowest.
    fn add_number(&mut self, content: &[u8], number: f64) -> bool {
        self.numbers.add(content, 1);
        self.extend_ends((number, number));
        self.tails.add(number)
    }

    fn extend_ends(&mut self, (next, last): (f64, f64)) {
        self.steps_of_one += usize::from(self.ends.is_some_and(|(_, above)| next == above + 1.0));
        self.ends = Some((self.ends.map_or(next, |(first, _)| first), last));
    }

    /// Whether the word may be new.
    fn add_word(&mut self, content: &[u8], problem: &CellProblem) -> bool {
        self.ambiguous += usize::from(matches!(problem, CellProblem::AmbiguousNumber { .. }));
        self.phrases += usize::from(content.iter().filter(|&&byte| byte == b' ').count() >= 3);
        if is_sequence(content) {
            self.sequences += 1;
            self.lengths = (self.lengths.0.min(content.len()), self.lengths.1.max(content.len()));
        }
        self.not_utf8 |= !content.is_ascii() && str::from_utf8(content).is_err();
        let is_new = self.words.add(content, 1);
        if is_new && self.dates.is_possible() {
            match content.iter().any(|byte| (b'1'..=b'9').contains(byte)) {
                true => self.dates.add(content),
                false => _ = self.dateless.add(content, 1),
            }
        }
        is_new
    }

    /// The cells that have a value.
    pub fn cells(&self) -> usize {
        self.numbers.cells + self.words.cells
    }

    /// Whether every different value was counted.
    pub fn is_complete(&self) -> bool {
        self.numbers.counts.is_some() && self.words.counts.is_some()
    }

    /// Whether each number is one more than the one above: a sorted measurement, or just the row's number.
    pub fn counts_rows(&self) -> bool {
        self.numbers.cells >= MIN_CELLS_TO_JUDGE && self.steps_of_one + 1 == self.numbers.cells
    }

    /// Counts the cells that hold this mark for missing as words.
    pub fn keep_mark(&mut self, mark: &str) {
        let times = self.marks.counts.as_mut().and_then(|counts| counts.remove(mark.as_bytes())).unwrap_or(0);
        (self.missing, self.marks.cells) = (self.missing - times, self.marks.cells - times);
        self.words.add(mark.as_bytes(), times);
    }

    /// Adds the profile of the rows that come next.
    pub fn merge(&mut self, later: Profile) {
        self.missing += later.missing;
        self.numbers.merge(later.numbers);
        self.words.merge(later.words);
        self.first_word = self.first_word.take().or(later.first_word);
        self.first_placeholder = self.first_placeholder.take().or(later.first_placeholder);
        self.ambiguous += later.ambiguous;
        self.phrases += later.phrases;
        self.not_utf8 |= later.not_utf8;
        self.marks.merge(later.marks);
        self.tails.merge(&later.tails);
        self.has_stored_numbers |= later.has_stored_numbers;
        self.is_zero_padded |= later.is_zero_padded;
        self.dates.merge(later.dates);
        self.dateless.merge(later.dateless);
        self.sequences += later.sequences;
        self.lengths = (self.lengths.0.min(later.lengths.0), self.lengths.1.max(later.lengths.1));
        self.steps_of_one += later.steps_of_one;
        later.ends.into_iter().for_each(|ends| self.extend_ends(ends));
    }
}

fn is_zero_padded(number: &[u8]) -> bool {
    matches!(number, [b'0', b'0'..=b'9', ..])
}

/// Whether the text is all IUPAC letters, and at least three in four of them are plain bases or `N`.
pub fn is_sequence(content: &[u8]) -> bool {
    let is_plain = |letter: u8| b"ACGTUN".iter().fold(false, |any, &base| any | (letter & !0x20 == base));
    let plain = content.iter().filter(|&&letter| is_plain(letter)).count();
    content.len() >= MIN_SEQUENCE_LENGTH
        && 4 * plain >= 3 * content.len()
        && (plain == content.len() || content.iter().all(|&letter| Bases::from_letter(letter).is_some()))
}
