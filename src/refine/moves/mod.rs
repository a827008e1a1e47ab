//! The moves that are proposed at each node of a hypothesis, with an estimate of what each would save.
//!
//! A kind of move is a function from a [`Site`] to a [`Proposal`], and a row in [`MoveKind`].

mod constants;
mod copies;
mod counts;
mod grow;
mod kinds;
mod line;
mod motifs;
mod operators;
mod site;
mod values;
mod vocabulary;

pub(super) use kinds::{MoveKind, default_move, simple_moves};
pub(super) use motifs::motif_edits;
pub(super) use site::{Neighbourhood, Proposal, Site, best, sort_by_saving};
pub(super) use vocabulary::{AntecedentGroup, formula_columns, vocabulary};
