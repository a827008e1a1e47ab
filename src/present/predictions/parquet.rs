//! Predictions as a Parquet file, in which each column has a type and no answer is a null.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt16Type};
use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, DictionaryArray, Float32Array, Float64Array, Int64Array, RecordBatch,
    StringArray, UInt16Array, new_empty_array,
};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::arrow_writer::{ArrowWriter, ArrowWriterOptions};
use parquet::arrow::{ArrowSchemaConverter, add_encoded_arrow_schema_to_metadata};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::{Answered, Answerer, Extras, PredictError, Predicted};
use crate::model::Expert;
use crate::table::{Batch, Data, EXTENSION, EXTENSIONS, Kept, ReadOptions, Table};
use crate::theory::schema::{Code, Kind, MISSING};

/// A row group is held in memory until it is whole.
const GROUP_BYTES: usize = 32 << 20;

/// As [`write_predictions`](super::write_predictions).
///
/// The answer is a bool, an integer if every class is one, or else text. A kept column has the type that it had. If
/// it had none, it is a number or a bool where an input reads it so, and else text.
pub fn write_parquet_predictions<'a>(
    expert: &Expert,
    input: impl Into<Data<'a>>,
    options: &ReadOptions,
    extras: &Extras,
    output: impl Write + Send,
) -> Result<Predicted, PredictError> {
    let answerer = Answerer::new(expert, extras)?;
    let arrays = ArrayBuilder::new(expert, answerer.column_names(&options.keep));
    // The types of the kept columns are known only with the first rows.
    let (mut output, mut writer, mut first_types) = (Some(output), None, None::<Vec<DataType>>);
    let mut write = |encoded: io::Result<(RecordBatch, Schema)>| {
        let (batch, declared) = encoded?;
        // A duration is held as a count of its unit.
        let types = batch.columns().iter().zip(declared.fields()).map(|(array, field)| match field.data_type() {
            duration @ DataType::Duration(_) => duration.clone(),
            _ => array.data_type().clone(),
        });
        let types: Vec<DataType> = types.collect();
        let first_types = first_types.get_or_insert_with(|| types.clone());
        if let Some(index) = first_types.iter().zip(&types).position(|(first, later)| first != later) {
            let name = declared.field(index).name();
            return Err(io::Error::other(format!("the data's files give column `{name}` different types; write CSV")));
        }
        if let Some(output) = output.take() {
            let options = writer_options(&batch.schema(), &declared).map_err(to_io)?;
            writer = Some(ArrowWriter::try_new_with_options(output, batch.schema(), options).map_err(to_io)?);
        }
        writer.iter_mut().try_for_each(|writer| writer.write(&batch)).map_err(to_io)
    };
    let predicted =
        answerer.stream(input.into(), options, |answered, batch| arrays.batch(answered, batch), &mut write)?;
    if predicted.rows == 0 {
        let table = Table::empty(expert.schema());
        write(arrays.batch(answerer.answer(&table), &Batch { table, kept: Vec::new() }))?;
    }
    writer.map(ArrowWriter::close).transpose().map_err(to_io)?;
    Ok(predicted)
}

/// Readers are told the `declared` types, and not those in which the columns are `held` here.
fn writer_options(held: &Schema, declared: &Schema) -> Result<ArrowWriterOptions, ParquetError> {
    let properties =
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_max_row_group_bytes(Some(GROUP_BYTES));
    let mut properties = properties.build();
    add_encoded_arrow_schema_to_metadata(declared, &mut properties);
    let plain = ArrowSchemaConverter::new().convert(held)?;
    let columns = plain.root_schema().get_fields().iter().zip(declared.fields());
    let columns = columns.map(|(column, field)| annotate(column, field)).collect::<Result<_, _>>()?;
    let root = Type::group_type_builder(plain.name()).with_fields(columns).build()?;
    let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
    Ok(options.with_parquet_schema(SchemaDescriptor::new(Arc::new(root))))
}

/// Marks a column of UUIDs or JSON as such.
fn annotate(column: &TypePtr, field: &Field) -> Result<TypePtr, ParquetError> {
    let extension = EXTENSIONS.iter().find(|(name, _)| field.metadata().get(EXTENSION).is_some_and(|it| it == name));
    let (Some((_, logical)), &Type::PrimitiveType { physical_type, type_length, .. }) = (extension, &**column) else {
        return Ok(column.clone());
    };
    let builder = Type::primitive_type_builder(column.name(), physical_type).with_length(type_length);
    builder.with_logical_type(Some(logical.clone())).build().map(Arc::new)
}

/// Text is plain text, however it is held here.
fn declared_field(name: &str, array: &ArrayRef, kept: Option<&Kept>) -> Field {
    let field = match (kept.and_then(Kept::field), array.data_type()) {
        (Some(field), _) => Field::clone(field).with_name(name).with_nullable(true),
        (None, DataType::Dictionary(_, values)) => Field::new(name, DataType::clone(values), true),
        (None, held) => Field::new(name, held.clone(), true),
    };
    match field.data_type().clone() {
        DataType::Utf8View => field.with_data_type(DataType::Utf8),
        DataType::BinaryView => field.with_data_type(DataType::Binary),
        _ => field,
    }
}

/// Keeps the kind of an error of the output's own, by which a closed pipe is known.
fn to_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => inner.downcast().map_or_else(io::Error::other, |error| *error),
        other => io::Error::other(other),
    }
}

struct ArrayBuilder<'a> {
    expert: &'a Expert,
    names: Vec<String>,
    /// By code, unless the output is a bool.
    classes: Option<ArrayRef>,
}

impl<'a> ArrayBuilder<'a> {
    fn new(expert: &'a Expert, names: Vec<String>) -> ArrayBuilder<'a> {
        let classes = expert.schema().classes();
        let integer = |class: &&str| class.parse::<i64>().ok().filter(|number| number.to_string() == *class);
        let classes: Option<ArrayRef> = match classes.iter().map(integer).collect::<Option<Vec<i64>>>() {
            _ if expert.schema().output.kind == Kind::Bool => None,
            Some(integers) => Some(Arc::new(Int64Array::from(integers))),
            None => Some(Arc::new(StringArray::from(classes))),
        };
        ArrayBuilder { expert, names, classes }
    }

    /// The columns, and the types to declare for them.
    fn batch(&self, answered: Answered, batch: &Batch) -> io::Result<(RecordBatch, Schema)> {
        let Answered { answers, probabilities, routes, reasons, attributions, truths, values } = answered;
        let (rows, nulls) = (answers.len(), nulls(&answers));
        let mut arrays: Vec<ArrayRef> = vec![match &self.classes {
            None => bools(&answers),
            Some(classes) => {
                let keys = UInt16Array::new(
                    answers.iter().map(|&it| if it == MISSING { 0 } else { it }).collect(),
                    nulls.clone(),
                );
                match classes.as_primitive_opt::<Int64Type>() {
                    Some(integers) => Arc::new(keys.unary::<_, Int64Type>(|key| integers.value(key.into()))),
                    None => Arc::new(DictionaryArray::<UInt16Type>::new(keys, classes.clone())),
                }
            }
        }];
        for class in probabilities.iter().flat_map(|all| all.columns()) {
            arrays.push(Arc::new(Float32Array::new(class.to_vec().into(), nulls.clone())));
        }
        arrays.extend(routes.map(texts));
        arrays.extend(reasons.map(|reasons| texts(reasons.of_rows.iter().map(|&reason| &*reasons.texts[reason]))));
        if let Some(attributions) = attributions {
            arrays.push(numbers(&attributions.base));
            arrays.extend(attributions.contributions.columns().into_iter().map(|column| numbers(&column.to_vec())));
        }
        for truth in truths {
            arrays.push(Arc::new((0..rows).map(|row| truth.get(row)).collect::<BooleanArray>()));
        }
        arrays.extend(values.iter().map(|(column, is_date)| if *is_date { dates(column) } else { numbers(column) }));
        let first_kept = arrays.len();
        for (kept, name) in batch.kept.iter().zip(&self.names[arrays.len()..]) {
            let not_text = || io::Error::other(format!("column `{name}` is not UTF-8 text; save the data as UTF-8"));
            arrays.push(self.kept(kept, &batch.table).ok_or_else(not_text)?);
        }
        arrays.resize_with(self.names.len(), || new_empty_array(&DataType::Utf8));
        let kept = |index: usize| batch.kept.get(index.checked_sub(first_kept)?);
        let fields = self.names.iter().zip(&arrays).enumerate();
        let fields: Vec<Field> =
            fields.map(|(index, (name, array))| declared_field(name, array, kept(index))).collect();
        let columns = self.names.iter().zip(arrays).map(|(name, array)| (name, array, true));
        Ok((RecordBatch::try_from_iter_with_nullable(columns).map_err(io::Error::other)?, Schema::new(fields)))
    }

    /// None if it is text, but not UTF-8.
    fn kept(&self, kept: &Kept, table: &Table) -> Option<ArrayRef> {
        if let Some(array) = kept.array() {
            return Some(array.clone());
        }
        match kept.input.map(|input| (input, &self.expert.schema().input(input).kind)) {
            Some((input, Kind::Number { .. })) => Some(numbers(table.numbers(input))),
            Some((input, Kind::Bool)) => Some(bools(table.codes(input))),
            _ => {
                let cells: Vec<_> = (0..table.rows()).map(|row| kept.cell(row)).collect();
                cells.iter().map(|cell| str::from_utf8(cell).ok()).collect::<Option<Vec<_>>>().map(texts)
            }
        }
    }
}

fn nulls(codes: &[Code]) -> Option<NullBuffer> {
    codes.contains(&MISSING).then(|| BooleanBuffer::collect_bool(codes.len(), |row| codes[row] != MISSING).into())
}

fn numbers(numbers: &[f64]) -> ArrayRef {
    Arc::new(numbers.iter().map(|&number| (!number.is_nan()).then_some(number)).collect::<Float64Array>())
}

fn dates(days: &[f64]) -> ArrayRef {
    Arc::new(days.iter().map(|&day| (!day.is_nan()).then_some(day as i32)).collect::<Date32Array>())
}

fn bools(codes: &[Code]) -> ArrayRef {
    Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(codes.len(), |row| codes[row] == 1), nulls(codes)))
}

fn texts<'a>(cells: impl IntoIterator<Item = &'a str>) -> ArrayRef {
    Arc::new(cells.into_iter().map(|cell| (!cell.is_empty()).then_some(cell)).collect::<StringArray>())
}
