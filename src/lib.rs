//! A compiler from rules to knowledge-based neural networks.
//!
//! The modules are listed in the order in which data flows: each imports only from those above it.
//!
#![doc = include_str!("../docs/rust.md")]
// The core holds things that only the optional modules use.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

pub mod interrupt;

pub mod diagnostic;

pub mod syntax;

pub mod schema;

pub mod theory;

pub mod table;

pub mod symbolic;

#[cfg(feature = "train")]
pub mod analysis;

pub mod network;

pub mod learn;

pub mod model;

pub mod explain;

pub mod evaluate;

#[cfg(feature = "train")]
pub mod refine;

#[cfg(feature = "train")]
pub mod integrate;

#[cfg(feature = "train")]
pub mod train;

#[cfg(feature = "export")]
pub mod export;

#[cfg(feature = "train")]
pub mod present;

#[cfg(feature = "report")]
pub mod report;

#[cfg(feature = "cli")]
pub mod output;

#[cfg(feature = "cli")]
pub mod lsp;

#[cfg(feature = "cli")]
pub mod cli;
