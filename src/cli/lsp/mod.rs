//! The language server. `editing` answers an editor's questions in plain functions over bytes and spans; the files
//! beside it speak the protocol, and `judge` runs a theory on the table that the `settings` name.

mod capabilities;
mod command;
mod editing;
mod judge;
mod positions;
mod requests;
mod server;
mod settings;

pub(super) use command::Lsp;
pub use server::{Ending, serve};
