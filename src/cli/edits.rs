//! The flags that limit the edits of `refine` and `diagnose`.

use crate::refine::{ChangeKind, RefineOptions};

#[derive(clap::Args)]
pub struct EditFlags {
    /// Make at most so many edits: the best
    #[arg(long, value_name = "N")]
    max_edits: Option<usize>,
    /// Make only these kinds of edit, such as `constant,added-rule`
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    only: Vec<ChangeKind>,
}

impl EditFlags {
    pub fn options(&self) -> RefineOptions {
        RefineOptions { max_edits: self.max_edits, only: self.only.clone(), ..RefineOptions::default() }
    }
}
