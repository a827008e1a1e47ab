//! A compiler from rules to knowledge-based neural networks.
//!
//! The modules are listed in the order in which data flows: each imports only from those above it.
//!
#![doc = include_str!("../docs/rust.md")]
#![warn(missing_docs)]
// The core holds things that only the optional modules use.
#![cfg_attr(not(all(feature = "cli", feature = "xlsx")), allow(dead_code, unused_imports))]

pub mod interrupt;

pub mod theory;

pub use theory::{diagnostic, schema};

pub mod table;

#[cfg(feature = "import")]
pub mod import;

pub mod model;

pub mod scan;

pub mod explain;

pub mod evaluate;

#[doc(hidden)]
pub mod learn;

#[cfg(feature = "train")]
pub mod analysis;

#[cfg(feature = "train")]
pub mod refine;

#[cfg(feature = "train")]
pub mod train;

#[cfg(feature = "train")]
pub mod integrate;

#[cfg(feature = "export")]
pub mod export;

#[cfg(feature = "train")]
pub mod present;

#[cfg(feature = "report")]
pub mod report;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
