//! Places in a theory's text, and what the compiler has to say about them.

mod codes;
mod json;
mod message;
mod nearest;
mod option_names;
mod render;
mod sarif;
mod source;

pub use codes::DiagnosticCode;
pub use json::{json, to_json};
pub use message::{Diagnostic, Edit, Label, Severity};
pub(crate) use nearest::{MAX_EFFORT, nearest};
pub use option_names::OptionNames;
pub use render::{render, render_coloured};
pub use sarif::sarif;
pub(crate) use source::with_line_feeds;
pub use source::{Source, Span};
