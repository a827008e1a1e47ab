//! What a network does on one row: each unit's activation, and what pushed it up or down.
//!
//! A push is what a source adds to a unit's sum, less the middle of what it could add. So an antecedent that is off
//! pushes down, and a category pushes by how its value compares with its other values.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::ops::Range;

use super::by_class;
use super::facts::Fact;
use super::proof::Proof;
use super::wording::shortened;
use crate::model::Prediction;
use crate::model::network::{DenseFeature, Features, Network, Quantity, Role, Signal, SparseFeature, Unit};
use crate::table::Table;
use crate::theory::schema::InputId;

const MAX_UNITS: usize = 1000;
const MAX_PUSHES: usize = 4;

/// A weaker push rounds to nothing when it is printed.
const MIN_PUSH: f32 = 0.05;

/// What a network's units did on one row.
#[derive(Clone, Debug)]
pub struct Activity {
    /// Each class's probability. Where a guarantee decides, that is by the weights alone.
    pub probabilities: Vec<(String, f32)>,
    /// The proof of the veto or the fixed rule that decides the row, whatever the weights say.
    pub guarantee: Option<Proof>,
    /// The outputs, then the units that feed them, a layer at a time.
    pub units: Vec<Activation>,
    /// How many more units come from rules.
    pub omitted: usize,
}

/// One unit on one row.
#[derive(Clone, Debug)]
pub struct Activation {
    /// The unit's name.
    pub name: String,
    /// That of the rule or the comparison that the unit comes from, if it comes from one.
    pub line: Option<usize>,
    /// Its output.
    pub activation: f32,
    /// The strongest first.
    pub pushes: Vec<Push>,
}

/// What one link adds to a unit's sum.
#[derive(Clone, Debug)]
pub struct Push {
    /// The name of the unit or feature that it comes from.
    pub source: String,
    /// In log-odds.
    pub amount: f32,
}

fn comes_from_rule(unit: &Unit) -> bool {
    matches!(unit.role, Role::Open | Role::Inner | Role::Fixed | Role::Threshold)
}

impl Activity {
    /// For a table's first row, on which the model makes this prediction.
    pub(super) fn new(network: &Network, row: &Table, prediction: &Prediction, is_guaranteed: bool) -> Activity {
        let (graph, theory) = (network.graph(), network.theory());
        let signals = Signals::new(network, row);
        let own_output = graph.outputs.get(usize::from(prediction.answers[0]));
        let mut pending: VecDeque<usize> = own_output.into_iter().chain(&graph.outputs).copied().collect();
        let (mut seen, mut units) = (HashSet::new(), Vec::new());
        while units.len() < MAX_UNITS
            && let Some(index) = pending.pop_front()
        {
            if !seen.insert(index) {
                continue;
            }
            let (unit, pushes) = (&graph.units[index], signals.pushes(index));
            // A unit that comes from no rule is worth a line only where it is named as a push.
            pending.extend(pushes.iter().enumerate().filter_map(|(rank, &(source, _))| match source {
                Signal::Unit(from) if rank < MAX_PUSHES || comes_from_rule(&graph.units[from]) => Some(from),
                _ => None,
            }));
            let strongest = pushes.iter().take(MAX_PUSHES).filter(|(_, amount)| amount.abs() >= MIN_PUSH);
            units.push(Activation {
                name: unit.name.clone(),
                line: unit.line,
                activation: signals.activations[index],
                pushes: strongest.map(|&(source, amount)| Push { source: signals.describe(source), amount }).collect(),
            });
        }
        let unseen = graph.units.iter().enumerate().filter(|(index, _)| !seen.contains(index));
        Activity {
            probabilities: by_class(
                theory.schema(),
                if is_guaranteed { signals.probabilities.clone() } else { prediction.probabilities.row(0).to_vec() },
            ),
            guarantee: is_guaranteed.then(|| Proof::of_guarantee(theory, row)),
            units,
            omitted: unseen.filter(|(_, unit)| comes_from_rule(unit)).count(),
        }
    }
}

/// Every signal's value on one row.
struct Signals<'a> {
    network: &'a Network,
    row: &'a Table,
    features: Features,
    sparse: Vec<f32>,
    /// For each sparse feature, those that are its alternatives: one category's values, or one position's bases.
    families: Vec<Range<usize>>,
    activations: Vec<f32>,
    probabilities: Vec<f32>,
}

impl<'a> Signals<'a> {
    fn new(network: &'a Network, row: &'a Table) -> Signals<'a> {
        let (features, packed) = (network.encoder.encode(row), &network.net.packed);
        let (mut activations, mut probabilities) = (Vec::new(), Vec::new());
        packed.forward_all(&features, |_, pass| {
            activations.extend((0..network.graph().units.len()).map(|unit| pass.activations(unit)[0]));
            probabilities.extend((0..packed.wiring.classes()).map(|class| pass.probabilities(class)[0]));
        });
        let mut sparse = vec![0.0; network.encoding().indicators().len()];
        for (index, value) in features.on(0).iter().map(|&on| (on, 1.0)).chain(features.partly_on(0).iter().copied()) {
            sparse[index as usize] = value;
        }
        let mut families = Vec::new();
        for family in network.encoding().indicators().chunk_by(|one, next| family(*one) == family(*next)) {
            families.extend(std::iter::repeat_n(families.len()..families.len() + family.len(), family.len()));
        }
        Signals { network, row, features, sparse, families, activations, probabilities }
    }

    /// The pushes on a unit, the strongest first. A family of sparse features pushes as one, under its first member.
    fn pushes(&self, index: usize) -> Vec<(Signal, f32)> {
        let (units, dense) = (&self.network.graph().units, self.network.encoding().dense());
        let mut families = BTreeMap::<usize, Vec<(f32, f32)>>::new();
        let (mut pushes, mut motifs) = (Vec::new(), BTreeMap::new());
        for link in &units[index].links {
            let (value, is_truth) = match link.from {
                Signal::Sparse(from) => {
                    families.entry(self.families[from].start).or_default().push((link.weight, self.sparse[from]));
                    continue;
                }
                Signal::Dense(from) if let DenseFeature::MotifBase { motif, letter, base, .. } = dense[from] => {
                    let (_, letters) = motifs.entry(motif).or_insert((link.from, BTreeMap::new()));
                    letters.entry(letter).or_insert([(0.0, 0.0); 4])[base] =
                        (link.weight, self.features.dense()[[0, from]]);
                    continue;
                }
                Signal::Dense(from) => (self.features.dense()[[0, from]], matches!(dense[from], DenseFeature::Step(_))),
                Signal::Unit(from) => (self.activations[from], units[from].role != Role::Relu),
            };
            pushes.push((link.from, link.weight * if is_truth { value - 0.5 } else { value }));
        }
        for (first, links) in families {
            let family = self.families[first].clone();
            let unlinked = (links.len() < family.len() || family.len() == 1).then_some(0.0);
            let weights = || links.iter().map(|link| link.0).chain(unlinked);
            let middle = (weights().fold(f32::MAX, f32::min) + weights().fold(f32::MIN, f32::max)) / 2.0;
            let added: f32 = links.iter().map(|(weight, value)| weight * value).sum();
            // That a value is not missing is news only where a rule asks.
            let is_asked = || units[index].links.iter().any(|link| link.from == Signal::Sparse(first) && !link.added);
            if self.sparse[family.clone()].iter().any(|&value| value > 0.0) || family.len() == 1 && is_asked() {
                pushes.push((Signal::Sparse(first), added - middle));
            }
        }
        // A moving motif pushes as one, under its first link.
        let of_letter = |bases: &[(f32, f32); 4]| {
            let [least, most] = [f32::min, f32::max].map(|pick| bases.iter().map(|it| it.0).fold(bases[0].0, pick));
            bases.iter().map(|(weight, share)| weight * share).sum::<f32>() - least.midpoint(most)
        };
        pushes.extend(motifs.into_values().map(|(first, letters)| (first, letters.values().map(of_letter).sum())));
        pushes.iter_mut().for_each(|(_, amount)| *amount *= units[index].log_gain.exp());
        pushes.sort_by(|left, right| right.1.abs().total_cmp(&left.1.abs()));
        pushes
    }

    /// A source as it stands on this row.
    fn describe(&self, source: Signal) -> String {
        let network = self.network;
        let fact = |input| Fact::new(network.theory().schema(), self.row, input, 0).to_string();
        let name = shortened(&network.describe(source));
        match source {
            Signal::Sparse(first) => {
                if let SparseFeature::Knot(input, _) = network.encoding().indicators()[first] {
                    return fact(input);
                }
                let on = self.families[first].clone().filter(|&index| self.sparse[index] > 0.0);
                let on: Vec<_> = on.map(|index| network.describe(Signal::Sparse(index))).collect();
                if on.is_empty() { format!("not {name}") } else { on.join(" or ") }
            }
            Signal::Dense(index) => match (network.encoding().dense()[index], self.features.dense()[[0, index]]) {
                (DenseFeature::ZScore(Quantity::Input(input), _), _) => fact(input),
                (DenseFeature::MotifBase { motif, .. }, _) => {
                    let (schema, aligner) =
                        (network.theory().schema(), &network.encoding().aligners(network.theory())[&motif]);
                    if self.row.column(aligner.input).is_missing(0) {
                        return fact(aligner.input);
                    }
                    let best = aligner.align(self.row, 0..1).best[0] as usize;
                    Fact::of_placement(schema, (self.row, 0), aligner.input, &aligner.placements, best).to_string()
                }
                (DenseFeature::Step(_), 1.0) => format!("{name} is true"),
                (DenseFeature::Step(_), 0.0) => format!("{name} is false"),
                (DenseFeature::Step(_), _) => format!("{name} is unknown"),
                _ => name,
            },
            Signal::Unit(index) => format!("{name} at {:.2}", self.activations[index]),
        }
    }
}

/// Equal for sparse features of which only one is on at a time.
fn family(feature: SparseFeature) -> (InputId, Option<usize>) {
    match feature {
        SparseFeature::Missing(input) | SparseFeature::Value(input, _) => (input, None),
        SparseFeature::Base { input, offset, .. } => (input, Some(offset)),
        SparseFeature::Between(input, ..) | SparseFeature::Knot(input, _) => (input, Some(usize::MAX)),
    }
}
