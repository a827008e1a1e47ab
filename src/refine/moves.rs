//! The edits that a draft can take, and those of them that need no search to find.

use std::rc::Rc;

use super::cost::NEW_GATE;
use super::draft::{Draft, negation};
use super::node::{Form, Gate, Logic, Node, NodeId, Test};
use super::outline::encloses;
use super::stakes::Stakes;
use super::threshold::Sides;
use crate::diagnostic::Span;
use crate::schema::{Code, InputId, Kind};
use crate::symbolic::Truths;
use crate::theory::{self, Number, NumberId};

#[derive(Clone, Debug)]
pub(super) enum Move {
    /// Drops a member of a gate, or restores a written one.
    Toggle(NodeId),
    /// Puts an edited copy in a node's place, and gives written constants these values.
    Replace {
        node: NodeId,
        with: Node,
        literals: Vec<(NumberId, f64)>,
    },
    /// Makes a disjunction true, or a conjunction false, where all of these hold.
    Add {
        gate: NodeId,
        antecedents: Vec<Node>,
    },
    /// Gives all that lies in a span its written form again.
    Restore(Span),
    Default(Option<Code>),
    Several(Vec<Move>),
}

/// A move, with an estimate of the nats that it would save.
#[derive(Clone, Debug)]
pub(super) struct Proposal {
    pub saving: f64,
    pub step: Move,
}

impl Move {
    pub fn replace(node: NodeId, with: Node) -> Move {
        Move::Replace { node, with, literals: Vec::new() }
    }
}

impl<'a> Draft<'a> {
    pub fn after(&self, step: &Move) -> Draft<'a> {
        let mut draft = self.clone();
        let changed = draft.apply(step);
        draft.refresh(&changed);
        draft
    }

    /// Makes a move, and gives the nodes that must then be refreshed.
    pub fn apply(&mut self, step: &Move) -> Vec<NodeId> {
        match step {
            &Move::Toggle(node) => self.toggle(node),
            Move::Replace { node, with, literals } => self.replace(*node, with, literals),
            Move::Add { gate, antecedents } => self.add(*gate, antecedents),
            &Move::Restore(span) => self.restore(span),
            Move::Several(steps) => steps.iter().flat_map(|step| self.apply(step)).collect(),
            Move::Default(default) => {
                self.default = *default;
                Vec::new()
            }
        }
    }

    fn members_mut(&mut self, gate: NodeId) -> &mut Vec<NodeId> {
        let Logic::Gate(gate) = &mut self.node_mut(gate).logic else { unreachable!("only a gate is a parent") };
        &mut gate.members
    }

    fn toggle(&mut self, node: NodeId) -> Vec<NodeId> {
        let Some(parent) = self.nodes[node].parent else { return Vec::new() };
        self.node_mut(node).dropped ^= true;
        if !self.outline.is_written(node) {
            self.members_mut(parent).retain(|&member| member != node);
            self.reorder();
        }
        vec![parent]
    }

    fn replace(&mut self, node: NodeId, with: &Node, literals: &[(NumberId, f64)]) -> Vec<NodeId> {
        self.nodes[node] = match self.outline.shared_nodes.get(node) {
            Some(written) if **written == *with => written.clone(),
            _ => Rc::new(with.clone()),
        };
        let mut changed = self.set_literals(literals);
        changed.push(node);
        if !self.outline.is_written(node) && self.guard(node) {
            self.reorder();
        }
        changed
    }

    fn restore(&mut self, span: Span) -> Vec<NodeId> {
        let outline = self.outline;
        let inside = self.literals.keys().filter(|&&it| encloses(span, outline.theory.span(theory::Node::Number(it))));
        let literals: Vec<_> = inside.map(|&literal| (literal, outline.written_value(literal))).collect();
        let mut changed = self.set_literals(&literals);
        for (id, written) in outline.shared_nodes.iter().enumerate() {
            // The rules that were added for a consequent are statements of their own.
            let is_inside = encloses(span, outline.places[id].span) && !matches!(written.form, Form::Rules(_));
            if is_inside && !self.is_untouched(id) && self.nodes[id] != *written {
                self.nodes[id] = written.clone();
                changed.extend([id].into_iter().chain(written.parent));
            }
        }
        self.reorder();
        changed
    }

    fn set_literals(&mut self, literals: &[(NumberId, f64)]) -> Vec<NodeId> {
        let mut changed = Vec::new();
        for &(literal, value) in literals {
            if self.outline.theory[literal] == Number::Constant(value) {
                self.literals.remove(&literal);
            } else {
                self.literals.insert(literal, value);
            }
            changed.extend(&self.outline.users[&literal]);
        }
        let reads_a_let =
            |&node: &NodeId| self.nodes[node].threshold().is_some_and(|it| matches!(it.sides, Sides::Formula(..)));
        changed.extend(self.wiring.added.iter().copied().filter(|node| !literals.is_empty() && reads_a_let(node)));
        changed
    }

    fn add(&mut self, gate: NodeId, antecedents: &[Node]) -> Vec<NodeId> {
        // A conjunction gains "not all of these" as "any of these fails", so added gates alternate and need no `not`.
        let is_exception = self.nodes[gate].gate().is_some_and(|gate| !gate.any);
        let added = self.push(Node { parent: Some(gate), ..Node::new(Logic::gate(is_exception, vec![]), Form::Added) });
        self.members_mut(gate).push(added);
        for antecedent in antecedents {
            let negated = antecedent.negated != is_exception;
            let member = self.push(Node { parent: Some(added), negated, ..antecedent.clone() });
            self.members_mut(added).push(member);
            self.guard(member);
        }
        self.reorder();
        vec![added]
    }

    /// Puts `not missing(x)` before an added antecedent on a column with gaps, so that it leaves no answer unknown.
    pub fn guard(&mut self, node: NodeId) -> bool {
        let Some(parent) = self.nodes[node].parent else { return false };
        let count = self.nodes.len();
        for input in self.nodes[node].needs().into_iter().filter(|input| self.outline.has_gaps[input.index()]) {
            let logic = Logic::Test(Test::Missing(input));
            if self.live(parent).all(|member| self.nodes[member].logic != logic) {
                let negated = self.nodes[parent].gate().is_some_and(|gate| !gate.any);
                let guard = self.push(Node { parent: Some(parent), negated, ..Node::new(logic, Form::Plain) });
                let members = self.members_mut(parent);
                members.insert(members.iter().position(|&member| member == node).unwrap_or(0), guard);
            }
        }
        self.nodes.len() > count
    }

    /// What it would save, before the cost of saying so, to give a node these values.
    pub fn worth_of(&self, node: NodeId, stakes: &Stakes, truths: &Truths) -> f64 {
        self.worth(stakes.won_by(truths) as f64 - stakes.won_by(&self.truths[node]) as f64)
    }

    /// A replacement for a node, which would have these values.
    fn propose(&self, node: NodeId, stakes: &Stakes, with: Node, truths: &Truths) -> Proposal {
        let price = self.cost_as(node, &with) - self.node_cost(node);
        Proposal { saving: self.worth_of(node, stakes, truths) - price, step: Move::replace(node, with) }
    }

    /// Whether no edit to a node alone can save anything: it is as written, and gets every row at stake right.
    fn is_settled(&self, node: NodeId, stakes: &Stakes) -> bool {
        self.is_untouched(node) && !stakes.are_lost_by(&self.truths[node])
    }

    /// Dropping or restoring a node, negating it, and loosening or tightening it.
    pub fn simple_moves(&self, id: NodeId, stakes: &Stakes) -> Vec<Proposal> {
        let node = &*self.nodes[id];
        if self.is_settled(id, stakes) {
            return Vec::new();
        }
        let mut proposals = Vec::from_iter(self.toggling(id, stakes));
        if node.dropped || !self.outline.is_written(id) {
            return proposals;
        }
        match (&node.logic, node.form) {
            (Logic::Threshold(_), _) => {}
            (_, Form::Plain | Form::Name(_)) => {
                let with = Node { negated: !node.negated, ..node.clone() };
                proposals.push(self.propose(id, stakes, with, &negation(&self.truths[id])));
            }
            (Logic::Gate(gate), Form::Joined | Form::Motif) => {
                let loosest = self.live(id).count() - 1;
                let nearby = gate.slack.saturating_sub(1)..=loosest.min(gate.slack + 2);
                let tallies = self.tallies(id, gate, nearby.end() + 1, &self.truths);
                let mut options: Vec<_> = nearby.clone().map(|slack| (slack, gate.decide(&tallies, slack))).collect();
                if !nearby.contains(&loosest) && node.form == Form::Joined {
                    options.push((loosest, self.join(!gate.any, self.live(id).map(|member| &*self.truths[member]))));
                }
                for (slack, truths) in options.into_iter().filter(|option| option.0 != gate.slack) {
                    let with = Node { logic: Logic::Gate(Gate { slack, ..gate.clone() }), ..node.clone() };
                    proposals.push(self.propose(id, stakes, with, &truths));
                }
            }
            _ => {}
        }
        proposals
    }

    /// The best other operator for a written comparison.
    pub fn other_comparison(&self, id: NodeId, stakes: &Stakes) -> Option<Proposal> {
        let node = &self.nodes[id];
        let threshold = node.threshold().filter(|_| node.form == Form::Plain && self.outline.is_written(id))?;
        let (negated, mirrored) = (threshold.comparison.negated(), threshold.comparison.mirrored());
        let propose = |comparison, truths: &Truths| self.propose(id, stakes, node.comparing(comparison), truths);
        let mut proposals = vec![propose(negated, &negation(&self.truths[id]))];
        if threshold.is_inequality() {
            let truths = self.evaluate_as(id, &node.comparing(mirrored), &self.truths);
            proposals.insert(0, propose(mirrored, &truths));
            proposals.push(propose(mirrored.negated(), &negation(&truths)));
        }
        best(proposals)
    }

    fn toggling(&self, id: NodeId, stakes: &Stakes) -> Option<Proposal> {
        let node = &self.nodes[id];
        let (won_if_absent, _) = stakes.under(self.nodes[node.parent?].gate()?.any);
        let present = stakes.won_by(&self.truths[id]) as f64 - won_if_absent.count() as f64;
        let saving = match self.outline.is_written(id) {
            true if node.dropped => self.worth(present) + self.outline.variable_cost,
            _ if !self.can_drop(id) || self.is_guard(id) => return None,
            true => self.worth(-present) - self.outline.variable_cost,
            false => self.worth(-present) + self.subtree_cost(id),
        };
        Some(Proposal { saving, step: Move::Toggle(id) })
    }

    /// Changes which of a category's values pass a test.
    pub fn other_values(&self, id: NodeId, stakes: &Stakes) -> Option<Proposal> {
        let node = &*self.nodes[id];
        let Logic::Test(Test::Values { input, values }) = &node.logic else { return None };
        let gains = self.gains_by_value(*input, stakes, node.negated)?;
        if let Some(merger) = self.merger(id, *input, gains.len()) {
            return Some(merger);
        }
        let written = match self.outline.nodes.get(id).map(|written| &written.logic) {
            Some(Logic::Test(Test::Values { values, .. })) => values,
            _ => values,
        };
        let gain = |code: Code| match gains[usize::from(code)] {
            0 => 0,
            gain => {
                if written.binary_search(&code).is_ok() {
                    -gain
                } else {
                    gain
                }
            }
        };
        let mut switches: Vec<Code> = (0..gains.len() as Code).filter(|&code| gain(code) > 0).collect();
        switches.sort_by_cached_key(|&code| -gain(code));
        let won = |values: &[Code]| values.iter().map(|&code| gains[usize::from(code)]).sum::<i64>();
        let options = (0..=switches.len().min(MOST_SWITCHES)).filter_map(|count| {
            let mut others = written.clone();
            for &code in &switches[..count] {
                match others.binary_search(&code) {
                    Ok(place) => _ = others.remove(place),
                    Err(place) => others.insert(place, code),
                }
            }
            let worth = self.worth((won(&others) - won(values)) as f64);
            let is_new = !others.is_empty() && others != *values;
            let with = Node { logic: Logic::Test(Test::Values { input: *input, values: others }), ..node.clone() };
            let saving = worth - self.cost_as(id, &with) + self.node_cost(id);
            is_new.then(|| Proposal { saving, step: Move::replace(id, with) })
        });
        best(options)
    }

    /// Two added tests of one category in one gate, as one test.
    fn merger(&self, id: NodeId, input: InputId, listed: usize) -> Option<Proposal> {
        let parent = self.nodes[id].parent.filter(|&parent| self.nodes[parent].form == Form::Added)?;
        let other = self.live(parent).find(|&other| other != id && self.nodes[other].needs() == [input])?;
        let passes = |code: Code, member: NodeId| {
            let node = &self.nodes[member];
            matches!(&node.logic, Logic::Test(Test::Values { values, .. }) if values.binary_search(&code).is_ok() != node.negated)
        };
        let any = self.nodes[parent].gate()?.any;
        let merged = |code: Code| {
            if any { passes(code, id) || passes(code, other) } else { passes(code, id) && passes(code, other) }
        };
        // A test cannot list an open category's other values, so it passes them by being negated.
        let negated = merged(listed as Code);
        let values: Vec<Code> = (0..listed as Code).filter(|&code| merged(code) != negated).collect();
        let is_sound = !values.is_empty();
        let with = Node { logic: Logic::Test(Test::Values { input, values }), negated, ..Node::clone(&self.nodes[id]) };
        let saving = self.node_cost(id) + self.node_cost(other) - self.cost_as(id, &with);
        let step = Move::Several(vec![Move::replace(id, with), Move::Toggle(other)]);
        (is_sound && saving > 0.0).then_some(Proposal { saving, step })
    }

    /// For each listed value, how many more rows are right if it passes than if it does not.
    fn gains_by_value(&self, input: InputId, stakes: &Stakes, negated: bool) -> Option<Vec<i64>> {
        let Kind::Category(category) = &self.outline.theory.schema().input(input).kind else { return None };
        let (codes, mut gains) = (self.outline.examples.table.codes(input), vec![0; category.values.len()]);
        let (wants_true, wants_false) = stakes.under(negated);
        for (rows, gain) in [(wants_true, 1), (wants_false, -1)] {
            rows.iter().for_each(|row| _ = gains.get_mut(usize::from(codes[row])).map(|total| *total += gain));
        }
        Some(gains)
    }

    /// Gives a default to a theory that was written without one.
    pub fn other_default(&self) -> Option<Proposal> {
        if self.outline.theory.decision().default.is_some() {
            return None;
        }
        let unanswered = self.join(true, self.roots().map(|root| &*self.truths[root])).fails;
        let won = |class: Code| self.outline.classes[usize::from(class)].count_shared(&unanswered) as f64;
        let now = self.default.map_or(0.0, won);
        best((0..self.outline.classes.len() as Code).map(|class| {
            let price = if self.default.is_none() { NEW_GATE } else { 0.0 };
            Proposal { saving: self.worth(won(class) - now) - price, step: Move::Default(Some(class)) }
        }))
    }
}

/// The most values that one move adds to a test or takes from it.
const MOST_SWITCHES: usize = 12;

/// The first of those that save most.
pub(super) fn best(proposals: impl IntoIterator<Item = Proposal>) -> Option<Proposal> {
    proposals.into_iter().min_by(|one, other| other.saving.total_cmp(&one.saving))
}
