//! A network that is ready to answer: its theory, its encoding and its weights.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ndarray::Array2;
use rayon::prelude::*;

use super::encoder::CHUNK;
use super::four_mers::FourMers;
use super::kernels::zeros;
use super::{Constraints, Encoder, Encoding, Features, Graph, Net, Signal, TooLarge, translate_exactly};
use crate::table::Table;
use crate::theory::{Direction, Theory};

/// A weight that DAID suggests for an added link, as a share of the weight of one of the unit's antecedents.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Suggestion {
    pub unit: usize,
    pub indicator: usize,
    pub strength: f32,
}

#[derive(Clone, Debug)]
pub struct Network {
    theory: Arc<Theory>,
    pub(crate) encoder: Encoder,
    pub(crate) net: Net,
    /// Strongest first.
    pub(crate) suggestions: Vec<Suggestion>,
}

impl Network {
    /// The untrained network, which gives the theory's answer on every row where the theory has one.
    pub fn compile(theory: Arc<Theory>) -> Result<Network, TooLarge> {
        let translation = translate_exactly(&theory, Encoding::new(theory.schema()))?;
        Network::new(theory, translation.encoding, translation.graph)
    }

    pub(crate) fn new(theory: Arc<Theory>, encoding: Encoding, graph: Graph) -> Result<Network, TooLarge> {
        Ok(Network {
            net: Net::new(graph, encoding.indicators().len())?,
            encoder: Encoder::new(&theory, encoding),
            theory,
            suggestions: Vec::new(),
        })
    }

    /// Moves its weights to the nearest that keep to these directions, and gives the constraints that hold them there.
    pub(crate) fn constrain(&mut self, directions: &[Direction]) -> Result<Constraints, TooLarge> {
        let constraints = Constraints::new(&self.theory, self.encoding(), self.graph(), directions);
        if !constraints.is_empty() {
            constraints.project(&mut self.net.graph);
            self.net = Net::new(std::mem::take(&mut self.net.graph), self.encoding().indicators().len())?;
        }
        Ok(constraints)
    }

    /// The same network, which answers a table of windows sooner and can no longer be trained.
    pub(crate) fn for_windows(&self) -> Network {
        let mut network = self.clone();
        if let Some((four_mers, packed)) = FourMers::new(self.theory.schema(), self.encoding(), self.graph()) {
            (network.encoder.four_mers, network.net.packed) = (Some(four_mers), packed);
        }
        network
    }

    pub fn theory(&self) -> &Arc<Theory> {
        &self.theory
    }

    pub fn encoding(&self) -> &Encoding {
        &self.encoder.encoding
    }

    pub fn graph(&self) -> &Graph {
        &self.net.graph
    }

    /// What DAID suggested for this network's first weights, strongest first.
    pub fn suggestions(&self) -> &[Suggestion] {
        &self.suggestions
    }

    /// A link's source in the theory's words.
    pub fn describe(&self, signal: Signal) -> String {
        match signal {
            Signal::Unit(index) => self.net.graph.units[index].name.clone(),
            input => self.encoding().describe(input, &self.theory).unwrap_or_default(),
        }
    }

    /// As [`Network::describe`], for each unit and then each input, with a number after any name that is taken.
    pub fn names(&self) -> HashMap<Signal, String> {
        let (units, encoding) = ((0..self.graph().units.len()).map(Signal::Unit), self.encoding());
        let inputs =
            (0..encoding.indicators().len()).map(Signal::Sparse).chain((0..encoding.dense().len()).map(Signal::Dense));
        let mut taken = HashSet::new();
        let name = |signal| {
            let stem = self.describe(signal);
            let (mut name, mut number) = (stem.clone(), 1);
            while !taken.insert(name.clone()) {
                number += 1;
                name = format!("{stem} ({number})");
            }
            (signal, name)
        };
        units.chain(inputs).map(name).collect()
    }

    /// A row for each row, and a column for each unit.
    pub fn activations(&self, table: &Table) -> Array2<f32> {
        self.activations_of(&self.encoder.encode(table))
    }

    pub(crate) fn activations_of(&self, features: &Features) -> Array2<f32> {
        let mut activations = Array2::zeros((features.rows(), self.graph().units.len()));
        self.net.packed.forward_all(features, |rows, pass| {
            for (unit, mut column) in activations.columns_mut().into_iter().enumerate() {
                rows.iter().zip(pass.activations(unit)).for_each(|(&row, &own)| column[row] = own);
            }
        });
        activations
    }

    /// A row for each row, and a column for each class.
    pub fn probabilities(&self, table: &Table) -> Array2<f32> {
        let classes = self.theory.schema().class_count();
        let mut cells = zeros(table.rows() * classes);
        let answer_chunk = |(index, cells): (usize, &mut [f32])| {
            let rows = index * CHUNK..table.rows().min((index + 1) * CHUNK);
            self.net.packed.write_probabilities(&self.encoder.encode_rows(table, rows), cells);
        };
        if table.rows() <= CHUNK {
            answer_chunk((0, &mut cells));
        } else {
            cells.par_chunks_mut(CHUNK * classes).enumerate().for_each(answer_chunk);
        }
        Array2::from_shape_vec((table.rows(), classes), cells).expect("each row has every class")
    }
}
