//! The newest format of the model file, and the migration to it from format 1.
//!
//! Restoring checks every index and number: a file with a right checksum may still have been written wrongly.

mod migration;
mod model;
mod network;

pub(super) use migration::migrate;
pub(super) use model::SavedModel;
