//! What the atoms about a text say of each other, and a text that makes them as true as a case has them.
//!
//! Some atoms can all be as a case has them unless two of them clash, so clashes are all that the solver must learn.

use std::collections::BTreeMap;

use super::circuit::{Circuit, Literal, LogicGate};
use crate::theory::schema::{MISSING_MARKS, Placement, is_blank};

/// What may stand between the parts of a text, plainest first.
const FILLERS: [&str; 7] = ["", " ", "other", "_", "~", "§", "¤"];

/// A text has a part in a place, or has not.
#[derive(Clone, Copy)]
struct Atom<'c> {
    literal: Literal,
    placement: Placement,
    part: &'c str,
}

impl Atom<'_> {
    fn fits(self, text: &str) -> bool {
        self.placement.holds(text, self.part) == self.literal.is_positive()
    }

    /// Whether another atom cannot be as it is, where this one holds.
    fn rules_out(self, other: Atom) -> bool {
        let is_alike = self.placement == other.placement;
        match self.placement {
            Placement::Whole => !other.fits(self.part),
            _ if !other.literal.is_positive() => {
                (is_alike || other.placement == Placement::Anywhere) && !other.fits(self.part)
            }
            Placement::Start | Placement::End => is_alike && !other.fits(self.part) && !self.fits(other.part),
            Placement::Anywhere => false,
        }
    }
}

fn by_input(circuit: &Circuit, literals: impl Iterator<Item = Literal>) -> BTreeMap<usize, Vec<Atom<'_>>> {
    let mut atoms = BTreeMap::<_, Vec<_>>::new();
    for literal in literals {
        if let LogicGate::Text { input, placement, ref part } = circuit[literal] {
            atoms.entry(input).or_default().push(Atom { literal, placement, part });
        }
    }
    atoms
}

/// Two of these literals that no text satisfies together.
pub(super) fn clash(circuit: &Circuit, literals: impl Iterator<Item = Literal>) -> Option<[Literal; 2]> {
    by_input(circuit, literals).values().find_map(|atoms| {
        let mut holding = atoms.iter().filter(|atom| atom.literal.is_positive());
        holding.find_map(|one| Some([one.literal, atoms.iter().find(|&&other| one.rules_out(other))?.literal]))
    })
}

/// For each input that some literals are about, a text that satisfies them if they do not clash.
pub(super) fn examples(circuit: &Circuit, literals: impl Iterator<Item = Literal>) -> BTreeMap<usize, String> {
    let example = |atoms: &[Atom]| {
        let parts = |placement| {
            let wanted = atoms.iter().filter(move |atom| atom.placement == placement && atom.literal.is_positive());
            wanted.map(|atom| atom.part)
        };
        let longest = |placement| parts(placement).max_by_key(|part| part.len()).unwrap_or_default();
        let mut pieces = vec![longest(Placement::Start), longest(Placement::End)];
        for part in parts(Placement::Anywhere) {
            if !pieces.iter().any(|piece| piece.contains(part)) {
                pieces.insert(pieces.len() - 1, part);
            }
        }
        let joined = FILLERS.map(|filler| pieces.join(filler).trim_matches(is_blank).to_owned());
        let is_cell = |text: &str| !MISSING_MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(text));
        let mut candidates = parts(Placement::Whole).map(str::to_owned).chain(joined);
        candidates.find(|text| is_cell(text) && atoms.iter().all(|atom| atom.fits(text)))
    };
    by_input(circuit, literals).into_iter().filter_map(|(input, atoms)| Some((input, example(&atoms)?))).collect()
}
