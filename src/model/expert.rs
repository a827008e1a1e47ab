//! Everything that answers is an expert: it takes typed columns and gives class probabilities.

use std::sync::Arc;

use ndarray::{Array2, ArrayView1};

use super::{ColumnExpert, Mixture};
use crate::network::{Network, Role, Unit, overrule};
use crate::schema::{Code, MISSING, Schema};
use crate::symbolic::Decider;
use crate::table::{Examples, Fingerprint, Table};
use crate::theory::Theory;

/// Clones are cheap, and share their weights.
#[derive(Clone, Debug)]
pub enum Expert {
    Rules(Arc<Rules>),
    Network(Arc<Network>),
    Column(Arc<ColumnExpert>),
    Mixture(Arc<Mixture>),
}

/// A theory, ready to answer exactly as it is written.
#[derive(Clone, Debug)]
pub struct Rules {
    theory: Arc<Theory>,
    decider: Decider,
    guarantees: Option<Decider>,
}

impl Rules {
    pub fn theory(&self) -> &Arc<Theory> {
        &self.theory
    }
}

impl From<Arc<Theory>> for Expert {
    fn from(theory: Arc<Theory>) -> Expert {
        Expert::Rules(Arc::new(Rules {
            decider: Decider::new(&theory),
            guarantees: Decider::of_guarantees(&theory),
            theory,
        }))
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

impl From<ColumnExpert> for Expert {
    fn from(column: ColumnExpert) -> Expert {
        Expert::Column(Arc::new(column))
    }
}

impl From<Mixture> for Expert {
    fn from(mixture: Mixture) -> Expert {
        Expert::Mixture(Arc::new(mixture))
    }
}

impl Expert {
    /// The columns that a table for this expert must have, and the classes that it chooses from.
    pub fn schema(&self) -> &Schema {
        self.theory().schema()
    }

    /// The theory that the expert is, or was made from. That of a column or a mixture has declarations alone.
    pub fn theory(&self) -> &Arc<Theory> {
        match self {
            Expert::Rules(rules) => &rules.theory,
            Expert::Network(network) => network.theory(),
            Expert::Column(column) => column.declarations(),
            Expert::Mixture(mixture) => mixture.declarations(),
        }
    }

    /// The expert if it is a network, or else the network in its mixture that has the fewest units from no rule.
    pub fn network(&self) -> Option<&Network> {
        let unruly = |unit: &&Unit| matches!(unit.role, Role::Hidden | Role::Free);
        match self {
            Expert::Network(network) => Some(network),
            Expert::Mixture(mixture) => {
                let networks = mixture.panel().members().iter().filter_map(|member| member.expert.network());
                networks.min_by_key(|network| network.graph().units.iter().filter(unruly).count())
            }
            Expert::Rules(_) | Expert::Column(_) => None,
        }
    }

    /// The tables that it has been fitted to. Those of a mixture's experts are their own.
    pub(crate) fn seen(&self) -> &[Fingerprint] {
        match self {
            Expert::Network(network) => &network.seen,
            Expert::Mixture(mixture) => &mixture.seen,
            Expert::Rules(_) | Expert::Column(_) => &[],
        }
    }

    /// What a model has seen that starts from this expert and is fitted to these rows.
    pub(crate) fn seen_and(&self, examples: &Examples) -> Vec<Fingerprint> {
        let new = Some(Fingerprint::of(examples)).filter(|new| !self.seen().contains(new));
        self.seen().iter().cloned().chain(new).collect()
    }

    /// The class that means "no": false, or a theory's default.
    pub fn negative_class(&self) -> Option<Code> {
        let of_members = || if let Expert::Mixture(mixture) = self { mixture.negative_class() } else { None };
        self.theory().decision().default.or_else(of_members)
    }

    /// The answers that a veto or a fixed rule decides, with [`MISSING`] on other rows; nothing if no rule can.
    pub fn guaranteed(&self, table: &Table) -> Option<Vec<Code>> {
        match self {
            Expert::Rules(rules) => rules.guarantees.as_ref().map(|decider| decider.answers(table)),
            Expert::Network(network) => network.guarantees().map(|decider| decider.answers(table)),
            Expert::Column(_) => None,
            Expert::Mixture(mixture) => mixture.panel().guaranteed(table).map(|guaranteed| guaranteed.answers),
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
            Expert::Column(column) => column.probabilities(table),
            Expert::Mixture(mixture) => mixture.probabilities(table),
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
