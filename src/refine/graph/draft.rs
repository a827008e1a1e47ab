//! A theory in the middle of being edited, with every condition's value on every row.
//!
//! A draft is cheap to copy, and a move recomputes only what lies above it.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use super::gate::negation;
use super::node::{DraftNode, InputTest, Logic, NodeId, Syntax};
use super::original::Original;
use super::threshold::{AddedCounts, Bindings, Constants, Motifs};
use super::topology::Topology;
use crate::model::symbolic::{RowSet, Truths};
use crate::theory::schema::{Code, MISSING};
use crate::theory::{ConditionId, Head, MovingMotif, Number, NumberId};

/// The most antecedents that a written rule may gain, and that a new one may have.
pub(crate) const MAX_GAINED: usize = 2;
const MAX_IN_NEW_RULE: usize = 4;

#[derive(Clone)]
pub(crate) struct Draft<'a> {
    pub original: &'a Original<'a>,
    /// The original's nodes, then those that moves have added.
    pub nodes: Vec<Rc<DraftNode>>,
    pub constants: Constants,
    pub motifs: Motifs,
    /// The members that moves have added to written counts. Each is one test, threshold or name.
    pub members: BTreeMap<NumberId, Vec<DraftNode>>,
    pub added_counts: AddedCounts,
    /// The default that a move gave to a theory without one.
    pub added_default: Option<Code>,
    pub topology: Rc<Topology>,
    pub truths: Vec<Rc<Truths>>,
}

/// How a draft differs from what was written. It holds no rows, so it can be carried to other rows and threads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Patch {
    /// The written nodes that were edited, then every added one, in order.
    nodes: Vec<(NodeId, DraftNode)>,
    constants: Constants,
    motifs: Motifs,
    members: BTreeMap<NumberId, Vec<DraftNode>>,
    added_default: Option<Code>,
}

impl Index<NodeId> for Draft<'_> {
    type Output = DraftNode;

    fn index(&self, node: NodeId) -> &DraftNode {
        &self.nodes[node]
    }
}

impl IndexMut<NodeId> for Draft<'_> {
    fn index_mut(&mut self, node: NodeId) -> &mut DraftNode {
        Rc::make_mut(&mut self.nodes[node])
    }
}

impl<'a> Draft<'a> {
    /// The original with a patch that was made for the same theory, perhaps on other rows.
    pub fn new(original: &'a Original<'a>, patch: Patch) -> Draft<'a> {
        let Patch { nodes: edited, constants, motifs, members, added_default } = patch;
        let is_patched = !edited.is_empty() || !constants.is_empty() || !motifs.is_empty() || !members.is_empty();
        let (mut nodes, truths) = (original.nodes.clone(), original.truths.clone());
        for (id, node) in edited {
            match nodes.get_mut(id) {
                Some(written) => *written = Rc::new(node),
                None => nodes.push(Rc::new(node)),
            }
        }
        let (topology, added_counts) = (Rc::default(), AddedCounts::new());
        let mut draft =
            Draft { original, nodes, constants, motifs, members, added_counts, added_default, topology, truths };
        draft.sort();
        if is_patched {
            draft.truths.resize(draft.nodes.len(), Rc::new(draft.uniform(false)));
            // These rows may have missing values where those had none.
            draft.topology.added.clone().into_iter().for_each(|added| _ = draft.guard(added));
            draft.sort();
            draft.refresh(&draft.topology.order.clone());
        }
        draft
    }

    pub fn to_patch(&self) -> Patch {
        let touched = (0..self.nodes.len()).filter(|&id| !self.is_untouched(id));
        let nodes = touched.map(|id| (id, self[id].clone())).collect();
        Patch {
            nodes,
            constants: self.constants.clone(),
            motifs: self.motifs.clone(),
            members: self.members.clone(),
            added_default: self.added_default,
        }
    }

    pub fn is_written(&self, node: NodeId) -> bool {
        node < self.original.nodes.len()
    }

    /// Whether a node is as its author wrote it. It may say no of one that was edited and then restored.
    pub fn is_untouched(&self, node: NodeId) -> bool {
        self.original.nodes.get(node).is_some_and(|written| Rc::ptr_eq(written, &self.nodes[node]))
    }

    /// A node, then each gate that it is written in.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self[node].parent)
    }

    /// The operands of a node that are not dropped.
    pub fn live(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self[node].operands().iter().copied().filter(|&member| !self[member].dropped)
    }

    /// Their values.
    pub fn live_truths(&self, node: NodeId) -> impl Iterator<Item = &Truths> {
        self.live(node).map(|member| &*self.truths[member])
    }

    /// How often the answer uses each node. A use that no gate makes counts twice.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.nodes.len()];
        self.original.roots().for_each(|root| uses[root] += 2);
        for &id in self.topology.order.iter().rev() {
            let node = &self[id];
            if uses[id] > 0 && !node.dropped {
                node.operands().iter().for_each(|&operand| uses[operand] += if node.gate().is_some() { 1 } else { 2 });
            }
        }
        uses
    }

    /// For each node, whether it is written inside one that is dropped.
    pub fn hidden(&self) -> Vec<bool> {
        let (mut hidden, span) = (vec![false; self.nodes.len()], |node| self.original.span(node));
        for &id in self.topology.order.iter().rev() {
            if hidden[id] || self[id].dropped {
                for &operand in self[id].operands() {
                    // A count's members have no parent, and may be written in a `let`.
                    let is_counted = self[id].threshold().is_some() && span(id).encloses(span(operand));
                    hidden[operand] |= is_counted || self[operand].parent == Some(id);
                }
            }
        }
        hidden
    }

    /// Whether a node may be dropped: the text stays a theory without it, and it guards nothing.
    pub fn can_drop(&self, node: NodeId) -> bool {
        let Some(parent) = self[node].parent.filter(|_| !self.is_guard(node) && !self.original.must_stay(node)) else {
            return false;
        };
        let has_more_others = |than: usize| self.live(parent).filter(|&member| member != node).nth(than).is_some();
        match self[parent].syntax {
            Syntax::Rules(Head::Exception(_)) => true,
            Syntax::Rules(head) => has_more_others(0) || self.original.theory.is_output(head),
            Syntax::Sealed | Syntax::Plain | Syntax::Name(_) => false,
            _ => self[parent].gate().is_some_and(|gate| has_more_others(gate.slack)),
        }
    }

    /// Whether some row still takes each branch of a number's `if` that some row took as it was written.
    pub fn keeps_branches(&self) -> bool {
        self.original.theory.numbers().all(|(_, number)| {
            let Number::If { branches, .. } = number else { return true };
            let [before, now] = [&self.original.truths, &self.truths].map(|it| self.taken_branches(branches, it));
            before.into_iter().zip(now).all(|(was_taken, is_taken)| is_taken || !was_taken)
        })
    }

    /// Whether any row takes each branch under these truths, and then the last `else`.
    fn taken_branches(&self, branches: &[(ConditionId, NumberId)], truths: &[Rc<Truths>]) -> Vec<bool> {
        let (mut undecided, mut taken) = (self.uniform(true).holds, Vec::new());
        for (condition, _) in branches {
            let Truths { holds, fails } = &*truths[condition.index()];
            taken.push(undecided.count_shared(holds) > 0);
            undecided.update([fails], |undecided, [fails]| undecided & fails);
        }
        taken.push(!undecided.is_empty());
        taken
    }

    /// How many more antecedents the rule that a gate lies in may take. For the rules of a consequent, a new rule's.
    pub fn room(&self, gate: NodeId) -> usize {
        let is_in_rule = |&outer: &NodeId| !matches!(self[outer].syntax, Syntax::Rules(_));
        match self.ancestors(gate).take_while(is_in_rule).last() {
            Some(body) if self.is_written(body) => (MAX_GAINED as isize - self.gained(body)).max(0) as usize,
            Some(body) => (MAX_IN_NEW_RULE as isize - self.gained(body)).max(0) as usize,
            None => MAX_IN_NEW_RULE,
        }
    }

    /// How many antecedents were added inside a node, less the parts that were dropped.
    fn gained(&self, node: NodeId) -> isize {
        let inner = self[node].operands().iter().filter(|&&member| self[member].parent == Some(node));
        let gained = |&member: &NodeId| match self[member].syntax {
            _ if self[member].dropped => -1,
            Syntax::Motif => 0,
            Syntax::Plain | Syntax::Name(_) => isize::from(!self.is_written(member) && !self.is_guard(member)),
            _ => self.gained(member),
        };
        inner.map(gained).sum()
    }

    /// Whether a node is a `missing` test that keeps an added neighbour from being unknown.
    pub fn is_guard(&self, id: NodeId) -> bool {
        let (Logic::Test(InputTest::Missing(input)), Some(parent)) = (&self[id].logic, self[id].parent) else {
            return false;
        };
        !self.is_written(id) && self.live(parent).any(|other| self[other].needs().contains(input))
    }

    /// Puts `not missing(x)` before an added antecedent on a column with missing values, so that it leaves no answer
    /// unknown. Says whether it added any.
    pub(super) fn guard(&mut self, node: NodeId) -> bool {
        let Some(parent) = self[node].parent else { return false };
        let count = self.nodes.len();
        for input in self[node].needs().into_iter().filter(|&input| self.original.missing(input).is_some()) {
            let guard = DraftNode::of_test(InputTest::Missing(input));
            if self.live(parent).all(|member| self[member].logic != guard.logic) {
                let index = self[parent].operands().iter().position(|&member| member == node);
                self.insert(parent, index, DraftNode { negated: !self[parent].is_disjunction(), ..guard });
            }
        }
        self.nodes.len() > count
    }

    /// Gives a gate a new member, at an index or at the end.
    pub(super) fn insert(&mut self, gate: NodeId, index: Option<usize>, node: DraftNode) -> NodeId {
        let (id, members) = (self.nodes.len(), self[gate].members_mut());
        members.insert(index.unwrap_or(members.len()), id);
        self.nodes.push(Rc::new(DraftNode { parent: Some(gate), ..node }));
        self.truths.push(self.evaluate(id, &self[id], &self.truths));
        id
    }

    pub(super) fn sort(&mut self) {
        let definitions = self.original.theory.predicates().map(|(_, predicate)| predicate.definition.index());
        let tops = self.original.roots().chain(definitions);
        self.topology = Rc::new(Topology::new(&self.nodes, self.original.nodes.len(), tops));
    }

    /// Recomputes these nodes, and all that use them.
    pub fn refresh(&mut self, changed: &[NodeId]) {
        for node in self.topology.upwards(changed) {
            self.truths[node] = self.evaluate(node, &self.nodes[node], &self.truths);
        }
        // The topology has no link to an added member, so its count is brought up to date afterwards.
        let counts = AddedCounts::from_iter(self.members.iter().map(|(&id, members)| (id, self.count(members))));
        let before = std::mem::replace(&mut self.added_counts, counts);
        let bits = |counts: &AddedCounts, id| counts.get(id).map(|it| Vec::from_iter(it.iter().map(|it| it.to_bits())));
        let stale =
            before.keys().chain(self.members.keys()).filter(|id| bits(&before, id) != bits(&self.added_counts, id));
        let users = Vec::from_iter(stale.flat_map(|id| &self.original.counts[id]).copied());
        for node in self.topology.upwards(&users) {
            self.truths[node] = self.evaluate(node, &self.nodes[node], &self.truths);
        }
    }

    fn count(&self, members: &[DraftNode]) -> Rc<[f64]> {
        let truths = Vec::from_iter(members.iter().map(|member| self.value_of(member)));
        let count = |row| truths.iter().map(|truths| truths.get(row).map_or(f64::NAN, f64::from)).sum();
        (0..self.original.rows()).map(count).collect()
    }

    /// The value of a test, a threshold or a name that has no place in the graph.
    pub fn value_of(&self, antecedent: &DraftNode) -> Truths {
        let value = match &antecedent.logic {
            Logic::Test(test) => test.truths(self.original.table),
            Logic::Threshold(threshold) => threshold.truths(self.bindings(None)),
            _ => self.join(false, antecedent.operands().iter().map(|&definition| &*self.truths[definition])),
        };
        if antecedent.negated { negation(&value) } else { value }
    }

    /// Gives the first of `above` a value, and recomputes the others.
    pub fn force(&self, truths: &mut [Rc<Truths>], above: &[NodeId], forced: Truths) {
        truths[above[0]] = Rc::new(forced);
        for &user in &above[1..] {
            // Arithmetic is slow beside a comparison of sets, so a count whose members are as they were keeps its value.
            let is_same = |&member: &NodeId| truths[member] == self.truths[member];
            let is_kept = self[user].threshold().is_some_and(|threshold| threshold.counted().iter().all(is_same));
            truths[user] = if is_kept { self.truths[user].clone() } else { self.evaluate(user, &self[user], truths) };
        }
    }

    /// The value that `node` would have in the stead of node `id`.
    pub fn evaluate(&self, id: NodeId, node: &DraftNode, truths: &[Rc<Truths>]) -> Rc<Truths> {
        let members = self.live(id).map(|member| &*truths[member]);
        let value = match &node.logic {
            Logic::Gate(gate) if gate.slack > 0 => {
                Rc::new(gate.decide(&gate.count(self.original.rows(), gate.slack + 1, members), gate.slack))
            }
            Logic::Gate(gate) => match (self.live(id).next(), self.live(id).nth(1)) {
                (Some(only), None) => truths[only].clone(),
                _ => Rc::new(self.join(gate.any, members)),
            },
            Logic::Threshold(threshold) => Rc::new(threshold.truths(Bindings { truths, ..self.bindings(None) })),
            Logic::Test(test) => Rc::new(test.truths(self.original.table)),
            Logic::Opaque => self.original.truths[id].clone(),
        };
        if node.negated { Rc::new(negation(&value)) } else { value }
    }

    pub fn bindings<'d>(&'d self, rows: Option<&'d [usize]>) -> Bindings<'d> {
        let Original { theory, table, .. } = self.original;
        Bindings {
            theory,
            table,
            constants: &self.constants,
            motifs: &self.motifs,
            added_counts: &self.added_counts,
            truths: &self.truths,
            rows,
        }
    }

    /// A written constant's value now.
    pub fn constant(&self, constant: NumberId) -> f64 {
        self.constants.get(&constant).copied().unwrap_or_else(|| self.original.value(constant))
    }

    /// A moving motif as it is now.
    pub fn motif(&self, count: NumberId) -> Option<&MovingMotif> {
        self.motifs.get(&count).or_else(|| self.original.theory.moving_motif(count))
    }

    /// The motif of which a constant is the unwritten length, as in `s[1..9] = "ACG"`.
    pub fn matched_whole(&self, constant: NumberId) -> Option<&MovingMotif> {
        self.motif(self.original.whole_match(*self.original.users.get(&constant)?.first()?)?[0])
    }

    /// Whether such a constant would still be unwritten with this value.
    pub fn needs_every_letter(&self, constant: NumberId, value: f64) -> bool {
        self.matched_whole(constant).is_some_and(|motif| motif.tested().count() as f64 == value)
    }

    /// The same value on every row.
    pub fn uniform(&self, value: bool) -> Truths {
        let none = RowSet::empty(self.original.rows());
        let all = none.complement();
        if value { Truths { holds: all, fails: none } } else { Truths { holds: none, fails: all } }
    }

    /// The plain conjunction or disjunction of some values.
    pub fn join<'t>(&self, any: bool, members: impl Iterator<Item = &'t Truths>) -> Truths {
        let mut joined = self.uniform(!any);
        let Truths { holds, fails } = &mut joined;
        let (by_any, by_all) = if any { (holds, fails) } else { (fails, holds) };
        for Truths { holds, fails } in members {
            by_any.update([if any { holds } else { fails }], |so_far, [member]| so_far | member);
            by_all.update([if any { fails } else { holds }], |so_far, [member]| so_far & member);
        }
        joined
    }

    pub fn default(&self) -> Option<Code> {
        self.original.theory.decision().default.or(self.added_default)
    }

    /// The rows on which the rules for every class are false.
    pub fn uncovered(&self) -> RowSet {
        self.join(true, self.original.roots().map(|root| &*self.truths[root])).fails
    }

    /// For each class, the rows that get it as their answer under these truths.
    pub fn answers(&self, truths: &[Rc<Truths>]) -> Vec<RowSet> {
        let Truths { holds: mut undecided, fails: none } = self.uniform(true);
        let mut given = vec![none; self.original.theory.schema().class_count()];
        for choice in &self.original.theory.decision().choices {
            let Truths { holds, fails } = &*truths[choice.condition.index()];
            given[usize::from(choice.class)].update([&undecided, holds], |given, [left, holds]| given | left & holds);
            undecided.update([fails], |undecided, [fails]| undecided & fails);
        }
        if let Some(default) = self.default() {
            given[usize::from(default)].update([&undecided], |given, [left]| given | left);
        }
        given
    }

    /// Each row's answer.
    pub fn answer_codes(&self) -> Vec<Code> {
        let mut codes = vec![MISSING; self.original.rows()];
        (0..).zip(self.answers(&self.truths)).for_each(|(class, rows)| rows.iter().for_each(|row| codes[row] = class));
        codes
    }

    /// The rows that get an answer under these truths, and lie in the set that goes with that answer.
    pub fn answered_within<'r>(&self, truths: &[Rc<Truths>], of_class: impl Fn(usize) -> &'r RowSet) -> RowSet {
        let Truths { holds: mut undecided, fails: mut found } = self.uniform(true);
        for choice in &self.original.theory.decision().choices {
            let truths = &truths[choice.condition.index()];
            let sets = [&undecided, &truths.holds, of_class(choice.class.into())];
            found.update(sets, |found, [undecided, holds, of_class]| found | undecided & holds & of_class);
            undecided.update([&truths.fails], |undecided, [fails]| undecided & fails);
        }
        if let Some(default) = self.default() {
            found.update([&undecided, of_class(default.into())], |found, [left, of_class]| found | left & of_class);
        }
        found
    }
}
