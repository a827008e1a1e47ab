//! Any expert as one type, and the file that holds one.

mod column;
mod expert;
mod file;
mod format;
pub mod mixture;
mod threshold;

pub use column::{ColumnExpert, Reading};
pub use expert::{Expert, Rules, most_probable};
pub use file::{ModelError, is_model};
pub use mixture::Mixture;
pub use threshold::{Threshold, ThresholdError};

use std::sync::Arc;

use crate::schema::Schema;
use crate::theory::{Rejected, Theory, print};

/// A theory that has these declarations and no rules.
pub(crate) fn declare(name: &str, schema: &Schema) -> Result<Arc<Theory>, Rejected> {
    Theory::parse(name, print::declarations(schema)).map(Arc::new)
}
