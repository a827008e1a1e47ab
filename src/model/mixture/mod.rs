//! Several experts and a combiner that makes one answer of theirs.

mod combiner;
mod guarantors;
mod merge;
mod panel;
mod sight;

use std::sync::Arc;

use ndarray::{Array2, Axis, concatenate};
use rayon::prelude::*;

pub use self::combiner::{Branch, Tree, TreeNode, Verdict};
pub(crate) use self::combiner::{Combiner, Gate, answered};
pub use self::merge::Clash;
pub(crate) use self::merge::merge;
pub use self::panel::{Member, Panel};
pub(crate) use self::panel::{calibrate, confusion_table};
pub(crate) use self::sight::Sight;
use super::most_probable;
use crate::network::{overrule, tilt};
use crate::schema::{Code, MISSING};
use crate::table::{Fingerprint, Table};
use crate::theory::Theory;

/// The rows that one thread takes at a time.
const SLAB: usize = 2048;

#[derive(Clone, Debug)]
pub struct Mixture {
    pub(crate) panel: Panel,
    pub(crate) sight: Sight,
    pub(crate) combiner: Combiner,
    /// Empty, or the cost of an error on each class.
    pub(crate) class_weights: Vec<f32>,
    /// Whether the first expert's answer stands wherever it has one.
    pub(crate) defers: bool,
    /// Each class's share of the training rows: the answer where no expert has one.
    pub(crate) prior: Vec<f32>,
    pub(crate) method: String,
    pub(crate) seed: u64,
    pub(crate) rows: usize,
    /// Each table that it has been fitted to.
    pub(crate) seen: Vec<Fingerprint>,
    /// Its accuracy on each training row when that row was left out, if its method measures that.
    pub(crate) out_of_fold_accuracy: Option<f64>,
}

/// All that a mixture makes of some rows. Classes are in the mixture's order throughout.
#[derive(Clone, Debug)]
pub struct Consultation {
    /// Each expert's probabilities.
    pub opinions: Vec<Array2<f32>>,
    /// Each expert's own answers. Where it has none, its opinion may still hold what that usually means.
    pub answers: Vec<Vec<Code>>,
    /// A column for each expert: how much its opinion counted. What a row lacks of 1 is the combiner's own say.
    pub trust: Array2<f32>,
    pub probabilities: Array2<f32>,
}

/// The parts of a [`Consultation`] that answering takes, for a few rows.
struct Slab {
    opinions: Vec<Array2<f32>>,
    trust: Array2<f32>,
    probabilities: Array2<f32>,
}

impl Mixture {
    pub fn panel(&self) -> &Panel {
        &self.panel
    }

    pub fn declarations(&self) -> &Arc<Theory> {
        &self.panel.declarations
    }

    /// The name of the method that made it.
    pub fn method(&self) -> &str {
        &self.method
    }

    pub(super) fn negative_class(&self) -> Option<Code> {
        let members = self.panel.members.iter();
        members.filter_map(|member| Some(member.class(member.expert.negative_class()?))).next()
    }

    pub fn consult(&self, table: &Table) -> Consultation {
        let slabs = self.consult_slabs(table, |slab| slab);
        let members = self.panel.members.iter();
        let opinions: Vec<_> =
            (0..members.len()).map(|member| join(slabs.iter().map(|slab| &slab.opinions[member]))).collect();
        let answers = members.zip(&opinions).map(|(member, opinion)| match member.calibration {
            Some(_) => member.expert.answers(&member.view(table)).into_iter().map(|own| member.class(own)).collect(),
            None => most_probable(opinion),
        });
        Consultation {
            answers: answers.collect(),
            opinions,
            trust: join(slabs.iter().map(|slab| &slab.trust)),
            probabilities: join(slabs.iter().map(|slab| &slab.probabilities)),
        }
    }

    pub(super) fn probabilities(&self, table: &Table) -> Array2<f32> {
        match table.rows() {
            ..=SLAB => self.consult_slab(table).probabilities,
            _ => join(self.consult_slabs(table, |slab| slab.probabilities).iter()),
        }
    }

    fn consult_slabs<T: Send>(&self, table: &Table, keep: impl Fn(Slab) -> T + Sync) -> Vec<T> {
        if table.rows() <= SLAB {
            return vec![keep(self.consult_slab(table))];
        }
        let consult = |start: usize| {
            let rows: Vec<usize> = (start..table.rows().min(start + SLAB)).collect();
            keep(self.consult_slab(&table.select(&rows)))
        };
        (0..table.rows()).into_par_iter().step_by(SLAB).map(consult).collect()
    }

    fn consult_slab(&self, table: &Table) -> Slab {
        let members = &self.panel.members;
        let own: Vec<_> = members.iter().map(|member| member.expert.probabilities(&member.view(table))).collect();
        let standing = self.defers.then(|| most_probable(&own[0]));
        let opinions: Vec<_> = members.iter().zip(own).map(|(member, own)| member.as_opinion(own)).collect();
        let features = self.sight.features(&self.panel, table, &opinions);
        let (mut trust, mut probabilities) = self.combiner.combine(&features, &opinions);
        for mut row in probabilities.rows_mut().into_iter().filter(|row| row.iter().all(|&chance| chance == 0.0)) {
            row.iter_mut().zip(&self.prior).for_each(|(chance, &prior)| *chance = prior);
        }
        tilt(&mut probabilities, &self.class_weights);
        if let Some(standing) = standing {
            let answers: Vec<Code> = standing.into_iter().map(|own| members[0].class(own)).collect();
            defer(&mut probabilities, &answers);
            overrule(
                &mut trust,
                &answers.iter().map(|&own| if own == MISSING { MISSING } else { 0 }).collect::<Vec<_>>(),
            );
        }
        if let Some(guaranteed) = self.panel.guaranteed(table) {
            overrule(&mut probabilities, &guaranteed.answers);
            overrule(&mut trust, &guaranteed.members);
        }
        Slab { opinions, trust, probabilities }
    }
}

fn join<'a>(slabs: impl Iterator<Item = &'a Array2<f32>>) -> Array2<f32> {
    concatenate(Axis(0), &slabs.map(|slab| slab.view()).collect::<Vec<_>>()).expect("every slab has the same columns")
}

/// How far ahead of the others a class is put, where a mixture defers to it.
pub(crate) const LEAD: f32 = 1e-3;

/// Makes each row's answer its likeliest class, with the least change: a blend of the row with certainty.
pub(crate) fn defer(probabilities: &mut Array2<f32>, answers: &[Code]) {
    for (mut row, &answer) in probabilities.rows_mut().into_iter().zip(answers).filter(|pair| *pair.1 != MISSING) {
        let answer = usize::from(answer);
        let rival = row.indexed_iter().filter(|own| own.0 != answer).fold(0.0f32, |rival, own| rival.max(*own.1));
        let shortfall = (rival - row[answer] + LEAD).max(0.0);
        row[answer] += shortfall;
        row /= 1.0 + shortfall;
    }
}

impl Consultation {
    /// For each row, the expert that answered it: the most trusted of those that gave the final answer, if any did.
    pub fn routes(&self) -> Vec<Option<usize>> {
        let answers = most_probable(&self.probabilities);
        let mut best = vec![(None, f32::MIN); answers.len()];
        for (member, own) in self.answers.iter().enumerate() {
            for (row, &own) in own.iter().enumerate() {
                if own != MISSING && own == answers[row] && self.trust[[row, member]] > best[row].1 {
                    best[row] = (Some(member), self.trust[[row, member]]);
                }
            }
        }
        best.into_iter().map(|(member, _)| member).collect()
    }
}
