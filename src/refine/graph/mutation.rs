//! The edits that a draft can take. Every move that the search proposes is one of these, or several together.

use std::rc::Rc;

use super::draft::Draft;
use super::node::{DraftNode, NodeId, Syntax};
use super::threshold::Sides;
use crate::theory::diagnostic::Span;
use crate::theory::schema::Code;
use crate::theory::{MovingMotif, NumberId};

#[derive(Clone, Debug)]
pub(crate) enum Move {
    /// Drops a member of a gate, or restores a written one.
    Toggle(NodeId),
    /// Replaces a node by an edited copy, and gives written constants these values.
    Replace(NodeId, DraftNode, Vec<(NumberId, f64)>),
    /// Makes a disjunction true, or a conjunction false, where all of these antecedents hold.
    Add(NodeId, Vec<DraftNode>),
    /// Gives a written count these members beside its own.
    Members(NumberId, Vec<DraftNode>),
    /// Gives written constants these values.
    Constants(Vec<(NumberId, f64)>),
    /// Gives a moving motif other letters, gaps or starts.
    Motif(NumberId, MovingMotif),
    /// Gives all that lies in a span its written form again.
    Restore(Span),
    /// Sets the default of a theory that was written without one.
    Default(Option<Code>),
    Several(Vec<Move>),
}

impl Move {
    pub fn replace(node: NodeId, with: DraftNode) -> Move {
        Move::Replace(node, with, Vec::new())
    }

    /// A copy of a draft, with the move made.
    pub fn made_in<'a>(&self, draft: &Draft<'a>) -> Draft<'a> {
        let mut draft = draft.clone();
        let changed = self.apply(&mut draft);
        draft.refresh(&changed);
        draft
    }

    /// Makes the move, and gives the nodes that must then be refreshed.
    pub fn apply(&self, draft: &mut Draft) -> Vec<NodeId> {
        match self {
            Move::Toggle(node) => Vec::from_iter(toggle(draft, *node)),
            Move::Replace(node, with, constants) => replace(draft, *node, with, constants),
            Move::Add(gate, antecedents) => vec![add(draft, *gate, antecedents)],
            Move::Members(count, members) => {
                draft.members.insert(*count, members.clone());
                draft.members.retain(|_, members| !members.is_empty());
                Vec::new()
            }
            Move::Constants(constants) => set_constants(draft, constants),
            Move::Motif(count, motif) => {
                draft.motifs.insert(*count, motif.clone());
                draft.motifs.retain(|&count, motif| draft.original.theory.moving_motif(count) != Some(motif));
                draft.original.motifs[count].clone()
            }
            Move::Restore(span) => restore(draft, *span),
            Move::Several(steps) => steps.iter().flat_map(|step| step.apply(draft)).collect(),
            Move::Default(default) => {
                draft.added_default = *default;
                Vec::new()
            }
        }
    }
}

fn toggle(draft: &mut Draft, node: NodeId) -> Option<NodeId> {
    let parent = draft[node].parent?;
    draft[node].dropped ^= true;
    if !draft.is_written(node) {
        draft[parent].members_mut().retain(|&member| member != node);
        draft.sort();
    }
    Some(parent)
}

fn replace(draft: &mut Draft, node: NodeId, with: &DraftNode, constants: &[(NumberId, f64)]) -> Vec<NodeId> {
    let written = draft.original.nodes.get(node).filter(|written| ***written == *with);
    draft.nodes[node] = written.cloned().unwrap_or_else(|| Rc::new(with.clone()));
    let mut changed = set_constants(draft, constants);
    changed.push(node);
    if !draft.is_written(node) && draft.guard(node) {
        draft.sort();
    }
    changed
}

fn restore(draft: &mut Draft, span: Span) -> Vec<NodeId> {
    let original = draft.original;
    let inside = draft.constants.keys().filter(|&&constant| span.encloses(original.theory.span(constant)));
    let constants: Vec<_> = inside.map(|&constant| (constant, original.value(constant))).collect();
    let mut changed = set_constants(draft, &constants);
    let motifs = draft.motifs.extract_if(.., |&count, _| span.encloses(original.theory.span(count)));
    changed.extend(motifs.flat_map(|(count, _)| &original.motifs[&count]));
    draft.members.retain(|&count, _| !span.encloses(original.theory.span(count)));
    for (id, written) in original.nodes.iter().enumerate() {
        // The rules that were added for a consequent are statements of their own.
        let is_edited = !draft.is_untouched(id) && !matches!(written.syntax, Syntax::Rules(_));
        if is_edited && span.encloses(original.span(id)) && draft.nodes[id] != *written {
            draft.nodes[id] = written.clone();
            changed.extend([id].into_iter().chain(written.parent));
        }
    }
    draft.sort();
    changed
}

fn set_constants(draft: &mut Draft, constants: &[(NumberId, f64)]) -> Vec<NodeId> {
    let mut changed = Vec::new();
    for &(constant, value) in constants {
        if draft.original.value(constant) == value {
            draft.constants.remove(&constant);
        } else {
            draft.constants.insert(constant, value);
        }
        changed.extend(&draft.original.users[&constant]);
    }
    let reads_a_let =
        |&&node: &&NodeId| draft[node].threshold().is_some_and(|it| matches!(it.sides, Sides::Formula(..)));
    changed.extend(draft.topology.added.iter().filter(|node| !constants.is_empty() && reads_a_let(node)));
    changed
}

fn add(draft: &mut Draft, gate: NodeId, antecedents: &[DraftNode]) -> NodeId {
    // A conjunction gains "not all of these" as "any of these fails", so added gates alternate and need no `not`.
    let is_exception = !draft[gate].is_disjunction();
    let added = draft.insert(gate, None, DraftNode::of_gate(is_exception, Vec::new(), Syntax::Added));
    for antecedent in antecedents {
        let negated = antecedent.negated != is_exception;
        let member = draft.insert(added, None, DraftNode { negated, ..antecedent.clone() });
        draft.guard(member);
    }
    draft.sort();
    added
}
