//! Experts in other tools' languages: SQL for a theory, ONNX for a theory or a model, and DOT for a picture.

mod diagram;
mod dot;

pub use diagram::{Diagram, Edge, Subject, Vertex};
pub use dot::dot;
