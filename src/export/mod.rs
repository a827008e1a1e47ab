//! Experts in other tools' languages: SQL for a theory, ONNX for a theory or a model, and DOT for a picture.

#[doc(hidden)]
mod diagram;
mod dot;
mod error;
mod folding;
mod onnx;
mod spellings;
mod sql;

#[doc(hidden)]
pub use diagram::{Diagram, Subject};
pub use dot::dot;
pub use error::ExportError;
pub use onnx::onnx;
pub use sql::{Dialect, SqlOptions, sql};
