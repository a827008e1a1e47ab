//! The ways in which a draft differs from what was written, each in words and with the move that undoes it.

use super::edits::{Anchor, constant_edits, edited_text, one_line, text_edits};
use super::wording;
use crate::refine::cost::{ChangeEvidence, Hypothesis};
use crate::refine::graph::{Draft, DraftNode, Logic, Move, NodeId, Syntax};
use crate::theory::Head;
use crate::theory::diagnostic::Span;

/// One statement that is changed, added or removed.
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

macro_rules! change_kinds {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        /// What an edit does to a theory.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ChangeKind {
            $(#[doc = $meaning] $variant,)*
        }

        impl ChangeKind {
            /// Its name in JSON.
            pub fn name(self) -> &'static str {
                match self { $(ChangeKind::$variant => $name,)* }
            }
        }
    };
}

change_kinds! {
    Constant "constant" "Another value for a constant, or a slope on a second column.",
    Comparison "comparison" "Another operator, or a `not` put in or taken out.",
    Values "values" "Other values of a category.",
    Loosened "loosened" "A conjunction that now needs only some of its members.",
    Tightened "tightened" "A disjunction that now needs several of its members.",
    DroppedAlternative "dropped-alternative" "One member fewer in a disjunction.",
    DroppedAntecedent "dropped-antecedent" "One member fewer in a conjunction, or one letter fewer in a motif.",
    DroppedRule "dropped-rule" "A rule that is commented out.",
    AddedAntecedent "added-antecedent" "A new antecedent or exception in a rule.",
    AddedAlternative "added-alternative" "A new `or` in a rule.",
    AddedRule "added-rule" "A new rule.",
    AddedDefault "added-default" "A default class, for a theory that had none.",
    Rewritten "rewritten" "Several edits to one statement.",
}

/// A change, before its rows are counted.
pub(crate) struct Revision {
    pub kind: ChangeKind,
    pub span: Span,
    /// What stood there, and what stands there now. Either may be empty.
    pub old: String,
    pub new: String,
    pub undo: Move,
}

impl Revision {
    pub fn with(&self, evidence: ChangeEvidence) -> Change {
        Change { kind: self.kind, span: self.span, description: phrase("ed", &self.old, &self.new), evidence }
    }

    /// As something that might be done, as in "changing `7000` to `5000`".
    pub fn suggestion(&self) -> String {
        phrase("ing", &self.old, &self.new)
    }

    pub fn anchor(&self, draft: &Draft) -> Anchor {
        match (self.kind, &self.undo) {
            (ChangeKind::AddedRule, &Move::Toggle(body)) => Anchor::AddedRule(body),
            _ => Anchor::Statement(draft.original.theory.statement_at(self.span)),
        }
    }

    /// For a reader who has the changed rule just below.
    pub fn comment(
        &self,
        evidence @ ChangeEvidence { fixes, breaks, spares, misanswers, .. }: ChangeEvidence,
        rows: usize,
    ) -> String {
        let [old, new] = [&self.old, &self.new].map(|text| clipped(text));
        let what = match self.kind {
            ChangeKind::DroppedRule if fixes + breaks + spares + misanswers == 0 => {
                return "refine: removed this rule, which the other changes leave with nothing to do.".to_owned();
            }
            ChangeKind::AddedRule => "added this rule".to_owned(),
            ChangeKind::DroppedRule => "removed this rule".to_owned(),
            ChangeKind::Rewritten => format!("rewrote `{old}`"),
            ChangeKind::Loosened | ChangeKind::Tightened => format!("{} `{old}`", self.kind.name()),
            _ => phrase("ed", &old, &new),
        };
        let needed = (spares > fixes).then(|| format!(" Without it, the other changes would break {spares}."));
        let (needed, further) = (needed.unwrap_or_default(), evidence.further_wording());
        format!("refine: {what}, which fixes {fixes} of {rows} rows and breaks {breaks}{further}.{needed}")
    }
}

fn phrase(ending: &str, old: &str, new: &str) -> String {
    match (old, new) {
        ("", _) => format!("add{ending} `{new}`"),
        (_, "") => format!("remov{ending} `{old}`"),
        _ => format!("chang{ending} `{old}` to `{new}`"),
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
        let (Anchor::Statement(span), false) = (revision.anchor(draft), revision.kind == ChangeKind::AddedDefault)
        else {
            merged.push(revision);
            continue;
        };
        let undo = Move::Restore(span);
        match merged.iter_mut().rfind(|it| it.kind != ChangeKind::AddedRule).filter(|last| span.encloses(last.span)) {
            Some(last) => {
                let inner = edits.iter().filter(|edit| edit.span.start < span.end && edit.span.end > span.start);
                let [old, new] = [Vec::new(), inner.cloned().collect()].map(|edits| one_line(source, span, &edits));
                *last = Revision { kind: ChangeKind::Rewritten, span, old, new, undo };
            }
            None => merged.push(Revision { undo, ..revision }),
        }
    }
    merged
}

/// One for each edit, in the order of the text.
pub(crate) fn revisions(draft: &Draft) -> Vec<Revision> {
    let (theory, hidden) = (draft.original.theory, draft.hidden());
    let default = wording::added_default(draft).map(|new| {
        let span = theory.schema().output.span;
        Revision { kind: ChangeKind::AddedDefault, span, old: String::new(), new, undo: Move::Default(None) }
    });
    let constants = constant_edits(draft).into_iter().rev().map(|edit| {
        let (span, old) = (edit.span, theory.source().excerpt(edit.span));
        Revision { kind: ChangeKind::Constant, span, old, new: edit.text, undo: Move::Restore(span) }
    });
    let edited = draft.topology.order.iter().filter(|&&id| !hidden[id] && !draft.is_untouched(id));
    let edited =
        edited.filter_map(|&id| if draft.is_written(id) { alteration(draft, id) } else { addition(draft, id) });
    let mut revisions: Vec<_> = default.into_iter().chain(constants).chain(edited).collect();
    revisions.sort_by_key(|revision| revision.span.start);
    revisions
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
    Some(Revision { kind, span, old: String::new(), new, undo: Move::Toggle(id) })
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
        return Some(Revision { kind, span, old, new: String::new(), undo: Move::Toggle(id) });
    }
    let kind = match (&node.logic, &written.logic) {
        (Logic::Gate(gate), _) if gate.slack > 0 && gate.any => ChangeKind::Tightened,
        (Logic::Gate(gate), _) if gate.slack > 0 => ChangeKind::Loosened,
        _ if node.negated != written.negated => ChangeKind::Comparison,
        (Logic::Threshold(now), Logic::Threshold(old)) if now.comparison != old.comparison => ChangeKind::Comparison,
        (Logic::Threshold(now), Logic::Threshold(old)) if now != old => ChangeKind::Constant,
        (Logic::Test(now), Logic::Test(old)) if now != old => ChangeKind::Values,
        _ => return None,
    };
    let undo = Move::replace(id, DraftNode::clone(written));
    Some(Revision { kind, span, old: source.excerpt(span), new: edited_text(draft, id), undo })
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
