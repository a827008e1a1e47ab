//! The ways in which a draft differs from what was written, each in words and with the rows that bear it out.

use super::draft::Draft;
use super::moves::Move;
use super::node::{Form, Logic, Node, NodeId};
use super::rewrite::Anchor;
use crate::diagnostic::Span;
use crate::theory::{self, Head};

/// One change to a theory. Its counts compare the refined theory with the same theory without this change.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub kind: ChangeKind,
    /// The text that it changes or adds to, in the theory as it was written.
    pub span: Span,
    /// Such as "changed 7000 to 5000".
    pub description: String,
    /// The rows that it makes right.
    pub fixes: usize,
    /// The rows that it makes wrong.
    pub breaks: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChangeKind {
    Constant,
    /// Another operator, or a `not` put in or taken out.
    Comparison,
    /// Other values of a category.
    Values,
    /// A conjunction or a disjunction that now needs another number of its members.
    Count,
    DroppedAntecedent,
    DroppedRule,
    /// An antecedent or an exception.
    AddedAntecedent,
    AddedAlternative,
    AddedRule,
    AddedDefault,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        match self {
            ChangeKind::Constant => "constant",
            ChangeKind::Comparison => "comparison",
            ChangeKind::Values => "values",
            ChangeKind::Count => "count",
            ChangeKind::DroppedAntecedent => "dropped-antecedent",
            ChangeKind::DroppedRule => "dropped-rule",
            ChangeKind::AddedAntecedent => "added-antecedent",
            ChangeKind::AddedAlternative => "added-alternative",
            ChangeKind::AddedRule => "added-rule",
            ChangeKind::AddedDefault => "added-default",
        }
    }
}

/// A change, before its rows are counted.
pub(super) struct Difference {
    pub kind: ChangeKind,
    pub span: Span,
    /// What stood there, and what stands there now. Either may be empty.
    pub old: String,
    pub new: String,
    pub anchor: Anchor,
    pub undo: Move,
}

impl Difference {
    /// In the past tense. An added rule is not quoted to someone who can `see` it.
    pub fn description(&self, see: bool) -> String {
        let Difference { old, new, .. } = self;
        match self.kind {
            ChangeKind::AddedRule if see => "added this rule".to_owned(),
            ChangeKind::DroppedRule if see => "removed this rule".to_owned(),
            _ if old.is_empty() => format!("added `{new}`"),
            _ if new.is_empty() => format!("removed `{old}`"),
            ChangeKind::Count if see => format!("loosened or tightened `{old}`"),
            _ => format!("changed `{old}` to `{new}`"),
        }
    }
}

impl Draft<'_> {
    pub fn change(&self, difference: &Difference) -> Change {
        let without = self.after(&difference.undo).right;
        Change {
            kind: difference.kind,
            span: difference.span,
            description: difference.description(false),
            fixes: self.right.without(&without).count(),
            breaks: without.without(&self.right).count(),
        }
    }

    /// In the order of the text.
    pub fn differences(&self) -> Vec<Difference> {
        let (outline, source) = (self.outline, self.outline.theory.source());
        let mut differences = Vec::new();
        let mut hidden = vec![false; self.nodes.len()];
        for &id in self.order.iter().rev() {
            let node = &self.nodes[id];
            let parent = node.parent.filter(|&parent| outline.is_written(parent));
            hidden[id] = node.parent.is_some_and(|parent| hidden[parent] || self.nodes[parent].dropped);
            match parent {
                _ if hidden[id] => {}
                Some(parent) if !outline.is_written(id) => differences.push(self.addition(id, parent)),
                _ if outline.is_written(id) => differences.extend(self.alteration(id)),
                _ => {}
            }
        }
        for (&literal, &value) in &self.literals {
            let (span, user) = (outline.theory.span(theory::Node::Number(literal)), outline.users[&literal][0]);
            let literals = vec![(literal, outline.written_value(literal))];
            let undo = Move::Replace { node: user, with: Node::clone(&self.nodes[user]), literals };
            let (old, new) = (source.excerpt(span), self.literal_wording(literal, value));
            differences.push(Difference::at(span, ChangeKind::Constant, old, new, undo));
        }
        if let Some(class) = self.default.filter(|_| outline.theory.decision().default.is_none()) {
            let (span, new) = (outline.theory.schema().output.span, format!("default {}", self.class_name(class)));
            differences.push(Difference::at(span, ChangeKind::AddedDefault, String::new(), new, Move::Default(None)));
        }
        differences.reverse();
        differences.sort_by_key(|difference| difference.span.start);
        differences
    }

    fn addition(&self, id: NodeId, parent: NodeId) -> Difference {
        let (theory, undo) = (self.outline.theory, Move::Toggle(id));
        if let Form::Rules(head) = self.nodes[parent].form {
            let last = theory.rules().rfind(|(_, rule)| rule.head == head);
            let span = last.map_or(self.outline.places[parent].span, |(_, rule)| self.outline.consequent(rule));
            let new = self.rule_wording(head, id, None);
            let difference = Difference::at(span, ChangeKind::AddedRule, String::new(), new, undo);
            return Difference { anchor: Anchor::AddedRule(id), ..difference };
        }
        let (kind, new) = match self.nodes[parent].gate().is_some_and(|gate| gate.any) {
            true => (ChangeKind::AddedAlternative, format!("or {}", self.wording(id, false))),
            false => (ChangeKind::AddedAntecedent, format!("and {}", self.wording(id, true))),
        };
        Difference::at(self.outline.places[parent].span, kind, String::new(), new, undo)
    }

    fn alteration(&self, id: NodeId) -> Option<Difference> {
        let (outline, source) = (self.outline, self.outline.theory.source());
        let (node, written, span) = (&self.nodes[id], &outline.nodes[id], outline.places[id].span);
        if node.dropped {
            let (kind, old) = match self.nodes[node.parent?].form {
                Form::Rules(Head::Predicate(_) | Head::Class(_)) => {
                    (ChangeKind::DroppedRule, source.excerpt(outline.statement_at(span)))
                }
                Form::Motif => (ChangeKind::DroppedAntecedent, self.wording(id, true)),
                _ => (ChangeKind::DroppedAntecedent, source.excerpt(span)),
            };
            return Some(Difference::at(span, kind, old, String::new(), Move::Toggle(id)));
        }
        let kind = match (&node.logic, &written.logic) {
            (Logic::Gate(gate), _) if gate.slack > 0 => ChangeKind::Count,
            _ if node.negated != written.negated => ChangeKind::Comparison,
            (Logic::Threshold(now), Logic::Threshold(before)) if now.comparison != before.comparison => {
                ChangeKind::Comparison
            }
            (Logic::Threshold(now), Logic::Threshold(before)) if now != before => ChangeKind::Constant,
            (Logic::Test(now), Logic::Test(before)) if now != before => ChangeKind::Values,
            _ => return None,
        };
        let undo = Move::replace(id, written.clone());
        Some(Difference::at(span, kind, source.excerpt(span), self.text_of(id), undo))
    }
}

impl Difference {
    fn at(span: Span, kind: ChangeKind, old: String, new: String, undo: Move) -> Difference {
        Difference { kind, span, old, new, anchor: Anchor::Statement(span), undo }
    }
}
