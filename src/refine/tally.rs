//! Counts, on every row at once, how many of a gate's members stand against it.

use std::rc::Rc;

use super::draft::Draft;
use super::node::{Gate, NodeId};
use crate::symbolic::{RowSet, Truths};

/// For each count up to some limit, the rows on which at least so many members stand against the gate.
pub(super) struct Tally(Vec<RowSet>);

impl Tally {
    fn new(rows: usize, limit: usize) -> Tally {
        let mut levels = vec![RowSet::empty(rows); limit + 1];
        levels[0] = levels[0].complement();
        Tally(levels)
    }

    /// Counts one more member on the rows that `pick` takes from a word of `set`.
    fn add(&mut self, set: &RowSet, pick: impl Fn(u64) -> u64) {
        for level in (1..self.0.len()).rev() {
            let (lower, upper) = self.0.split_at_mut(level);
            upper[0].update([&lower[level - 1], set], |own, [lower, set]| own | lower & pick(set));
        }
    }

    pub fn at_least(&self, count: usize) -> &RowSet {
        &self.0[count]
    }
}

impl Gate {
    /// The rows on which a member stands against the gate, and those on which it stands with it.
    pub fn stances<'t>(&self, member: &'t Truths) -> [&'t RowSet; 2] {
        if self.any { [&member.holds, &member.fails] } else { [&member.fails, &member.holds] }
    }

    /// Its value, from [`Draft::tallies`].
    pub fn decide(&self, [surely, maybe]: &[Tally; 2], slack: usize) -> Truths {
        let (beaten, kept) = (surely.at_least(slack + 1).clone(), maybe.at_least(slack + 1).complement());
        if self.any { Truths { holds: beaten, fails: kept } } else { Truths { holds: kept, fails: beaten } }
    }
}

impl Draft<'_> {
    /// The members that surely stand against a gate, and those that may.
    pub fn tallies(&self, node: NodeId, gate: &Gate, limit: usize, truths: &[Rc<Truths>]) -> [Tally; 2] {
        let [mut surely, mut maybe] = [limit; 2].map(|limit| Tally::new(self.outline.rows(), limit));
        for member in self.live(node) {
            let [against, with] = gate.stances(&truths[member]);
            surely.add(against, |against| against);
            maybe.add(with, |with| !with);
        }
        [surely, maybe]
    }
}
