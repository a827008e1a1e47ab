//! A run of rows of Arrow arrays, as cells.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, new_empty_array};
use arrow_buffer::ScalarBuffer;
use arrow_schema::{DataType, FieldRef, Schema};

use super::{codes, content, dates, numbers};
use crate::table::cells::untyped::{Cells, Stored, join_letters};
use crate::table::error::{CellProblem, Place};
use crate::theory::schema::Code;

pub struct Slice {
    /// By column index, with None for those that were not asked for.
    arrays: Vec<Option<ArrayRef>>,
    count: usize,
    /// How many rows of the table are above these.
    first_row: usize,
    /// In a table of several files: the file's name, and how many rows the files before it have.
    pub part: Option<(Arc<str>, usize)>,
    /// By column index, the columns as a file declares them.
    pub fields: Option<Arc<[FieldRef]>>,
}

impl Slice {
    pub fn new(columns: impl IntoIterator<Item = (usize, ArrayRef)>, count: usize, first_row: usize) -> Slice {
        let mut arrays = Vec::new();
        for (column, array) in columns {
            arrays.resize(arrays.len().max(column + 1), None);
            arrays[column] = Some(array);
        }
        Slice { arrays, count, first_row, part: None, fields: None }
    }

    pub fn empty(fields: &Schema) -> Slice {
        Slice::new(fields.fields().iter().map(|field| new_empty_array(field.data_type())).enumerate(), 0, 0)
    }

    fn column(&self, column: usize) -> &dyn Array {
        self.array(column).expect("only the columns that were asked for are read").as_ref()
    }
}

impl Cells for Slice {
    fn count(&self) -> usize {
        self.count
    }

    fn position(&self) -> usize {
        self.first_row
    }

    fn stored(&self, column: usize) -> Stored {
        content::stored(self.column(column).data_type()).unwrap_or(Stored::Typed)
    }

    fn content(&self, row: usize, column: usize) -> Cow<'_, [u8]> {
        content::content(self.column(column), row)
    }

    fn place(&self, row: usize, _column: usize) -> (Option<String>, Option<Place>) {
        let (part, above) = self.part.as_ref().map(|(name, above)| (name.to_string(), *above)).unzip();
        (part, Some(Place::Row(self.first_row - above.unwrap_or(0) + row + 1)))
    }

    fn plain_numbers(&self, column: usize, _mark: Option<u8>) -> ScalarBuffer<f64> {
        numbers::numbers(self.column(column))
    }

    fn stored_dates(&self, column: usize) -> Option<Result<Vec<f64>, CellProblem>> {
        let array = self.column(column);
        dates::dates(array, self.field(column).map_or(array.data_type(), |field| field.data_type()))
    }

    fn codes(&self, column: usize, decide: &mut dyn FnMut(usize) -> Option<Code>) -> Vec<Code> {
        codes::codes(self.column(column), decide)
    }

    fn letters(&self, column: usize, length: usize) -> Vec<u8> {
        let array = self.column(column);
        match array.data_type() {
            DataType::Utf8 => join_letters(array.as_string::<i32>().iter().map(bytes), length),
            DataType::LargeUtf8 => join_letters(array.as_string::<i64>().iter().map(bytes), length),
            DataType::Utf8View => join_letters(array.as_string_view().iter().map(bytes), length),
            _ => vec![0; self.count * length],
        }
    }

    fn array(&self, column: usize) -> Option<&ArrayRef> {
        self.arrays.get(column)?.as_ref()
    }

    fn field(&self, column: usize) -> Option<&FieldRef> {
        self.fields.as_ref()?.get(column)
    }
}

fn bytes(cell: Option<&str>) -> &[u8] {
    cell.unwrap_or_default().as_bytes()
}
