//! A theory in the middle of being edited, with every condition's value on every row.
//!
//! A draft is cheap to copy, and a move recomputes only what lies above it.

use std::cell::OnceCell;
use std::rc::Rc;

use super::node::{Form, Logic, Node, NodeId};
use super::outline::Outline;
use super::threshold::{Literals, Scope};
use super::vocabulary::Reusable;
use super::wiring::Wiring;
use crate::schema::Code;
use crate::symbolic::{RowSet, Truths};

#[derive(Clone)]
pub(super) struct Draft<'a> {
    pub outline: &'a Outline<'a>,
    /// The outline's nodes, then those that moves have added.
    pub nodes: Vec<Rc<Node>>,
    pub literals: Literals,
    pub default: Option<Code>,
    pub wiring: Rc<Wiring>,
    pub truths: Vec<Rc<Truths>>,
    /// The rows that it answers rightly, of those on which moves are judged.
    pub right: RowSet,
    /// How many of those rows it does not, and what they cost.
    pub errors: usize,
    pub errors_cost: f64,
    /// Made when a rule is first grown on these truths.
    pub reusable: OnceCell<Rc<Reusable>>,
}

/// How a draft differs from what was written. It holds no rows, so it can be carried to other rows and threads.
#[derive(Clone, Debug)]
pub(super) struct Edits {
    /// The written nodes that were edited, then every added one, in order.
    nodes: Vec<(NodeId, Node)>,
    literals: Literals,
    default: Option<Code>,
}

pub(super) fn negation(truths: &Truths) -> Truths {
    Truths { holds: truths.fails.clone(), fails: truths.holds.clone() }
}

impl<'a> Draft<'a> {
    pub fn new(outline: &'a Outline<'a>) -> Draft<'a> {
        let mut draft = Draft {
            outline,
            nodes: outline.shared_nodes.clone(),
            literals: Literals::new(),
            default: outline.theory.decision().default,
            wiring: Rc::default(),
            truths: outline.truths.clone(),
            right: RowSet::default(),
            errors: 0,
            errors_cost: 0.0,
            reusable: OnceCell::new(),
        };
        draft.reorder();
        draft.refresh(&[]);
        draft
    }

    pub fn to_edits(&self) -> Edits {
        let touched = (0..self.nodes.len()).filter(|&id| !self.is_untouched(id));
        let nodes = touched.map(|id| (id, Node::clone(&self.nodes[id]))).collect();
        Edits { nodes, literals: self.literals.clone(), default: self.default }
    }

    /// The draft that has these edits, which were made to the same theory, perhaps on other rows.
    pub fn with_edits(outline: &'a Outline<'a>, edits: &Edits) -> Draft<'a> {
        let mut draft = Draft { literals: edits.literals.clone(), default: edits.default, ..Draft::new(outline) };
        for (id, node) in &edits.nodes {
            match draft.nodes.get_mut(*id) {
                Some(written) => *written = Rc::new(node.clone()),
                None => draft.nodes.push(Rc::new(node.clone())),
            }
        }
        draft.truths.resize(draft.nodes.len(), Rc::new(draft.constant(false)));
        draft.reorder();
        // These rows may have gaps where those had none.
        for added in draft.wiring.added.clone() {
            draft.guard(added);
        }
        draft.reorder();
        draft.refresh(&draft.wiring.order.clone());
        draft
    }

    /// Whether a node is as its author wrote it. It may say no of one that was edited and then restored.
    pub fn is_untouched(&self, node: NodeId) -> bool {
        self.outline.shared_nodes.get(node).is_some_and(|written| Rc::ptr_eq(written, &self.nodes[node]))
    }

    /// A node, then each gate that it is written in.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    pub fn scope(&self) -> Scope<'_> {
        let (theory, table) = (self.outline.theory, &self.outline.examples.table);
        Scope { theory, table, literals: &self.literals, truths: &self.truths, rows: None }
    }

    pub fn node_mut(&mut self, node: NodeId) -> &mut Node {
        Rc::make_mut(&mut self.nodes[node])
    }

    pub fn roots(&self) -> impl Iterator<Item = NodeId> + use<'a> {
        self.outline.theory.decision().choices.iter().map(|choice| choice.condition.index())
    }

    /// The operands of a node that are not dropped.
    pub fn live(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.nodes[node].operands().iter().copied().filter(|&member| !self.nodes[member].dropped)
    }

    pub fn constant(&self, value: bool) -> Truths {
        let none = RowSet::empty(self.outline.rows());
        let all = none.complement();
        if value { Truths { holds: all, fails: none } } else { Truths { holds: none, fails: all } }
    }

    /// Adds a node that nothing uses yet.
    pub fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(Rc::new(node));
        let id = self.nodes.len() - 1;
        self.truths.push(self.evaluate(id, &self.truths));
        id
    }

    pub fn reorder(&mut self) {
        let definitions = self.outline.theory.predicates().map(|(_, predicate)| predicate.definition.index());
        self.wiring = Rc::new(Wiring::new(&self.nodes, self.outline.nodes.len(), self.roots().chain(definitions)));
    }

    /// Recomputes these nodes, all that use them, and the answers.
    pub fn refresh(&mut self, changed: &[NodeId]) {
        let mut truths = std::mem::take(&mut self.truths);
        for node in self.wiring.above(changed) {
            truths[node] = self.evaluate(node, &truths);
        }
        self.right = self.judge(&truths);
        self.errors = self.outline.rows() - self.outline.set_aside - self.right.count();
        self.errors_cost = self.outline.errors_cost(self.errors as f64);
        (self.truths, self.reusable) = (truths, OnceCell::new());
    }

    /// Gives a node a value, and recomputes those of `above` it, which start with itself.
    pub fn force(&self, truths: &mut [Rc<Truths>], above: &[NodeId], forced: Truths) {
        truths[above[0]] = Rc::new(forced);
        for &user in &above[1..] {
            truths[user] = self.evaluate(user, truths);
        }
    }

    /// The plain conjunction or disjunction of some values.
    pub fn join<'t>(&self, any: bool, members: impl Iterator<Item = &'t Truths>) -> Truths {
        let mut joined = self.constant(!any);
        let Truths { holds, fails } = &mut joined;
        let (by_any, by_all) = if any { (holds, fails) } else { (fails, holds) };
        for Truths { holds, fails } in members {
            by_any.update([if any { holds } else { fails }], |so_far, [member]| so_far | member);
            by_all.update([if any { fails } else { holds }], |so_far, [member]| so_far & member);
        }
        joined
    }

    fn evaluate(&self, id: NodeId, truths: &[Rc<Truths>]) -> Rc<Truths> {
        self.evaluate_as(id, &self.nodes[id], truths)
    }

    /// The value that `node` would have in this place.
    pub fn evaluate_as(&self, id: NodeId, node: &Node, truths: &[Rc<Truths>]) -> Rc<Truths> {
        let value = match &node.logic {
            Logic::Gate(gate) if gate.slack > 0 => {
                Rc::new(gate.decide(&self.tallies(id, gate, gate.slack + 1, truths), gate.slack))
            }
            Logic::Gate(gate) => match (self.live(id).next(), self.live(id).nth(1)) {
                (Some(only), None) => truths[only].clone(),
                _ => Rc::new(self.join(gate.any, self.live(id).map(|member| &*truths[member]))),
            },
            Logic::Threshold(threshold) => Rc::new(threshold.truths(Scope { truths, ..self.scope() })),
            Logic::Test(test) => Rc::new(test.truths(&self.outline.examples.table)),
            Logic::Given => self.outline.truths[id].clone(),
        };
        if node.negated { Rc::new(negation(&value)) } else { value }
    }

    pub fn judge(&self, truths: &[Rc<Truths>]) -> RowSet {
        self.answered_within(truths, |class| &self.outline.classes[usize::from(class)])
    }

    /// The rows that get an answer, and lie in the set that goes with that answer.
    pub fn answered_within<'r>(&self, truths: &[Rc<Truths>], of_class: impl Fn(Code) -> &'r RowSet) -> RowSet {
        let mut right = RowSet::empty(self.outline.rows());
        let mut undecided = right.complement();
        for choice in &self.outline.theory.decision().choices {
            let truths = &truths[choice.condition.index()];
            let sets = [&undecided, &truths.holds, of_class(choice.class)];
            right.update(sets, |right, [undecided, holds, of_class]| right | undecided & holds & of_class);
            undecided.update([&truths.fails], |undecided, [fails]| undecided & fails);
        }
        if let Some(default) = self.default {
            right.update([&undecided, of_class(default)], |right, [undecided, of_class]| right | undecided & of_class);
        }
        right
    }

    /// Whether the text stays a theory without this member of a gate.
    pub fn can_drop(&self, node: NodeId) -> bool {
        let Some(parent) = self.nodes[node].parent else { return false };
        let has_more_others = |than: usize| self.live(parent).filter(|&member| member != node).nth(than).is_some();
        match self.nodes[parent].form {
            Form::Rules(_) => has_more_others(0) || self.outline.roots.contains(&parent),
            Form::Joined | Form::Motif | Form::Wrapper | Form::Added => {
                self.nodes[parent].gate().is_some_and(|gate| has_more_others(gate.slack))
            }
            Form::Sealed | Form::Plain | Form::Name(_) => false,
        }
    }
}
