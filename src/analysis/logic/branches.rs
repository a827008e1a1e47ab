//! A number that is chosen by conditions, as a term. Bands of points become a weighted count, of which most can be proved.

use indexmap::IndexMap;

use super::circuit::{Circuit, Literal};
use crate::analysis::numbers::{TermId, TermKind};
use crate::theory::Arithmetic;

/// Beyond this many values, a number is no longer taken for a choice among constants.
const MAX_VALUES: usize = 64;

/// Each value that a number takes, with where it does. Just one of those holds on any row.
#[derive(Clone)]
pub(super) struct Branches(Vec<(Literal, f64)>);

impl Branches {
    pub fn of_constant(value: f64) -> Branches {
        Branches(vec![(Literal::TRUE, value)])
    }

    pub fn select(
        condition: Literal,
        then: &Branches,
        otherwise: &Branches,
        circuit: &mut Circuit,
    ) -> Option<Branches> {
        let sides = [(condition, then), (!condition, otherwise)].into_iter();
        Branches::merged(
            sides.flat_map(|(taken, side)| side.0.iter().map(move |&(it, value)| ([taken, it], value))),
            circuit,
        )
    }

    /// The least or the greatest of two numbers, one of which is a constant.
    pub fn extreme(&self, extreme: Arithmetic, other: &Branches, circuit: &mut Circuit) -> Option<Branches> {
        (matches!(extreme, Arithmetic::Min | Arithmetic::Max) && self.0.len().min(other.0.len()) == 1).then_some(())?;
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        Branches::merged(pairs.map(|(left, right)| ([left.0, right.0], extreme.apply(left.1, right.1))), circuit)
    }

    fn merged(branches: impl Iterator<Item = ([Literal; 2], f64)>, circuit: &mut Circuit) -> Option<Branches> {
        let mut by_value = IndexMap::<u64, Vec<Literal>>::new();
        branches.for_each(|(both, value)| by_value.entry((value + 0.0).to_bits()).or_default().push(circuit.all(both)));
        let merged = by_value.into_iter().map(|(bits, ways)| (circuit.any(ways), f64::from_bits(bits)));
        (merged.len() <= MAX_VALUES).then(|| Branches(merged.collect()))
    }

    pub fn term(&self, circuit: &mut Circuit) -> TermId {
        let branches = Vec::from_iter(self.0.iter().map(|&(taken, value)| (taken, circuit.terms.constant(value))));
        one_of(&branches, circuit)
    }
}

/// The sum of each term times whether it is taken. Every term is finite and just one is taken, so nothing rounds.
pub(super) fn one_of(branches: &[(Literal, TermId)], circuit: &mut Circuit) -> TermId {
    branches.iter().fold(circuit.terms.constant(0.0), |sum, &(taken, term)| {
        let count = circuit.count(vec![taken]);
        let product = circuit.terms.derive(TermKind::Combine(count, Arithmetic::Multiply, term));
        circuit.terms.derive(TermKind::Combine(product, Arithmetic::Add, sum))
    })
}
