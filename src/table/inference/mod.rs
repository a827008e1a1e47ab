//! Schema inference: reads a table that has no schema yet, and gives each column a type under which the same file
//! reads cleanly.
//!
//! Each column gets a `profile` of its cells, from which `column` decides, with the hints in its name.

mod column;
mod dates;
mod distinct;
mod draft;
mod headerless;
mod identifiers;
mod inferred;
mod missing;
mod names;
mod ordinal;
mod profile;
mod values;

pub use distinct::distinct_cells;
pub use inferred::{InferredColumn, InferredSchema, Unusable};

use self::column::ColumnInference;
use self::profile::Profile;
use super::cells::matching::means_missing;
use super::cells::number::parse;
use super::cells::untyped::Cells;
use super::error::{ColumnRole, Problem, TableError};
use super::options::ReadOptions;
use super::read::data::Data;
use crate::table::options::Decimal;
use crate::theory::schema::Kind;

/// Reads the whole input, in bounded memory. The label, if the options name one, also finds the header.
pub fn infer_schema<'a>(input: impl Into<Data<'a>>, options: &ReadOptions) -> Result<InferredSchema, TableError> {
    infer_schema_with(input.into(), &[], options)
}

/// The same, where these names also find the header.
pub fn infer_schema_with(input: Data, names: &[&str], options: &ReadOptions) -> Result<InferredSchema, TableError> {
    let wanted: Vec<&str> = names.iter().copied().chain(options.label.as_deref()).collect();
    let mut reader = input.open(&wanted, None, options)?;
    let (header, names) = (&reader.header, &reader.header.names[..reader.width()].to_vec());
    let is_readable: Vec<bool> = (0..names.len()).map(|column| reader.unreadable_type(column).is_none()).collect();
    let readable: Vec<usize> = (0..names.len()).filter(|&column| is_readable[column]).collect();
    let sample = reader.sample(&readable)?;
    let bind = |name| reader.column(name, ColumnRole::Label, || header.unclaimed(&wanted));
    let label = options.label.as_deref().map(bind).transpose();
    if header.line.is_some() && headerless::are_data(names, &*sample, label.as_ref().ok().copied().flatten()) {
        return Err(header.error(Problem::DataAsHeader));
    }
    let label = label?;
    header.check_names_differ()?;
    let is_title: Vec<bool> = (0..names.len()).map(|column| header.is_title(column)).collect();

    let numeric: Vec<usize> =
        readable.iter().copied().filter(|&column| Some(column) != label && is_numeric(&*sample, column)).collect();
    let notation = reader.notation(numeric, options)?;
    let profile = |rows: &dyn Cells| {
        let of = |column: usize| {
            is_readable[column].then(|| Profile::of(rows, column, &names[column], notation, options.date_order))
        };
        Ok((rows.count(), (0..names.len()).map(|column| of(column).unwrap_or_default()).collect::<Vec<_>>()))
    };
    let (mut rows, mut profiles) = (0, names.iter().map(|_| Profile::default()).collect::<Vec<_>>());
    reader.stream(&readable, usize::MAX, profile, |(count, later)| {
        rows += count;
        profiles.iter_mut().zip(later).for_each(|(profile, later)| profile.merge(later));
        Ok::<_, TableError>(())
    })?;

    let mut columns = Vec::new();
    for (column, (name, mut profile)) in names.iter().zip(profiles).enumerate() {
        let is_label = Some(column) == label;
        if name.is_empty() && profile.missing == rows {
            continue;
        } else if !is_label
            && profile.ambiguous == profile.words.cells
            && let Some(ambiguous) = profile.first_word.take()
        {
            return Err(ambiguous);
        }
        let mut inference = ColumnInference::new(name, profile, &*sample, column, notation);
        let kind = match is_readable[column] {
            _ if is_label => Ok(inference.label_kind()?),
            true if is_title[column] => Err(Unusable::Title),
            true => inference.input_kind(),
            false => Err(Unusable::Nested),
        };
        let (missing, marks, notes) = (inference.profile.missing, inference.marks, inference.notes);
        columns.push(InferredColumn { name: name.clone(), is_label, missing, kind, marks, notes });
    }
    if options.date_order.is_some() && !columns.iter().any(|column| column.kind.as_ref().is_ok_and(Kind::is_date)) {
        return Err(Problem::NoDates.into());
    }
    Ok(InferredSchema { rows, columns })
}

/// Whether the column's first cells are numbers, with one decimal mark or the other.
fn is_numeric(sample: &dyn Cells, column: usize) -> bool {
    (0..sample.count().min(1000)).map(|row| sample.content(row, column)).all(|cell| {
        means_missing(&cell) || parse(&cell, Decimal::Point).is_some() || parse(&cell, Decimal::Comma).is_some()
    })
}
