//! The experts that were asked for, their joint declarations, and the training of those that are new.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::Array2;
use rayon::prelude::*;

use super::{IntegrateError, IntegrateOptions, MOST_EXPERTS, MOST_NESTING};
use crate::analysis::Guarantor;
use crate::learn::{self, Design, Fold, Plain, Random, Start};
use crate::model::mixture::{Member, Panel, merge};
use crate::model::{Expert, declare};
use crate::network::{Network, TooLarge};
use crate::schema::Schema;
use crate::table::Examples;
use crate::theory::Theory;

/// The folds that give a new network's answers on rows that it has not seen.
const FOLDS: usize = 5;

#[derive(Clone, Debug)]
pub enum Candidate {
    Given(Expert),
    /// A network with so many hidden units, over the inputs of the experts that are not columns.
    NewNetwork(usize),
}

/// Named candidates whose declarations agree.
#[derive(Clone, Debug)]
pub struct Roster {
    candidates: Vec<(String, Candidate)>,
    /// What new networks read.
    base: Arc<Theory>,
    declarations: Arc<Theory>,
}

impl Roster {
    /// `extra` declares inputs that no candidate reads, for the gate and new networks to see.
    pub fn new(
        mut candidates: Vec<(String, Candidate)>,
        extra: Option<&Arc<Theory>>,
    ) -> Result<Roster, IntegrateError> {
        if !(2..=MOST_EXPERTS).contains(&candidates.len()) {
            return Err(IntegrateError::ExpertCount(candidates.len()));
        }
        let mut seen = HashMap::new();
        for (name, _) in &mut candidates {
            let count: &mut usize = seen.entry(name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                *name = format!("{name} ({count})");
            }
        }
        let given = candidates
            .iter()
            .filter_map(|(_, own)| if let Candidate::Given(expert) = own { Some(expert) } else { None });
        if given.clone().any(|expert| nesting(expert) >= MOST_NESTING) {
            return Err(IntegrateError::TooDeep);
        }
        let (columns, others): (Vec<&Expert>, Vec<&Expert>) = given.partition(|own| matches!(own, Expert::Column(_)));
        let mut theories: Vec<&Arc<Theory>> = others.into_iter().map(Expert::theory).chain(extra).collect();
        if theories.is_empty() {
            return Err(IntegrateError::NoDeclarations);
        }
        let base = declare("declarations", &merge(&theories)?)?;
        theories.extend(columns.into_iter().map(Expert::theory));
        let declarations = declare("declarations", &merge(&theories)?)?;
        if declarations.schema().class_count() < 2 {
            return Err(IntegrateError::OneClass);
        }
        Ok(Roster { candidates, base, declarations })
    }

    /// Every candidate's inputs, and the first one's output.
    pub fn schema(&self) -> &Schema {
        self.declarations.schema()
    }

    /// The theories within the experts that were given.
    pub(super) fn guarantors(&self) -> Vec<Guarantor> {
        let members = self.candidates.iter().filter_map(|(name, candidate)| match candidate {
            Candidate::Given(expert) => Member::new(name.clone(), expert.clone(), self.schema()),
            Candidate::NewNetwork(_) => None,
        });
        members.flat_map(|member| member.guarantors()).collect()
    }

    /// The places of the candidates that are to be trained.
    pub(super) fn learners(&self, options: &IntegrateOptions) -> Vec<usize> {
        let learns = |place: &usize| match self.candidates[*place].1 {
            Candidate::NewNetwork(_) => true,
            Candidate::Given(ref expert) => options.learn && matches!(expert, Expert::Network(_)),
        };
        (0..self.candidates.len()).filter(learns).collect()
    }

    /// The panel, and each member's opinion of the rows.
    ///
    /// A learner is trained on all the rows, but its opinion of each comes from a twin that did not see that row: it
    /// would seem surer than it is otherwise. One that is to go on learning `jointly` with a gate needs no twins.
    pub(super) fn seat(
        &self,
        examples: &Examples,
        options: &IntegrateOptions,
        jointly: bool,
    ) -> Result<(Panel, Vec<Array2<f32>>), TooLarge> {
        let learners = self.learners(options);
        let seat = |(place, (name, candidate)): (usize, &(String, Candidate))| {
            let expert = match candidate {
                Candidate::Given(expert) => expert.clone(),
                Candidate::NewNetwork(_) => self.base.clone().into(),
            };
            let member = Member::new(name.clone(), expert, self.schema()).expect("the schema was merged from its own");
            let train = |rows: &Examples, job: usize| {
                let random = &mut learn::random(options.seed, (1 + place * (FOLDS + 2) + job) as u64);
                let network = self.train(candidate, &member.view_examples(rows), options, random)?;
                let mut trained = member.clone();
                trained.expert = network.into();
                Ok(trained)
            };
            if !learners.contains(&place) {
                return Ok((member.opinion(&examples.table), member));
            }
            if jointly {
                return train(examples, 0).map(|member| (member.opinion(&examples.table), member));
            }
            let folds = learner_folds(examples, options.seed);
            let (member, unseen) = rayon::join(
                || train(examples, 0),
                || {
                    learn::out_of_fold(&folds, self.schema().class_count(), |index, fold| {
                        Ok(train(&examples.select(&fold.train()), 1 + index)?
                            .opinion(&examples.table.select(&fold.test)))
                    })
                },
            );
            Ok((unseen?, member?))
        };
        let seated: Result<Vec<_>, TooLarge> = self.candidates.par_iter().enumerate().map(seat).collect();
        let (opinions, members) = seated?.into_iter().unzip();
        Ok((Panel { declarations: self.declarations.clone(), members }, opinions))
    }

    fn train(
        &self,
        candidate: &Candidate,
        examples: &Examples,
        options: &IntegrateOptions,
        random: &mut Random,
    ) -> Result<Network, TooLarge> {
        let (recipe, (network, epochs)) = match *candidate {
            Candidate::Given(Expert::Network(ref network)) => (
                "network",
                learn::train_regularised(Start::Network(network), Design::NETWORK, examples, random, &|_| {})?,
            ),
            Candidate::NewNetwork(hidden) => (
                "plain",
                learn::train_plain(
                    Start::Theory { theory: &self.base, daid: false },
                    Plain { hidden, batch: None, epochs: None },
                    examples,
                    random,
                    &|_| {},
                )?,
            ),
            Candidate::Given(_) => unreachable!("only networks learn"),
        };
        Ok(network.with_training(recipe, options.seed, examples.rows(), epochs))
    }
}

/// The folds on which an expert that learns from these rows is judged.
pub fn learner_folds(examples: &Examples, seed: u64) -> Vec<Fold> {
    learn::stratified_folds(examples, FOLDS, &mut learn::random(seed, u64::MAX))
}

fn nesting(expert: &Expert) -> usize {
    let Expert::Mixture(mixture) = expert else { return 0 };
    1 + mixture.panel().members().iter().map(|member| nesting(&member.expert)).max().unwrap_or(0)
}
