//! From text to a tree: the scanner, the parser and its recovery from mistakes.
//!
//! Parsing always gives a tree, so that the checker and the editor work on broken text.

pub mod ast;
mod build;
pub mod limits;
mod parse;
pub mod quoting;
mod scan;

pub use parse::parse;
pub use scan::{Token, TokenKind, scan};
