//! The count of a table's lines that are not read as rows.

use crate::table::error::Place;

/// The rows that were left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    /// Lines above the header.
    pub titles: usize,
    /// Rows with nothing in them.
    pub empty: usize,
    /// Totals, subtotals and footnotes.
    pub totals: usize,
    /// Where the first total is.
    pub first_total: Option<Place>,
    /// Rows without a label, where labels are read.
    pub unlabelled: usize,
    /// Rows whose weight is 0.
    pub weightless: usize,
}
