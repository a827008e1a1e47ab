//! Which way a network's inputs and units move as one of the table's inputs rises.

use std::ops::Range;

use super::{DenseFeature, Encoding, Graph, Link, Quantity, Signal, Unit, sides};
use crate::theory::schema::Trend;
use crate::theory::{Direction, Theory};

/// How the signals of an encoding follow one input.
pub(crate) struct SignalTrends {
    /// Each indicator or dense feature that moves by itself.
    pub signals: Vec<(Signal, Trend)>,
    /// Runs of indicators, of which a later one is on as the input rises: its values, its intervals or its knots.
    /// A sum over one never falls if the weights never do.
    pub runs: Vec<Range<usize>>,
}

impl SignalTrends {
    pub fn new(theory: &Theory, encoding: &Encoding, direction: &Direction) -> SignalTrends {
        let (input, mut signals, mut runs) = (direction.input, Vec::new(), Vec::new());
        let value = |code| Signal::Sparse(encoding.value(input, code));
        match (&direction.values, theory.schema().input(input).kind.value_names().len()) {
            (Some([_, tested]), _) => signals.extend(tested.iter().map(|&code| (value(code), Trend::Rising))),
            (None, 0 | 1) => {}
            (None, 2) => signals.extend([(value(0), Trend::Falling), (value(1), Trend::Rising)]),
            (None, values) => runs.push(encoding.value(input, 0)..encoding.value(input, 0) + values),
        }
        for (all, more) in [(encoding.intervals(), 1), (encoding.knots(), 0)] {
            let own = all.iter().filter(|own| own.0 == input);
            runs.extend(own.map(|(_, points, first)| *first..first + points.len() + more));
        }
        let dense = encoding.dense().iter().map(|feature| match *feature {
            DenseFeature::ZScore(Quantity::Input(own), _) if own == input => Trend::Rising,
            DenseFeature::ZScore(Quantity::Input(_), _) | DenseFeature::MotifBase { .. } => Trend::Flat,
            DenseFeature::ZScore(Quantity::Derived(number), _) => direction.value(number),
            DenseFeature::Step(condition) => direction.node(condition),
            DenseFeature::Margin(condition, _) => sides(theory, condition)
                .map_or(Trend::Flat, |[left, right]| direction.value(left).join(direction.value(right).opposite())),
        });
        signals.extend((0..).map(Signal::Dense).zip(dense).filter(|(_, trend)| *trend != Trend::Flat));
        SignalTrends { signals, runs }
    }

    /// The trend of each unit, as far as the signs of the weights prove it.
    pub fn of_units(&self, graph: &Graph) -> Vec<Trend> {
        let mut trends: Vec<Trend> = Vec::with_capacity(graph.units.len());
        for unit in &graph.units {
            let weight = |from| unit.link_from(from).map_or(0.0, |link| f64::from(unit.links[link].weight));
            let signals = self.signals.iter().map(|&(from, trend)| trend.times(weight(from)));
            let runs = self.runs.iter().map(|run| trend_along(unit, run, |link| link.weight));
            let units = unit.links.iter().filter_map(|link| match link.from {
                Signal::Unit(from) => Some(trends[from].times(link.weight.into())),
                Signal::Sparse(_) | Signal::Dense(_) => None,
            });
            trends.push(signals.chain(runs).chain(units).fold(Trend::Flat, Trend::join));
        }
        trends
    }
}

/// How a unit's weights go along a run of indicators. An absent link has a weight of 0.
pub(super) fn trend_along(unit: &Unit, run: &Range<usize>, weight: impl Fn(&Link) -> f32) -> Trend {
    let at = |indicator| unit.link_from(Signal::Sparse(indicator)).map_or(0.0, |link| weight(&unit.links[link]));
    let rises = (run.start + 1..run.end).map(|indicator| f64::from(at(indicator) - at(indicator - 1)));
    rises.fold(Trend::Flat, |trend, rise| trend.join(Trend::Rising.times(rise)))
}
