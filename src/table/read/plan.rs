//! Binds a schema's names to one file's columns, and settles the file's decimal mark and the order of its dates.

use std::cell::LazyCell;
use std::sync::Arc;

use super::convert::{Converter, declared_order, sequence_length};
use super::data::Data;
use super::kept::Kept;
use super::labelled::DesignColumns;
use super::reader::CellReader;
use crate::table::cells::date::{Orders, check_not_swapped};
use crate::table::cells::number::Notation;
use crate::table::cells::untyped::Cells;
use crate::table::cells::vocabulary::Vocabulary;
use crate::table::columns::table::Column;
use crate::table::error::{ColumnRole, MAX_ROW_BYTES, Problem, TableError};
use crate::table::options::ReadOptions;
use crate::table::text::header::Header;
use crate::table::text::skipped::Skipped;
use crate::theory::schema::{Field, InputId, Schema};

/// Finding the nearest name looks at every column, so only this many absent ones get a suggestion.
const MAX_SUGGESTIONS: usize = 50;

/// How one file's cells become one schema's columns.
pub struct ReadPlan<'a> {
    /// The inputs, then the label if it is read.
    pub converters: Vec<Converter<'a>>,
    pub group: Option<usize>,
    pub design: DesignColumns,
    pub notation: Notation,
    kept: Vec<(usize, Option<Arc<Vocabulary>>, Option<InputId>)>,
    /// The number of lines above the header.
    titles: usize,
}

impl<'a> ReadPlan<'a> {
    /// `mismatch` gets each way in which the header does not fit. If it lets one pass, that field has no converter.
    pub fn open<'d>(
        input: Data<'d>,
        schema: &'a Schema,
        options: &ReadOptions,
        with_label: bool,
        mut mismatch: impl FnMut(Option<&'a Field>, TableError) -> Result<(), TableError>,
    ) -> Result<(ReadPlan<'a>, CellReader<'d>), TableError> {
        if options.date_order.is_some() && options.time.is_none() && !schema.has_dates() {
            return Err(Problem::NoDates.into());
        }
        let wanted = wanted(schema, options, with_label);
        let mut reader = input.open(&wanted, Some(schema), options)?;
        let (header, unclaimed) = (&reader.header, LazyCell::new(|| reader.header.unclaimed(&wanted)));

        let mut converters = Vec::with_capacity(wanted.len());
        let inputs = schema.inputs.iter().map(|field| (field, ColumnRole::Input));
        for (index, ((field, role), name)) in
            inputs.chain([(&schema.output, ColumnRole::Label)]).zip(&wanted).enumerate()
        {
            let suggests = index - converters.len() < MAX_SUGGESTIONS;
            match reader.column(name, role, || if suggests { unclaimed.clone() } else { Vec::new() }) {
                Ok(column) => converters.push(Converter::new(field, column)),
                Err(error) => mismatch(Some(field), error)?,
            }
        }
        header.check_names_differ().or_else(|error| mismatch(None, error))?;
        check_columns_differ(header, &converters, schema).or_else(|error| mismatch(None, error))?;

        let dates = Vec::from_iter(converters.iter().filter(|it| it.field.kind.is_date()).map(|it| it.column));
        if let Some(sample) = (!dates.is_empty()).then(|| reader.sample(&dates)).transpose()? {
            for Converter { field, column, orders, .. } in converters.iter_mut().filter(|it| it.field.kind.is_date()) {
                // A declared order does not vouch for this file, and `init` may have written it.
                if options.date_order.is_none() {
                    check_not_swapped(&*sample, *column, &header.names[*column])?;
                }
                *orders = Orders::shown_by(options.date_order.or(declared_order(field)), &*sample, *column);
            }
        }
        let column = |name: &str, role| reader.column(name, role, || unclaimed.clone());
        let mut kept = Vec::new();
        for name in &options.keep {
            let column = column(name, ColumnRole::Kept)?;
            let read_by = converters.iter().position(|converter| converter.column == column);
            let declared = match read_by {
                Some(index) => Some(converters[index].vocabulary.clone()),
                None => (header.column(options.label_name(schema)).ok() == Some(Some(column)))
                    .then(|| Arc::new(Vocabulary::of(&schema.output))),
            };
            kept.push((column, declared, read_by.map(|index| InputId(index as u32))));
        }
        let group = options.group.as_ref().map(|name| column(name, ColumnRole::Group)).transpose()?;
        let design = DesignColumns::new(&reader, options, &converters, column)?;
        let titles = header.line.map_or(0, |line| line - 1);
        drop(unclaimed);
        let numbers = converters.iter().filter(|it| it.needs_decimal_mark()).map(|it| it.column);
        let notation = reader.notation(numbers.chain(design.numbers()).collect(), options)?;
        Ok((ReadPlan { converters, kept, group, design, titles, notation }, reader))
    }

    /// As [`CellReader::stream`], for the columns that this plan reads.
    pub fn stream<T: Send, E: From<TableError> + Send>(
        &self,
        reader: CellReader,
        work: impl Fn(&dyn Cells) -> Result<T, TableError> + Sync,
        sink: impl FnMut(T) -> Result<(), E> + Send,
    ) -> Result<Skipped, E> {
        let converted = self.converters.iter().map(|converter| converter.column);
        let columns: Vec<usize> =
            converted.chain(self.kept.iter().map(|kept| kept.0)).chain(self.group).chain(self.design.all()).collect();
        // A missing sequence takes one byte in the file, but its full length in a column.
        let bases: usize = self.converters.iter().filter_map(|it| sequence_length(&it.field.kind)).sum();
        let skipped = reader.stream(&columns, (MAX_ROW_BYTES / bases.max(1)).max(1), work, sink)?;
        Ok(Skipped { titles: self.titles, ..skipped })
    }

    /// A column for each converter, or the error of the first bad cell.
    pub fn convert(&self, rows: &dyn Cells) -> Result<Vec<Column>, TableError> {
        let (columns, bad): (Vec<_>, Vec<_>) =
            self.converters.iter().map(|converter| converter.convert(rows, self.notation)).unzip();
        let bad_cells =
            self.converters.iter().zip(bad).filter_map(|(converter, bad)| Some((bad.first_row?, converter)));
        match bad_cells.min_by_key(|(row, converter)| (*row, converter.column)) {
            Some((row, converter)) => Err(converter.error(rows, row, self.notation)),
            None => Ok(columns),
        }
    }

    pub fn kept(&self, rows: &dyn Cells) -> Vec<Kept> {
        self.kept.iter().map(|(column, declared, input)| Kept::new(rows, *column, declared.clone(), *input)).collect()
    }
}

/// The names of the columns to read.
pub fn wanted<'a>(schema: &'a Schema, options: &'a ReadOptions, with_label: bool) -> Vec<&'a str> {
    schema.inputs.iter().map(|field| &*field.name).chain(with_label.then(|| options.label_name(schema))).collect()
}

/// Refuses a column that two declarations read. Were one of them the label, a model would be handed its answer.
fn check_columns_differ(header: &Header, converters: &[Converter], schema: &Schema) -> Result<(), TableError> {
    let mut readers = vec![None; header.names.len()];
    for Converter { field, column, .. } in converters {
        if let Some(earlier) = readers[*column].replace(&field.name) {
            let column = header.names[*column].clone();
            return Err(header.error(if std::ptr::eq(*field, &schema.output) {
                Problem::LabelIsInput { column }
            } else {
                Problem::SharedColumn { column, inputs: [earlier.clone(), field.name.clone()] }
            }));
        }
    }
    Ok(())
}
