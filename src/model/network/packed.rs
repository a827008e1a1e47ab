//! A graph packed for speed: every weight in one array, and the wiring that says where each lies.
//!
//! The array holds, in order: a matrix with a row for each indicator and a column for each unit that has links from
//! indicators; more rows for the dense features that have added links; the other links; the biases; the log gains.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;

use super::kernels::{Floats, LANES};
use super::{Graph, Link, Role, Signal, Unit};

/// The most weights that a network may have, and the most that are trained, which takes ten times the memory.
const MAX_WEIGHTS: usize = 1 << 25;
const MAX_TRAINED_WEIGHTS: usize = 1 << 22;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the network would have {weights} weights, and the limit is {limit}: it needs one for each input value and \
     each rule that tests an input, so declare fewer inputs or values, or merge rules"
)]
pub struct TooLarge {
    pub weights: usize,
    pub limit: usize,
}

impl TooLarge {
    pub(crate) fn check(weights: usize) -> Result<(), TooLarge> {
        if weights > MAX_WEIGHTS { Err(TooLarge { weights, limit: MAX_WEIGHTS }) } else { Ok(()) }
    }

    pub(crate) fn check_training(weights: usize) -> Result<(), TooLarge> {
        if weights > MAX_TRAINED_WEIGHTS { Err(TooLarge { weights, limit: MAX_TRAINED_WEIGHTS }) } else { Ok(()) }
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
    /// Which output it is, if any.
    pub output: Option<usize>,
    /// Its links outside the matrix, in [`Wiring::sources`].
    pub links: Range<usize>,
}

/// Where the parts after the matrix start in the array of weights, and where that ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Starts {
    pub links: usize,
    pub biases: usize,
    /// On a vector's boundary.
    pub gains: usize,
    end: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Wiring {
    pub indicators: usize,
    /// The dense features that have links outside the matrix.
    pub(super) linked_dense: Vec<usize>,
    /// The dense features that have a row in the matrix: the first so many.
    pub(super) matrix_dense: usize,
    /// The matrix's columns, padded to whole vectors.
    pub width: usize,
    pub(super) units: Vec<PackedUnit>,
    /// The signal of each link outside the matrix: one of the linked dense features, or a unit counted after them.
    pub(super) sources: Vec<usize>,
    pub(super) outputs: Arc<[usize]>,
    pub(super) starts: Starts,
    /// Runs of units that have the same activation function and no links between them.
    pub(super) layers: Vec<Range<usize>>,
}

fn in_matrix(link: &Link) -> bool {
    match link.from {
        Signal::Sparse(_) => true,
        Signal::Dense(_) => link.added,
        Signal::Unit(_) => false,
    }
}

fn layers(graph: &Graph) -> Vec<Range<usize>> {
    let mut layers: Vec<Range<usize>> = Vec::new();
    for (index, unit) in graph.units.iter().enumerate() {
        let fits = |layer: &&mut Range<usize>| {
            (graph.units[layer.start].role == Role::Relu) == (unit.role == Role::Relu)
                && unit.links.iter().all(|link| link.from < Signal::Unit(layer.start))
        };
        match layers.last_mut().filter(fits) {
            Some(layer) => layer.end += 1,
            None => layers.push(index..index + 1),
        }
    }
    layers
}

impl Wiring {
    fn new(graph: &Graph, indicators: usize) -> Wiring {
        let listed = graph.units.iter().flat_map(|unit| &unit.links).filter(|link| !in_matrix(link));
        let linked: IndexSet<usize> = listed
            .filter_map(|link| if let Signal::Dense(feature) = link.from { Some(feature) } else { None })
            .collect();
        let (mut columns, mut matrix_dense) = (0, 0);
        let (mut units, mut sources) = (Vec::new(), Vec::new());
        for unit in &graph.units {
            let first = sources.len();
            for link in &unit.links {
                match link.from {
                    Signal::Dense(feature) if in_matrix(link) => matrix_dense = matrix_dense.max(feature + 1),
                    Signal::Dense(feature) => sources.extend(linked.get_index_of(&feature)),
                    Signal::Unit(from) => sources.push(linked.len() + from),
                    Signal::Sparse(_) => {}
                }
            }
            let column = unit.links.iter().any(in_matrix).then_some(columns);
            columns += usize::from(column.is_some());
            units.push(PackedUnit { role: unit.role, column, output: None, links: first..sources.len() });
        }
        graph.outputs.iter().enumerate().for_each(|(output, &unit)| units[unit].output = Some(output));
        let width = columns.next_multiple_of(LANES);
        let links = (indicators + matrix_dense) * width;
        let biases = links + sources.len();
        let gains = (biases + units.len()).next_multiple_of(LANES);
        let starts = Starts { links, biases, gains, end: gains + units.len().next_multiple_of(LANES) };
        let (linked_dense, outputs) = (linked.into_iter().collect(), graph.outputs[..].into());
        Wiring { indicators, linked_dense, matrix_dense, width, units, sources, outputs, starts, layers: layers(graph) }
    }

    pub fn classes(&self) -> usize {
        self.outputs.len().max(2)
    }

    /// The offset in the array of each of a unit's links, then of its bias and its log gain.
    pub(super) fn offsets<'a>(&self, index: usize, unit: &'a Unit) -> impl Iterator<Item = (usize, Parameter<'a>)> {
        let (Starts { links, biases, gains, .. }, indicators) = (self.starts, self.indicators);
        let (width, column) = (self.width, self.units[index].column.unwrap_or_default());
        let mut listed = links + self.units[index].links.start;
        let links = unit.links.iter().map(move |link| {
            let offset = match link.from {
                Signal::Sparse(indicator) => indicator * width + column,
                Signal::Dense(feature) if in_matrix(link) => (indicators + feature) * width + column,
                Signal::Dense(_) | Signal::Unit(_) => {
                    listed += 1;
                    listed - 1
                }
            };
            (offset, Parameter::Link(link))
        });
        links.chain([(biases + index, Parameter::Bias), (gains + index, Parameter::LogGain)])
    }

    /// An array laid out as the weights are, with a value for each parameter and 0 where there is none.
    pub fn pack(&self, graph: &Graph, value: impl Fn(&Unit, Parameter) -> f32) -> Floats {
        let mut packed = Floats::zeros(self.starts.end);
        for (index, unit) in graph.units.iter().enumerate() {
            self.offsets(index, unit).for_each(|(offset, parameter)| packed[offset] = value(unit, parameter));
        }
        packed
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PackedNetwork {
    pub wiring: Wiring,
    pub weights: Floats,
}

impl PackedNetwork {
    pub fn new(graph: &Graph, indicators: usize) -> Result<PackedNetwork, TooLarge> {
        let wiring = Wiring::new(graph, indicators);
        TooLarge::check(wiring.starts.end)?;
        let weights = wiring.pack(graph, |unit, parameter| match parameter {
            Parameter::Link(link) => link.weight,
            Parameter::Bias => unit.bias,
            Parameter::LogGain => unit.log_gain,
        });
        Ok(PackedNetwork { wiring, weights })
    }

    /// Writes the weights back to the graph that they were packed from.
    fn unpack(&self, graph: &mut Graph) {
        for (index, unit) in graph.units.iter_mut().enumerate() {
            let values: Vec<f32> = self.wiring.offsets(index, unit).map(|(offset, _)| self.weights[offset]).collect();
            let targets =
                unit.links.iter_mut().map(|link| &mut link.weight).chain([&mut unit.bias, &mut unit.log_gain]);
            targets.zip(values).for_each(|(target, value)| *target = value);
        }
    }
}

/// A graph with its packed network.
#[derive(Clone, Debug)]
pub(crate) struct Net {
    pub graph: Graph,
    pub packed: PackedNetwork,
}

impl Net {
    pub fn new(graph: Graph, indicators: usize) -> Result<Net, TooLarge> {
        Ok(Net { packed: PackedNetwork::new(&graph, indicators)?, graph })
    }

    /// Takes the weights of a packed network with the same wiring.
    pub fn set_weights(&mut self, packed: PackedNetwork) {
        packed.unpack(&mut self.graph);
        self.packed = packed;
    }
}
