//! Ranks single edits as explanations of a theory's errors, and words the best as diagnostics.

use super::candidates::{CandidateEdit, candidates};
use crate::model::symbolic::RowSet;
use crate::refine::cost::{ChangeEvidence, Hypothesis};
use crate::refine::graph::Original;
use crate::refine::moves::Neighbourhood;
use crate::refine::rewrite::{ChangeKind, Revision, one_line};
use crate::theory::Theory;
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode, Span};
use crate::theory::syntax::without_allowed;

/// The nats that an edit must save to be worth a message: odds of about 20 to 1 against leaving the rule alone.
const MIN_SAVING: f64 = 3.0;
/// An edit that fixes the same rows as a finding, and saves within this much of it, is mentioned beside it.
const CLOSE_SECOND: f64 = 1.5;
const MAX_FINDINGS: usize = 8;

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

/// The findings, and how many more the theory allows. `blame` has the errors that are traced to each condition.
pub(super) fn findings(around: &Neighbourhood, blame: &[RowSet]) -> (Vec<Finding>, usize) {
    let (written, original) = (&around.hypothesis, around.hypothesis.draft.original);
    let (source, mut candidates) = (original.theory.source(), candidates(around, MIN_SAVING - CLOSE_SECOND));
    let (mut findings, mut allowed, mut explained) = (Vec::new(), 0, RowSet::empty(original.rows()));
    while findings.len() < MAX_FINDINGS && !candidates.is_empty() {
        let saving = |it: &CandidateEdit| {
            written.saving(written.objective.weights.sum(&it.fixes.without(&explained)) - it.breaks) - it.price
        };
        candidates.sort_by(|one, other| saving(other).total_cmp(&saving(one)));
        let first = candidates.remove(0);
        if saving(&first) < MIN_SAVING {
            break;
        }
        let line = |candidate: &CandidateEdit| source.line(candidate.revisions[0].span);
        let mut close = candidates.iter().take_while(|other| saving(other) > saving(&first) - CLOSE_SECOND);
        let second = close.find(|other| {
            line(other) != line(&first) && 10 * other.fixes.count_shared(&first.fixes) >= 9 * first.fixes.count()
        });
        let finding = finding(written, &first, second, blame);
        if without_allowed(source, vec![finding.diagnostic.clone()]).is_empty() {
            allowed += 1;
        } else {
            findings.push(finding);
        }
        explained = explained.or(&first.fixes);
        candidates.retain(|other| other.revisions[0].span != first.revisions[0].span);
    }
    (findings, allowed)
}

fn finding(written: &Hypothesis, first: &CandidateEdit, second: Option<&CandidateEdit>, blame: &[RowSet]) -> Finding {
    let (Revision { kind, span, .. }, original) = (&first.revisions[0], written.draft.original);
    let (code, verdict) = match kind {
        ChangeKind::Constant => (DiagnosticCode::WrongConstant, "this threshold looks wrong"),
        ChangeKind::Comparison | ChangeKind::Values | ChangeKind::Rewritten => {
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
        ChangeKind::AddedRule => (DiagnosticCode::MissingRule, "a rule is missing"),
        ChangeKind::AddedDefault => (DiagnosticCode::MissingRule, "no rule answers some rows"),
    };
    // No line that is written is to blame for a rule that is not.
    let blamed = if *kind == ChangeKind::AddedRule { 0 } else { blamed(original, *span, blame) };
    let (theory, errors) = (original.theory, original.rows() - written.right.count());
    let label = match blamed {
        0 => format!("this bears on {} of the {errors} errors", first.evidence.fixes),
        _ => format!("blamed for {blamed} of the {errors} errors"),
    };
    let mut diagnostic = code.at(*span, format!("{verdict}: {}", effect(theory, first)));
    diagnostic = diagnostic.with_primary(label).with_help(cure(theory, first));
    diagnostic.suggestion = first.edits.clone();
    if let Some(second) = second {
        diagnostic = diagnostic.with_label(second.revisions[0].span, format!("or here: {}", effect(theory, second)));
    }
    Finding { diagnostic, kind: *kind, blamed, evidence: first.evidence }
}

fn effect(theory: &Theory, CandidateEdit { revisions, evidence, edits, .. }: &CandidateEdit) -> String {
    let holds_all = |outer: &&Revision| revisions.iter().all(|inner| outer.span.encloses(inner.span));
    let what = match revisions.iter().find(holds_all).filter(|_| revisions.len() > 1) {
        Some(outer) => format!("changing `{}` to `{}`", outer.old, one_line(theory.source(), outer.span, edits)),
        None => Vec::from_iter(revisions.iter().map(Revision::suggestion)).join(" and "),
    };
    format!("{what} would fix {} and break {}{}", evidence.fixes, evidence.breaks, evidence.further_wording())
}

/// The text to type.
fn cure(theory: &Theory, CandidateEdit { revisions, edits, .. }: &CandidateEdit) -> String {
    match revisions[0].kind {
        ChangeKind::AddedRule => format!("add `{}`", revisions[0].new),
        ChangeKind::DroppedRule => "remove the rule".to_owned(),
        _ => {
            let mut statements: Vec<_> = revisions.iter().map(|it| theory.statement_at(it.span)).collect();
            statements.dedup();
            let texts: Vec<_> = statements.into_iter().map(|span| one_line(theory.source(), span, edits)).collect();
            format!("write `{}`", texts.join("` and `"))
        }
    }
}

/// How many errors BackUpAnswer traces to the condition at a span, or to the comparisons that use a constant there.
fn blamed(original: &Original, span: Span, blame: &[RowSet]) -> usize {
    let constant = original.users.iter().find(|(constant, _)| original.theory.span(**constant) == span);
    let around = (0..blame.len()).rev().filter(|&node| original.extent(node).encloses(span));
    let innermost = || Vec::from_iter(around.min_by_key(|&node| original.extent(node).range().len()));
    let nodes = constant.map_or_else(innermost, |(_, users)| users.clone());
    nodes.iter().fold(RowSet::empty(original.rows()), |rows, &node| rows.or(&blame[node])).count()
}
