//! The integration tests, as one binary.

mod analysis;
mod check;
mod diagnostics;
mod format;
mod generate;
mod init;
mod reference;
mod symbolic;
mod syntax;
mod tables;
