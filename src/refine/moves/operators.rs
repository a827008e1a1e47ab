//! The moves that give a written comparison another operator.

use super::site::{Proposal, Site, best};
use crate::model::symbolic::Truths;
use crate::refine::graph::{Logic, Move, NumericTest, Syntax, negation};
use crate::theory::Comparison;

/// How far a whole number may move as its operator changes.
const MAX_SHIFT: i32 = 3;

pub(super) fn other_operator(site @ Site { draft, id, node, .. }: Site) -> Option<Proposal> {
    let threshold = node.threshold().filter(|_| node.syntax == Syntax::Plain && draft.is_written(id))?;
    if draft.original.must_stay(id) {
        return None;
    }
    let comparing = |comparison| node.with_logic(Logic::Threshold(NumericTest { comparison, ..threshold.clone() }));
    let propose = |comparison, truths: &Truths| site.replacement(comparing(comparison), site.gain(truths));
    let mut proposals = vec![propose(threshold.comparison.negated(), &negation(site.truths()))];
    if threshold.is_inequality() {
        let mirrored = threshold.comparison.mirrored();
        let truths = draft.evaluate(id, &comparing(mirrored), &draft.truths);
        proposals.insert(0, propose(mirrored, &truths));
        proposals.push(propose(mirrored.negated(), &negation(&truths)));
    }
    best(proposals.into_iter().chain(to_or_from_equality(site, threshold)))
}

/// `>= 3` to `= 2`, `= 3` to `= 2`, and the like. A line cannot be fitted to an equality, so each is counted.
fn to_or_from_equality(site @ Site { draft, id, node, costs, .. }: Site, threshold: &NumericTest) -> Option<Proposal> {
    let difference = NumericTest { comparison: Comparison::AtLeast, ..threshold.clone() };
    // By the left side less the right: how many fewer errors there are if such rows pass than if they do not.
    let mut gains = [0.0; 2 * MAX_SHIFT as usize + 3];
    for (rows, sign) in site.critical.under(node.negated).map(|rows| rows.to_vec()).iter().zip([1.0, -1.0]) {
        for (margin, &row) in difference.margins(draft.bindings(Some(rows))).into_iter().zip(rows) {
            if margin.is_finite() && margin.fract() != 0.0 {
                return None;
            }
            let bin = (margin as i32).clamp(-MAX_SHIFT - 1, MAX_SHIFT + 1) + MAX_SHIFT + 1;
            gains[bin as usize] += f64::from(margin.is_finite()) * sign * site.weights().of(row);
        }
    }
    let won = |comparison: Comparison, shift: i32| -> f64 {
        (-MAX_SHIFT - 1..).zip(gains).filter(|&(margin, _)| comparison.holds(margin, shift)).map(|it| it.1).sum()
    };
    let is_on_the_left = |subject| threshold.written().is_some_and(|sides| sides.left == subject);
    let cut_off = draft.original.cut_off(id).filter(|it| it.subject.is_some_and(is_on_the_left)).map(|it| it.constant);
    let reach = if cut_off.is_some() { MAX_SHIFT } else { 0 };
    let others = Comparison::ALL.into_iter().filter(|other| other.is_equality() || !threshold.is_inequality());
    best(others.flat_map(|other| (-reach..=reach).map(move |shift| (other, shift))).map(|(comparison, shift)| {
        let with = node.with_logic(Logic::Threshold(NumericTest { comparison, ..threshold.clone() }));
        let saving = site.replacement(with.clone(), won(comparison, shift) - won(threshold.comparison, 0)).saving;
        let moved =
            cut_off.filter(|_| shift != 0).map(|constant| (constant, draft.constant(constant) + f64::from(shift)));
        let price = moved.map_or(0.0, |(constant, value)| costs.moved_constant(constant, value));
        Proposal { saving: saving - price, step: Move::Replace(id, with, Vec::from_iter(moved)) }
    }))
}
