//! The theory as its author wrote it, in the form that moves work on, and the text that each node came from.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;

use super::frozen::{frozen, protected, too_long, using_fixed};
use super::gate::negation;
use super::node::{DraftNode, InputTest, Logic, NodeId, Syntax};
use super::patterns::{Copies, CutOff};
use super::threshold::{NumericTest, Sides, WrittenSides};
use crate::model::symbolic::{Evaluator, RowSet, Truths};
use crate::table::Table;
use crate::theory::diagnostic::Span;
use crate::theory::schema::{InputId, Kind};
use crate::theory::syntax::{TokenKind, scan};
use crate::theory::{Condition, ConditionId, Conjunction, Disjunction, Head, Node, NodeMap, Number, NumberId, Theory};

/// All that stays the same while a theory is edited.
pub(crate) struct Original<'a> {
    pub theory: &'a Theory,
    pub table: &'a Table,
    /// One for each condition, then the wrappers, then any gates for the output's first exception.
    pub nodes: Vec<Rc<DraftNode>>,
    /// Each node's value, by the theory's own evaluator.
    pub truths: Vec<Rc<Truths>>,
    /// The comparisons that use each constant that may move.
    pub users: BTreeMap<NumberId, Vec<NodeId>>,
    /// The comparisons that use each count that may gain a member.
    pub counts: BTreeMap<NumberId, Vec<NodeId>>,
    /// The comparisons that use each moving motif that may be edited.
    pub motifs: BTreeMap<NumberId, Vec<NodeId>>,
    /// What rests on a protected input. No edit may use it.
    pub protected: NodeMap<bool>,
    /// The numbers that are a whole side of a comparison or a whole `let`.
    pub bare: HashSet<NumberId>,
    /// The condition that each node is, or wraps.
    conditions: Vec<ConditionId>,
    roots: HashSet<NodeId>,
    missing: Vec<Option<RowSet>>,
    using_fixed: NodeMap<bool>,
    copies: OnceCell<Copies>,
}

impl<'a> Original<'a> {
    pub fn new(theory: &'a Theory, table: &'a Table) -> Original<'a> {
        let missing = |input| Some(InputTest::Missing(input).truths(table).holds).filter(|rows| !rows.is_empty());
        let mut original = Original {
            theory,
            table,
            nodes: Vec::new(),
            truths: Evaluator::of_every_condition(theory).evaluate(table).truths.into_iter().map(Rc::new).collect(),
            users: BTreeMap::new(),
            counts: BTreeMap::new(),
            motifs: BTreeMap::new(),
            protected: protected(theory),
            using_fixed: using_fixed(theory),
            copies: OnceCell::new(),
            bare: theory.formulas().map(|(_, formula)| formula.definition).collect(),
            conditions: theory.conditions().map(|(id, _)| id).collect(),
            roots: theory.decision().choices.iter().map(|choice| choice.condition.index()).collect(),
            missing: theory.schema().inputs_by_id().map(|(input, _)| missing(input)).collect(),
        };
        let too_long = too_long(theory);
        let frozen = frozen(theory, &too_long, &original.protected);
        for (id, _) in theory.conditions() {
            let opaque = too_long.contains(&id).then(|| DraftNode::new(Logic::Opaque, Syntax::Sealed));
            let node = opaque.unwrap_or_else(|| original.read(id, &frozen));
            let syntax = if frozen.contains(&Node::Condition(id)) { Syntax::Sealed } else { node.syntax };
            original.nodes.push(Rc::new(DraftNode { syntax, ..node }));
        }
        original.open_rules();
        original.wrap();
        original.open_exceptions();
        original
    }

    pub fn rows(&self) -> usize {
        self.table.rows()
    }

    pub fn kind(&self, input: InputId) -> &'a Kind {
        &self.theory.schema().input(input).kind
    }

    /// The rows that lack an input, if any do.
    pub fn missing(&self, input: InputId) -> Option<&RowSet> {
        self.missing[input.index()].as_ref()
    }

    /// The conditions of the decision's choices.
    pub fn roots(&self) -> impl ExactSizeIterator<Item = NodeId> + use<'a> {
        self.theory.decision().choices.iter().map(|choice| choice.condition.index())
    }

    pub fn is_root(&self, node: NodeId) -> bool {
        self.roots.contains(&node)
    }

    /// Whether a node uses a fixed predicate, and so may not be dropped, negated or made optional.
    pub fn must_stay(&self, node: NodeId) -> bool {
        self.conditions.get(node).is_some_and(|&condition| self.using_fixed[condition])
    }

    /// A written comparison's cut-off, if that may move.
    pub fn cut_off(&self, node: NodeId) -> Option<CutOff> {
        let sides = self.nodes.get(node)?.threshold()?.written()?;
        CutOff::of(self.theory, sides.left, sides.right).filter(|it| self.users.contains_key(&it.constant))
    }

    pub fn copies(&self) -> &Copies {
        self.copies.get_or_init(|| Copies::new(self.theory, |constant| self.users.contains_key(&constant)))
    }

    pub fn value(&self, constant: NumberId) -> f64 {
        if let Number::Constant(value) = self.theory[constant] { value } else { f64::NAN }
    }

    /// The count and the constant of a node that is written as `s[1..9] = "ACG"`.
    pub fn whole_match(&self, node: NodeId) -> Option<[NumberId; 2]> {
        self.theory.whole_match(*self.conditions.get(node)?)
    }

    /// A moving motif's letters between their quotes, unless they are written in a named set.
    pub fn motif_text(&self, count: NumberId) -> Option<Span> {
        let span = self.theory.span(count);
        let text = scan(self.theory.source().slice(span)).into_iter().find(|it| it.kind == TokenKind::String)?.span;
        Some(Span { start: span.start + text.start, end: span.start + text.end })
    }

    /// The `s[1..9]` before those letters, unless the other members of a set share it.
    pub fn motif_place(&self, count: NumberId) -> Option<Span> {
        let span = self.theory.span(count);
        let text = self.theory.source().slice(span);
        let tokens = Vec::from_iter(scan(text).into_iter().filter(|token| !token.kind.is_comment()));
        let find = |symbol: &str| tokens.iter().position(|token| &text[token.span.range()] == symbol);
        let (name, close) = (tokens[find("[")?.checked_sub(1)?].span, tokens[find("]")?].span);
        let place = Span { start: span.start + name.start, end: span.start + close.end };
        let is_alone = tokens.iter().filter(|token| token.kind == TokenKind::String).count() == 1;
        (is_alone && place.end <= self.motif_text(count)?.start).then_some(place)
    }

    /// A node's text. A wrapper's takes in the brackets round its member.
    pub fn span(&self, node: NodeId) -> Span {
        let condition = self.conditions[node];
        if condition.index() == node { self.theory.span(condition) } else { self.extent(node) }
    }

    /// A node's text with any brackets round it.
    pub fn extent(&self, node: NodeId) -> Span {
        self.theory.extent(self.conditions[node])
    }

    /// The `and`s or `or`s of a list, or the operator of a comparison.
    pub fn operators(&self, node: NodeId) -> Vec<Span> {
        let condition = self.conditions[node];
        if condition.index() == node { self.theory.operators(condition) } else { Vec::new() }
    }

    fn node_mut(&mut self, node: NodeId) -> &mut DraftNode {
        Rc::make_mut(&mut self.nodes[node])
    }

    fn read(&mut self, id: ConditionId, frozen: &HashSet<Node>) -> DraftNode {
        let theory = self.theory;
        // The parts of `a < b < c`, `x in {1, 2}` or `s[1] != "AC"` have no text of their own, so they are sealed.
        let mut gate = |any, members: &[ConditionId], syntax, seals: bool| {
            for member in members {
                let member = self.node_mut(member.index());
                (member.parent, member.syntax) = (Some(id.index()), if seals { Syntax::Sealed } else { member.syntax });
            }
            let syntax = if members.is_empty() { Syntax::Sealed } else { syntax };
            DraftNode::of_gate(any, members.iter().map(|member| member.index()).collect(), syntax)
        };
        match theory[id] {
            Condition::All(ref members, Conjunction::And) => gate(false, members, Syntax::List, false),
            Condition::All(ref members, Conjunction::Motif(_)) => gate(false, members, Syntax::Motif, true),
            Condition::All(ref members, _) => gate(false, members, Syntax::Sealed, true),
            Condition::Any(ref members, Disjunction::Or) => gate(true, members, Syntax::List, false),
            Condition::Any(ref members, Disjunction::Rules(_)) => gate(true, members, Syntax::Sealed, false),
            Condition::Any(ref members, _) => gate(true, members, Syntax::Sealed, true),
            Condition::Not(inner) => {
                let [span, inner_span] = [id, inner].map(|id| theory.span(id));
                let node = match theory[inner] {
                    Condition::Predicate(_) | Condition::OneOf { .. } | Condition::Missing(_) => {
                        DraftNode::clone(&self.nodes[inner.index()])
                    }
                    _ => gate(false, &[inner], Syntax::Sealed, span == inner_span),
                };
                DraftNode { negated: true, ..node }
            }
            Condition::Predicate(predicate) => {
                DraftNode::of_gate(false, vec![theory[predicate].definition.index()], Syntax::Name(predicate))
            }
            Condition::OneOf { input, ref values } => {
                DraftNode::of_test(InputTest::Values { input, values: values.clone() })
            }
            Condition::Letter { input, offset, allowed } => DraftNode::new(
                Logic::Test(InputTest::Letter { input, offset: offset as usize, allowed }),
                Syntax::Sealed,
            ),
            Condition::Missing(input) => DraftNode::of_test(InputTest::Missing(input)),
            Condition::Compare { left, comparison, right } => {
                let sides = WrittenSides::new(theory, left, right);
                // The counts that `coalesce(p, q)` is made of have no text.
                let has_counts = !sides.steps.iter().any(|&step| matches!(theory[step], Number::Coalesce(_)));
                for &step in sides.steps.iter().filter(|&&step| !frozen.contains(&Node::Number(step))) {
                    match theory[step] {
                        Number::Constant(_) if theory.span(step).range().is_empty() => {}
                        Number::Matches(_) if self.motif_text(step).is_some() => {
                            self.motifs.entry(step).or_default().push(id.index())
                        }
                        Number::Constant(_) => self.users.entry(step).or_default().push(id.index()),
                        Number::Count(_, None) if has_counts => self.counts.entry(step).or_default().push(id.index()),
                        _ => {}
                    }
                }
                self.bare.extend([left, right]);
                let syntax = if theory.operators(id).is_empty() { Syntax::Sealed } else { Syntax::Plain };
                let threshold = NumericTest::new(Sides::Written(Arc::new(sides)), comparison, 0.0);
                DraftNode::new(Logic::Threshold(threshold), syntax)
            }
            Condition::CompareCategories { .. } | Condition::Text { .. } | Condition::Chosen(_) => {
                DraftNode::new(Logic::Opaque, Syntax::Sealed)
            }
        }
    }

    /// Marks the gates that may gain a rule.
    fn open_rules(&mut self) {
        let (theory, decision) = (self.theory, self.theory.decision());
        for (id, predicate) in theory.predicates() {
            if !predicate.fixed || self.is_root(predicate.definition.index()) {
                self.node_mut(predicate.any_rule.index()).syntax = Syntax::Rules(Head::Predicate(id));
                if let Some(exceptions) = predicate.any_exception {
                    self.node_mut(exceptions.index()).syntax = Syntax::Rules(Head::Exception(id));
                }
            }
        }
        if theory.schema().output.kind != Kind::Bool && decision.list.is_empty() {
            for choice in &decision.choices[decision.guarantees.len()..] {
                self.node_mut(choice.condition.index()).syntax = Syntax::Rules(Head::Class(choice.class));
            }
        }
    }

    /// Gives a bool output that has no exception an empty gate for them, which its fixed rules outrank.
    fn open_exceptions(&mut self) {
        let theory = self.theory;
        let output =
            theory.predicates().find(|&(id, it)| theory.is_output(Head::Predicate(id)) && it.any_exception.is_none());
        let Some((output, top)) = output.map(|(id, it)| (id, it.any_rule.index())) else { return };
        let (mut outranking, rules): (Vec<NodeId>, Vec<NodeId>) =
            self.nodes[top].operands().iter().partition(|&&body| self.nodes[body].parent.is_none());
        let [any_rule, any_exception, allowed, unless] = [0, 1, 2, 3].map(|index| self.nodes.len() + index);
        let none = RowSet::empty(self.rows());
        let never = Truths { fails: none.complement(), holds: none };
        let held = rules.iter().map(|&body| &self.truths[body]).fold(never.clone(), |all, own| Truths {
            holds: all.holds.or(&own.holds),
            fails: all.fails.and(&own.fails),
        });
        rules.iter().for_each(|&body| self.node_mut(body).parent = Some(any_rule));
        outranking.push(unless);
        *self.node_mut(top) =
            DraftNode { parent: self.nodes[top].parent, ..DraftNode::of_gate(true, outranking, Syntax::Sealed) };
        let added = [
            (DraftNode::of_gate(true, rules, Syntax::Rules(Head::Predicate(output))), unless, held.clone()),
            (DraftNode::of_gate(true, Vec::new(), Syntax::Rules(Head::Exception(output))), allowed, never.clone()),
            (
                DraftNode { negated: true, ..DraftNode::of_gate(false, vec![any_exception], Syntax::Sealed) },
                unless,
                negation(&never),
            ),
            (DraftNode::of_gate(false, vec![any_rule, allowed], Syntax::Sealed), top, held),
        ];
        for (node, parent, truths) in added {
            self.nodes.push(Rc::new(DraftNode { parent: Some(parent), ..node }));
            self.conditions.push(self.conditions[top]);
            self.truths.push(Rc::new(truths));
        }
    }

    /// Puts a conjunction round each rule's body and each alternative, and a disjunction round each antecedent.
    fn wrap(&mut self) {
        let mut bodies = HashSet::default();
        for (_, rule) in self.theory.rules() {
            if rule.fixed || self.theory.is_else(rule) {
                // Without a parent, nothing drops it.
                self.node_mut(rule.body.index()).parent = None;
            } else {
                bodies.insert(rule.body.index());
            }
        }
        for gate in 0..self.nodes.len() {
            let (any, is_list) = (self.nodes[gate].is_disjunction(), self.nodes[gate].syntax == Syntax::List);
            for (index, member) in self.nodes[gate].operands().to_vec().into_iter().enumerate() {
                // To widen a predicate, give it a rule.
                let is_name = matches!(*self.nodes[member], DraftNode { syntax: Syntax::Name(_), negated: false, .. });
                if (is_list || bodies.contains(&member)) && (any || !is_name) {
                    let (id, wrapper) = (self.nodes.len(), DraftNode::of_gate(!any, vec![member], Syntax::Wrapper));
                    self.node_mut(member).parent = Some(id);
                    self.node_mut(gate).members_mut()[index] = id;
                    self.nodes.push(Rc::new(DraftNode { parent: Some(gate), ..wrapper }));
                    self.conditions.push(self.conditions[member]);
                    self.truths.push(self.truths[member].clone());
                }
            }
        }
    }
}
