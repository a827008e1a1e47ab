//! The language server. `editing` answers an editor's questions in plain functions over bytes and spans; the files
//! beside it speak the protocol.

mod capabilities;
mod command;
mod editing;
mod positions;
mod requests;
mod server;

pub(super) use command::Lsp;
pub use server::{Ending, serve};
