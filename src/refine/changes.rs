//! The ways in which a draft differs from what was written, each in words and with the rows that bear it out.

use super::draft::Draft;
use super::evidence::Evidence;
use super::moves::Move;
use super::node::{Form, Logic, NodeId};
use super::outline::encloses;
use super::rewrite::Anchor;
use crate::diagnostic::Span;
use crate::theory;

/// One statement that is changed, added or removed.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub kind: ChangeKind,
    /// The text that it changes or adds to, in the theory as it was written.
    pub span: Span,
    /// Such as "changed `7000` to `5000`".
    pub description: String,
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChangeKind {
    Constant,
    /// Another operator, or a `not` put in or taken out.
    Comparison,
    /// Other values of a category.
    Values,
    /// A conjunction that now needs only some of its members.
    Loosened,
    /// A disjunction that now needs several of its members.
    Tightened,
    DroppedAlternative,
    DroppedAntecedent,
    DroppedRule,
    /// An antecedent or an exception.
    AddedAntecedent,
    AddedAlternative,
    AddedRule,
    AddedDefault,
    /// Several edits to one statement.
    Rewritten,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        match self {
            ChangeKind::Constant => "constant",
            ChangeKind::Comparison => "comparison",
            ChangeKind::Values => "values",
            ChangeKind::Loosened => "loosened",
            ChangeKind::Tightened => "tightened",
            ChangeKind::DroppedAlternative => "dropped-alternative",
            ChangeKind::DroppedAntecedent => "dropped-antecedent",
            ChangeKind::DroppedRule => "dropped-rule",
            ChangeKind::AddedAntecedent => "added-antecedent",
            ChangeKind::AddedAlternative => "added-alternative",
            ChangeKind::AddedRule => "added-rule",
            ChangeKind::AddedDefault => "added-default",
            ChangeKind::Rewritten => "rewritten",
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
    pub fn description(&self) -> String {
        self.phrase("ed", &self.old, &self.new)
    }

    /// As something that might be done, as in "changing `7000` to `5000`".
    pub fn suggestion(&self) -> String {
        self.phrase("ing", &self.old, &self.new)
    }

    /// For a reader who has the changed rule just below.
    pub fn comment(&self) -> String {
        let [old, new] = [&self.old, &self.new].map(|text| clipped(text));
        match self.kind {
            ChangeKind::AddedRule => "added this rule".to_owned(),
            ChangeKind::DroppedRule => "removed this rule".to_owned(),
            ChangeKind::Rewritten => format!("rewrote `{old}`"),
            ChangeKind::Loosened | ChangeKind::Tightened => format!("{} `{old}`", self.kind.name()),
            _ => self.phrase("ed", &old, &new),
        }
    }

    fn phrase(&self, ending: &str, old: &str, new: &str) -> String {
        match (old, new) {
            ("", _) => format!("add{ending} `{new}`"),
            (_, "") => format!("remov{ending} `{old}`"),
            _ => format!("chang{ending} `{old}` to `{new}`"),
        }
    }
}

/// The start of a text, to a word's end, if the whole would make a comment too long for its line.
fn clipped(text: &str) -> String {
    const LONGEST: usize = 56;
    let start = &text[..text.floor_char_boundary(LONGEST)];
    if start == text {
        text.to_owned()
    } else {
        start.rsplit_once(' ').map_or(start, |parts| parts.0).to_owned() + " ..."
    }
}

impl Draft<'_> {
    /// One for each statement, in the order of the text. Edits to one rule lean on each other, and mean little alone.
    pub fn differences_by_statement(&self) -> Vec<Difference> {
        let (mut merged, edits) = (Vec::<Difference>::new(), self.edits(&[]));
        let statement = |it: &Difference| match it.anchor {
            Anchor::Statement(span) => Some(self.outline.statement_at(span)),
            Anchor::AddedRule(_) => None,
        };
        for difference in self.differences() {
            let Some(span) = statement(&difference) else {
                merged.push(difference);
                continue;
            };
            let undo = Move::Restore(span);
            match merged.iter_mut().rfind(|it| matches!(it.anchor, Anchor::Statement(_))) {
                Some(last) if encloses(span, last.span) => {
                    let inner = edits.iter().filter(|edit| edit.span.start < span.end && edit.span.end > span.start);
                    let inner: Vec<_> = inner.cloned().collect();
                    let (old, new) = (self.one_line(span, &[]), self.one_line(span, &inner));
                    *last = Difference::at(span, ChangeKind::Rewritten, old, new, undo);
                }
                _ if difference.kind == ChangeKind::AddedDefault => merged.push(difference),
                _ => merged.push(Difference { undo, ..difference }),
            }
        }
        merged
    }

    /// For each node, whether it lies inside one that is dropped, so that no edit to it has a place in the text.
    pub fn hidden(&self) -> Vec<bool> {
        let (mut hidden, places) = (vec![false; self.nodes.len()], &self.outline.places);
        for &id in self.wiring.order.iter().rev() {
            let node = &self.nodes[id];
            if hidden[id] || node.dropped {
                for &operand in node.operands() {
                    // A count's members have no parent, and may be written in a `let`.
                    let is_counted = node.threshold().is_some() && encloses(places[id].span, places[operand].span);
                    hidden[operand] |= is_counted || self.nodes[operand].parent == Some(id);
                }
            }
        }
        hidden
    }

    /// In the order of the text.
    pub fn differences(&self) -> Vec<Difference> {
        let (outline, source) = (self.outline, self.outline.theory.source());
        let mut differences = Vec::new();
        let hidden = self.hidden();
        for &id in self.wiring.order.iter().rev() {
            let node = &self.nodes[id];
            let parent = node.parent.filter(|&parent| outline.is_written(parent));
            match parent {
                _ if hidden[id] || self.is_untouched(id) => {}
                Some(parent) if !outline.is_written(id) => differences.push(self.addition(id, parent)),
                _ if outline.is_written(id) => differences.extend(self.alteration(id)),
                _ => {}
            }
        }
        for (&literal, &value) in &self.literals {
            let span = outline.theory.span(theory::Node::Number(literal));
            let is_removed = |&user: &NodeId| {
                (hidden[user] || self.nodes[user].dropped) && encloses(outline.places[user].span, span)
            };
            if outline.users[&literal].iter().any(is_removed) {
                continue;
            }
            let (old, new) = (source.excerpt(span), self.literal_wording(literal, value));
            differences.push(Difference::at(span, ChangeKind::Constant, old, new, Move::Restore(span)));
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
            let new = self.rule_wording(head, id);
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
                Form::Rules(_) => (ChangeKind::DroppedRule, source.excerpt(outline.statement_at(span))),
                Form::Motif => (ChangeKind::DroppedAntecedent, self.wording(id, true)),
                _ if self.nodes[node.parent?].gate()?.any => (ChangeKind::DroppedAlternative, source.excerpt(span)),
                _ => (ChangeKind::DroppedAntecedent, source.excerpt(span)),
            };
            return Some(Difference::at(span, kind, old, String::new(), Move::Toggle(id)));
        }
        let kind = match (&node.logic, &written.logic) {
            (Logic::Gate(gate), _) if gate.slack > 0 && gate.any => ChangeKind::Tightened,
            (Logic::Gate(gate), _) if gate.slack > 0 => ChangeKind::Loosened,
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
    pub fn at(span: Span, kind: ChangeKind, old: String, new: String, undo: Move) -> Difference {
        Difference { kind, span, old, new, anchor: Anchor::Statement(span), undo }
    }
}
