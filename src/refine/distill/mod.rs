//! The search on noisy tables, by distillation: edits are judged by a trained model's probabilities, which are steadier
//! than the labels.
//!
//! Its moves are few, and keep the meaning of the author's names. `alterations` move a cut-off or drop something that
//! is written, and `conjunctions` of `variables` become a new rule or exception for the output. `selection` chooses.

mod alterations;
mod candidates;
mod conjunctions;
mod cuts;
mod motifs;
mod selection;
mod teacher;
mod variables;

pub(super) use selection::{Distilled, distill};
pub(super) use teacher::Teacher;
