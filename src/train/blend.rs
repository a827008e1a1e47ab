//! The default recipe: two networks and the refined rules, stacked by how well each predicts rows that it has not seen.
//!
//! No one learner serves every table. The tight network is best with few rows, the loose one with many rows or poor
//! rules, and the refined rules where the truth is crisp. If together they do not clearly beat the rules as written,
//! the model keeps those rules' answers.

use ndarray::Array2;

use crate::evaluate::{Scorecard, mcnemar_z};
use crate::learn::{self, Algorithm, FOLDS, Fold, Hyperparameters, Learner, NetworkLearner, Progress, Random, Start};
use crate::model::mixture::{Combiner, MetaFeatures, calibrate, confusion_table};
use crate::model::network::TooLarge;
use crate::model::{
    Expert, Member, MemberRole, Mixture, Policy, Procedure, Provenance, Recipe, Scorer, Training, most_probable,
};
use crate::refine::{Refinement, RuleLearner};
use crate::table::{Examples, Projection};
use crate::theory::schema::MISSING;

/// No more folds are fitted once those so far leave out this many rows, and this many of each class.
const ENOUGH_ROWS: usize = 10_000;
const ENOUGH_OF_A_CLASS: usize = 1000;

/// The search for better rules sees at most so many rows.
const MOST_ROWS_TO_REFINE: usize = 4000;

/// A member with less weight than this is not worth its time when predicting.
const LEAST_WEIGHT: f32 = 0.02;

/// By how many standard deviations of chance the blend must beat the rules. More loses most of what 50 rows can teach a
/// rough theory; less lets such few rows spoil a good one.
const LEAST_GAIN: f64 = 0.75;

/// A member that was fitted to all the rows, and its out-of-fold probabilities.
type Stacked = (MemberRole, Expert, Array2<f32>);

/// The blend, and its out-of-fold score unless it starts from a model that may have seen these rows.
pub(super) fn train(
    earlier: &Expert,
    tight: Start,
    examples: &Examples,
    policy: Policy,
    seed: u64,
    progress: Progress,
) -> Result<(Expert, Option<Scorecard>), TooLarge> {
    // A network that is too large is refused now, and not after the search for better rules.
    tight.soften(&examples.select(&[0]), 1.0, true, || 0.0)?;
    let (written, classes) = (Expert::from(earlier.theory().clone()), earlier.schema().class_count());
    let (folds, held_out) = enough_folds(examples, classes, &mut learn::random(seed, 0));
    let (table, labels, prior) = (&held_out.table, &held_out.labels, examples.class_shares(classes));

    let mut stacked = vec![(MemberRole::WrittenRules, written.clone(), written.probabilities(table))];
    stacked.extend(fit_members(earlier, tight, examples, &folds, seed, progress)?);
    let epochs = stacked.iter().filter_map(|own| Some(own.1.training()?.epochs)).fold(0.0, f64::max);
    let members = stacked.into_iter().map(|(role, expert, probabilities)| {
        let calibration = expert.is_theory().then(|| confusion_table(&most_probable(&probabilities), labels, &prior));
        let probabilities = calibration.iter().fold(probabilities, |own, table| calibrate(&own, table));
        let projection = Projection::identity(expert.theory().shared_schema());
        (Member { name: name(role).into(), role, expert, calibration, projection }, probabilities)
    });
    let (members, of_members): (Vec<Member>, Vec<_>) = members.unzip();
    let (weights, probabilities) = learn::blend(&of_members, labels);

    // Where the rules have no answer the blend gives one either way, so those rows say nothing for it.
    let free = Policy::of_theory(written.theory(), policy.clone()).answers(table, probabilities.clone());
    let kept = written.answers(table).into_iter().zip(&free);
    let kept: Vec<_> = kept.map(|(written, &free)| if written == MISSING { free } else { written }).collect();
    let keeps_rules = mcnemar_z(labels, &kept, &free, &policy.class_weights) < LEAST_GAIN;
    let is_fair = earlier.provenance().tables.is_empty() && folds.len() > 1;
    let card = Scorecard::of_probabilities(labels, &probabilities, if keeps_rules { &kept } else { &free });

    // The tight network always stays: it is the one that `show` and `refine` can read by rule name.
    let is_needed = |role| role == MemberRole::TightNetwork || keeps_rules && role == MemberRole::WrittenRules;
    let mut weighted: Vec<(Member, f32)> = members.into_iter().zip(weights).collect();
    weighted.retain(|(member, weight)| *weight >= LEAST_WEIGHT || is_needed(member.role));
    weighted[usize::from(keeps_rules)..].sort_by(|left, right| right.1.total_cmp(&left.1));
    let (members, weights): (Vec<_>, Vec<_>) = weighted.into_iter().unzip();
    let total: f32 = weights.iter().sum();
    let combiner = Combiner::Weights(weights.iter().map(|weight| weight / total).collect());
    let scorer = Scorer::Mixture(Mixture { members, meta_features: MetaFeatures::default(), combiner, prior }.into());

    let training = Training {
        epochs,
        out_of_fold_accuracy: is_fair.then(|| card.confusion.accuracy()),
        ..Training::new(Procedure::Train(Recipe::Auto), seed, examples.rows())
    };
    let provenance = Provenance { training: Some(training), tables: Vec::new() };
    let blend = Expert::new(written.theory().clone(), scorer, Policy { keeps_rules, ..policy }, provenance);
    Ok((blend, is_fair.then_some(card)))
}

fn name(role: MemberRole) -> &'static str {
    match role {
        MemberRole::WrittenRules | MemberRole::Expert => "rules as written",
        MemberRole::RefinedRules => "refined rules",
        MemberRole::TightNetwork => "tight network",
        MemberRole::LooseNetwork => "loose network",
    }
}

/// An earlier blend's members go on from where they were.
fn fit_members(
    earlier: &Expert,
    tight: Start,
    examples: &Examples,
    folds: &[Fold],
    seed: u64,
    progress: Progress,
) -> Result<[Stacked; 3], TooLarge> {
    let count = learn::counting(3 * folds.len(), progress);
    let test = |model: &Expert, rows: Examples| (model.probabilities(&rows.table), count()).0;
    let network = |role, start, design| {
        let learner = NetworkLearner { start, algorithm: Algorithm::Regularised(design), recipe: Recipe::Auto };
        let (model, parts) = rayon::join(
            || learner.fit(examples, seed, &|_| {}),
            || learn::out_of_fold(&learner, examples, folds, seed, |model, rows| test(&model, rows)),
        );
        Ok::<_, TooLarge>((role, model?, learn::in_row_order(folds, &parts?)))
    };
    let rules = || {
        let theory = earlier.member(MemberRole::RefinedRules).unwrap_or(earlier).theory();
        let learner = RuleLearner { theory, most_rows: MOST_ROWS_TO_REFINE, of_folds: &[] };
        let test = |found: Refinement, rows| (test(&found.theory.clone().into(), rows), found);
        let Ok(tested) = learn::out_of_fold(&learner, examples, folds, seed, test);
        let (parts, of_folds): (Vec<_>, Vec<_>) = tested.into_iter().unzip();
        let Ok(found) = RuleLearner { of_folds: &of_folds, ..learner }.fit(examples, seed, &|_| {});
        (MemberRole::RefinedRules, found.theory.into(), learn::in_row_order(folds, &parts))
    };
    let loose = match (earlier.member(MemberRole::LooseNetwork).and_then(Expert::network), tight) {
        (Some(network), _) => Start::Trained(network),
        (None, Start::Trained(_)) => Start::Theory { theory: earlier.theory(), daid: false },
        (None, untrained) => untrained,
    };
    let (loose, (rules, tight)) = rayon::join(
        || network(MemberRole::LooseNetwork, loose, Hyperparameters::LOOSE),
        || rayon::join(rules, || network(MemberRole::TightNetwork, tight, Hyperparameters::TIGHT)),
    );
    Ok([loose?, rules, tight?])
}

/// The folds that it takes to weigh the members, and the rows that they leave out.
fn enough_folds(examples: &Examples, classes: usize, random: &mut Random) -> (Vec<Fold>, Examples) {
    let mut folds = learn::stratified_folds(examples, FOLDS, random);
    let (mut rows, mut lacking) = (0, vec![0; classes]);
    examples.labels.iter().for_each(|&label| lacking[usize::from(label)] = ENOUGH_OF_A_CLASS);
    folds.retain(|fold| {
        let is_needed = rows < ENOUGH_ROWS || lacking.iter().any(|&lacking| lacking > 0);
        for &row in fold.test.iter().filter(|_| is_needed) {
            let lacking = &mut lacking[usize::from(examples.labels[row])];
            *lacking = lacking.saturating_sub(1);
            rows += 1;
        }
        is_needed
    });
    let held_out = examples.select(&learn::held_out(&folds));
    (folds, held_out)
}

#[cfg(test)]
mod tests {
    use crate::learn::random;
    use crate::table::{Examples, Table};

    #[test]
    fn a_large_table_needs_fewer_folds_unless_a_class_is_rare() {
        for (rows, one_in, needed) in [(9000, 2, 5), (30_000, 2, 2), (60_000, 2, 1), (60_000, 100, 5)] {
            let table = Table::of_numbers((0..rows).map(|row| row as f64).collect());
            let examples =
                Examples { table, labels: (0..rows).map(|row| (row % one_in == 0).into()).collect(), groups: None };
            let (folds, left_out) = super::enough_folds(&examples, 2, &mut random(0, 0));
            assert_eq!((folds.len(), left_out.rows()), (needed, needed * rows / 5));
        }
    }
}
