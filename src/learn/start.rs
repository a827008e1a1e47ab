//! What a recipe starts from: a softened network with its added links, and the rows as that network sees them.

use std::collections::HashMap;
use std::sync::Arc;

use super::daid;
use crate::network::{Encoding, Features, Network, Role, Signal, Suggestion, TooLarge, Translation, translate_softly};
use crate::schema::{Code, MISSING};
use crate::table::Examples;
use crate::theory::Theory;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Start<'a> {
    Theory {
        theory: &'a Arc<Theory>,
        daid: bool,
    },
    /// An untrained network gives its theory and DAID's suggestions; a trained one, its weights.
    Network(&'a Network),
}

impl Start<'_> {
    pub fn is_trained(self) -> bool {
        matches!(self, Start::Network(network) if network.training().is_some())
    }

    /// The network to train. An exact one trains badly, so a new one is translated with the recipe's `omega`.
    pub fn soften(
        self,
        examples: &Examples,
        omega: f32,
        mut added_weight: impl FnMut() -> f32,
    ) -> Result<Network, TooLarge> {
        let (theory, encoding) = match self {
            Start::Network(network) if self.is_trained() => return Ok(network.clone()),
            Start::Network(network) => (network.theory(), network.encoding().without_measures()),
            Start::Theory { theory, daid: true } => (theory, daid::encoding(theory, examples)),
            Start::Theory { theory, daid: false } => (theory, Encoding::new(theory.schema())),
        };
        let mut translation = translate_softly(theory, encoding, &examples.table, omega)?;
        let open_units = translation.graph.units.iter().filter(|unit| unit.role == Role::Open).count();
        TooLarge::check(open_units * translation.encoding.inputs().count())?;
        let suggestions = match self {
            Start::Theory { daid: true, .. } => daid::suggest(theory, &translation, examples),
            Start::Theory { daid: false, .. } => Vec::new(),
            Start::Network(network) => carry_over(network, &translation),
        };
        daid::follow(&suggestions, &mut translation);
        let Translation { encoding, mut graph, .. } = translation;
        for unit in graph.units.iter_mut().filter(|unit| unit.role == Role::Open) {
            unit.add_links(encoding.inputs().map(|signal: Signal| (signal, added_weight())));
        }
        let mut network = Network::new(theory.clone(), encoding, graph)?;
        network.suggestions = suggestions;
        Ok(network)
    }
}

/// A network's suggestions, for the same rules' units in another translation of its theory.
fn carry_over(network: &Network, translation: &Translation) -> Vec<Suggestion> {
    let open = translation.graph.units.iter().enumerate().filter(|(_, unit)| unit.role == Role::Open);
    let places: HashMap<_, usize> = open.map(|(index, unit)| ((&unit.name, unit.span), index)).collect();
    let carried = network.suggestions().iter().filter_map(|suggestion| {
        let unit = &network.graph().units[suggestion.unit];
        Some(Suggestion { unit: *places.get(&(&unit.name, unit.span))?, ..*suggestion })
    });
    carried.collect()
}

/// The examples that a network's weights have a say in: those that no veto or fixed rule decides.
pub(crate) struct Lesson {
    pub features: Features,
    pub labels: Vec<Code>,
}

impl Lesson {
    pub fn new(network: &Network, examples: &Examples) -> Lesson {
        let undecided = network.guarantees().map(|guarantees| {
            let answers = guarantees.answers(&examples.table);
            examples.select(&(0..examples.rows()).filter(|&row| answers[row] == MISSING).collect::<Vec<_>>())
        });
        let examples = undecided.as_ref().unwrap_or(examples);
        Lesson { features: network.encoder.encode(&examples.table), labels: examples.labels.clone() }
    }

    pub fn rows(&self) -> usize {
        self.labels.len()
    }
}
