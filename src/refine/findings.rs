//! Ranks single edits as explanations of a theory's errors, and words the best as diagnostics.

use std::rc::Rc;

use super::changes::{ChangeKind, Difference};
use super::descent::{NEGLIGIBLE, Search, WITHIN_REACH};
use super::draft::Draft;
use super::evidence::Evidence;
use super::moves::{Move, Proposal};
use super::node::{Form, NodeId};
use super::outline::encloses;
use super::stakes::Stakes;
use crate::diagnostic::{Diagnostic, DiagnosticCode as Code, Edit, Span};
use crate::symbolic::{RowSet, Truths};
use crate::syntax::without_allowed;
use crate::theory;

/// The nats that an edit must save to be worth a message: odds of about 20 to 1 against leaving the rule alone.
const LEAST_SAVING: f64 = 3.0;
/// An edit that corrects the same rows as a finding, and saves within this much of it, is mentioned beside it.
const CLOSE_SECOND: f64 = 1.5;
const MOST_FINDINGS: usize = 8;
/// Of each of three kinds, edits, exchanges and additions, the most that are evaluated in full.
const MOST_TRIED: usize = 48;
/// Saying that an `and` should be an `or`, or the reverse.
const EXCHANGE: f64 = 3.0;

/// One edit that the data asks for. Its counts are for that edit alone.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its suggestion makes the edit.
    pub diagnostic: Diagnostic,
    pub kind: ChangeKind,
    /// The wrong answers that BackUpAnswer traces to this place.
    pub blamed: usize,
    pub evidence: Evidence,
}

struct Suspect {
    /// More than one only where a line's constants move together.
    differences: Vec<Difference>,
    edits: Vec<Edit>,
    /// On the rows by which moves are judged.
    fixes: RowSet,
    breaks: usize,
    evidence: Evidence,
    price: f64,
}

/// One `and` in place of an `or`, or the reverse, with the value that its gate would then have.
struct Exchange {
    gate: NodeId,
    difference: Difference,
    truths: Truths,
    worth: f64,
}

impl Draft<'_> {
    /// The findings, and how many more the theory allows.
    pub fn findings(&self, stakes: &[Option<Rc<Stakes>>], blame: &[RowSet]) -> (Vec<Finding>, usize) {
        let source = self.outline.theory.source();
        let mut suspects = self.suspects(stakes);
        let (mut findings, mut explained) = (Vec::new(), RowSet::empty(self.outline.rows()));
        let mut allowed = 0;
        while findings.len() < MOST_FINDINGS && !suspects.is_empty() {
            let saving = |suspect: &Suspect| {
                self.worth(suspect.fixes.without(&explained).count() as f64 - suspect.breaks as f64) - suspect.price
            };
            suspects.sort_by(|one, other| saving(other).total_cmp(&saving(one)));
            let first = suspects.remove(0);
            if saving(&first) < LEAST_SAVING {
                break;
            }
            let line = |suspect: &Suspect| source.line(suspect.differences[0].span);
            let mut close = suspects.iter().take_while(|other| saving(other) > saving(&first) - CLOSE_SECOND);
            let second = close.find(|other| {
                line(other) != line(&first) && 10 * other.fixes.count_shared(&first.fixes) >= 9 * first.fixes.count()
            });
            let finding = self.finding(&first, second, blame);
            if without_allowed(source, vec![finding.diagnostic.clone()]).is_empty() {
                allowed += 1;
            } else {
                findings.push(finding);
            }
            explained = explained.or(&first.fixes);
            suspects.retain(|other| other.differences[0].span != first.differences[0].span);
        }
        (findings, allowed)
    }

    fn suspects(&self, stakes: &[Option<Rc<Stakes>>]) -> Vec<Suspect> {
        let search = Search::new(self);
        let (mut proposals, mut exchanges) = (Vec::from_iter(self.other_default()), Vec::new());
        for &node in self.wiring.order.iter().rev() {
            let Some(own) = &stakes[node] else { continue };
            proposals.extend(self.simple_moves(node, own));
            proposals.extend(self.tasks(node).iter().filter_map(|&task| search.perform(self, node, task, stakes)));
            exchanges.extend(self.exchanges(node, own));
        }
        exchanges.sort_by(|one, other| other.worth.total_cmp(&one.worth));
        let mut suspects: Vec<_> = exchanges.into_iter().take(MOST_TRIED).map(|it| self.exchanged(it)).collect();
        proposals.retain(|proposal| proposal.saving > -WITHIN_REACH);
        proposals.sort_by(|one, other| other.saving.total_cmp(&one.saving));
        let (additions, edits): (Vec<_>, Vec<_>) = proposals.iter().partition(|it| matches!(it.step, Move::Add { .. }));
        for Proposal { step, .. } in edits.into_iter().take(MOST_TRIED).chain(additions.into_iter().take(MOST_TRIED)) {
            let draft = search.tried(self, step);
            // Wording an edit takes a pass over the whole theory.
            if self.cost() - draft.cost() < LEAST_SAVING - CLOSE_SECOND - NEGLIGIBLE {
                continue;
            }
            suspects.push(self.suspect(
                draft.differences(),
                draft.edits(&[]),
                (&draft, &draft.truths),
                draft.edits_cost(),
            ));
        }
        suspects.retain(|suspect| !suspect.differences.is_empty());
        suspects
    }

    fn suspect(
        &self,
        differences: Vec<Difference>,
        edits: Vec<Edit>,
        (draft, truths): (&Draft, &[Rc<Truths>]),
        price: f64,
    ) -> Suspect {
        let (right, written) = (draft.judge(truths), self.outcome());
        Suspect {
            differences,
            edits,
            fixes: right.without(&self.right),
            breaks: self.right.without(&right).count(),
            evidence: draft.outcome_of(truths).evidence(&written, &written),
            price,
        }
    }

    /// Exchanges one `and` or `or` among several. The only one in a list is exchanged by loosening or tightening it.
    fn exchanges(&self, id: NodeId, stakes: &Stakes) -> Vec<Exchange> {
        let (node, place) = (&self.nodes[id], &self.outline.places[id]);
        let is_list = node.form == Form::Joined && (2..=MOST_TRIED).contains(&place.joints.len());
        let Some(gate) = node.gate().filter(|_| is_list) else { return Vec::new() };
        let join = |any, members: &[NodeId]| self.join(any, members.iter().map(|&member| &*self.truths[member]));
        let exchange = |(at, &joint): (usize, &Span)| {
            let (before, after) = gate.members.split_at(at + 1);
            let (kind, old, new, parts) = match gate.any {
                true => {
                    let parts = vec![
                        join(true, &before[..at]),
                        join(false, &gate.members[at..at + 2]),
                        join(true, &after[1..]),
                    ];
                    (ChangeKind::Tightened, "or", "and", parts)
                }
                false => (ChangeKind::Loosened, "and", "or", vec![join(false, before), join(false, after)]),
            };
            let truths = self.join(true, parts.iter());
            let worth = Some(self.worth_of(id, stakes, &truths)).filter(|&worth| worth > EXCHANGE)?;
            let difference = Difference::at(joint, kind, old.into(), new.into(), Move::Several(Vec::new()));
            Some(Exchange { gate: id, difference, truths, worth })
        };
        place.joints.iter().enumerate().filter_map(exchange).collect()
    }

    fn exchanged(&self, Exchange { gate, difference, truths: forced, .. }: Exchange) -> Suspect {
        let (mut truths, edit) = (self.truths.clone(), Edit::new(difference.span, &difference.new));
        self.force(&mut truths, &self.wiring.above(&[gate]), forced);
        self.suspect(vec![difference], vec![edit], (self, &truths), EXCHANGE)
    }

    fn finding(&self, suspect: &Suspect, second: Option<&Suspect>, blame: &[RowSet]) -> Finding {
        let Difference { kind, span, .. } = suspect.differences[0];
        let (code, verdict) = match kind {
            ChangeKind::Constant => (Code::WrongConstant, "this threshold looks wrong"),
            ChangeKind::Comparison | ChangeKind::Values | ChangeKind::Rewritten => {
                (Code::WrongCondition, "this condition looks wrong")
            }
            ChangeKind::DroppedAntecedent => (Code::TooStrict, "this antecedent is too strict"),
            ChangeKind::Loosened | ChangeKind::AddedAlternative => (Code::TooStrict, "this condition is too strict"),
            ChangeKind::Tightened | ChangeKind::AddedAntecedent | ChangeKind::DroppedAlternative => {
                (Code::TooLoose, "this condition is too loose")
            }
            ChangeKind::DroppedRule => (Code::TooLoose, "this rule does more harm than good"),
            ChangeKind::AddedRule => (Code::MissingRule, "a rule is missing"),
            ChangeKind::AddedDefault => (Code::MissingRule, "no rule answers some rows"),
        };
        // No line that is written is to blame for a rule that is not.
        let blamed = if kind == ChangeKind::AddedRule { 0 } else { self.blamed(span, blame) };
        let effect = |Suspect { differences, evidence, edits, .. }: &Suspect| {
            let holds_all = |outer: &&Difference| differences.iter().all(|own| encloses(outer.span, own.span));
            let edits: Vec<_> = match differences.iter().find(holds_all).filter(|_| differences.len() > 1) {
                Some(outer) => vec![format!("changing `{}` to `{}`", outer.old, self.one_line(outer.span, edits))],
                None => differences.iter().map(Difference::suggestion).collect(),
            };
            let Evidence { fixes, breaks, .. } = evidence;
            format!("{} would fix {fixes} and break {breaks}{}", edits.join(" and "), evidence.misanswers_wording())
        };
        let (evidence, errors) = (suspect.evidence, self.errors + self.outline.set_aside);
        let label = match blamed {
            0 => format!("this bears on {} of the {errors} errors", evidence.fixes),
            _ => format!("blamed for {blamed} of the {errors} errors"),
        };
        let mut diagnostic =
            code.at(span, format!("{verdict}: {}", effect(suspect))).with_primary(label).with_help(self.cure(suspect));
        diagnostic.suggestion = suspect.edits.clone();
        if let Some(second) = second {
            diagnostic = diagnostic.with_label(second.differences[0].span, format!("or here: {}", effect(second)));
        }
        Finding { diagnostic, kind, blamed, evidence }
    }

    /// The text to type.
    fn cure(&self, suspect: &Suspect) -> String {
        let first = &suspect.differences[0];
        match first.kind {
            ChangeKind::AddedRule => format!("add `{}`", first.new),
            ChangeKind::DroppedRule => "remove the rule".to_owned(),
            _ => {
                let mut statements: Vec<_> =
                    suspect.differences.iter().map(|it| self.outline.statement_at(it.span)).collect();
                statements.dedup();
                let texts: Vec<_> = statements.into_iter().map(|span| self.one_line(span, &suspect.edits)).collect();
                format!("write `{}`", texts.join("` and `"))
            }
        }
    }

    /// How many errors BackUpAnswer traces to the condition at a span, or to the comparisons that use a constant there.
    fn blamed(&self, span: Span, blame: &[RowSet]) -> usize {
        let (outline, theory) = (self.outline, self.outline.theory);
        let constant = outline.users.iter().find(|(literal, _)| theory.span(theory::Node::Number(**literal)) == span);
        let nodes: Vec<NodeId> = match constant {
            Some((_, users)) => users.clone(),
            None => {
                let around = (0..blame.len()).rev().filter(|&node| encloses(outline.places[node].extent, span));
                Vec::from_iter(around.min_by_key(|&node| outline.places[node].extent.range().len()))
            }
        };
        nodes.iter().fold(RowSet::empty(outline.rows()), |rows, &node| rows.or(&blame[node])).count()
    }
}
