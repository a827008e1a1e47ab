//! Which value of a bool or a category a cell spells.

use foldhash::HashMap;

use super::number::{Decimal, Notation, parse};
use super::text::{fold_value, means_missing};
use crate::schema::{Code, Kind, MISSING};
use crate::syntax::quoting::canonical_value;

/// The words for false, and in the same order those for true.
pub const BOOLS: [[&str; 5]; 2] = [["false", "no", "n", "f", "0"], ["true", "yes", "y", "t", "1"]];

#[derive(Debug, Default)]
pub struct Vocabulary {
    exact: HashMap<String, Code>,
    /// None where two values fold to the same text, or are the same number.
    folded: HashMap<String, Option<Code>>,
    numbers: HashMap<u64, Option<Code>>,
    /// The code of an open category's other values.
    other: Option<Code>,
}

impl Vocabulary {
    pub fn new(kind: &Kind) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        match kind {
            Kind::Bool => {
                (0..).zip(BOOLS).for_each(|(code, words)| words.iter().for_each(|word| vocabulary.add(word, code)))
            }
            Kind::Category(category) => {
                for (code, value) in (0..MISSING).zip(&category.values) {
                    std::iter::once(&value.name).chain(&value.spellings).for_each(|word| vocabulary.add(word, code));
                }
                vocabulary.other = category.open.then_some(category.values.len() as Code);
            }
            Kind::Number { .. } | Kind::Dna(_) => {}
        }
        vocabulary
    }

    fn add(&mut self, spelling: &str, code: Code) {
        let spelling = spelling.trim();
        let agree = |slot: &mut Option<Code>| *slot = slot.filter(|&earlier| earlier == code);
        self.exact.entry(spelling.to_owned()).or_insert(code);
        self.folded.entry(fold_value(spelling)).and_modify(agree).or_insert(Some(code));
        if let Some(key) = fast_float2::parse(spelling).ok().and_then(number_key) {
            self.numbers.entry(key).and_modify(agree).or_insert(Some(code));
        }
    }

    /// The code for a cell's content, or None if the cell is an error.
    pub fn code(&self, content: &str, notation: Notation) -> Option<Code> {
        let as_number = || {
            let bytes = (!self.numbers.is_empty()).then_some(content.as_bytes())?;
            let number = notation
                .read(bytes)
                .ok()
                .or_else(|| parse(bytes, Decimal::Comma).filter(|_| parse(bytes, Decimal::Point).is_none()));
            self.numbers.get(&number_key(number?)?)
        };
        // A theory that lists `2.50` holds it as `2.5`, whichever decimal mark the file has.
        let as_in_a_theory = || content.contains('.').then(|| self.folded.get(&canonical_value(content))).flatten();
        match self.exact.get(content) {
            Some(&code) => Some(code),
            None => match self.folded.get(&fold_value(content)).or_else(as_number).or_else(as_in_a_theory) {
                Some(&code) => code,
                None if means_missing(content.as_bytes()) => Some(MISSING),
                None => self.other,
            },
        }
    }

    /// The code for a bool that has no spelling, if a pair of the words for false and true is declared.
    pub fn truth(&self, truth: bool) -> Option<Code> {
        let code = |word: &str| *self.folded.get(word)?;
        let [falses, trues] = BOOLS;
        let (no, yes) = falses.into_iter().zip(trues).find_map(|(no, yes)| code(no).zip(code(yes)))?;
        Some(if truth { yes } else { no })
    }

    /// Whether the theory declares this very text.
    pub fn declares(&self, content: &[u8]) -> bool {
        str::from_utf8(content).is_ok_and(|content| self.exact.contains_key(content))
    }
}

/// Beyond 15 digits, different numbers share a float, so they are compared as text only.
pub fn number_key(number: f64) -> Option<u64> {
    (number.abs() < 1e15).then(|| (number + 0.0).to_bits())
}
