//! The integration tests, as one binary.

mod analysis;
mod check;
mod diagnostics;
mod format;
#[path = "../../examples/clients/mod.rs"]
mod clients;
mod commands;
mod data;
mod docs;
mod generate;
mod init;
mod networks;
mod published;
mod reference;
mod scratch;
mod symbolic;
mod syntax;
mod tables;
