//! What every explanation of a model measures with: typical rows, and log-odds.

use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::ArrayView1;

use crate::model::network::{DenseFeature, Encoding, Quantity, Scale};
use crate::model::{Background, Expert, Guarantor, Scorer};
use crate::table::{Column, Projection, Table};
use crate::theory::schema::{Code, InputId};
use crate::theory::{Condition, Number, Range};

/// The log-odds that stand for a probability of exactly 1.
pub(super) const CERTAIN: f64 = 20.0;

/// The log-odds of a class against all the others. They are 0 on a row that has no answer.
pub(super) fn log_odds(probabilities: ArrayView1<f32>, class: Code) -> f64 {
    let others =
        probabilities.indexed_iter().filter(|entry| entry.0 != usize::from(class)).map(|entry| f64::from(*entry.1));
    let (probability, others) = (f64::from(probabilities[usize::from(class)]), others.sum::<f64>());
    match (probability > 0.0, others > 0.0) {
        (true, true) => (probability / others).ln(),
        (is_possible, has_rival) => CERTAIN * (f64::from(is_possible) - f64::from(has_rival)),
    }
}

/// Of two classes, the one whose log-odds are explained: true, the one that is not the default, or else the second.
pub(super) fn explained_class(expert: &Expert) -> Option<Code> {
    (expert.schema().class_count() == 2).then(|| 1 - expert.negative_class().unwrap_or(0))
}

/// The model's own background, or else what its encodings and its rules suggest of its training rows.
pub(super) fn background(expert: &Expert) -> Arc<Background> {
    expert.background.clone().unwrap_or_else(|| {
        // An untrained network has had no rows, and takes a number that is missing as halfway between true and false.
        let mut scales = if expert.training().is_some() { scales_of_constants(expert) } else { Vec::new() };
        for (encoding, projection) in encodings(expert, Projection::identity(expert.theory().shared_schema())) {
            for feature in encoding.dense() {
                let &DenseFeature::ZScore(Quantity::Input(input), scale) = feature else { continue };
                let knots = encoding.knots().iter().find(|entry| entry.0 == input);
                let range = knots.map_or(Range::FINITE, |(_, knots, _)| Range::hull(knots.iter().copied()));
                scales.push((projection.source(input).0, scale, range));
            }
        }
        // Knots span the data, so a scale that has them is the best guide.
        scales.sort_by_key(|entry| entry.2 != Range::FINITE);
        Background::assumed(expert.schema(), scales).into()
    })
}

/// For each number that the written rules compare with constants, a scale that puts rows on both sides of them.
fn scales_of_constants(expert: &Expert) -> Vec<(InputId, Scale, Range)> {
    let mut constants = BTreeMap::<InputId, Vec<f64>>::new();
    for Guarantor { theory, projection, .. } in written_theories(expert) {
        for (_, condition) in theory.conditions() {
            if let &Condition::Compare { left, right, .. } = condition
                && let (&Number::Input(input), &Number::Constant(constant))
                | (&Number::Constant(constant), &Number::Input(input)) = (&theory[left], &theory[right])
            {
                constants.entry(projection.source(input).0).or_default().push(constant);
            }
        }
    }
    let scale = |constants: Vec<f64>| {
        let Range { low, high } = Range::hull(constants);
        Scale { mean: low.midpoint(high), deviation: (high / 2.0 - low / 2.0).max(low.abs() / 3.0).max(1.0) }
    };
    constants.into_iter().map(|(input, constants)| (input, scale(constants), Range::FINITE)).collect()
}

fn encodings(expert: &Expert, projection: Projection) -> Vec<(&Encoding, Projection)> {
    let of_scorer = match expert.scorer() {
        Scorer::Network(network) => Some(network.encoding()),
        Scorer::Mixture(mixture) => mixture.meta_features.inputs.as_ref().map(|encoder| &encoder.encoding),
        Scorer::Rules(_) | Scorer::Column(_) => None,
    };
    let of_members =
        expert.members().iter().flat_map(|member| encodings(&member.expert, projection.then(&member.projection)));
    of_members.chain(of_scorer.map(|encoding| (encoding, projection.clone()))).collect()
}

/// Each theory with rules that the model was made from, once.
pub(super) fn written_theories(expert: &Expert) -> Vec<Guarantor> {
    let mut theories: Vec<Guarantor> = Vec::new();
    for guarantor in expert.guarantors() {
        let is_same = |earlier: &Guarantor| earlier.theory.source().text() == guarantor.theory.source().text();
        if guarantor.theory.rules().len() > 0 && !theories.iter().any(is_same) {
            theories.push(guarantor);
        }
    }
    theories
}

/// The table, in which every row has one of `values` for this input.
pub(super) fn with_value(table: &Table, input: InputId, values: &Column, index: usize) -> Table {
    table.with_column(input, values.select(&vec![index; table.rows()]))
}
