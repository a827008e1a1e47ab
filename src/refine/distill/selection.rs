//! Chooses the edits: greedily, while the gain that the model expects passes their price and the labels bear them out.
//!
//! No single edit trades a poor rule for a better one, so a search that had to keep within a goal's bounds would go
//! nowhere. It therefore runs freely under class weights near the bounds' Lagrange multipliers. Each result is brought
//! within the bounds at the least loss, and then uses up any slack.

use std::cell::RefCell;

use super::alterations::Sites;
use super::candidates::{Candidate, Edit, Moves, State};
use super::cuts::Spacing;
use super::variables::variables;
use crate::learn::random;
use crate::model::Expert;
use crate::refine::cost::{Aim, Correctness, Hypothesis, NO_ROWS, SoftLabels, Totals, worth};
use crate::refine::graph::{Draft, Move, Original, Patch};
use crate::refine::options::{Task, broken_tests, keeps_directions};
use crate::refine::queries::with_mixed_rows;
use crate::refine::rewrite::{WithheldChange, revisions, to_theory};

/// An edit of price 1 must be expected to make so many more rows right, and so many more for each row of the table.
const LEAST_GAIN: (f64, f64) = (0.2, 0.0007);
/// Under a bound, edits trade rows for one another and so overfit more. Each must then gain so many times as much.
const BOUNDED_PRICE: f64 = 2.0;
/// A smaller table is filled up with mixed rows, so that no edit is fitted to the gaps between its own.
const MIN_QUERIES: usize = 1000;
/// Many labels show what the model has smoothed over. Their share of a row's probabilities rises towards the first
/// number, and is half of it in a table with the second's rows.
const LABEL_SHARE: (f64, f64) = (0.5, 1000.0);
/// A step towards the bounds must go this much of the way.
const MIN_PROGRESS: f64 = 0.1;
/// The factors by which the multipliers are tightened for each free search.
const FACTORS: [f64; 3] = [1.0, 0.6, 1.6];
/// The same for finding new rules that bring a result within the bounds. Each is tried only if those before it fail.
const REPAIRS: [&[f64]; 3] = [&[1.0, 2.0], &[4.0, 12.0], &[50.0, 1e4]];
const MAX_STEPS: usize = 60;
/// The most candidates that are made and checked for one step.
const MAX_CHECKED: usize = 24;

/// What the search found. It holds no rows.
pub(crate) struct Distilled {
    pub patch: Patch,
    /// What it finds where the goal has no bounds.
    pub unbounded: Patch,
    /// The classes' weights by which its edits can be ranked.
    pub weights: Vec<f64>,
    pub withheld: Vec<WithheldChange>,
}

/// Without a `teacher`, the labels judge.
pub(crate) fn distill(written: &Hypothesis, task: Task, teacher: Option<&Expert>) -> Distilled {
    let (examples, rows) = (task.examples, task.examples.rows());
    let copies = if teacher.is_some() { MIN_QUERIES.div_ceil(rows.max(1)) } else { 1 };
    let table = with_mixed_rows(&examples.table, copies * rows, &mut random(task.options.seed, 0));
    let original = Original::new(task.theory, &table);
    let objective = written.objective.repeated(rows, copies);
    let queried = &Hypothesis::new(Draft::new(&original, Patch::default()), &objective);

    let label_share = LABEL_SHARE.0 * rows as f64 / (rows as f64 + LABEL_SHARE.1);
    let labels = &SoftLabels::new(examples, &objective, teacher.map(|it| it.probabilities(&table)), label_share);
    let start = State::written(&queried.draft, labels);
    let aim = &Aim::new(task.goal, examples, labels, &start.totals);
    let unit = LEAST_GAIN.0 + LEAST_GAIN.1 * rows as f64;
    let spacing = if task.goal.has_bounds() { Spacing::Fine } else { Spacing::Coarse };
    let (sites, variables) = (Sites::of(queried, spacing), variables(written, &queried.draft, labels));
    let moves = Moves { sites, variables, labels, options: task.options, unit };
    let mut selector = Selector { queried, moves, aim, budget: f64::INFINITY, refused: RefCell::default() };

    let unbounded = if aim.has_rate() { start.clone() } else { selector.free(start.clone(), &aim.costs) };
    selector.budget = aim.budget;
    if aim.has_bounds() {
        selector.moves.unit *= BOUNDED_PRICE;
    }
    let is_within_bounds = selector.shortfall(&unbounded.totals) == 0.0 && unbounded.price() <= selector.budget;
    let (found, weights) = match is_within_bounds && !aim.has_rate() {
        true => (unbounded.clone(), aim.costs.clone()),
        false => {
            let weights = aim.multipliers(labels);
            let found = selector.bounded(start.clone(), &weights);
            // The written rules keep their own recall, with no need of a margin.
            let profit = |it: &State| selector.profit(&it.totals, it.price(), &aim.costs);
            let is_needless = selector.shortfall(&found.totals) > 0.0 || profit(&found) <= profit(&start);
            (if task.goal.is_empty() && is_needless { start.clone() } else { found }, weights)
        }
    };
    let withheld = selector.withheld(written, &found);
    Distilled { patch: found.draft.to_patch(), unbounded: unbounded.draft.to_patch(), weights, withheld }
}

struct Selector<'s, 'a> {
    /// The written theory, on the labelled rows and the mixed ones.
    queried: &'s Hypothesis<'a>,
    moves: Moves<'s>,
    aim: &'s Aim,
    /// The most that all the edits' prices may come to.
    budget: f64,
    /// The best edit at each place that was passed over for failing a test, alone in the theory, and those tests.
    refused: RefCell<Vec<(Hypothesis<'a>, Vec<String>)>>,
}

/// How good a step is that leads to these totals, with edits of this price in all. None is taken that has no rank.
type Rank<'r> = &'r dyn Fn(&Totals, f64) -> Option<f64>;
/// Whether the labels bear out one edit of a state.
type Check<'r> = &'r dyn Fn(&State, &Edit) -> bool;

impl<'a> Selector<'_, 'a> {
    fn shortfall(&self, totals: &Totals) -> f64 {
        let rows = self.aim.shortfall(totals);
        rows.expected + rows.observed
    }

    fn profit(&self, totals: &Totals, price: f64, weights: &[f64]) -> f64 {
        worth(totals, weights).expected - self.moves.unit * price
    }

    /// The descent with no bounds. Each edit must gain by the labels too, both beside the others and alone.
    fn free(&self, mut state: State<'a>, weights: &[f64]) -> State<'a> {
        let (labels, written) = (self.moves.labels, worth(&state.totals, weights).observed);
        let check = |state: &State, edit: &Edit| {
            let without = state.after(&edit.undo, labels);
            let others = state.edits.iter().filter(|other| other.node != edit.node).map(|other| other.undo.clone());
            let alone = || worth(&state.after(&Move::Several(others.collect()), labels).totals, weights).observed;
            let gain = worth(&state.totals, weights).observed - worth(&without.totals, weights).observed;
            gain > NO_ROWS && alone() > written + NO_ROWS
        };
        for _ in 0..MAX_STEPS {
            let now = self.profit(&state.totals, state.price(), weights);
            let rank =
                |totals: &Totals, price| Some(self.profit(totals, price, weights) - now).filter(|&it| it > NO_ROWS);
            let mut candidates = self.moves.adjustments(&state);
            candidates.extend(self.moves.additions(&state, weights, false));
            let Some(better) = self.step(&state, &candidates, &rank, &check) else { break };
            state = better;
        }
        state
    }

    /// The most profitable within the bounds, or else the nearest to them.
    fn bounded(&self, written: State<'a>, multipliers: &[f64]) -> State<'a> {
        let mut starts = vec![written.clone()];
        for factor in FACTORS {
            let found = self.free(written.clone(), &self.aim.tightened(multipliers, factor));
            starts.extend(starts.iter().all(|other| other.answers != found.answers).then_some(found));
        }
        let found = starts.into_iter().map(|start| self.eased(self.repaired(start, multipliers), multipliers));
        let found = found.filter(|it| self.aim.prefers(&it.totals, &written.totals));
        let loss = |it: &State| {
            let shortfall = self.aim.shortfall(&it.totals);
            (shortfall.observed, shortfall.expected, -self.profit(&it.totals, it.price(), &self.aim.costs))
        };
        found.fold(written.clone(), |best, other| if loss(&other) < loss(&best) { other } else { best })
    }

    fn gains_anything(&self, state: &State, edit: &Edit) -> bool {
        self.aim.gains_anything(&state.totals, &state.after(&edit.undo, self.moves.labels).totals)
    }

    /// Takes the step that loses least for each row that it comes nearer to the bounds, until they are met.
    fn repaired(&self, mut state: State<'a>, multipliers: &[f64]) -> State<'a> {
        for _ in 0..MAX_STEPS {
            let (lacking, now) =
                (self.shortfall(&state.totals), self.profit(&state.totals, state.price(), &self.aim.costs));
            if lacking == 0.0 {
                break;
            }
            let rank = |totals: &Totals, price| {
                let nearer = Some(lacking - self.shortfall(totals)).filter(|&rows| rows > MIN_PROGRESS * lacking)?;
                // A step that takes a part of the way must be followed by another, which has a price too.
                let further = if nearer < lacking { self.moves.unit } else { 0.0 };
                Some((self.profit(totals, price, &self.aim.costs) - further - now).min(0.0) / nearer + nearer * NO_ROWS)
            };
            let mut candidates = self.moves.adjustments(&state);
            let nearer = REPAIRS.iter().find_map(|factors| {
                let weights = factors.iter().map(|&factor| self.aim.tightened(multipliers, factor));
                candidates.extend(weights.flat_map(|weights| self.moves.additions(&state, &weights, true)));
                self.step(&state, &std::mem::take(&mut candidates), &rank, &|state, edit| {
                    self.gains_anything(state, edit)
                })
            });
            let Some(nearer) = nearer else { break };
            state = nearer;
        }
        state
    }

    /// The descent that goes no further from the bounds.
    fn eased(&self, mut state: State<'a>, multipliers: &[f64]) -> State<'a> {
        for _ in 0..MAX_STEPS {
            let (lacking, now) =
                (self.shortfall(&state.totals), self.profit(&state.totals, state.price(), &self.aim.costs));
            let rank = |totals: &Totals, price| {
                let gain = self.profit(totals, price, &self.aim.costs) - now;
                (gain > NO_ROWS && self.shortfall(totals) <= lacking).then_some(gain)
            };
            let mut candidates = self.moves.adjustments(&state);
            candidates.extend(self.moves.additions(&state, &self.aim.tightened(multipliers, FACTORS[1]), false));
            let check = |state: &State, edit: &Edit| self.gains_anything(state, edit);
            let Some(better) = self.step(&state, &candidates, &rank, &check) else { break };
            state = better;
        }
        state
    }

    /// The best of the candidates that still has a rank once every edit that fails the check is taken back.
    fn step(&self, state: &State<'a>, candidates: &[Candidate], rank: Rank, check: Check) -> Option<State<'a>> {
        crate::interrupt::checkpoint();
        let affordable = candidates.iter().filter(|it| state.price_after(it) <= self.budget);
        let ranked = affordable.filter_map(|it| Some((rank(&it.totals, state.price_after(it))?, it)));
        let (mut ranked, labels) = (Vec::from_iter(ranked), self.moves.labels);
        ranked.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut best: Option<(f64, State)> = None;
        for (estimate, candidate) in ranked.into_iter().take(MAX_CHECKED) {
            if best.as_ref().is_some_and(|best| best.0 >= estimate - NO_ROWS) {
                break;
            }
            let mut after = state.taking(&candidate.step, candidate.node, candidate.edit.as_ref(), labels);
            while let Some(edit) = after.edits.iter().rfind(|edit| !check(&after, edit)) {
                after = after.taking(&edit.undo, edit.node, None, labels);
            }
            let rank = rank(&after.totals, after.price()).filter(|&it| best.as_ref().is_none_or(|best| it > best.0));
            if let Some(rank) = rank.filter(|_| self.is_allowed(&after, candidate)) {
                best = Some((rank, after));
            }
        }
        best.map(|best| best.1)
    }

    fn is_allowed(&self, state: &State<'a>, Candidate { node, .. }: &Candidate) -> bool {
        if !state.draft.keeps_branches() {
            return false;
        }
        let (theory, edited) =
            (self.queried.draft.original.theory, Hypothesis::new(state.draft.clone(), self.queried.objective));
        if theory.tests().is_empty() {
            return keeps_directions(&edited);
        }
        let Some(tests) = to_theory(&edited, &[]).map(|edited| broken_tests(theory, &edited)) else { return false };
        let is_allowed = tests.is_empty();
        if !is_allowed {
            let others = state.edits.iter().filter(|other| other.node != *node).map(|other| other.undo.clone());
            self.refused.borrow_mut().push((edited.after(&Move::Several(others.collect())), tests));
        }
        is_allowed
    }

    /// The first edit that each test refused, if it would serve the goal and nothing was made in its place.
    fn withheld(&self, written: &Hypothesis, found: &State) -> Vec<WithheldChange> {
        let (before, made) = (Correctness::of(written), revisions(&found.draft));
        let totals = |it: &Hypothesis| State::written(&it.draft, self.moves.labels).totals;
        let mut withheld = Vec::<WithheldChange>::new();
        for (alone, tests) in self.refused.take() {
            let is_new = withheld.iter().all(|other| other.tests != tests)
                && self.aim.prefers(&totals(&alone), &totals(self.queried));
            let revision = is_new.then(|| revisions(&alone.draft).pop()).flatten();
            if let Some(revision) = revision.filter(|it| made.iter().all(|other| other.suggestion() != it.suggestion()))
            {
                withheld.push(WithheldChange {
                    change: revision
                        .with(Correctness::of(&written.patched(alone.draft.to_patch())).evidence(&before, &before)),
                    tests,
                });
            }
        }
        withheld.sort_by_key(|it| it.change.span.start);
        withheld
    }
}
