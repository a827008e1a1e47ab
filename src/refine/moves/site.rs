//! What a move is proposed from: one node of a hypothesis, and its critical rows.

use std::cell::OnceCell;
use std::ops::Range;

use super::vocabulary::Reusable;
use crate::model::symbolic::Truths;
use crate::refine::cost::{CriticalRows, CriticalTable, EditCosts, Hypothesis, RowWeights, critical_rows};
use crate::refine::graph::{Draft, DraftNode, Move, NodeId};

/// A move, with an estimate of the nats that it would save.
pub(crate) struct Proposal {
    pub saving: f64,
    pub step: Move,
}

/// The first of those that save most.
pub(crate) fn best(proposals: impl IntoIterator<Item = Proposal>) -> Option<Proposal> {
    proposals.into_iter().min_by(|one, other| other.saving.total_cmp(&one.saving))
}

pub(crate) fn sort_by_saving(proposals: &mut [Proposal]) {
    proposals.sort_by(|one, other| other.saving.total_cmp(&one.saving));
}

/// A hypothesis, with what the proposals at its nodes share.
pub(crate) struct Neighbourhood<'a> {
    pub hypothesis: Hypothesis<'a>,
    pub critical: CriticalTable,
    /// Made when a rule is first grown.
    pub(super) reusable: OnceCell<Reusable>,
}

/// A node on which some answer depends.
#[derive(Clone, Copy)]
pub(crate) struct Site<'n> {
    pub around: &'n Neighbourhood<'n>,
    pub draft: &'n Draft<'n>,
    pub costs: EditCosts<'n>,
    pub id: NodeId,
    pub node: &'n DraftNode,
    pub critical: &'n CriticalRows,
}

impl<'a> Neighbourhood<'a> {
    pub fn new(hypothesis: Hypothesis<'a>) -> Neighbourhood<'a> {
        Neighbourhood::of_nodes(0..hypothesis.draft.nodes.len(), hypothesis)
    }

    /// For moves at these nodes only.
    pub fn of_nodes(nodes: Range<NodeId>, hypothesis: Hypothesis<'a>) -> Neighbourhood<'a> {
        Neighbourhood { critical: critical_rows(&hypothesis, nodes), hypothesis, reusable: OnceCell::new() }
    }

    pub fn site(&self, id: NodeId) -> Option<Site<'_>> {
        let (draft, costs) = (&self.hypothesis.draft, self.hypothesis.edit_costs());
        Some(Site { around: self, draft, costs, id, node: &draft[id], critical: self.critical[id].as_ref()? })
    }

    /// Each after those of its operands.
    pub fn sites(&self) -> impl DoubleEndedIterator<Item = Site<'_>> {
        self.hypothesis.draft.topology.order.iter().filter_map(|&id| self.site(id))
    }
}

impl<'n> Site<'n> {
    pub fn truths(&self) -> &'n Truths {
        &self.draft.truths[self.id]
    }

    pub fn weights(&self) -> &'n RowWeights {
        &self.around.hypothesis.objective.weights
    }

    /// The nats that it would save to make so many fewer errors.
    pub fn saving(&self, gain: f64) -> f64 {
        self.around.hypothesis.saving(gain)
    }

    /// How many fewer errors there would be if the node had these values.
    pub fn gain(&self, truths: &Truths) -> f64 {
        self.critical.won_by(truths, self.weights()) - self.critical.won_by(self.truths(), self.weights())
    }

    /// Replacing the node by one that makes `gain` fewer errors.
    pub fn replacement(&self, with: DraftNode, gain: f64) -> Proposal {
        let price = self.costs.node_as(self.id, &with) - self.costs.node(self.id);
        Proposal { saving: self.saving(gain) - price, step: Move::replace(self.id, with) }
    }
}
