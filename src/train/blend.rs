//! The default recipe: two networks and the refined rules, weighed by how well each predicts rows that it has not seen.
//!
//! No one learner serves every table. The tight network is best with few rows, the loose one with many rows or poor
//! rules, and the refined rules where the truth is crisp. If together they do not clearly beat the rules as written,
//! those rules keep the last word.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::{TrainOptions, Trained};
use crate::evaluate::{Scorecard, gain_over_chance};
use crate::learn::{self, Design, Fold, Progress, Random, Start};
use crate::model::mixture::{Combiner, Member, Panel, Sight, calibrate, confusion_table, defer};
use crate::model::{Expert, Mixture, most_probable};
use crate::network::{TooLarge, overrule, tilt};
use crate::refine::{self, Refinement};
use crate::schema::MISSING;
use crate::table::Examples;
use crate::theory::Theory;

/// What a blend's [`Mixture::method`] is.
const METHOD: &str = "train";

const FOLDS: usize = 5;

/// No more folds are fitted once those so far leave out this many rows, and this many of each class.
const ENOUGH_ROWS: usize = 10_000;
const ENOUGH_OF_A_CLASS: usize = 1000;

/// The search for better rules sees at most so many rows.
const MOST_ROWS_TO_REFINE: usize = 4000;

/// A member with less weight than this is not worth its time when predicting.
const LEAST_WEIGHT: f32 = 0.02;

const WRITTEN: &str = "rules as written";
const REFINED: &str = "refined rules";
const TIGHT: &str = "tight network";
const NAMES: [&str; 3] = ["loose network", REFINED, TIGHT];

/// By how many standard deviations of chance the blend must beat the rules. More loses most of what 50 rows can teach a
/// rough theory; less lets such few rows spoil a good one.
const LEAST_GAIN: f64 = 0.75;

pub(crate) fn is_blend(expert: &Expert) -> bool {
    matches!(expert, Expert::Mixture(mixture) if mixture.method() == METHOD)
}

/// The revised theory in a blend, if it kept one.
pub(crate) fn refined_rules(expert: &Expert) -> Option<&Theory> {
    let Expert::Mixture(blend) = expert else { return None };
    let member = blend.panel().members().iter().find(|member| is_blend(expert) && member.name == REFINED)?;
    Some(member.expert.theory())
}

/// How one member is fitted.
#[derive(Clone, Copy)]
enum Learner<'a> {
    Network(Start<'a>, Design),
    Rules(&'a Arc<Theory>),
}

impl Learner<'_> {
    /// The expert, the epochs that it took, and its edits if it is rules. `folds` holds those of the fits to the folds.
    fn fit(
        self,
        examples: &Examples,
        folds: &[Refinement],
        options: &TrainOptions,
        random: &mut Random,
    ) -> Result<(Expert, f64, Option<Refinement>), TooLarge> {
        match self {
            Learner::Network(start, design) => {
                let (network, epochs) = learn::train_regularised(start, design, examples, random, &|_| {})?;
                Ok((network.with_training("auto", options.seed, examples.rows(), epochs).into(), epochs, None))
            }
            Learner::Rules(theory) => {
                let sample = learn::stratified_sample(examples, MOST_ROWS_TO_REFINE, random);
                let refinement = refine::search_after(theory, &sample, folds);
                Ok((refinement.theory.clone().into(), 0.0, Some(refinement)))
            }
        }
    }
}

/// In the order of [`NAMES`]. An earlier blend's members go on from where they were.
fn learners<'a>(expert: &'a Expert, start: Start<'a>) -> [Learner<'a>; 3] {
    let earlier = NAMES.map(|name| {
        let Expert::Mixture(blend) = expert else { return None };
        blend.panel().members().iter().find(|member| member.name == name).map(|member| &member.expert)
    });
    let from = |earlier: Option<&'a Expert>, otherwise| match earlier {
        Some(Expert::Network(network)) => Start::Network(network),
        _ => otherwise,
    };
    let afresh = if start.is_trained() { Start::Theory { theory: expert.theory(), daid: false } } else { start };
    [
        Learner::Network(from(earlier[0], afresh), Design::LOOSE),
        Learner::Rules(earlier[1].unwrap_or(expert).theory()),
        Learner::Network(from(earlier[2], start), Design::TIGHT),
    ]
}

pub(super) fn train(
    expert: &Expert,
    start: Start,
    examples: &Examples,
    options: &TrainOptions,
    class_weights: Vec<f32>,
    progress: Progress,
) -> Result<Trained, TooLarge> {
    // A network that is too large is refused now, and not after the search for better rules.
    start.soften(&examples.select(&[0]), 1.0, true, || 0.0)?;
    let (written, classes) = (Expert::from(expert.theory().clone()), expert.schema().class_count());
    let (folds, left_out) = enough_folds(examples, classes, &mut learn::random(options.seed, 0));
    let (labels, prior) = (&left_out.labels, examples.class_shares(classes));
    let (learners, done) = (learners(expert, start), AtomicUsize::new(0));
    let fit = |member: usize, job: usize, rows: &Examples, of_folds: &[Refinement]| {
        let random = &mut learn::random(options.seed, (1 + member * (FOLDS + 1) + job) as u64);
        let fitted = learners[member].fit(rows, of_folds, options, random);
        progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / (NAMES.len() * (folds.len() + 1)) as f64);
        fitted
    };
    let fit_member = |member: usize| {
        let refinements = vec![OnceLock::new(); folds.len()];
        let unseen = || {
            learn::out_of_fold(&folds, classes, |index, fold| {
                let (expert, _, refinement) = fit(member, 1 + index, &examples.select(&fold.train()), &[])?;
                refinement.into_iter().for_each(|refinement| _ = refinements[index].set(refinement));
                Ok(expert.probabilities(&left_out.table.select(&fold.test)))
            })
        };
        if let Learner::Network(..) = learners[member] {
            let (whole, unseen) = rayon::join(|| fit(member, 0, examples, &[]), unseen);
            return Ok((whole?, unseen?));
        }
        let unseen = unseen()?;
        let refinements: Vec<_> = refinements.into_iter().filter_map(OnceLock::into_inner).collect();
        Ok((fit(member, 0, examples, &refinements)?, unseen))
    };
    let fitted: Vec<_> = (0..NAMES.len()).into_par_iter().map(fit_member).collect::<Result<_, TooLarge>>()?;
    let epochs = fitted.iter().map(|((_, epochs, _), _)| *epochs).fold(0.0, f64::max);

    let own = written.probabilities(&left_out.table);
    let as_written = most_probable(&own);
    let candidates = NAMES.into_iter().zip(fitted).map(|(name, ((expert, ..), unseen))| (name, expert, unseen));
    let (mut members, mut unseen) = (Vec::new(), Vec::new());
    for (name, expert, mut opinion) in [(WRITTEN, written.clone(), own)].into_iter().chain(candidates) {
        let mut member = Member::new(name.into(), expert, written.schema()).expect("it has the theory's declarations");
        if let Expert::Rules(_) = member.expert {
            let table = confusion_table(&most_probable(&opinion), labels, &prior);
            opinion = calibrate(&opinion, &table);
            member.calibration = Some(table);
        }
        members.push(member);
        unseen.push(opinion);
    }
    let (weights, mut blended) = learn::blend(&unseen, labels);
    tilt(&mut blended, &class_weights);

    // Where the rules have no answer the blend gives one either way, so those rows say nothing for it.
    let blended_answers = most_probable(&blended);
    let filled = as_written.iter().zip(&blended_answers).map(|(&own, &other)| if own == MISSING { other } else { own });
    let defers = gain_over_chance(labels, &filled.collect::<Vec<_>>(), &blended_answers, &class_weights) < LEAST_GAIN;
    if defers {
        defer(&mut blended, &as_written);
    }
    written.guaranteed(&left_out.table).into_iter().for_each(|answers| overrule(&mut blended, &answers));

    // The tight network always stays: it is the one that `show` and `refine` can read by rule name.
    let is_kept = |(member, weight): &(Member, f32)| {
        *weight >= LEAST_WEIGHT || member.name == TIGHT || defers && member.name == WRITTEN
    };
    let mut kept: Vec<(Member, f32)> = members.into_iter().zip(weights).filter(is_kept).collect();
    kept[usize::from(defers)..].sort_by(|left, right| right.1.total_cmp(&left.1));
    let (members, weights): (Vec<_>, Vec<_>) = kept.into_iter().unzip();
    let total: f32 = weights.iter().sum();
    // Networks that were trained before may have seen any of these rows.
    let is_fresh = !matches!(expert, Expert::Mixture(_)) && !start.is_trained();
    let out_of_fold =
        (is_fresh && folds.len() > 1).then(|| Scorecard::of_probabilities(labels, &blended, &most_probable(&blended)));
    let mixture = Mixture {
        panel: Panel { declarations: written.theory().clone(), members },
        sight: Sight::default(),
        combiner: Combiner::Weights(weights.iter().map(|weight| weight / total).collect()),
        class_weights,
        defers,
        prior,
        method: METHOD.into(),
        seed: options.seed,
        rows: examples.rows(),
        seen: expert.seen_and(examples),
        out_of_fold_accuracy: out_of_fold.as_ref().map(|card| card.confusion.accuracy()),
    };
    Ok(Trained { expert: mixture.into(), epochs, out_of_fold })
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
    use crate::table::{Column, Examples, Table};

    #[test]
    fn a_large_table_needs_fewer_folds_unless_a_class_is_rare() {
        for (rows, one_in, needed) in [(9000, 2, 5), (30_000, 2, 2), (60_000, 2, 1), (60_000, 100, 5)] {
            let table = Table::new(rows, [Column::Numbers((0..rows).map(|row| row as f64).collect())]);
            let examples =
                Examples { table, labels: (0..rows).map(|row| (row % one_in == 0).into()).collect(), groups: None };
            let (folds, left_out) = super::enough_folds(&examples, 2, &mut random(0, 0));
            assert_eq!((folds.len(), left_out.rows()), (needed, needed * rows / 5));
        }
    }
}
