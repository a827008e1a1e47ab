//! From text to a tree and back: the scanner, the parser with its recovery from mistakes, and the formatter.
//!
//! Parsing always gives a tree, so that the checker and the editor work on broken text.

pub(crate) mod ast;
mod build;
mod comments;
mod comparison;
mod context;
mod format;
pub mod limits;
mod parse;
pub mod quoting;
mod recover;
mod scan;
mod upgrade;

pub use comments::without_allowed;
pub use comparison::Comparison;
pub(crate) use context::ValueContext;
pub use format::format;
pub(crate) use parse::parse;
pub use scan::{Token, TokenKind, scan};
pub use upgrade::upgrade_quoted_numbers;
