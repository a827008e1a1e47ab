//! The edits to a comparison's moving motifs, each of which is made in place of any other edit to that comparison.

use super::alterations::{Alteration, Alterations};
use crate::refine::graph::{Draft, Move, NodeId};
use crate::refine::moves::motif_edits;
use crate::refine::rewrite::ChangeKind;

/// A node's `other` edits, and those to its motifs.
pub(super) fn with_motif_edits(draft: &Draft, node: NodeId, other: Option<Alterations>) -> Vec<Alterations> {
    let edits = motif_edits(draft, node);
    if edits.is_empty() {
        return Vec::from_iter(other);
    }
    let cut_off = draft.original.cut_off(node).map(|it| (it.constant, draft.constant(it.constant)));
    let counts = draft[node].threshold().into_iter().flat_map(|threshold| threshold.motifs());
    let counts = counts.filter(|count| draft.original.motifs.get(count).is_some_and(|users| users[0] == node));
    let motifs = counts.filter_map(|&count| Some(Move::Motif(count, draft.motif(count)?.clone())));
    let constants = other.as_ref().map_or(Move::Constants(Vec::from_iter(cut_off)), |other| other.undo.clone());
    let undo = Move::Several(motifs.chain([constants]).collect());

    let instead = |step, price| Alteration { step: Move::Several(vec![undo.clone(), step]), price, truths: None };
    let own = (ChangeKind::Motif, edits.into_iter().map(|step| instead(step, 1.0)).collect());
    let other = other.map(|it| (it.kind, it.options.into_iter().map(|it| instead(it.step, it.price)).collect()));
    other
        .into_iter()
        .chain([own])
        .map(|(kind, options)| Alterations { node, kind, options, undo: undo.clone() })
        .collect()
}
