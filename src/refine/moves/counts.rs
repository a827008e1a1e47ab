//! The move that gives a written count new members.

use super::line::{LineFit, LineParameter};
use super::site::{Proposal, Site, best};
use super::vocabulary::{AntecedentGroup, Reusable};
use crate::model::symbolic::RowSet;
use crate::refine::cost::{Hypothesis, NEW_GATE};
use crate::refine::graph::{DraftNode, Logic, MAX_GAINED, Move, NodeId, NumericTest};
use crate::theory::NumberId;

/// Of the counts in one comparison, so many are tried.
const MAX_COUNTS: usize = 4;

/// For each count, this is proposed at the first comparison that uses it.
pub(super) fn new_members(
    site @ Site { draft, id, around, .. }: Site,
    vocabulary: &[AntecedentGroup],
) -> Option<Proposal> {
    let is_known = |&member: &NodeId| draft.truths[member].unknown().is_empty();
    // Only the theory's own evaluator handles a count that is an interval, and it knows of no new member.
    let is_due = |count: &&NumberId| {
        draft.original.counts.get(count).is_some_and(|users| {
            users.iter().find(|&&user| around.site(user).is_some()) == Some(&id)
                && users.iter().all(|&user| draft[user].operands().iter().all(is_known))
                && users.iter().all(|&user| draft[user].threshold().is_none_or(|it| it.motifs().is_empty()))
        })
    };
    let counts = site.node.threshold()?.written()?.steps.iter().filter(is_due).take(MAX_COUNTS);
    best(counts.filter_map(|&count| {
        let (mut current, mut step) = (around.hypothesis.clone(), None);
        while let Some(more) = with_one_more(site, &current, count, vocabulary)
            && let after = current.after(&more)
            && after.beats(&current)
        {
            (current, step) = (after, Some(more));
        }
        Some(Proposal { saving: around.hypothesis.cost() - current.cost(), step: step? })
    }))
}

fn with_one_more(site: Site, current: &Hypothesis, count: NumberId, vocabulary: &[AntecedentGroup]) -> Option<Move> {
    let (mut raised, users, weights) = (current.draft.clone(), &site.draft.original.counts[&count], site.weights());
    let mut members =
        Some(raised.members.get(&count).cloned().unwrap_or_default()).filter(|it| it.len() < MAX_GAINED)?;
    // A new member fixes and breaks those rows on which it holds, of the ones that a count one higher would.
    let (rows, so_far) = (raised.original.rows(), raised.added_counts.remove(&count));
    raised.added_counts.insert(count, (0..rows).map(|row| 1.0 + so_far.as_ref().map_or(0.0, |it| it[row])).collect());
    let above = Vec::from_iter(raised.topology.upwards(users));
    above.iter().for_each(|&node| raised.truths[node] = raised.evaluate(node, &raised[node], &raised.truths));
    let right = current.right_under(&raised.truths);
    let (fixes, breaks) = (right.without(&current.right), current.right.without(&right));
    if current.saving(weights.sum(&fixes)) < NEW_GATE + site.costs.variable {
        return None;
    }

    let reusable = site.around.reusable.get_or_init(|| Reusable::new(site.draft, site.costs.variable));
    let makes_no_cycle = |it: &&AntecedentGroup| it.antecedents[0].node.operands().iter().all(|it| !above.contains(it));
    let variables = vocabulary.iter().chain(reusable.usable_in(site.draft, site.id).filter(makes_no_cycle));
    let gain = |holds: &RowSet| weights.shared(&fixes, holds) - weights.shared(&breaks, holds);
    let options = variables.filter(|it| it.known.count() == rows).flat_map(|it| &it.antecedents).flat_map(|it| {
        let gains = [(false, gain(&it.holds)), (true, gain(&it.holds.complement()))];
        gains.map(|(negated, gain)| (current.saving(gain) - it.cost, &it.node, negated))
    });
    let (_, node, negated) = options.min_by(|one, other| other.0.total_cmp(&one.0))?;
    let member = DraftNode { negated, ..node.clone() };
    members.push(rounded(current, &member, [&fixes, &breaks]).unwrap_or(member));
    Some(Move::Members(count, members))
}

/// A threshold with its constant refitted, so that it holds on the first rows and not on the second.
fn rounded(current: &Hypothesis, member: &DraftNode, [fixes, breaks]: [&RowSet; 2]) -> Option<DraftNode> {
    let threshold = member.inequality().filter(|threshold| threshold.slope.is_none())?;
    let (mut line, mut gradient) = (LineFit::default(), Vec::new());
    for (rows, holds) in [(fixes.to_vec(), !member.negated), (breaks.to_vec(), member.negated)] {
        let sign = if holds { 1.0 } else { -1.0 };
        line.add_rows(threshold.margins(current.draft.bindings(Some(&rows))).iter().map(|it| sign * it), holds);
        gradient.resize(line.margins.len(), -sign);
    }
    line.parameters.push(LineParameter {
        is_date: false,
        value: threshold.offset,
        written: 0.0,
        surcharge: 0.0,
        gradient,
    });
    let (values, _) = line.fit(|more| current.objective.errors_cost(breaks.count() as f64 + more))?;
    Some(member.with_logic(Logic::Threshold(NumericTest { offset: values[0], ..threshold.clone() })))
}
