//! How a model was made, and from which tables. No answer depends on it.

use serde::{Deserialize, Serialize};

use crate::table::{Digest, Examples};

/// How a model was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provenance {
    /// Its last training, if it has had one.
    pub training: Option<Training>,
    /// Each table that it has been fitted to, by training or by DAID.
    pub tables: Vec<Digest>,
}

impl Provenance {
    /// The tables of a model that starts from this one and is fitted to these rows.
    pub(crate) fn tables_and(&self, examples: &Examples) -> Vec<Digest> {
        let new = Some(Digest::of(examples)).filter(|new| !self.tables.contains(new));
        self.tables.iter().cloned().chain(new).collect()
    }

    /// Whether the model was fitted to just these rows.
    pub fn includes(&self, examples: &Examples) -> bool {
        !self.tables.is_empty() && self.tables.contains(&Digest::of(examples))
    }
}

/// One run of `train` or `integrate`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Training {
    /// Which of the two, and by what means.
    pub procedure: Procedure,
    /// The seed of its random choices.
    pub seed: u64,
    /// How many labelled rows it had.
    pub rows: usize,
    /// The passes over the rows that training a network took.
    pub epochs: f64,
    /// A network's log loss on the training rows, at even intervals through those epochs.
    pub losses: Vec<f32>,
    /// Its accuracy on rows while they were left out, if the procedure measures that.
    pub out_of_fold_accuracy: Option<f64>,
    /// Those that were given in place of the recipe's own.
    #[serde(default, skip_serializing_if = "NetworkSettings::is_empty")]
    pub settings: NetworkSettings,
}

/// Changes to how a recipe trains its one network. Each field is the training option of that name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct NetworkSettings {
    pub omega: Option<f32>,
    pub rate: Option<f32>,
    pub penalty: Option<f32>,
    pub epochs: Option<usize>,
    pub batch: Option<usize>,
    pub hidden: Option<usize>,
}

impl NetworkSettings {
    fn is_empty(&self) -> bool {
        *self == NetworkSettings::default()
    }
}

impl Training {
    pub(crate) fn new(procedure: Procedure, seed: u64, rows: usize) -> Training {
        let settings = NetworkSettings::default();
        Training { procedure, seed, rows, epochs: 0.0, losses: Vec::new(), out_of_fold_accuracy: None, settings }
    }
}

/// What fitted a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Procedure {
    /// A recipe for a theory.
    Train(Recipe),
    /// A method for several experts.
    Integrate(Method),
}

/// A way to train a theory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Recipe {
    /// The most accurate: a blend of a Bayesian model, a network and the refined rules
    #[default]
    Auto,
    /// One network, with its weights tied to the rules
    Network,
    /// The paper's backpropagation
    Classic,
    /// A network that ignores the rules, to show what they are worth
    Plain,
}

/// A way to combine experts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The most accurate: gates that also see the experts' answers, predicates and margins
    #[default]
    Auto,
    /// A gate that picks an expert from the inputs
    Competitive,
    /// A network over the experts' answers
    Cooperative,
    /// A decision tree that picks an expert from the inputs
    Tree,
}

impl Recipe {
    /// The word by which users ask for it.
    pub fn name(self) -> &'static str {
        match self {
            Recipe::Auto => "auto",
            Recipe::Network => "network",
            Recipe::Classic => "classic",
            Recipe::Plain => "plain",
        }
    }
}

impl Method {
    /// The word by which users ask for it.
    pub fn name(self) -> &'static str {
        match self {
            Method::Auto => "auto",
            Method::Competitive => "competitive",
            Method::Cooperative => "cooperative",
            Method::Tree => "tree",
        }
    }
}

impl Procedure {
    /// The name of the recipe or the method.
    pub fn name(self) -> &'static str {
        match self {
            Procedure::Train(recipe) => recipe.name(),
            Procedure::Integrate(method) => method.name(),
        }
    }
}
