//! Some consecutive rows, before their columns have the types of a schema: what every format hands to `convert`.
//! A format supplies quick paths for the cells that it knows, and the text of any cell for the one careful path.

use std::borrow::Cow;

use arrow_buffer::ScalarBuffer;

use super::number::Notation;
use super::placeholder::{is_ditto, is_formula_error};
use crate::table::error::{CellProblem, Place, Problem, TableError};
use crate::table::options::Decimal;
use crate::theory::schema::Code;

/// What a format knows of a column's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    /// As somebody wrote them.
    Text,
    /// In a worksheet, where each cell has its own type.
    Sheet,
    Bools,
    /// Numbers, dates and the like, whose text is of our own making.
    Typed,
}

pub trait Cells {
    fn count(&self) -> usize;

    /// A number that grows from one run of rows to the next.
    fn position(&self) -> usize {
        0
    }

    fn stored(&self, column: usize) -> Stored;

    /// What a cell says, without blanks and quoting.
    fn content(&self, row: usize, column: usize) -> Cow<'_, [u8]>;

    /// Whether somebody wrote the cell's content, and it is not of our own making.
    fn is_text(&self, _row: usize, column: usize) -> bool {
        self.stored(column) == Stored::Text
    }

    /// False only if no cell speaks for this decimal mark. It must be far quicker than looking at each.
    fn may_show(&self, _decimal: Decimal) -> bool {
        true
    }

    /// Which file or sheet a cell is in, if there are several, and where.
    fn place(&self, row: usize, column: usize) -> (Option<String>, Option<Place>);

    /// A problem with a cell, and the cell's place.
    fn error(&self, row: usize, column: usize, problem: Problem) -> TableError {
        let (part, place) = self.place(row, column);
        TableError { part, place, ..problem.into() }
    }

    /// What is wrong with a cell that has this content, if it stands in for a value and is not one.
    fn placeholder(&self, row: usize, column: usize, content: &str) -> Option<CellProblem> {
        if is_formula_error(content) {
            Some(CellProblem::FormulaError)
        } else if content.starts_with('=') && !self.is_text(row, column) {
            Some(CellProblem::UncalculatedFormula)
        } else {
            is_ditto(content).then_some(CellProblem::Ditto)
        }
    }

    /// Each cell's number, or NaN if it is missing, or an infinity if its content needs a closer look.
    fn plain_numbers(&self, column: usize, mark: Option<u8>) -> ScalarBuffer<f64>;

    /// Each cell's day number, or NaN if it is missing, if the format stores the column as dates or moments.
    fn stored_dates(&self, _column: usize) -> Option<Result<Vec<f64>, CellProblem>> {
        None
    }

    /// Each cell's code. `decide` gets the row of each new value, and of every cell that it gives no code.
    fn codes(&self, column: usize, decide: &mut dyn FnMut(usize) -> Option<Code>) -> Vec<Code>;

    /// The cells of `length` bytes end to end, with as many zeros for each cell that needs a closer look.
    fn letters(&self, column: usize, length: usize) -> Vec<u8>;

    /// The column as the format has it, if it has types.
    #[cfg(feature = "arrow")]
    fn array(&self, _column: usize) -> Option<&arrow_array::ArrayRef> {
        None
    }

    /// The column as a file declares it, which may say more than the type of its array.
    #[cfg(feature = "arrow")]
    fn field(&self, _column: usize) -> Option<&arrow_schema::FieldRef> {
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
        if letters.len() == length && !(length <= 4 && super::matching::means_missing(letters)) {
            joined.extend_from_slice(letters);
        } else {
            joined.resize(joined.len() + length, 0);
        }
    }
    joined
}
