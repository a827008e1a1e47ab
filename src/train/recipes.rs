//! Chooses a recipe and what it starts from.

use super::blend;
use super::options::{TrainError, TrainOptions, Trained, UnusedOption};
use crate::learn::{self, Algorithm, HeldOut, Hyperparameters, Learner, NetworkLearner, Progress, Start};
use crate::model::{Expert, MemberRole, Policy, Provenance, Recipe, Scorer, Training};
use crate::table::Examples;
use crate::theory::Goal;

/// Trains a theory, or goes on training a model that `compile` or `train` made.
pub fn train(
    start: &Expert,
    examples: &Examples,
    options: &TrainOptions,
    progress: Progress,
) -> Result<Trained, TrainError> {
    let examples = &*examples.bind(start.schema())?;
    let trainer = Trainer { start, options };
    let is_unused =
        examples.groups.is_some() && !trainer.draws_folds(&options.goal.resolve(start, examples)?, examples);
    UnusedOption::refuse(&[("group", is_unused)], "keeps rows in one fold, and this recipe draws none for this goal")?;
    trainer.fit(examples, options.seed, progress)
}

/// The learner behind [`train`].
pub(crate) struct Trainer<'a> {
    pub start: &'a Expert,
    pub options: &'a TrainOptions,
}

impl Learner for Trainer<'_> {
    type Model = Trained;
    type Error = TrainError;

    fn fit(&self, examples: &Examples, seed: u64, progress: Progress) -> Result<Trained, TrainError> {
        let Trainer { start: earlier, options } = *self;
        options.validate()?;
        earlier.theory().check_size("train")?;
        if examples.rows() == 0 {
            return Err(TrainError::NoRows);
        }
        let (start, goal) = (self.start()?, options.goal.resolve(earlier, examples)?);
        let algorithm = match options.recipe {
            Recipe::Auto => None,
            Recipe::Network => Some(Algorithm::Regularised(Hyperparameters::NETWORK.with(options.settings()))),
            Recipe::Classic => Some(Algorithm::Classic(options.settings())),
            Recipe::Plain => Some(Algorithm::Plain(options.settings())),
        };
        let (theory, classes) = (earlier.theory(), earlier.schema().class_count());
        let (folds, held_out) = match self.draws_folds(&goal, examples) {
            true => learn::enough_folds(examples, classes, &mut learn::random(seed, 0)),
            false => (Vec::new(), examples.clone()),
        };
        let policy = |goal: Goal| Policy::of_theory(theory, Policy { goal, ..Policy::default() });
        let written = || [Expert::from(theory.clone()).answers(&held_out.table)];
        let (expert, scores) =
            match algorithm.map(|algorithm| NetworkLearner { start, algorithm, recipe: options.recipe }) {
                None => {
                    let (blend, probabilities) =
                        blend::train(earlier, start, examples, (&folds, &held_out), seed, progress)?;
                    let rows = HeldOut {
                        schema: theory.schema(),
                        examples: &held_out,
                        probabilities: &probabilities,
                        written: &written(),
                    };
                    let (policy, scores) = rows.fit_and_score(goal, |goal| rows.fit_guarded(policy(goal), theory))?;
                    (blend.finish(policy), Some(scores))
                }
                Some(learner) if !self.fits_class_weights(&goal, examples) => {
                    (learner.fit(examples, seed, progress)?.with_policy(Policy::of_costs(goal)), None)
                }
                Some(learner) => {
                    let (model, unseen) = learn::fit_and_test(&learner, examples, &folds, seed, progress)?;
                    let probabilities = if folds.is_empty() { model.probabilities(&examples.table) } else { unseen };
                    let rows = HeldOut {
                        schema: theory.schema(),
                        examples: &held_out,
                        probabilities: &probabilities,
                        written: &written(),
                    };
                    // A weight that is fitted to a few rows can flag nearly all, so the rules' recall is kept under the guard.
                    let fit = |goal: Goal| {
                        if goal.is_empty() { rows.fit_guarded(policy(goal), theory) } else { rows.fit(policy(goal)) }
                    };
                    let (policy, scores) = rows.fit_and_score(goal, fit)?;
                    (model.with_policy(policy), Some(scores))
                }
            };
        // A model that was fitted before may have seen any of these rows.
        let is_split = folds.first().is_some_and(|fold| fold.test.len() < examples.rows());
        let is_fair = is_split && earlier.provenance().tables.is_empty();
        let (out_of_fold, under_equal_weights) = scores.filter(|_| is_fair).unzip();
        let out_of_fold_accuracy = out_of_fold.as_ref().map(|card| card.confusion.accuracy());
        let training = expert.training().map(|training| Training { out_of_fold_accuracy, ..training.clone() });
        let expert = expert.with_background(&examples.table);
        Ok(Trained {
            epochs: training.as_ref().map_or(0.0, |training| training.epochs),
            expert: expert.with_provenance(Provenance { training, tables: earlier.provenance().tables_and(examples) }),
            out_of_fold,
            under_equal_weights: under_equal_weights.flatten(),
        })
    }
}

/// On so many rows a network's own probabilities are fair enough to keep the rules' recall by.
const ROWS_WITHOUT_FOLDS: usize = 10_000;

impl<'a> Trainer<'a> {
    /// Whether the goal's class weights must be found from the rows.
    fn fits_class_weights(&self, goal: &Goal, examples: &Examples) -> bool {
        let (theory, classes) = (self.start.theory(), self.start.schema().class_count());
        goal.has_bounds() || theory.rules().len() > 0 && !learn::protected_classes(goal, examples, classes).is_empty()
    }

    fn draws_folds(&self, goal: &Goal, examples: &Examples) -> bool {
        let is_needed = goal.has_bounds() || examples.rows() < ROWS_WITHOUT_FOLDS;
        self.options.recipe == Recipe::Auto || is_needed && self.fits_class_weights(goal, examples)
    }

    /// What the network starts from. A blend gives its backpropagated network, if it has kept that.
    fn start(&self) -> Result<Start<'a>, TrainError> {
        let Trainer { start: earlier, options } = *self;
        let fresh = Start::Theory { theory: earlier.theory(), daid: options.daid };
        let member =
            [MemberRole::TightNetwork, MemberRole::LooseNetwork].into_iter().find_map(|role| earlier.member(role));
        let start = match member.unwrap_or(earlier).scorer() {
            Scorer::Mixture(_) if earlier.is_blend() && options.daid => return Err(TrainError::DaidAfterTraining),
            Scorer::Mixture(_) if earlier.is_blend() => fresh,
            Scorer::Rules(_) => fresh,
            // A model of soft rules has learnt nothing.
            Scorer::Network(_) if earlier.training().is_none() && earlier.policy().keeps_rules => fresh,
            Scorer::Network(network) if earlier.training().is_some() => Start::Trained(network),
            Scorer::Network(network) => Start::Compiled(network),
            Scorer::Column(_) | Scorer::Mixture(_) => return Err(TrainError::NotANetwork),
        };
        match start {
            Start::Trained(_) if options.daid => Err(TrainError::DaidAfterTraining),
            Start::Trained(network) if options.recipe != Recipe::Plain || network.graph().is_plain() => {
                let reshapes = [("hidden", options.hidden.is_some()), ("omega", options.omega.is_some())];
                UnusedOption::refuse(&reshapes, "cannot change a network that has been trained")?;
                Ok(start)
            }
            _ if options.recipe == Recipe::Plain && !earlier.provenance().tables.is_empty() => {
                Err(TrainError::PlainAfterTraining)
            }
            _ if options.recipe == Recipe::Plain || options.daid => Ok(fresh),
            _ => Ok(start),
        }
    }
}
