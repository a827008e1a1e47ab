//! The one plan for turning a row into a network's inputs. It is fitted once and stored with the model.
//!
//! Inputs are of two kinds. Indicators are one-hot and nearly all zero, so only those that are on cost anything.
//! Dense features have a value on every row.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::Signal;
use super::alignment::{Aligner, WeightMatrix};
use crate::table::{Table, winsorized};
use crate::theory::schema::{Bases, Code, InputId, Kind, Schema};
use crate::theory::{ConditionId, Node, NumberId, Theory, print};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SparseFeature {
    Missing(InputId),
    /// A bool or a category has this value.
    Value(InputId, Code),
    /// An ambiguity letter shares 1 equally between the bases that it allows.
    Base {
        input: InputId,
        offset: usize,
        base: usize,
    },
    /// A number is above the first bound and at most the second.
    Between(InputId, f64, f64),
    /// A number shares 1 between the knots on either side of it, the nearer getting more.
    Knot(InputId, f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DenseFeature {
    /// Standard deviations from the mean, or 0 where the number is unknown.
    ZScore(Quantity, Scale),
    /// A condition evaluated as written: 1, 0, or ½ where it is unknown. It is a step that training cannot move.
    Step(ConditionId),
    /// How far a comparison's left side exceeds its right, in units of a spread, or 0 where that is unknown.
    Margin(ConditionId, f64),
    /// The share of a base under one tested letter of a moving motif, at the placement whose weights sum highest.
    MotifBase {
        motif: NumberId,
        letter: usize,
        base: usize,
        /// What it counts for in choosing that placement.
        weight: i8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantity {
    Input(InputId),
    Derived(NumberId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub mean: f64,
    /// Positive, even for a constant column.
    pub deviation: f64,
}

impl Scale {
    /// The mean and the standard deviation of the numbers that are not NaN, with any outliers winsorized.
    pub fn of(numbers: &[f64]) -> Scale {
        let numbers = &winsorized(numbers);
        // Working in units of the largest number keeps squares of 1e300 and of 1e-300 in range.
        let larger = |largest: f64, number: f64| if number.abs() > largest { number.abs() } else { largest };
        let unit = in_lanes(numbers, larger).into_iter().fold(f64::MIN_POSITIVE, larger);
        let count = numbers.iter().filter(|number| !number.is_nan()).count().max(1) as f64;
        let add_known = |total: f64, term: f64| total + if term.is_nan() { 0.0 } else { term };
        let mean = in_lanes(numbers, |total, number| add_known(total, number / unit)).iter().sum::<f64>() / count;
        let squares = in_lanes(numbers, |total, number| add_known(total, (number / unit - mean).powi(2)));
        let variance = squares.iter().sum::<f64>() / count;
        let deviation = variance.sqrt() * unit;
        let varies = variance > 1e-28 && deviation > 0.0;
        Scale { mean: mean * unit, deviation: if varies { deviation } else { unit.max(1.0) } }
    }
}

/// Folds every eighth number from zero, eight times over, which the compiler can vectorise.
fn in_lanes(numbers: &[f64], fold: impl Fn(f64, f64) -> f64) -> [f64; 8] {
    let mut totals = [0.0; 8];
    let mut add = |numbers: &[f64]| totals.iter_mut().zip(numbers).for_each(|(total, &own)| *total = fold(*total, own));
    let (whole, rest) = numbers.as_chunks::<8>();
    whole.iter().for_each(|numbers| add(numbers));
    add(rest);
    totals
}

#[derive(Clone, Debug)]
pub struct Encoding {
    indicators: Vec<SparseFeature>,
    /// For each input, its `Missing` indicator. Those of its values or bases follow.
    starts: Vec<usize>,
    /// For each number that is cut into intervals: the cuts, and the first interval's indicator.
    intervals: Vec<(InputId, Vec<f64>, usize)>,
    /// Likewise for each number that has knots. Their indicators come last.
    knots: Vec<(InputId, Vec<f64>, usize)>,
    dense: Vec<DenseFeature>,
    /// For each input, whether only the written rules may use it.
    protected: Vec<bool>,
}

impl Encoding {
    /// The indicators that the declarations alone give, and no dense features.
    pub fn new(schema: &Schema) -> Encoding {
        let mut encoding = Encoding {
            indicators: Vec::new(),
            starts: Vec::new(),
            intervals: Vec::new(),
            knots: Vec::new(),
            dense: Vec::new(),
            protected: schema.inputs.iter().map(|field| !field.is_feature()).collect(),
        };
        for (input, field) in schema.inputs_by_id() {
            encoding.starts.push(encoding.indicators.len());
            encoding.indicators.push(SparseFeature::Missing(input));
            if let Kind::Dna(positions) = field.kind {
                let base = |index| SparseFeature::Base { input, offset: index / 4, base: index % 4 };
                encoding.indicators.extend((0..4 * positions.length()).map(base));
            }
            let unlisted = matches!(&field.kind, Kind::Category(category) if category.open);
            let codes = 0..field.kind.value_names().len() + usize::from(unlisted);
            encoding.indicators.extend(codes.map(|code| SparseFeature::Value(input, code as Code)));
        }
        encoding
    }

    /// Adds an indicator for each interval between these rising cuts.
    pub fn add_intervals(&mut self, input: InputId, cuts: Vec<f64>) {
        let bounds = [&[f64::NEG_INFINITY], &cuts[..], &[f64::INFINITY]].concat();
        self.intervals.push((input, cuts, self.indicators.len()));
        self.indicators.extend(bounds.windows(2).map(|pair| SparseFeature::Between(input, pair[0], pair[1])));
    }

    /// Adds an indicator for each of these rising knots, of which there are at least two. All intervals come first.
    pub fn add_knots(&mut self, input: InputId, knots: Vec<f64>) {
        let first = self.indicators.len();
        self.indicators.extend(knots.iter().map(|&knot| SparseFeature::Knot(input, knot)));
        self.knots.push((input, knots, first));
    }

    /// Each number that has knots, with them and the indicator of the lowest.
    pub fn knots(&self) -> &[(InputId, Vec<f64>, usize)] {
        &self.knots
    }

    /// The indicators from this one on are knots.
    pub fn first_knot(&self) -> usize {
        self.knots.first().map_or(self.indicators.len(), |first| first.2)
    }

    /// Adds a score for each number input, scaled to this table.
    pub fn add_z_scores(&mut self, schema: &Schema, table: &Table) {
        let numbers = schema.number_inputs();
        let inputs: Vec<InputId> = numbers.map(|(input, _)| input).collect();
        let score = |&input: &InputId| DenseFeature::ZScore(Quantity::Input(input), Scale::of(table.numbers(input)));
        let worth_a_thread = (1usize << 16).div_ceil(table.rows().max(1));
        self.dense.par_extend(inputs.par_iter().with_min_len(worth_a_thread).map(score));
    }

    /// All that an added link may come from: the indicators and the scores of the inputs that are not protected.
    pub fn inputs(&self) -> impl Iterator<Item = Signal> + Clone {
        let is_input = |&index: &usize| matches!(self.dense[index], DenseFeature::ZScore(Quantity::Input(_), _));
        let scores = (0..self.dense.len()).filter(is_input).map(Signal::Dense);
        (0..self.indicators.len()).filter(|&index| !self.is_protected(index)).map(Signal::Sparse).chain(scores)
    }

    /// Whether an indicator is a protected input's, a date's or a text's. Such an input has no score, cuts or knots.
    pub fn is_protected(&self, indicator: usize) -> bool {
        self.protected[self.indicators[indicator].attribute().0.index()]
    }

    /// The same indicators alone.
    pub fn without_dense(&self) -> Encoding {
        Encoding { dense: Vec::new(), ..self.clone() }
    }

    pub fn add_dense(&mut self, feature: DenseFeature) -> usize {
        self.dense.push(feature);
        self.dense.len() - 1
    }

    /// Each moving motif that has features, with its weights.
    pub(crate) fn weight_matrices(&self, theory: &Theory) -> BTreeMap<NumberId, WeightMatrix> {
        let mut matrices = BTreeMap::new();
        for feature in &self.dense {
            if let DenseFeature::MotifBase { motif, letter, base, weight } = *feature {
                let letters = || theory.moving_motif(motif).map_or(0, |motif| motif.tested().count());
                matrices.entry(motif).or_insert_with(|| vec![[0; 4]; letters()])[letter][base] = weight;
            }
        }
        matrices
    }

    pub(crate) fn aligners(&self, theory: &Theory) -> BTreeMap<NumberId, Aligner> {
        let aligner = |(id, weights): (_, WeightMatrix)| Some((id, Aligner::new(theory.moving_motif(id)?, &weights)));
        self.weight_matrices(theory).into_iter().filter_map(aligner).collect()
    }

    pub(crate) fn set_weight_matrix(&mut self, id: NumberId, weights: &[[i8; 4]]) {
        for feature in &mut self.dense {
            match feature {
                DenseFeature::MotifBase { motif, letter, base, weight } if *motif == id => {
                    *weight = weights[*letter][*base]
                }
                _ => {}
            }
        }
    }

    /// An indicator or a dense feature in the theory's words.
    pub fn describe(&self, signal: Signal, theory: &Theory) -> Option<String> {
        match signal {
            Signal::Sparse(index) => Some(self.indicators.get(index)?.describe(theory.schema())),
            Signal::Dense(index) => Some(self.dense.get(index)?.describe(theory)),
            Signal::Unit(_) => None,
        }
    }

    pub fn indicators(&self) -> &[SparseFeature] {
        &self.indicators
    }

    pub fn dense(&self) -> &[DenseFeature] {
        &self.dense
    }

    /// Each number that is cut, with its cuts and the indicator of its lowest interval.
    pub fn intervals(&self) -> &[(InputId, Vec<f64>, usize)] {
        &self.intervals
    }

    pub fn missing(&self, input: InputId) -> usize {
        self.starts[input.index()]
    }

    pub fn value(&self, input: InputId, code: Code) -> usize {
        self.missing(input) + 1 + usize::from(code)
    }

    pub fn base(&self, input: InputId, offset: usize, base: usize) -> usize {
        self.missing(input) + 1 + 4 * offset + base
    }
}

impl SparseFeature {
    /// The indicators of one attribute exclude each other. Each position of a sequence is an attribute of its own.
    pub(crate) fn attribute(self) -> (InputId, usize) {
        match self {
            SparseFeature::Base { input, offset, .. } => (input, 1 + offset),
            SparseFeature::Missing(input)
            | SparseFeature::Value(input, _)
            | SparseFeature::Between(input, ..)
            | SparseFeature::Knot(input, _) => (input, 0),
        }
    }

    /// The condition under which it is on, as a rule would write it.
    pub fn describe(self, schema: &Schema) -> String {
        let name = |input| print::name(&schema.input(input).name);
        match self {
            SparseFeature::Missing(input) => format!("missing({})", name(input)),
            SparseFeature::Value(input, code) => match schema.input(input).kind.value_names().get(usize::from(code)) {
                Some(_) => format!("{} = {}", name(input), print::listed(&schema.input(input).kind, code)),
                None => format!("{} is another value", name(input)),
            },
            SparseFeature::Base { input, offset, base } => {
                let Kind::Dna(positions) = schema.input(input).kind else { return name(input).to_string() };
                format!("{}[{}] = \"{}\"", name(input), positions.position(offset), Bases(1 << base).letter())
            }
            SparseFeature::Knot(input, knot) => format!("{} near {}", name(input), print::number(knot)),
            SparseFeature::Between(input, low, high) => match (low.is_finite(), high.is_finite()) {
                (true, true) => format!("{} < {} <= {}", print::number(low), name(input), print::number(high)),
                (true, false) => format!("{} > {}", name(input), print::number(low)),
                (false, _) => format!("{} <= {}", name(input), print::number(high)),
            },
        }
    }
}

impl DenseFeature {
    pub fn describe(self, theory: &Theory) -> String {
        match self {
            DenseFeature::ZScore(Quantity::Input(input), _) => {
                print::name(&theory.schema().input(input).name).to_string()
            }
            DenseFeature::ZScore(Quantity::Derived(number), _) => theory.print(Node::Number(number)),
            DenseFeature::Margin(condition, _) => format!("the margin of {}", theory.print(Node::Condition(condition))),
            DenseFeature::MotifBase { motif, letter, base, .. } => {
                let [_, letters] = theory.moving_motif(motif).map(|it| theory.print_motif(it)).unwrap_or_default();
                format!("{} under letter {} of {letters}", Bases(1 << base).letter(), letter + 1)
            }
            DenseFeature::Step(condition) => match theory.predicates().find(|(_, own)| own.definition == condition) {
                Some((_, predicate)) => print::name(&predicate.name).to_string(),
                None => theory.print(Node::Condition(condition)),
            },
        }
    }
}
