//! Places in a theory's text, and what the compiler has to say about them.

mod source;

pub use source::{Source, Span};
