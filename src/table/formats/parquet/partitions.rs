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
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let escaped =
            piece.split_at_checked(2).and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest)));
        let (byte, rest) = escaped.unwrap_or((b'%', piece));
        bytes.push(byte);
        bytes.extend_from_slice(rest.as_bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn field(name: String) -> Field {
    Field::new(name, DataType::Utf8View, true)
}

pub fn array(value: Option<&str>, rows: usize) -> ArrayRef {
    Arc::new(std::iter::repeat_n(value, rows).collect::<StringViewArray>())
}
