//! Some consecutive rows, before their columns have the types of a schema: what every format hands to `convert`.
//! A format supplies quick paths for the cells that it knows, and the text of any cell for the one careful path.

use std::borrow::Cow;

use arrow_buffer::ScalarBuffer;

use super::error::{Problem, TableError};
use super::number::{Decimal, Notation};
use crate::schema::Code;

/// What a format knows of a column's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "arrow"), expect(dead_code))]
pub enum Stored {
    /// As somebody wrote them.
    Text,
    /// In a worksheet, whose numbers we write and so can learn nothing from.
    Sheet,
    Bools,
    /// Numbers, dates and the like, whose text is of our own making.
    Typed,
}

pub trait Cells {
    fn count(&self) -> usize;

    /// A number that grows from one run of rows to the next.
    fn position(&self) -> usize;

    fn stored(&self, column: usize) -> Stored;

    /// What a cell says, without blanks and quoting.
    fn content(&self, row: usize, column: usize) -> Cow<'_, [u8]>;

    /// A problem with a cell, and the cell's place.
    fn error(&self, row: usize, column: usize, problem: Problem) -> TableError;

    /// Each cell's number, or NaN if it is missing, or an infinity if its content needs a closer look.
    fn plain_numbers(&self, column: usize, mark: Option<u8>) -> ScalarBuffer<f64>;

    /// Each cell's code. `decide` gets the row of each new value, and of every cell that it gives no code.
    fn codes(&self, column: usize, decide: &mut dyn FnMut(usize) -> Option<Code>) -> Vec<Code>;

    /// The cells of `length` bytes end to end, with as many zeros for each cell that needs a closer look.
    fn letters(&self, column: usize, length: usize) -> Vec<u8>;

    /// The column as the format has it, if it has types.
    #[cfg(feature = "arrow")]
    fn array(&self, _column: usize) -> Option<&arrow_array::ArrayRef> {
        None
    }

    /// How the column's content writes numbers, in a file whose text has this notation.
    fn notation(&self, column: usize, of_text: Notation) -> Notation {
        match self.stored(column) {
            Stored::Text | Stored::Sheet => of_text,
            Stored::Bools | Stored::Typed => Notation::Known(Decimal::Point),
        }
    }
}

/// [`Cells::letters`], from each cell's bytes.
#[inline(always)]
pub fn join_letters<'a>(cells: impl ExactSizeIterator<Item = &'a [u8]>, length: usize) -> Vec<u8> {
    let mut joined = Vec::with_capacity(cells.len() * length);
    for letters in cells {
        if letters.len() == length && !(length <= 4 && super::text::means_missing(letters)) {
            joined.extend_from_slice(letters);
        } else {
            joined.resize(joined.len() + length, 0);
        }
    }
    joined
}
