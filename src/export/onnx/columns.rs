//! A model's inputs as typed columns, and those as each of a mixture's experts declares them.

use indexmap::IndexMap;

use super::builder::{Builder, Tensor, concatenate};
use super::lines::{Line, stack};
use super::proto::{Attribute, Element, ValueInfo};
use crate::export::spellings::Spellings;
use crate::model::mixture::Member;
use crate::schema::{Bases, Field, InputId, Kind, MISSING, Schema};

/// A missing sequence has one of these at every position.
const BLANKS: [u8; 3] = [0, b' ', b'?'];

#[derive(Clone, Copy)]
pub(super) enum Column<'b> {
    /// As it was given, with infinities and the numbers that stand for no value.
    Numbers(Line<'b>),
    /// A line of codes. A missing value has the one after all others.
    Codes(Tensor<'b>),
    /// ASCII letters, `[rows, positions]`, and a line that is 1 where the sequence is missing.
    Sequences { letters: Tensor<'b>, missing: Tensor<'b> },
}

pub(super) struct Columns<'b> {
    pub schema: &'b Schema,
    columns: Vec<Column<'b>>,
    /// A line of 32-bit zeros.
    pub zeros: Tensor<'b>,
}

/// How many codes a bool or a category has, which is also the code of a missing value.
pub(super) fn code_count(kind: &Kind) -> usize {
    match kind {
        Kind::Category(category) => category.values.len() + usize::from(category.open),
        _ => 2,
    }
}

/// What a byte of a sequence stands for.
pub(super) fn bases(byte: u8) -> Bases {
    Bases::from_letter(byte).unwrap_or(Bases::ANY)
}

pub(super) fn element(kind: &Kind) -> Element {
    match kind {
        Kind::Number { .. } | Kind::Bool => Element::Double,
        Kind::Category(_) => Element::Text,
        Kind::Dna(_) => Element::Byte,
    }
}

pub(super) fn declaration(field: &Field, rows: &str) -> ValueInfo {
    match field.kind {
        Kind::Dna(positions) => ValueInfo::new(&field.name, Element::Byte, &[None, Some(positions.length())], rows),
        ref kind => ValueInfo::new(&field.name, element(kind), &[None], rows),
    }
}

/// An input, and a line that is 1 where its value is one that its type allows.
pub(super) struct Check<'b> {
    pub input: Tensor<'b>,
    pub passes: Tensor<'b>,
}

impl<'b> Columns<'b> {
    /// There is at least one input. They are the builder's first tensors from outside.
    pub fn read(builder: &'b Builder, schema: &'b Schema) -> (Columns<'b>, Vec<Check<'b>>) {
        let (mut columns, mut checks) = (Vec::new(), Vec::new());
        for (place, field) in schema.inputs.iter().enumerate() {
            let input = builder.outside(place, element(&field.kind));
            let (column, passes) = match &field.kind {
                Kind::Number { .. } => (Column::Numbers(input.reshape(&[1, -1]).line()), None),
                Kind::Bool => read_bools(input.reshape(&[1, -1])),
                Kind::Category(_) => read_categories(input, &field.kind),
                Kind::Dna(positions) => read_sequences(input, positions.length()),
            };
            columns.push(column);
            // Any input may give the number of rows, so a check follows what is read from it instead.
            let read = match column {
                Column::Codes(read) | Column::Sequences { letters: read, .. } => read,
                Column::Numbers(_) => input,
            };
            checks.extend(passes.map(|passes| Check { input: read, passes }));
        }
        let rows = builder.outside(0, element(&schema.inputs[0].kind)).length();
        let shape = concatenate(&[builder.integers(&[1]), rows]);
        let zeros = builder.node("ConstantOfShape", &[shape], Vec::new(), Element::Float);
        (Columns { schema, columns, zeros }, checks)
    }

    pub fn seen_by(&self, member: &'b Member) -> Columns<'b> {
        let schema = member.expert.schema();
        let columns = schema.inputs_by_id().map(|(input, field)| match member.source(input) {
            (shared, Some(own)) => {
                let own = own.iter().map(|&code| usize::from(code)).chain([code_count(&field.kind)]);
                Column::Codes(self.codes(shared).recode(own))
            }
            (shared, None) => self.column(shared),
        });
        Columns { schema, columns: columns.collect(), zeros: self.zeros }
    }

    pub fn column(&self, input: InputId) -> Column<'b> {
        self.columns[input.index()]
    }

    pub fn codes(&self, input: InputId) -> Tensor<'b> {
        let Column::Codes(codes) = self.column(input) else {
            unreachable!("the checker has settled each input's type")
        };
        codes
    }

    pub fn letters(&self, input: InputId) -> Tensor<'b> {
        let Column::Sequences { letters, .. } = self.column(input) else {
            unreachable!("the checker has settled each input's type")
        };
        letters
    }

    /// A line for each of these number inputs: finite, or NaN where the value is missing.
    pub fn numbers(&self, inputs: impl IntoIterator<Item = InputId>) -> Tensor<'b> {
        let (mut lines, mut marks) = (Vec::new(), Vec::new());
        for input in inputs {
            if let (Column::Numbers(line), Kind::Number { missing }) =
                (self.column(input), &self.schema.input(input).kind)
            {
                lines.push(line);
                marks.push(missing);
            }
        }
        let given = stack(lines);
        (0..marks.iter().map(|own| own.len()).max().unwrap_or(0)).fold(finite(given), |numbers, place| {
            let marks = given.for_each_line(marks.iter().map(|own| own.get(place).copied().unwrap_or(f64::NAN)));
            numbers.unless(given.test("Equal", marks), f64::NAN)
        })
    }

    /// For each of these inputs, a line that is 1 where it is missing and 0 elsewhere.
    pub fn missing(&self, inputs: &[InputId]) -> Vec<Line<'b>> {
        let is_number = |input: &InputId| matches!(self.column(*input), Column::Numbers(_));
        let numbers: Vec<InputId> = inputs.iter().copied().filter(is_number).collect();
        let of_numbers = || self.numbers(numbers.iter().copied()).is_nan().cast(Element::Float).lines(numbers.len());
        let mut of_numbers = if numbers.is_empty() { Vec::new() } else { of_numbers() }.into_iter();
        let line = |&input: &InputId| match self.column(input) {
            Column::Numbers(_) => of_numbers.next(),
            Column::Codes(codes) => {
                Some(codes.indicate("Equal", code_count(&self.schema.input(input).kind) as f64).line())
            }
            Column::Sequences { missing, .. } => Some(missing.line()),
        };
        inputs.iter().filter_map(line).collect()
    }
}

/// NaN in place of an infinity.
pub(super) fn finite(numbers: Tensor) -> Tensor {
    numbers + nan_or_zero(numbers)
}

/// 0 where a number is finite, and NaN elsewhere.
pub(super) fn nan_or_zero(numbers: Tensor) -> Tensor {
    numbers.binary("Sub", numbers)
}

fn read_bools(numbers: Tensor) -> (Column, Option<Tensor>) {
    let (is_true, is_missing) = (numbers.indicate("Equal", 1.0), numbers.is_nan().cast(Element::Float));
    let codes = (is_true + is_missing * 2.0).cast(Element::Integer);
    (Column::Codes(codes), Some(numbers.indicate("Equal", 0.0) + is_true + is_missing))
}

/// ONNX cannot trim a string or fold its case, so the usual spellings are listed.
fn read_categories<'b>(texts: Tensor<'b>, kind: &Kind) -> (Column<'b>, Option<Tensor<'b>>) {
    let (spellings, missing) = (Spellings::of(kind), code_count(kind) as i64);
    let code = |cell: String| {
        let code = spellings.code(&cell)?;
        Some((cell, if code == MISSING { missing } else { code.into() }))
    };
    let (keys, values) = spellings.cells().filter_map(code).collect::<IndexMap<_, _>>().into_iter().unzip();
    let is_open = matches!(kind, Kind::Category(category) if category.open);
    let attributes = vec![
        Attribute::strings("keys_strings", keys),
        Attribute::ints("values_int64s", values),
        Attribute::int("default_int64", if is_open { missing - 1 } else { -1 }),
    ];
    // An index of -1 reads a table's last entry, which is the one for a missing value.
    let codes = texts.builder.node("LabelEncoder", &[texts], attributes, Element::Integer).reshape(&[1, -1]);
    (Column::Codes(codes), (!is_open).then(|| codes.indicate("Greater", -1.0)))
}

fn read_sequences(bytes: Tensor, length: usize) -> (Column, Option<Tensor>) {
    // Summed over a sequence, this is 0 if all its bytes are letters, its length if all are blanks, and else neither.
    let fault = |byte: u8| match Bases::from_letter(byte) {
        Some(_) => 0.0,
        None if BLANKS.contains(&byte) => 1.0,
        None => 2.0 * length as f64,
    };
    let letters = bytes.cast(Element::Integer);
    bytes.builder.widest.update(|widest| widest.max(2 * length));
    let faults = bytes.builder.constant(Element::Float, &[256], (0..=u8::MAX).map(fault)).look_up(letters);
    let faults = faults.reduce("ReduceSum", 1, true).reshape(&[1, -1]);
    let missing = faults.indicate("Equal", length as f64);
    (Column::Sequences { letters, missing }, Some(missing + faults.indicate("Equal", 0.0)))
}
