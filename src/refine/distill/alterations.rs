//! The edits to what is written: a cut-off is moved, or an antecedent or a rule is dropped. No formula changes.

use foldhash::HashMap;

use super::cuts::{Spacing, round_cuts};
use super::motifs::with_motif_edits;
use super::variables::digits_price;
use crate::model::symbolic::Truths;
use crate::refine::cost::{Hypothesis, number_as_round};
use crate::refine::graph::{Bindings, Constants, CountingGate, CutOff, Draft, InputTest, Logic, Move, NodeId, Syntax};
use crate::refine::moves::{Neighbourhood, Site};
use crate::refine::rewrite::ChangeKind;
use crate::theory::schema::{Code, round_dates};
use crate::theory::{Head, NumberId};

/// Of a large theory, only so many nodes are edited: those that decide the most errors.
const MAX_SITES: usize = 200;
/// A name would no longer fit if the odds that its condition holds changed by more than this factor.
const MAX_ODDS_RATIO: f64 = 4.0;
/// The price of dropping part of what a name stands for, where other edits cost 1.
const REDEFINING: f64 = 2.0;

/// The edits that one written node may take, of which at most one is made.
pub(super) struct Alterations {
    pub node: NodeId,
    pub kind: ChangeKind,
    pub options: Vec<Alteration>,
    pub undo: Move,
}

pub(super) struct Alteration {
    pub step: Move,
    pub price: f64,
    /// The node's new value, if that is all that changes and no other edit bears on it.
    pub truths: Option<Truths>,
}

/// What may be done to a theory as it was written.
pub(super) struct Sites {
    pub alterations: Vec<Alterations>,
    /// The gates that may gain a conjunction: the output's rules and exceptions, and the body of each.
    pub gates: Vec<NodeId>,
}

impl Sites {
    pub fn of(written: &Hypothesis, spacing: Spacing) -> Sites {
        let (draft, theory) = (&written.draft, written.draft.original.theory);
        let heads = HashMap::from_iter(theory.rules().map(|(_, rule)| (rule.span.start, rule.head)));
        let head = |id: NodeId| heads.get(&theory.statement_at(draft.original.span(id)).start).copied();
        let is_output = |id: NodeId| matches!(draft[id].syntax, Syntax::Rules(head) if theory.is_output(head));
        let mut gates = Vec::from_iter(draft.topology.order.iter().copied().filter(|&id| is_output(id)));
        let (mut alterations, cut_offs) = (Vec::new(), written_cut_offs(draft));
        for id in sites(written) {
            // What is written in a `let` is part of a formula.
            let Some(head) = head(id) else { continue };
            let named = Named { draft, id, is_inner: !theory.is_output(head), cut_offs: &cut_offs };
            alterations.extend(named.dropping(head).or_else(|| named.loosening()));
            alterations.extend(with_motif_edits(
                draft,
                id,
                named.moving_a_number(spacing).or_else(|| named.other_values()),
            ));
            gates.extend(
                draft[id].parent.filter(|&it| is_output(it) && draft[id].syntax == Syntax::Wrapper).map(|_| id),
            );
        }
        alterations.retain(|it| !it.options.is_empty());
        Sites { alterations, gates }
    }
}

fn sites(written: &Hypothesis) -> Vec<NodeId> {
    if written.draft.topology.order.len() <= MAX_SITES {
        return written.draft.topology.order.clone();
    }
    let around = Neighbourhood::new(written.clone());
    let errors =
        |site: Site| [true, false].map(|it| site.gain(&site.draft.uniform(it))).into_iter().fold(f64::MIN, f64::max);
    let is_editable = |site: &Site| {
        site.node.inequality().is_some() || site.draft.can_drop(site.id) || site.node.syntax == Syntax::Plain
    };
    let mut sites = Vec::from_iter(around.sites().filter(is_editable).map(|site| (errors(site), site.id)));
    sites.sort_by(|one, other| other.0.total_cmp(&one.0));
    sites.into_iter().take(MAX_SITES).map(|site| site.1).collect()
}

/// The cut-offs on each subject, by its text. A category's is the number of values below it.
type CutOffs = HashMap<String, Vec<f64>>;

fn written_cut_offs(draft: &Draft) -> CutOffs {
    let mut cut_offs = CutOffs::default();
    for (subject, value) in (0..draft.nodes.len()).filter_map(|id| subject_and_cut_off(draft, id)) {
        cut_offs.entry(subject).or_default().push(value);
    }
    cut_offs
}

fn subject_and_cut_off(draft: &Draft, id: NodeId) -> Option<(String, f64)> {
    let theory = draft.original.theory;
    if let Logic::Test(test @ InputTest::Values { input, .. }) = &draft[id].logic {
        return Some((theory.input_name(*input), test.cut_off(theory.schema())?.1.into()));
    }
    let sides = draft[id].inequality()?.written()?;
    let CutOff { constant, subject } = CutOff::of(theory, sides.left, sides.right)?;
    // In `stalk > 0.15 * blade`, the subject is all the text but the constant.
    let rest = || Vec::from_iter(sides.inputs.iter().map(|&input| theory.input_name(input))).join(" ") + " ";
    Some((subject.map_or_else(rest, |it| theory.source().excerpt(theory.span(it))), draft.constant(constant)))
}

/// A written node, and whether it is part of what an inner predicate means.
struct Named<'d> {
    draft: &'d Draft<'d>,
    id: NodeId,
    is_inner: bool,
    cut_offs: &'d CutOffs,
}

impl Named<'_> {
    fn dropping(&self, head: Head) -> Option<Alterations> {
        let Named { draft, id, is_inner, .. } = *self;
        let parent = &draft[draft[id].parent.filter(|_| draft.can_drop(id))?];
        let kind = match parent.syntax {
            Syntax::Rules(_) => ChangeKind::DroppedRule,
            _ if parent.is_disjunction() => ChangeKind::DroppedAlternative,
            _ => ChangeKind::DroppedAntecedent,
        };
        // A name that holds less often is still true where it holds. One that holds more often may not be.
        let widens = parent.is_disjunction() == matches!(head, Head::Exception(_)) && parent.syntax != Syntax::Motif;
        let price = match (is_inner, widens) {
            (false, _) => 1.0,
            (true, false) => REDEFINING,
            (true, true) => 2.0 * REDEFINING,
        };
        let truths = (parent.syntax != Syntax::Motif).then(|| draft.uniform(!parent.is_disjunction()));
        let options = vec![Alteration { step: Move::Toggle(id), price, truths }];
        Some(Alterations { node: id, kind, options, undo: Move::Toggle(id) })
    }

    /// A motif's cut-off is the number of its letters that must match.
    fn loosening(&self) -> Option<Alterations> {
        let node = Some(&self.draft[self.id]).filter(|node| node.syntax == Syntax::Motif)?;
        let gate = node.gate()?;
        let options = (1..=gate.members.len() / 2).map(|slack| {
            let loosened = node.with_logic(Logic::Gate(CountingGate { slack, ..gate.clone() }));
            Alteration { step: Move::replace(self.id, loosened), price: 1.0, truths: None }
        });
        Some(self.replacing(ChangeKind::Loosened, options.collect()))
    }

    fn replacing(&self, kind: ChangeKind, options: Vec<Alteration>) -> Alterations {
        Alterations { node: self.id, kind, options, undo: Move::replace(self.id, self.draft[self.id].clone()) }
    }

    /// The copies of a cut-off move with the first, so that bands still meet.
    fn moving_a_number(&self, spacing: Spacing) -> Option<Alterations> {
        let Named { draft, id, .. } = *self;
        let (original, threshold, constant) =
            (draft.original, draft[id].inequality()?, draft.original.cut_off(id)?.constant);
        let copies =
            original.copies().cut_offs.iter().find(|set| set.contains(&constant)).cloned().unwrap_or(vec![constant]);
        let users = Vec::from_iter(copies.iter().flat_map(|copy| &original.users[copy]).copied());
        let is_its_cut_off = |&user: &NodeId| original.cut_off(user).is_some_and(|it| copies.contains(&it.constant));
        if users[0] != id || !users.iter().all(is_its_cut_off) {
            return None;
        }
        let (written, with) = (draft.constant(constant), |value: f64| Constants::from([(constant, value)]));
        let margins = |value| threshold.margins(Bindings { constants: &with(value), ..draft.bindings(None) });
        let (at_zero, at_one) = (margins(0.0), margins(1.0));
        let turning_points = Vec::from_iter(at_zero.iter().zip(&at_one).map(|(zero, one)| zero / (zero - one)));
        let holds_above = at_zero.iter().zip(&at_one).any(|(zero, one)| one < zero);
        let to = |value: f64| Move::Constants(copies.iter().map(|&copy: &NumberId| (copy, value)).collect());
        let mut cuts = round_cuts(&turning_points, holds_above == threshold.comparison.holds(0, 0), spacing);
        let is_date = original.theory.is_date(constant);
        if is_date {
            cuts = cuts.into_iter().flat_map(|cut| round_dates(cut).map(|nearest| nearest[0])).collect();
            cuts.sort_unstable_by(f64::total_cmp);
            cuts.dedup();
        }
        let options = cuts.into_iter().filter_map(|value| {
            let truths = threshold.truths(Bindings { constants: &with(value), ..draft.bindings(None) });
            let is_alone = users.len() == 1 && threshold.counted().is_empty();
            (self.may_move(value) && self.keeps_its_meaning(&truths)).then(|| Alteration {
                step: to(value),
                price: 1.0 + digits_price(if is_date { number_as_round(value) } else { value }),
                truths: is_alone.then_some(truths),
            })
        });
        Some(Alterations { node: id, kind: ChangeKind::Constant, options: options.collect(), undo: to(written) })
    }

    /// Another cut-off on an ordered category, or one value fewer in a list.
    fn other_values(&self) -> Option<Alterations> {
        let (draft, node) = (self.draft, Some(&self.draft[self.id]).filter(|node| node.syntax == Syntax::Plain)?);
        let Logic::Test(test @ InputTest::Values { input, values }) = &node.logic else { return None };
        let input = *input;
        let total = draft.original.kind(input).category()?.values.len() as Code;
        let (kind, lists): (_, Vec<Vec<Code>>) = match test.cut_off(draft.original.theory.schema()) {
            Some((is_upper, _)) => {
                let cuts = (1..total).step_by(usize::from(total).div_ceil(64)).filter(|&cut| self.may_move(cut.into()));
                (ChangeKind::Constant, cuts.map(|cut| if is_upper { cut..total } else { 0..cut }.collect()).collect())
            }
            // A band of an ordered category with a hole in it would make no sense.
            None if draft.original.kind(input).category()?.ordered || !(2..=16).contains(&values.len()) => return None,
            None => {
                (ChangeKind::Values, (0..values.len()).map(|at| [&values[..at], &values[at + 1..]].concat()).collect())
            }
        };
        let price = if kind == ChangeKind::Values && self.is_inner { REDEFINING } else { 1.0 };
        let options = lists.into_iter().filter_map(|values| {
            let edited = node.with_logic(Logic::Test(InputTest::Values { input, values }));
            let truths = Some(draft.value_of(&edited)).filter(|truths| self.keeps_its_meaning(truths))?;
            Some(Alteration { step: Move::replace(self.id, edited), price, truths: Some(truths) })
        });
        Some(self.replacing(kind, options.collect()))
    }

    /// The cut-offs on one subject keep their order, so that `very_high` stays above `high`.
    fn may_move(&self, new: f64) -> bool {
        let Some((subject, old)) = subject_and_cut_off(self.draft, self.id) else { return true };
        let is_passed = |&other: &f64| other != old && (old.min(new)..=old.max(new)).contains(&other);
        new != old && !self.cut_offs[&subject].iter().any(is_passed)
    }

    fn keeps_its_meaning(&self, new: &Truths) -> bool {
        let log_odds =
            |truths: &Truths| ((truths.holds.count() as f64 + 1.0) / (truths.fails.count() as f64 + 1.0)).ln();
        let old = &*self.draft.truths[self.id];
        let is_near = !self.is_inner || (log_odds(new) - log_odds(old)).abs() <= MAX_ODDS_RATIO.ln();
        is_near && new != old && !new.holds.is_empty() && !new.fails.is_empty()
    }
}
