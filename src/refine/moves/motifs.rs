//! The moves that edit a moving motif, at all its placements at once: one letter, or one end of a gap.

use super::site::{Proposal, Site, best};
use crate::refine::graph::{Draft, Move, NodeId};
use crate::theory::schema::Bases;
use crate::theory::{MovingMotif, TestedLetter};

/// Each letter takes several trials, so of a longer motif only the first so many are edited.
const MAX_LETTERS: usize = 40;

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
        for block in 1..motif.blocks.len() {
            let (least, most) = motif.blocks[block].gap.clone().into_inner();
            let gaps =
                [least.saturating_sub(1)..=most, least + 1..=most, least..=most.saturating_sub(1), least..=most + 1];
            for gap in gaps.into_iter().filter(|gap| !gap.is_empty() && *gap != (least..=most)) {
                let mut motif = motif.clone();
                motif.blocks[block].gap = gap;
                if motif.slack().is_some() {
                    propose(motif, &[0.0]);
                }
            }
        }
    }
    edits
}
