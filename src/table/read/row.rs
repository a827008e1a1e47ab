//! One row, given as values by name. They pass through the same converters as a file's cells, and so mean the same.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_buffer::ScalarBuffer;
use foldhash::HashMap;

use super::convert::Converter;
use crate::table::cells::digits::UNREAD;
use crate::table::cells::matching::{fold_name, nearest, trim};
use crate::table::cells::number::Notation;
use crate::table::cells::untyped::{Cells, Stored, join_letters};
use crate::table::cells::vocabulary::Vocabulary;
use crate::table::columns::table::Table;
use crate::table::error::{NameList, Place, Problem, TableError};
use crate::theory::schema::{Code, MISSING, Schema};

/// One value of a row. Numbers, bools and strings convert into it, and so does an `Option` of any of them.
#[derive(Clone, Debug, PartialEq)]
pub enum Scalar<'a> {
    /// No value, as an empty cell has.
    Missing,
    /// For a bool, or a category whose values are such as `yes` and `no`.
    Bool(bool),
    /// For a number, or a category whose values are numbers. NaN is missing.
    Number(f64),
    /// For an input of any type. It is read as a cell of a file is, so `"41"` is a number, `"2024-01-31"` a date, and
    /// `"NA"` missing.
    Text(Cow<'a, str>),
    /// As a `Number`, but a category's long codes keep all their digits.
    Integer(i128),
}

macro_rules! scalars {
    ($($from:ty),+ => $convert:expr) => {$(
        impl<'a> From<$from> for Scalar<'a> {
            fn from(value: $from) -> Scalar<'a> {
                $convert(value)
            }
        }
    )+};
}

scalars!(bool => Scalar::Bool);
scalars!(f64 => Scalar::Number);
// Whoever wrote 6.4 meant 6.4, which the nearest 32-bit float exceeds.
scalars!(f32 => |narrow: f32| Scalar::Number(narrow.to_string().parse().unwrap_or(narrow.into())));
scalars!(i8, i16, i32, i64, u8, u16, u32, u64, usize => |integer| Scalar::Integer(integer as i128));
scalars!(&'a str, &'a String, String => |text| Scalar::Text(Cow::from(text)));

impl<'a, T: Into<Scalar<'a>>> From<Option<T>> for Scalar<'a> {
    fn from(value: Option<T>) -> Scalar<'a> {
        value.map_or(Scalar::Missing, Into::into)
    }
}

/// All that depends on the schema alone, so that each row costs little.
#[derive(Debug)]
pub struct RowReader {
    schema: Arc<Schema>,
    inputs: HashMap<String, usize>,
    vocabularies: Vec<Arc<Vocabulary>>,
}

impl RowReader {
    pub fn new(schema: Arc<Schema>) -> RowReader {
        RowReader {
            inputs: schema.inputs.iter().map(|field| field.name.clone()).zip(0..).collect(),
            vocabularies: schema.inputs.iter().map(|field| Arc::new(Vocabulary::of(field))).collect(),
            schema,
        }
    }

    /// A table of this one row, which must name each input once and nothing else.
    pub fn read<'a>(&self, row: impl IntoIterator<Item = (&'a str, Scalar<'a>)>) -> Result<Table, TableError> {
        let fields = &self.schema.inputs;
        let mut values = vec![None; fields.len()];
        for (name, value) in row {
            let input = self.inputs.get(name).map_or_else(|| self.loosely_named(name), |&input| Ok(input))?;
            if values[input].replace(value).is_some() {
                return Err(Problem::RepeatedInput(fields[input].name.clone()).into());
            }
        }
        let mut columns = Vec::with_capacity(fields.len());
        for ((field, vocabulary), value) in fields.iter().zip(&self.vocabularies).zip(values) {
            let value = value.ok_or_else(|| Problem::AbsentInput(field.name.clone()))?;
            let converter = Converter::with_vocabulary(field, 0, vocabulary.clone());
            let (column, bad) = converter.convert(&value, Notation::LikelyPoint);
            if bad.count > 0 {
                return Err(converter.error(&value, 0, Notation::LikelyPoint));
            }
            columns.push(column);
        }
        Ok(Table::unchecked(self.schema.clone(), 1, columns))
    }

    /// The one input whose name differs from this only in letter case or punctuation, as a header's may.
    fn loosely_named(&self, name: &str) -> Result<usize, Problem> {
        let names: Vec<&str> = self.schema.inputs.iter().map(|field| &*field.name).collect();
        let folded = fold_name(name);
        match Vec::from_iter((0..names.len()).filter(|&input| fold_name(names[input]) == folded))[..] {
            [input] => Ok(input),
            _ => Err(Problem::UnknownInput {
                name: name.to_owned(),
                nearest: nearest(name, names.iter().copied()),
                inputs: NameList::new(&names),
            }),
        }
    }
}

/// A table of one cell.
impl Cells for Scalar<'_> {
    fn count(&self) -> usize {
        1
    }

    fn stored(&self, _column: usize) -> Stored {
        match self {
            Scalar::Missing | Scalar::Number(_) | Scalar::Integer(_) => Stored::Typed,
            Scalar::Bool(_) => Stored::Bools,
            Scalar::Text(_) => Stored::Text,
        }
    }

    fn content(&self, _row: usize, _column: usize) -> Cow<'_, [u8]> {
        match self {
            Scalar::Number(number) if !number.is_nan() => ryu::Buffer::new().format(*number).as_bytes().to_vec().into(),
            Scalar::Missing | Scalar::Number(_) => Cow::default(),
            Scalar::Bool(truth) => truth.to_string().into_bytes().into(),
            Scalar::Integer(integer) => integer.to_string().into_bytes().into(),
            Scalar::Text(text) => trim(text.as_bytes()).into(),
        }
    }

    fn place(&self, _row: usize, _column: usize) -> (Option<String>, Option<Place>) {
        (None, None)
    }

    fn plain_numbers(&self, _column: usize, _mark: Option<u8>) -> ScalarBuffer<f64> {
        ScalarBuffer::from(vec![match *self {
            Scalar::Number(number) => number,
            Scalar::Integer(integer) if integer.unsigned_abs() < 1 << 53 => integer as i64 as f64,
            _ => UNREAD,
        }])
    }

    fn codes(&self, _column: usize, decide: &mut dyn FnMut(usize) -> Option<Code>) -> Vec<Code> {
        let is_null = *self == Scalar::Missing || matches!(self, Scalar::Number(number) if number.is_nan());
        vec![if is_null { MISSING } else { decide(0).unwrap_or(MISSING) }]
    }

    fn letters(&self, _column: usize, length: usize) -> Vec<u8> {
        join_letters([&*self.content(0, 0)].into_iter(), length)
    }
}
