//! Makes a comparison soft: a steep sigmoid of its margin, placed and scaled to suit the data.

use std::collections::HashMap;

use crate::model::network::{Quantity, Scale};
use crate::model::symbolic::Evaluator;
use crate::table::Table;
use crate::theory::{Algebra, Comparison, Condition, ConditionId, Linear, NumberId, Term, Theory};

/// How many rows are enough to place a threshold.
const SAMPLE: usize = 4096;

/// A threshold unit's gain. Its weights are in units of the margin's spread.
pub(super) const STEEPNESS: f32 = 8.0;

/// A comparison as `bias + Σ weight · term > 0`, where a number's term is its score.
pub(super) struct SoftThreshold {
    pub bias: f32,
    pub weights: Vec<(Term, f32)>,
}

/// What the training rows say about a theory's numbers.
pub(super) struct Samples {
    /// Each number on a sample of the rows.
    samples: HashMap<NumberId, Vec<f64>>,
    scales: HashMap<Quantity, Scale>,
}

impl Samples {
    pub fn new(theory: &Theory, algebra: &Algebra, table: &Table, scales: HashMap<Quantity, Scale>) -> Samples {
        let mut samples = Samples { samples: HashMap::new(), scales };
        let (mut sides, mut derived) = (Vec::new(), Vec::new());
        for (_, condition) in theory.conditions() {
            if let &Condition::Compare { left, right, .. } = condition {
                sides.extend([left, right]);
                derived.extend(algebra.difference(left, right).terms.iter().filter_map(|&(term, _)| match term {
                    Term::Derived(number) => Some(number),
                    Term::Input(_) | Term::Member(_) => None,
                }));
            }
        }
        sides.extend(&derived);
        let size = table.rows().min(SAMPLE);
        let sample = table.select(&(0..size).map(|index| index * table.rows() / size).collect::<Vec<_>>());
        let numbers = Evaluator::new(theory, &[], &sides).evaluate(&sample).numbers;
        samples.samples = sides.into_iter().zip(numbers).collect();
        for number in derived {
            samples.scales.insert(Quantity::Derived(number), Scale::of(&samples.samples[&number]));
        }
        samples
    }

    pub fn scale(&self, quantity: Quantity) -> Scale {
        self.scales[&quantity]
    }

    /// The soft form of an inequality, unless the rows all lie on one side of it and so cannot place it.
    pub fn soften(&self, theory: &Theory, algebra: &Algebra, condition: ConditionId) -> Option<SoftThreshold> {
        let (high, low, strict) = match theory[condition] {
            Condition::Compare { left, comparison: Comparison::Greater, right } => (left, right, true),
            Condition::Compare { left, comparison: Comparison::AtLeast, right } => (left, right, false),
            Condition::Compare { left, comparison: Comparison::Less, right } => (right, left, true),
            Condition::Compare { left, comparison: Comparison::AtMost, right } => (right, left, false),
            _ => return None,
        };
        let margins = self.samples[&high].iter().zip(&self.samples[&low]).map(|(high, low)| high - low);
        let (boundary, nearest_bulk) = boundary_of(margins.filter(|margin| margin.is_finite()).collect(), strict)?;

        let Linear { mut constant, mut terms } = algebra.difference(high, low);
        for (term, weight) in &mut terms {
            if let Some(scale) = quantity(*term).map(|quantity| self.scale(quantity)) {
                constant += *weight * scale.mean;
                *weight *= scale.deviation;
            }
        }
        // Steep enough that most rows on either side keep the value that the rule gives them.
        let spread = terms.iter().fold(0.0, |norm: f64, term| norm.hypot(term.1)).min(2.0 * nearest_bulk);
        let threshold = SoftThreshold {
            bias: ((constant - boundary) / spread) as f32,
            weights: terms.into_iter().map(|(term, weight)| (term, (weight / spread) as f32)).collect(),
        };
        // Past this size, 32-bit floats would misplace the boundary, and a step is as good.
        let moderate = |value: f32| value.abs() < 1e4;
        (moderate(threshold.bias) && threshold.weights.iter().all(|term| moderate(term.1))).then_some(threshold)
    }
}

pub(super) fn quantity(term: Term) -> Option<Quantity> {
    match term {
        Term::Input(input) => Some(Quantity::Input(input)),
        Term::Derived(number) => Some(Quantity::Derived(number)),
        Term::Member(_) => None,
    }
}

/// The margin at which the sigmoid should be ½, and the distance from there to the median row of the nearer side.
///
/// Margins often lie on a grid that includes zero, as for `age >= 18`. The boundary goes half a step to the side, so
/// that a tie keeps its written meaning.
fn boundary_of(mut margins: Vec<f64>, strict: bool) -> Option<(f64, f64)> {
    margins.sort_unstable_by(f64::total_cmp);
    let (below, above) = margins.split_at(margins.partition_point(|&margin| margin < 0.0 || strict && margin == 0.0));
    let (low, high) = (below.get(below.len() / 2)?, above.get(above.len() / 2)?);
    let gaps = margins.windows(2).map(|pair| pair[1] - pair[0]).chain(margins.iter().map(|margin| margin.abs()));
    let step = gaps.filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min);
    let boundary = if strict { step / 2.0 } else { -step / 2.0 };
    Some((boundary, (high - boundary).min(boundary - low)))
}
