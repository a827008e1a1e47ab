//! The ways of writing a bool's or a category's values, listed out for tools that cannot run the table reader.
//!
//! The reader's vocabulary says what each means. Where a code is optional, none is a cell that the reader refuses.

use indexmap::IndexMap;

use super::folding::key;
use crate::table::{Decimal, Notation, Vocabulary, is_blank};
use crate::theory::schema::{Category, Code, Kind};

const NOTATION: Notation = Notation::Known(Decimal::Point);

/// What may stand between a number's digits.
pub(super) const SEPARATORS: &str = ".,' ’\u{a0}\u{2009}\u{202f}";

/// What may stand before a number's digits, and what after them.
pub(super) fn affixes() -> [String; 2] {
    let currencies = String::from_iter("$£¥฿".chars().chain('\u{20a0}'..='\u{20c0}'));
    [format!("+-−({currencies}"), format!(")%{currencies}")]
}

/// A number's digits without the zeros at either end, which stay the same however it is written.
pub(super) fn significant_digits(number: &str) -> String {
    number.replace(['-', '.'], "").trim_matches('0').to_owned()
}

pub(super) struct Spellings<'c> {
    vocabulary: Vocabulary,
    /// Each value's name and other spellings, with its code.
    pub declared: Vec<(&'c str, Code)>,
    /// The code for each spelling's key.
    pub keys: IndexMap<String, Option<Code>>,
    /// The spellings that are numbers, with the code of a cell that writes each in another way.
    pub numbers: Vec<(&'c str, Option<Code>)>,
}

impl<'c> Spellings<'c> {
    pub fn of(category: &'c Category) -> Spellings<'c> {
        let vocabulary = Vocabulary::new(&Kind::Category(category.clone()));
        let (mut declared, mut keys, mut numbers) = (Vec::new(), IndexMap::new(), Vec::new());
        for (code, value) in (0..).zip(&category.values) {
            for spelling in value.all_spellings() {
                let trimmed = spelling.trim_matches(is_blank);
                declared.push((trimmed, vocabulary.code(trimmed, NOTATION).unwrap_or(code)));
                let agree = |slot: &mut Option<Code>| *slot = slot.filter(|&earlier| earlier == code);
                keys.entry(key(trimmed)).and_modify(agree).or_insert(Some(code));
                if value.is_number(spelling) {
                    numbers.push((trimmed, vocabulary.as_number(trimmed, NOTATION).flatten()));
                }
            }
        }
        Spellings { vocabulary, declared, keys, numbers }
    }

    /// The spellings that share a key with another value's, and so count only as they are written.
    pub fn case_sensitive(&self) -> impl Iterator<Item = (&'c str, Code)> {
        self.declared.iter().copied().filter(|(spelling, _)| self.keys[&key(spelling)].is_none())
    }

    /// The quoted spellings that look like numbers, with those numbers.
    pub fn numerals(&self) -> impl Iterator<Item = (&'c str, f64)> {
        let numeral =
            |&(spelling, _): &(&'c str, Code)| Some((spelling, self.vocabulary.numerals_like(spelling, NOTATION)?.0));
        self.declared.iter().filter_map(numeral)
    }

    /// The code of a number in a column of numbers, which prints as `printed`.
    pub fn stored_number(&self, printed: &str) -> Option<Code> {
        self.vocabulary.stored_number(printed, NOTATION)
    }

    /// The values that a column of bools stands for, in a category that has a pair of other words for them.
    pub fn booleans(&self) -> impl Iterator<Item = (bool, Code)> {
        let coded = |truth: bool| Some((truth, self.vocabulary.truth(truth)?));
        let is_other_word =
            |&(truth, code): &(bool, Code)| self.vocabulary.code(&truth.to_string(), NOTATION) != Some(code);
        [false, true].into_iter().filter_map(coded).filter(is_other_word)
    }
}
