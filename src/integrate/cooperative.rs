//! The paper's cooperative network, which sees the experts' probabilities and nothing else.

use super::meta_examples::{Fitted, MetaExamples};
use crate::learn::{self, Layers, Optimiser, Progress, Random, Schedule};
use crate::model::mixture::{Combiner, MetaFeatures};
use crate::model::network::{Role, TooLarge};

const HIDDEN: usize = 4;

pub(super) fn fit(data: &MetaExamples, random: &mut Random, progress: Progress) -> Result<Fitted, TooLarge> {
    let (examples, dense) = (&data.examples, data.probability_count());
    let meta_features = MetaFeatures { probabilities: dense, ..MetaFeatures::default() };
    let features = meta_features.encode(&examples.table, &data.probabilities);
    let layers = Layers { encoding: None, dense, hidden: HIDDEN, role: Role::Hidden, shortcuts: true };
    let mut stacker = layers.net(data.schema().classes().into_iter().map(String::from), random)?;
    let schedule = Schedule::new(examples.rows(), 1000, 10, 0.05);
    let mut optimiser =
        Optimiser::new(stacker.packed.clone(), &stacker.graph, &features, &schedule, learn::plain_prior);
    schedule
        .run(examples, random, progress, |rows, rate| optimiser.step_towards(&features, &examples.labels, rows, rate));
    stacker.set_weights(optimiser.packed);
    Ok((meta_features, Combiner::Stacker(Box::new(stacker))))
}
