//! Makes a comparison soft: a steep sigmoid of its margin, placed and scaled to suit the data.

use std::collections::HashMap;

use crate::model::network::{Quantity, Scale};
use crate::model::symbolic::Evaluator;
use crate::table::Table;
use crate::theory::schema::{Code, InputId, Kind, MISSING};
use crate::theory::{Algebra, Comparison, Condition, ConditionId, Linear, NumberId, Term, Theory};

/// How many rows are enough to place a threshold.
const SAMPLE: usize = 4096;

/// How soft a comparison becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Slope {
    /// Most rows on either side keep the value that the rule gives them, and training can move the boundary.
    Steep,
    /// A row's value says how far it lies from the boundary, across the whole bulk of the rows.
    Gentle,
}

impl Slope {
    /// A threshold unit's gain. Its weights are in units of the margin's spread.
    pub(super) fn gain(self) -> f32 {
        match self {
            Slope::Steep => 8.0,
            Slope::Gentle => 2.4,
        }
    }
}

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
    /// The values of each ordered category there, as numbers.
    levels: HashMap<InputId, Vec<f64>>,
    pub slope: Slope,
}

impl Samples {
    pub fn new(
        theory: &Theory,
        algebra: &Algebra,
        table: &Table,
        scales: HashMap<Quantity, Scale>,
        slope: Slope,
    ) -> Samples {
        let mut samples = Samples { samples: HashMap::new(), scales, levels: HashMap::new(), slope };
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
        for (input, field) in theory.schema().inputs_by_id() {
            if slope == Slope::Gentle && matches!(&field.kind, Kind::Category(category) if category.ordered) {
                let known = sample.codes(input).iter().filter(|&&code| code != MISSING);
                samples.levels.insert(input, known.map(|&code| code.into()).collect());
            }
        }
        for number in derived {
            samples.scales.insert(Quantity::Derived(number), Scale::of(&samples.samples[&number]));
        }
        samples
    }

    pub fn scale(&self, quantity: Quantity) -> Scale {
        self.scales[&quantity]
    }

    /// How far each of an ordered category's `count` values passes a test that cuts them in two, if its slope is gentle.
    pub fn grades(&self, input: InputId, passing: &[Code], count: usize) -> Option<Vec<f32>> {
        let (first, last) = (usize::from(*passing.first()?), usize::from(*passing.last()?));
        let (cut, sign) = match (first == 0, last + 1 == count) {
            _ if last + 1 - first != passing.len() => return None,
            (true, false) => (last as f64 + 0.5, -1.0),
            (false, true) => (first as f64 - 0.5, 1.0),
            _ => return None,
        };
        let mut levels = self.levels.get(&input)?.clone();
        levels.sort_unstable_by(f64::total_cmp);
        let gain = sign * f64::from(self.slope.gain()) / spread_of(&levels)?;
        Some((0..count).map(|level| (1.0 / (1.0 + (gain * (cut - level as f64)).exp())) as f32).collect())
    }

    /// The soft form of an inequality, unless the rows cannot place it.
    pub fn soften(&self, theory: &Theory, algebra: &Algebra, condition: ConditionId) -> Option<SoftThreshold> {
        let (high, low, strict) = match theory[condition] {
            Condition::Compare { left, comparison: Comparison::Greater, right } => (left, right, true),
            Condition::Compare { left, comparison: Comparison::AtLeast, right } => (left, right, false),
            Condition::Compare { left, comparison: Comparison::Less, right } => (right, left, true),
            Condition::Compare { left, comparison: Comparison::AtMost, right } => (right, left, false),
            _ => return None,
        };
        let margins = self.samples[&high].iter().zip(&self.samples[&low]).map(|(high, low)| high - low);
        let mut margins: Vec<f64> = margins.filter(|margin| margin.is_finite()).collect();
        margins.sort_unstable_by(f64::total_cmp);
        let boundary = boundary_of(&margins, strict);

        let Linear { mut constant, mut terms } = algebra.difference(high, low);
        for (term, weight) in &mut terms {
            if let Some(scale) = quantity(*term).map(|quantity| self.scale(quantity)) {
                constant += *weight * scale.mean;
                *weight *= scale.deviation;
            }
        }
        let spread = match self.slope {
            Slope::Gentle => spread_of(&margins)?,
            Slope::Steep => {
                let (below, above) = margins.split_at(margins.partition_point(|&margin| margin < boundary));
                let nearest_bulk = (above.get(above.len() / 2)? - boundary).min(boundary - below.get(below.len() / 2)?);
                terms.iter().fold(0.0, |norm: f64, term| norm.hypot(term.1)).min(2.0 * nearest_bulk)
            }
        };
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

/// The lesser of the deviation of these sorted numbers and half the range of their middle 68%, unless that is zero.
fn spread_of(sorted: &[f64]) -> Option<f64> {
    let quantile = |share: f64| sorted[(share * (sorted.len() - 1) as f64).round() as usize];
    let deviation = (sorted.first()? < sorted.last()?).then(|| Scale::of(sorted).deviation)?;
    let middle = quantile(0.84) / 2.0 - quantile(0.16) / 2.0;
    Some(if middle > 0.0 { deviation.min(middle) } else { deviation })
}

/// The margin at which the sigmoid should be ½.
///
/// Margins often lie on a grid that includes zero, as for `age >= 18`. The boundary goes half a step to the side, so
/// that a tie keeps its written meaning.
fn boundary_of(sorted: &[f64], strict: bool) -> f64 {
    let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]).chain(sorted.iter().map(|margin| margin.abs()));
    let step = gaps.filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min);
    if strict { step / 2.0 } else { -step / 2.0 }
}
