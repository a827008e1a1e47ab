//! Everything that answers is an expert: it takes typed columns and gives class probabilities.

use std::sync::Arc;

use ndarray::{Array2, ArrayView1};

use crate::network::{Network, overrule};
use crate::schema::{Code, MISSING, Schema};
use crate::symbolic::Decider;
use crate::table::Table;
use crate::theory::Theory;

/// Clones are cheap, and share their weights.
#[derive(Clone, Debug)]
pub enum Expert {
    Rules(Arc<Rules>),
    Network(Arc<Network>),
}

/// A theory, ready to answer exactly as it is written.
#[derive(Clone, Debug)]
pub struct Rules {
    theory: Arc<Theory>,
    decider: Decider,
}

impl Rules {
    pub fn theory(&self) -> &Arc<Theory> {
        &self.theory
    }
}

impl From<Arc<Theory>> for Expert {
    fn from(theory: Arc<Theory>) -> Expert {
        Expert::Rules(Arc::new(Rules { decider: Decider::new(&theory), theory }))
    }
}

impl From<Theory> for Expert {
    fn from(theory: Theory) -> Expert {
        Arc::new(theory).into()
    }
}

impl From<Network> for Expert {
    fn from(network: Network) -> Expert {
        Expert::Network(Arc::new(network))
    }
}

impl Expert {
    /// The columns that a table for this expert must have, and the classes that it chooses from.
    pub fn schema(&self) -> &Schema {
        match self {
            Expert::Rules(rules) => rules.theory.schema(),
            Expert::Network(network) => network.theory().schema(),
        }
    }

    /// The theory that the expert is, or was made from.
    pub fn theory(&self) -> Option<&Arc<Theory>> {
        match self {
            Expert::Rules(rules) => Some(&rules.theory),
            Expert::Network(network) => Some(network.theory()),
        }
    }

    /// Each row's class, or [`MISSING`] where the expert has no answer.
    pub fn answers(&self, table: &Table) -> Vec<Code> {
        match self {
            Expert::Rules(rules) => rules.decider.answers(table),
            _ => most_probable(&self.probabilities(table)),
        }
    }

    /// A row for each row, and a column for each class. A row without an answer is all zeros.
    pub fn probabilities(&self, table: &Table) -> Array2<f32> {
        match self {
            Expert::Rules(_) => {
                let mut probabilities = Array2::zeros((table.rows(), self.schema().class_count()));
                overrule(&mut probabilities, &self.answers(table));
                probabilities
            }
            Expert::Network(network) => network.probabilities(table),
        }
    }
}

/// Each row's most probable class: the first of equals, and [`MISSING`] for a row of zeros.
pub fn most_probable(probabilities: &Array2<f32>) -> Vec<Code> {
    let best = |row: ArrayView1<f32>| {
        let better = |best: (Code, f32), (class, &chance)| if chance > best.1 { (class, chance) } else { best };
        (0..).zip(&row).fold((MISSING, 0.0), better).0
    };
    probabilities.rows().into_iter().map(best).collect()
}
