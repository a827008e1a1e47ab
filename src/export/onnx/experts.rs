//! Any expert's probabilities as nodes: a line for each class, all 0 on a row without an answer.
//!
//! An answer has the same form, with 1 for its class.

use super::builder::{Tensor, concatenate};
use super::columns::Columns;
use super::lines::stack;
use super::network::{self, FeatureLines};
use super::proto::Element;
use super::shares::{answered, most_probable, normalised};
use super::{encoding, policy, rules, tree};
use crate::export::ExportError;
use crate::model::mixture::{Combiner, Gate};
use crate::model::{Expert, Member, Mixture, Scorer};
use crate::theory::Theory;

/// The probabilities that the expert gives, after any part that its policy has in them.
pub(super) fn probabilities<'b>(
    expert: &'b Expert,
    name: &str,
    columns: &Columns<'b>,
) -> Result<Tensor<'b>, ExportError> {
    let theory = expert.theory();
    let scores = match expert.scorer() {
        Scorer::Rules(_) => rules::choose(theory, columns),
        Scorer::Column(_) => return Err(ExportError::OutsideExpert(name.to_owned())),
        Scorer::Mixture(mixture) => combine(mixture, theory, columns)?,
        Scorer::Network(network) => {
            let features = FeatureLines {
                indicators: encoding::indicators(network.encoding(), columns),
                dense: encoding::dense(network.encoding(), theory, columns),
                zeros: columns.zeros,
            };
            network::probabilities(network.graph(), &features)
        }
    };
    Ok(policy::probabilities(expert, scores, columns))
}

/// From the order of an expert's classes to that of the mixture's.
fn reordered<'b>(scores: Tensor<'b>, member: &Member) -> Tensor<'b> {
    let lines = scores.lines(member.expert.schema().class_count());
    stack((0..lines.len()).map(|class| lines[member.projection.own_class(class)]))
}

fn combine<'b>(mixture: &'b Mixture, declarations: &Theory, columns: &Columns<'b>) -> Result<Tensor<'b>, ExportError> {
    let (members, classes) = (&mixture.members, declarations.schema().class_count());
    let scores = members.iter().map(|member| probabilities(&member.expert, &member.name, &seen_by(member, columns)));
    let scores = scores.collect::<Result<Vec<_>, _>>()?;
    let member_scores: Vec<Tensor> =
        members.iter().zip(&scores).map(|(member, &scores)| calibrated(member, scores)).collect();
    let features = features(mixture, declarations, &member_scores, columns);
    let answering = concatenate(&Vec::from_iter(member_scores.iter().copied().map(answered)));
    let combined = match &mixture.combiner {
        Combiner::Weights(weights) => weigh(
            normalised(answering * answering.for_each_line(weights.iter().copied())),
            weights.len(),
            &member_scores,
        ),
        Combiner::Gates(gates) => {
            let weighted = gates
                .iter()
                .map(|(weight, gate)| gate_weights(gate, &features, answering, members.len()) * f64::from(*weight));
            weigh(total(weighted), network::classes(&gates[0].1.branches[0].graph), &member_scores)
        }
        Combiner::Stacker(stacker) => network::probabilities(&stacker.graph, &features),
        Combiner::Tree(fitted) => {
            let is_on_or_off = mixture.meta_features.inputs.as_ref().map_or(0, |encoder| encoder.encoding.first_knot());
            let gate_weights = tree::gate_weights(
                fitted,
                &features.indicators[..is_on_or_off],
                &member_scores,
                classes,
                columns.zeros,
            );
            weigh(gate_weights, members.len() + classes, &member_scores)
        }
    };
    let prior = combined.for_each_line(mixture.prior.iter().copied()) * answered(combined).complement();
    Ok(combined + prior)
}

fn seen_by<'b>(member: &'b Member, columns: &Columns<'b>) -> Columns<'b> {
    columns.projected(&member.projection, member.expert.schema())
}

/// A member's probabilities in the order of the mixture's classes, through its calibration table if it has one.
fn calibrated<'b>(member: &Member, scores: Tensor<'b>) -> Tensor<'b> {
    let Some(table) = &member.calibration else { return reordered(scores, member) };
    let answers = concatenate(&[most_probable(scores, table.ncols()), answered(scores).complement()]);
    let by_answer = table.t().into_iter().map(|&probability| probability.into());
    let table = scores.builder.constant(Element::Float, &[table.ncols(), table.nrows()], by_answer);
    reordered(table.binary("MatMul", answers), member)
}

fn features<'b>(
    mixture: &'b Mixture,
    declarations: &Theory,
    member_scores: &[Tensor<'b>],
    columns: &Columns<'b>,
) -> FeatureLines<'b> {
    let (meta, classes) = (&mixture.meta_features, declarations.schema().class_count());
    let mut features = FeatureLines { indicators: Vec::new(), dense: Vec::new(), zeros: columns.zeros };
    if let Some(encoder) = &meta.inputs {
        features.indicators = encoding::indicators(&encoder.encoding, columns);
        features.dense = encoding::dense(&encoder.encoding, declarations, columns);
    }
    features
        .dense
        .extend(member_scores.iter().filter(|_| meta.probabilities > 0).flat_map(|member| member.lines(classes)));
    for view in &meta.of_members {
        let member = &mixture.members[view.member];
        let columns = &seen_by(member, columns);
        features.dense.extend(encoding::dense(&view.encoder.encoding, member.expert.theory(), columns));
    }
    features
}

/// The sum of one tensor or more.
fn total<'b>(parts: impl Iterator<Item = Tensor<'b>>) -> Tensor<'b> {
    let parts: Vec<Tensor> = parts.collect();
    parts[1..].iter().fold(parts[0], |sum, &part| sum + part)
}

/// A line for each expert, and then for each class if the gate can answer directly.
fn gate_weights<'b>(gate: &Gate, features: &FeatureLines<'b>, answering: Tensor<'b>, experts: usize) -> Tensor<'b> {
    let shares =
        gate.top.as_ref().map(|top| network::probabilities(&top.graph, features).lines(network::classes(&top.graph)));
    total(gate.branches.iter().enumerate().map(|(index, branch)| {
        let always = std::iter::repeat((features.zeros + 1.0).line());
        let answering = stack(answering.lines(experts).into_iter().chain(always).take(network::classes(&branch.graph)));
        let gate_weights = normalised(network::probabilities(&branch.graph, features) * answering);
        shares.as_ref().map_or(gate_weights, |shares| gate_weights * stack([shares[index]]))
    }))
}

/// The probabilities weighted by the first of the weights' lines, plus any others, which are the combiner's direct answers.
fn weigh<'b>(gate_weights: Tensor<'b>, lines: usize, member_scores: &[Tensor<'b>]) -> Tensor<'b> {
    let gate_weights = gate_weights.lines(lines);
    let direct = (lines > member_scores.len()).then(|| stack(gate_weights[member_scores.len()..].iter().copied()));
    total(
        direct
            .into_iter()
            .chain(member_scores.iter().zip(&gate_weights).map(|(&scores, &weight)| scores * stack([weight]))),
    )
}
