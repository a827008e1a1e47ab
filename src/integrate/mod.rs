//! Makes one expert of several without changing any: Romero and Obradović's three methods, and a better default.

mod auto;
mod columns;
mod competitive;
mod constraints;
mod cooperative;
mod gating;
mod meta_examples;
mod options;
mod request;
mod roster;
mod stacking;
mod tree;

pub use self::options::{IntegrateError, IntegrateOptions, Integrated};
pub use self::request::Request;
pub use self::roster::{Candidate, Roster};
pub use self::stacking::integrate;
#[doc(hidden)]
pub use self::stacking::learner_folds;
pub use crate::model::Method;
