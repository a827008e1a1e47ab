//! The single edits that might explain the errors of a theory whose truth is crisp, each evaluated in full.

use std::convert::Infallible;
use std::rc::Rc;

use super::findings::Suggestion;
use crate::learn::{self, FOLDS, Learner, Progress};
use crate::model::symbolic::{RowSet, Truths};
use crate::refine::cost::{Aim, Correctness, Hypothesis, NEGLIGIBLE, Objective, SoftLabels};
use crate::refine::graph::{Draft, Move, NodeId, Original, Patch, Syntax};
use crate::refine::moves::{Neighbourhood, Site, default_move, simple_moves};
use crate::refine::options::{Task, broken_tests};
use crate::refine::rewrite::{ChangeKind, EditKey, Revision, revisions, text_edits};
use crate::refine::search::{FoldEdits, HillClimber, WITHIN_REACH};
use crate::table::Examples;
use crate::theory::Theory;
use crate::theory::diagnostic::{Edit, Span};

/// Of each of three kinds, edits, exchanges and additions, the most that are evaluated in full.
const MAX_TRIED: usize = 48;
/// The nats to say that an `and` should be an `or`, or the reverse.
const EXCHANGE: f64 = 3.0;
/// The nats that an edit must save to be worth a message: odds of about 20 to 1 against leaving the rule alone.
const MIN_SAVING: f64 = 3.0;
/// An edit that fixes the same rows as a finding, and saves within this much of it, is mentioned beside it.
const CLOSE_SECOND: f64 = 1.5;
const MAX_FINDINGS: usize = 8;

struct CandidateEdit {
    suggestion: Suggestion,
    /// Where it was proposed, unless it is a default.
    site: Option<NodeId>,
    /// On the rows by which moves are judged.
    fixes: RowSet,
    /// The weight of the rows that it makes wrong.
    breaks: f64,
    price: f64,
    answers: Vec<RowSet>,
}

/// Best first, each with any edit on another line that would do as well. Each fixes rows that those before it do not.
pub(super) fn single_edits(around: &Neighbourhood, task: Task) -> Vec<(Suggestion, Option<Suggestion>)> {
    let (written, source) = (&around.hypothesis, task.theory.source());
    let labels = SoftLabels::new(task.examples, written.objective, None, 1.0);
    let before = labels.totals(&written.draft.answers(&written.draft.truths));
    let aim = Aim::new(task.goal, task.examples, &labels, &before);
    let mut candidates = candidates(around, MIN_SAVING - CLOSE_SECOND, None, task.allows_slopes);
    candidates.retain(|it| aim.prefers(&labels.totals(&it.answers), &before) && is_allowed(&it.suggestion, task));

    let (mut ranked, mut sites, mut explained) = (Vec::new(), Vec::new(), RowSet::empty(task.examples.rows()));
    while ranked.len() < task.options.max_edits.unwrap_or(MAX_FINDINGS) && !candidates.is_empty() {
        let saving = |it: &CandidateEdit| {
            written.saving(written.objective.weights.sum(&it.fixes.without(&explained)) - it.breaks) - it.price
        };
        candidates.sort_by(|one, other| saving(other).total_cmp(&saving(one)));
        let first = candidates.remove(0);
        if saving(&first) < MIN_SAVING {
            break;
        }
        let span = |candidate: &CandidateEdit| candidate.suggestion.revisions[0].span;
        let mut close = candidates.iter().take_while(|other| saving(other) > saving(&first) - CLOSE_SECOND);
        let second = close.find(|other| {
            source.line(span(other)) != source.line(span(&first))
                && 10 * other.fixes.count_shared(&first.fixes) >= 9 * first.fixes.count()
        });
        ranked.push((first.suggestion.clone(), second.map(|second| second.suggestion.clone())));
        sites.extend(first.site);
        explained = explained.or(&first.fixes);
        candidates.retain(|other| span(other) != span(&first));
    }
    if !ranked.is_empty() {
        let folds = learn::stratified_folds(task.examples, FOLDS, &mut learn::random(task.options.seed, 0));
        let learner = AtSites { task, sites: &sites };
        let Ok(keys) = learn::out_of_fold(&learner, task.examples, &folds, task.options.seed, |keys, _| keys);
        let of_folds = FoldEdits(keys);
        ranked.iter_mut().for_each(|(first, _)| first.evidence.folds = of_folds.support(&first.revisions));
    }
    ranked
}

/// Whether `refine` could make it: it is of an allowed kind, keeps every direction, and fails no test.
fn is_allowed(Suggestion { revisions, edits, .. }: &Suggestion, Task { theory, options, .. }: Task) -> bool {
    let is_free = theory.tests().is_empty() && !theory.schema().is_constrained();
    let edited = || Theory::parse(theory.source().name(), Edit::apply(theory.source().text(), edits));
    revisions.iter().all(|it| options.allows_kind(it.kind))
        && (is_free || edited().is_ok_and(|edited| broken_tests(theory, &edited).is_empty()))
}

/// The edits that pay at some nodes, as a learner, to see whether each fold has them too.
struct AtSites<'t> {
    task: Task<'t>,
    sites: &'t [NodeId],
}

impl Learner for AtSites<'_> {
    type Model = Vec<EditKey>;
    type Error = Infallible;

    fn fit(&self, examples: &Examples, _: u64, _: Progress) -> Result<Vec<EditKey>, Infallible> {
        let original = Original::new(self.task.theory, &examples.table);
        let draft = Draft::new(&original, Patch::default());
        let objective = Objective::of(&draft, examples);
        let found = candidates(
            &Neighbourhood::new(Hypothesis::new(draft, &objective)),
            NEGLIGIBLE,
            Some(self.sites),
            self.task.allows_slopes,
        );
        Ok(found.iter().flat_map(|it| &it.suggestion.revisions).map(Revision::key).collect())
    }
}

/// Those that may save `least` nats or more, at these nodes or at all.
fn candidates(around: &Neighbourhood, least: f64, nodes: Option<&[NodeId]>, allows_slopes: bool) -> Vec<CandidateEdit> {
    let (written, draft) = (&around.hypothesis, &around.hypothesis.draft);
    let sites = Vec::from_iter(around.sites().rev().filter(|site| nodes.is_none_or(|nodes| nodes.contains(&site.id))));
    let may_grow = sites.iter().any(|site| !site.node.operands().is_empty() || site.node.gate().is_some());
    let search = if may_grow { HillClimber::new(written) } else { HillClimber::without_vocabulary() };
    let search = if allows_slopes { search } else { search.without_slopes() };
    let before = Correctness::of(written);
    let candidate = |site, revisions, edits, after: &Hypothesis, truths: &[Rc<Truths>], price| {
        let (right, evidence) =
            (after.right_under(truths), Correctness::under(after, truths).evidence(&before, &before));
        let (fixes, breaks) =
            (right.without(&written.right), written.objective.weights.sum(&written.right.without(&right)));
        let (suggestion, answers) = (Suggestion { revisions, edits, evidence }, after.draft.answers(truths));
        CandidateEdit { suggestion, site, fixes, breaks, price, answers }
    };
    let (mut proposals, mut exchanged) = (Vec::from_iter(default_move(written).map(|it| (it, None))), Vec::new());
    for site in sites {
        let searched = search.kinds_at(site.node).filter_map(|kind| kind.propose(site, &search.vocabulary));
        proposals.extend(simple_moves(site).into_iter().chain(searched).map(|it| (it, Some(site.id))));
        exchanged.extend(exchanges(site));
    }
    exchanged.sort_by(|one, other| other.0.total_cmp(&one.0));
    let mut found = Vec::new();
    for (_, gate, span, value) in exchanged.into_iter().take(MAX_TRIED) {
        let (kind, [old, new]) = match draft[gate].is_disjunction() {
            true => (ChangeKind::Tightened, ["or", "and"].map(String::from)),
            false => (ChangeKind::Loosened, ["and", "or"].map(String::from)),
        };
        let (mut truths, edits) = (draft.truths.clone(), vec![Edit::new(span, &new)]);
        draft.force(&mut truths, &Vec::from_iter(draft.topology.upwards(&[gate])), value);
        let revision = Revision::new(kind, span, old, new, Move::Restore(span));
        found.push(candidate(Some(gate), vec![revision], edits, written, &truths, EXCHANGE));
    }
    proposals.retain(|(proposal, _)| proposal.saving > -WITHIN_REACH);
    proposals.sort_by(|one, other| other.0.saving.total_cmp(&one.0.saving));
    let (additions, edits): (Vec<_>, Vec<_>) = proposals.iter().partition(|it| matches!(it.0.step, Move::Add(..)));
    for (proposal, site) in edits.iter().take(MAX_TRIED).chain(additions.iter().take(MAX_TRIED)) {
        let after @ Hypothesis { draft, .. } = &search.tried(written, &proposal.step);
        // Wording an edit takes a pass over the whole theory.
        if written.cost() - after.cost() >= least - NEGLIGIBLE && search.allows(after) {
            let price = after.edit_costs().total();
            found.push(candidate(*site, revisions(draft), text_edits(draft, &[]), after, &draft.truths, price));
        }
    }
    found.retain(|it| !it.suggestion.revisions.is_empty());
    found
}

/// Each `and` of a list that might be an `or`, or the reverse: the saving, the list, the word, and the list's new value.
///
/// The only one in a list is exchanged by loosening or tightening it.
fn exchanges(site @ Site { draft, id, node, .. }: Site) -> Vec<(f64, NodeId, Span, Truths)> {
    let is_list = node.syntax == Syntax::List && (3..=MAX_TRIED + 1).contains(&node.operands().len());
    let Some(gate) = node.gate().filter(|_| is_list && !draft.original.must_stay(id)) else { return Vec::new() };
    let join = |any, members: &[NodeId]| draft.join(any, members.iter().map(|&member| &*draft.truths[member]));
    let exchange = |(at, operator): (usize, Span)| {
        let (before, after) = gate.members.split_at(at + 1);
        let parts = match gate.any {
            true => vec![join(true, &before[..at]), join(false, &gate.members[at..at + 2]), join(true, &after[1..])],
            false => vec![join(false, before), join(false, after)],
        };
        let truths = draft.join(true, parts.iter());
        Some((site.saving(site.gain(&truths)), id, operator, truths)).filter(|exchange| exchange.0 > EXCHANGE)
    };
    draft.original.operators(id).into_iter().enumerate().filter_map(exchange).collect()
}
