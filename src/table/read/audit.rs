//! Checks a whole table against a schema, and reports every column's problem at once instead of only the first.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::data::Data;
use super::plan::{ReadPlan, wanted};
use crate::table::cells::untyped::Cells;
use crate::table::columns::table::Column;
use crate::table::error::{Problem, TableError};
use crate::table::options::ReadOptions;
use crate::theory::schema::{Field, InputId, Schema};

#[derive(Debug)]
#[doc(hidden)]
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
#[doc(hidden)]
pub struct Mismatch<'a> {
    /// The declaration that the table does not fit, unless the fault is the file's alone.
    pub field: Option<&'a Field>,
    /// For an ill-typed column, its first bad cell. An absent label has the role of a label, and does not stop predicting.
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
    let mut mismatches = Vec::new();
    let (plan, reader) = ReadPlan::open(input.into(), schema, options, true, |field, error| {
        mismatches.push(Mismatch { field, error, bad_cells: 0 });
        Ok(())
    })?;
    let undeclared = reader.header.unclaimed(&wanted(schema, options, true)).into_iter().map(str::to_owned).collect();
    let (converters, notation) = (&plan.converters, plan.notation);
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
    let ending = plan.stream(reader, check, |(count, columns)| {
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
        ending => mismatches.extend(ending.err().map(|error| Mismatch { field: None, error, bad_cells: 0 })),
    }
    Ok(Audit { rows, mismatches, undeclared })
}

/// For each of these numbers, the place of the first cell of its input that holds it, such as `line 7`.
pub fn find_numbers<'d>(
    input: impl Into<Data<'d>>,
    schema: &Schema,
    options: &ReadOptions,
    numbers: &[(InputId, f64)],
) -> Result<Vec<Option<String>>, TableError> {
    let (plan, reader) = ReadPlan::open(input.into(), schema, options, false, |_, error| Err(error))?;
    let find = |rows: &dyn Cells, &(input, number): &(InputId, f64)| {
        let converter = &plan.converters[input.index()];
        let (Column::Numbers(cells), _) = converter.convert(rows, plan.notation) else { return None };
        let row = cells.iter().position(|&cell| cell == number)?;
        let (part, place) = rows.place(row, converter.column);
        Some(format!("{}{}", part.map(|part| part.replace(char::is_control, " ") + ": ").unwrap_or_default(), place?))
    };
    let mut places = vec![None; numbers.len()];
    let work = |rows: &dyn Cells| Ok(numbers.iter().map(|number| find(rows, number)).collect::<Vec<_>>());
    plan.stream(reader, work, |found| {
        places.iter_mut().zip(found).for_each(|(place, found)| *place = place.take().or(found));
        Ok::<_, TableError>(())
    })?;
    Ok(places)
}
