//! Some constraints about terms, together with every term that they rest on.

use std::collections::BTreeSet;

use super::{TermId, Terms};
use crate::analysis::budget::Budget;
use crate::theory::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constraint {
    Within(TermId, Range),
    Order { lesser: TermId, strict: bool, greater: TermId },
    Overflows(TermId),
}

impl Constraint {
    pub fn terms(self) -> [TermId; 2] {
        match self {
            Constraint::Within(term, _) | Constraint::Overflows(term) => [term, term],
            Constraint::Order { lesser, greater, .. } => [lesser, greater],
        }
    }
}

pub struct System<'t> {
    pub(super) terms: &'t Terms,
    /// Sorted, so each comes after its operands. A list of values or ranges follows this order.
    pub(super) members: Vec<TermId>,
    pub(super) constraints: Vec<Constraint>,
    /// Whether only numbers of [`ORDINARY`](super::ORDINARY) size are of interest.
    pub(super) ordinary: bool,
}

impl<'t> System<'t> {
    /// Gives up if the constraints rest on more terms than the budget allows.
    pub fn new(
        terms: &'t Terms,
        constraints: Vec<Constraint>,
        ordinary: bool,
        budget: &mut Budget,
    ) -> Option<System<'t>> {
        let members = subterms(terms, constraints.iter().flat_map(|constraint| constraint.terms()), budget)?;
        Some(System { terms, members, constraints, ordinary })
    }

    pub fn mentions(&self, term: TermId) -> bool {
        self.members.binary_search(&term).is_ok()
    }

    /// Adds a constraint about terms that the system already mentions.
    pub fn push(&mut self, constraint: Constraint) {
        self.constraints.push(constraint);
    }

    pub(super) fn index_of(&self, term: TermId) -> usize {
        self.members.partition_point(|&member| member < term)
    }

    /// The cost of one pass over the system.
    pub(super) fn size(&self) -> usize {
        self.members.len() + self.constraints.len()
    }
}

/// Some terms and all that they rest on, sorted.
pub(super) fn subterms(terms: &Terms, tops: impl Iterator<Item = TermId>, budget: &mut Budget) -> Option<Vec<TermId>> {
    let mut pending: BTreeSet<TermId> = tops.collect();
    let mut found = Vec::new();
    while let Some(term) = pending.pop_last() {
        budget.spend(4)?;
        found.push(term);
        pending.extend(terms[term].operands());
    }
    found.reverse();
    Some(found)
}
