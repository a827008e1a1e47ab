//! A saved network. Inputs are named, a theory's conditions and numbers are found by where they are written, and a
//! link's source is its place among the indicators, then the measures, then the units.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Damage, SavedTheory, class_weights, require, restore_seen, save_seen};
use crate::diagnostic::Span;
use crate::network::{
    Encoding, Graph, Link, Measure, Network, Quantity, Role, Scale, Signal, Suggestion, Training, Unit, sides,
};
use crate::schema::{InputId, Kind};
use crate::theory::{Condition, Node, Theory};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::model) struct SavedNetwork {
    theory: SavedTheory,
    encoding: SavedEncoding,
    graph: SavedGraph,
    /// The unit, the indicator and the strength.
    suggestions: Vec<(usize, usize, f32)>,
    training: Option<SavedTraining>,
    losses: Vec<f32>,
    seen: Vec<Vec<i32>>,
    class_weights: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedTraining {
    recipe: String,
    seed: u64,
    rows: usize,
    epochs: f64,
}

impl From<&Network> for SavedNetwork {
    fn from(network: &Network) -> SavedNetwork {
        let (theory, encoding) = (&**network.theory(), network.encoding());
        SavedNetwork {
            theory: SavedTheory::from(theory),
            encoding: SavedEncoding::new(encoding, theory),
            graph: SavedGraph::new(network.graph(), encoding.indicators().len(), encoding.measures().len()),
            suggestions: network.suggestions().iter().map(|own| (own.unit, own.indicator, own.strength)).collect(),
            losses: network.losses.clone(),
            seen: save_seen(&network.seen),
            class_weights: network.class_weights.clone(),
            training: network.training().cloned().map(|Training { recipe, seed, rows, epochs }| SavedTraining {
                recipe,
                seed,
                rows,
                epochs,
            }),
        }
    }
}

impl SavedNetwork {
    pub(super) fn restore(self) -> Result<Network, Damage> {
        let theory = self.theory.restore()?;
        let encoding = self.encoding.restore(&theory)?;
        let indicators = encoding.indicators().len();
        let graph = self.graph.restore(indicators, encoding.measures().len(), theory.schema().class_count())?;
        let fits = |own: &(usize, usize, f32)| own.0 < graph.units.len() && own.1 < indicators && own.2.abs() <= 1.0;
        require(self.suggestions.iter().all(fits), "a suggestion is for a link that the network cannot have")?;
        let mut network = Network::new(theory, encoding, graph).map_err(|error| error.to_string())?;
        network.suggestions = self
            .suggestions
            .into_iter()
            .map(|(unit, indicator, strength)| Suggestion { unit, indicator, strength })
            .collect();
        network.training =
            self.training.map(|SavedTraining { recipe, seed, rows, epochs }| Training { recipe, seed, rows, epochs });
        require(self.losses.iter().all(|loss| loss.abs() < 100.0), "a loss is out of range")?;
        (network.losses, network.seen) = (self.losses, restore_seen(self.seen)?);
        network.class_weights = class_weights(self.class_weights, network.theory())?;
        Ok(network)
    }
}

/// The bytes of the theory's source from which something comes: the first, and the one after the last.
type SavedSpan = (u32, u32);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedEncoding {
    cuts: Vec<(String, Vec<f64>)>,
    knots: Vec<(String, Vec<f64>)>,
    measures: Vec<SavedMeasure>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum SavedMeasure {
    Input { name: String, mean: f64, deviation: f64 },
    Derived { span: SavedSpan, mean: f64, deviation: f64 },
    Step { span: SavedSpan },
    Margin { span: SavedSpan, spread: f64 },
}

impl SavedEncoding {
    pub(super) fn new(encoding: &Encoding, theory: &Theory) -> SavedEncoding {
        let name = |input| theory.schema().input(input).name.clone();
        let span = |node| (theory.span(node).start, theory.span(node).end);
        let measures = encoding.measures().iter().map(|measure| match *measure {
            Measure::Score(Quantity::Input(input), Scale { mean, deviation }) => {
                SavedMeasure::Input { name: name(input), mean, deviation }
            }
            Measure::Score(Quantity::Derived(number), Scale { mean, deviation }) => {
                SavedMeasure::Derived { span: span(Node::Number(number)), mean, deviation }
            }
            Measure::Margin(condition, spread) => {
                SavedMeasure::Margin { span: span(Node::Condition(condition)), spread }
            }
            Measure::Step(condition) => SavedMeasure::Step { span: span(Node::Condition(condition)) },
        });
        let named =
            |points: &[(InputId, Vec<f64>, usize)]| points.iter().map(|own| (name(own.0), own.1.clone())).collect();
        SavedEncoding {
            cuts: named(encoding.intervals()),
            knots: named(encoding.knots()),
            measures: measures.collect(),
        }
    }

    pub(super) fn restore(self, theory: &Theory) -> Result<Encoding, Damage> {
        let numbers = theory.schema().inputs_by_id().filter(|(_, field)| matches!(field.kind, Kind::Number { .. }));
        let inputs: HashMap<&str, InputId> = numbers.map(|(input, field)| (&*field.name, input)).collect();
        let input = |name: &str| inputs.get(name).copied().ok_or_else(|| format!("`{name}` is not a number input"));
        let span = |node| (theory.span(node).start, theory.span(node).end);
        // Of two nodes with one span, the first is the one that is written there.
        let written = theory.conditions().rev().filter(|(_, condition)| !matches!(condition, Condition::Not(_)));
        let conditions: HashMap<_, _> = written.map(|(id, _)| (span(Node::Condition(id)), id)).collect();
        let derived: HashMap<_, _> = theory.numbers().rev().map(|(id, _)| (span(Node::Number(id)), id)).collect();
        let unwritten = "an input of the network is not in its theory";
        let score = |quantity, mean, deviation: f64| {
            require(deviation > 0.0, "a scale is not positive")
                .map(|()| Measure::Score(quantity, Scale { mean, deviation }))
        };

        let mut encoding = Encoding::new(theory.schema());
        for (name, cuts) in self.cuts {
            require(cuts.is_sorted(), "cut points are out of order")?;
            encoding.add_intervals(input(&name)?, cuts);
        }
        for (name, knots) in self.knots {
            require(knots.len() > 1 && knots.is_sorted(), "knots are out of order")?;
            encoding.add_knots(input(&name)?, knots);
        }
        for measure in self.measures {
            encoding.add_measure(match measure {
                SavedMeasure::Input { name, mean, deviation } => {
                    score(Quantity::Input(input(&name)?), mean, deviation)?
                }
                SavedMeasure::Derived { span, mean, deviation } => {
                    score(Quantity::Derived(*derived.get(&span).ok_or(unwritten)?), mean, deviation)?
                }
                SavedMeasure::Margin { span, spread } => {
                    let comparison = conditions.get(&span).filter(|&&id| sides(theory, id).is_some() && spread > 0.0);
                    Measure::Margin(*comparison.ok_or(unwritten)?, spread)
                }
                SavedMeasure::Step { span } => Measure::Step(*conditions.get(&span).ok_or(unwritten)?),
            });
        }
        Ok(encoding)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedGraph {
    units: Vec<SavedUnit>,
    pub(super) outputs: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedUnit {
    name: String,
    span: SavedSpan,
    #[serde(with = "SavedRole")]
    role: Role,
    bias: f32,
    log_gain: f32,
    links: Vec<(usize, f32)>,
    added_links: Vec<(usize, f32)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Role", rename_all = "snake_case")]
enum SavedRole {
    Open,
    Inner,
    Fixed,
    Threshold,
    Hidden,
    Free,
}

impl SavedGraph {
    pub(super) fn new(graph: &Graph, indicators: usize, measures: usize) -> SavedGraph {
        let place = |signal| match signal {
            Signal::Indicator(index) => index,
            Signal::Measure(index) => indicators + index,
            Signal::Unit(index) => indicators + measures + index,
        };
        let units = graph.units.iter().map(|unit| {
            let links = |added| {
                unit.links
                    .iter()
                    .filter(|link| link.added == added)
                    .map(|link| (place(link.from), link.weight))
                    .collect()
            };
            SavedUnit {
                name: unit.name.clone(),
                span: (unit.span.start, unit.span.end),
                role: unit.role,
                bias: unit.bias,
                log_gain: unit.log_gain,
                links: links(false),
                added_links: links(true),
            }
        });
        SavedGraph { units: units.collect(), outputs: graph.outputs.clone() }
    }

    pub(super) fn restore(self, indicators: usize, measures: usize, classes: usize) -> Result<Graph, Damage> {
        let signal = |place: usize| match place {
            _ if place < indicators => Signal::Indicator(place),
            _ if place < indicators + measures => Signal::Measure(place - indicators),
            _ => Signal::Unit(place - indicators - measures),
        };
        let mut graph = Graph { units: Vec::new(), outputs: self.outputs };
        for SavedUnit { name, span: (start, end), role, bias, log_gain, links, added_links } in self.units {
            let links =
                links.into_iter().map(|link| (link, false)).chain(added_links.into_iter().map(|link| (link, true)));
            let mut links: Vec<Link> =
                links.map(|((from, weight), added)| Link { from: signal(from), weight, added }).collect();
            links.sort_by_key(|link| link.from);
            let forwards = links.last().is_none_or(|link| link.from < Signal::Unit(graph.units.len()));
            require(
                forwards && links.windows(2).all(|pair| pair[0].from < pair[1].from),
                "a unit's links are tangled",
            )?;
            let moderate =
                links.iter().map(|link| link.weight).chain([bias, log_gain.exp()]).all(|own| own.abs() < 1e12);
            require(moderate, "a weight is out of range")?;
            graph.units.push(Unit { name, span: Span { start, end }, role, bias, log_gain, links });
        }
        let one_a_class = graph.outputs.len() == classes || (graph.outputs.len(), classes) == (1, 2);
        require(
            one_a_class && graph.outputs.iter().all(|&unit| unit < graph.units.len()),
            "the outputs are not the classes",
        )?;
        Ok(graph)
    }
}
