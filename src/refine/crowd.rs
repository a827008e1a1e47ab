//! Takes many edits at once, since a round for each would take time quadratic in the rules of a large theory.

use std::collections::HashSet;

use super::descent::NEGLIGIBLE;
use super::draft::Draft;
use super::moves::{Move, Proposal};
use super::node::{Form, NodeId};

/// With fewer rules to edit than this, the edits are taken one at a time.
const CROWD: usize = 24;
/// Edits that together save less than this share of what they promise are at odds, or mend the same rows.
const LEAST_SHARE: f64 = 0.75;

impl<'a> Draft<'a> {
    /// The draft with the best edit to each of many rules, if those add up. The proposals come best first.
    pub fn after_crowd(&self, proposals: &[Proposal]) -> Option<Draft<'a>> {
        let mut rules = HashSet::new();
        let is_first_for_rule = |proposal: &&Proposal| match proposal.step {
            Move::Toggle(node) | Move::Replace { node, .. } => rules.insert(self.rule_around(node)),
            _ => false,
        };
        let saving = proposals.iter().take_while(|proposal| proposal.saving > NEGLIGIBLE);
        let crowd: Vec<&Proposal> = saving.filter(is_first_for_rule).collect();
        let sizes = std::iter::successors(Some(crowd.len()), |size| Some(size / 2));
        sizes.take_while(|&size| size >= CROWD).find_map(|size| self.after_all(&crowd[..size], proposals[0].saving))
    }

    /// `rival` is what the best single move saves: one general rule may do the work of all these edits.
    fn after_all(&self, crowd: &[&Proposal], rival: f64) -> Option<Draft<'a>> {
        let (mut draft, mut changed, mut promised) = (self.clone(), Vec::new(), 0.0);
        for Proposal { saving, step } in crowd {
            // Each of a predicate's rules may go, but not all.
            if !matches!(*step, Move::Toggle(node) if !draft.nodes[node].dropped && !draft.can_drop(node)) {
                changed.extend(draft.apply(step));
                promised += saving;
            }
        }
        draft.refresh(&changed);
        (self.cost() - draft.cost() > rival.max(LEAST_SHARE * promised)).then_some(draft)
    }

    /// The body of the rule that a node is written in.
    fn rule_around(&self, node: NodeId) -> Option<NodeId> {
        self.ancestors(node).take_while(|&outer| !matches!(self.nodes[outer].form, Form::Rules(_))).last()
    }
}
