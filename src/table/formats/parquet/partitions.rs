//! The columns that Hive, Spark and Arrow write as the names of folders, such as `year=2024/`.

use std::sync::Arc;

use arrow_array::{ArrayRef, StringViewArray};
use arrow_schema::{DataType, Field};

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The names and values in the path of a file.
pub fn of(path: &str) -> impl Iterator<Item = (String, Option<String>)> {
    let folders = path.rsplit_once('/').unwrap_or_default().0.split('/');
    let pairs = folders.filter_map(|folder| folder.split_once('='));
    pairs.map(|(name, value)| (unescape(name), (value != NULL).then(|| unescape(value))))
}

/// Characters that a path cannot hold are written as in a URL.
fn unescape(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

pub fn field(name: String) -> Field {
    Field::new(name, DataType::Utf8View, true)
}

pub fn array(value: Option<&str>, rows: usize) -> ArrayRef {
    Arc::new(std::iter::repeat_n(value, rows).collect::<StringViewArray>())
}
