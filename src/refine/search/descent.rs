//! Takes the move that saves most until none saves anything, then restarts from nearby drafts.
//!
//! Critical rows only estimate what a move saves. Each is checked by evaluating the draft before it is taken.

use foldhash::{HashMap, HashSet};

use crate::refine::cost::{Hypothesis, NEGLIGIBLE};
use crate::refine::graph::{CountingGate, DraftNode, Logic, Move, NodeId, Syntax};
use crate::refine::moves::{
    AntecedentGroup, MoveKind, Neighbourhood, Proposal, best, default_move, simple_moves, sort_by_saving, vocabulary,
};
use crate::refine::options::{RefineOptions, Task, keeps_directions};

/// The most estimates that are checked in one round.
const MAX_CHECKED: usize = 12;
/// The same where the options may rule out most of them.
const MAX_CHECKED_IF_LIMITED: usize = 200;
/// The additions that are refitted in one round, before they are compared with other moves.
const REFITTED: usize = 2;
/// An addition that falls short by no more than this may still pay once it is refitted.
pub(crate) const WITHIN_REACH: f64 = 4.0;
const MAX_ROUNDS: usize = 2000;
/// How many changes are undone in turn, to see whether the search then finds something better.
const MAX_RESTARTS: usize = 6;
const MAX_FAILURES: usize = 2;
/// With fewer rules to edit than this, the edits are taken one at a time.
const MIN_BATCH: usize = 24;
/// A batch that saves less than this share of its estimates has moves that conflict, or that fix the same rows.
const MIN_SHARE: f64 = 0.75;
/// A move is crisp if it fixes so many times the rows that it breaks.
const CRISP_RATIO: f64 = 2.5;
/// A descent on a crisp truth makes fewer other moves than this, and a third as many while it is far from the truth.
const PATIENCE: usize = 6;
/// Rules are far from a crisp truth while they make over this share of the commonest answer's errors.
const MAX_ERRORS: f64 = 0.45;

/// What each kind of move last saved at each node. Lazy greedy search looks again only if that could win the round.
type LastSavings = HashMap<(NodeId, MoveKind), f64>;

/// The moves that one descent may take.
#[derive(Clone, Copy, PartialEq)]
enum Allowed {
    All,
    SimpleAndRefit,
}

pub(crate) struct HillClimber {
    pub vocabulary: Vec<AntecedentGroup>,
    options: RefineOptions,
    allows_slopes: bool,
}

impl HillClimber {
    pub fn new(written: &Hypothesis) -> HillClimber {
        HillClimber { vocabulary: vocabulary(written), ..HillClimber::without_vocabulary() }
    }

    /// One that adds no antecedent.
    pub fn without_vocabulary() -> HillClimber {
        HillClimber { vocabulary: Vec::new(), options: RefineOptions::default(), allows_slopes: true }
    }

    /// One that makes only the edits that a task allows.
    pub fn within(self, task: Task) -> HillClimber {
        HillClimber { options: task.options.clone(), allows_slopes: task.allows_slopes, ..self }
    }

    /// One that leans no threshold on a second column.
    pub fn without_slopes(self) -> HillClimber {
        HillClimber { allows_slopes: false, ..self }
    }

    pub fn kinds_at(&self, node: &DraftNode) -> impl DoubleEndedIterator<Item = MoveKind> + use<> {
        let allows_slopes = self.allows_slopes;
        MoveKind::at(node).iter().copied().filter(move |&kind| allows_slopes || kind != MoveKind::Slope)
    }

    /// A hypothesis with its constants refitted and its needless parts dropped, and nothing added.
    pub fn tuned(start: Hypothesis) -> Hypothesis {
        HillClimber::without_vocabulary().descend(start, Allowed::SimpleAndRefit)
    }

    /// The cheapest hypothesis that can be found from what was written. None of `others` is cheaper than the result.
    pub fn run<'a>(&self, written: &Hypothesis<'a>, others: impl Iterator<Item = Hypothesis<'a>>) -> Hypothesis<'a> {
        self.improved(self.finished(written, self.descend(written.clone(), Allowed::All)), others)
    }

    /// The same, unless its first descent shows that the truth is not crisp. Says whether it may be.
    pub fn run_unless_noisy<'a>(&self, written: &Hypothesis<'a>) -> (Hypothesis<'a>, bool) {
        let (mut patience, weights) = (PATIENCE, &written.objective.weights);
        let first = self.descend_while(written.clone(), Allowed::All, &mut |before, after| {
            let [fixes, breaks] = [after.right.without(&before.right), before.right.without(&after.right)];
            if weights.sum(&fixes) < CRISP_RATIO * weights.sum(&breaks) {
                patience = patience.saturating_sub(if is_far(after) { 3 } else { 1 });
            }
            patience > 0
        });
        // A motif may find its rows only once it is loosened, which comes later.
        let has_motif = written.draft.nodes.iter().any(|node| node.syntax == Syntax::Motif)
            || !written.draft.original.motifs.is_empty();
        if !has_motif && (patience == 0 || is_far(&first)) {
            return (first, false);
        }
        let found = self.finished(written, first);
        let may_be_crisp = !is_far(&found);
        (found, may_be_crisp)
    }

    /// The end of the `first` descent, or anything cheaper that other starts lead to.
    fn finished<'a>(&self, written: &Hypothesis<'a>, first: Hypothesis<'a>) -> Hypothesis<'a> {
        // Rules that are too strict in several antecedents at once give no single move a row to fix.
        let loosened = (1..=2).filter_map(|slack| loosened(written, slack)).map(HillClimber::tuned);
        let is_loose = |it: &Hypothesis| it.draft.nodes.iter().any(|node| node.gate().is_some_and(|it| it.slack > 0));
        let loosened = cheapest(loosened).filter(|it| is_loose(it) && self.allows(it));
        let second = loosened.map(|start| self.descend(start, Allowed::All)).filter(|it| it.cost() < first.cost());
        self.without_needless_slopes(self.restarted(second.unwrap_or(first)))
    }

    /// What was found, or anything cheaper that the cheapest of `others` leads to.
    pub fn improved<'a>(&self, found: Hypothesis<'a>, others: impl Iterator<Item = Hypothesis<'a>>) -> Hypothesis<'a> {
        match cheapest(others).map(|other| self.descend(other, Allowed::All)) {
            Some(other) if other.beats(&found) => self.without_needless_slopes(self.restarted(other)),
            _ => found,
        }
    }

    /// Whether the author allows these edits, each constant that they set lies among the rows, and they empty no branch.
    pub fn allows(&self, edited @ Hypothesis { draft, .. }: &Hypothesis) -> bool {
        let divides = |&id: &NodeId| !draft.truths[id].holds.is_empty() && !draft.truths[id].fails.is_empty();
        let is_added_comparison = |&&id: &&NodeId| draft[id].threshold().is_some();
        draft.constants.keys().all(|constant| draft.original.users[constant].iter().any(divides))
            && draft.topology.added.iter().filter(is_added_comparison).all(divides)
            && draft.keeps_branches()
            && self.options.allows(draft)
            && keeps_directions(edited)
    }

    /// Takes back each slope on a column that another comparison tests, if moving constants can stand in for it.
    /// One slope fixes part of what two wrong constants break, and so beats either of them alone.
    fn without_needless_slopes<'a>(&self, found: Hypothesis<'a>) -> Hypothesis<'a> {
        let original = found.draft.original;
        let compared = original.nodes.iter().filter_map(|node| node.threshold()?.written());
        let compared: HashSet<_> = compared.flat_map(|sides| &sides.inputs).collect();
        let sloped = |id: NodeId| compared.contains(&found.draft[id].threshold()?.slope?.1).then_some(id);
        let nodes = Vec::from_iter((0..original.nodes.len()).filter_map(sloped).take(MAX_RESTARTS));
        nodes.into_iter().fold(found, |found, node| {
            let level = self.descend(found.after(&Move::Restore(original.span(node))), Allowed::SimpleAndRefit);
            if level.beats(&found) { level } else { found }
        })
    }

    /// Undoes the oldest changes one at a time, since they were chosen knowing least, and searches again from there.
    fn restarted<'a>(&self, mut found: Hypothesis<'a>) -> Hypothesis<'a> {
        let (mut undone, mut failures) = (HashSet::default(), 0);
        for _ in 0..MAX_RESTARTS {
            let draft = &found.draft;
            // A count cannot lose a member, so one that has gained some may be worth dropping whole.
            let has_grown = |id| draft.members.keys().any(|count| draft.original.counts[count].contains(&id));
            let is_change = |id: NodeId| {
                draft[id].dropped || (draft[id].syntax == Syntax::Added || has_grown(id)) && draft.can_drop(id)
            };
            let untried = draft.topology.order.iter().copied().filter(|id| is_change(*id) && !undone.contains(id));
            let Some(node) = untried.min().filter(|_| failures < MAX_FAILURES) else { break };
            undone.insert(node);
            // Edits to what is written get the first chance, since a rule that hides it can beat any one of them.
            let without = found.after(&Move::Toggle(node));
            let edited = self.descend(without.clone(), Allowed::SimpleAndRefit);
            match self.descend(if edited.beats(&found) { edited } else { without }, Allowed::All) {
                other if other.beats(&found) && self.allows(&other) => found = other,
                _ => failures += 1,
            }
        }
        found
    }

    fn descend<'a>(&self, start: Hypothesis<'a>, allowed: Allowed) -> Hypothesis<'a> {
        self.descend_while(start, allowed, &mut |_, _| true)
    }

    /// `goes_on` is given the hypotheses before and after each move.
    fn descend_while<'a>(
        &self,
        mut current: Hypothesis<'a>,
        allowed: Allowed,
        goes_on: &mut dyn FnMut(&Hypothesis, &Hypothesis) -> bool,
    ) -> Hypothesis<'a> {
        let last_savings = &mut LastSavings::default();
        for _ in 0..MAX_ROUNDS {
            let around = Neighbourhood::new(current);
            let Some(better) = self.step(&around, last_savings, allowed) else { return around.hypothesis };
            current = better;
            if !goes_on(&around.hypothesis, &current) {
                break;
            }
        }
        current
    }

    fn step<'a>(&self, around: &Neighbourhood<'a>, last: &mut LastSavings, allowed: Allowed) -> Option<Hypothesis<'a>> {
        let (mut proposals, mut queue) = (Vec::from_iter(default_move(&around.hypothesis)), Vec::new());
        for site in around.sites() {
            proposals.extend(simple_moves(site).into_iter().filter(|proposal| proposal.saving > NEGLIGIBLE));
            let kinds = self.kinds_at(site.node).filter(|&it| allowed == Allowed::All || it == MoveKind::Refit);
            queue.extend(kinds.map(|kind| (*last.get(&(site.id, kind)).unwrap_or(&f64::INFINITY), site.id, kind)));
        }
        queue.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut queue = queue.into_iter().peekable();
        loop {
            let mut most = proposals.iter().map(|proposal| proposal.saving).fold(0.0, f64::max);
            while let Some((_, node, kind)) = queue.next_if(|next| most <= NEGLIGIBLE || next.0 >= most) {
                let proposal = kind.propose(around.site(node)?, &self.vocabulary);
                let saving = proposal.as_ref().map_or(f64::MIN, |proposal| proposal.saving);
                last.insert((node, kind), saving);
                most = most.max(saving);
                proposals.extend(proposal);
            }
            sort_by_saving(&mut proposals);
            if let Some(taken) = batched(&around.hypothesis, &proposals).filter(|it| self.allows(it)) {
                last.clear();
                return Some(taken);
            }
            let taken = self.check(&around.hypothesis, &std::mem::take(&mut proposals));
            if taken.is_some() || queue.peek().is_none() {
                return taken;
            }
        }
    }

    /// The best of these moves that truly saves something. They come best first.
    fn check<'a>(&self, current: &Hypothesis<'a>, proposals: &[Proposal]) -> Option<Hypothesis<'a>> {
        let (additions, edits): (Vec<_>, Vec<_>) = proposals.iter().partition(|it| matches!(it.step, Move::Add(..)));
        let (cost, mut most, mut taken) = (current.cost(), NEGLIGIBLE, None);
        let additions = additions.into_iter().enumerate().map(|(rank, addition)| (addition, rank < REFITTED));
        let checked = if self.options.limits_edits() { MAX_CHECKED_IF_LIMITED } else { MAX_CHECKED };
        for (proposal, may_fall_short) in edits.into_iter().take(checked).map(|it| (it, false)).chain(additions) {
            if proposal.saving > most || may_fall_short && proposal.saving > most / 4.0 - WITHIN_REACH {
                let trial = self.tried(current, &proposal.step);
                let saving = cost - trial.cost();
                if saving > most && self.allows(&trial) {
                    (most, taken) = (saving, Some(trial));
                }
            }
        }
        taken
    }

    /// The hypothesis after a move, with whatever antecedents that added refitted and pruned.
    pub fn tried<'a>(&self, before: &Hypothesis<'a>, step: &Move) -> Hypothesis<'a> {
        let after = before.after(step);
        let added = before.draft.nodes.len() + 1..after.draft.nodes.len();
        if added.is_empty() {
            return after;
        }
        let mut around = Neighbourhood::of_nodes(added.clone(), after);
        for node in added.clone() {
            for kind in self.kinds_at(&around.hypothesis.draft[node]).rev() {
                let mut proposal = around.site(node).and_then(|site| kind.propose(site, &self.vocabulary));
                while let Some(Proposal { step, .. }) = proposal.filter(|proposal| proposal.saving > NEGLIGIBLE)
                    && let better = around.hypothesis.after(&step)
                    && better.beats(&around.hypothesis)
                    && self.options.allows(&better.draft)
                {
                    around = Neighbourhood::of_nodes(added.clone(), better);
                    proposal = best(added.clone().filter_map(|node| around.site(node)).flat_map(simple_moves));
                }
            }
        }
        around.hypothesis
    }
}

/// Whether rules make too many errors to be near a crisp truth.
pub(super) fn is_far(rules: &Hypothesis) -> bool {
    rules.errors > MAX_ERRORS * rules.objective.baseline_errors()
}

fn cheapest<'a>(hypotheses: impl Iterator<Item = Hypothesis<'a>>) -> Option<Hypothesis<'a>> {
    hypotheses.min_by(|one, other| one.cost().total_cmp(&other.cost()))
}

/// Each conjunction of three or more loosened, if there are any.
fn loosened<'a>(written: &Hypothesis<'a>, slack: usize) -> Option<Hypothesis<'a>> {
    let steps = Vec::from_iter(written.draft.topology.order.iter().filter_map(|&id| {
        let node = Some(&written.draft[id]).filter(|node| {
            matches!(node.syntax, Syntax::List | Syntax::Motif) && !written.draft.original.must_stay(id)
        })?;
        let gate = node.gate().filter(|gate| !gate.any && gate.members.len() >= 3)?;
        let slack = slack.min(gate.members.len() - 2);
        Some(Move::replace(id, node.with_logic(Logic::Gate(CountingGate { slack, ..gate.clone() }))))
    }));
    (!steps.is_empty()).then(|| written.after(&Move::Several(steps)))
}

/// The best edit to each of many rules as one batched move, if their savings add up. The proposals come best first.
///
/// A round for each would take time quadratic in the rules of a large theory.
fn batched<'a>(current: &Hypothesis<'a>, proposals: &[Proposal]) -> Option<Hypothesis<'a>> {
    let (draft, mut rules) = (&current.draft, HashSet::default());
    let is_first_for_rule = |proposal: &&Proposal| {
        let (Move::Toggle(node) | Move::Replace(node, ..)) = proposal.step else { return false };
        rules.insert(draft.ancestors(node).take_while(|&outer| !matches!(draft[outer].syntax, Syntax::Rules(_))).last())
    };
    let batch = Vec::from_iter(proposals.iter().take_while(|it| it.saving > NEGLIGIBLE).filter(is_first_for_rule));
    let sizes = std::iter::successors(Some(batch.len()), |size| Some(size / 2));
    sizes.take_while(|&size| size >= MIN_BATCH).find_map(|size| {
        let (mut draft, mut changed, mut estimate) = (draft.clone(), Vec::new(), 0.0);
        for Proposal { saving, step } in &batch[..size] {
            // Each of a predicate's rules may go, but not all.
            if !matches!(*step, Move::Toggle(node) if !draft[node].dropped && !draft.can_drop(node)) {
                changed.extend(step.apply(&mut draft));
                estimate += saving;
            }
        }
        draft.refresh(&changed);
        // It must also beat the best single move: one general rule may do the work of all these edits.
        let least = proposals[0].saving.max(MIN_SHARE * estimate);
        Some(Hypothesis::new(draft, current.objective)).filter(|after| current.cost() - after.cost() > least)
    })
}
