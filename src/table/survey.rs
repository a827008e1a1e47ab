//! Reads a table that has no schema yet, and infers for each column a type under which the same file reads cleanly.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::cells::Cells;
use super::data::Data;
use super::error::{Problem, Role, TableError};
use super::number::{Decimal, Notation, parse};
use super::options::ReadOptions;
use super::read::bind;
use super::tally::Tally;
use super::text::{fold_name, fold_value, means_missing};
use super::vocabulary::{BOOLS, number_key};
use crate::schema::{Category, Kind, Positions, Value};
use crate::syntax::{limits, quoting};

/// A column with more values than this is declared open, with the commonest of them.
const MAX_LISTED: usize = 100;

/// In fewer cells than this, even a true category may never repeat a value.
const MIN_CELLS_TO_JUDGE: usize = 10;

#[derive(Debug)]
pub struct Survey {
    pub rows: usize,
    /// In the file's order, without the columns that have neither a name nor a value.
    pub columns: Vec<SurveyedColumn>,
}

#[derive(Debug)]
pub struct SurveyedColumn {
    pub name: String,
    /// Whether this is [`ReadOptions::label`]. The label's kind is always a bool or a closed category.
    pub is_label: bool,
    pub missing: usize,
    /// Whether each number is one more than the one above: a sorted measurement, or just the row's number.
    pub counts_rows: bool,
    /// The type, with a category's values; or why the column makes no input.
    pub kind: Result<Kind, Unusable>,
}

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("it has no name")]
    Unnamed,
    #[error("its cells are not single values")]
    Nested,
    #[error("it is the record's title")]
    Title,
    #[error("it has no values")]
    Empty,
    #[error("it looks like an identifier")]
    Identifier,
    #[error("it looks like free text")]
    FreeText,
    #[error("it is not UTF-8 text")]
    NotUtf8,
    #[error("its sequences have from {0} to {1} bases, and an input needs one length")]
    UnevenSequences(usize, usize),
    #[error("its sequences are longer than the limit of {} bases", limits::SEQUENCE_LENGTH)]
    LongSequences,
    #[error("it holds numbers in all but {count} of its cells ({first})")]
    StrayWords { count: usize, first: TableError },
}

/// Reads the whole input, in bounded memory. The label, if the options name one, also finds the header.
pub fn survey<'a>(input: impl Into<Data<'a>>, options: &ReadOptions) -> Result<Survey, TableError> {
    let wanted: Vec<&str> = options.label.as_deref().into_iter().collect();
    let (header, mut reader) = input.into().open(&wanted, None, options)?;
    let bind = |name| bind(&header, &reader, name, Role::Label, || header.unclaimed(&wanted));
    let label = options.label.as_deref().map(bind).transpose()?;
    header.check_names_differ()?;

    let names = &header.names[..reader.width()];
    let is_readable: Vec<bool> = (0..names.len()).map(|column| reader.unreadable_type(column).is_none()).collect();
    let readable: Vec<usize> = (0..names.len()).filter(|&column| is_readable[column]).collect();
    let sample = reader.sample(&readable)?;
    let numeric: Vec<usize> =
        readable.iter().copied().filter(|&column| Some(column) != label && is_numeric(&*sample, column)).collect();
    let notation = reader.notation(&numeric, options)?;
    let tally = |rows: &dyn Cells| {
        let of = |column: usize| is_readable[column].then(|| Tally::of(rows, column, &names[column], notation));
        Ok((rows.count(), (0..names.len()).map(|column| of(column).unwrap_or_default()).collect::<Vec<_>>()))
    };
    let (mut rows, mut tallies) = (0, names.iter().map(|_| Tally::default()).collect::<Vec<_>>());
    reader.stream(&readable, usize::MAX, tally, |(count, later)| {
        rows += count;
        tallies.iter_mut().zip(later).for_each(|(tally, later)| tally.merge(later));
        Ok::<_, TableError>(())
    })?;

    let mut columns = Vec::new();
    for (column, (name, mut tally)) in names.iter().zip(tallies).enumerate() {
        let (is_label, missing, counts_rows) = (Some(column) == label, tally.missing, counts_rows(&tally));
        if !is_label
            && tally.ambiguous == tally.words.cells
            && let Some(ambiguous) = tally.first_word.take()
        {
            return Err(ambiguous);
        }
        let kind = match is_readable[column] {
            _ if is_label => Ok(label_kind(name, &tally, sample.notation(column, notation))?),
            true if header.is_title(column) => Err(Unusable::Title),
            true => input_kind(name, tally, sample.notation(column, notation)),
            false => Err(Unusable::Nested),
        };
        if !name.is_empty() || missing < rows {
            columns.push(SurveyedColumn { name: name.clone(), is_label, missing, counts_rows, kind });
        }
    }
    Ok(Survey { rows, columns })
}

/// Whether the column's first cells are numbers, with one decimal mark or the other.
fn is_numeric(sample: &dyn Cells, column: usize) -> bool {
    (0..sample.count().min(1000)).map(|row| sample.content(row, column)).all(|cell| {
        means_missing(&cell) || parse(&cell, Decimal::Point).is_some() || parse(&cell, Decimal::Comma).is_some()
    })
}

fn label_kind(name: &str, tally: &Tally, notation: Notation) -> Result<Kind, TableError> {
    let cause = match values(tally, notation) {
        _ if tally.not_utf8 => "is not UTF-8 text",
        _ if tally.numbers.counts.is_none() || tally.words.counts.is_none() => "has too many different values",
        values if values.is_empty() => "has no values",
        values if is_bool(&values) => return Ok(Kind::Bool),
        values if values.len() == 1 => "has only one value",
        values => return Ok(category(values, false)),
    };
    Err(Problem::UnusableLabel { column: name.to_owned(), cause }.into())
}

fn input_kind(name: &str, mut tally: Tally, notation: Notation) -> Result<Kind, Unusable> {
    let (numbers, words) = (tally.numbers.cells, tally.words.cells);
    let cells = numbers + words;
    if name.is_empty() {
        return Err(Unusable::Unnamed);
    } else if cells == 0 {
        return Err(Unusable::Empty);
    } else if tally.not_utf8 || name.contains(char::REPLACEMENT_CHARACTER) {
        return Err(Unusable::NotUtf8);
    } else if tally.sequences == cells {
        return match tally.lengths {
            (least, most) if least != most => Err(Unusable::UnevenSequences(least, most)),
            (_, length) if length > limits::SEQUENCE_LENGTH => Err(Unusable::LongSequences),
            (_, length) => Ok(Kind::Dna(Positions { first: 1, last: length as i32 })),
        };
    }

    let mut values = values(&tally, notation);
    let is_complete = tally.numbers.counts.is_some() && tally.words.counts.is_some();
    let is_all_different = !is_complete || values.len() == cells;
    if is_complete && is_bool(&values) {
        return Ok(Kind::Bool);
    } else if words == 0 {
        let is_key = names_an_identifier(name) && is_all_different && !tally.fractions;
        return if is_key || (counts_rows(&tally) && names_a_counter(name)) {
            Err(Unusable::Identifier)
        } else {
            Ok(Kind::Number { missing: Vec::new() })
        };
    }

    let different_numbers = tally.numbers.counts.as_ref().map_or(usize::MAX, HashMap::len);
    if numbers > words
        && (different_numbers > MIN_CELLS_TO_JUDGE || tally.fractions)
        && let Some(first) = tally.first_word.take()
    {
        return Err(Unusable::StrayWords { count: words, first });
    }
    let seldom_repeats = cells >= MIN_CELLS_TO_JUDGE && 4 * values.len() > 3 * cells;
    if tally.words.counts.is_none() || seldom_repeats || (names_an_identifier(name) && is_all_different) {
        return Err(if 2 * tally.phrases > cells { Unusable::FreeText } else { Unusable::Identifier });
    }
    let open = !is_complete || values.len() > MAX_LISTED;
    values.truncate(MAX_LISTED);
    Ok(category(values, open))
}

fn counts_rows(tally: &Tally) -> bool {
    tally.numbers.cells >= MIN_CELLS_TO_JUDGE && tally.steps_of_one + 1 == tally.numbers.cells
}

/// `row`, `Case No.`, and what pandas and R call a column of row numbers that had no name.
fn names_a_counter(name: &str) -> bool {
    const WORDS: [&str; 12] =
        ["", "#", "row", "rownames", "index", "idx", "no", "nr", "num", "number", "obs", "unnamed:"];
    let folded = fold_name(name);
    WORDS.contains(
        &folded.trim_end_matches(|it: char| it == '_' || it.is_ascii_digit()).rsplit('_').next().unwrap_or_default(),
    )
}

/// `id`, `customer id`, `PassengerId` and the like.
fn names_an_identifier(name: &str) -> bool {
    let is_camel_case =
        ["Id", "ID"].iter().any(|id| name.strip_suffix(id).is_some_and(|stem| stem.ends_with(char::is_lowercase)));
    is_camel_case
        || name.starts_with("__index_level_")
        || matches!(fold_name(name).rsplit('_').next(), Some("id" | "uuid" | "guid"))
}

/// What the spellings of one value have in common.
#[derive(PartialEq, Eq, Hash)]
enum Sense {
    Number(u64),
    Word(String),
}

impl Sense {
    /// Beyond what the reader ignores, it ignores a closing full stop and what stands between two words.
    fn of(spelling: &str, notation: Notation) -> Sense {
        if let Some(number) = notation.read(spelling.as_bytes()).ok().and_then(number_key) {
            return Sense::Number(number);
        }
        let stem = spelling.strip_suffix('.').filter(|stem| stem.ends_with(char::is_alphanumeric)).unwrap_or(spelling);
        let is_words =
            stem.split([' ', '_', '-']).all(|word| !word.is_empty() && word.chars().all(char::is_alphabetic));
        Sense::Word(if is_words { fold_name(stem) } else { fold_value(stem) })
    }
}

/// The values that were counted, commonest first, each named by its commonest spelling.
fn values(tally: &Tally, notation: Notation) -> Vec<Value> {
    let counted = [&tally.numbers, &tally.words].into_iter().flat_map(|sort| sort.counts.iter().flatten());
    let mut spellings: Vec<(&str, usize)> =
        counted.filter_map(|(text, &count)| Some((str::from_utf8(text).ok()?, count))).collect();
    spellings.sort_unstable_by_key(|&(text, count)| (Reverse(count), text));
    let mut places = HashMap::default();
    let mut values: Vec<(Value, usize)> = Vec::new();
    for (text, count) in spellings {
        let text = quoting::canonical_value(text);
        let sense = Sense::of(&text, notation);
        let place = *places.entry(sense).or_insert(values.len());
        match values.get_mut(place) {
            Some((value, total)) => {
                *total += count;
                if value.name != text && !value.spellings.contains(&text) {
                    value.spellings.push(text);
                }
            }
            None => values.push((Value::new(text), count)),
        }
    }
    values.sort_by_key(|&(_, count)| Reverse(count));
    values.into_iter().map(|(value, _)| value).collect()
}

/// Whether the values are truths. Single letters and digits must be one pair, since `n` and `t` could mean anything.
fn is_bool(values: &[Value]) -> bool {
    let spellings: Vec<String> = values
        .iter()
        .flat_map(|value| std::iter::once(&value.name).chain(&value.spellings))
        .map(|text| fold_value(text))
        .collect();
    let has = |word: &str| spellings.iter().any(|spelling| spelling == word);
    let is_truth = |spelling: &String| {
        let [falses, trues] = BOOLS;
        let pair = falses.into_iter().zip(trues).find(|&(no, yes)| spelling == no || spelling == yes);
        pair.is_some_and(|(no, yes)| spelling.len() > 1 || (has(no) && has(yes)))
    };
    spellings.iter().all(is_truth)
}

/// Lists numbers by size, then words by the alphabet.
fn category(mut values: Vec<Value>, open: bool) -> Kind {
    let size = |value: &Value| value.name.parse().unwrap_or(f64::INFINITY);
    values.sort_by_cached_key(|value| fold_value(&value.name));
    values.sort_by(|a, b| size(a).total_cmp(&size(b)));
    Kind::Category(Category { values, open, ordered: false })
}
