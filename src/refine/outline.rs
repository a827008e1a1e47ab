//! The theory as its author wrote it, in the form that moves work on, with the text that each node came from.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;

use super::frozen::{frozen, too_long};
use super::node::{Form, Logic, Node, NodeId, Test};
use super::threshold::{Sides, Threshold, WrittenSides};
use crate::diagnostic::Span;
use crate::schema::{Field, Kind};
use crate::symbolic::{Evaluator, RowSet, Truths};
use crate::syntax::{Token, TokenKind, scan};
use crate::table::{Column, Examples};
use crate::theory::{self, Condition, ConditionId, Head, Number, NumberId, Rule, Theory};

/// All that stays the same while a theory is edited.
pub(super) struct Outline<'a> {
    pub theory: &'a Theory,
    pub examples: &'a Examples,
    /// The rows of each class.
    pub labelled: Vec<RowSet>,
    /// Those of them on which moves are judged.
    pub classes: Vec<RowSet>,
    /// How many rows that leaves out.
    pub set_aside: usize,
    /// The cost of naming one input or one position of a sequence, and which way it counts.
    pub variable_cost: f64,
    /// Whether each input is missing on any row.
    pub has_gaps: Vec<bool>,
    pub nodes: Vec<Node>,
    /// The same, as every draft starts with them.
    pub shared_nodes: Vec<Rc<Node>>,
    pub places: Vec<Place>,
    /// Each written condition's value, by the theory's own evaluator.
    pub truths: Vec<Rc<Truths>>,
    /// The comparisons that use each constant that may move.
    pub users: BTreeMap<NumberId, Vec<NodeId>>,
    /// The constants that are a whole side of a comparison or a whole `let`.
    pub bare: HashSet<NumberId>,
    /// The conditions of the decision's choices.
    pub roots: HashSet<NodeId>,
    /// Without comments.
    tokens: Vec<Token>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Place {
    pub span: Span,
    /// The span with any brackets round it.
    pub extent: Span,
    /// The `and`s or `or`s between its members, or its comparison's operator.
    pub joints: Vec<Span>,
}

impl<'a> Outline<'a> {
    pub fn new(theory: &'a Theory, examples: &'a Examples) -> Outline<'a> {
        let of_class = |class| RowSet::from_fn(examples.rows(), |row| usize::from(examples.labels[row]) == class);
        let width = |input: &Field| if let Kind::Dna(positions) = input.kind { positions.length() } else { 1 };
        let has_gaps = |column: &Column| (0..examples.rows()).any(|row| column.is_missing(row));
        let truths = Evaluator::of_every_condition(theory).evaluate(&examples.table).truths;
        let labelled: Vec<_> = (0..theory.schema().class_count()).map(of_class).collect();
        let mut outline = Outline {
            theory,
            examples,
            classes: labelled.clone(),
            labelled,
            set_aside: 0,
            variable_cost: (2.0 * theory.schema().inputs.iter().map(width).sum::<usize>().max(2) as f64).ln(),
            has_gaps: theory.schema().inputs_by_id().map(|(input, _)| has_gaps(examples.table.column(input))).collect(),
            nodes: Vec::new(),
            shared_nodes: Vec::new(),
            places: Vec::new(),
            truths: truths.into_iter().map(Rc::new).collect(),
            users: BTreeMap::new(),
            bare: theory.formulas().map(|(_, formula)| formula.definition).collect(),
            roots: theory.decision().choices.iter().map(|choice| choice.condition.index()).collect(),
            tokens: scan(theory.source().text()).into_iter().filter(|token| !token.kind.is_comment()).collect(),
        };
        let too_long = too_long(theory);
        let mut frozen = frozen(theory, &too_long);
        theory.conditions().for_each(|(id, _)| outline.read(id, &frozen, too_long.contains(&id)));
        // The parts of `a < b < c`, `x in {1, 2}` or `s[1] != "AC"` have no text of their own.
        for (id, condition) in theory.conditions().rev() {
            let (node, span) = (&outline.nodes[id.index()], outline.places[id.index()].span);
            let parts = match condition {
                Condition::All(parts, _) | Condition::Any(parts, _) if node.form != Form::Joined => &parts[..],
                Condition::Not(inner) if outline.places[inner.index()].span == span => std::slice::from_ref(inner),
                _ => &[],
            };
            for &part in parts.iter().filter(|part| encloses(span, outline.places[part.index()].span)) {
                frozen.insert(theory::Node::Condition(part));
            }
            if frozen.contains(&theory::Node::Condition(id)) {
                outline.nodes[id.index()].form = Form::Sealed;
            }
        }
        outline.open_rules();
        outline.wrap();
        outline.shared_nodes = outline.nodes.iter().cloned().map(Rc::new).collect();
        outline
    }

    pub fn rows(&self) -> usize {
        self.examples.rows()
    }

    pub fn is_written(&self, node: NodeId) -> bool {
        node < self.nodes.len()
    }

    pub fn written_value(&self, literal: NumberId) -> f64 {
        if let Number::Constant(value) = self.theory[literal] { value } else { f64::NAN }
    }

    /// The statement that holds a span, with its full stop.
    pub fn statement_at(&self, span: Span) -> Span {
        let (before, after) = self.tokens.split_at(self.tokens.partition_point(|token| token.span.end <= span.start));
        let is_stop = |token: &&Token| token.kind == TokenKind::Stop;
        let first = before.iter().rev().take_while(|token| !is_stop(token)).last().or(after.first());
        first.into_iter().chain(after.iter().find(is_stop)).fold(span, |span, token| span.to(token.span))
    }

    /// The text of a rule before its `if`.
    pub fn consequent(&self, rule: &Rule) -> Span {
        let end = self.find_token(rule.span.start, rule.span.end, &["if"]).map_or(rule.span.end, |word| word.start);
        self.tokens_between(rule.span.start, end).iter().fold(rule.span.before(), |span, token| span.to(token.span))
    }

    /// The tokens that lie wholly between two offsets.
    fn tokens_between(&self, start: u32, end: u32) -> &[Token] {
        let rest = &self.tokens[self.tokens.partition_point(|token| token.span.start < start)..];
        &rest[..rest.partition_point(|token| token.span.end <= end)]
    }

    fn find_token(&self, start: u32, end: u32, words: &[&str]) -> Option<Span> {
        let mut spans = self.tokens_between(start, end).iter().map(|token| token.span);
        spans.find(|&span| words.contains(&self.theory.source().slice(span)))
    }

    fn read(&mut self, id: ConditionId, frozen: &HashSet<theory::Node>, is_too_long: bool) {
        let theory = self.theory;
        let span_of = |id: ConditionId| theory.span(theory::Node::Condition(id));
        let (span, mut joints) = (span_of(id), Vec::new());
        let plain = |test| Node::new(Logic::Test(test), Form::Plain);
        let node = match &theory[id] {
            _ if is_too_long => Node::new(Logic::Given, Form::Sealed),
            condition @ (Condition::All(members, _) | Condition::Any(members, _)) => {
                let between = |pair: &[ConditionId]| {
                    self.find_token(span_of(pair[0]).end, span_of(pair[1]).start, &["and", "or"])
                };
                if members.iter().all(|&member| encloses(span, span_of(member))) {
                    joints = members.windows(2).map(between).collect::<Option<_>>().unwrap_or_default();
                }
                let form = match members.first().map(|&first| &theory[first]) {
                    Some(Condition::Letter { .. }) => Form::Motif,
                    _ if joints.is_empty() => Form::Sealed,
                    _ => Form::Joined,
                };
                let members = members.iter().map(|member| member.index()).collect();
                Node::new(Logic::gate(matches!(condition, Condition::Any(..)), members), form)
            }
            Condition::Not(inner) => match (&theory[*inner], &self.nodes[inner.index()]) {
                (Condition::Predicate(_) | Condition::OneOf { .. } | Condition::Missing(_), simple) => {
                    Node { negated: true, ..simple.clone() }
                }
                _ => Node { negated: true, ..Node::new(Logic::gate(false, vec![inner.index()]), Form::Sealed) },
            },
            &Condition::Predicate(predicate) => {
                Node::new(Logic::gate(false, vec![theory[predicate].definition.index()]), Form::Name(predicate))
            }
            Condition::OneOf { input, values } => plain(Test::Values { input: *input, values: values.clone() }),
            &Condition::Letter { input, offset, allowed } => {
                Node { form: Form::Sealed, ..plain(Test::Letter { input, offset: offset as usize, allowed }) }
            }
            &Condition::Missing(input) => plain(Test::Missing(input)),
            &Condition::Compare { left, comparison, right } => {
                let [before, after] = [left, right].map(|side| theory.span(theory::Node::Number(side)));
                joints.extend(self.find_token(before.end, after.start, &[comparison.symbol()]));
                let sides = WrittenSides::new(theory, left, right);
                for &step in &sides.steps {
                    if matches!(theory[step], Number::Constant(_)) && !frozen.contains(&theory::Node::Number(step)) {
                        self.users.entry(step).or_default().push(id.index());
                    }
                }
                self.bare.extend([left, right]);
                let threshold = Threshold::new(Sides::Written(Arc::new(sides)), comparison, 0.0);
                Node::new(Logic::Threshold(threshold), if joints.is_empty() { Form::Sealed } else { Form::Plain })
            }
            Condition::CompareCategories { .. } | Condition::Chosen(_) => Node::new(Logic::Given, Form::Sealed),
        };
        if !matches!(node.form, Form::Name(_)) {
            for &member in node.gate().map_or(&[][..], |gate| &gate.members) {
                self.nodes[member].parent = Some(id.index());
            }
        }
        if node.form == Form::Joined {
            let starts = [span.start].into_iter().chain(joints.iter().map(|joint| joint.end));
            let ends = joints.iter().map(|joint| joint.start).chain([span.end]);
            for (&member, (start, end)) in node.operands().iter().zip(starts.zip(ends)) {
                self.set_extent(member, start, end);
            }
        }
        self.nodes.push(node);
        self.places.push(Place { span, extent: span, joints });
    }

    fn set_extent(&mut self, node: NodeId, start: u32, end: u32) {
        let tokens = self.tokens_between(start, end);
        if let (Some(first), Some(last)) = (tokens.first(), tokens.last()) {
            self.places[node].extent = first.span.to(last.span);
        }
    }

    /// Marks the gates that may gain a rule.
    fn open_rules(&mut self) {
        let theory = self.theory;
        let choices = &theory.decision().choices;
        let mut gates = Vec::new();
        for (id, predicate) in theory.predicates() {
            let is_output = choices.iter().any(|choice| choice.condition == predicate.definition);
            let rules = match &theory[predicate.definition] {
                Condition::All(rules_and_vetoes, _) => rules_and_vetoes[0],
                _ => predicate.definition,
            };
            gates.extend((is_output || !predicate.fixed).then_some((rules, Head::Predicate(id))));
        }
        if theory.schema().output.kind != Kind::Bool {
            let loose = &choices[theory.decision().guarantees.len()..];
            gates.extend(loose.iter().map(|choice| (choice.condition, Head::Class(choice.class))));
        }
        for (gate, head) in gates {
            self.nodes[gate.index()].form = Form::Rules(head);
        }
    }

    /// Puts a conjunction round each rule's body and each alternative, and a disjunction round each antecedent.
    fn wrap(&mut self) {
        let mut wrapped = HashSet::default();
        for (_, rule) in self.theory.rules() {
            let body = rule.body.index();
            if rule.fixed {
                // Without a parent, nothing drops it.
                self.nodes[body].parent = None;
            } else if let Some(word) = self.find_token(rule.span.start, rule.span.end, &["if"]) {
                self.set_extent(body, word.end, rule.span.end - 1);
                wrapped.insert(body);
            }
        }
        for gate in 0..self.nodes.len() {
            let Some(any) = self.nodes[gate].gate().map(|gate| gate.any) else { continue };
            let is_joined = self.nodes[gate].form == Form::Joined;
            let mut members = self.nodes[gate].operands().to_vec();
            for member in members.iter_mut().filter(|member| is_joined || wrapped.contains(member)) {
                // To widen a predicate, give it a rule.
                if !any && matches!(self.nodes[*member], Node { form: Form::Name(_), negated: false, .. }) {
                    continue;
                }
                let extent = self.places[*member].extent;
                self.nodes[*member].parent = Some(self.nodes.len());
                let wrapper = Node::new(Logic::gate(!any, vec![*member]), Form::Wrapper);
                self.nodes.push(Node { parent: Some(gate), ..wrapper });
                self.places.push(Place { span: extent, extent, joints: Vec::new() });
                self.truths.push(self.truths[*member].clone());
                *member = self.nodes.len() - 1;
            }
            self.nodes[gate].logic = Logic::gate(any, members);
        }
    }
}

pub(super) fn encloses(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
