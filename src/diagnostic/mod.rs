//! Places in a theory's text, and what the compiler has to say about them.

mod codes;
mod formats;
mod message;
mod nearest;
mod render;
mod source;

pub use codes::Code;
pub use formats::{to_json, to_sarif};
pub use message::{Diagnostic, Edit, Label, Severity};
pub(crate) use nearest::{MOST_EFFORT, nearest};
pub use render::{render, render_coloured};
pub use source::{Source, Span};
