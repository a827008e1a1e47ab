//! Makes one expert of several without changing any: Romero and Obradović's three methods, and a better default.

mod auto;
mod columns;
mod competitive;
mod cooperative;
mod gating;
mod request;
mod roster;
mod tree;

use ndarray::Array2;

pub use self::request::Request;
pub use self::roster::{Candidate, Roster, learner_folds};
use crate::analysis::check_guarantees;
use crate::learn::{self, Progress};
use crate::model::mixture::{Clash, Combiner, Panel, Sight};
use crate::model::{Mixture, most_probable};
use crate::network::{Encoder, Encoding, TooLarge};
use crate::schema::{Code, MISSING};
use crate::table::{Examples, Fingerprint, TableError};
use crate::train::UnusedOption;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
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

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Method::Auto => "auto",
            Method::Competitive => "competitive",
            Method::Cooperative => "cooperative",
            Method::Tree => "tree",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct IntegrateOptions {
    pub method: Method,
    /// New networks are trained first and then held, as the other methods always do, and not with the competitive gate.
    pub freeze: bool,
    /// Networks that were given are trained further. Their theories' fixed rules stay.
    pub learn: bool,
    /// The competitive gate's hidden units. The paper's has none.
    pub gate_hidden: usize,
    /// With 2 or more, so many competitive gates, and one above them that chooses between them.
    pub hierarchy: usize,
    pub seed: u64,
}

impl IntegrateOptions {
    /// Refuses any option that would have no effect on these experts.
    fn validate(&self, roster: &Roster, examples: &Examples) -> Result<(), UnusedOption> {
        let (competes, learners) = (self.method == Method::Competitive, roster.learners(self));
        let given = [("freeze", self.freeze), ("gate_hidden", self.gate_hidden > 0), ("hierarchy", self.hierarchy > 1)];
        UnusedOption::refuse(
            &given.map(|(option, given)| (option, given && !competes)),
            "needs the `competitive` method",
        )?;
        UnusedOption::refuse(&[("freeze", self.freeze && learners.is_empty())], "needs a network that learns")?;
        let fixed = roster.learners(&IntegrateOptions::default());
        UnusedOption::refuse(&[("learn", self.learn && learners == fixed)], "needs a model from `compile` or `train`")?;
        let draws_folds = self.method == Method::Auto || !learners.is_empty() && (self.freeze || !competes);
        let is_unused = examples.groups.is_some() && !draws_folds;
        UnusedOption::refuse(
            &[("group", is_unused)],
            "keeps rows in one fold, and this method draws none for these experts",
        )
    }
}

#[derive(Debug, thiserror::Error)]
pub enum IntegrateError {
    #[error("there are no labelled rows to learn from")]
    NoRows,
    #[error("there must be between 2 and {MOST_EXPERTS} experts, and there are {0}")]
    ExpertCount(usize),
    #[error("no expert declares the inputs and the output")]
    NoDeclarations,
    #[error("the output has one class, so there is nothing to decide")]
    OneClass,
    #[error("mixtures are nested more than {MOST_NESTING} deep")]
    TooDeep,
    #[error("`column:{name}` {cause}")]
    Column { name: String, cause: String },
    #[error(transparent)]
    Unused(#[from] UnusedOption),
    #[error(transparent)]
    Clash(#[from] Clash),
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}

const MOST_EXPERTS: usize = 1000;

/// Keeps a model file within the depth that its JSON reader allows.
const MOST_NESTING: usize = 20;

/// Fits a combiner, and any new networks, to rows that were read for [`Roster::schema`].
pub fn integrate(
    roster: &Roster,
    examples: &Examples,
    options: &IntegrateOptions,
    progress: Progress,
) -> Result<Mixture, IntegrateError> {
    if examples.rows() == 0 {
        return Err(IntegrateError::NoRows);
    }
    options.validate(roster, examples)?;
    check_guarantees(roster.schema(), &roster.guarantors(), &examples.table)?;
    let jointly = options.method == Method::Competitive && !options.freeze;
    let (mut panel, opinions) = roster.seat(examples, options, jointly)?;
    progress(0.2);
    let hearing = Hearing::new(&panel, &examples.winsorized(), opinions);
    let progress = &|share: f64| progress(0.2 + 0.8 * share);
    let random = &mut learn::random(options.seed, 0);
    let (sight, combiner) = match options.method {
        Method::Auto => auto::fit(&mut panel, &hearing, &roster.learners(options), random, progress)?,
        Method::Competitive => {
            let learners = if jointly { roster.learners(options) } else { Vec::new() };
            competitive::fit(&mut panel, &hearing, &learners, options, random, progress)?
        }
        Method::Cooperative => cooperative::fit(&panel, &hearing, random, progress)?,
        Method::Tree => tree::fit(&panel, &hearing),
    };
    let (prior, method) = (examples.class_shares(panel.schema().class_count()), options.method.name().to_string());
    Ok(Mixture {
        panel,
        sight,
        combiner,
        class_weights: Vec::new(),
        defers: false,
        prior,
        method,
        seed: options.seed,
        rows: examples.rows(),
        seen: vec![Fingerprint::of(examples)],
        out_of_fold_accuracy: None,
    })
}

/// What a combiner learns from: the rows that no veto or fixed rule decides, and each expert's opinion of them.
struct Hearing {
    examples: Examples,
    opinions: Vec<Array2<f32>>,
}

impl Hearing {
    fn new(panel: &Panel, examples: &Examples, opinions: Vec<Array2<f32>>) -> Hearing {
        let Some(guaranteed) = panel.guaranteed(&examples.table) else {
            return Hearing { examples: examples.clone(), opinions };
        };
        let rows: Vec<usize> = (0..examples.rows()).filter(|&row| guaranteed.answers[row] == MISSING).collect();
        let opinions = opinions.iter().map(|opinion| opinion.select(ndarray::Axis(0), &rows)).collect();
        Hearing { examples: examples.select(&rows), opinions }
    }

    fn answers(&self) -> Vec<Vec<Code>> {
        self.opinions.iter().map(most_probable).collect()
    }

    /// Every input of every expert, with numbers scaled to these rows.
    fn inputs(&self, panel: &Panel) -> Sight {
        let mut encoding = Encoding::new(panel.schema());
        encoding.add_scores(panel.schema(), &self.examples.table);
        Sight { inputs: Some(Encoder::new(&panel.declarations, encoding)), ..Sight::default() }
    }
}

type Fitted = (Sight, Combiner);
