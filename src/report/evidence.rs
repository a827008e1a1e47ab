//! Whether the rows are a fair test: a score on rows that a model was trained on says nothing of new ones.

use maud::{Markup, html};

use super::Part;
use crate::model::Expert;
use crate::present::percent;
use crate::table::{Fingerprint, Overlap};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Evidence {
    /// Nothing in the expert records having been fitted to any rows.
    NothingLearnt,
    /// An overlap smaller than `doubt` may have gone unnoticed.
    Unseen {
        doubt: f64,
    },
    /// Rows match, but in a table with so few kinds of row they would anyway.
    Repetitive,
    Seen(Overlap),
}

impl Evidence {
    /// From the largest overlap with any table that any of these parts was fitted to.
    pub fn new(parts: &[Part]) -> Evidence {
        let mut overlaps = Vec::new();
        for part in parts.iter().filter(|part| !part.expert.seen().is_empty()) {
            overlaps.extend(Fingerprint::overlaps(&part.examples, part.expert.seen()));
        }
        let least = |overlap: &Overlap| overlap.share - overlap.doubt - overlap.by_chance;
        match overlaps.iter().max_by(|one, other| least(one).total_cmp(&least(other))) {
            None => Evidence::NothingLearnt,
            Some(overlap) if least(overlap) > 0.0 => Evidence::Seen(*overlap),
            Some(_) if overlaps.iter().any(|overlap| overlap.share > overlap.doubt) => Evidence::Repetitive,
            Some(_) => Evidence::Unseen { doubt: overlaps.iter().map(|own| own.share + own.doubt).fold(0.0, f64::max) },
        }
    }

    pub fn is_fair(self) -> bool {
        !matches!(self, Evidence::Seen(_))
    }

    pub fn explain(self, expert: &Expert) -> Markup {
        let roughly = |share: f64| format!("{:.0}%", (20.0 * share).round().max(1.0) * 5.0);
        html! {
            @match self {
                Evidence::NothingLearnt => {
                    "If it was written or tuned with these rows in view, expect less of it on others."
                }
                Evidence::Unseen { doubt } if doubt < 0.9 => {
                    "These rows look new to it: they do not match its training rows, though an overlap of under "
                    (roughly(doubt)) " would go unnoticed."
                }
                Evidence::Unseen { .. } => {
                    "These rows are too few to tell whether it was trained on them. If it was, this score \
                    is no evidence."
                }
                Evidence::Repetitive => {
                    "Some of these rows match its training rows, but they repeat one another so often that new rows \
                    would too. " strong { "If it was trained on these rows, this score is no evidence." }
                }
                Evidence::Seen(overlap) => {
                    @if overlap.doubt == 0.0 {
                        "These are the very rows that it learnt from"
                    } @else {
                        "About " (roughly(overlap.share)) " of these rows are the same as rows that it learnt from"
                    }
                    ", so the scores on this page flatter it. Make the report again with rows that it has never seen."
                    @if let Expert::Mixture(mixture) = expert {
                        @if let Some(accuracy) = mixture.out_of_fold_accuracy {
                            " The best guide until then is the " strong { (percent(accuracy)) }
                            " that it got on rows left out in training."
                        }
                    }
                }
            }
        }
    }
}
