//! Columns that are carried through to the output without being given a type.

use std::borrow::Cow;
use std::sync::Arc;

use crate::table::cells::number::parse;
use crate::table::cells::untyped::Cells;
use crate::table::cells::vocabulary::Vocabulary;
use crate::table::options::Decimal;
use crate::table::text::write::write_after;
use crate::theory::schema::InputId;

/// A column that is copied from the data to the output.
#[derive(Debug)]
pub struct Kept {
    cells: KeptCells,
    declared: Option<Arc<Vocabulary>>,
    /// The input that reads this column too.
    pub input: Option<InputId>,
}

#[derive(Debug)]
enum KeptCells {
    /// `starts` has where each row's cell starts, then one more.
    Text { text: Vec<u8>, starts: Vec<usize> },
    #[cfg(feature = "arrow")]
    Typed(arrow_array::ArrayRef, Option<arrow_schema::FieldRef>),
}

impl Kept {
    pub(super) fn new(
        rows: &dyn Cells,
        column: usize,
        declared: Option<Arc<Vocabulary>>,
        input: Option<InputId>,
    ) -> Kept {
        #[cfg(feature = "arrow")]
        if let Some(array) = rows.array(column) {
            return Kept { cells: KeptCells::Typed(array.clone(), rows.field(column).cloned()), declared, input };
        }
        let (mut text, mut starts) = (Vec::new(), vec![0]);
        for row in 0..rows.count() {
            text.extend_from_slice(&rows.content(row, column));
            starts.push(text.len());
        }
        Kept { cells: KeptCells::Text { text, starts }, declared, input }
    }

    /// The column as it was, if the data has types.
    #[cfg(feature = "arrow")]
    pub fn array(&self) -> Option<&arrow_array::ArrayRef> {
        if let KeptCells::Typed(array, _) = &self.cells { Some(array) } else { None }
    }

    /// The column as its file declares it. The array holds a duration as an integer, and a UUID as bytes.
    #[cfg(feature = "arrow")]
    pub fn field(&self) -> Option<&arrow_schema::FieldRef> {
        if let KeptCells::Typed(_, field) = &self.cells { field.as_ref() } else { None }
    }

    /// A row's cell, trimmed and unquoted. It is not checked to be UTF-8.
    pub fn cell(&self, row: usize) -> Cow<'_, [u8]> {
        match &self.cells {
            KeptCells::Text { text, starts } => Cow::Borrowed(&text[starts[row]..starts[row + 1]]),
            #[cfg(feature = "arrow")]
            KeptCells::Typed(array, _) => crate::table::formats::arrow::content(array, row),
        }
    }

    /// Writes a row's cell. Free text that a spreadsheet would run as a formula gets an apostrophe in front.
    pub fn write(&self, out: &mut Vec<u8>, row: usize) {
        let cell = &*self.cell(row);
        let is_formula = matches!(cell, [b'=' | b'+' | b'-' | b'@', _, ..])
            && !self.declared.as_ref().is_some_and(|declared| declared.declares(cell))
            && [Decimal::Point, Decimal::Comma]
                .iter()
                .all(|&decimal| !parse(cell, decimal).is_some_and(f64::is_finite));
        write_after(out, if is_formula { b"'" } else { b"" }, cell);
    }
}
