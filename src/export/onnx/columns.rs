//! A model's inputs as typed columns, and those as each of a mixture's experts declares them.

use super::builder::{GraphBuilder, Tensor, concatenate};
use super::categories::{self, REFUSED};
use super::lines::{MatrixLine, stack};
use super::proto::{Attribute, Element, ValueInfo};
use super::texts;
use crate::export::ExportError;
use crate::table::{MISSING_MARKS, Projection};
use crate::theory::schema::{Bases, DAYS, Field, InputId, Kind, Schema, Value};

/// What fills out a text that is shorter than a sequence.
const PADDING: [u8; 7] = *b"\0 \t\n\x0b\x0c\r";

#[derive(Clone, Copy)]
pub(super) enum InputTensor<'b> {
    /// As it was given, with infinities and the numbers that stand for no value.
    Numbers(MatrixLine<'b>),
    /// A line of codes. A missing value has the one after all others.
    Codes(Tensor<'b>),
    /// Strings as they were given, and a line that is 1 where one is missing.
    Texts { texts: Tensor<'b>, missing: Tensor<'b> },
    /// ASCII letters, `[rows, positions]`, and a line that is 1 where the sequence is missing.
    Sequences { letters: Tensor<'b>, missing: Tensor<'b> },
}

pub(super) struct Columns<'b> {
    pub schema: &'b Schema,
    columns: Vec<InputTensor<'b>>,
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
        Kind::Number { .. } | Kind::Bool | Kind::Date { .. } => Element::Double,
        Kind::Category(_) | Kind::Text => Element::Text,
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
pub(super) struct InputCheck<'b> {
    pub input: Tensor<'b>,
    pub passes: Tensor<'b>,
}

impl<'b> Columns<'b> {
    /// There is at least one input. They are the builder's first tensors from outside.
    pub fn read(
        builder: &'b GraphBuilder,
        schema: &'b Schema,
    ) -> Result<(Columns<'b>, Vec<InputCheck<'b>>), ExportError> {
        let (mut columns, mut checks) = (Vec::new(), Vec::new());
        for (index, field) in schema.inputs.iter().enumerate() {
            let input = builder.outside(index, element(&field.kind));
            let (column, passes) = match &field.kind {
                Kind::Number { .. } => (InputTensor::Numbers(input.reshape(&[1, -1]).line()), None),
                Kind::Date { .. } => read_dates(input.reshape(&[1, -1])),
                Kind::Text => {
                    (InputTensor::Texts { texts: input, missing: texts::missing(input, &field.missing)? }, None)
                }
                Kind::Bool => read_bools(input.reshape(&[1, -1]), &field.missing),
                Kind::Category(category) => {
                    let (codes, may_refuse) = categories::read(input, category, &field.missing)?;
                    (InputTensor::Codes(codes), may_refuse.then(|| codes.indicate("Greater", REFUSED as f64)))
                }
                Kind::Dna(_) if !field.missing.is_empty() => {
                    return Err(ExportError::NotInOnnx(format!(
                        "the `missing` values of the sequence `{}`",
                        field.name
                    )));
                }
                Kind::Dna(positions) => read_sequences(input, positions.length()),
            };
            columns.push(column);
            // Any input may give the number of rows, so a check follows what is read from it instead.
            let read = match column {
                InputTensor::Codes(read) | InputTensor::Sequences { letters: read, .. } => read,
                InputTensor::Numbers(line) if field.kind.is_date() => stack([line]),
                InputTensor::Numbers(_) | InputTensor::Texts { .. } => input,
            };
            checks.extend(passes.map(|passes| InputCheck { input: read, passes }));
        }
        let rows = builder.outside(0, element(&schema.inputs[0].kind)).length();
        let shape = concatenate(&[builder.integers(&[1]), rows]);
        let zeros = builder.node("ConstantOfShape", &[shape], Vec::new(), Element::Float);
        Ok((Columns { schema, columns, zeros }, checks))
    }

    /// A line that is 1 where no number that the model reads is infinite, if it reads any.
    pub fn without_infinities(&self, is_read: &[bool]) -> Option<Tensor<'b>> {
        let read = |column: &InputTensor<'b>| match *column {
            InputTensor::Numbers(line) if is_read[stack([line]).index] => Some(line),
            _ => None,
        };
        let lines: Vec<MatrixLine> = self.columns.iter().filter_map(read).collect();
        let numbers = (!lines.is_empty()).then(|| stack(lines))?;
        let is_infinite = numbers.builder.node("IsInf", &[numbers], Vec::new(), Element::Bool);
        Some(is_infinite.cast(Element::Float).largest_of_lines().complement())
    }

    pub fn projected(&self, projection: &Projection, schema: &'b Schema) -> Columns<'b> {
        let columns = schema.inputs_by_id().map(|(input, field)| match projection.source(input) {
            (shared, Some(recoding)) => {
                let recoding = recoding.iter().map(|&code| usize::from(code)).chain([code_count(&field.kind)]);
                InputTensor::Codes(self.codes(shared).recode(recoding))
            }
            (shared, None) => self.column(shared),
        });
        Columns { schema, columns: columns.collect(), zeros: self.zeros }
    }

    pub fn column(&self, input: InputId) -> InputTensor<'b> {
        self.columns[input.index()]
    }

    pub fn codes(&self, input: InputId) -> Tensor<'b> {
        let InputTensor::Codes(codes) = self.column(input) else {
            unreachable!("the checker has settled each input's type")
        };
        codes
    }

    pub fn letters(&self, input: InputId) -> Tensor<'b> {
        let InputTensor::Sequences { letters, .. } = self.column(input) else {
            unreachable!("the checker has settled each input's type")
        };
        letters
    }

    /// A line for each of these number inputs: finite, or NaN where the value is missing.
    pub fn numbers(&self, inputs: impl IntoIterator<Item = InputId>) -> Tensor<'b> {
        let (mut lines, mut marks) = (Vec::new(), Vec::new());
        for input in inputs {
            if let (InputTensor::Numbers(line), Kind::Number { missing } | Kind::Date { missing, .. }) =
                (self.column(input), &self.schema.input(input).kind)
            {
                lines.push(line);
                marks.push(missing);
            }
        }
        let given = stack(lines);
        (0..marks.iter().map(|marks| marks.len()).max().unwrap_or(0)).fold(finite(given), |numbers, index| {
            let marks = given.for_each_line(marks.iter().map(|marks| marks.get(index).copied().unwrap_or(f64::NAN)));
            numbers.unless(given.test("Equal", marks), f64::NAN)
        })
    }

    /// For each of these inputs, a line that is 1 where it is missing and 0 elsewhere.
    pub fn missing(&self, inputs: &[InputId]) -> Vec<MatrixLine<'b>> {
        let is_number = |input: &InputId| matches!(self.column(*input), InputTensor::Numbers(_));
        let numbers: Vec<InputId> = inputs.iter().copied().filter(is_number).collect();
        let of_numbers = || self.numbers(numbers.iter().copied()).is_nan().cast(Element::Float).lines(numbers.len());
        let mut of_numbers = if numbers.is_empty() { Vec::new() } else { of_numbers() }.into_iter();
        let line = |&input: &InputId| match self.column(input) {
            InputTensor::Numbers(_) => of_numbers.next(),
            InputTensor::Codes(codes) => {
                Some(codes.indicate("Equal", code_count(&self.schema.input(input).kind) as f64).line())
            }
            InputTensor::Sequences { missing, .. } | InputTensor::Texts { missing, .. } => Some(missing.line()),
        };
        inputs.iter().filter_map(line).collect()
    }
}

/// NaN instead of an infinity.
pub(super) fn finite(numbers: Tensor) -> Tensor {
    numbers + nan_or_zero(numbers)
}

/// 0 where a number is finite, and NaN elsewhere.
pub(super) fn nan_or_zero(numbers: Tensor) -> Tensor {
    numbers.binary("Sub", numbers)
}

/// A fraction of a day is its time. A count of seconds is too large to be a date.
fn read_dates(numbers: Tensor) -> (InputTensor, Option<Tensor>) {
    let days = numbers.unary("Floor");
    (
        InputTensor::Numbers(days.line()),
        Some((days.indicate("Less", DAYS[0]) + days.indicate("Greater", DAYS[1])).complement()),
    )
}

fn read_bools<'b>(numbers: Tensor<'b>, marks: &[Value]) -> (InputTensor<'b>, Option<Tensor<'b>>) {
    let marks = marks.iter().filter_map(|mark| mark.name.parse::<f64>().ok());
    let numbers = marks.fold(numbers, |numbers, mark| numbers.unless(numbers.test("Equal", mark), f64::NAN));
    let (is_true, is_missing) = (numbers.indicate("Equal", 1.0), numbers.is_nan().cast(Element::Float));
    let codes = (is_true + is_missing * 2.0).cast(Element::Integer);
    (InputTensor::Codes(codes), Some(numbers.indicate("Equal", 0.0) + is_true + is_missing))
}

/// A sequence that is missing is all padding, or one of the reader's marks with padding after it.
fn read_sequences(bytes: Tensor, length: usize) -> (InputTensor, Option<Tensor>) {
    let builder = bytes.builder;
    // Summed over a sequence, this is 0 if all its bytes are letters, its length if all are padding, and else neither.
    let fault = |byte: u8| match Bases::from_letter(byte) {
        Some(_) => 0.0,
        None if PADDING.contains(&byte) => 1.0,
        None => 2.0 * length as f64,
    };
    let letters = bytes.cast(Element::Integer);
    builder.widest.update(|widest| widest.max(2 * length));
    let faults = builder.constant(Element::Float, &[256], (0..=u8::MAX).map(fault)).look_up(letters);
    let faults = faults.reduce("ReduceSum", 1, true).reshape(&[1, -1]);

    // The first bytes are the digits of one number, in which case does not count and padding is zero.
    let marks = MISSING_MARKS.map(str::as_bytes).into_iter().filter(|mark| mark.len() <= length);
    let width = marks.clone().map(<[u8]>::len).max().unwrap_or(0);
    let digit = |byte: u8| if PADDING.contains(&byte) { 0.0 } else { f64::from(byte.to_ascii_uppercase()) };
    let weight = |index: usize| 256f64.powi(index as i32);
    let start = letters.apply("Gather", &[builder.indices(&[width], 0..width)], vec![Attribute::int("axis", 1)]);
    let start = builder.constant(Element::Double, &[256], (0..=u8::MAX).map(digit)).look_up(start);
    let start =
        (start * builder.constant(Element::Double, &[width], (0..width).map(weight))).reduce("ReduceSum", 1, true);
    let starts = marks
        .clone()
        .map(|mark| mark.iter().enumerate().map(|(index, &byte)| digit(byte) * weight(index)).sum::<f64>());
    let sums = marks.map(|mark| mark.iter().map(|&byte| fault(byte)).sum::<f64>() + (length - mark.len()) as f64);
    let has_start = start.reshape(&[1, -1]).indicate("Equal", start.for_each_line(starts));
    let missing = (has_start * faults.indicate("Equal", faults.for_each_line(sums))).sum_of_lines();

    let letters = letters * missing.complement().reshape(&[-1, 1]).cast(Element::Integer);
    (InputTensor::Sequences { letters, missing }, Some(missing.binary("Max", faults.indicate("Equal", 0.0))))
}
