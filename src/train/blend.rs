//! The default recipe: three learners, stacked by how well each predicts rows that it has not seen.
//!
//! No one learner serves every table. The Bayesian one is best with few or noisy rows, the backpropagated network with
//! many rows or with sequences, and the refined rules where the truth is crisp.

use ndarray::Array2;

use crate::learn::{self, Algorithm, BayesianLearner, Fold, Hyperparameters, Learner, NetworkLearner, Progress, Start};
use crate::model::mixture::{Combiner, MetaFeatures, calibrate, confusion_table, leave_one_out, monotone_table};
use crate::model::network::TooLarge;
use crate::model::{
    Expert, Member, MemberRole, Mixture, Policy, Procedure, Provenance, Recipe, Scorer, Training, most_probable,
};
use crate::refine::{Refinement, RuleLearner};
use crate::table::{Examples, Projection};
use crate::theory::schema::Kind;

/// The search for better rules sees at most so many rows.
const MAX_ROWS_TO_REFINE: usize = 4000;

/// A member with less weight than this is not worth its time when predicting.
const MIN_WEIGHT: f32 = 0.02;

/// A member that was fitted to all the rows, and its out-of-fold probabilities.
type Stacked = (MemberRole, Expert, Array2<f32>);

/// The blend, with its probabilities for the rows that `folds` hold out.
pub(super) fn train(
    earlier: &Expert,
    start: Start,
    examples: &Examples,
    (folds, held_out): (&[Fold], &Examples),
    seed: u64,
    progress: Progress,
) -> Result<(Blend, Array2<f32>), TooLarge> {
    // A network that is too large is refused now, and not after the search for better rules.
    start.soften(&examples.select(&[0]), 1.0, true, || 0.0)?;
    let (written, classes) = (Expert::from(earlier.theory().clone()), earlier.schema().class_count());
    let (table, prior) = (&held_out.table, examples.class_shares(classes));

    let mut stacked = vec![(MemberRole::WrittenRules, written.clone(), written.probabilities(table))];
    stacked.extend(fit_members(earlier, start, examples, folds, seed, progress)?);
    let epochs = stacked.iter().filter_map(|own| Some(own.1.training()?.epochs)).fold(0.0, f64::max);
    // A calibration that has seen a row flatters its rules there.
    let unseen = stacked.iter().map(|(_, expert, probabilities)| match expert.is_theory() {
        true => leave_one_out(&most_probable(probabilities), held_out, &prior),
        false => probabilities.clone(),
    });
    let credits = Vec::from_iter(stacked.iter().map(|member| credit(member.0)));
    let weights = learn::blend(&Vec::from_iter(unseen), &credits, held_out);
    let members = stacked.into_iter().map(|(role, expert, probabilities)| {
        let calibration = expert.is_theory().then(|| confusion_table(&most_probable(&probabilities), held_out, &prior));
        let in_order = |table| {
            if earlier.schema().has_direction() { monotone_table(&table, expert.theory(), &prior) } else { table }
        };
        let calibration = calibration.map(in_order);
        let probabilities = calibration.iter().fold(probabilities, |own, table| calibrate(&own, table));
        let projection = Projection::identity(expert.theory().shared_schema());
        (Member { name: name(role).into(), role, expert, calibration, projection }, probabilities)
    });
    let (members, of_members): (Vec<Member>, Vec<_>) = members.unzip();
    let probabilities = learn::weighted_mean(&of_members, &weights);

    let training = Training { epochs, ..Training::new(Procedure::Train(Recipe::Auto), seed, examples.rows()) };
    Ok((Blend { weighted: members.into_iter().zip(weights).collect(), prior, training }, probabilities))
}

/// Every member, the written rules first, with its weight.
pub(super) struct Blend {
    weighted: Vec<(Member, f32)>,
    prior: Vec<f32>,
    training: Training,
}

impl Blend {
    /// The model, without the members that count for too little.
    pub fn finish(self, policy: Policy) -> Expert {
        let Blend { mut weighted, prior, training } = self;
        let theory = weighted[0].0.expert.theory().clone();
        // The Bayesian member always stays: it is the one whose units `show` lists by rule name.
        let is_needed = |role| role == MemberRole::Bayesian || policy.keeps_rules && role == MemberRole::WrittenRules;
        weighted.retain(|(member, weight)| *weight >= MIN_WEIGHT || is_needed(member.role));
        weighted[usize::from(policy.keeps_rules)..].sort_by(|left, right| right.1.total_cmp(&left.1));
        let (members, weights): (Vec<_>, Vec<_>) = weighted.into_iter().unzip();
        let total: f32 = weights.iter().sum();
        let combiner = Combiner::Weights(weights.iter().map(|weight| weight / total).collect());
        let mixture = Mixture { members, meta_features: MetaFeatures::default(), combiner, prior };
        let provenance = Provenance { training: Some(training), tables: Vec::new() };
        Expert::new(theory, Scorer::Mixture(mixture.into()), policy, provenance)
    }
}

/// The rows that a member has to its credit before any are seen.
fn credit(role: MemberRole) -> f32 {
    match role {
        MemberRole::Bayesian | MemberRole::TightNetwork => 20.0,
        MemberRole::WrittenRules => 0.0,
        _ => 1.0,
    }
}

fn name(role: MemberRole) -> &'static str {
    match role {
        MemberRole::WrittenRules | MemberRole::Expert => "rules as written",
        MemberRole::RefinedRules => "refined rules",
        MemberRole::Bayesian => "Bayesian model",
        MemberRole::TightNetwork => "tight network",
        MemberRole::LooseNetwork => "loose network",
    }
}

/// An earlier blend's members go on from where they were.
fn fit_members(
    earlier: &Expert,
    start: Start,
    examples: &Examples,
    folds: &[Fold],
    seed: u64,
    progress: Progress,
) -> Result<[Stacked; 3], TooLarge> {
    let rules = || {
        let theory = earlier.member(MemberRole::RefinedRules).unwrap_or(earlier).theory();
        let learner = RuleLearner { theory, most_rows: MAX_ROWS_TO_REFINE, of_folds: &[] };
        let test =
            |found: Refinement, rows: Examples| (Expert::from(found.theory.clone()).probabilities(&rows.table), found);
        let Ok(tested) = learn::out_of_fold(&learner, examples, folds, seed, test);
        let (parts, of_folds): (Vec<_>, Vec<_>) = tested.into_iter().unzip();
        let Ok(found) = RuleLearner { of_folds: &of_folds, ..learner }.fit(examples, seed, &|_| {});
        (MemberRole::RefinedRules, found.theory.into(), learn::in_row_order(folds, &parts))
    };
    let previous = earlier.member(MemberRole::Bayesian).and_then(Expert::network);
    let bayesian = BayesianLearner { earlier: previous, ..BayesianLearner::new(earlier.theory()) };
    let (role, hyperparameters) = match earlier.schema().inputs.iter().any(|input| matches!(input.kind, Kind::Dna(_))) {
        true => (MemberRole::TightNetwork, Hyperparameters::TIGHT),
        false => (MemberRole::LooseNetwork, Hyperparameters::LOOSE),
    };
    let start = earlier.member(role).and_then(Expert::network).map_or(start, Start::Trained);
    let network = NetworkLearner { start, algorithm: Algorithm::Regularised(hyperparameters), recipe: Recipe::Auto };
    let fit = |role, learner: &dyn Learner<Model = Expert, Error = TooLarge>, progress: Progress| {
        learn::fit_and_test(learner, examples, folds, seed, progress).map(|(model, unseen)| (role, model, unseen))
    };
    // Wherever training is slow, the network takes longest.
    let (network, (rules, bayesian)) = rayon::join(
        || fit(role, &network, progress),
        || rayon::join(rules, || fit(MemberRole::Bayesian, &bayesian, &|_| {})),
    );
    Ok([bayesian?, network?, rules])
}
