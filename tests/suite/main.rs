//! The integration tests, as one binary.

mod init;
mod tables;
