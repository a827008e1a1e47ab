//! The moves that edit a moving motif, at all its placements at once: one letter, one gap, or its range of starts.

use std::ops::RangeInclusive;

use super::site::{Proposal, Site, best};
use crate::refine::graph::{Draft, Move, NodeId};
use crate::theory::schema::Bases;
use crate::theory::syntax::limits;
use crate::theory::{MovingMotif, TestedLetter};

/// Each letter takes several trials, so of a longer motif only the first so many are edited.
const MAX_LETTERS: usize = 40;

/// How far each end of a gap moves in one edit. That takes up to 48 trials, so past the first few gaps it is 1.
const GAP_STEP: usize = 3;
const MAX_GAPS: usize = 3;

/// For each motif, this is proposed at the first comparison that uses it.
pub(super) fn other_motif(Site { draft, around, id, .. }: Site) -> Option<Proposal> {
    // An edit moves the best placement and so bears on every row, which leaves no quicker way to judge it.
    let (hypothesis, cost) = (&around.hypothesis, around.hypothesis.cost());
    best(motif_edits(draft, id).into_iter().map(|step| {
        crate::interrupt::checkpoint();
        Proposal { saving: cost - hypothesis.after(&step).cost(), step }
    }))
}

/// The edits to the motifs of which this comparison is the first user, each with any move of its cut-off that it needs.
pub(crate) fn motif_edits(draft: &Draft, id: NodeId) -> Vec<Move> {
    let (original, mut edits) = (draft.original, Vec::new());
    for &count in draft[id].threshold().map_or(&[][..], |threshold| threshold.motifs()) {
        let Some(users) = original.motifs.get(&count).filter(|users| users[0] == id) else { continue };
        let Some(motif) = draft.motif(count) else { continue };
        let cut_off = original.cut_off(id).map(|it| it.constant).filter(|_| users.len() == 1);
        let mut propose = |motif: MovingMotif, shifts: &[f64]| {
            for &shift in shifts.iter().filter(|&&shift| shift == 0.0 || cut_off.is_some()) {
                let cut_off = cut_off.filter(|_| shift != 0.0).map(|it| (it, draft.constant(it) + shift));
                edits.push(Move::Several(vec![
                    Move::Motif(count, motif.clone()),
                    Move::Constants(Vec::from_iter(cut_off)),
                ]));
            }
        };
        for TestedLetter { block, offset, allowed } in motif.tested().take(MAX_LETTERS) {
            let with = |bases: u8| {
                let mut motif = motif.clone();
                motif.blocks[block].letters[offset] = Bases(bases);
                motif
            };
            for base in [1, 2, 4, 8].into_iter().filter(|&base| base != allowed.0) {
                // A cut-off that made up for a wrong letter can rise once it is right.
                propose(with(base), &[0.0, 1.0]);
                if allowed.0 & base == 0 && allowed.0 | base != Bases::ANY.0 {
                    propose(with(allowed.0 | base), &[0.0]);
                }
            }
            if motif.tested().count() > 1 {
                propose(with(Bases::ANY.0), if cut_off.is_some() { &[-1.0, 0.0] } else { &[-1.0] });
            }
        }
        let sizes = original.theory.moving_motifs().filter_map(|(id, _)| Some(draft.motif(id)?.size()));
        let spare = limits::NODES.saturating_sub(original.theory.nodes().len() + sizes.sum::<usize>());
        let starts = original.motif_place(count).map(|_| wider_starts(motif)).unwrap_or_default();
        let gaps = (1..motif.blocks.len()).flat_map(|block| {
            let step = if block <= MAX_GAPS { GAP_STEP } else { 1 };
            nearby_gaps(&motif.blocks[block].gap, step).map(move |gap| (block, gap))
        });
        for (block, gap) in gaps.chain(starts.into_iter().map(|starts| (0, starts))) {
            let mut edited = motif.clone();
            edited.blocks[block].gap = gap;
            if edited.slack().is_some() && edited.size() <= motif.size() + spare {
                propose(edited, &[0.0]);
            }
        }
    }
    edits
}

/// The other gaps whose ends are each within `step` of this one's.
fn nearby_gaps(gap: &RangeInclusive<usize>, step: usize) -> impl Iterator<Item = RangeInclusive<usize>> {
    let near = move |end: usize| end.saturating_sub(step)..=end + step;
    let gaps = near(*gap.start()).flat_map(move |least| near(*gap.end()).map(move |most| least..=most));
    gaps.filter(move |other| !other.is_empty() && other != gap)
}

/// The range of starts widened to either end of the sequence or to both, where that gives more placements.
fn wider_starts(motif: &MovingMotif) -> Vec<RangeInclusive<usize>> {
    let ((first, last), end) = (motif.blocks[0].gap.clone().into_inner(), motif.room - 1);
    let (earlier, later) = (first > 0, motif.slack().is_some_and(|slack| last - first < slack));
    let ranges = [(earlier, 0..=last), (later, first..=end), (earlier && later, 0..=end)];
    ranges.into_iter().filter_map(|(is_wider, starts)| is_wider.then_some(starts)).collect()
}
