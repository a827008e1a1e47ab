//! The single edits that might explain a theory's errors, each evaluated in full.

use std::rc::Rc;

use crate::model::symbolic::{RowSet, Truths};
use crate::refine::cost::{ChangeEvidence, Correctness, Hypothesis, NEGLIGIBLE};
use crate::refine::graph::{Move, NodeId, Syntax};
use crate::refine::moves::{MoveKind, Neighbourhood, Site, default_move, simple_moves, sort_by_saving};
use crate::refine::rewrite::{ChangeKind, Revision, revisions, text_edits};
use crate::refine::search::{HillClimber, WITHIN_REACH};
use crate::theory::diagnostic::{Edit, Span};

/// Of each of three kinds, edits, exchanges and additions, the most that are evaluated in full.
const MAX_TRIED: usize = 48;
/// The nats to say that an `and` should be an `or`, or the reverse.
const EXCHANGE: f64 = 3.0;

pub(super) struct CandidateEdit {
    /// More than one only where a line's constants move together.
    pub revisions: Vec<Revision>,
    pub edits: Vec<Edit>,
    /// On the rows by which moves are judged.
    pub fixes: RowSet,
    /// The weight of the rows that it makes wrong.
    pub breaks: f64,
    /// By how many rows it misses the goal's bounds.
    pub shortfall: f64,
    pub evidence: ChangeEvidence,
    pub price: f64,
}

/// Those that may save `least` nats or more, and that keep within the goal's bounds or come nearer to them.
pub(super) fn candidates(around: &Neighbourhood, least: f64) -> Vec<CandidateEdit> {
    let (written, draft) = (&around.hypothesis, &around.hypothesis.draft);
    let (search, before) = (HillClimber::new(written), Correctness::of(written));
    let candidate = |revisions, edits, after: &Hypothesis, truths: &[Rc<Truths>], price| {
        let (right, evidence) =
            (after.right_under(truths), Correctness::under(after, truths).evidence(&before, &before));
        let (fixes, breaks) =
            (right.without(&written.right), written.objective.weights.sum(&written.right.without(&right)));
        let shortfall = written.objective.total_shortfall(&after.draft, truths);
        CandidateEdit { revisions, edits, fixes, breaks, shortfall, evidence, price }
    };
    let (mut proposals, mut exchanged) = (Vec::from_iter(default_move(written)), Vec::new());
    for site in around.sites().rev() {
        proposals.extend(simple_moves(site));
        proposals.extend(MoveKind::at(site.node).iter().filter_map(|kind| kind.propose(site, &search.vocabulary)));
        exchanged.extend(exchanges(site));
    }
    exchanged.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut found = Vec::new();
    for (_, gate, span, value) in exchanged.into_iter().take(MAX_TRIED) {
        let (kind, [old, new]) = match draft[gate].is_disjunction() {
            true => (ChangeKind::Tightened, ["or", "and"].map(String::from)),
            false => (ChangeKind::Loosened, ["and", "or"].map(String::from)),
        };
        let (mut truths, edits) = (draft.truths.clone(), vec![Edit::new(span, &new)]);
        draft.force(&mut truths, &Vec::from_iter(draft.topology.upwards(&[gate])), value);
        let revision = Revision { kind, span, old, new, undo: Move::Restore(span) };
        found.push(candidate(vec![revision], edits, written, &truths, EXCHANGE));
    }
    proposals.retain(|proposal| proposal.saving > -WITHIN_REACH);
    sort_by_saving(&mut proposals);
    let (additions, edits): (Vec<_>, Vec<_>) = proposals.iter().partition(|it| matches!(it.step, Move::Add(..)));
    for proposal in edits.iter().take(MAX_TRIED).chain(additions.iter().take(MAX_TRIED)) {
        let after @ Hypothesis { draft, .. } = &search.tried(written, &proposal.step);
        // Wording an edit takes a pass over the whole theory.
        if written.cost() - after.cost() >= least - NEGLIGIBLE {
            let price = after.edit_costs().total();
            found.push(candidate(revisions(draft), text_edits(draft, &[]), after, &draft.truths, price));
        }
    }
    found.retain(|it| !it.revisions.is_empty() && (it.shortfall == 0.0 || it.shortfall < written.shortfall));
    found
}

/// Each `and` of a list that might be an `or`, or the reverse: the saving, the list, the word, and the list's new value.
///
/// The only one in a list is exchanged by loosening or tightening it.
fn exchanges(site @ Site { draft, id, node, .. }: Site) -> Vec<(f64, NodeId, Span, Truths)> {
    let is_list = node.syntax == Syntax::List && (3..=MAX_TRIED + 1).contains(&node.operands().len());
    let Some(gate) = node.gate().filter(|_| is_list) else { return Vec::new() };
    let join = |any, members: &[NodeId]| draft.join(any, members.iter().map(|&member| &*draft.truths[member]));
    let exchange = |(at, operator): (usize, Span)| {
        let (before, after) = gate.members.split_at(at + 1);
        let parts = match gate.any {
            true => vec![join(true, &before[..at]), join(false, &gate.members[at..at + 2]), join(true, &after[1..])],
            false => vec![join(false, before), join(false, after)],
        };
        let truths = draft.join(true, parts.iter());
        Some((site.saving(site.gain(&truths)), id, operator, truths)).filter(|exchange| exchange.0 > EXCHANGE)
    };
    draft.original.operators(id).into_iter().enumerate().filter_map(exchange).collect()
}
