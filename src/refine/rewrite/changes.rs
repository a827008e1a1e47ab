//! The ways in which a draft differs from what was written, each in words and with the move that undoes it.

use indexmap::IndexMap;
use indexmap::map::Entry;

use super::edits::{Anchor, constant_edits, edited_text, member_edits, motif_edits, one_line, text_edits};
use super::effects::Effects;
use super::kinds::ChangeKind;
use super::wording;
use crate::refine::cost::{ChangeEvidence, Hypothesis};
use crate::refine::graph::{Draft, DraftNode, InputTest, Logic, Move, NodeId, Syntax};
use crate::theory::Head;
use crate::theory::diagnostic::{Edit, Span};
use crate::theory::syntax::quoting::read_date;

/// One edit, or one statement that several edits rewrite.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// What sort of edit it is.
    pub kind: ChangeKind,
    /// The text that it changes or adds to, in the theory as it was written.
    pub span: Span,
    /// Such as "changed `7000` to `5000`".
    pub description: String,
    /// The rows that it fixes and breaks.
    pub evidence: ChangeEvidence,
}

/// An edit that the data supports, and that the theory's own tests forbid.
#[derive(Clone, Debug, PartialEq)]
pub struct WithheldChange {
    /// The edit, with the rows that it would fix and break.
    pub change: Change,
    /// The names of the tests that it would fail. There are none if it only helps beside another withheld edit.
    pub tests: Vec<String>,
}

/// A change, before its rows are counted.
#[derive(Clone)]
pub(crate) struct Revision {
    pub kind: ChangeKind,
    pub span: Span,
    /// The other places where the same edit is made.
    pub copies: Vec<Span>,
    /// What stood there, and what stands there now. Either may be empty.
    pub old: String,
    pub new: String,
    /// Whether it is several edits to one statement, which the texts then give whole.
    pub is_rewrite: bool,
    pub undo: Move,
}

/// What an edit has in common with the same edit as a search on other rows would make it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct EditKey {
    kind: ChangeKind,
    spans: Vec<Span>,
    /// The new text's words, sorted and without its numbers; or for a constant, whether it rises.
    words: Vec<String>,
}

impl EditKey {
    pub fn matches(&self, other: &EditKey) -> bool {
        self.kind == other.kind && self.words == other.words && self.spans.iter().any(|it| other.spans.contains(it))
    }
}

impl Revision {
    pub fn new(kind: ChangeKind, span: Span, old: String, new: String, undo: Move) -> Revision {
        Revision { kind, span, copies: Vec::new(), old, new, is_rewrite: false, undo }
    }

    pub fn with(&self, evidence: ChangeEvidence) -> Change {
        Change { kind: self.kind, span: self.span, description: self.phrase("ed", &self.old, &self.new), evidence }
    }

    /// As something that might be done, as in "changing `7000` to `5000`".
    pub fn suggestion(&self) -> String {
        self.phrase("ing", &self.old, &self.new)
    }

    pub fn spans(&self) -> impl Iterator<Item = Span> {
        [self.span].into_iter().chain(self.copies.iter().copied())
    }

    pub fn key(&self) -> EditKey {
        let number = |text: &str| text.replace(['_', '(', ')'], "").parse::<f64>().ok().or_else(|| read_date(text));
        let words = self.new.split([' ', ',', '(', ')', '{', '}']).map(|word| word.trim_end_matches('.'));
        let mut words = match (number(&self.old), number(&self.new)) {
            (Some(old), Some(new)) => vec![(new > old).to_string()],
            _ if self.kind == ChangeKind::Constant => Vec::new(),
            _ => words.filter(|word| !word.is_empty() && number(word).is_none()).map(String::from).collect(),
        };
        words.sort_unstable();
        EditKey { kind: self.kind, spans: self.spans().collect(), words }
    }

    /// Where its comments go.
    pub fn anchors(&self, draft: &Draft) -> Vec<Anchor> {
        if let (ChangeKind::AddedRule, &Move::Toggle(body)) = (self.kind, &self.undo) {
            return vec![Anchor::AddedRule(body)];
        }
        let mut anchors =
            Vec::from_iter(self.spans().map(|it| Anchor::Statement(draft.original.theory.statement_at(it))));
        anchors.dedup();
        anchors
    }

    /// For a reader who has the changed rule just below.
    pub fn comment(&self, evidence: ChangeEvidence, effects: &Effects) -> String {
        let [old, new] = [&self.old, &self.new].map(|text| clipped(text));
        let what = match self.kind {
            _ if self.is_rewrite => format!("rewrote `{old}`"),
            ChangeKind::AddedRule if self.is_exception() => "added this exception".to_owned(),
            ChangeKind::AddedRule => "added this rule".to_owned(),
            ChangeKind::DroppedRule => "removed this rule".to_owned(),
            ChangeKind::Loosened | ChangeKind::Tightened => format!("{} `{old}`", self.kind.name()),
            _ => self.phrase("ed", &old, &new),
        };
        let certainty = effects.certainty(evidence).map(|text| format!("\n{text}."));
        format!("refine: {what}, which {}.{}", effects.done(evidence), certainty.unwrap_or_default())
    }

    /// Whether it is one of the edits to a statement that are given as one change.
    pub fn is_part_of(&self, statement: Span) -> bool {
        !self.stands_alone() && statement.encloses(self.span)
    }

    fn stands_alone(&self) -> bool {
        matches!(self.kind, ChangeKind::AddedRule | ChangeKind::AddedDefault) || !self.copies.is_empty()
    }

    pub fn is_exception(&self) -> bool {
        self.kind == ChangeKind::AddedRule && self.new.starts_with("not ")
    }

    fn phrase(&self, ending: &str, old: &str, new: &str) -> String {
        let phrase = match (old, new) {
            _ if self.kind == ChangeKind::AddedMember && !self.is_rewrite => {
                format!("add{ending} `{new}` to the count")
            }
            ("", _) => format!("add{ending} `{new}`"),
            (_, "") => format!("remov{ending} `{old}`"),
            _ => format!("chang{ending} `{old}` to `{new}`"),
        };
        if self.copies.is_empty() { phrase } else { format!("{phrase} in {} places", 1 + self.copies.len()) }
    }
}

/// The start of a text, to a word's end, if the whole would make a comment too long for its line.
fn clipped(text: &str) -> String {
    const LONGEST: usize = 56;
    let start = &text[..text.floor_char_boundary(LONGEST)];
    if start == text { text.to_owned() } else { format!("{} ...", start.rsplit_once(' ').map_or(start, |it| it.0)) }
}

/// One for each statement, in the order of the text. Edits to one rule depend on each other, and mean little alone.
pub(crate) fn revisions_by_statement(draft: &Draft) -> Vec<Revision> {
    let (source, edits, mut merged) = (draft.original.theory.source(), text_edits(draft, &[]), Vec::<Revision>::new());
    for revision in revisions(draft) {
        if revision.stands_alone() {
            merged.push(revision);
            continue;
        }
        let span = draft.original.theory.statement_at(revision.span);
        match merged.iter_mut().rfind(|it| !it.stands_alone()).filter(|last| span.encloses(last.span)) {
            Some(last) => {
                let inner = edits.iter().filter(|edit| edit.span.start < span.end && edit.span.end > span.start);
                let [old, new] = [Vec::new(), inner.cloned().collect()].map(|edits| one_line(source, span, &edits));
                let kind = if last.kind == revision.kind { last.kind } else { ChangeKind::Rewritten };
                *last = Revision { is_rewrite: true, ..Revision::new(kind, span, old, new, Move::Restore(span)) };
            }
            None => merged.push(Revision { undo: Move::Restore(span), ..revision }),
        }
    }
    merged
}

/// One for each edit, in the order of the text. The same edit in several places is one.
pub(crate) fn revisions(draft: &Draft) -> Vec<Revision> {
    let (theory, hidden) = (draft.original.theory, draft.hidden());
    let default = wording::added_default(draft).map(|new| {
        Revision::new(ChangeKind::AddedDefault, theory.schema().output.span, String::new(), new, Move::Default(None))
    });
    let constants = constant_edits(draft).into_iter().rev().map(|Edit { span, text }| {
        Revision::new(ChangeKind::Constant, span, theory.source().excerpt(span), text, Move::Restore(span))
    });
    let members = member_edits(draft).into_iter().map(|(count, edit)| {
        let (new, undo) = (edit.text.trim_start_matches(", ").to_owned(), Move::Members(count, Vec::new()));
        Revision::new(ChangeKind::AddedMember, theory.span(count), String::new(), new, undo)
    });
    let motifs = motif_edits(draft).into_iter().map(|(count, Edit { span, text })| {
        let kind = if draft.motifs.contains_key(&count) { ChangeKind::Motif } else { ChangeKind::Loosened };
        Revision::new(kind, span, theory.source().excerpt(span), text, Move::Restore(theory.span(count)))
    });
    let edited = draft.topology.order.iter().filter(|&&id| !hidden[id] && !draft.is_untouched(id));
    let edited =
        edited.filter_map(|&id| if draft.is_written(id) { alteration(draft, id) } else { addition(draft, id) });
    let mut each: Vec<_> = default.into_iter().chain(constants).chain(members).chain(motifs).chain(edited).collect();
    each.sort_by_key(|revision| revision.span.start);
    let mut merged = IndexMap::<_, Revision>::new();
    for revision in each {
        let is_statement = matches!(revision.kind, ChangeKind::AddedRule | ChangeKind::DroppedRule);
        let apart = is_statement.then_some(merged.len());
        match merged.entry((revision.kind, revision.old.clone(), revision.new.clone(), apart)) {
            Entry::Vacant(entry) => _ = entry.insert(revision),
            Entry::Occupied(entry) => {
                let first = entry.into_mut();
                first.copies.push(revision.span);
                first.undo = Move::Several(vec![first.undo.clone(), revision.undo]);
            }
        }
    }
    merged.into_values().collect()
}

fn addition(draft: &Draft, id: NodeId) -> Option<Revision> {
    let parent = draft[id].parent.filter(|&parent| draft.is_written(parent))?;
    let span = draft.original.span(parent);
    let (kind, span, new) = match (draft[parent].syntax, draft[parent].is_disjunction()) {
        (Syntax::Rules(head), _) => {
            let last = draft.original.theory.rules().rfind(|(_, rule)| rule.head == head);
            (ChangeKind::AddedRule, last.map_or(span, |(_, rule)| rule.consequent), wording::rule(draft, head, id))
        }
        (_, true) => (ChangeKind::AddedAlternative, span, format!("or {}", wording::condition(draft, id, false))),
        (_, false) => (ChangeKind::AddedAntecedent, span, format!("and {}", wording::condition(draft, id, true))),
    };
    Some(Revision::new(kind, span, String::new(), new, Move::Toggle(id)))
}

fn alteration(draft: &Draft, id: NodeId) -> Option<Revision> {
    let (theory, source) = (draft.original.theory, draft.original.theory.source());
    let (node, written, span) = (&draft[id], &draft.original.nodes[id], draft.original.span(id));
    if node.dropped {
        let (kind, old) = match draft[node.parent?].syntax {
            Syntax::Rules(_) => (ChangeKind::DroppedRule, source.excerpt(theory.statement_at(span))),
            Syntax::Motif => (ChangeKind::DroppedAntecedent, wording::condition(draft, id, true)),
            _ if draft[node.parent?].is_disjunction() => (ChangeKind::DroppedAlternative, source.excerpt(span)),
            _ => (ChangeKind::DroppedAntecedent, source.excerpt(span)),
        };
        return Some(Revision::new(kind, span, old, String::new(), Move::Toggle(id)));
    }
    let kind = match (&node.logic, &written.logic) {
        (Logic::Gate(gate), _) if gate.slack > 0 && gate.any => ChangeKind::Tightened,
        (Logic::Gate(gate), _) if gate.slack > 0 => ChangeKind::Loosened,
        _ if node.negated != written.negated => ChangeKind::Comparison,
        (Logic::Threshold(now), Logic::Threshold(old)) if now.comparison != old.comparison => ChangeKind::Comparison,
        (Logic::Threshold(now), _) if now.slope.is_some() => ChangeKind::Slope,
        (Logic::Threshold(now), Logic::Threshold(old)) if now != old => ChangeKind::Constant,
        (Logic::Test(now), Logic::Test(old)) if now != old && moves_a_cut_off(draft, old, now) => ChangeKind::Constant,
        (Logic::Test(now), Logic::Test(old)) if now != old => ChangeKind::Values,
        _ => return None,
    };
    let undo = Move::replace(id, DraftNode::clone(written));
    Some(Revision::new(kind, span, source.excerpt(span), edited_text(draft, id), undo))
}

fn moves_a_cut_off(draft: &Draft, old: &InputTest, new: &InputTest) -> bool {
    let [old, new] = [old, new].map(|test| test.cut_off(draft.original.theory.schema()));
    old.zip(new).is_some_and(|(old, new)| old.0 == new.0)
}

/// With a change undone, and with the rules back of any predicate that the answer then uses again.
pub(crate) fn undone<'a>(found: &Hypothesis<'a>, undo: &Move) -> Hypothesis<'a> {
    let after = found.after(undo);
    let (draft, original, uses) = (&after.draft, after.draft.original, after.draft.uses());
    let is_emptied = |&id: &NodeId| {
        let is_inner =
            matches!(draft[id].syntax, Syntax::Rules(head @ Head::Predicate(_)) if !original.theory.is_output(head));
        uses[id] > 0 && is_inner && draft.live(id).next().is_none()
    };
    let rules = (0..uses.len()).filter(is_emptied).flat_map(|id| draft[id].operands());
    let restored = |&id: &NodeId| [Move::Toggle(id), Move::Restore(original.theory.statement_at(original.span(id)))];
    let steps: Vec<_> = rules.flat_map(restored).collect();
    if steps.is_empty() { after } else { undone(&after, &Move::Several(steps)) }
}
