//! Checks a whole table against a schema, and reports every column's problem at once instead of only the first.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::cells::Cells;
use super::columns::Column;
use super::convert::Converter;
use super::data::Data;
use super::error::{Problem, Role, TableError};
use super::options::ReadOptions;
use super::read::{bind, check_columns_differ, most_rows, number_columns};
use crate::schema::{Field, InputId, Schema};

/// Finding the nearest name looks at every column, so only this many absent ones get a suggestion.
const MAX_SUGGESTIONS: usize = 50;

#[derive(Debug)]
pub struct Audit<'a> {
    /// The rows that were checked.
    pub rows: usize,
    /// Those of the header, then those of the cells in the order of the declarations.
    /// A malformed row comes last, since nothing below it can be read.
    pub mismatches: Vec<Mismatch<'a>>,
    /// The file's columns that no declaration reads.
    pub undeclared: Vec<String>,
}

#[derive(Debug)]
pub struct Mismatch<'a> {
    /// The declaration that the table does not fit, unless the fault is the file's alone.
    pub field: Option<&'a Field>,
    /// For an ill-typed column, its first bad cell. An absent label has [`Role::Label`], and does not stop predicting.
    pub error: TableError,
    /// How many of the column's cells are bad. Zero if the problem is not in its cells.
    pub bad_cells: usize,
}

/// Fails only if the input cannot be read or has no header.
pub fn audit<'a, 'd>(
    input: impl Into<Data<'d>>,
    schema: &'a Schema,
    options: &ReadOptions,
) -> Result<Audit<'a>, TableError> {
    let inputs = schema.inputs.iter().map(|field| (field, field.name.as_str(), Role::Input));
    let declared: Vec<_> = inputs.chain([(&schema.output, options.label_name(schema), Role::Label)]).collect();
    let wanted: Vec<&str> = declared.iter().map(|&(_, name, _)| name).collect();
    let (header, mut reader) = input.into().open(&wanted, Some(schema), options)?;
    let unclaimed = header.unclaimed(&wanted);

    let (mut converters, mut mismatches) = (Vec::new(), Vec::new());
    for (field, name, role) in declared {
        let suggestions = || if mismatches.len() < MAX_SUGGESTIONS { unclaimed.clone() } else { Vec::new() };
        match bind(&header, &reader, name, role, suggestions) {
            Ok(column) => converters.push(Converter::new(field, column)),
            Err(error) => mismatches.push(Mismatch { field: Some(field), error, bad_cells: 0 }),
        }
    }
    let of_the_file = |error| Mismatch { field: None, error, bad_cells: 0 };
    let checks = [header.check_names_differ(), check_columns_differ(&header, &converters, schema)];
    mismatches.extend(checks.into_iter().filter_map(Result::err).map(of_the_file));

    let notation = reader.notation(&number_columns(&converters), options)?;
    // For each column, the earliest chunk with a bad cell so far. Later chunks need only count theirs.
    let earliest: Vec<_> = converters.iter().map(|_| AtomicUsize::new(usize::MAX)).collect();
    let check = |rows: &dyn Cells| {
        let columns = converters.iter().zip(&earliest).map(|(converter, earliest)| {
            let (_, bad) = converter.convert(rows, notation);
            let first =
                bad.first_row.filter(|_| earliest.fetch_min(rows.position(), Ordering::Relaxed) > rows.position());
            (bad.count, first.map(|row| converter.error(rows, row, notation)))
        });
        Ok((rows.count(), columns.collect::<Vec<_>>()))
    };
    let mut rows = 0;
    let mut totals: Vec<(usize, Option<TableError>)> = converters.iter().map(|_| (0, None)).collect();
    let columns: Vec<usize> = converters.iter().map(|converter| converter.column).collect();
    let ending = reader.stream(&columns, most_rows(schema), check, |(count, columns)| {
        rows += count;
        for ((total, first), (count, error)) in totals.iter_mut().zip(columns) {
            *total += count;
            *first = first.take().or(error);
        }
        Ok::<_, TableError>(())
    });

    for (converter, (bad_cells, first)) in converters.iter().zip(totals) {
        mismatches.extend(first.map(|error| Mismatch { field: Some(converter.field), error, bad_cells }));
    }
    match ending {
        Err(error) if matches!(*error.problem, Problem::Io(_) | Problem::Damaged { .. }) => return Err(error),
        ending => mismatches.extend(ending.err().map(of_the_file)),
    }
    Ok(Audit { rows, mismatches, undeclared: unclaimed.into_iter().map(str::to_owned).collect() })
}

/// For each of these numbers, the place of the first cell of its input that holds it, such as `line 7`.
pub fn find_numbers<'s, 'd>(
    input: impl Into<Data<'d>>,
    schema: &'s Schema,
    options: &ReadOptions,
    numbers: &[(InputId, f64)],
) -> Result<Vec<Option<String>>, TableError> {
    let wanted: Vec<&str> = schema.inputs.iter().map(|field| &*field.name).collect();
    let (header, mut reader) = input.into().open(&wanted, Some(schema), options)?;
    let converter =
        |field: &'s Field| Ok(Converter::new(field, bind(&header, &reader, &field.name, Role::Input, Vec::new)?));
    let converters = schema.inputs.iter().map(converter).collect::<Result<Vec<_>, TableError>>()?;
    let notation = reader.notation(&number_columns(&converters), options)?;
    let find = |rows: &dyn Cells, &(input, number): &(InputId, f64)| {
        let converter = &converters[input.index()];
        let (Column::Numbers(cells), _) = converter.convert(rows, notation) else { return None };
        let row = cells.iter().position(|&cell| cell == number)?;
        let (part, place) = rows.place(row, converter.column);
        Some(format!("{}{}", part.map(|part| part.replace(char::is_control, " ") + ": ").unwrap_or_default(), place?))
    };
    let columns: Vec<usize> = numbers.iter().map(|(input, _)| converters[input.index()].column).collect();
    let mut places = vec![None; numbers.len()];
    let work = |rows: &dyn Cells| Ok(numbers.iter().map(|number| find(rows, number)).collect::<Vec<_>>());
    reader.stream(&columns, most_rows(schema), work, |found| {
        places.iter_mut().zip(found).for_each(|(place, found)| *place = place.take().or(found));
        Ok::<_, TableError>(())
    })?;
    Ok(places)
}
