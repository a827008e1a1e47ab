//! The one optimiser: Adam over minibatches, with each weight tied to where it started.

use fearless_simd::{Level, dispatch};

use super::folds::shuffle_by_weight;
use super::learner::Progress;
use super::random::Random;
use super::spline::LinearSpline;
use crate::model::NetworkSettings;
use crate::model::network::{
    Adam, Constraints, Features, Floats, Graph, PackedConstraints, PackedNetwork, Parameter, Pass, Penalty, Role, Unit,
};
use crate::table::Examples;
use crate::theory::schema::Code;

/// How freely one weight moves.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prior {
    /// Its share of the learning rate.
    pub rate_scale: f32,
    /// λ in the penalty `½ λ (weight − start)²`, which is added to the loss summed over all rows.
    pub l2: f32,
    /// The weight of a further penalty on `|weight − start|`.
    pub l1: f32,
    /// Whether the penalties pull towards the start. Otherwise they pull towards zero.
    pub is_anchored: bool,
}

impl Prior {
    pub const FROZEN: Prior = Prior { rate_scale: 0.0, l2: 0.0, l1: 0.0, is_anchored: true };

    pub const fn anchored(l2: f32) -> Prior {
        Prior { rate_scale: 1.0, l2, l1: 0.0, is_anchored: true }
    }

    /// The same, with both penalties multiplied by any factor that these settings give.
    pub fn with(self, settings: NetworkSettings) -> Prior {
        let factor = settings.penalty.unwrap_or(1.0);
        Prior { l2: factor * self.l2, l1: factor * self.l1, ..self }
    }
}

/// A packed network in training.
pub(crate) struct Optimiser {
    pub packed: PackedNetwork,
    pub pass: Pass,
    gradient: Floats,
    adam: Adam,
    /// The labels of the last batch, side by side so that the loop over them is vectorised.
    wanted: Vec<Code>,
    splines: Vec<LinearSpline>,
    constraints: PackedConstraints,
}

impl Optimiser {
    /// `packed` has `graph`'s wiring, and its present weights become the anchors. Fixed units never move.
    pub fn new(
        packed: PackedNetwork,
        graph: &Graph,
        features: &Features,
        schedule: &Schedule,
        prior: impl Fn(&Unit, Parameter) -> Prior,
    ) -> Optimiser {
        Optimiser::with_splines(packed, graph, features, schedule, &prior, &[])
    }

    /// The same, with the penalties and the steps acting on the increments between these splines' knots.
    pub fn with_splines(
        packed: PackedNetwork,
        graph: &Graph,
        features: &Features,
        schedule: &Schedule,
        prior: &dyn Fn(&Unit, Parameter) -> Prior,
        splines: &[LinearSpline],
    ) -> Optimiser {
        let (wiring, rows) = (&packed.wiring, schedule.rows.max(1) as f32);
        let pack = |part: &dyn Fn(Prior) -> f32| {
            wiring
                .pack(graph, |unit, own| part(if unit.role == Role::Fixed { Prior::FROZEN } else { prior(unit, own) }))
        };
        let (mut anchors, mut rate_scales) = (pack(&|own| f32::from(own.is_anchored)), pack(&|own| own.rate_scale));
        anchors
            .iter_mut()
            .zip(&*packed.weights)
            .for_each(|(anchor, &weight)| *anchor = if *anchor > 0.0 { weight } else { 0.0 });
        for spline in splines {
            spline.to_increments(&mut anchors, wiring.width);
            spline.rows(&mut rate_scales, wiring.width)[..wiring.width].fill(0.0);
        }
        let (l2s, l1s) = (&pack(&|own| own.l2 / rows), &pack(&|own| own.l1 / rows));
        let mut adam = Adam::new(Penalty { anchors: &anchors, l2s, l1s, rate_scales: &rate_scales });
        // One knot's gradient reaches every ramp below it, so knots never lag.
        let plain_indicators = splines.first().map_or(wiring.indicators, LinearSpline::first_row);
        adam.allow_lazy_updates(plain_indicators, wiring.width, features.density() * schedule.batch as f64);
        Optimiser {
            pass: Pass::new(wiring, schedule.batch),
            gradient: Floats::zeros(packed.weights.len()),
            adam,
            splines: splines.to_vec(),
            wanted: Vec::new(),
            constraints: PackedConstraints::default(),
            packed,
        }
    }

    /// The same, with every step projected back onto these constraints, which the weights already keep.
    pub fn constrained(self, constraints: &Constraints, graph: &Graph) -> Optimiser {
        Optimiser { constraints: constraints.packed(graph, &self.packed.wiring, !self.splines.is_empty()), ..self }
    }

    pub fn forward(&mut self, features: &Features, rows: &[usize]) {
        features.prefetch(rows);
        self.pass.forward(&self.packed, features, rows);
    }

    /// Moves the weights against the errors that were set on the last forward pass.
    pub fn step(&mut self, features: &Features, rows: &[usize], rate: f32) {
        self.pass.add_gradient(&self.packed, features, rows, &mut self.gradient);
        let width = self.packed.wiring.width;
        dispatch!(Level::new(), _simd => for spline in &self.splines {
            spline.gradient_by_increments(&mut self.gradient, width);
            spline.to_increments(&mut self.packed.weights, width);
        });
        self.adam.step(&mut self.packed.weights, &mut self.gradient, rate, features, rows);
        self.constraints.project(&mut self.packed.weights);
        dispatch!(Level::new(), _simd => for spline in &self.splines {
            spline.to_values(&mut self.packed.weights, width);
        });
    }

    /// One step down the batch's mean cross-entropy.
    pub fn step_towards(&mut self, features: &Features, labels: &[Code], rows: &[usize], rate: f32) {
        self.forward(features, rows);
        let share = 1.0 / rows.len() as f32;
        self.wanted.clear();
        self.wanted.extend(rows.iter().map(|&row| labels[row]));
        self.pass.set_errors(rows.len(), |class, probabilities, errors| {
            for ((error, probability), &wanted) in errors.iter_mut().zip(probabilities).zip(&self.wanted) {
                *error = share * (probability - f32::from(wanted == class as Code));
            }
        });
        self.step(features, rows, rate);
    }
}

/// So many steps over shuffled batches, at a rate that falls linearly to zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    pub rows: usize,
    pub batch: usize,
    pub steps: usize,
    pub rate: f32,
}

impl Schedule {
    /// At least `steps` steps and at least `epochs` passes over the rows, though a large table needs only two passes.
    pub fn new(rows: usize, steps: usize, epochs: usize, rate: f32) -> Schedule {
        const PLENTY: usize = 2_000_000;
        let visits = (epochs * rows).min(PLENTY.max(2 * rows));
        let batch = rows.min(if rows < 5000 { 32 } else { 128 }).max(1);
        Schedule { rows, batch, steps: if rows == 0 { 0 } else { steps.max(visits / batch) }, rate }
    }

    /// For a network that is fitted on every fold: 20 epochs, but from 400 steps to 200,000 rows or one pass.
    pub fn brief(rows: usize, rate: f32) -> Schedule {
        let least = Schedule::new(rows, 400, 0, rate);
        let batch = if rows < 20_000 { least.batch } else { 256 };
        Schedule { batch, steps: least.steps.max((20 * rows).min(rows.max(200_000)) / batch), ..least }
    }

    /// The same, with any rate, batch and epochs that these settings give.
    pub fn with(self, settings: NetworkSettings) -> Schedule {
        let batch = settings.batch.map_or(self.batch, |batch| batch.min(self.rows).max(1));
        let visits = settings.epochs.map_or(self.steps * self.batch, |epochs| epochs.saturating_mul(self.rows));
        // Smaller batches have noisier gradients, and take more steps.
        let rate = settings.rate.unwrap_or(self.rate * (batch as f32 / self.batch as f32).sqrt().min(1.0));
        Schedule { batch, steps: visits / batch, rate, ..self }
    }

    pub fn epochs(&self) -> f64 {
        (self.steps * self.batch) as f64 / self.rows.max(1) as f64
    }

    /// Calls `step` with each batch's rows and rate, and now and then `progress` with the share that is done.
    pub fn run(
        &self,
        examples: &Examples,
        random: &mut Random,
        progress: Progress,
        mut step: impl FnMut(&[usize], f32),
    ) {
        self.run_ahead(examples, random, progress, |coming, rate| step(&coming[..self.batch], rate));
    }

    /// The same, but `step` gets the rest of the epoch's rows, which start with its batch.
    pub fn run_ahead(
        &self,
        examples: &Examples,
        random: &mut Random,
        progress: Progress,
        mut step: impl FnMut(&[usize], f32),
    ) {
        let mut order: Vec<usize> = (0..self.rows).collect();
        let mut next = self.rows;
        for index in 0..self.steps {
            crate::interrupt::checkpoint();
            if next + self.batch > self.rows {
                shuffle_by_weight(&mut order, examples, random);
                next = 0;
            }
            let done = index as f64 / self.steps as f64;
            step(&order[next..], self.rate * (1.0 - done) as f32);
            next += self.batch;
            if index % 256 == 0 {
                progress(done);
            }
        }
    }
}
