//! What every explanation of a model measures with: typical rows, and log-odds.

use std::sync::Arc;

use ndarray::ArrayView1;

use crate::model::network::Encoding;
use crate::model::{Background, Expert, Guarantor, Scorer};
use crate::table::{Column, Projection, Table};
use crate::theory::schema::{Code, InputId};

/// The log-odds that stand for a probability of exactly 1.
const CERTAIN: f64 = 20.0;

/// The log-odds of a class against all the others. They are 0 on a row that has no answer.
pub(super) fn log_odds(probabilities: ArrayView1<f32>, class: Code) -> f64 {
    let others = probabilities.indexed_iter().filter(|own| own.0 != usize::from(class)).map(|own| f64::from(*own.1));
    let (own, others) = (f64::from(probabilities[usize::from(class)]), others.sum::<f64>());
    match (own > 0.0, others > 0.0) {
        (true, true) => (own / others).ln(),
        (is_possible, has_rival) => CERTAIN * (f64::from(is_possible) - f64::from(has_rival)),
    }
}

/// Of two classes, the one whose log-odds are explained: true, the one that is not the default, or else the second.
pub(super) fn explained_class(expert: &Expert) -> Option<Code> {
    (expert.schema().class_count() == 2).then(|| 1 - expert.negative_class().unwrap_or(0))
}

/// The model's own background, or else what its encodings say of its training rows.
pub(super) fn background(expert: &Expert) -> Arc<Background> {
    expert.background.clone().unwrap_or_else(|| {
        let encodings = encodings(expert, Projection::identity(expert.theory().shared_schema()));
        let with_sources = encodings.iter().map(|(encoding, projection)| (*encoding, |own| projection.source(own).0));
        Background::assumed(expert.schema(), with_sources).into()
    })
}

fn encodings(expert: &Expert, projection: Projection) -> Vec<(&Encoding, Projection)> {
    let own = match expert.scorer() {
        Scorer::Network(network) => Some(network.encoding()),
        Scorer::Mixture(mixture) => mixture.meta_features.inputs.as_ref().map(|encoder| &encoder.encoding),
        Scorer::Rules(_) | Scorer::Column(_) => None,
    };
    let of_members = expert.members().iter().flat_map(|own| encodings(&own.expert, projection.then(&own.projection)));
    of_members.chain(own.map(|encoding| (encoding, projection.clone()))).collect()
}

/// Each theory with rules that the model was made from, once.
pub(super) fn written_theories(expert: &Expert) -> Vec<Guarantor> {
    let mut theories: Vec<Guarantor> = Vec::new();
    for within in expert.guarantors() {
        let is_same = |earlier: &Guarantor| earlier.theory.source().text() == within.theory.source().text();
        if within.theory.rules().len() > 0 && !theories.iter().any(is_same) {
            theories.push(within);
        }
    }
    theories
}

/// The table, in which every row has one of `values` for this input.
pub(super) fn with_value(table: &Table, input: InputId, values: &Column, index: usize) -> Table {
    table.with_column(input, values.select(&vec![index; table.rows()]))
}
