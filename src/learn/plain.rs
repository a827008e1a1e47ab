//! Networks that come from no rules: a layer of hidden units, or none, between all the inputs and the outputs.

use std::sync::Arc;

use rand::RngExt;

use super::training_set::{FittedNetwork, TrainingSet};
use super::{Prior, Progress, Random, Schedule, Start};
use crate::model::NetworkSettings;
use crate::model::network::{Encoding, Graph, Net, Network, Parameter, Role, Signal, SparseFeature, TooLarge, Unit};
use crate::table::{Examples, Table};
use crate::theory::{Direction, Theory};

const HIDDEN: usize = 16;

/// The shape of a layered network.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layers<'a> {
    /// The inputs whose indicators it sees, if any.
    pub encoding: Option<&'a Encoding>,
    pub dense: usize,
    pub hidden: usize,
    /// [`Role::Hidden`] or [`Role::Relu`].
    pub role: Role,
    /// Whether the inputs also link straight to the outputs. They always do if there are no hidden units.
    pub shortcuts: bool,
}

impl Layers<'_> {
    pub fn indicators(self) -> usize {
        self.encoding.map_or(0, |encoding| encoding.indicators().len())
    }

    /// A network with these outputs. Links into hidden units and out of them start at random, and the others at zero.
    pub fn net(self, outputs: impl ExactSizeIterator<Item = String>, random: &mut Random) -> Result<Net, TooLarge> {
        let Layers { encoding, dense, hidden, role, shortcuts } = self;
        let indicators = self.indicators();
        let from_inputs = (indicators + dense).saturating_mul(hidden.saturating_add(outputs.len()));
        TooLarge::check_training(from_inputs.saturating_add(hidden.saturating_mul(outputs.len())))?;
        let is_seen = |&indicator: &usize| encoding.is_some_and(|encoding| !encoding.is_protected(indicator));
        let inputs = || (0..indicators).filter(is_seen).map(Signal::Sparse).chain((0..dense).map(Signal::Dense));
        let mut graph = Graph::default();
        add_hidden_units(&mut graph, hidden, role, inputs(), random);
        for name in outputs {
            let mut unit = Unit::new(name, None, Role::Hidden);
            unit.add_links(links_from_hidden(hidden, random));
            unit.add_links(inputs().filter(|_| shortcuts || hidden == 0).map(|input| (input, 0.0)));
            let output = graph.push(unit);
            graph.outputs.push(output);
        }
        Net::new(graph, indicators)
    }
}

fn add_hidden_units(
    graph: &mut Graph,
    count: usize,
    role: Role,
    inputs: impl Iterator<Item = Signal> + Clone,
    random: &mut Random,
) {
    let reach = (3.0 / inputs.clone().count().max(1) as f32).sqrt();
    for index in 1..=count {
        let mut unit = Unit::new(format!("hidden unit {index}"), None, role);
        unit.add_links(inputs.clone().map(|input| (input, random.random_range(-reach..reach))));
        graph.push(unit);
    }
}

/// Small links from a graph's first units.
fn links_from_hidden(count: usize, random: &mut Random) -> impl Iterator<Item = (Signal, f32)> {
    let reach = 0.5 / (count.max(1) as f32).sqrt();
    (0..count).map(move |unit| (Signal::Unit(unit), random.random_range(-reach..reach)))
}

/// The network with so many more units between the inputs and the classes, for what no rule is near.
pub(super) fn with_hidden_units(
    network: Network,
    count: usize,
    role: Role,
    random: &mut Random,
) -> Result<Network, TooLarge> {
    let (encoding, old) = (network.encoding(), network.graph());
    TooLarge::check_training(count.saturating_add(old.units.len()).saturating_mul(encoding.indicators().len().max(1)))?;
    // A gap that the rows never show must not meet a random weight later.
    let starts_at_random = |input: &Signal| match *input {
        Signal::Sparse(index) => {
            !matches!(encoding.indicators()[index], SparseFeature::Missing(_) | SparseFeature::Knot(..))
        }
        _ => true,
    };
    let mut graph = Graph { units: Vec::new(), outputs: old.outputs.iter().map(|unit| unit + count).collect() };
    add_hidden_units(&mut graph, count, role, encoding.inputs().filter(starts_at_random), random);
    graph.units.iter_mut().for_each(|unit| unit.add_links(encoding.inputs().map(|input| (input, 0.0))));
    graph.units.extend(old.units.iter().cloned());
    for link in graph.units[count..].iter_mut().flat_map(|unit| &mut unit.links) {
        if let Signal::Unit(from) = &mut link.from {
            *from += count;
        }
    }
    graph.outputs.iter().for_each(|&output| graph.units[output].add_links(links_from_hidden(count, random)));
    let mut widened = Network::new(network.theory().clone(), encoding.clone(), graph)?;
    widened.suggestions = network.suggestions;
    widened.suggestions.iter_mut().for_each(|suggestion| suggestion.unit += count);
    Ok(widened)
}

/// An untrained network over a theory's inputs, which makes no use of its rules.
fn plain_network(theory: &Arc<Theory>, hidden: usize, table: &Table, random: &mut Random) -> Result<Network, TooLarge> {
    let schema = theory.schema();
    let mut encoding = Encoding::new(schema);
    encoding.add_z_scores(schema, table);
    let dense = encoding.dense().len();
    let layers = Layers { encoding: Some(&encoding), dense, hidden, role: Role::Hidden, shortcuts: false };
    let classes = schema.classes();
    let outputs =
        classes[usize::from(classes.len() == 2)..].iter().map(|class| format!("{} = {class}", schema.output.name));
    let graph = layers.net(outputs, random)?.graph;
    Network::new(theory.clone(), encoding, graph)
}

/// The more links a unit has, the less each may stray: a few can draw a sharp boundary, and hundreds do not overfit.
pub(crate) fn plain_prior(unit: &Unit, parameter: Parameter) -> Prior {
    match parameter {
        Parameter::LogGain => Prior::FROZEN,
        Parameter::Bias => Prior::anchored(0.001),
        Parameter::Link(_) => Prior { is_anchored: false, ..Prior::anchored(0.002 * unit.links.len() as f32) },
    }
}

pub(super) fn train_plain(
    start: Start,
    settings: NetworkSettings,
    directions: &[Direction],
    examples: &Examples,
    random: &mut Random,
    progress: Progress,
) -> Result<FittedNetwork, TooLarge> {
    let mut network = match start {
        Start::Theory { theory, .. } => {
            plain_network(theory, settings.hidden.unwrap_or(HIDDEN), &examples.table, random)?
        }
        Start::Compiled(network) | Start::Trained(network) => network.clone(),
    };
    let constraints = network.constrain(directions)?;
    let training_set = TrainingSet::new(&network, constraints, examples);
    let schedule = Schedule::new(training_set.rows(), 2000, 20, 0.05).with(settings);
    let prior = |unit: &Unit, parameter: Parameter| plain_prior(unit, parameter).with(settings);
    let (packed, losses) = training_set.fit(network.net.packed.clone(), &prior, schedule, random, progress);
    network.net.set_weights(packed);
    Ok(FittedNetwork { network, epochs: schedule.epochs(), losses })
}
