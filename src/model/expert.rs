//! An expert, and the scorers that it can hold. One of them, a mixture, holds further experts.

use std::sync::{Arc, OnceLock};

use ndarray::{Array2, Axis, concatenate};
use rayon::prelude::*;

use super::background::Background;
use super::column::ColumnScorer;
use super::mixture::{Combiner, MetaFeatures, calibrate};
use super::policy::{Guarantees, Policy};
use super::probabilities::{one_hot, or_prior};
use super::provenance::{Procedure, Provenance, Recipe, Training};
use crate::model::network::{Network, Role, Unit};
use crate::model::symbolic::Decider;
use crate::table::{Projection, RowReader, Table};
use crate::theory::schema::{Code, InputId, MISSING, Schema};
use crate::theory::{ClassShare, Goal, Rejected, Theory, print};

/// Anything that answers: a theory, or a model. Clones are cheap, and share their weights.
#[derive(Clone, Debug)]
pub struct Expert {
    theory: Arc<Theory>,
    pub(crate) scorer: Scorer,
    pub(crate) policy: Policy,
    pub(crate) provenance: Arc<Provenance>,
    /// The inputs' distributions in the rows that it was fitted to.
    pub(crate) background: Option<Arc<Background>>,
    /// Made when the first row is given by name.
    pub(super) row_reader: Arc<OnceLock<RowReader>>,
}

/// What gives an expert's probabilities.
#[derive(Clone, Debug)]
pub enum Scorer {
    /// The theory as it is written, which is certain of each answer that it has.
    Rules(Arc<Decider>),
    /// A network made from the theory.
    Network(Arc<Network>),
    /// Another system's predictions, which are in the table.
    Column(ColumnScorer),
    /// Several experts, combined.
    Mixture(Arc<Mixture>),
}

/// An expert's answers to some rows, and the probabilities that they come from.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// As from [`Expert::answers`].
    pub answers: Vec<Code>,
    /// As from [`Expert::probabilities`].
    pub probabilities: Array2<f32>,
}

impl From<Arc<Theory>> for Expert {
    fn from(theory: Arc<Theory>) -> Expert {
        let scorer = Scorer::Rules(Arc::new(Decider::new(&theory)));
        Expert::new(theory, scorer, Policy::default(), Provenance::default())
    }
}

impl From<Theory> for Expert {
    fn from(theory: Theory) -> Expert {
        Arc::new(theory).into()
    }
}

/// An untrained network.
impl From<Network> for Expert {
    fn from(network: Network) -> Expert {
        let policy = Policy { adjusts_probabilities: true, ..Policy::default() };
        Expert::new(network.theory().clone(), Scorer::Network(network.into()), policy, Provenance::default())
    }
}

/// A theory that has these declarations and no rules.
pub(crate) fn declare(name: &str, schema: &Schema) -> Result<Arc<Theory>, Rejected> {
    Theory::parse(name, print::declarations(schema)).map(Arc::new)
}

impl Expert {
    pub(crate) fn new(theory: Arc<Theory>, scorer: Scorer, policy: Policy, provenance: Provenance) -> Expert {
        let (provenance, row_reader) = (provenance.into(), Arc::default());
        let mut expert = Expert { theory, scorer, policy: Policy::default(), provenance, background: None, row_reader };
        // A theory's own answers keep its guarantees.
        if !matches!(expert.scorer, Scorer::Rules(_)) {
            let guarantors = expert.guarantors().into_iter();
            let guarantees = guarantors.filter_map(|own| Guarantees::of(&own.theory, own.projection, own.member));
            expert.policy.guarantees = guarantees.collect();
        }
        expert.with_policy(policy)
    }

    /// The same expert with another policy, which keeps its guarantees.
    pub(crate) fn with_policy(self, policy: Policy) -> Expert {
        Expert { policy: policy.compile(&self.theory, self.policy.guarantees), ..self }
    }

    pub(crate) fn with_provenance(self, provenance: Provenance) -> Expert {
        Expert { provenance: provenance.into(), ..self }
    }

    /// The same expert, whose explanations measure a row against rows like these.
    pub(crate) fn with_background(self, table: &Table) -> Expert {
        let guarantors = self.guarantors();
        let readers = |input: InputId| {
            let mut readers = Vec::new();
            for Guarantor { theory, projection, .. } in &guarantors {
                let reads = |&&node: &&_| theory.inputs_read(node).any(|it| projection.source(it).0 == input);
                readers.extend(theory.nodes().iter().filter(reads).map(|&node| (&**theory, node)));
            }
            readers
        };
        let background = Background::of(table, readers);
        Expert { background: Some(background.into()), ..self }
    }

    /// The same expert, with each network [made ready for windows](Network::for_windows).
    pub(crate) fn for_windows(&self) -> Expert {
        let scorer = match &self.scorer {
            Scorer::Network(network) => Scorer::Network(network.for_windows().into()),
            Scorer::Mixture(mixture) => {
                let mut mixture = Mixture::clone(mixture);
                mixture.members.iter_mut().for_each(|member| member.expert = member.expert.for_windows());
                Scorer::Mixture(mixture.into())
            }
            Scorer::Rules(_) | Scorer::Column(_) => self.scorer.clone(),
        };
        Expert { scorer, ..self.clone() }
    }

    /// The columns that a table for this expert must have, and the classes that it chooses from.
    pub fn schema(&self) -> &Schema {
        self.theory.schema()
    }

    /// The theory that the expert is, or was made from. That of an integrated model has declarations alone.
    pub fn theory(&self) -> &Arc<Theory> {
        &self.theory
    }

    /// What gives its probabilities.
    pub fn scorer(&self) -> &Scorer {
        &self.scorer
    }

    /// How it turns them into answers.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// What is wanted of its answers: what it was trained for, or else what its theory says.
    pub fn goal(&self) -> &Goal {
        if self.policy.goal.is_empty() { self.theory.goal() } else { &self.policy.goal }
    }

    /// How it was made.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// Its last training, if it has had one.
    pub fn training(&self) -> Option<&Training> {
        self.provenance.training.as_ref()
    }

    /// Whether it is a theory, which answers just as it is written.
    pub fn is_theory(&self) -> bool {
        matches!(self.scorer, Scorer::Rules(_))
    }

    /// Whether it is the default recipe's mixture, whose members are all made of one theory.
    pub(crate) fn is_blend(&self) -> bool {
        !self.members().is_empty() && self.training().is_some_and(|own| own.procedure == Procedure::Train(Recipe::Auto))
    }

    /// What made its mixture: `train`, or a method of `integrate`.
    pub(crate) fn method_name(&self) -> &'static str {
        match self.training().map(|training| training.procedure) {
            Some(Procedure::Integrate(method)) => method.name(),
            _ => "train",
        }
    }

    /// The experts in its mixture, if it has one.
    pub fn members(&self) -> &[Member] {
        if let Scorer::Mixture(mixture) = &self.scorer { &mixture.members } else { &[] }
    }

    pub(crate) fn member(&self, role: MemberRole) -> Option<&Expert> {
        self.members().iter().find(|member| member.role == role).map(|member| &member.expert)
    }

    /// Its network, or else the one in its mixture that has the fewest units from no rule.
    pub fn network(&self) -> Option<&Network> {
        let from_no_rule = |unit: &&Unit| matches!(unit.role, Role::Hidden | Role::Relu);
        let own = if let Scorer::Network(network) = &self.scorer { Some(&**network) } else { None };
        let networks = self.members().iter().filter_map(|member| member.expert.network());
        own.or_else(|| networks.min_by_key(|network| network.graph().units.iter().filter(from_no_rule).count()))
    }

    /// The activations in [`Expert::network`], with a column for each unit. Nothing if it has no network, or if the table
    /// cannot be bound to its schema.
    pub fn activations(&self, table: &Table) -> Option<Array2<f32>> {
        let (network, table) = (self.network()?, table.bind(self.schema()).ok()?);
        let holds_it = |member: &&Member| member.expert.network().is_some_and(|own| std::ptr::eq(own, network));
        match self.members().iter().find(holds_it) {
            Some(member) => member.expert.activations(&member.projection.table(&table)),
            None => Some(network.activations(&table)),
        }
    }

    /// The class that means "no": false, or a theory's default.
    pub fn negative_class(&self) -> Option<Code> {
        let of_member = |member: &Member| Some(member.projection.class(member.expert.negative_class()?));
        self.theory.decision().default.or_else(|| self.members().iter().find_map(of_member))
    }

    /// The theories whose vetoes and fixed rules it keeps: its own, or those of the experts that were integrated.
    pub(crate) fn guarantors(&self) -> Vec<Guarantor> {
        if self.members().is_empty() || self.is_blend() {
            let (name, projection) =
                (self.theory.source().name().to_owned(), Projection::identity(self.theory.shared_schema()));
            return vec![Guarantor { name, theory: self.theory.clone(), projection, member: 0 }];
        }
        self.members().iter().enumerate().flat_map(|(index, member)| member.guarantors(index)).collect()
    }

    /// The answers that the vetoes and fixed rules decide, with [`MISSING`] on other rows; nothing
    /// if there are no such rules.
    pub fn guaranteed(&self, table: &Table) -> Option<Vec<Code>> {
        let of_theory = self.is_theory().then(|| Policy::of_theory(&self.theory, Policy::default()));
        of_theory.as_ref().unwrap_or(&self.policy).guaranteed(&*table.bind(self.schema()).ok()?)
    }

    /// Each row's class, or [`MISSING`] where the expert has no answer.
    ///
    /// A table that was made for another schema is [bound by name](Table::bind). If that fails, no row has an answer.
    pub fn answers(&self, table: &Table) -> Vec<Code> {
        let Ok(table) = &table.bind(self.schema()) else { return vec![MISSING; table.rows()] };
        match &self.scorer {
            Scorer::Rules(rules) => rules.answers(table),
            _ => self.policy.answers(table, self.bound_probabilities(table)),
        }
    }

    /// A row for each row, and a column for each class. A row without an answer is all zeros.
    ///
    /// The answer need not be the likeliest class: that is for the [`Policy`] to say.
    pub fn probabilities(&self, table: &Table) -> Array2<f32> {
        let unanswered = |_| Array2::zeros((table.rows(), self.schema().class_count()));
        table.bind(self.schema()).map_or_else(unanswered, |table| self.bound_probabilities(&table))
    }

    fn bound_probabilities(&self, table: &Table) -> Array2<f32> {
        let probabilities = match &self.scorer {
            Scorer::Rules(rules) => one_hot(&rules.answers(table), self.schema().class_count()),
            Scorer::Network(network) => network.probabilities(table),
            Scorer::Column(column) => column.probabilities(table, self.schema().class_count()),
            Scorer::Mixture(mixture) => stacked(in_chunks(table, |chunk| mixture.probabilities(chunk))),
        };
        self.policy.probabilities(table, probabilities)
    }

    /// [`Expert::answers`] and [`Expert::probabilities`], from one pass.
    pub fn predict(&self, table: &Table) -> Prediction {
        let Ok(table) = &table.bind(self.schema()) else {
            return Prediction { answers: self.answers(table), probabilities: self.probabilities(table) };
        };
        let probabilities = self.bound_probabilities(table);
        Prediction { answers: self.policy.answers(table, probabilities.clone()), probabilities }
    }
}

/// A theory inside a model.
#[derive(Clone, Debug)]
pub(crate) struct Guarantor {
    /// What messages call it.
    pub name: String,
    pub theory: Arc<Theory>,
    pub projection: Projection,
    /// Which of a mixture's members holds it.
    pub member: usize,
}

impl Guarantor {
    /// For each of the theory's inputs: the model's, and the theory's code for each of the model's if they differ.
    pub fn inputs(&self) -> impl Iterator<Item = (InputId, Option<&[Code]>)> {
        self.theory.schema().inputs_by_id().map(|(input, _)| self.projection.source(input))
    }
}

/// Several experts, and a combiner that makes one set of probabilities of theirs.
#[derive(Clone, Debug)]
pub struct Mixture {
    pub(crate) members: Vec<Member>,
    pub(crate) meta_features: MetaFeatures,
    pub(crate) combiner: Combiner,
    /// Each class's share of the training rows: the probabilities where no expert has any.
    pub(crate) prior: Vec<f32>,
}

impl Mixture {
    fn probabilities(&self, table: &Table) -> Array2<f32> {
        self.combine(table, &Vec::from_iter(self.members.iter().map(|member| member.probabilities(table)))).1
    }

    /// Each member's weight on each row, and the mixture's probabilities, from those of the members.
    pub(crate) fn combine(&self, table: &Table, of_members: &[Array2<f32>]) -> (Array2<f32>, Array2<f32>) {
        let features = self.meta_features.encode(table, of_members);
        let (weights, probabilities) = self.combiner.combine(&features, of_members);
        (weights, or_prior(probabilities, &self.prior))
    }
}

/// One of a mixture's experts.
#[derive(Clone, Debug)]
pub struct Member {
    /// What output calls it. Nothing is found by it.
    pub name: String,
    /// What it is to the mixture.
    pub role: MemberRole,
    /// The expert, with its own declarations.
    pub expert: Expert,
    /// A row for each of the expert's answers, then one for no answer: the probabilities that stand in for it.
    pub(crate) calibration: Option<Array2<f32>>,
    pub(crate) projection: Projection,
}

/// What a member is to its mixture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberRole {
    /// One of the experts that were integrated.
    Expert,
    /// In the default recipe's blend, the theory.
    WrittenRules,
    /// The theory as `refine` would correct it.
    RefinedRules,
    /// The rules as soft units, under an output layer from Bayesian regression.
    Bayesian,
    /// A network that was trained by backpropagation, and stays near the rules.
    TightNetwork,
    /// One that may leave them.
    LooseNetwork,
}

impl Member {
    /// Nothing if `outer` does not hold what the expert reads and answers.
    pub(crate) fn new(name: String, role: MemberRole, expert: Expert, outer: &Schema) -> Option<Member> {
        Some(Member {
            projection: Projection::between(outer, expert.theory.shared_schema())?,
            name,
            role,
            expert,
            calibration: None,
        })
    }

    /// The expert's probabilities on the mixture's table, for the mixture's classes.
    pub(crate) fn probabilities(&self, table: &Table) -> Array2<f32> {
        self.calibrated(self.expert.probabilities(&self.projection.table(table)))
    }

    /// The same, from the expert's own.
    pub(super) fn calibrated(&self, own: Array2<f32>) -> Array2<f32> {
        self.projection.probabilities(self.calibration.iter().fold(own, |own, table| calibrate(&own, table)))
    }

    /// The expert's answers on the mixture's table, in the mixture's codes.
    pub(crate) fn answers(&self, table: &Table) -> Vec<Code> {
        self.expert.answers(&self.projection.table(table)).into_iter().map(|own| self.projection.class(own)).collect()
    }

    /// The expert's goal, if it has one, for the mixture's classes.
    pub(crate) fn goal(&self) -> Option<Goal> {
        let goal = Some(self.expert.goal()).filter(|goal| !goal.is_empty())?;
        let outer = |bound: &ClassShare| ClassShare { class: self.projection.class(bound.class), ..*bound };
        Some(Goal {
            costs: (0..goal.costs.len()).map(|class| goal.costs[self.projection.own_class(class)]).collect(),
            min_recall: goal.min_recall.iter().map(outer).collect(),
            max_rate: goal.max_rate.iter().map(outer).collect(),
        })
    }

    /// A goal for the mixture's classes, for the expert's.
    #[cfg(feature = "train")]
    pub(crate) fn own_goal(&self, goal: &Goal) -> Goal {
        let own = |it: &ClassShare| ClassShare { class: self.projection.own_class(it.class.into()) as Code, ..*it };
        Goal {
            costs: (0..goal.costs.len() as Code).map(|class| goal.cost(self.projection.class(class))).collect(),
            min_recall: goal.min_recall.iter().map(own).collect(),
            max_rate: goal.max_rate.iter().map(own).collect(),
        }
    }

    /// The theories within the member at this index.
    pub(crate) fn guarantors(&self, member: usize) -> impl Iterator<Item = Guarantor> {
        self.expert.guarantors().into_iter().map(move |Guarantor { theory, projection, .. }| {
            // A model holds its own copy of the text, which the file of that name may no longer match.
            let within = if self.expert.is_theory() { String::new() } else { format!(" in {}", self.name) };
            let name = format!("{}{within}", theory.source().name());
            Guarantor { name, theory, projection: self.projection.then(&projection), member }
        })
    }
}

/// Runs `work` on the table a chunk at a time, on all cores, so that every member's results stay in the cache.
pub(super) fn in_chunks<T: Send>(table: &Table, work: impl Fn(&Table) -> T + Sync) -> Vec<T> {
    const ROWS: usize = 2048;
    if table.rows() <= ROWS {
        return vec![work(table)];
    }
    let chunk = |start: usize| work(&table.select(&Vec::from_iter(start..table.rows().min(start + ROWS))));
    (0..table.rows()).into_par_iter().step_by(ROWS).map(chunk).collect()
}

pub(super) fn stacked(mut chunks: Vec<Array2<f32>>) -> Array2<f32> {
    if chunks.len() == 1 {
        return chunks.remove(0);
    }
    concatenate(Axis(0), &Vec::from_iter(chunks.iter().map(|chunk| chunk.view())))
        .expect("every chunk has the same columns")
}
