//! The ways of writing a bool's or a category's values, listed out for tools that cannot run the table reader.
//!
//! The reader's own vocabulary says what each means.

use unicode_normalization::UnicodeNormalization;

use crate::schema::{Code, Kind};
use crate::table::{BOOLS, Decimal, MISSING_MARKS, Notation, Vocabulary};

pub(super) struct Spellings {
    vocabulary: Vocabulary,
    /// Each value's name and other spellings, with its code.
    pub declared: Vec<(String, Code)>,
}

impl Spellings {
    pub fn of(kind: &Kind) -> Spellings {
        let mut declared = Vec::new();
        if let Kind::Category(category) = kind {
            for (code, value) in (0..).zip(&category.values) {
                let spellings = std::iter::once(&value.name).chain(&value.spellings);
                declared.extend(spellings.map(|spelling| (spelling.trim().to_owned(), code)));
            }
        } else {
            declared.extend((0..).zip(BOOLS).flat_map(|(code, words)| words.map(|word| (word.to_owned(), code))));
        }
        Spellings { vocabulary: Vocabulary::new(kind), declared }
    }

    /// Nothing for a cell that the reader refuses.
    pub fn code(&self, cell: &str) -> Option<Code> {
        self.vocabulary.code(cell, Notation::Known(Decimal::Point))
    }

    /// Whether a spelling stands for its value in any letter case, which it does unless that alone parts it from another.
    pub fn ignores_case(&self, spelling: &str, code: Code) -> bool {
        [spelling.to_lowercase(), spelling.to_uppercase()].iter().all(|other| self.code(other) == Some(code))
    }

    /// The number that stands for the same value as a spelling, if any does.
    pub fn number(&self, spelling: &str, code: Code) -> Option<f64> {
        let number: f64 = spelling.parse().ok().filter(|number: &f64| number.is_finite())?;
        (self.code(&format!("{number:e}")) == Some(code)).then_some(number)
    }

    /// The values that `false` and `true` stand for, in a category that has a pair of other words for them.
    pub fn booleans(&self) -> impl Iterator<Item = (bool, Code)> {
        let own = |truth: bool| Some((truth, self.vocabulary.truth(truth)?));
        [false, true].into_iter().filter(|truth| self.code(&truth.to_string()).is_none()).filter_map(own)
    }

    /// The usual forms of every spelling, and of every mark for a missing value.
    pub fn cells(&self) -> impl Iterator<Item = String> {
        let spellings = self.declared.iter().map(|(spelling, _)| &**spelling);
        let decimals = self.declared.iter().filter_map(|(spelling, code)| self.number(spelling, *code));
        let decimals = decimals.flat_map(|number| [format!("{number}"), format!("{number:?}")]);
        spellings.chain(MISSING_MARKS).flat_map(forms).chain(decimals)
    }
}

/// A text as it is, in small letters, in capitals, with a first capital, and with its accents apart from their letters.
pub(super) fn forms(text: &str) -> [String; 5] {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    let capitalised = first.to_uppercase() + &rest.to_lowercase();
    [text.to_owned(), text.to_lowercase(), text.to_uppercase(), capitalised, text.nfd().collect()]
}
