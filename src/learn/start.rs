//! What a recipe starts from: a softened network with its added links.

use std::collections::HashMap;
use std::sync::Arc;

use super::daid;
use super::motifs::fit_motifs;
use super::spline::add_knots;
use crate::model::network::{
    Encoding, Graph, Network, Role, SignalTrends, Slope, Suggestion, TooLarge, Translation, translate_softly,
};
use crate::table::Examples;
use crate::theory::{Direction, Theory};

/// Of a spline along a number.
const ROWS_FOR_AN_INTERVAL: usize = 50;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Start<'a> {
    Theory {
        theory: &'a Arc<Theory>,
        daid: bool,
    },
    /// An untrained network gives its theory, and DAID's suggestions.
    Compiled(&'a Network),
    Trained(&'a Network),
}

impl<'a> Start<'a> {
    pub fn theory(self) -> &'a Arc<Theory> {
        match self {
            Start::Theory { theory, .. } => theory,
            Start::Compiled(network) | Start::Trained(network) => network.theory(),
        }
    }

    /// The declared directions and the written ones, less any of those that earlier training has let go.
    pub fn directions(self) -> Vec<Direction> {
        let is_kept = |direction: &Direction| {
            let Start::Trained(network) = self else { return true };
            let (trends, graph) = (SignalTrends::new(self.theory(), network.encoding(), direction), network.graph());
            let output = graph.outputs[usize::from(direction.class).min(graph.outputs.len() - 1)];
            direction.trend.allows(trends.of_units(graph)[output])
        };
        let written = Direction::written(self.theory()).into_iter().filter(is_kept);
        Direction::declared(self.theory()).into_iter().chain(written).collect()
    }

    pub fn is_trained(self) -> bool {
        matches!(self, Start::Trained(_))
    }

    /// The network to train. An exact one trains badly, so a new one is translated with the recipe's `omega`.
    ///
    /// A `widened` one also has knots along each number, and added links into every class's unit.
    pub fn soften(
        self,
        examples: &Examples,
        omega: f32,
        widened: bool,
        mut added_weight: impl FnMut() -> f32,
    ) -> Result<Network, TooLarge> {
        let (theory, mut encoding) = match self {
            Start::Trained(network) => return Ok(network.clone()),
            Start::Compiled(network) => (network.theory(), network.encoding().without_dense()),
            Start::Theory { theory, daid: true } => (theory, daid::encoding(theory, examples)),
            Start::Theory { theory, daid: false } => (theory, Encoding::new(theory.schema())),
        };
        if widened {
            add_knots(&mut encoding, theory.schema(), &examples.table, examples.rows() / ROWS_FOR_AN_INTERVAL);
        }
        let mut translation = translate_softly(theory, encoding, &examples.table, omega, Slope::Steep)?;
        fit_motifs(&mut translation.encoding, &mut translation.graph, theory, examples);
        let Graph { units, outputs } = &translation.graph;
        let mut open: Vec<usize> = (0..units.len()).filter(|&unit| units[unit].role == Role::Open).collect();
        open.extend(outputs.iter().filter(|&&output| widened && units[output].role != Role::Open));
        TooLarge::check_training(open.len() * translation.encoding.inputs().count())?;
        let suggestions = match self {
            Start::Theory { daid: true, .. } => daid::suggest(theory, &translation, examples),
            Start::Theory { daid: false, .. } => Vec::new(),
            Start::Compiled(network) | Start::Trained(network) => carry_over(network, &translation),
        };
        daid::follow(&suggestions, &mut translation);
        let Translation { encoding, mut graph, .. } = translation;
        for unit in open {
            graph.units[unit].add_links(encoding.inputs().map(|signal| (signal, added_weight())));
        }
        let mut network = Network::new(theory.clone(), encoding, graph)?;
        network.suggestions = suggestions;
        Ok(network)
    }
}

/// A network's suggestions, for another translation of its theory, which has the same open units in the same order.
fn carry_over(network: &Network, translation: &Translation) -> Vec<Suggestion> {
    let open =
        |graph: &Graph| Vec::from_iter((0..graph.units.len()).filter(|&unit| graph.units[unit].role == Role::Open));
    let units: HashMap<usize, usize> = open(network.graph()).into_iter().zip(open(&translation.graph)).collect();
    let carried = |suggestion: &Suggestion| Some(Suggestion { unit: *units.get(&suggestion.unit)?, ..*suggestion });
    network.suggestions().iter().filter_map(carried).collect()
}
