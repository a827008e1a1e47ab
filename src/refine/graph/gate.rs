//! Conjunctions, disjunctions and the M-of-N gates between them, on every row at once.

use crate::model::symbolic::{RowSet, Truths};

/// A conjunction that allows `slack` false members, or a disjunction that needs `slack` more true ones.
///
/// A member *opposes* a conjunction where it is false, and a disjunction where it is true.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CountingGate {
    pub any: bool,
    pub members: Vec<usize>,
    pub slack: usize,
}

/// For each count up to some limit, the rows on which at least so many members oppose a gate.
pub(crate) struct UnaryCount(Vec<RowSet>);

impl UnaryCount {
    /// Counts one more member on the rows that `pick` takes from a word of `set`.
    fn add(&mut self, set: &RowSet, pick: impl Fn(u64) -> u64) {
        for level in (1..self.0.len()).rev() {
            let (lower, upper) = self.0.split_at_mut(level);
            upper[0].update([&lower[level - 1], set], |reached, [lower, set]| reached | lower & pick(set));
        }
    }

    pub fn at_least(&self, count: usize) -> &RowSet {
        &self.0[count]
    }
}

impl CountingGate {
    /// The rows on which a member surely opposes the gate, and those on which it surely does not.
    pub fn opposition<'t>(&self, member: &'t Truths) -> [&'t RowSet; 2] {
        if self.any { [&member.holds, &member.fails] } else { [&member.fails, &member.holds] }
    }

    /// How many of these members surely oppose it, and how many may.
    pub fn count<'t>(&self, rows: usize, limit: usize, members: impl Iterator<Item = &'t Truths>) -> [UnaryCount; 2] {
        let mut levels = vec![RowSet::empty(rows); limit + 1];
        levels[0] = levels[0].complement();
        let [mut surely, mut maybe] = [levels.clone(), levels].map(UnaryCount);
        for [opposes, agrees] in members.map(|member| self.opposition(member)) {
            surely.add(opposes, |opposes| opposes);
            maybe.add(agrees, |agrees| !agrees);
        }
        [surely, maybe]
    }

    /// Its value with this slack, from [`CountingGate::count`].
    pub fn decide(&self, [surely, maybe]: &[UnaryCount; 2], slack: usize) -> Truths {
        let (passed, kept) = (surely.at_least(slack + 1).clone(), maybe.at_least(slack + 1).complement());
        if self.any { Truths { holds: passed, fails: kept } } else { Truths { holds: kept, fails: passed } }
    }
}

pub(crate) fn negation(truths: &Truths) -> Truths {
    Truths { holds: truths.fails.clone(), fails: truths.holds.clone() }
}
