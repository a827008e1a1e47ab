//! A network's graph as nodes, a depth at a time.
//!
//! Links from a signal that many of the units read go into one matrix product. The others are listed for each unit.

use std::collections::BTreeMap;

use super::builder::Tensor;
use super::lines::{MatrixLine, stack, stack_lists};
use super::proto::Element;
use crate::model::network::{Graph, LARGEST_EXPONENT, Link, Role, Signal, Unit};

/// A listed link costs about as much as this many entries in a matrix product.
const LISTED_COST: usize = 16;

/// What a network reads.
#[derive(Clone)]
pub(super) struct FeatureLines<'b> {
    pub indicators: Vec<MatrixLine<'b>>,
    pub dense: Vec<MatrixLine<'b>>,
    /// A line of zeros.
    pub zeros: Tensor<'b>,
}

/// How many lines [`probabilities`] gives.
pub(super) fn classes(graph: &Graph) -> usize {
    graph.outputs.len().max(2)
}

/// A line for each class.
pub(super) fn probabilities<'b>(graph: &Graph, features: &FeatureLines<'b>) -> Tensor<'b> {
    let zeros = features.zeros.line();
    let (mut sums, mut activations) = (vec![zeros; graph.units.len()], vec![zeros; graph.units.len()]);
    for layer in layers(graph) {
        let mut readers: BTreeMap<Signal, usize> = BTreeMap::new();
        layer
            .iter()
            .flat_map(|&unit| links(&graph.units[unit]))
            .for_each(|link| *readers.entry(link.from).or_default() += 1);
        let is_listed = |link: &Link| readers[&link.from] * LISTED_COST < layer.len();
        let mut batches: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &index in &layer {
            let (unit, listed) = (&graph.units[index], links(&graph.units[index]).filter(is_listed).count());
            let batch_key = (unit.role == Role::Relu, (2 * listed).next_power_of_two(), listed < links(unit).count());
            batches.entry(batch_key).or_default().push(index);
        }
        for ((is_relu, ..), batch) in batches {
            let line = |signal| match signal {
                Signal::Sparse(index) => features.indicators[index],
                Signal::Dense(index) => features.dense[index],
                Signal::Unit(index) => activations[index],
            };
            let units: Vec<&Unit> = batch.iter().map(|&unit| &graph.units[unit]).collect();
            let sum = sum(&units, is_listed, line, features.zeros);
            let activation = sum.unary(if is_relu { "Relu" } else { "Sigmoid" });
            for (&unit, lines) in
                batch.iter().zip(sum.lines(batch.len()).into_iter().zip(activation.lines(batch.len())))
            {
                (sums[unit], activations[unit]) = lines;
            }
        }
    }
    // A lone output competes with a sum of zero.
    let rival = (graph.outputs.len() == 1).then_some(zeros);
    let sums = stack(rival.into_iter().chain(graph.outputs.iter().map(|&unit| sums[unit])));
    // The cap leaves every class some chance, which counts where a gate must choose among the experts that it trusts least.
    let odds = (sums - sums.largest_of_lines()).binary("Max", -f64::from(LARGEST_EXPONENT)).unary("Exp");
    odds / odds.sum_of_lines()
}

fn links(unit: &Unit) -> impl Iterator<Item = Link> {
    unit.links.iter().copied().filter(|link| link.weight != 0.0)
}

/// The units at each distance from the inputs.
fn layers(graph: &Graph) -> Vec<Vec<usize>> {
    let mut layers = vec![Vec::new(); graph.depth()];
    graph.depths().into_iter().enumerate().for_each(|(unit, depth)| layers[depth - 1].push(unit));
    layers
}

/// A line for each unit: its gain times the sum of its bias and its links.
fn sum<'b>(
    units: &[&Unit],
    is_listed: impl Fn(&Link) -> bool,
    line: impl Fn(Signal) -> MatrixLine<'b>,
    zeros: Tensor<'b>,
) -> Tensor<'b> {
    let (listed, shared): (Vec<Vec<Link>>, Vec<Vec<Link>>) =
        units.iter().map(|unit| links(unit).partition(&is_listed)).unzip();
    let mut parts = Vec::new();
    let mut signals: Vec<Signal> = shared.iter().flatten().map(|link| link.from).collect();
    signals.sort_unstable();
    signals.dedup();
    if !signals.is_empty() {
        let mut weights = vec![0.0; units.len() * signals.len()];
        for (row, links) in weights.chunks_mut(signals.len()).zip(&shared) {
            links
                .iter()
                .for_each(|link| row[signals.partition_point(|&signal| signal < link.from)] += f64::from(link.weight));
        }
        let weights = zeros.builder.constant(Element::Float, &[units.len(), signals.len()], weights);
        parts.push(weights.binary("MatMul", stack(signals.into_iter().map(&line))));
    }
    let longest = listed.iter().map(Vec::len).max().unwrap_or(0);
    if longest > 0 {
        let lists: Vec<Vec<MatrixLine>> =
            listed.iter().map(|links| links.iter().map(|link| line(link.from)).collect()).collect();
        let weight = |links: &[Link], index: usize| links.get(index).map_or(0.0, |link| link.weight.into());
        let weights = (0..longest).flat_map(|index| listed.iter().map(move |links| weight(links, index)));
        let weights = zeros.builder.constant(Element::Float, &[longest, units.len(), 1], weights);
        parts.push((stack_lists(&lists, |lines| lines[0]) * weights).reduce("ReduceSum", 0, false));
    }
    let linked = parts.into_iter().reduce(|sum, part| sum + part).unwrap_or(zeros);
    let sum = linked + zeros.for_each_line(units.iter().map(|unit| unit.bias));
    let has_gains = units.iter().any(|unit| unit.log_gain != 0.0);
    if has_gains { sum * zeros.for_each_line(units.iter().map(|unit| unit.log_gain.exp())) } else { sum }
}
