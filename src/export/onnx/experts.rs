//! Any expert's probabilities as nodes: a line for each class, all 0 on a row without an answer.
//!
//! An answer has the same form, with 1 for its class.

use super::builder::{Tensor, concatenate};
use super::columns::Columns;
use super::lines::stack;
use super::network::{self, Features};
use super::proto::Element;
use super::{encoding, rules, tree};
use crate::export::ExportError;
use crate::model::mixture::{Combiner, Gate, LEAD, Member};
use crate::model::{Expert, Mixture};

pub(super) fn probabilities<'b>(
    expert: &'b Expert,
    name: &str,
    columns: &Columns<'b>,
) -> Result<Tensor<'b>, ExportError> {
    let theory = expert.theory();
    let own = match expert {
        Expert::Rules(_) => {
            return Ok(rules::choose(theory, &theory.decision().choices, theory.decision().default, columns));
        }
        Expert::Column(_) => return Err(ExportError::OutsideExpert(name.to_owned())),
        Expert::Mixture(mixture) => consult(mixture, columns)?,
        Expert::Network(network) => {
            let features = Features {
                indicators: encoding::indicators(network.encoding(), columns),
                measures: encoding::measures(network.encoding(), theory, columns),
                zeros: columns.zeros,
            };
            tilt(network::probabilities(network.graph(), &features), &network.class_weights)
        }
    };
    Ok(guaranteed(expert, columns).map_or(own, |answers| overrule(own, answers)))
}

/// The answers that a veto or a fixed rule decides. In a mixture, the first expert that decides a row wins.
fn guaranteed<'b>(expert: &'b Expert, columns: &Columns<'b>) -> Option<Tensor<'b>> {
    if let Expert::Mixture(mixture) = expert {
        let own = |member: &'b Member| Some(reordered(guaranteed(&member.expert, &columns.seen_by(member))?, member));
        return mixture.panel().members().iter().rev().filter_map(own).reduce(overrule);
    }
    let guarantees = &expert.theory().decision().guarantees;
    (!guarantees.is_empty()).then(|| rules::choose(expert.theory(), guarantees, None, columns))
}

fn overrule<'b>(probabilities: Tensor<'b>, answers: Tensor<'b>) -> Tensor<'b> {
    answers + probabilities * answers.sum_of_lines().complement()
}

fn tilt<'b>(probabilities: Tensor<'b>, class_weights: &[f32]) -> Tensor<'b> {
    if class_weights.is_empty() {
        return probabilities;
    }
    normalised(probabilities * probabilities.for_each_line(class_weights.iter().copied()))
}

/// Scaled to a sum of 1 on each row, or left at 0.
fn normalised(shares: Tensor) -> Tensor {
    shares / shares.sum_of_lines().binary("Max", f64::from(f32::MIN_POSITIVE))
}

/// A line that is 1 on the rows that have an answer.
pub(super) fn answered(probabilities: Tensor) -> Tensor {
    probabilities.sum_of_lines().indicate("Greater", 0.0)
}

pub(super) fn most_probable(probabilities: Tensor, classes: usize) -> Tensor {
    probabilities.first_largest().one_hot(classes) * answered(probabilities)
}

/// From the order of an expert's classes to that of the mixture's.
fn reordered<'b>(own: Tensor<'b>, member: &Member) -> Tensor<'b> {
    let lines = own.lines(member.expert.schema().class_count());
    stack((0..lines.len()).map(|class| lines[member.own_class(class)]))
}

/// All that a mixture does but apply its guarantees.
fn consult<'b>(mixture: &'b Mixture, columns: &Columns<'b>) -> Result<Tensor<'b>, ExportError> {
    let (members, classes) = (mixture.panel().members(), mixture.panel().schema().class_count());
    let own = members.iter().map(|member| probabilities(&member.expert, &member.name, &columns.seen_by(member)));
    let own = own.collect::<Result<Vec<_>, _>>()?;
    let opinions: Vec<Tensor> = members.iter().zip(&own).map(|(member, &own)| opinion(member, own)).collect();
    let features = features(mixture, &opinions, columns);
    let answering = concatenate(&Vec::from_iter(opinions.iter().copied().map(answered)));
    let combined = match &mixture.combiner {
        Combiner::Weights(weights) => {
            weigh(normalised(answering * answering.for_each_line(weights.iter().copied())), weights.len(), &opinions)
        }
        Combiner::Gates(gates) => {
            let trusts = gates
                .iter()
                .map(|(weight, gate)| trust(gate, &features, answering, members.len()) * f64::from(*weight));
            weigh(total(trusts), network::classes(&gates[0].1.branches[0].graph), &opinions)
        }
        Combiner::Jury(jury) => network::probabilities(&jury.graph, &features),
        Combiner::Tree(own) => {
            let is_on_or_off = mixture.sight.inputs.as_ref().map_or(0, |encoder| encoder.encoding.first_knot());
            let trust = tree::trust(own, &features.indicators[..is_on_or_off], &opinions, classes, columns.zeros);
            weigh(trust, members.len() + classes, &opinions)
        }
    };
    let prior = combined.for_each_line(mixture.prior.iter().copied()) * answered(combined).complement();
    let probabilities = tilt(combined + prior, &mixture.class_weights);
    if !mixture.defers {
        return Ok(probabilities);
    }
    Ok(defer(probabilities, reordered(most_probable(own[0], classes), &members[0])))
}

/// What the mixture hears from an expert that has these probabilities.
fn opinion<'b>(member: &Member, own: Tensor<'b>) -> Tensor<'b> {
    let Some(table) = &member.calibration else { return reordered(own, member) };
    let answers = concatenate(&[most_probable(own, table.ncols()), answered(own).complement()]);
    let by_answer = table.t().into_iter().map(|&chance| chance.into());
    let table = own.builder.constant(Element::Float, &[table.ncols(), table.nrows()], by_answer);
    reordered(table.binary("MatMul", answers), member)
}

fn features<'b>(mixture: &'b Mixture, opinions: &[Tensor<'b>], columns: &Columns<'b>) -> Features<'b> {
    let (sight, panel) = (&mixture.sight, mixture.panel());
    let mut features = Features { indicators: Vec::new(), measures: Vec::new(), zeros: columns.zeros };
    if let Some(encoder) = &sight.inputs {
        features.indicators = encoding::indicators(&encoder.encoding, columns);
        features.measures = encoding::measures(&encoder.encoding, mixture.declarations(), columns);
    }
    for opinion in opinions.iter().filter(|_| sight.opinions) {
        features.measures.extend(opinion.lines(panel.schema().class_count()));
    }
    for (member, encoder) in &sight.workings {
        let member = &panel.members()[*member];
        features.measures.extend(encoding::measures(
            &encoder.encoding,
            member.expert.theory(),
            &columns.seen_by(member),
        ));
    }
    features
}

/// The sum of one tensor or more.
fn total<'b>(parts: impl Iterator<Item = Tensor<'b>>) -> Tensor<'b> {
    let parts: Vec<Tensor> = parts.collect();
    parts[1..].iter().fold(parts[0], |sum, &part| sum + part)
}

/// A line for each expert, and then for each class if the gate has answers of its own.
fn trust<'b>(gate: &Gate, features: &Features<'b>, answering: Tensor<'b>, experts: usize) -> Tensor<'b> {
    let shares =
        gate.top.as_ref().map(|top| network::probabilities(&top.graph, features).lines(network::classes(&top.graph)));
    total(gate.branches.iter().enumerate().map(|(index, branch)| {
        let always = std::iter::repeat((features.zeros + 1.0).line());
        let answering = stack(answering.lines(experts).into_iter().chain(always).take(network::classes(&branch.graph)));
        let trust = normalised(network::probabilities(&branch.graph, features) * answering);
        shares.as_ref().map_or(trust, |shares| trust * stack([shares[index]]))
    }))
}

/// The opinions weighted by the first of trust's lines, plus any others, which are the combiner's own answers.
fn weigh<'b>(trust: Tensor<'b>, lines: usize, opinions: &[Tensor<'b>]) -> Tensor<'b> {
    let trust = trust.lines(lines);
    let own = (lines > opinions.len()).then(|| stack(trust[opinions.len()..].iter().copied()));
    total(own.into_iter().chain(opinions.iter().zip(&trust).map(|(&opinion, &trust)| opinion * stack([trust]))))
}

/// Makes each row's answer its likeliest class, with the least change.
fn defer<'b>(probabilities: Tensor<'b>, answers: Tensor<'b>) -> Tensor<'b> {
    let rival = (probabilities * answers.complement()).largest_of_lines();
    let shortfall =
        (rival - (probabilities * answers).sum_of_lines() + f64::from(LEAD)).unary("Relu") * answers.sum_of_lines();
    (probabilities + answers * shortfall) / (shortfall + 1.0)
}
