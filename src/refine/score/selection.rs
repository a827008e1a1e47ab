//! Chooses the score's conditions by stepwise regression, and rounds their coefficients to whole points.

use ndarray::{Array1, Axis, Slice};

use super::candidates::Candidate;
use super::regression::{Fit, Mass, Patterns, Targets};
use crate::interrupt::checkpoint;

const MAX_CONDITIONS: usize = 10;
const MAX_POINTS: f64 = 6.0;
/// Of the candidates that are new, only so many of the strongest are tried.
const MAX_NEW_CANDIDATES: usize = 800;
/// So many of the best by the score test are fitted in full.
const SHORTLIST: usize = 4;
const MAX_ROUNDS: usize = 3;

/// The loss, in nats, that each part of a score must save.
pub(super) struct Prices {
    written: f64,
    new: f64,
    /// For each point of the condition that has the most.
    point: f64,
}

impl Prices {
    /// Each is a share of what the model's own probabilities save, and more if labels will make up `trust` of the
    /// targets: by chance alone, a condition saves half a nat on labels, and the square of `trust` times that here.
    pub fn new(modelled: &Targets, trust: f64) -> Prices {
        let all = modelled.sum(0..modelled.rows.len());
        let explained = all.loss(all.logit()) - modelled.rows.iter().map(|row| row.loss(row.logit())).sum::<f64>();
        let price = |share: f64, nats: f64| share * explained + nats * trust * trust;
        Prices { written: price(0.002, 1.0), new: price(0.006, 3.0), point: price(0.002, 0.0) }
    }

    /// Of two conditions that are each other's opposites, the one that adds points reads better.
    fn of(&self, candidate: &Candidate) -> f64 {
        (if candidate.is_written { self.written } else { self.new }) * if candidate.adds { 1.0 } else { 1.05 }
    }
}

/// Some candidates, with the regression on them.
struct Selection<'a> {
    chosen: Vec<&'a Candidate>,
    patterns: Patterns,
    fit: Fit,
    /// The loss, and the prices.
    cost: f64,
}

struct Selector<'a> {
    candidates: Vec<&'a Candidate>,
    targets: &'a Targets,
    prices: &'a Prices,
}

/// The conditions that earn points, with their points, and the intercept and slope that make log-odds of a total.
pub(super) fn select<'a>(
    candidates: &'a [Candidate],
    targets: &'a Targets,
    prices: &'a Prices,
) -> (Vec<(&'a Candidate, i32)>, [f64; 2]) {
    let mut selector = Selector { candidates: candidates.iter().collect(), targets, prices };
    let mut best = selector.fitted(Vec::new());
    let mut strongest = Vec::from_iter(selector.ranked(&best));
    let mut new = 0..MAX_NEW_CANDIDATES;
    strongest.retain(|candidate| candidate.is_written || new.next().is_some());
    selector.candidates = strongest;

    for _ in 0..MAX_ROUNDS {
        let before = best.cost;
        while let Some(longer) = selector.extended(&best).filter(|it| it.cost < best.cost || best.chosen.is_empty()) {
            best = longer;
        }
        for candidate in best.chosen.clone() {
            let shorter =
                selector.fitted(best.chosen.iter().copied().filter(|it| !std::ptr::eq(*it, candidate)).collect());
            let swapped = selector.extended(&shorter);
            for other in swapped.into_iter().chain([shorter]).filter(|it| !it.chosen.is_empty() && it.keeps_signs()) {
                if other.cost < best.cost - 1e-9 {
                    best = other;
                }
            }
        }
        if best.cost == before {
            break;
        }
    }
    best.rounded(prices)
}

impl<'a> Selector<'a> {
    fn fitted(&self, chosen: Vec<&'a Candidate>) -> Selection<'a> {
        let patterns = Patterns::of(&Vec::from_iter(chosen.iter().map(|it| &it.holds)), self.targets);
        let fit = Fit::of(&patterns.design, &patterns.masses);
        Selection { cost: fit.loss + chosen.iter().map(|it| self.prices.of(it)).sum::<f64>(), chosen, patterns, fit }
    }

    /// The candidates that would enter with their own sign, by what Rao's score test says that they would save.
    fn ranked(&self, Selection { patterns, fit, .. }: &Selection) -> impl Iterator<Item = &'a Candidate> + use<'a> {
        checkpoint();
        let of_row = |(mass, &pattern): (&Mass, &usize)| {
            let probability = fit.probabilities[pattern];
            (pattern, mass.positive - mass.weight * probability, mass.weight * probability * (1.0 - probability))
        };
        let rows = Vec::from_iter(self.targets.rows.iter().zip(&patterns.of_row).map(of_row));
        let columns = patterns.design.t().as_standard_layout().into_owned();
        let saving = |&candidate: &&'a Candidate| {
            let (mut gradient, mut curvatures) = (0.0, vec![0.0; patterns.masses.len()]);
            for row in candidate.holds.to_vec() {
                let (pattern, residual, curvature) = rows[row];
                gradient += residual;
                curvatures[pattern] += curvature;
            }
            let shared = ((gradient > 0.0) == candidate.adds).then(|| columns.dot(&Array1::from(curvatures)))?;
            let own = shared[0] - shared.dot(&fit.inverse_hessian.dot(&shared));
            (own > 1e-3 * shared[0]).then(|| (gradient * gradient / (2.0 * own) - self.prices.of(candidate), candidate))
        };
        let mut savings = Vec::from_iter(self.candidates.iter().filter_map(saving));
        savings.sort_by(|one, other| other.0.total_cmp(&one.0));
        savings.into_iter().map(|(_, candidate)| candidate)
    }

    /// With the best condition that can be added.
    fn extended(&self, selection: &Selection<'a>) -> Option<Selection<'a>> {
        if selection.chosen.len() == MAX_CONDITIONS {
            return None;
        }
        let longer =
            self.ranked(selection).take(4 * SHORTLIST).map(|it| self.fitted([&selection.chosen[..], &[it]].concat()));
        longer.filter(Selection::keeps_signs).take(SHORTLIST).min_by(|one, other| one.cost.total_cmp(&other.cost))
    }
}

impl<'a> Selection<'a> {
    /// A condition that went with the class and yet took points off would only correct another, and mislead a reader.
    fn keeps_signs(&self) -> bool {
        self.chosen.iter().zip(self.fit.coefficients.iter().skip(1)).all(|(it, &weight)| (weight > 0.0) == it.adds)
    }

    /// Tries each scale, and then a point more or less on each condition.
    fn rounded(self, prices: &Prices) -> (Vec<(&'a Candidate, i32)>, [f64; 2]) {
        let (design, weights) = (
            self.patterns.design.slice_axis(Axis(1), Slice::from(1..)),
            Array1::from_iter(self.fit.coefficients.iter().skip(1).copied()),
        );
        let largest = |points: &Array1<f64>| points.fold(0.0, |most, it| it.abs().max(most));
        let link = |points: &Array1<f64>| Fit::on_totals(&design.dot(points), &self.patterns.masses);
        let costed = |points: Array1<f64>| {
            let used = self.chosen.iter().zip(&points).filter(|(_, points)| **points != 0.0);
            let price = prices.point * largest(&points) + used.map(|(it, _)| prices.of(it)).sum::<f64>();
            (link(&points).loss + price, points)
        };
        let least = |one: (f64, Array1<f64>), other: (f64, Array1<f64>)| if other.0 < one.0 { other } else { one };
        let unit = &weights / largest(&weights);
        let scaled = |quarters: usize| costed(unit.mapv(|weight| (weight * quarters as f64 / 4.0).round()));
        let mut best = (5..=4 * MAX_POINTS as usize + 1).map(scaled).fold(scaled(4), least);
        for (index, step) in (0..MAX_ROUNDS).flat_map(|_| 0..unit.len()).flat_map(|index| [(index, 1.0), (index, -1.0)])
        {
            let mut points = best.1.clone();
            points[index] += step;
            if points[index] * unit[index] >= 0.0 && (1.0..=MAX_POINTS).contains(&largest(&points)) {
                best = least(best, costed(points));
            }
        }
        let coefficients = link(&best.1).coefficients;
        let items = self.chosen.iter().copied().zip(best.1.iter().map(|&points| points as i32));
        (items.filter(|item| item.1 != 0).collect(), [coefficients[0], coefficients[1]])
    }
}
