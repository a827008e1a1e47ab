//! Fits a mixture: trains the members that are to learn, gets out-of-fold probabilities from each, and fits the combiner.

use std::sync::Arc;

use rayon::prelude::*;

use super::meta_examples::MetaExamples;
use super::options::{IntegrateError, IntegrateOptions, Integrated};
use super::roster::{Candidate, Roster};
use super::{auto, competitive, constraints, cooperative, tree};
use crate::analysis::check_guarantees;
use crate::evaluate::{GoalOptions, Scorecard};
use crate::learn::{self, FOLDS, Fold, HeldOut, Learner, Progress};
use crate::model::{
    Breakdown, Expert, Member, Method, Mixture, Policy, Prediction, Procedure, Provenance, Recipe, Scorer, Training,
    most_probable,
};
use crate::table::{Digest, Examples};
use crate::theory::Theory;
use crate::train::{TrainOptions, Trainer, UnusedOption};

/// Fits a combiner, and any new networks, to rows that were read for [`Roster::schema`].
pub fn integrate(
    roster: &Roster,
    examples: &Examples,
    options: &IntegrateOptions,
    progress: Progress,
) -> Result<Integrated, IntegrateError> {
    let examples = &*examples.bind(roster.schema())?;
    if examples.rows() == 0 {
        return Err(IntegrateError::NoRows);
    }
    let learners = roster.members().map(|(member, candidate)| MemberLearner::new(member, candidate, examples, options));
    let learners: Vec<MemberLearner> = learners.collect();
    refuse_unused(options, roster, &learners, examples)?;
    constraints::check_method(roster.schema(), options.method)?;
    learners.iter().try_for_each(|learner| constraints::check_member(roster.schema(), &learner.member))?;
    let guarantors = learners.iter().enumerate().flat_map(|(index, learner)| learner.member.guarantors(index));
    check_guarantees(roster.schema(), &Vec::from_iter(guarantors), &examples.table)?;
    stack(&roster.declarations, &learners, examples, options, progress)
}

/// The folds on which an expert that learns from these rows is judged.
pub fn learner_folds(examples: &Examples, seed: u64) -> Vec<Fold> {
    learn::stratified_folds(examples, FOLDS, &mut learn::random(seed, u64::MAX))
}

fn refuse_unused(
    options: &IntegrateOptions,
    roster: &Roster,
    learners: &[MemberLearner],
    examples: &Examples,
) -> Result<(), UnusedOption> {
    let given =
        [("freeze", options.freeze), ("gate_hidden", options.gate_hidden > 0), ("hierarchy", options.hierarchy > 1)];
    let unused = given.map(|(option, is_given)| (option, is_given && options.method != Method::Competitive));
    UnusedOption::refuse(&unused, "needs the `competitive` method")?;
    let is_unused = options.freeze && !learners.iter().any(MemberLearner::trains_a_network);
    UnusedOption::refuse(&[("freeze", is_unused)], "needs a network that learns")?;
    UnusedOption::refuse(
        &[("learn", options.learn && !roster.given().any(can_learn))],
        "needs a model from `compile` or `train`",
    )?;
    let draws_folds = options.method == Method::Auto || learners.iter().any(|learner| learner.needs_folds(options));
    let is_unused = examples.groups.is_some() && !draws_folds;
    UnusedOption::refuse(
        &[("group", is_unused)],
        "keeps rows in one fold, and this method draws none for these experts",
    )
}

fn can_learn(expert: &Expert) -> bool {
    expert.is_blend() || matches!(expert.scorer(), Scorer::Network(_))
}

/// How one member comes by its weights, as a learner of the mixture's rows.
struct MemberLearner {
    member: Member,
    /// How it is trained, or trained further.
    training: Option<TrainOptions>,
    /// What stands in for it on each fold, if it has been fitted to these very rows.
    refit: Option<Refit>,
}

impl MemberLearner {
    fn new(member: Member, candidate: &Candidate, examples: &Examples, options: &IntegrateOptions) -> MemberLearner {
        let with = |recipe| TrainOptions { recipe, goal: GoalOptions::plain_accuracy(), ..TrainOptions::default() };
        let training = match candidate {
            &Candidate::NewNetwork(hidden) => Some(TrainOptions { hidden: Some(hidden), ..with(Recipe::Plain) }),
            Candidate::Given(expert) if !options.learn || !can_learn(expert) => None,
            Candidate::Given(expert) if expert.is_blend() => Some(with(Recipe::Auto)),
            Candidate::Given(_) => Some(with(Recipe::Network)),
        };
        MemberLearner { refit: Refit::of(&member.expert, &member.projection.examples(examples)), member, training }
    }

    fn trains_a_network(&self) -> bool {
        self.training.as_ref().is_some_and(|training| training.recipe != Recipe::Auto)
    }

    /// A network that goes on learning together with the competitive gate needs no probabilities beforehand.
    fn learns_jointly(&self, options: &IntegrateOptions) -> bool {
        options.method == Method::Competitive && !options.freeze && self.trains_a_network()
    }

    fn needs_folds(&self, options: &IntegrateOptions) -> bool {
        (self.training.is_some() || self.refit.is_some()) && !self.learns_jointly(options)
    }

    fn trained(&self, start: &Expert, examples: &Examples, seed: u64) -> Result<Member, IntegrateError> {
        let train = |options| Trainer { start, options }.fit(&self.member.projection.examples(examples), seed, &|_| {});
        let trained = self.training.as_ref().map(train).transpose()?;
        Ok(Member { expert: trained.map_or_else(|| start.clone(), |own| own.expert), ..self.member.clone() })
    }
}

impl Learner for MemberLearner {
    type Model = Member;
    type Error = IntegrateError;

    fn fit(&self, examples: &Examples, seed: u64, progress: Progress) -> Result<Member, IntegrateError> {
        let refit = |refit: &Refit| refit.fit(&self.member.projection.examples(examples), seed, progress);
        let start = self.refit.as_ref().map(refit).transpose()?;
        self.trained(start.as_ref().unwrap_or(&self.member.expert), examples, seed)
    }
}

fn stack(
    declarations: &Arc<Theory>,
    learners: &[MemberLearner],
    examples: &Examples,
    options: &IntegrateOptions,
    progress: Progress,
) -> Result<Integrated, IntegrateError> {
    let needs_folds = learners.iter().any(|learner| learner.needs_folds(options));
    let folds = if needs_folds { learner_folds(examples, options.seed) } else { Vec::new() };
    let fit_member = |(index, learner): (usize, &MemberLearner)| {
        let seed = options.seed.wrapping_add(index as u64);
        let folds = if learner.needs_folds(options) && folds.len() > 1 { &folds[..] } else { &[] };
        let (member, parts) = rayon::join(
            || learner.trained(&learner.member.expert, examples, seed),
            || learn::out_of_fold(learner, examples, folds, seed, |member, rows| member.probabilities(&rows.table)),
        );
        let member = member?;
        let own =
            if folds.is_empty() { member.probabilities(&examples.table) } else { learn::in_row_order(folds, &parts?) };
        Ok((member, own))
    };
    let fitted: Result<Vec<_>, IntegrateError> = learners.par_iter().enumerate().map(fit_member).collect();
    let (mut members, probabilities): (Vec<_>, _) = fitted?.into_iter().unzip();
    progress(0.2);

    let data = &MetaExamples { declarations: declarations.clone(), examples: examples.winsorized(), probabilities };
    let progress = &|share: f64| progress(0.2 + 0.8 * share);
    let random = &mut learn::random(options.seed, 0);
    let indices = |is_wanted: &dyn Fn(&MemberLearner) -> bool| {
        Vec::from_iter((0..learners.len()).filter(|&at| is_wanted(&learners[at])))
    };
    let fitted = |(meta_features, combiner)| (meta_features, combiner, None);
    let (meta_features, combiner, out_of_fold) = match options.method {
        Method::Auto => auto::fit(&mut members, data, &indices(&MemberLearner::trains_a_network), random, progress)?,
        Method::Competitive => {
            let learners = indices(&|learner| learner.learns_jointly(options));
            fitted(competitive::fit(&mut members, data, &learners, options, random, progress)?)
        }
        Method::Cooperative => fitted(cooperative::fit(data, random, progress)?),
        Method::Tree => fitted(tree::fit(data, random)),
    };
    let (schema, table) = (declarations.schema(), &examples.table);
    let of_members =
        learners.iter().zip(&members).zip(&data.probabilities).map(|((learner, member), probabilities)| match learner
            .needs_folds(options)
        {
            true => (probabilities.clone(), most_probable(probabilities)),
            false => (member.probabilities(table), member.answers(table)),
        });
    let (of_members, member_answers): (Vec<_>, _) = of_members.unzip();
    let mixture = Mixture { members, meta_features, combiner, prior: examples.class_shares(schema.class_count()) };
    let (weights, probabilities) = mixture.combine(table, &of_members);
    let probabilities = out_of_fold.unwrap_or(probabilities);

    let goal = options.goal.apply(
        mixture.members.iter().find_map(Member::goal).unwrap_or_default(),
        schema,
        &mixture.prior,
    )?;
    let training = Training::new(Procedure::Integrate(options.method), options.seed, examples.rows());
    let provenance = Provenance { training: Some(training), tables: vec![Digest::of(examples)] };
    let policy = Policy { goal, ..Policy::default() };
    let expert =
        Expert::new(declarations.clone(), Scorer::Mixture(mixture.into()), policy, provenance).with_background(table);
    let written = expert.guarantors().into_iter().filter(|within| within.theory.rules().len() > 0).map(|within| {
        let answers = Expert::from(within.theory).answers(&within.projection.table(table));
        Vec::from_iter(answers.into_iter().map(|answer| within.projection.class(answer)))
    });
    let rows = HeldOut { schema, examples, probabilities: &probabilities, written: &Vec::from_iter(written) };
    let expert = expert.clone().with_policy(rows.fit(expert.policy().clone())?);
    let prediction = Prediction { answers: rows.answers(expert.policy()), probabilities };
    let seen = learners.iter().filter(|learner| learner.refit.is_some());
    Ok(Integrated {
        card: Scorecard::of_breakdown(examples, &Breakdown { prediction, member_answers, weights }),
        fitted_before: seen.map(|learner| learner.member.name.clone()).collect(),
        expert,
    })
}

/// Makes a model again as its provenance says it was made, but from other rows.
///
/// A model's probabilities on its own training rows are too good. These give them out of fold.
enum Refit {
    Daid(Expert),
    Train(Expert, TrainOptions),
    Integrate(Arc<Theory>, Vec<MemberLearner>, Method),
}

impl Refit {
    /// Nothing unless the expert, or one inside it, has been fitted to these very rows.
    fn of(expert: &Expert, examples: &Examples) -> Option<Refit> {
        let training = expert.training();
        let recipe = match training.map(|training| training.procedure) {
            Some(Procedure::Integrate(method)) => {
                let learners = expert.members().iter().map(|member| MemberLearner {
                    member: Member { calibration: None, ..member.clone() },
                    training: None,
                    refit: Refit::of(&member.expert, &member.projection.examples(examples)),
                });
                let learners: Vec<MemberLearner> = learners.collect();
                let has_seen =
                    expert.provenance().includes(examples) || learners.iter().any(|learner| learner.refit.is_some());
                return has_seen.then(|| Refit::Integrate(expert.theory().clone(), learners, method));
            }
            _ if !expert.provenance().includes(examples) => return None,
            None => return Some(Refit::Daid(expert.clone())),
            Some(Procedure::Train(recipe)) => recipe,
        };
        let (network, is_plain) = (expert.network()?, recipe == Recipe::Plain);
        let options = TrainOptions {
            recipe,
            goal: GoalOptions::plain_accuracy(),
            daid: !is_plain && !network.suggestions().is_empty(),
            ..TrainOptions::default()
        };
        let mut settings = training?.settings;
        if is_plain {
            settings.hidden = Some(network.graph().units.len().saturating_sub(network.graph().outputs.len()));
            settings.epochs = Some(training?.epochs.ceil().clamp(1.0, 65_535.0) as usize);
        }
        let options = options.with_settings(settings);
        Some(Refit::Train(expert.theory().clone().into(), options))
    }
}

impl Learner for Refit {
    type Model = Expert;
    type Error = IntegrateError;

    fn fit(&self, examples: &Examples, seed: u64, progress: Progress) -> Result<Expert, IntegrateError> {
        match self {
            Refit::Daid(model) => Ok(learn::compile_with_daid(model.theory().clone(), examples)?),
            Refit::Train(start, options) => Ok(Trainer { start, options }.fit(examples, seed, progress)?.expert),
            Refit::Integrate(declarations, learners, method) => {
                let options = IntegrateOptions {
                    method: *method,
                    seed,
                    goal: GoalOptions::plain_accuracy(),
                    ..IntegrateOptions::default()
                };
                let fresh = learners.iter().map(|learner| {
                    let member = learner.fit(examples, seed, progress)?;
                    let refit = Refit::of(&member.expert, &member.projection.examples(examples));
                    Ok(MemberLearner { member, training: None, refit })
                });
                stack(declarations, &fresh.collect::<Result<Vec<_>, IntegrateError>>()?, examples, &options, progress)
                    .map(Expert::from)
            }
        }
    }
}
