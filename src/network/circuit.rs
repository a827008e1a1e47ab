//! A graph packed for speed: every weight in one array, and the wiring that says where each lies.
//!
//! The array holds, in order: a matrix with a row for each indicator and a column for each unit that has links from
//! indicators; more rows for the measures that have added links; the other links; the biases; the log gains.

use std::ops::Range;

use ndarray::Array2;

use super::kernels::{Floats, LANES};
use super::{Features, Graph, Link, Pass, Role, Signal, Unit};

/// The most weights that a network may have: a few gigabytes while it trains.
const MOST_WEIGHTS: usize = 1 << 25;

/// The rows that one forward pass takes when predicting.
const PREDICTION_BATCH: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the network would have {weights} weights, and the limit is {MOST_WEIGHTS}: it needs one for each input value and \
     each rule that tests an input, so declare fewer inputs or values, or merge rules"
)]
pub struct TooLarge {
    pub weights: usize,
}

impl TooLarge {
    pub(crate) fn check(weights: usize) -> Result<(), TooLarge> {
        if weights > MOST_WEIGHTS { Err(TooLarge { weights }) } else { Ok(()) }
    }
}

/// One of a unit's numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Parameter<'a> {
    Link(&'a Link),
    Bias,
    LogGain,
}

#[derive(Clone, Debug)]
pub(super) struct PackedUnit {
    pub role: Role,
    pub column: Option<usize>,
    /// Its links outside the matrix, in [`Wiring::sources`].
    pub links: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Wiring {
    pub(super) indicators: usize,
    pub(super) measures: usize,
    /// The measures that have a row in the matrix: the first so many.
    pub(super) matrix_measures: usize,
    /// The matrix's columns, padded to whole vectors.
    pub width: usize,
    pub(super) units: Vec<PackedUnit>,
    /// The signal of each link outside the matrix: a measure, or a unit counted after the measures.
    pub(super) sources: Vec<usize>,
    pub(super) outputs: Vec<usize>,
}

fn in_matrix(link: &Link) -> bool {
    match link.from {
        Signal::Indicator(_) => true,
        Signal::Measure(_) => link.added,
        Signal::Unit(_) => false,
    }
}

impl Wiring {
    fn new(graph: &Graph, indicators: usize, measures: usize) -> Wiring {
        let (mut columns, mut matrix_measures) = (0, 0);
        let (mut units, mut sources) = (Vec::new(), Vec::new());
        for unit in &graph.units {
            let first = sources.len();
            for link in &unit.links {
                match link.from {
                    Signal::Measure(measure) if in_matrix(link) => matrix_measures = matrix_measures.max(measure + 1),
                    Signal::Measure(measure) => sources.push(measure),
                    Signal::Unit(from) => sources.push(measures + from),
                    Signal::Indicator(_) => {}
                }
            }
            let column = unit.links.iter().any(in_matrix).then_some(columns);
            columns += usize::from(column.is_some());
            units.push(PackedUnit { role: unit.role, column, links: first..sources.len() });
        }
        let width = columns.next_multiple_of(LANES);
        Wiring { indicators, measures, matrix_measures, width, units, sources, outputs: graph.outputs.clone() }
    }

    /// Where the measures' rows, the other links, the biases and the log gains start, and where the array ends.
    pub(super) fn offsets(&self) -> [usize; 5] {
        let links = (self.indicators + self.matrix_measures) * self.width;
        let biases = links + self.sources.len();
        let gains = biases + self.units.len();
        [self.indicators * self.width, links, biases, gains, (gains + self.units.len()).next_multiple_of(LANES)]
    }

    pub fn classes(&self) -> usize {
        self.outputs.len().max(2)
    }

    /// The place in the array of each of a unit's links, then of its bias and its log gain.
    fn places<'a>(&self, index: usize, unit: &'a Unit) -> impl Iterator<Item = (usize, Parameter<'a>)> {
        let [measure_rows, links, biases, gains, _] = self.offsets();
        let (width, column) = (self.width, self.units[index].column.unwrap_or_default());
        let mut listed = links + self.units[index].links.start;
        let links = unit.links.iter().map(move |link| {
            let place = match link.from {
                Signal::Indicator(indicator) => indicator * width + column,
                Signal::Measure(measure) if in_matrix(link) => measure_rows + measure * width + column,
                Signal::Measure(_) | Signal::Unit(_) => {
                    listed += 1;
                    listed - 1
                }
            };
            (place, Parameter::Link(link))
        });
        links.chain([(biases + index, Parameter::Bias), (gains + index, Parameter::LogGain)])
    }

    /// An array laid out as the weights are, with a value for each parameter and 0 where there is none.
    pub fn pack(&self, graph: &Graph, value: impl Fn(&Unit, Parameter) -> f32) -> Floats {
        let mut packed = Floats::zeros(self.offsets()[4]);
        for (index, unit) in graph.units.iter().enumerate() {
            self.places(index, unit).for_each(|(place, parameter)| packed[place] = value(unit, parameter));
        }
        packed
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Circuit {
    pub wiring: Wiring,
    pub weights: Floats,
}

impl Circuit {
    pub fn new(graph: &Graph, indicators: usize, measures: usize) -> Result<Circuit, TooLarge> {
        let wiring = Wiring::new(graph, indicators, measures);
        TooLarge::check(wiring.offsets()[4])?;
        let weights = wiring.pack(graph, |unit, parameter| match parameter {
            Parameter::Link(link) => link.weight,
            Parameter::Bias => unit.bias,
            Parameter::LogGain => unit.log_gain,
        });
        Ok(Circuit { wiring, weights })
    }

    /// Writes the weights back to the graph that they were packed from.
    fn unpack(&self, graph: &mut Graph) {
        for (index, unit) in graph.units.iter_mut().enumerate() {
            let values: Vec<f32> = self.wiring.places(index, unit).map(|(place, _)| self.weights[place]).collect();
            let targets =
                unit.links.iter_mut().map(|link| &mut link.weight).chain([&mut unit.bias, &mut unit.log_gain]);
            targets.zip(values).for_each(|(target, value)| *target = value);
        }
    }

    /// Calls `read` after the forward pass of each batch of rows, in order.
    pub fn forward_all(&self, features: &Features, mut read: impl FnMut(&[usize], &Pass)) {
        let mut pass = Pass::new(&self.wiring, PREDICTION_BATCH.min(features.rows()));
        let rows: Vec<usize> = (0..features.rows()).collect();
        for batch in rows.chunks(PREDICTION_BATCH) {
            pass.forward(self, features, batch);
            read(batch, &pass);
        }
    }

    /// A row for each row, and a column for each class.
    pub fn probabilities(&self, features: &Features) -> Array2<f32> {
        let classes = self.wiring.classes();
        let mut probabilities = Array2::zeros((features.rows(), classes));
        let cells = probabilities.as_slice_mut().unwrap_or_default();
        self.forward_all(features, |rows, pass| {
            for class in 0..classes {
                rows.iter().zip(pass.probabilities(class)).for_each(|(row, &own)| cells[row * classes + class] = own);
            }
        });
        probabilities
    }
}

/// A graph with its circuit.
#[derive(Clone, Debug)]
pub(crate) struct Net {
    pub graph: Graph,
    pub circuit: Circuit,
}

impl Net {
    pub fn new(graph: Graph, indicators: usize, measures: usize) -> Result<Net, TooLarge> {
        Ok(Net { circuit: Circuit::new(&graph, indicators, measures)?, graph })
    }

    /// Takes the weights of a circuit with the same wiring.
    pub fn set_weights(&mut self, circuit: Circuit) {
        circuit.unpack(&mut self.graph);
        self.circuit = circuit;
    }
}
