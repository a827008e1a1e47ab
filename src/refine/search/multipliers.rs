//! The search under bounds on a recall or a rate, by Lagrangian relaxation.
//!
//! No single edit trades a poor rule for a better one, so a descent that must keep within the bounds goes nowhere. Each
//! bounded class's cost is therefore bisected until a free descent just meets them. The nearest results on either side
//! are then tuned within the bounds, to use up the slack.

use super::descent::HillClimber;
use crate::refine::cost::{Bound, Hypothesis, Limit, Objective};
use crate::refine::graph::{Draft, Patch};

const MAX_TRIALS: usize = 12;
/// Once the bounds are met, or where the written rules meet them, no more trials are made than this.
const ENOUGH_TRIALS: usize = 4;
/// How far the logarithm of a multiplier moves while its bound has been met in every trial, or in none.
const STRIDE: f64 = 0.7;
/// What is added to those logarithms, in turn, to tune a result that misses a bound.
const TIGHTENING: [f64; 3] = [0.35, 0.7, 1.4];
/// The shares of them under which a result is then tuned, in turn.
const EASING: [f64; 4] = [0.85, 0.7, 0.5, 0.0];

/// What the search found.
pub(crate) struct Solution<'a> {
    /// The cheapest within the bounds, or else the nearest to them.
    pub best: Hypothesis<'a>,
    /// The cheapest with no bounds.
    pub unbounded: Hypothesis<'a>,
    /// The classes' costs under which a free descent came nearest to the bounds.
    pub costs: Vec<f64>,
}

/// The logarithm of one class's multiplier, which lies between a value that missed its bounds and one that met them.
struct Bracket<'a> {
    bound: &'a Bound,
    missed: f64,
    met: Option<f64>,
    next: f64,
}

impl<'a> Bracket<'a> {
    /// The first trial is at the cost under which the written rules break even, or else near the balanced cost.
    fn new(objective: &Objective, bound: &'a Bound, is_met: bool) -> Bracket<'a> {
        let (class, rows) = (usize::from(bound.class), |rows| objective.rows(rows) + 1.0);
        let (labelled, others) = (&objective.labelled[class], objective.labelled[class].complement());
        let next = match &bound.limit {
            _ if is_met => return Bracket { bound, missed: 0.0, met: None, next: 0.0 },
            Limit::Written(given) => {
                ((objective.rows(&given.and(&others)) + 1.0) / (objective.rows(&given.and(labelled)) + 1.0)).ln()
            }
            Limit::Recall(_) => (rows(&others) / rows(labelled) / objective.costs[class]).ln(),
            Limit::Rate(_) => 3.0 * STRIDE,
        };
        Bracket { bound, missed: 0.0, met: None, next: next.max(STRIDE) }
    }

    fn update(&mut self, is_met: bool) {
        if is_met {
            self.met = Some(self.next).filter(|&it| it > 0.0);
        } else {
            (self.missed, self.met) = (self.next, self.met.filter(|&met| met > self.next));
        }
        self.next = match self.met {
            Some(met) => self.missed.midpoint(met).max(met - STRIDE),
            None if is_met => self.next,
            None => self.next + STRIDE,
        };
    }
}

/// None of `others` is cheaper than the result.
pub(crate) fn solve<'a>(written: &Hypothesis<'a>, others: &[Patch]) -> Solution<'a> {
    let (objective, original, climber) = (written.objective, written.draft.original, HillClimber::new(written));
    let judged = |patch: &Patch| Hypothesis::new(Draft::new(original, patch.clone()), objective);
    if objective.bounds.is_empty() {
        let best = climber.run(written, others.iter().map(judged));
        return Solution { unbounded: best.clone(), best, costs: objective.costs.clone() };
    }
    let free = objective.clone().without_bounds();
    let of_others = others.iter().map(|patch| Hypothesis::new(Draft::new(original, patch.clone()), &free));
    let unbounded = judged(&climber.run(&Hypothesis::new(written.draft.clone(), &free), of_others).draft.to_patch());
    if unbounded.shortfall == 0.0 {
        return Solution { best: unbounded.clone(), unbounded, costs: objective.costs.clone() };
    }

    // A class has one multiplier. Its rate comes before its recall, since as many are caught as the rate allows.
    let mut bounds = Vec::from_iter(&objective.bounds);
    bounds.sort_by_key(|bound| bound.class);
    bounds.dedup_by_key(|bound| bound.class);
    let meets = |it: &Hypothesis, bound: &Bound| objective.shortfall(bound, &it.draft, &it.draft.truths) == 0.0;
    let mut brackets = Vec::from_iter(bounds.iter().map(|&it| Bracket::new(objective, it, meets(&unbounded, it))));
    let costs = |logarithms: &[f64]| {
        let mut costs = objective.costs.clone();
        for (bound, logarithm) in bounds.iter().zip(logarithms) {
            let sign = if matches!(bound.limit, Limit::Rate(_)) { -1.0 } else { 1.0 };
            costs[usize::from(bound.class)] *= (sign * logarithm).exp();
        }
        costs
    };

    // The last trial that missed the bounds, and the last that met them.
    let mut nearest: [Option<(Hypothesis, Vec<f64>)>; 2] = [None, None];
    let (mut found, mut scale) = (Vec::from_iter(others.iter().map(judged)), 1.0);
    for trial in 1..=MAX_TRIALS {
        let logarithms = Vec::from_iter(brackets.iter().map(|bracket| bracket.next));
        let relaxed = free.clone().with_costs(costs(&logarithms), scale);
        let result = judged(&climber.descended(Hypothesis::new(written.draft.clone(), &relaxed)).draft.to_patch());
        brackets.iter_mut().for_each(|bracket| bracket.update(meets(&result, bracket.bound)));
        let is_met = bounds.iter().all(|bound| meets(&result, bound));
        found.push(result.clone());
        nearest[usize::from(is_met)] = Some((result, logarithms));
        let is_solved = written.shortfall == 0.0 || nearest[1].is_some();
        if is_solved && trial >= ENOUGH_TRIALS {
            break;
        }
        // The last few rows that a bound needs may not pay for an edit, but the bound is not optional.
        scale *= if !is_solved && trial >= 2 { 2.0 } else { 1.0 };
    }

    let last = nearest.iter().flatten().next_back().map_or(Vec::new(), |trial| trial.1.clone());
    for (mut current, logarithms) in nearest.into_iter().flatten().chain([(written.clone(), last.clone())]) {
        let tuned = |start: &Hypothesis, change: &dyn Fn(f64) -> f64| {
            let logarithms = Vec::from_iter(logarithms.iter().map(|&it| change(it)));
            let bounded = objective.clone().with_costs(costs(&logarithms), scale);
            let start = Hypothesis::new(Draft::new(original, start.draft.to_patch()), &bounded);
            judged(&HillClimber::tuned(start).draft.to_patch())
        };
        for more in TIGHTENING {
            if current.shortfall > 0.0 {
                current = tuned(&current, &|logarithm| logarithm + more);
            }
        }
        for share in EASING {
            current = tuned(&current, &|logarithm| logarithm * share);
            found.push(current.clone());
        }
    }
    let best = found.into_iter().fold(written.clone(), |best, other| if other.beats(&best) { other } else { best });
    Solution { best, unbounded, costs: costs(&last) }
}
