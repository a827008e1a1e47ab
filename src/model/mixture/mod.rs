//! The parts of a mixture besides its members: their joint declarations, what the combiner sees, and the combiner.

mod calibration;
mod combiner;
mod merge;
mod meta_features;

pub(crate) use self::calibration::{calibrate, confusion_table, leave_one_out, monotone_table};
pub(crate) use self::combiner::{Branch, Combiner, Gate, Tree, TreeNode, Verdict, answered};
pub use self::merge::Clash;
pub(crate) use self::merge::merge;
pub(crate) use self::meta_features::{MemberFeatures, MetaFeatures};
