//! The rows that a network learns from, as it sees them.
//!
//! Encoded rows take several times the memory of the table. Training visits a large table only a few times, so that is
//! encoded as it is needed, a chunk of shuffled rows at a time.

use super::history::History;
use super::spline::LinearSpline;
use super::{Optimiser, Prior, Progress, Random, Schedule};
use crate::model::network::{Constraints, Features, Network, PackedNetwork, Parameter, Unit};
use crate::table::Examples;

const MAX_ROWS_ENCODED_AT_ONCE: usize = 1 << 18;
const BATCHES_IN_A_CHUNK: usize = 64;

/// Of the training curve.
const POINTS: usize = 40;

pub(super) struct FittedNetwork {
    pub network: Network,
    pub epochs: f64,
    /// The training curve.
    pub losses: Vec<f32>,
}

pub(super) struct TrainingSet<'a> {
    network: &'a Network,
    examples: &'a Examples,
    /// Of every row, or of an even sample of a large table.
    features: Features,
    splines: Vec<LinearSpline>,
    constraints: Constraints,
}

impl<'a> TrainingSet<'a> {
    /// The network must keep to the constraints, and every fit then does.
    pub fn new(network: &'a Network, constraints: Constraints, examples: &'a Examples) -> TrainingSet<'a> {
        TrainingSet { constraints, ..TrainingSet::within(MAX_ROWS_ENCODED_AT_ONCE, network, examples) }
    }

    fn within(most_rows: usize, network: &'a Network, examples: &'a Examples) -> TrainingSet<'a> {
        let features = if examples.rows() <= most_rows {
            network.encoder.encode(&examples.table)
        } else {
            let sample: Vec<usize> = (0..examples.rows()).step_by(examples.rows().div_ceil(most_rows / 4)).collect();
            network.encoder.encode(&examples.table.select(&sample))
        };
        let splines = LinearSpline::of(network.encoding(), &features);
        TrainingSet { splines, network, examples, features, constraints: Constraints::default() }
    }

    pub fn rows(&self) -> usize {
        self.examples.rows()
    }

    /// Trains a packed network with the network's wiring, and also gives the training curve.
    pub fn fit(
        &self,
        packed: PackedNetwork,
        prior: &dyn Fn(&Unit, Parameter) -> Prior,
        schedule: Schedule,
        random: &mut Random,
        progress: Progress,
    ) -> (PackedNetwork, Vec<f32>) {
        let mut optimiser =
            Optimiser::with_splines(packed, self.network.graph(), &self.features, &schedule, prior, &self.splines)
                .constrained(&self.constraints, self.network.graph());
        let mut history = History::new(schedule.steps / POINTS, schedule.batch);
        let mut step = |features: &Features, labels: &[_], rows: &[usize], rate: f32| {
            optimiser.step_towards(features, labels, rows, rate);
            history.record(&optimiser.pass, labels, rows);
        };
        if self.features.rows() == self.rows() {
            schedule.run(self.examples, random, progress, |rows, rate| {
                step(&self.features, &self.examples.labels, rows, rate)
            });
        } else {
            let indices: Vec<usize> = (0..BATCHES_IN_A_CHUNK * schedule.batch).collect();
            let (mut features, mut labels, mut done) = (Features::zeros(0, 0), Vec::new(), 0);
            schedule.run_ahead(self.examples, random, progress, |coming, rate| {
                if done + schedule.batch > labels.len() {
                    let chunk = self.examples.select(&coming[..coming.len().min(indices.len())]);
                    (features, labels, done) = (self.network.encoder.encode(&chunk.table), chunk.labels, 0);
                }
                step(&features, &labels, &indices[done..][..schedule.batch], rate);
                done += schedule.batch;
            });
        }
        (optimiser.packed, history.losses)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::TrainingSet;
    use crate::learn::{Hyperparameters, Schedule, Start, random};
    use crate::table::{ReadOptions, read_examples};
    use crate::theory::Theory;

    #[test]
    fn a_table_in_chunks_trains_as_it_does_whole() {
        let theory = "input x: number. input c: {a, b}. output y: bool. y if x > 3 and c = a.";
        let theory = Arc::new(Theory::parse("courses", theory).unwrap());
        let rows = (0..2500).map(|row| format!("{},{},{}\n", row % 11, ["a", "b", ""][row % 3], row % 11 > 5));
        let text = "x,c,y\n".to_owned() + &rows.collect::<String>();
        let examples = read_examples(text.as_bytes(), theory.schema(), &ReadOptions::default()).unwrap().0;
        let network = Start::Theory { theory: &theory, daid: false }.soften(&examples, 2.0, false, || 0.0).unwrap();
        let [whole, in_chunks] = [2500, 400].map(|most_rows| {
            let (packed, prior) = (network.net.packed.clone(), Hyperparameters::NETWORK.prior(&network));
            let schedule = Schedule::new(examples.rows(), 200, 0, 0.05);
            let training_set = TrainingSet::within(most_rows, &network, &examples);
            training_set.fit(packed, &prior, schedule, &mut random(0, 0), &|_| {}).0.weights.to_vec()
        });
        assert_eq!(whole, in_chunks);
        assert_ne!(whole, network.net.packed.weights.to_vec());
    }
}
