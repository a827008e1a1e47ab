//! From a draft back to text: the fewest edits of its author's source, and each change in words.

mod changes;
mod edits;
mod effects;
mod kinds;
mod lines;
mod wording;

pub use changes::{Change, WithheldChange};
pub(super) use changes::{EditKey, Revision, revisions, revisions_by_statement, undone};
pub(super) use edits::{one_line, text_edits, to_theory};
pub(super) use effects::Effects;
pub use kinds::ChangeKind;
pub(super) use lines::wrapped;
pub(super) use wording::{linear_sum, motif};
