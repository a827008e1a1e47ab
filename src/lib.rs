//! A compiler from rules to knowledge-based neural networks.
//!
//! The modules are listed in the order in which data flows: each imports only from those above it.
//!
#![doc = include_str!("../docs/rust.md")]

pub mod interrupt;

pub mod diagnostic;

pub mod syntax;

pub mod schema;

pub mod theory;

pub mod table;

pub mod symbolic;

pub mod analysis;

pub mod network;

pub mod learn;

pub mod model;

pub mod explain;

pub mod evaluate;

pub mod refine;

pub mod integrate;

pub mod train;

pub mod export;

pub mod present;

pub mod report;

#[cfg(feature = "cli")]
pub mod output;

#[cfg(feature = "cli")]
pub mod lsp;

#[cfg(feature = "cli")]
pub mod cli;
