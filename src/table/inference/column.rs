//! Decides one column's type from its name and its profile, and notes each guess.

use super::dates::DateDoubt;
use super::identifiers::{is_named_key, is_serial};
use super::inferred::Unusable;
use super::missing::{is_missing_word, is_missing_word_among_numbers, na_as_code};
use super::names::{self, Hint};
use super::ordinal::in_order;
use super::profile::{MIN_CELLS_TO_JUDGE, Profile};
use super::values::{self, is_bool, values};
use crate::table::cells::number::Notation;
use crate::table::cells::untyped::Cells;
use crate::table::error::{Problem, TableError};
use crate::theory::print;
use crate::theory::schema::{Category, Kind, Positions, Value};
use crate::theory::syntax::limits;

/// A column with more values than this is declared open, with the commonest of them.
const MAX_LISTED: usize = 100;

/// A value that is longer than this is a sentence.
const MAX_VALUE_BYTES: usize = 60;

/// More different numbers than this are seldom a rating, or a list of classes.
const MAX_RATINGS: usize = 10;

const THROUGH_RULES: &str = "so a model sees it only through the rules that use it.";

pub struct ColumnInference<'a> {
    name: &'a str,
    hint: Hint,
    pub profile: Profile,
    /// The table's first rows, and this column's index among their cells.
    sample: &'a dyn Cells,
    column: usize,
    notation: Notation,
    pub notes: Vec<String>,
    /// The words that mean no value in this column.
    pub marks: Vec<Value>,
}

impl<'a> ColumnInference<'a> {
    pub fn new(name: &'a str, mut profile: Profile, sample: &'a dyn Cells, column: usize, notation: Notation) -> Self {
        let mut notes = Vec::new();
        if let Some(mark) = na_as_code(name, &profile) {
            profile.keep_mark(mark);
            notes.push(format!("lists {mark} as one of its codes. Remove it if it means missing."));
        }
        if profile.missing > 0 {
            let (missing, rows) = (profile.missing, profile.missing + profile.cells());
            let marks = listed(profile.marks.spellings().map(|(mark, _)| mark));
            let marks = if marks.is_empty() { marks } else { format!(", counting {marks}") };
            notes.push(format!("is missing in {missing} of {rows} rows{marks}."));
        }
        ColumnInference { name, hint: names::hint(name), profile, sample, column, notation, notes, marks: Vec::new() }
    }

    fn values(&self) -> Vec<Value> {
        values(&self.profile, self.number_notation())
    }

    /// None where a number's spelling matters. Whole codes with no padding are one value as `12` and as `12.0`.
    fn number_notation(&self) -> Option<Notation> {
        let Profile { is_zero_padded, has_stored_numbers, tails, .. } = &self.profile;
        let is_text = self.has_codes() && !has_stored_numbers && (*is_zero_padded || tails.has_fractions);
        (!is_text).then(|| self.sample.notation(self.column, self.notation))
    }

    /// Whether its numbers name things, and so have no size.
    fn has_codes(&self) -> bool {
        let Profile { tails, is_zero_padded, .. } = &self.profile;
        match self.hint {
            _ if tails.count == 0 => false,
            Hint::Quantity => false,
            Hint::Code => true,
            Hint::Key => *is_zero_padded || !tails.has_fractions,
            // Amounts are padded too, in files of fixed width.
            _ => *is_zero_padded && !(tails.has_fractions && tails.values().iter().all(|&(_, count)| count == 1)),
        }
    }

    pub fn label_kind(&mut self) -> Result<Kind, TableError> {
        if let Some(placeholder) = self.profile.first_placeholder.take() {
            return Err(placeholder);
        }
        let (mut values, column) = (self.values(), self.name.to_owned());
        let Profile { words, numbers, tails, .. } = &self.profile;
        let is_numeric = words.cells * 20 < numbers.cells && !self.has_codes();
        let cause = match values.len() {
            _ if self.profile.not_utf8 => "is not UTF-8 text",
            classes if is_numeric && (numbers.counts.is_none() || self.is_continuous(classes)) => {
                let (least, greatest) = tails.range().unwrap_or_default();
                return Err(Problem::ContinuousLabel { column, least, greatest }.into());
            }
            _ if !self.profile.is_complete() => "has too many different values",
            0 => "has no values",
            _ if is_bool(&values) => return Ok(Kind::Bool),
            1 => "has only one value",
            classes => {
                if is_numeric && classes > MAX_RATINGS {
                    let cure = "If it is a continuous quantity, cut it into a few bands.";
                    self.notes.push(format!("has {classes} different numbers, and each is a class. {cure}"));
                }
                self.note_missing_words(&values);
                values::sort(&mut values);
                return Ok(Kind::Category(Category { values, open: false, ordered: false }));
            }
        };
        Err(Problem::UnusableLabel { column, cause }.into())
    }

    /// Whether a label with so many different numbers is a measurement.
    fn is_continuous(&self, different: usize) -> bool {
        let (rows_each, has_fractions) = (self.profile.cells() / different, self.profile.tails.has_fractions);
        match different {
            ..3 => false,
            3..=MAX_RATINGS => rows_each < 2 && (has_fractions || self.hint == Hint::Quantity),
            _ => rows_each < 5 || (different > 2 * MAX_RATINGS && (has_fractions || self.hint == Hint::Quantity)),
        }
    }

    pub fn input_kind(&mut self) -> Result<Kind, Unusable> {
        if let Some(placeholder) = self.profile.first_placeholder.take() {
            return Err(Unusable::Placeholder(placeholder));
        }
        let (profile, cells) = (&self.profile, self.profile.cells());
        if self.name.is_empty() {
            return Err(Unusable::Unnamed);
        } else if cells == 0 {
            return Err(Unusable::Empty);
        } else if profile.not_utf8 || self.name.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Unusable::NotUtf8);
        } else if profile.sequences == cells {
            return match profile.lengths {
                (least, most) if least != most => Err(Unusable::UnevenSequences(least, most)),
                (_, length) if length > limits::SEQUENCE_LENGTH => Err(Unusable::LongSequences),
                (_, length) => Ok(Kind::Dna(Positions { first: 1, last: length as i32 })),
            };
        }
        let values = self.values();
        let different = profile.is_complete().then_some(values.len());
        match self.dates() {
            Some(Ok(kind)) => return Ok(kind),
            Some(Err(doubt)) => return Err(Unusable::Dates(doubt)),
            None => {}
        }
        let profile = &self.profile;
        match different {
            // One value and blanks are a tick box.
            Some(1) if cells > 1 && profile.missing == 0 => Err(Unusable::Constant),
            Some(_) if is_bool(&values) => Ok(Kind::Bool),
            _ if is_named_key(self.hint, profile, different) => Err(Unusable::Identifier),
            _ if self.has_codes() => self.codes(values),
            _ if profile.words.cells == 0 => self.number(),
            _ => self.words(values),
        }
    }

    /// Nothing unless every cell is a date, or a word for no value.
    fn dates(&mut self) -> Option<Result<Kind, DateDoubt>> {
        let Profile { dates, dateless, numbers, .. } = &self.profile;
        let spellings = || dateless.spellings().map(|(word, _)| word);
        let is_mark = |word: &str| is_missing_word_among_numbers(&word.replace('0', ""));
        let are_all = numbers.cells == 0 && dateless.counts.is_some() && spellings().all(is_mark);
        Some(dates.order().filter(|_| are_all)?.map(|order| {
            self.marks = spellings().map(Value::text).collect();
            values::sort(&mut self.marks);
            self.notes.push(format!("is a date, {THROUGH_RULES}"));
            Kind::Date { order, missing: Vec::new() }
        }))
    }

    fn text(&mut self) -> Result<Kind, Unusable> {
        self.notes.push(format!("is free text, {THROUGH_RULES}"));
        Ok(Kind::Text)
    }

    fn number(&mut self) -> Result<Kind, Unusable> {
        let notation = self.sample.notation(self.column, self.notation);
        let read = |row| notation.read(&self.sample.content(row, self.column)).ok();
        if is_serial(self.hint, &self.profile, || (0..self.sample.count()).filter_map(read).collect()) {
            return Err(Unusable::Identifier);
        } else if self.profile.counts_rows() {
            self.notes.push("rises by one on each row. Remove it if it only numbers the rows.".to_owned());
        }
        let mut missing = Vec::new();
        for found in self.profile.tails.missing_codes() {
            let codes = found.codes.iter().map(|&code| print::number(code)).collect::<Vec<_>>().join(", ");
            let seen = format!("has {codes} in {}, apart from its other values.", rows(found.cells));
            if found.is_certain {
                self.notes.push(format!("{seen} That is declared as missing."));
                missing.extend(found.codes);
            } else {
                self.notes.push(format!("{seen} If that means no value, add `missing {{{codes}}}`."));
            }
        }
        if let [(0.0, zeros), (least, _), .., (greatest, _)] = *self.profile.tails.values()
            && names::is_vital_sign(self.name)
            && 10.0 * least > greatest
        {
            let seen = format!("has 0 in {}, apart from its other values.", rows(zeros));
            self.notes.push(format!("{seen} If that means no value, add `missing {{0}}`."));
        }
        Ok(Kind::Number { missing })
    }

    fn codes(&mut self, mut values: Vec<Value>) -> Result<Kind, Unusable> {
        let mut cells = self.profile.cells();
        if !self.profile.is_complete() {
            let first = Profile::of_codes(self.sample, self.column, self.name, self.notation);
            (values, cells) = (values::values(&first, self.number_notation()), first.cells());
            if !first.is_complete() || values.is_empty() {
                return Err(Unusable::Identifier);
            }
        }
        if seldom_repeat(&values, cells) {
            let is_measured = self.profile.tails.has_fractions && self.profile.words.cells == 0;
            return if is_measured { self.number() } else { Err(Unusable::Identifier) };
        }
        let cause = if self.profile.is_zero_padded { "some have leading zeros" } else { "its name says so" };
        self.notes.push(format!("holds codes rather than numbers, since {cause}."));
        if self.profile.has_stored_numbers && (self.profile.is_zero_padded || self.profile.tails.has_fractions) {
            let cure = "Store the column as text to keep them apart.";
            self.notes.push(format!("is stored as numbers, so codes that differ only in zeros are one value. {cure}"));
        }
        Ok(self.category(values))
    }

    /// For a column of words, which may have numbers among them.
    fn words(&mut self, values: Vec<Value>) -> Result<Kind, Unusable> {
        let Profile { numbers, words, tails, phrases, .. } = &self.profile;
        let (cells, count) = (self.profile.cells(), words.cells);
        let are_measured = tails.has_fractions || numbers.counts.as_ref().is_none_or(|it| it.len() > MAX_RATINGS);
        let spellings = || words.spellings().map(|(word, _)| word);
        let is_prose = 2 * values.iter().filter(|value| value.name.len() > MAX_VALUE_BYTES).count() > values.len();
        if is_prose && values.len() > MAX_LISTED {
            return self.text();
        } else if are_measured && words.counts.is_some() && spellings().all(is_missing_word_among_numbers) {
            self.notes.push(format!("has {} in {}. That is declared as missing.", listed(spellings()), rows(count)));
            self.marks = spellings().map(Value::text).collect();
            values::sort(&mut self.marks);
            return self.number();
        } else if words.counts.is_none() || (seldom_repeat(&values, cells) && numbers.cells <= count) {
            return if 2 * phrases > cells { self.text() } else { Err(Unusable::Identifier) };
        } else if are_measured
            && numbers.cells > count
            && let Some(first) = self.profile.first_word.take()
        {
            return Err(Unusable::StrayWords { count, first });
        }
        Ok(self.category(values))
    }

    /// `values` come commonest first.
    fn category(&mut self, mut values: Vec<Value>) -> Kind {
        let open = !self.profile.is_complete() || values.len() > MAX_LISTED;
        values.truncate(MAX_LISTED);
        values::sort(&mut values);
        let mut known = values.clone();
        known.retain(|value| !is_missing_word(&value.name));
        let ordered = |values| Kind::Category(Category { values, open: false, ordered: true });
        let scale = in_order(self.name, &known).filter(|_| !open).map(ordered);
        match scale {
            Some(kind) if known.len() == values.len() => return kind,
            _ => self.note_missing_words(&values),
        }
        if let Some(kind) = scale {
            self.notes.push(format!("can then be declared `{}`.", print::kind(&kind)));
        }
        Kind::Category(Category { values, open, ordered: false })
    }

    fn note_missing_words(&mut self, values: &[Value]) {
        let words = listed(values.iter().map(|value| &*value.name).filter(|name| is_missing_word(name)));
        if !words.is_empty() {
            self.notes.push(format!(
                "lists {words} among its values. If that means no value, move it into `missing {{...}}`."
            ));
        }
    }
}

fn seldom_repeat(values: &[Value], cells: usize) -> bool {
    cells >= MIN_CELLS_TO_JUDGE && 4 * values.len() > 3 * cells
}

/// The first few by the alphabet, in quotes.
fn listed<'w>(words: impl Iterator<Item = &'w str>) -> String {
    let mut words: Vec<String> = words.map(crate::theory::syntax::quoting::string).collect();
    words.sort_unstable();
    words.truncate(5);
    words.join(" and ")
}

fn rows(count: usize) -> String {
    format!("{count} row{}", if count == 1 { "" } else { "s" })
}
