//! A theory in the middle of being edited, with every condition's value on every row.
//!
//! A draft is cheap to copy, and a move recomputes only what lies above it.

use std::rc::Rc;

use super::node::{Form, Gate, Logic, Node, NodeId};
use super::outline::Outline;
use super::threshold::{Literals, Scope};
use crate::schema::Code;
use crate::symbolic::{RowSet, Truths};

#[derive(Clone)]
pub(super) struct Draft<'a> {
    pub outline: &'a Outline<'a>,
    /// The outline's nodes, then those that moves have added.
    pub nodes: Vec<Rc<Node>>,
    pub literals: Literals,
    pub default: Option<Code>,
    /// The nodes in use, each after its operands.
    pub order: Rc<[NodeId]>,
    pub truths: Vec<Rc<Truths>>,
    /// The rows that it answers rightly, of those on which moves are judged.
    pub right: RowSet,
}

/// For each count up to some limit, the rows on which at least so many of a gate's members stand against it.
pub(super) struct Tally(Vec<RowSet>);

impl Tally {
    fn new(rows: usize, limit: usize, sets: impl Iterator<Item = RowSet>) -> Tally {
        let mut levels = vec![RowSet::empty(rows); limit + 1];
        levels[0] = levels[0].complement();
        for set in sets {
            for level in (1..=limit).rev() {
                levels[level] = levels[level].or(&levels[level - 1].and(&set));
            }
        }
        Tally(levels)
    }

    pub fn at_least(&self, count: usize) -> &RowSet {
        &self.0[count]
    }

    pub fn exactly(&self, count: usize) -> RowSet {
        self.0[count].without(&self.0[count + 1])
    }
}

impl Gate {
    /// The rows on which a member surely stands against the gate, and those on which it may.
    pub fn against(&self, member: &Truths) -> [RowSet; 2] {
        let (against, with) = if self.any { (&member.holds, &member.fails) } else { (&member.fails, &member.holds) };
        [against.clone(), with.complement()]
    }

    /// Its value, from the tallies of both kinds of [`Gate::against`].
    pub fn decide(&self, [surely, maybe]: &[Tally; 2], slack: usize) -> Truths {
        let (beaten, kept) = (surely.at_least(slack + 1).clone(), maybe.at_least(slack + 1).complement());
        if self.any { Truths { holds: beaten, fails: kept } } else { Truths { holds: kept, fails: beaten } }
    }
}

pub(super) fn negation(truths: &Truths) -> Truths {
    Truths { holds: truths.fails.clone(), fails: truths.holds.clone() }
}

impl<'a> Draft<'a> {
    pub fn new(outline: &'a Outline<'a>) -> Draft<'a> {
        let mut draft = Draft {
            outline,
            nodes: outline.nodes.iter().cloned().map(Rc::new).collect(),
            literals: Literals::new(),
            default: outline.theory.decision().default,
            order: Rc::new([]),
            truths: outline.truths.clone(),
            right: RowSet::default(),
        };
        draft.reorder();
        draft.refresh(&[]);
        draft
    }

    pub fn errors(&self) -> usize {
        self.outline.rows() - self.outline.set_aside - self.right.count()
    }

    pub fn scope(&self) -> Scope<'_> {
        let (theory, table) = (self.outline.theory, &self.outline.examples.table);
        Scope { theory, table, literals: &self.literals, truths: &self.truths }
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
        let fails = RowSet::empty(self.outline.rows());
        let always = Truths { holds: fails.complement(), fails };
        if value { always } else { negation(&always) }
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
        let mut pending: Vec<_> = self.roots().chain(definitions).map(|root| (root, false)).collect();
        let (mut seen, mut order) = (vec![false; self.nodes.len()], Vec::new());
        while let Some((node, has_operands_placed)) = pending.pop() {
            if has_operands_placed {
                order.push(node);
            } else if !std::mem::replace(&mut seen[node], true) {
                pending.push((node, true));
                pending.extend(self.nodes[node].operands().iter().rev().map(|&operand| (operand, false)));
            }
        }
        self.order = order.into();
    }

    /// Recomputes these nodes, all that use them, and the answers.
    pub fn refresh(&mut self, changed: &[NodeId]) {
        let mut truths = std::mem::take(&mut self.truths);
        for node in self.above(changed) {
            truths[node] = self.evaluate(node, &truths);
        }
        self.right = self.judge(&truths);
        self.truths = truths;
    }

    /// These nodes and all that use them, in order.
    pub fn above(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        let mut marked = vec![false; self.nodes.len()];
        nodes.iter().for_each(|&node| marked[node] = true);
        let mut mark = |&node: &NodeId| {
            marked[node] = marked[node] || self.nodes[node].operands().iter().any(|&operand| marked[operand]);
            marked[node]
        };
        self.order.iter().copied().filter(&mut mark).collect()
    }

    /// Every node's values, if one had these.
    pub fn truths_with(&self, node: NodeId, forced: Truths) -> Vec<Rc<Truths>> {
        let mut truths = self.truths.clone();
        truths[node] = Rc::new(forced);
        for user in self.above(&[node]).into_iter().filter(|&user| user != node) {
            truths[user] = self.evaluate(user, &truths);
        }
        truths
    }

    pub fn tallies(&self, node: NodeId, gate: &Gate, limit: usize, truths: &[Rc<Truths>]) -> [Tally; 2] {
        let (surely, maybe): (Vec<_>, Vec<_>) =
            self.live(node).map(|member| gate.against(&truths[member]).into()).unzip();
        [surely, maybe].map(|sets| Tally::new(self.outline.rows(), limit, sets.into_iter()))
    }

    /// The plain conjunction or disjunction of some values.
    pub fn join<'t>(&self, any: bool, members: impl Iterator<Item = &'t Truths>) -> Truths {
        members.fold(self.constant(!any), |so_far, member| match any {
            true => Truths { holds: so_far.holds.or(&member.holds), fails: so_far.fails.and(&member.fails) },
            false => Truths { holds: so_far.holds.and(&member.holds), fails: so_far.fails.or(&member.fails) },
        })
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
            Logic::Given(given) => given.clone(),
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
            right = right.or(&undecided.and(&truths.holds).and(of_class(choice.class)));
            undecided = undecided.and(&truths.fails);
        }
        self.default.map_or(right.clone(), |default| right.or(&undecided.and(of_class(default))))
    }

    /// Whether the text stays a theory without this member of a gate.
    pub fn can_drop(&self, node: NodeId) -> bool {
        let Some(parent) = self.nodes[node].parent else { return false };
        let others = self.live(parent).filter(|&member| member != node).count();
        match self.nodes[parent].form {
            Form::Rules(_) => others > 0 || self.roots().any(|root| root == parent),
            Form::Joined | Form::Motif | Form::Wrapper | Form::Added => {
                self.nodes[parent].gate().is_some_and(|gate| others > gate.slack)
            }
            Form::Sealed | Form::Plain | Form::Name(_) => false,
        }
    }
}
