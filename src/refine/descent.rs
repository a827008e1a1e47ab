//! The search: takes the move that saves most until none saves anything, then tries again from nearby drafts.
//!
//! Stakes only estimate what a move saves. Each is checked by evaluating the draft before it is taken.

use std::collections::HashSet;
use std::rc::Rc;

use foldhash::HashMap;

use super::draft::Draft;
use super::moves::{Move, Proposal, best};
use super::node::{Form, Gate, Logic, NodeId};
use super::stakes::Stakes;
use super::vocabulary::{Variable, vocabulary};

/// Savings smaller than this are rounding error.
pub(super) const NEGLIGIBLE: f64 = 1e-6;
/// The most estimates that are checked in one round.
const MOST_CHECKED: usize = 12;
/// The additions that are polished in one round, before they are compared with other moves.
const POLISHED: usize = 2;
/// An addition that falls short by no more than this may still pay once it is polished.
pub(super) const WITHIN_REACH: f64 = 4.0;
const MOST_ROUNDS: usize = 2000;
/// How many changes are undone in turn, to see whether something better grows in their place.
const REGROWN: usize = 6;
const MOST_FAILURES: usize = 2;

/// A search for one kind of move at one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Task {
    Turn,
    Refit,
    Tilt,
    Values,
    Grow,
}

pub(super) struct Search {
    vocabulary: Vec<Variable>,
}

/// What each task's move saved when it was last found. A task is repeated only if that much could win the round.
type Promises = HashMap<(NodeId, Task), f64>;

impl<'a> Draft<'a> {
    pub fn tasks(&self, node: NodeId) -> &'static [Task] {
        match &self.nodes[node].logic {
            _ if self.nodes[node].dropped => &[],
            Logic::Threshold(_) => &[Task::Turn, Task::Refit, Task::Tilt],
            Logic::Test(_) if self.nodes[node].form == Form::Plain => &[Task::Values],
            Logic::Gate(_) if self.nodes[node].is_open() => &[Task::Grow],
            _ => &[],
        }
    }

    fn improved_by(&self, proposal: Option<Proposal>) -> Option<Draft<'a>> {
        let draft = self.after(&proposal.filter(|proposal| proposal.saving > NEGLIGIBLE)?.step);
        (draft.cost() < self.cost() - NEGLIGIBLE).then_some(draft)
    }

    /// The draft with each conjunction of three or more loosened, if it has any.
    fn loosened(&self, slack: usize) -> Option<Draft<'a>> {
        let mut draft = self.clone();
        let mut changed = Vec::new();
        for &id in self.wiring.order.iter().filter(|&&id| matches!(self.nodes[id].form, Form::Joined | Form::Motif)) {
            if let Some(gate) = self.nodes[id].gate().filter(|gate| !gate.any && gate.members.len() >= 3) {
                let slack = slack.min(gate.members.len() - 2);
                draft.node_mut(id).logic = Logic::Gate(Gate { slack, ..gate.clone() });
                changed.push(id);
            }
        }
        draft.refresh(&changed);
        (!changed.is_empty()).then_some(draft)
    }
}

impl Search {
    pub fn new(draft: &Draft) -> Search {
        Search { vocabulary: vocabulary(draft.outline) }
    }

    /// The cheapest draft that can be found from this one.
    pub fn run<'a>(&self, written: &Draft<'a>) -> Draft<'a> {
        // Rules that are too strict in several places at once give no single move a row to correct.
        let loosened = (1..=2).filter_map(|slack| written.loosened(slack));
        let loosened = cheapest(loosened.map(|draft| self.descend(draft, false)));
        let is_loose = |draft: &Draft| draft.nodes.iter().any(|node| node.gate().is_some_and(|gate| gate.slack > 0));
        let starts = [written.clone()].into_iter().chain(loosened.filter(is_loose));
        let found = cheapest(starts.map(|draft| self.descend(draft, true)));
        self.levelled(self.regrown(found.unwrap_or_else(|| written.clone())))
    }

    /// `found`, unless going on from the cheapest of `others` gives a cheaper draft. No other is cheaper than the result.
    pub fn best_of<'a>(&self, found: Draft<'a>, others: impl Iterator<Item = Draft<'a>>) -> Draft<'a> {
        match cheapest(others).map(|other| self.descend(other, true)) {
            Some(other) if other.cost() < found.cost() - NEGLIGIBLE => self.levelled(self.regrown(other)),
            _ => found,
        }
    }

    pub fn perform(&self, draft: &Draft, node: NodeId, task: Task, stakes: &[Option<Rc<Stakes>>]) -> Option<Proposal> {
        crate::interrupt::checkpoint();
        match task {
            Task::Turn => draft.other_comparison(node, stakes[node].as_ref()?),
            Task::Refit => draft.refit(node, stakes),
            Task::Tilt => draft.tilt(node, stakes),
            Task::Values => draft.other_values(node, stakes[node].as_ref()?),
            Task::Grow => draft.grow(node, stakes[node].as_ref()?, &self.vocabulary),
        }
    }

    /// Undoes the oldest changes one at a time, since they were chosen knowing least, and keeps what grows if it is cheaper.
    fn regrown<'a>(&self, mut draft: Draft<'a>) -> Draft<'a> {
        let (mut undone, mut failures) = (HashSet::new(), 0);
        for _ in 0..REGROWN {
            let is_changed = |&node: &NodeId| match draft.outline.is_written(node) {
                true => draft.nodes[node].dropped,
                false => draft.nodes[node].form == Form::Added && draft.can_drop(node),
            };
            let untried = draft.wiring.order.iter().copied().filter(is_changed).filter(|node| !undone.contains(node));
            let Some(node) = untried.min().filter(|_| failures < MOST_FAILURES) else { break };
            undone.insert(node);
            // Edits to what is written get the first chance, since a rule that hides it can outbid any one of them.
            let without = draft.after(&Move::Toggle(node));
            let edited = self.descend(without.clone(), false);
            let regrown = self.descend(if edited.cost() < draft.cost() - NEGLIGIBLE { edited } else { without }, true);
            if regrown.cost() < draft.cost() - NEGLIGIBLE {
                draft = regrown;
            } else {
                failures += 1;
            }
        }
        draft
    }

    /// Takes back each slope on a column that another comparison tests, if moving constants can stand in for it.
    /// One slope mends part of what two wrong constants do, and so outbids either of them alone.
    fn levelled<'a>(&self, mut draft: Draft<'a>) -> Draft<'a> {
        let outline = draft.outline;
        let compared = outline.nodes.iter().filter_map(|node| node.threshold()?.written());
        let compared: HashSet<_> = compared.flat_map(|sides| &sides.inputs).collect();
        let is_tilted = |&node: &NodeId| {
            draft.nodes[node].threshold().and_then(|it| it.tilt).is_some_and(|(_, partner)| compared.contains(&partner))
        };
        for node in (0..outline.nodes.len()).filter(is_tilted).take(REGROWN).collect::<Vec<_>>() {
            let level = self.descend(draft.after(&Move::Restore(outline.places[node].span)), false);
            if level.cost() < draft.cost() - NEGLIGIBLE {
                draft = level;
            }
        }
        draft
    }

    /// The draft with its constants refitted and its needless parts dropped, and nothing added.
    pub fn tuned<'a>(draft: Draft<'a>) -> Draft<'a> {
        Search { vocabulary: Vec::new() }.descend(draft, false)
    }

    fn descend<'a>(&self, mut draft: Draft<'a>, grows: bool) -> Draft<'a> {
        let promises = &mut Promises::default();
        for _ in 0..MOST_ROUNDS {
            match self.step(&draft, promises, grows) {
                Some(better) => draft = better,
                None => break,
            }
        }
        draft
    }

    fn step<'a>(&self, draft: &Draft<'a>, promises: &mut Promises, grows: bool) -> Option<Draft<'a>> {
        let stakes = draft.stakes();
        let mut proposals = Vec::from_iter(draft.other_default());
        let mut tasks = Vec::new();
        for &node in draft.wiring.order.iter() {
            let Some(own) = &stakes[node] else { continue };
            proposals.extend(draft.simple_moves(node, own).into_iter().filter(|proposal| proposal.saving > NEGLIGIBLE));
            let allowed = draft.tasks(node).iter().filter(|&&task| grows || task == Task::Refit);
            tasks.extend(allowed.map(|&task| (*promises.get(&(node, task)).unwrap_or(&f64::INFINITY), node, task)));
        }
        tasks.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut tasks = tasks.into_iter().peekable();
        loop {
            let mut most = proposals.iter().map(|proposal| proposal.saving).fold(0.0, f64::max);
            while let Some((_, node, task)) = tasks.next_if(|task| most <= NEGLIGIBLE || task.0 >= most) {
                let proposal = self.perform(draft, node, task, &stakes);
                let saving = proposal.as_ref().map_or(f64::MIN, |proposal| proposal.saving);
                promises.insert((node, task), saving);
                most = most.max(saving);
                proposals.extend(proposal);
            }
            proposals.sort_by(|one, other| other.saving.total_cmp(&one.saving));
            if let Some(taken) = draft.after_crowd(&proposals) {
                promises.clear();
                return Some(taken);
            }
            let taken = self.check(draft, &std::mem::take(&mut proposals));
            if taken.is_some() || tasks.peek().is_none() {
                return taken;
            }
        }
    }

    /// The best of these moves that truly saves something. They come best first.
    fn check<'a>(&self, draft: &Draft<'a>, proposals: &[Proposal]) -> Option<Draft<'a>> {
        let (additions, edits): (Vec<_>, Vec<_>) = proposals.iter().partition(|it| matches!(it.step, Move::Add { .. }));
        let (cost, mut most, mut taken) = (draft.cost(), NEGLIGIBLE, None);
        for (index, proposal) in edits.iter().take(MOST_CHECKED).chain(&additions).enumerate() {
            let rank = index.checked_sub(edits.len().min(MOST_CHECKED));
            let is_polished = rank.is_some_and(|rank| rank < POLISHED) && proposal.saving > most / 4.0 - WITHIN_REACH;
            if proposal.saving > most || is_polished {
                let trial = self.tried(draft, &proposal.step);
                let saving = cost - trial.cost();
                if saving > most {
                    (most, taken) = (saving, Some(trial));
                }
            }
        }
        taken
    }

    /// The draft after a move, with whatever that added refitted, tilted and pruned.
    pub fn tried<'a>(&self, before: &Draft<'a>, step: &Move) -> Draft<'a> {
        let mut draft = before.after(step);
        let added = before.nodes.len() + 1..draft.nodes.len();
        let mut stakes = if added.is_empty() { Vec::new() } else { draft.stakes_of(added.clone()) };
        for node in added.clone() {
            for &task in draft.tasks(node).iter().rev() {
                let mut proposal = self.perform(&draft, node, task, &stakes);
                while let Some(better) = draft.improved_by(proposal) {
                    draft = better;
                    stakes = draft.stakes_of(added.clone());
                    let drops = added.clone().filter_map(|node| Some(draft.simple_moves(node, stakes[node].as_ref()?)));
                    proposal = best(drops.flatten());
                }
            }
        }
        draft
    }
}

fn cheapest<'a>(drafts: impl Iterator<Item = Draft<'a>>) -> Option<Draft<'a>> {
    drafts.min_by(|one, other| one.cost().total_cmp(&other.cost()))
}
