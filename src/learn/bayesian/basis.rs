//! The basis functions of the output layer, and the priors on their weights.

use super::activity::{Activity, Sum, scaled};
use crate::model::network::{DenseFeature, Network, Quantity, Role, Signal};
use crate::theory::schema::{InputId, Kind};

/// The cost of a fit grows with the cube of their number.
const MAX_FUNCTIONS: usize = 400;

/// The centres and the width of the bumps along a number's rank.
const BUMPS: [f64; 4] = [0.125, 0.375, 0.625, 0.875];
const BUMP_WIDTH: f64 = 0.18;
/// The scale of the logit of a rank, which is one more curve beside those bumps.
const RANK_SCALE: f64 = 0.6;

/// What a basis function is of. Where there are too many functions, the later kinds are left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Term {
    /// The antecedents that speak for a class, less those against it.
    Tally,
    /// Whether a class's rules hold, exactly as they are written.
    Answer,
    /// The z-score of a number, or of an ordered category.
    Linear,
    /// The unit of a rule or a predicate.
    Rule,
    /// The unit of a comparison.
    Threshold,
    /// A value of a category or a bool, a base, or a missing value.
    Indicator,
    /// The logit of a number's rank, or a bump along that rank.
    Curve,
}

/// One hypothesis of what the log-odds are made of.
pub(super) struct Prior {
    /// Against the first.
    pub log_odds: f64,
    /// For each [`Term`], the deviation of each of ten weights. More or fewer have less or more each.
    deviations: [f32; 7],
}

/// The rules and the inputs both matter; or, as is common among measurements, the log-odds are nearly linear.
pub(super) const PRIORS: [Prior; 2] = [
    Prior { log_odds: 0.0, deviations: [0.27, 0.25, 0.17, 0.21, 0.1, 0.17, 0.14] },
    Prior { log_odds: -1.0, deviations: [0.27, 0.0, 0.5, 0.0, 0.0, 0.17, 0.0] },
];

pub(super) struct Basis {
    /// In the order of their terms.
    functions: Vec<(Term, Sum)>,
    /// The inputs, with each position of a sequence as one.
    attributes: usize,
}

impl Basis {
    /// The functions of a network's units and inputs, after some that are given.
    pub fn new(network: &Network, activity: &Activity, mut functions: Vec<(Term, Sum)>) -> Basis {
        let (graph, encoding) = (network.graph(), network.encoding());
        // A class without rules has an empty tally, and a constant unit.
        functions.retain(|function| !function.1.is_empty());
        let units = graph.units[..graph.outputs[0]].iter().enumerate().filter(|(_, unit)| !unit.links.is_empty());
        let units = units.map(|(index, unit)| {
            (if unit.role == Role::Threshold { Term::Threshold } else { Term::Rule }, vec![(Signal::Unit(index), 1.0)])
        });
        functions.extend(units.take(MAX_FUNCTIONS / 2));
        let has_knots = |input: InputId| encoding.knots().iter().any(|own| own.0 == input);
        for (index, feature) in encoding.dense().iter().enumerate() {
            let signal = Signal::Dense(index);
            let term = match *feature {
                DenseFeature::ZScore(Quantity::Input(input), _) if !has_knots(input) => Term::Linear,
                DenseFeature::Step(_)
                    if graph.units[..graph.outputs[0]].iter().all(|it| it.link_from(signal).is_none()) =>
                {
                    Term::Answer
                }
                DenseFeature::Step(_) => Term::Rule,
                DenseFeature::MotifBase { .. } => Term::Indicator,
                DenseFeature::ZScore(..) | DenseFeature::Margin(..) => continue,
            };
            functions.push((term, vec![(signal, 1.0)]));
        }
        for &(_, ref knots, first) in encoding.knots() {
            functions.extend(Run { first, shares: &activity.shares[first..][..knots.len()] }.of_number(knots));
        }
        for (input, field) in network.theory().schema().inputs_by_id().filter(|(_, field)| !field.protected) {
            if let Kind::Category(category) = &field.kind
                && category.ordered
            {
                let (first, count) = (encoding.value(input, 0), category.values.len());
                let run = Run { first, shares: &activity.shares[first..][..count] };
                functions.push((Term::Linear, run.sum(run.standardised((0..count).map(|it| it as f64).collect()))));
            }
        }
        let varies = |&index: &usize| activity.shares[index].fract() != 0.0 && !encoding.is_protected(index);
        let mut indicators = Vec::from_iter((0..encoding.first_knot()).filter(varies));
        indicators.sort_by(|&left, &right| activity.shares[right].total_cmp(&activity.shares[left]));
        functions.extend(indicators.into_iter().map(|index| (Term::Indicator, vec![(Signal::Sparse(index), 1.0)])));

        functions.sort_by_key(|function| function.0);
        functions.truncate(MAX_FUNCTIONS);
        let plain = encoding.indicators()[..encoding.first_knot()]
            .chunk_by(|left, right| left.attribute() == right.attribute());
        Basis { functions, attributes: plain.count() }
    }

    /// The functions, each scaled so that under this prior its weight has a deviation of 1.
    pub fn under(&self, prior: &Prior, classes: usize) -> Vec<Sum> {
        // Two classes have one logit, the difference of two. Among more, it takes log K for one to stand out.
        let size = if classes == 2 { 2f32.sqrt() } else { (classes as f32).log2() };
        let kinds = self.functions.chunk_by(|left, right| left.0 == right.0).flat_map(|kind| {
            let count = match kind[0].0 {
                Term::Tally | Term::Answer => 10,
                Term::Rule | Term::Threshold => kind.len(),
                Term::Linear | Term::Indicator | Term::Curve => self.attributes,
            };
            let deviation = size * prior.deviations[kind[0].0 as usize] * (10.0 / count as f32).powf(0.4);
            kind.iter().filter(move |_| deviation > 0.0).map(move |function| scaled(&function.1, deviation).collect())
        });
        kinds.collect()
    }
}

/// The indicators of a number's knots or of an ordered category's values, with the share of the rows that each has.
struct Run<'a> {
    first: usize,
    shares: &'a [f32],
}

impl Run<'_> {
    fn of_number(&self, knots: &[f64]) -> Vec<(Term, Sum)> {
        let squashed = self.standardised(knots.to_vec()).into_iter().map(|score| 2.5 * (score / 2.5).tanh());
        let ranks = self.ranks();
        let logits = self.standardised(ranks.iter().map(|rank| (rank / (1.0 - rank)).ln()).collect());
        let bump =
            |centre: f64| ranks.iter().map(|rank| (-0.5 * ((rank - centre) / BUMP_WIDTH).powi(2)).exp()).collect();
        let curves = [logits.iter().map(|logit| logit * RANK_SCALE).collect()]
            .into_iter()
            .chain(BUMPS.map(bump))
            .map(|curve| (Term::Curve, self.sum(curve)));
        [(Term::Linear, self.sum(squashed.collect()))].into_iter().chain(curves).collect()
    }

    /// Over the rows that have a value.
    fn mean(&self, values: impl Iterator<Item = f64>) -> f64 {
        let total: f64 = values.zip(self.shares).map(|(value, &share)| value * f64::from(share)).sum();
        total / f64::from(self.shares.iter().sum::<f32>().max(f32::MIN_POSITIVE))
    }

    /// Of rising values.
    fn standardised(&self, values: Vec<f64>) -> Vec<f64> {
        // As shares of the range, so that no square overflows.
        let (low, high) = (values[0] / 2.0, values[values.len() - 1] / 2.0);
        let fractions = values.iter().map(|value| (value / 2.0 - low) / (high - low).max(f64::MIN_POSITIVE));
        let mean = self.mean(fractions.clone());
        let deviation = self.mean(fractions.clone().map(|fraction| (fraction - mean).powi(2))).sqrt();
        fractions.map(|fraction| if deviation > 1e-6 { (fraction - mean) / deviation } else { 0.0 }).collect()
    }

    /// The share of the rows that lie below each knot, kept away from 0 and 1.
    fn ranks(&self) -> Vec<f64> {
        let (total, mut below) = (f64::from(self.shares.iter().sum::<f32>()), 0.0);
        let rank = |&share: &f32| {
            below += f64::from(share);
            0.01 + 0.98 * (below - f64::from(share) / 2.0) / total.max(f64::MIN_POSITIVE)
        };
        self.shares.iter().map(rank).collect()
    }

    /// The curve through these values, less its mean, which a row without a value then gets.
    fn sum(&self, values: Vec<f64>) -> Sum {
        let mean = self.mean(values.iter().copied());
        (self.first..).zip(values).map(|(index, value)| (Signal::Sparse(index), (value - mean) as f32)).collect()
    }
}
