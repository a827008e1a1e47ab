//! A saved network. Inputs and predicates are named, other conditions and numbers are written out in the language, and
//! a link's source is its index among the sparse features, then the dense ones, then the units.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::network::{
    DenseFeature, Encoding, Graph, Link, Network, Quantity, Role, Scale, Signal, Suggestion, Unit, sides,
};
use crate::theory::schema::InputId;
use crate::theory::{ExpressionText, Node, Theory};

/// Why a saved model cannot be restored.
pub(super) type Damage = String;

pub(super) fn require(holds: bool, damage: &str) -> Result<(), Damage> {
    if holds { Ok(()) } else { Err(damage.to_string()) }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedNetwork {
    encoding: SavedEncoding,
    graph: SavedGraph,
    suggestions: Vec<Suggestion>,
}

impl From<&Network> for SavedNetwork {
    fn from(network: &Network) -> SavedNetwork {
        let encoding = network.encoding();
        SavedNetwork {
            encoding: SavedEncoding::new(encoding, network.theory()),
            graph: SavedGraph::new(network.graph(), encoding.indicators().len(), encoding.dense().len()),
            suggestions: network.suggestions().to_vec(),
        }
    }
}

impl SavedNetwork {
    pub(super) fn restore(self, theory: &Arc<Theory>) -> Result<Network, Damage> {
        let encoding = self.encoding.restore(theory)?;
        let indicators = encoding.indicators().len();
        let graph = self.graph.restore(indicators, encoding.dense().len(), theory.schema().class_count())?;
        let fits = |own: &Suggestion| own.unit < graph.units.len() && own.indicator < indicators;
        let are_sound = self.suggestions.iter().all(|own| fits(own) && own.strength.abs() <= 1.0);
        require(are_sound, "a suggestion is for a link that the network cannot have")?;
        let mut network = Network::new(theory.clone(), encoding, graph).map_err(|error| error.to_string())?;
        network.suggestions = self.suggestions;
        Ok(network)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SavedEncoding {
    cuts: Vec<SavedPoints>,
    knots: Vec<SavedPoints>,
    dense: Vec<SavedFeature>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedPoints {
    input: String,
    points: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum SavedFeature {
    Input { name: String, mean: f64, deviation: f64 },
    Number { expression: String, mean: f64, deviation: f64 },
    Margin { expression: String, deviation: f64 },
    Condition { expression: String },
    Predicate { name: String },
    MotifBase { motif: String, letter: usize, base: usize, weight: i8 },
}

impl SavedFeature {
    pub(super) fn all(dense: &[DenseFeature], theory: &Theory) -> Vec<SavedFeature> {
        let predicates: HashMap<_, _> = theory.predicates().map(|(_, own)| (own.definition, &own.name)).collect();
        let saved = dense.iter().map(|feature| match *feature {
            DenseFeature::ZScore(Quantity::Input(input), Scale { mean, deviation }) => {
                SavedFeature::Input { name: theory.schema().input(input).name.clone(), mean, deviation }
            }
            DenseFeature::ZScore(Quantity::Derived(number), Scale { mean, deviation }) => {
                SavedFeature::Number { expression: theory.print(Node::Number(number)), mean, deviation }
            }
            DenseFeature::Margin(condition, deviation) => {
                SavedFeature::Margin { expression: theory.print(Node::Condition(condition)), deviation }
            }
            DenseFeature::MotifBase { motif, letter, base, weight } => {
                SavedFeature::MotifBase { motif: theory.print(Node::Number(motif)), letter, base, weight }
            }
            DenseFeature::Step(condition) => match predicates.get(&condition) {
                Some(&name) => SavedFeature::Predicate { name: name.clone() },
                None => SavedFeature::Condition { expression: theory.print(Node::Condition(condition)) },
            },
        });
        saved.collect()
    }

    fn expression(&self) -> Option<ExpressionText<'_>> {
        match self {
            SavedFeature::Number { expression, .. } => Some(ExpressionText::Number(expression)),
            SavedFeature::Margin { expression, .. } | SavedFeature::Condition { expression } => {
                Some(ExpressionText::Condition(expression))
            }
            SavedFeature::Input { .. } | SavedFeature::Predicate { .. } | SavedFeature::MotifBase { .. } => None,
        }
    }
}

impl SavedEncoding {
    pub(super) fn new(encoding: &Encoding, theory: &Theory) -> SavedEncoding {
        let saved = |(input, points, _): &(InputId, Vec<f64>, usize)| SavedPoints {
            input: theory.schema().input(*input).name.clone(),
            points: points.clone(),
        };
        SavedEncoding {
            cuts: encoding.intervals().iter().map(saved).collect(),
            knots: encoding.knots().iter().map(saved).collect(),
            dense: SavedFeature::all(encoding.dense(), theory),
        }
    }

    pub(super) fn restore(self, theory: &Theory) -> Result<Encoding, Damage> {
        const UNWRITTEN: &str = "an input of the network is not in its theory";
        let numbers = theory.schema().number_inputs();
        let inputs: HashMap<&str, InputId> = numbers.map(|(input, field)| (&*field.name, input)).collect();
        let input = |name: &str| inputs.get(name).copied().ok_or_else(|| format!("`{name}` is not a number input"));
        let predicates: HashMap<_, _> = theory.predicates().map(|(_, own)| (&own.name, own.definition)).collect();
        let expressions: Vec<ExpressionText> = self.dense.iter().filter_map(SavedFeature::expression).collect();
        let mut nodes = theory.find(&expressions).ok_or(UNWRITTEN)?.into_iter();
        let motifs: HashMap<_, _> =
            theory.moving_motifs().map(|(id, motif)| (theory.print(id), (id, motif.tested().count()))).collect();
        let positive = |deviation: f64| require(deviation > 0.0, "a scale is not positive").map(|()| deviation);

        let mut encoding = Encoding::new(theory.schema());
        for SavedPoints { input: name, points } in self.cuts {
            require(points.is_sorted(), "cut points are out of order")?;
            encoding.add_intervals(input(&name)?, points);
        }
        for SavedPoints { input: name, points } in self.knots {
            require(points.len() > 1 && points.is_sorted(), "knots are out of order")?;
            encoding.add_knots(input(&name)?, points);
        }
        for feature in &self.dense {
            encoding.add_dense(match (feature, feature.expression().and_then(|_| nodes.next())) {
                (&SavedFeature::Input { ref name, mean, deviation }, _) => {
                    DenseFeature::ZScore(Quantity::Input(input(name)?), Scale { mean, deviation: positive(deviation)? })
                }
                (&SavedFeature::Number { mean, deviation, .. }, Some(Node::Number(number))) => {
                    DenseFeature::ZScore(Quantity::Derived(number), Scale { mean, deviation: positive(deviation)? })
                }
                (&SavedFeature::Margin { deviation, .. }, Some(Node::Condition(id))) if sides(theory, id).is_some() => {
                    DenseFeature::Margin(id, positive(deviation)?)
                }
                (SavedFeature::Condition { .. }, Some(Node::Condition(id))) => DenseFeature::Step(id),
                (SavedFeature::Predicate { name }, _) => DenseFeature::Step(*predicates.get(name).ok_or(UNWRITTEN)?),
                (&SavedFeature::MotifBase { ref motif, letter, base, weight }, _) => {
                    let &(motif, _) = motifs.get(motif).filter(|it| letter < it.1 && base < 4).ok_or(UNWRITTEN)?;
                    DenseFeature::MotifBase { motif, letter, base, weight }
                }
                _ => return Err(UNWRITTEN.into()),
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
    line: Option<usize>,
    role: Role,
    bias: f32,
    log_gain: f32,
    links: Vec<(usize, f32)>,
    added_links: Vec<(usize, f32)>,
}

impl SavedGraph {
    pub(super) fn new(graph: &Graph, indicators: usize, dense: usize) -> SavedGraph {
        let index = |signal| match signal {
            Signal::Sparse(index) => index,
            Signal::Dense(index) => indicators + index,
            Signal::Unit(index) => indicators + dense + index,
        };
        let units = graph.units.iter().map(|unit| {
            let links = |added| {
                unit.links
                    .iter()
                    .filter(|link| link.added == added)
                    .map(|link| (index(link.from), link.weight))
                    .collect()
            };
            SavedUnit {
                name: unit.name.clone(),
                line: unit.line,
                role: unit.role,
                bias: unit.bias,
                log_gain: unit.log_gain,
                links: links(false),
                added_links: links(true),
            }
        });
        SavedGraph { units: units.collect(), outputs: graph.outputs.clone() }
    }

    pub(super) fn restore(self, indicators: usize, dense: usize, classes: usize) -> Result<Graph, Damage> {
        let signal = |index: usize| match index {
            _ if index < indicators => Signal::Sparse(index),
            _ if index < indicators + dense => Signal::Dense(index - indicators),
            _ => Signal::Unit(index - indicators - dense),
        };
        let mut graph = Graph { units: Vec::new(), outputs: self.outputs };
        for SavedUnit { name, line, role, bias, log_gain, links, added_links } in self.units {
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
            graph.units.push(Unit { name, line, role, bias, log_gain, links });
        }
        let one_a_class = graph.outputs.len() == classes || (graph.outputs.len(), classes) == (1, 2);
        require(
            one_a_class && graph.outputs.iter().all(|&unit| unit < graph.units.len()),
            "the outputs are not the classes",
        )?;
        Ok(graph)
    }
}
