//! Which value of a bool or a category a cell spells.

use foldhash::HashMap;

use super::matching::{fold_value, is_blank, means_missing};
use super::number::{Notation, parse};
use crate::table::options::Decimal;
use crate::theory::schema::{BOOLS, Code, Field, Kind, MISSING};
use crate::theory::syntax::quoting::{canonical_value, is_shortest_number};

#[derive(Debug, Default)]
pub struct Vocabulary {
    exact: HashMap<String, Code>,
    /// None where two values fold to the same text, or are the same number.
    folded: HashMap<String, Option<Code>>,
    numbers: HashMap<u64, Option<Code>>,
    /// The numbers that have too many digits for a float.
    long_numbers: HashMap<String, Code>,
    /// The quoted spellings that look like numbers, by those numbers.
    numerals: HashMap<u64, Vec<(String, Code)>>,
    /// The code of an open category's other values.
    other: Option<Code>,
}

impl Vocabulary {
    pub fn new(kind: &Kind) -> Vocabulary {
        let mut vocabulary = Vocabulary::default();
        match kind {
            Kind::Bool => {
                for (code, words) in (0..).zip(BOOLS) {
                    words.iter().for_each(|word| vocabulary.add(word, code, is_shortest_number(word)));
                }
            }
            Kind::Category(category) => {
                for (code, value) in (0..MISSING).zip(&category.values) {
                    value.all_spellings().for_each(|word| vocabulary.add(word, code, value.is_number(word)));
                }
                vocabulary.other = category.open.then_some(category.values.len() as Code);
            }
            Kind::Number { .. } | Kind::Dna(_) | Kind::Date { .. } | Kind::Text => {}
        }
        vocabulary
    }

    /// The same, with the column's own marks for no value.
    pub fn of(field: &Field) -> Vocabulary {
        let mut vocabulary = Vocabulary::new(&field.kind);
        field.missing.iter().for_each(|mark| vocabulary.add(&mark.name, MISSING, mark.is_number(&mark.name)));
        vocabulary
    }

    /// Whether a cell means no value.
    pub fn is_mark(&self, content: &str, notation: Notation) -> bool {
        self.code(content, notation) == Some(MISSING)
    }

    fn add(&mut self, spelling: &str, code: Code, is_number: bool) {
        let spelling = spelling.trim_matches(is_blank);
        let agree = |slot: &mut Option<Code>| *slot = slot.filter(|&earlier| earlier == code);
        self.exact.entry(spelling.to_owned()).or_insert(code);
        self.folded.entry(fold_value(spelling)).and_modify(agree).or_insert(Some(code));
        match (fast_float2::parse(spelling).ok().and_then(number_key), is_number) {
            (Some(key), true) => _ = self.numbers.entry(key).and_modify(agree).or_insert(Some(code)),
            (None, true) => _ = self.long_numbers.insert(spelling.to_owned(), code),
            (Some(key), false) => self.numerals.entry(key).or_default().push((spelling.to_owned(), code)),
            (None, false) => {}
        }
    }

    /// The code for a cell's content, or None if the cell is an error.
    pub fn code(&self, content: &str, notation: Notation) -> Option<Code> {
        if let Some(&code) = self.exact.get(content) {
            return Some(code);
        }
        match self.folded.get(&fold_value(content)).copied().or_else(|| self.as_number(content, notation)) {
            Some(code) => code,
            None if means_missing(content.as_bytes()) => Some(MISSING),
            None => self.other,
        }
    }

    /// The code of the listed number that a cell is, if there is one.
    pub fn as_number(&self, content: &str, notation: Notation) -> Option<Option<Code>> {
        if self.numbers.is_empty() && self.long_numbers.is_empty() {
            return None;
        }
        let bytes = content.as_bytes();
        let with_comma = || parse(bytes, Decimal::Comma).filter(|_| parse(bytes, Decimal::Point).is_none());
        let find = |number| self.numbers.get(&number_key(number)?).copied();
        notation.read(bytes).ok().or_else(with_comma).and_then(find).or_else(|| {
            // A theory writes `2.50` so, whichever decimal mark the file has.
            let shortest = Some(canonical_value(content)).filter(|shortest| is_shortest_number(shortest))?;
            self.long_numbers.get(&shortest).map(|&code| Some(code)).or_else(|| find(shortest.parse().ok()?))
        })
    }

    /// The same for a cell that is stored as a number, and so has lost any zeros that a code began or ended with.
    ///
    /// It is a quoted value that it prints as, unless it could as well have been another.
    pub fn stored_number(&self, content: &str, notation: Notation) -> Option<Code> {
        let Some((number, numerals)) = self.numerals_like(content, notation) else {
            return self.day(content).or_else(|| self.code(content, notation));
        };
        self.as_number(content, notation).unwrap_or_else(|| {
            let shortest = (number + 0.0).to_string();
            let &(_, code) = numerals.iter().find(|(numeral, _)| *numeral == content || *numeral == shortest)?;
            numerals.iter().all(|numeral| numeral.1 == code).then_some(code)
        })
    }

    /// A stored date is also its midnight, since pandas holds the one as the other.
    fn day(&self, content: &str) -> Option<Code> {
        const MIDNIGHT: &str = " 00:00:00";
        let day = Some(content.strip_suffix(MIDNIGHT).unwrap_or(content));
        let day = day.filter(|day| matches!(day.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _]))?;
        [content, day, &format!("{day}{MIDNIGHT}")].iter().find_map(|text| self.exact.get(*text).copied())
    }

    /// A cell as a number, and the quoted values that look like that number, if any do.
    pub fn numerals_like(&self, content: &str, notation: Notation) -> Option<(f64, &[(String, Code)])> {
        let number = notation.read((!self.numerals.is_empty()).then_some(content.as_bytes())?).ok()?;
        Some((number, self.numerals.get(&number_key(number)?)?))
    }

    /// A quoted value that is the same number as a cell, in other digits.
    pub fn quoted_like(&self, content: &str, notation: Notation) -> Option<&str> {
        let (number, numerals) = self.numerals_like(content, notation)?;
        let mut others = numerals.iter().map(|(numeral, _)| &**numeral).filter(|numeral| *numeral != content);
        others.clone().find(|numeral| *numeral != number.to_string()).or_else(|| others.next())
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
