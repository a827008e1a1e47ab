//! What users may ask of integration, and what can be wrong with it.

use crate::evaluate::{GoalError, GoalOptions, Scorecard};
use crate::model::mixture::Clash;
use crate::model::network::TooLarge;
use crate::model::{Expert, Method};
use crate::table::{SchemaMismatch, TableError};
use crate::train::{TrainError, UnusedOption};

pub(super) const MAX_EXPERTS: usize = 1000;

/// Keeps a model file within the depth that its JSON reader allows.
pub(super) const MAX_NESTING: usize = 20;

/// How to combine the experts.
#[derive(Clone, Debug, Default)]
pub struct IntegrateOptions {
    /// Which combiner to fit.
    pub method: Method,
    /// New networks are trained first and then held, as the other methods always do, and not with the competitive gate.
    pub freeze: bool,
    /// Models from `compile` or `train` are trained further. Their theories' fixed rules stay.
    pub learn: bool,
    /// The competitive gate's hidden units. The paper's has none.
    pub gate_hidden: usize,
    /// With 2 or more, so many competitive gates, and one above them that chooses between them.
    pub hierarchy: usize,
    /// What is wanted of the answers, in place of the first goals that an expert has.
    pub goal: GoalOptions,
    /// The same seed gives the same model.
    pub seed: u64,
}

/// A mixture, and what its fitting showed.
#[derive(Clone, Debug)]
pub struct Integrated {
    /// The model.
    pub expert: Expert,
    /// Its score and its members' on the rows. That of a member which learnt from them is out of fold, and so is that of
    /// the default method's gates.
    pub card: Scorecard,
    /// The names of the given experts that had been fitted to these very rows.
    pub fitted_before: Vec<String>,
}

impl From<Integrated> for Expert {
    fn from(integrated: Integrated) -> Expert {
        integrated.expert
    }
}

/// Why experts cannot be integrated.
#[derive(Debug, thiserror::Error)]
pub enum IntegrateError {
    /// No row has a label.
    #[error("there are no labelled rows to learn from")]
    NoRows,
    /// So many experts are too few or too many.
    #[error("there must be between 2 and {MAX_EXPERTS} experts, and there are {0}")]
    ExpertCount(usize),
    /// None of them is a theory or a model.
    #[error("no expert declares the inputs and the output")]
    NoDeclarations,
    /// The output has only one class.
    #[error("the output has one class, so there is nothing to decide")]
    OneClass,
    /// Mixtures hold mixtures too deeply.
    #[error("mixtures are nested more than {MAX_NESTING} deep")]
    TooDeep,
    /// A column cannot be an expert.
    #[error("`column:{name}` {cause}")]
    Column {
        /// The column's name.
        name: String,
        /// The rest of a sentence that starts with it.
        cause: String,
    },
    /// The method cannot keep to an input's direction.
    #[error("the `{}` method cannot keep to the direction of `{input}`; the `auto` method can", method.name())]
    MethodBreaksDirection {
        /// The method.
        method: Method,
        /// The input that an expert declares increasing or decreasing.
        input: String,
    },
    /// An expert may go against a direction that another declares.
    #[error(
        "`{expert}` may go against the direction that another expert declares for `{input}`; declare `{input}` alike \
         in its theory, and train again any model of that"
    )]
    ExpertBreaksDirection {
        /// The expert's name.
        expert: String,
        /// The input's.
        input: String,
    },
    /// A model may have learnt from an input that another expert protects.
    #[error(
        "`{expert}` may have learnt from `{input}`, which another expert protects; declare `{input}` protected in its \
         theory, and train it again"
    )]
    ExpertUsesProtected {
        /// The model's name.
        expert: String,
        /// The input's.
        input: String,
    },
    /// An option would have no effect.
    #[error(transparent)]
    Unused(#[from] UnusedOption),
    /// The examples cannot be bound to the roster's schema.
    #[error(transparent)]
    Schema(#[from] SchemaMismatch),
    /// The goal cannot be set, or met.
    #[error(transparent)]
    Goal(#[from] GoalError),
    /// Two experts' declarations or guarantees conflict.
    #[error(transparent)]
    Clash(#[from] Clash),
    /// The table cannot be read.
    #[error(transparent)]
    Table(#[from] TableError),
    /// A member cannot be trained.
    #[error(transparent)]
    Train(#[from] TrainError),
    /// A network would be too large.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}
