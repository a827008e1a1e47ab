//! Holds a fitted output layer to the inputs' directions.
//!
//! A direction is some linear inequalities on the layer's weights. The posterior mean moves to the nearest point that
//! meets them, by the posterior's own distance. So what one link may not say passes to the links that are like it.

use std::collections::HashMap;

use ndarray::Array2;

use super::activity::{Sum, add_links};
use super::regression::Posterior;
use crate::model::network::{Graph, Network, Signal, SignalTrends, Unit};
use crate::theory::Direction;
use crate::theory::schema::Trend;

const MAX_SWEEPS: usize = 200;
const TOLERANCE: f32 = 1e-4;

/// Past this, the work is not worth it for directions that are only written.
const MAX_INEQUALITIES: usize = 4096;

/// That a weighted sum of the links into one output, less the same sum for a rival, is not negative.
struct Inequality {
    /// Among the directions' sums.
    sum: usize,
    output: usize,
    rival: Option<usize>,
    direction: usize,
}

pub(super) struct Inequalities<'a> {
    directions: &'a [Direction],
    /// Those along a run of indicators are in its order, and each starts with the later indicator.
    sums: Vec<Sum>,
    all: Vec<Inequality>,
}

impl<'a> Inequalities<'a> {
    pub fn new(network: &Network, directions: &'a [Direction]) -> Inequalities<'a> {
        let (mut sums, mut all, outputs) = (Vec::new(), Vec::new(), network.graph().outputs.len());
        for (index, direction) in directions.iter().enumerate() {
            let (own, output) = (rises(network, direction), usize::from(direction.class).min(outputs - 1));
            if !direction.is_declared && all.len() + own.len() * outputs > MAX_INEQUALITIES {
                continue;
            }
            let rivals = (0..outputs).filter(|&rival| rival != output).map(Some);
            for rival in rivals.chain((outputs == 1).then_some(None)) {
                all.extend((sums.len()..sums.len() + own.len()).map(|sum| Inequality {
                    sum,
                    output,
                    rival,
                    direction: index,
                }));
            }
            sums.extend(own);
        }
        Inequalities { directions, sums, all }
    }

    /// The weights of these basis functions that keep to the directions, when they are added to the graph's own.
    pub fn project(&self, graph: &Graph, functions: &[Sum], posterior: &Posterior) -> Array2<f32> {
        let mut uses = HashMap::<Signal, Vec<(usize, f32)>>::new();
        for (index, sum) in self.sums.iter().enumerate() {
            sum.iter().for_each(|&(signal, factor)| uses.entry(signal).or_default().push((index, factor)));
        }
        let mut normals = Array2::zeros((self.sums.len(), functions.len()));
        for (column, function) in functions.iter().enumerate() {
            for (signal, weight) in function {
                uses.get(signal)
                    .into_iter()
                    .flatten()
                    .for_each(|&(row, factor)| normals[[row, column]] += factor * weight);
            }
        }
        let moves = posterior.covariance_times(normals.t()).t().as_standard_layout().into_owned();
        let slack = |own: &Inequality| own.difference(|output| value(&self.sums[own.sum], graph, output));
        let variance = |own: &Inequality| normals.row(own.sum).dot(&moves.row(own.sum)) * own.sides().count() as f32;
        let mut held = Vec::from_iter(self.all.iter().map(|own| (own, slack(own), variance(own), 0.0f32)));
        held.retain(|own| own.2 > 1e-12);

        // Hildreth's method: coordinate ascent on the multipliers.
        let mut weights = posterior.mean.t().as_standard_layout().into_owned();
        for _ in 0..MAX_SWEEPS {
            let mut largest = 0.0f32;
            for (own, slack, variance, multiplier) in &mut held {
                let margin = *slack + own.difference(|output| normals.row(own.sum).dot(&weights.row(output)));
                let step = (-margin / *variance).max(-*multiplier);
                for (output, sign) in own.sides().filter(|_| step != 0.0) {
                    weights.row_mut(output).scaled_add(sign * step, &moves.row(own.sum));
                }
                (*multiplier, largest) = (*multiplier + step, largest.max(step * step * *variance));
            }
            if largest < TOLERANCE {
                break;
            }
        }
        weights.reversed_axes()
    }

    /// Takes away what little the projection leaves of any breach of a declared direction, which has one output.
    pub fn enforce(&self, graph: &mut Graph) {
        for own in self.all.iter().filter(|own| self.directions[own.direction].is_declared) {
            let (sum, is_broken) = (&self.sums[own.sum], value(&self.sums[own.sum], graph, own.output) < 0.0);
            let unit = &mut graph.units[graph.outputs[own.output]];
            let weight = sum.get(1).map_or(0.0, |earlier| weight(unit, earlier.0));
            if is_broken {
                unit.links.retain(|link| link.from != sum[0].0);
                add_links(unit, [(sum[0].0, weight)]);
            }
        }
    }
}

impl Inequality {
    fn sides(&self) -> impl Iterator<Item = (usize, f32)> {
        [(self.output, 1.0)].into_iter().chain(self.rival.map(|rival| (rival, -1.0)))
    }

    fn difference(&self, of_output: impl Fn(usize) -> f32) -> f32 {
        self.sides().map(|(output, sign)| sign * of_output(output)).sum()
    }
}

fn weight(unit: &Unit, signal: Signal) -> f32 {
    unit.link_from(signal).map_or(0.0, |link| unit.links[link].weight)
}

fn value(sum: &Sum, graph: &Graph, output: usize) -> f32 {
    sum.iter().map(|&(signal, factor)| factor * weight(&graph.units[graph.outputs[output]], signal)).sum()
}

/// The sums of an output's weights that must not be negative, if it is to follow a direction on every row.
fn rises(network: &Network, direction: &Direction) -> Vec<Sum> {
    let (graph, encoding) = (network.graph(), network.encoding());
    let trends = SignalTrends::new(network.theory(), encoding, direction);
    let sign = if direction.trend == Trend::Rising { 1.0 } else { -1.0 };
    let units = (0..).map(Signal::Unit).zip(trends.of_units(graph)).take(graph.outputs[0]);
    let (values, others): (Vec<_>, Vec<_>) =
        trends.signals.into_iter().partition(|own| matches!(own.0, Signal::Sparse(_)));
    let mut sums = Vec::new();
    for (signal, trend) in others.into_iter().chain(units) {
        let signs: &[f32] = match trend {
            Trend::Rising => &[sign],
            Trend::Falling => &[-sign],
            Trend::Mixed if direction.is_declared => &[1.0, -1.0],
            Trend::Mixed | Trend::Flat => &[],
        };
        sums.extend(signs.iter().map(|&sign| vec![(signal, sign)]));
    }
    let mean = |codes: &[_], sign: f32| {
        Sum::from_iter(
            codes
                .iter()
                .map(|&code| (Signal::Sparse(encoding.value(direction.input, code)), sign / codes.len() as f32)),
        )
    };
    match &direction.values {
        Some([untested, tested]) => sums.push([mean(tested, sign), mean(untested, -sign)].concat()),
        None if !values.is_empty() => sums.push([mean(&[1], sign), mean(&[0], -sign)].concat()),
        None => {}
    }
    let steps = trends.runs.into_iter().flat_map(|run| run.skip(1));
    sums.extend(steps.map(|later| vec![(Signal::Sparse(later), sign), (Signal::Sparse(later - 1), -sign)]));
    sums
}
