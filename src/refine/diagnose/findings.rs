//! Words edits as diagnostics.

use crate::model::symbolic::RowSet;
use crate::refine::cost::{ChangeEvidence, Hypothesis};
use crate::refine::graph::Original;
use crate::refine::rewrite::{ChangeKind, Effects, Revision, one_line, wrapped};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Edit, Span};
use crate::theory::{Rejected, Theory};

/// What one finding does to the theory as it was written.
#[derive(Clone)]
pub(super) struct Suggestion {
    /// More than one where a line's constants move together, or where no one of them serves the goal alone.
    pub revisions: Vec<Revision>,
    pub edits: Vec<Edit>,
    pub evidence: ChangeEvidence,
}

/// One edit that the data asks for. Its counts are for that edit alone.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its suggestion makes the edit.
    pub diagnostic: Diagnostic,
    /// What sort of edit it is.
    pub kind: ChangeKind,
    /// The wrong answers that BackUpAnswer traces to the text that it edits.
    pub blamed: usize,
    /// The rows that it fixes and breaks.
    pub evidence: ChangeEvidence,
}

impl Finding {
    /// The theory that was diagnosed, with this edit made and no other.
    ///
    /// # Errors
    /// If the new text passes one of the language's limits.
    pub fn apply(&self, theory: &Theory) -> Result<Theory, Rejected> {
        Theory::parse(theory.source().name(), self.edited_text(theory))
    }

    /// The text that [`Finding::apply`] checks.
    pub fn edited_text(&self, theory: &Theory) -> String {
        let text = theory.source().text();
        wrapped(&Edit::apply(text, &self.diagnostic.suggestion), text)
    }
}

/// `blame` has the errors that are traced to each condition.
pub(super) fn finding(
    written: &Hypothesis,
    first: &Suggestion,
    second: Option<&Suggestion>,
    blame: &[RowSet],
) -> Finding {
    let (revision @ Revision { kind, span, .. }, original) = (&first.revisions[0], written.draft.original);
    let (code, verdict) = match kind {
        ChangeKind::Constant | ChangeKind::Slope => (DiagnosticCode::WrongConstant, "this threshold looks wrong"),
        ChangeKind::Comparison | ChangeKind::Values | ChangeKind::Motif | ChangeKind::Rewritten => {
            (DiagnosticCode::WrongCondition, "this condition looks wrong")
        }
        ChangeKind::DroppedAntecedent => (DiagnosticCode::TooStrict, "this antecedent is too strict"),
        ChangeKind::Loosened | ChangeKind::AddedAlternative => {
            (DiagnosticCode::TooStrict, "this condition is too strict")
        }
        ChangeKind::Tightened | ChangeKind::AddedAntecedent | ChangeKind::DroppedAlternative => {
            (DiagnosticCode::TooLoose, "this condition is too loose")
        }
        ChangeKind::DroppedRule => (DiagnosticCode::TooLoose, "this rule does more harm than good"),
        ChangeKind::AddedMember => (DiagnosticCode::WrongCondition, "this count lacks a member"),
        ChangeKind::AddedRule if revision.is_exception() => (DiagnosticCode::MissingRule, "an exception is missing"),
        ChangeKind::AddedRule => (DiagnosticCode::MissingRule, "a rule is missing"),
        ChangeKind::AddedDefault => (DiagnosticCode::MissingRule, "no rule answers some rows"),
    };
    let is_trade = first.revisions.iter().any(|other| {
        original.theory.statement_at(other.span) != original.theory.statement_at(*span) && other.kind != *kind
    });
    let verdict = if is_trade { "these edits serve the goal only together" } else { verdict };
    // No line that is written is to blame for a rule that is not.
    let blamed = if *kind == ChangeKind::AddedRule { 0 } else { blamed(original, *span, blame) };
    let (theory, errors) = (original.theory, original.rows() - written.right.count());
    // Blame counts every error alike, so it says nothing where some classes matter more.
    let blame = first.evidence.catches.is_none().then(|| match blamed {
        0 => format!("this bears on {} of the {errors} errors", first.evidence.fixes),
        _ => format!("blamed for {blamed} of the {errors} errors"),
    });
    let effects = Effects::new(written);
    let label = Vec::from_iter(blame.into_iter().chain(effects.certainty(first.evidence))).join("; ");
    let mut diagnostic = code.at(*span, format!("{verdict}: {}", effect(theory, first, &effects)));
    diagnostic = diagnostic.with_primary(label).with_help(cure(theory, first));
    diagnostic.suggestion = first.edits.clone();
    if let Some(second) = second {
        let effect = effect(theory, second, &effects);
        diagnostic = diagnostic.with_label(second.revisions[0].span, format!("or here: {effect}"));
    }
    Finding { diagnostic, kind: *kind, blamed, evidence: first.evidence }
}

fn effect(theory: &Theory, Suggestion { revisions, evidence, edits }: &Suggestion, effects: &Effects) -> String {
    let is_inner = |it: &Revision| !it.old.is_empty() && !it.new.is_empty() && it.copies.is_empty();
    let holds_all = |outer: &&Revision| revisions.iter().all(|it| is_inner(it) && outer.span.encloses(it.span));
    let what = match revisions.iter().find(holds_all).filter(|_| revisions.len() > 1) {
        Some(outer) => format!("changing `{}` to `{}`", outer.old, one_line(theory.source(), outer.span, edits)),
        None => Vec::from_iter(revisions.iter().map(Revision::suggestion)).join(" and "),
    };
    format!("{what} {}", effects.possible(*evidence))
}

/// The text to type.
fn cure(theory: &Theory, Suggestion { revisions, edits, .. }: &Suggestion) -> String {
    let in_place = Vec::from_iter(edits.iter().filter(|edit| !edit.text.starts_with(['\r', '\n'])).cloned());
    let steps = revisions.iter().flat_map(|revision| revision.spans().map(move |span| (revision, span)));
    let steps = steps.map(|(revision, span)| match revision.kind {
        ChangeKind::AddedRule => format!("add `{}`", revision.new),
        ChangeKind::DroppedRule if revisions.len() == 1 => "remove the rule".to_owned(),
        ChangeKind::DroppedRule => format!("remove the rule on line {}", theory.source().line(span)),
        _ => format!("write `{}`", one_line(theory.source(), theory.statement_at(span), &in_place)),
    });
    Vec::from_iter(indexmap::IndexSet::<String>::from_iter(steps)).join(" and ")
}

/// How many errors BackUpAnswer traces to the condition at a span, or to the comparisons that use a constant there.
fn blamed(original: &Original, span: Span, blame: &[RowSet]) -> usize {
    let constant = original.users.iter().find(|(constant, _)| original.theory.span(**constant) == span);
    let around = (0..blame.len()).rev().filter(|&node| original.extent(node).encloses(span));
    let innermost = || Vec::from_iter(around.min_by_key(|&node| original.extent(node).range().len()));
    let nodes = constant.map_or_else(innermost, |(_, users)| users.clone());
    nodes.iter().fold(RowSet::empty(original.rows()), |rows, &node| rows.or(&blame[node])).count()
}
