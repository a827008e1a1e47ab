//! Experts in other tools' languages: SQL for a theory, ONNX for a theory or a model, and DOT for a picture.

mod diagram;
mod dot;
mod error;
mod folding;
mod onnx;
mod spellings;
mod sql;

pub use diagram::{Diagram, Edge, Subject, Vertex};
pub use dot::dot;
pub use error::ExportError;
pub use onnx::onnx;
pub use sql::{Dialect, SqlOptions, sql};
