//! The default method: gates that see the inputs, the experts' answers and their workings, and may answer themselves.
//!
//! A free gate and a stiff one are each fitted on five folds, and blended by how well they did on the rows that they
//! had not seen. Unless the blend beats the best expert there, that expert answers alone.

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, Axis};
use rand::RngExt;
use rayon::prelude::*;

use super::gating::GateLearner;
use super::{Fitted, Hearing};
use crate::evaluate::{Confusion, is_clear_gain};
use crate::learn::{self, Fold, Layers, Prior, Progress, Random, Schedule};
use crate::model::mixture::{Combiner, Gate, Member, Panel, Sight, answered, confusion_table, defer};
use crate::model::most_probable;
use crate::network::{
    Encoder, Encoding, Features, Measure, Net, Parameter, Role, Scale, Signal, TooLarge, Unit, sides,
};
use crate::schema::Code;
use crate::symbolic::Evaluator;
use crate::table::Table;
use crate::theory::Node;

const FOLDS: usize = 5;

/// The most predicates, and the most comparisons, that a gate sees of one expert: those nearest its output.
const MOST_WORKINGS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Temper {
    /// Has a hidden layer, and does not see networks that were trained on these same rows: it would lean on them just
    /// where they are unsure, instead of learning the boundary from the experts' workings.
    Free,
    /// Linear, and slow to trust one expert on some rows more than on others.
    Stiff,
}

const TEMPERS: [Temper; 2] = [Temper::Free, Temper::Stiff];
const HIDDEN: usize = 16;

pub(super) fn fit(
    panel: &mut Panel,
    hearing: &Hearing,
    learners: &[usize],
    random: &mut Random,
    progress: Progress,
) -> Result<Fitted, TooLarge> {
    let Hearing { examples, opinions } = hearing;
    let correct: Vec<usize> =
        hearing.answers().iter().map(|own| Confusion::new(&examples.labels, own).correct()).collect();
    let alone = best_first(&correct);
    let folds = learn::stratified_folds(examples, FOLDS, random);
    if folds.len() < 2 {
        soften_certainties(panel, hearing);
        return Ok((Sight::default(), alone));
    }
    let workings = panel.members.iter().enumerate();
    let workings = workings.filter_map(|(place, member)| Some((place, workings_of(member, &examples.table)?)));
    let sight = Sight { opinions: true, workings: workings.collect(), ..hearing.inputs(panel) };
    let task = Task::new(panel, &sight, hearing, &correct);

    let (seed, done) = (random.random(), AtomicUsize::new(0));
    let jobs = TEMPERS.len() * folds.len();
    let fit_one = |job: usize| {
        let gate = task.fit(
            TEMPERS[job / folds.len()],
            learners,
            &folds[job % folds.len()].train(),
            &mut learn::random(seed, job as u64),
        );
        progress((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / jobs as f64);
        gate
    };
    let gates: Vec<Gate> = (0..jobs).into_par_iter().map(fit_one).collect::<Result<_, _>>()?;
    let unseen: Vec<Array2<f32>> =
        gates.chunks(folds.len()).map(|gates| task.unseen(gates, &folds)).collect::<Result<_, _>>()?;
    let (weights, blended) = learn::blend(&unseen, &examples.labels);

    let baseline = most_probable(&alone.combine(&task.features, opinions).1);
    if !is_clear_gain(&examples.labels, &baseline, &most_probable(&blended), &[]) {
        soften_certainties(panel, hearing);
        return Ok((Sight::default(), alone));
    }
    let weighted =
        gates.into_iter().enumerate().map(|(job, gate)| (weights[job / folds.len()] / folds.len() as f32, gate));
    Ok((sight, Combiner::Gates(weighted.collect())))
}

/// The best expert, with the others, in order, only for the rows on which it has no answer.
fn best_first(correct: &[usize]) -> Combiner {
    let rank =
        |place: usize| (0..correct.len()).filter(|&other| (correct[other], place) > (correct[place], other)).count();
    Combiner::Weights((0..correct.len()).map(|place| 1e-6f32.powi(rank(place).min(5) as i32)).collect())
}

/// Without a gate nothing tempers an expert that is always certain, so its record stands in for its probabilities.
fn soften_certainties(panel: &mut Panel, Hearing { examples, opinions }: &Hearing) {
    for (member, opinion) in panel.members.iter_mut().zip(opinions) {
        if opinion.iter().all(|&chance| chance == 0.0 || chance == 1.0) {
            let (own, classes) = (member.view_examples(examples), opinion.ncols());
            let mut table =
                confusion_table(&member.expert.answers(&own.table), &own.labels, &own.class_shares(classes));
            // Its answers stay as they are, and so do the rows that it leaves to the others.
            defer(&mut table, &(0..classes as Code).collect::<Vec<_>>());
            table.row_mut(classes).fill(0.0);
            member.calibration = Some(table);
        }
    }
}

/// The truth of an expert's predicates and comparisons, and how near each comparison is to its threshold.
fn workings_of(member: &Member, table: &Table) -> Option<Encoder> {
    let theory = member.expert.theory();
    let mut predicates: Vec<_> = theory.predicates().map(|(_, predicate)| predicate.definition).collect();
    predicates.sort_unstable_by(|left, right| right.cmp(left));
    predicates.retain(|&definition| !theory.decision().choices.iter().any(|choice| choice.condition == definition));
    let in_rules = |id| theory.tests().iter().all(|test| !test.span.range().contains(&theory.span(id).range().start));
    let comparisons = theory.conditions_in_order().rev().filter(|&id| in_rules(Node::Condition(id)));
    let (comparisons, numbers): (Vec<_>, Vec<_>) =
        comparisons.filter_map(|id| Some((id, sides(theory, id)?))).take(MOST_WORKINGS).unzip();
    let values = Evaluator::new(theory, &[], numbers.as_flattened()).evaluate(&member.view(table)).numbers;

    let mut encoding = Encoding::new(theory.schema());
    for &condition in predicates.iter().take(MOST_WORKINGS).chain(&comparisons) {
        encoding.add_measure(Measure::Step(condition));
    }
    for (&comparison, sides) in comparisons.iter().zip(values.chunks(2)) {
        let halves: Vec<f64> = sides[0].iter().zip(&sides[1]).map(|(left, right)| left / 2.0 - right / 2.0).collect();
        encoding.add_measure(Measure::Margin(comparison, (2.0 * Scale::of(&halves).deviation).min(f64::MAX)));
    }
    (!encoding.measures().is_empty()).then(|| Encoder::new(theory, encoding))
}

/// What every gate is fitted to.
struct Task<'a> {
    opinions: &'a [Array2<f32>],
    features: Features,
    answered: Array2<f32>,
    /// For each expert and then each class, the probability that it gives each row's label.
    likelihoods: Vec<Vec<f32>>,
    names: Vec<String>,
    /// The first trust in each option, as a log: most in the best expert.
    biases: Vec<f32>,
    indicators: usize,
    scores: usize,
}

impl<'a> Task<'a> {
    fn new(panel: &Panel, sight: &Sight, hearing: &'a Hearing, correct: &[usize]) -> Task<'a> {
        let Hearing { examples, opinions } = hearing;
        let classes = panel.schema().classes();
        let of_classes = (0..classes.len())
            .map(|class| examples.labels.iter().map(|&label| f32::from(usize::from(label) == class)).collect());
        let names = panel.members.iter().map(|member| member.name.clone());
        let best = correct.iter().max();
        let biases = correct.iter().map(|own| if Some(own) == best { 1.0 } else { 0.0 });
        Task {
            opinions,
            features: sight.features(panel, &examples.table, opinions),
            answered: answered(opinions),
            likelihoods: opinions
                .iter()
                .map(|own| learn::likelihoods(own, &examples.labels))
                .chain(of_classes)
                .collect(),
            names: names.chain(classes.iter().map(|class| format!("always {class}"))).collect(),
            biases: biases.chain(classes.iter().map(|_| 0.0)).collect(),
            indicators: sight.indicators(),
            scores: sight.inputs.as_ref().map_or(0, |encoder| encoder.encoding.measures().len()),
        }
    }

    fn net(&self, temper: Temper, learners: &[usize], random: &mut Random) -> Result<Net, TooLarge> {
        let (indicators, measures) = (self.indicators, self.features.measures().ncols());
        let hidden = if temper == Temper::Free { HIDDEN } else { 0 };
        let layers = Layers { indicators, measures, hidden, role: Role::Free, shortcuts: false };
        let mut graph = layers.net(self.names.iter().cloned(), random)?.graph;
        graph.outputs.iter().zip(&self.biases).for_each(|(&unit, &bias)| graph.units[unit].bias = bias);
        let classes = self.opinions[0].ncols();
        for &learner in learners.iter().filter(|_| temper == Temper::Free) {
            let opinion = self.scores + learner * classes;
            let opinion = Signal::Measure(opinion)..Signal::Measure(opinion + classes);
            graph.units.iter_mut().for_each(|unit| unit.links.retain(|link| !opinion.contains(&link.from)));
            let trust = &mut graph.units[graph.outputs[learner]];
            (trust.role, trust.bias, trust.links) = (Role::Fixed, -1000.0, Vec::new());
        }
        Net::new(graph, indicators)
    }

    fn fit(&self, temper: Temper, learners: &[usize], rows: &[usize], random: &mut Random) -> Result<Gate, TooLarge> {
        let schedule = Schedule::new(rows.len(), if temper == Temper::Free { 3000 } else { 1000 }, 10, 0.02);
        let prior = |unit: &Unit, parameter: Parameter| match parameter {
            Parameter::Link(link) if temper == Temper::Stiff => {
                Prior::tied(if link.from < Signal::Measure(self.scores) { 10.0 } else { 1.0 })
            }
            _ => learn::plain_prior(unit, parameter),
        };
        let mut gate = GateLearner::new(vec![self.net(temper, learners, random)?], &self.features, &schedule, prior);
        let (mut batch, mut likelihoods) = (Vec::new(), Vec::new());
        schedule.run(
            random,
            |_| {},
            |places, rate| {
                batch.clear();
                batch.extend(places.iter().map(|&place| rows[place]));
                likelihoods.clear();
                self.likelihoods.iter().for_each(|own| likelihoods.extend(batch.iter().map(|&row| own[row])));
                gate.step(&self.features, &batch, &self.answered, &likelihoods, rate);
            },
        );
        Ok(gate.finish())
    }

    /// Each row's probabilities under the gate of the fold that left it out.
    fn unseen(&self, gates: &[Gate], folds: &[Fold]) -> Result<Array2<f32>, TooLarge> {
        learn::out_of_fold(folds, self.opinions[0].ncols(), |index, fold| {
            let combiner = Combiner::Gates(vec![(1.0, gates[index].clone())]);
            let opinions: Vec<_> = self.opinions.iter().map(|opinion| opinion.select(Axis(0), &fold.test)).collect();
            Ok(combiner.combine(&self.features.select(&fold.test), &opinions).1)
        })
    }
}
