//! What a caller may say about a file, where the reader would otherwise go by the file itself.

use super::number::Decimal;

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
    /// The sheet of a workbook, if the names in its header do not tell which is meant.
    pub sheet: Option<String>,
    pub separator: Option<u8>,
    pub decimal: Option<Decimal>,
}
