//! What a caller may say about a file, where the reader would otherwise go by the file itself.

use crate::theory::schema::{DateOrder, Schema};

/// What the file cannot say for itself. The default suits any file with a header.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// The names of the columns of a file that has no header.
    pub columns: Option<Vec<String>>,
    /// The label column, if it is not named after the output.
    pub label: Option<String>,
    /// Columns whose text each [`Batch`](super::Batch) carries.
    pub keep: Vec<String>,
    /// A column whose equal cells mark rows that must stay in one fold.
    pub group: Option<String>,
    /// A column of numbers that say how much each labelled row counts. A row of weight 0 is left out.
    pub weight: Option<String>,
    /// A column of numbers or dates that put labelled rows in order, for [`Labelled::times`](super::Labelled::times).
    pub time: Option<String>,
    /// A column whose values name groups of labelled rows, for [`Labelled::by`](super::Labelled::by).
    pub by: Option<String>,
    /// The sheet of a workbook, if the names in its header do not tell which is meant.
    pub sheet: Option<String>,
    /// What separates cells, if the header does not show it.
    pub separator: Option<u8>,
    /// The decimal mark, if the numbers do not show it.
    pub decimal: Option<Decimal>,
    /// How to read dates such as `01/02/2024`, whatever their inputs declare or their first rows show.
    pub date_order: Option<DateOrder>,
}

impl ReadOptions {
    pub(crate) fn label_name<'a>(&'a self, schema: &'a Schema) -> &'a str {
        self.label.as_deref().unwrap_or(&schema.output.name)
    }

    /// The options for one of several schemas that read the same table: an order of dates is meant for those with dates.
    pub fn for_one_of_several(&self, schema: &Schema) -> ReadOptions {
        ReadOptions { date_order: self.date_order.filter(|_| schema.has_dates()), ..self.clone() }
    }
}

/// The mark between a number's whole part and its fraction. The other one may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Decimal {
    /// As in 1,234.5
    #[cfg_attr(feature = "cli", value(alias = ".", help = None))]
    Point,
    /// As in 1.234,5
    #[cfg_attr(feature = "cli", value(alias = ",", help = None))]
    Comma,
}

impl Decimal {
    pub(super) fn mark(self) -> u8 {
        if self == Decimal::Point { b'.' } else { b',' }
    }

    pub(super) fn name(self) -> &'static str {
        if self == Decimal::Point { "point" } else { "comma" }
    }

    pub(super) fn other(self) -> Decimal {
        if self == Decimal::Point { Decimal::Comma } else { Decimal::Point }
    }
}
