//! A network that is ready to answer: its theory, its encoding and its weights.

use std::sync::Arc;

use ndarray::Array2;
use rayon::prelude::*;

use super::encoder::SLAB;
use super::kernels::zeros;
use super::{Encoder, Encoding, Graph, Net, Signal, TooLarge, translate_exactly};
use crate::schema::{Code, MISSING};
use crate::symbolic::Decider;
use crate::table::{Fingerprint, Table};
use crate::theory::Theory;

/// A weight that DAID suggests for an added link, as a share of the weight of one of the unit's antecedents.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Suggestion {
    pub unit: usize,
    pub indicator: usize,
    pub strength: f32,
}

/// How a network was last trained.
#[derive(Clone, Debug, PartialEq)]
pub struct Training {
    pub recipe: String,
    pub seed: u64,
    pub rows: usize,
    pub epochs: f64,
}

#[derive(Clone, Debug)]
pub struct Network {
    theory: Arc<Theory>,
    pub(crate) encoder: Encoder,
    pub(crate) net: Net,
    guarantees: Option<Decider>,
    /// Strongest first.
    pub(crate) suggestions: Vec<Suggestion>,
    pub(crate) training: Option<Training>,
    /// The log loss on the training rows, at even intervals through its last training.
    pub(crate) losses: Vec<f32>,
    /// Each table that `train` or DAID has fitted it to.
    pub(crate) seen: Vec<Fingerprint>,
    /// Empty, or the cost of an error on each class.
    pub(crate) class_weights: Vec<f32>,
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
            guarantees: Decider::of_guarantees(&theory),
            theory,
            suggestions: Vec::new(),
            training: None,
            losses: Vec::new(),
            seen: Vec::new(),
            class_weights: Vec::new(),
        })
    }

    pub(crate) fn with_training(mut self, recipe: &str, seed: u64, rows: usize, epochs: f64) -> Network {
        self.training = Some(Training { recipe: recipe.into(), seed, rows, epochs });
        self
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

    pub fn training(&self) -> Option<&Training> {
        self.training.as_ref()
    }

    /// Decides the rows on which a veto or a fixed rule overrules the weights.
    pub fn guarantees(&self) -> Option<&Decider> {
        self.guarantees.as_ref()
    }

    /// A link's source in the theory's words.
    pub fn describe(&self, signal: Signal) -> String {
        match signal {
            Signal::Unit(index) => self.net.graph.units[index].name.clone(),
            input => self.encoding().describe(input, &self.theory).unwrap_or_default(),
        }
    }

    /// A row for each row, and a column for each class.
    pub fn probabilities(&self, table: &Table) -> Array2<f32> {
        let classes = self.theory.schema().class_count();
        let mut cells = zeros(table.rows() * classes);
        let answer_slab = |(index, cells): (usize, &mut [f32])| {
            let rows = index * SLAB..table.rows().min((index + 1) * SLAB);
            self.net.circuit.write_probabilities(&self.encoder.encode_rows(table, rows), cells);
        };
        if table.rows() <= SLAB {
            answer_slab((0, &mut cells));
        } else {
            cells.par_chunks_mut(SLAB * classes).enumerate().for_each(answer_slab);
        }
        let mut probabilities =
            Array2::from_shape_vec((table.rows(), classes), cells).expect("each row has every class");
        tilt(&mut probabilities, &self.class_weights);
        if let Some(guarantees) = &self.guarantees {
            overrule(&mut probabilities, &guarantees.answers(table));
        }
        probabilities
    }
}

/// Makes each row that has an answer certain of it.
pub(crate) fn overrule(probabilities: &mut Array2<f32>, answers: &[Code]) {
    for (mut row, &answer) in probabilities.rows_mut().into_iter().zip(answers).filter(|pair| *pair.1 != MISSING) {
        row.fill(0.0);
        row[usize::from(answer)] = 1.0;
    }
}

/// Scales each class's probability by its weight, if there are weights, so that the likeliest class costs least.
pub(crate) fn tilt(probabilities: &mut Array2<f32>, class_weights: &[f32]) {
    for mut row in probabilities.rows_mut().into_iter().take_while(|_| !class_weights.is_empty()) {
        row.iter_mut().zip(class_weights).for_each(|(probability, weight)| *probability *= weight);
        row /= row.sum().max(f32::MIN_POSITIVE);
    }
}
