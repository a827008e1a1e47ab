//! The count of a table's lines that are not read as rows.

use crate::table::error::Place;

/// The rows that were left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    /// Lines above the header.
    pub titles: usize,
    pub empty: usize,
    /// Totals, subtotals and footnotes, and where the first of them is.
    pub totals: usize,
    pub first_total: Option<Place>,
    pub unlabelled: usize,
}
