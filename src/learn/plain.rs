//! Networks that come from no rules: a layer of hidden units, or none, between all the inputs and the outputs.

use std::sync::Arc;

use rand::RngExt;

use super::training_set::{FittedNetwork, TrainingSet};
use super::{Prior, Progress, Random, Schedule, Start};
use crate::model::network::{Encoding, Graph, Net, Network, Parameter, Role, Signal, TooLarge, Unit};
use crate::table::{Examples, Table};
use crate::theory::Theory;

/// The shape of a layered network.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layers {
    pub indicators: usize,
    pub dense: usize,
    pub hidden: usize,
    /// [`Role::Hidden`] or [`Role::Relu`].
    pub role: Role,
    /// Whether the inputs also link straight to the outputs. They always do if there are no hidden units.
    pub shortcuts: bool,
}

impl Layers {
    /// A network with these outputs. Links into hidden units and out of them start at random, and the others at zero.
    pub fn net(self, outputs: impl ExactSizeIterator<Item = String>, random: &mut Random) -> Result<Net, TooLarge> {
        let Layers { indicators, dense, hidden, role, shortcuts } = self;
        TooLarge::check_training((indicators + dense).saturating_mul(hidden + outputs.len()) + hidden * outputs.len())?;
        let inputs = || (0..indicators).map(Signal::Sparse).chain((0..dense).map(Signal::Dense));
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

pub(crate) fn add_hidden_units(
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
pub(crate) fn links_from_hidden(count: usize, random: &mut Random) -> impl Iterator<Item = (Signal, f32)> {
    let reach = 0.5 / (count.max(1) as f32).sqrt();
    (0..count).map(move |unit| (Signal::Unit(unit), random.random_range(-reach..reach)))
}

/// An untrained network over a theory's inputs, which makes no use of its rules.
fn plain_network(theory: &Arc<Theory>, hidden: usize, table: &Table, random: &mut Random) -> Result<Network, TooLarge> {
    let schema = theory.schema();
    let mut encoding = Encoding::new(schema);
    encoding.add_z_scores(schema, table);
    let (indicators, dense) = (encoding.indicators().len(), encoding.dense().len());
    let layers = Layers { indicators, dense, hidden, role: Role::Hidden, shortcuts: false };
    let classes = schema.classes();
    let outputs =
        classes[usize::from(classes.len() == 2)..].iter().map(|class| format!("{} = {class}", schema.output.name));
    Network::new(theory.clone(), encoding, layers.net(outputs, random)?.graph)
}

/// The more links a unit has, the less each may stray: a few can draw a sharp boundary, and hundreds do not overfit.
pub(crate) fn plain_prior(unit: &Unit, parameter: Parameter) -> Prior {
    match parameter {
        Parameter::LogGain => Prior::FROZEN,
        Parameter::Bias => Prior::anchored(0.001),
        Parameter::Link(_) => Prior { is_anchored: false, ..Prior::anchored(0.002 * unit.links.len() as f32) },
    }
}

/// A plain network's size, and any changes to its usual schedule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plain {
    pub hidden: usize,
    pub batch: Option<usize>,
    pub epochs: Option<usize>,
}

impl Plain {
    fn schedule(self, rows: usize) -> Schedule {
        let usual = Schedule::new(rows, 2000, 20, 0.05);
        let batch = self.batch.map_or(usual.batch, |batch| batch.min(rows).max(1));
        let visits = self.epochs.map_or(usual.steps * usual.batch, |epochs| epochs.saturating_mul(rows));
        // Smaller batches have noisier gradients, and take more steps.
        let rate = usual.rate * (batch as f32 / usual.batch as f32).sqrt().min(1.0);
        Schedule { rows, batch, steps: visits / batch, rate }
    }
}

pub(super) fn train_plain(
    start: Start,
    plan: Plain,
    examples: &Examples,
    random: &mut Random,
    progress: Progress,
) -> Result<FittedNetwork, TooLarge> {
    let mut network = match start {
        Start::Theory { theory, .. } => plain_network(theory, plan.hidden, &examples.table, random)?,
        Start::Compiled(network) | Start::Trained(network) => network.clone(),
    };
    let training_set = TrainingSet::new(&network, examples);
    let schedule = plan.schedule(training_set.rows());
    let (packed, losses) = training_set.fit(network.net.packed.clone(), &plain_prior, schedule, random, progress);
    network.net.set_weights(packed);
    Ok(FittedNetwork { network, epochs: schedule.epochs(), losses })
}
