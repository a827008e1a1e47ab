//! The integration tests, as one binary.

mod analysis;
mod generate;
mod init;
mod reference;
mod symbolic;
mod tables;
