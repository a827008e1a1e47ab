//! Whether the rows are a fair test: a score on rows that a model was trained on says nothing of new ones.

use maud::{Markup, html};

use super::Part;
use crate::model::Expert;
use crate::present::percent;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overlap {
    /// Nothing in the expert records having been fitted to any rows.
    NothingLearnt,
    OtherTable,
    SameTable,
}

impl Overlap {
    /// How the rows stand to the tables that any of these parts was fitted to.
    pub fn new(parts: &[Part]) -> Overlap {
        if parts.iter().all(|part| part.expert.provenance().tables.is_empty()) {
            Overlap::NothingLearnt
        } else if parts.iter().any(|part| part.expert.provenance().includes(&part.examples)) {
            Overlap::SameTable
        } else {
            Overlap::OtherTable
        }
    }

    pub fn is_fair(self) -> bool {
        self != Overlap::SameTable
    }

    pub fn explain(self, expert: &Expert) -> Markup {
        html! {
            @match self {
                Overlap::NothingLearnt => {
                    "If it was written or tuned with these rows in view, expect less of it on others."
                }
                Overlap::OtherTable => {
                    "This is not the table that it was trained on. A model keeps no record of single rows, so it \
                    cannot tell whether the two share any; if they do, this score flatters it."
                }
                Overlap::SameTable => {
                    "These are the very rows that it learnt from, so the scores on this page flatter it. Make the \
                    report again with rows that it has never seen."
                    @if let Some(accuracy) = expert.training().and_then(|training| training.out_of_fold_accuracy) {
                        " The best guide until then is the " strong { (percent(accuracy)) }
                        " that it got on rows left out in training."
                    }
                }
            }
        }
    }
}
