//! The default method: gates that see the inputs, the experts' probabilities and their predicates, and that may predict a
//! class themselves.
//!
//! A gate with a hidden layer and a linear one are each fitted on five folds, and stacked by their out-of-fold
//! likelihood. They are kept only if their log loss is clearly below that of a fixed blend of the experts, which in
//! turn must clearly beat the best expert alone.

use ndarray::Array2;
use rand::RngExt;
use rayon::prelude::*;

use super::gating::GateOptimiser;
use super::meta_examples::MetaExamples;
use crate::evaluate::{Confusion, likelihoods};
use crate::learn::{self, FOLDS, Layers, Learner, PairedTest, Prior, Progress, Random, Schedule};
use crate::model::mixture::{Combiner, Gate, MemberFeatures, MetaFeatures, answered, confusion_table, monotone_table};
use crate::model::network::{
    DenseFeature, Encoder, Encoding, Features, Net, Parameter, Role, Scale, Signal, TooLarge, Unit, sides,
};
use crate::model::symbolic::Evaluator;
use crate::model::{Member, or_prior};
use crate::theory::schema::Code;
use crate::theory::{Node, NodeMap};

/// The most predicates, and the most comparisons, that a gate sees of one expert: those nearest its output.
const MAX_FEATURES: usize = 32;

const HIDDEN: usize = 16;

/// The z-score by which a combiner must beat a simpler one.
const CLEAR_GAIN: f64 = 1.0;

/// The combiner, with its out-of-fold probabilities. `networks` are the members that were trained on these same rows.
pub(super) fn fit(
    members: &mut [Member],
    data: &MetaExamples,
    networks: &[usize],
    random: &mut Random,
    progress: Progress,
) -> Result<(MetaFeatures, Combiner, Option<Array2<f32>>), TooLarge> {
    let (examples, paired_test) = (&data.examples, PairedTest::on(&data.examples));
    let correct = Vec::from_iter(data.answers().iter().map(|own| Confusion::new(&examples.labels, own).correct()));
    let (fixed, folds) =
        (FixedWeights::fit(members, data, &paired_test), learn::stratified_folds(examples, FOLDS, random));
    // A gate could hand a row to a lower expert as an input rises.
    if folds.len() > 1 && !data.schema().has_direction() {
        let of_members = members.iter().enumerate().filter_map(|(index, own)| features_of(index, own, data));
        let meta_features = MetaFeatures {
            probabilities: data.probability_count(),
            of_members: of_members.collect(),
            ..data.input_features()
        };
        let (seed, count) = (random.random(), learn::counting(2 * folds.len(), progress));
        let test = |gate: Gate, rows: MetaExamples| {
            let features = meta_features.encode(&rows.examples.table, &rows.probabilities);
            count();
            (Combiner::Gates(vec![(1.0, gate.clone())]).combine(&features, &rows.probabilities).1, gate)
        };
        let stack = |is_linear| {
            let learner =
                GateLearner { is_linear, meta_features: &meta_features, members, correct: &correct, networks };
            let (parts, gates): (Vec<_>, Vec<_>) =
                learn::out_of_fold(&learner, data, &folds, seed, test)?.into_iter().unzip();
            Ok((learn::in_row_order(&folds, &parts), gates))
        };
        let stacked: Result<Vec<_>, TooLarge> = [false, true].into_par_iter().map(stack).collect();
        let (out_of_fold, gates): (Vec<_>, Vec<_>) = stacked?.into_iter().unzip();
        let weights = learn::blend(&out_of_fold, &vec![1.0; out_of_fold.len()], examples);
        let blended = learn::weighted_mean(&out_of_fold, &weights);

        if paired_test.of_probabilities(&fixed.probabilities, &blended) > CLEAR_GAIN {
            let share = |weight: f32| std::iter::repeat(weight / folds.len() as f32);
            let weighted = weights.into_iter().zip(gates).flat_map(|(weight, gates)| share(weight).zip(gates));
            return Ok((meta_features, Combiner::Gates(weighted.collect()), Some(blended)));
        }
    }
    members.iter_mut().zip(fixed.calibrations).for_each(|(member, calibration)| member.calibration = calibration);
    Ok((MetaFeatures::default(), Combiner::Weights(fixed.weights), Some(fixed.probabilities)))
}

/// The same weight for each member on every row.
struct FixedWeights {
    weights: Vec<f32>,
    calibrations: Vec<Option<Array2<f32>>>,
    probabilities: Array2<f32>,
}

impl FixedWeights {
    fn fit(members: &[Member], data: &MetaExamples, test: &PairedTest) -> FixedWeights {
        let (examples, classes) = (&data.examples, data.schema().class_count());
        // Without a gate nothing tempers an expert that is always certain, so it is calibrated by its confusion matrix.
        let calibrated = members.iter().zip(&data.probabilities).map(|(member, probabilities)| {
            if probabilities.iter().any(|&probability| probability != 0.0 && probability != 1.0) {
                return (None, probabilities.clone());
            }
            let rows = member.projection.examples(examples);
            let prior = rows.class_shares(classes);
            let mut table = confusion_table(&member.expert.answers(&rows.table), &rows, &prior);
            let mut inputs = member.expert.schema().inputs_by_id().map(|(input, _)| member.projection.source(input).0);
            if inputs.any(|input| data.schema().input(input).favours.is_some()) {
                table = monotone_table(&table, member.expert.theory(), &prior);
            } else {
                // It still leaves to the others the rows that it does not answer.
                table.row_mut(classes).fill(0.0);
            }
            let member = Member { calibration: Some(table), ..member.clone() };
            let probabilities = member.probabilities(&examples.table);
            (member.calibration, probabilities)
        });
        let (calibrations, of_members): (_, Vec<_>) = calibrated.unzip();
        let prior = examples.class_shares(classes);
        let under = |weights: Vec<f32>| {
            let combiner = Combiner::Weights(weights.clone());
            (or_prior(combiner.combine(&Features::zeros(examples.rows(), 0), &of_members).1, &prior), weights)
        };

        // The best expert, with the others, in order, only for the rows on which it has no answer.
        let whole = Vec::from_iter(of_members.iter().map(|probabilities| or_prior(probabilities.clone(), &prior)));
        let merits = Vec::from_iter(whole.iter().map(|probabilities| {
            let of_rows = likelihoods(probabilities, &examples.labels).into_iter().enumerate();
            of_rows.map(|(row, likelihood)| examples.weight(row) * f64::from(likelihood.max(1e-4).ln())).sum::<f64>()
        }));
        let rank =
            |index: usize| (0..merits.len()).filter(|&other| (merits[other], index) > (merits[index], other)).count();
        let alone = under((0..merits.len()).map(|index| 1e-6f32.powi(rank(index).min(5) as i32)).collect());
        let blended = under(learn::blend(&whole, &vec![1.0; whole.len()], examples));
        let (probabilities, weights) =
            if test.of_probabilities(&alone.0, &blended.0) > CLEAR_GAIN { blended } else { alone };
        FixedWeights { weights, calibrations, probabilities }
    }
}

/// The truth of an expert's predicates and comparisons, and how near each comparison is to its threshold. Any that reads a
/// protected input is left out.
fn features_of(index: usize, member: &Member, data: &MetaExamples) -> Option<MemberFeatures> {
    let (theory, table) = (member.expert.theory(), &data.examples.table);
    let is_protected = |input| data.schema().input(member.projection.source(input).0).protected;
    let reads_protected = NodeMap::bottom_up(theory, |node, operands| {
        operands.contains(&true) || theory.inputs_read(node).any(is_protected)
    });
    let mut predicates: Vec<_> = theory.predicates().map(|(_, predicate)| predicate.definition).collect();
    predicates.retain(|&definition| !reads_protected[definition]);
    predicates.sort_unstable_by(|left, right| right.cmp(left));
    predicates.retain(|&definition| !theory.decision().choices.iter().any(|choice| choice.condition == definition));
    let in_rules = |id| theory.tests().iter().all(|test| !test.span.range().contains(&theory.span(id).range().start));
    let comparisons =
        theory.conditions_in_order().rev().filter(|&id| in_rules(Node::Condition(id)) && !reads_protected[id]);
    let (comparisons, numbers): (Vec<_>, Vec<_>) =
        comparisons.filter_map(|id| Some((id, sides(theory, id)?))).take(MAX_FEATURES).unzip();
    let values = Evaluator::new(theory, &[], numbers.as_flattened()).evaluate(&member.projection.table(table)).numbers;

    let mut encoding = Encoding::new(theory.schema());
    for &condition in predicates.iter().take(MAX_FEATURES).chain(&comparisons) {
        encoding.add_dense(DenseFeature::Step(condition));
    }
    for (&comparison, sides) in comparisons.iter().zip(values.chunks(2)) {
        let halves: Vec<f64> = sides[0].iter().zip(&sides[1]).map(|(left, right)| left / 2.0 - right / 2.0).collect();
        encoding.add_dense(DenseFeature::Margin(comparison, (2.0 * Scale::of(&halves).deviation).min(f64::MAX)));
    }
    let encoder = (!encoding.dense().is_empty()).then(|| Encoder::new(theory, encoding))?;
    Some(MemberFeatures { member: index, projection: member.projection.clone(), encoder })
}

/// Fits one gate, which chooses between the members and the classes.
struct GateLearner<'a> {
    /// A linear gate is held back by a strong penalty. The other has a hidden layer, and does not see `networks`: it would
    /// lean on them just where they are unsure, instead of learning the boundary from the other members' predicates.
    is_linear: bool,
    meta_features: &'a MetaFeatures,
    members: &'a [Member],
    /// How many rows each member gets right. The best starts with the most weight.
    correct: &'a [usize],
    networks: &'a [usize],
}

impl GateLearner<'_> {
    /// How many of the dense features are the inputs'.
    fn scores(&self) -> usize {
        self.meta_features.inputs.as_ref().map_or(0, |encoder| encoder.encoding.dense().len())
    }

    fn net(&self, classes: &[&str], random: &mut Random) -> Result<Net, TooLarge> {
        let (indicators, dense) = (self.meta_features.indicators(), self.meta_features.dense());
        let hidden = if self.is_linear { 0 } else { HIDDEN };
        let names = self.members.iter().map(|member| member.name.clone());
        let names = Vec::from_iter(names.chain(classes.iter().map(|class| format!("always {class}"))));
        let layers =
            Layers { encoding: self.meta_features.encoding(), dense, hidden, role: Role::Relu, shortcuts: false };
        let mut graph = layers.net(names.into_iter(), random)?.graph;
        for (&unit, correct) in graph.outputs.iter().zip(self.correct) {
            graph.units[unit].bias = f32::from(Some(correct) == self.correct.iter().max());
        }
        for &member in self.networks.iter().filter(|_| !self.is_linear) {
            let first = self.scores() + member * classes.len();
            let hidden_from_it = Signal::Dense(first)..Signal::Dense(first + classes.len());
            graph.units.iter_mut().for_each(|unit| unit.links.retain(|link| !hidden_from_it.contains(&link.from)));
            let output = &mut graph.units[graph.outputs[member]];
            (output.role, output.bias, output.links) = (Role::Fixed, -1000.0, Vec::new());
        }
        Net::new(graph, indicators)
    }
}

impl Learner<MetaExamples> for GateLearner<'_> {
    type Model = Gate;
    type Error = TooLarge;

    fn fit(&self, data: &MetaExamples, seed: u64, progress: Progress) -> Result<Gate, TooLarge> {
        let (MetaExamples { examples, probabilities, .. }, random) = (data, &mut learn::random(seed, 0));
        let (features, answered) = (self.meta_features.encode(&examples.table, probabilities), answered(probabilities));
        let (classes, labels) = (data.schema().classes(), &examples.labels);
        let of_classes =
            (0..classes.len() as Code).map(|class| labels.iter().map(|&own| f32::from(own == class)).collect());
        let likelihoods: Vec<Vec<f32>> =
            probabilities.iter().map(|own| likelihoods(own, labels)).chain(of_classes).collect();

        let schedule = Schedule::new(examples.rows(), if self.is_linear { 1000 } else { 3000 }, 10, 0.02);
        let prior = |unit: &Unit, parameter: Parameter| match parameter {
            Parameter::Link(link) if self.is_linear => {
                Prior::anchored(if link.from < Signal::Dense(self.scores()) { 10.0 } else { 1.0 })
            }
            _ => learn::plain_prior(unit, parameter),
        };
        let mut gate = GateOptimiser::new(vec![self.net(&classes, random)?], &features, &schedule, prior);
        let mut of_batch = Vec::new();
        schedule.run(examples, random, progress, |rows, rate| {
            of_batch.clear();
            likelihoods.iter().for_each(|own| of_batch.extend(rows.iter().map(|&row| own[row])));
            gate.step(&features, rows, &answered, &of_batch, rate);
        });
        Ok(gate.finish())
    }
}
