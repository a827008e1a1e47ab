//! Adam's update, on a loss with a penalty that ties each weight to an anchor.
//!
//! Where a batch uses few lines of a large matrix, the others are updated lazily: each takes the steps that it missed all at once,
//! when it is next used or has waited long enough.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, u32x8};
use indexmap::IndexSet;

use super::Features;
use super::kernels::{Floats, LANES, Vector, load};

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;

/// A line that has lagged by this many steps catches up within as many again, so the penalty still holds it.
const MAX_STALENESS: usize = 16;

/// The penalty is `Σ ½ l2 · deviation² + l1 · |deviation|`, where deviation is weight less anchor. Each slice is laid
/// out as the weights are.
pub(crate) struct Penalty<'a> {
    pub anchors: &'a [f32],
    pub l2s: &'a [f32],
    pub l1s: &'a [f32],
    /// Each weight's share of the rate. Zero freezes it.
    pub rate_scales: &'a [f32],
}

/// What so many steps do, if only the last has a gradient.
#[derive(Clone, Copy, Debug)]
struct CatchUp {
    steps: f32,
    first_decay: f32,
    second_decay: f32,
    /// The sum of the first decay's powers: how far the old momentum carries a weight.
    momentum_sum: f32,
}

impl CatchUp {
    const STEP: CatchUp =
        CatchUp { steps: 1.0, first_decay: FIRST_DECAY, second_decay: SECOND_DECAY, momentum_sum: FIRST_DECAY };

    fn longer(self) -> CatchUp {
        let (first_decay, second_decay) = (self.first_decay * FIRST_DECAY, self.second_decay * SECOND_DECAY);
        CatchUp { steps: self.steps + 1.0, first_decay, second_decay, momentum_sum: self.momentum_sum + first_decay }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Adam {
    state: State,
    /// For each line that may lag, the step that last moved it.
    moved_at: Vec<usize>,
    /// The vectors in such a line.
    width: usize,
    catch_ups: Vec<CatchUp>,
    steps: usize,
    /// The two decays, to the power of the steps taken.
    decayed: (f32, f32),
}

#[derive(Clone, Debug)]
struct State {
    /// The running means of each weight's gradient and of its square, a vector of each in turn.
    moments: Floats,
    /// The four parts of a vector's [`Penalty`]. Most vectors share theirs, which saves the cache.
    penalties: Floats,
    penalty_of: Vec<u32>,
    has_l1: bool,
}

impl Adam {
    pub fn new(Penalty { anchors, l2s, l1s, rate_scales }: Penalty) -> Adam {
        let mut distinct = IndexSet::<_, foldhash::fast::FixedState>::default();
        let penalty_index = |at: usize| {
            let parts = [anchors, l2s, l1s, rate_scales].map(|own| own.as_chunks::<LANES>().0[at]);
            distinct.insert_full(parts.map(|vector| vector.map(f32::to_bits))).0 as u32
        };
        let penalty_of = (0..anchors.len() / LANES).map(penalty_index).collect();
        let penalties: Vec<f32> = distinct.into_iter().flatten().flatten().map(f32::from_bits).collect();
        let state = State {
            moments: Floats::zeros(2 * anchors.len()),
            penalties: Floats::from(&penalties[..]),
            penalty_of,
            has_l1: l1s.iter().any(|&own| own > 0.0),
        };
        let catch_ups = std::iter::successors(Some(CatchUp::STEP), |catch_up| Some(catch_up.longer()))
            .take(2 * MAX_STALENESS)
            .collect();
        Adam { state, moved_at: Vec::new(), width: 0, catch_ups, steps: 0, decayed: (1.0, 1.0) }
    }

    /// Lets the first `lines` lines of `width` weights lag, if that spares a third of the work of a batch that uses `used` of them.
    pub fn allow_lazy_updates(&mut self, lines: usize, width: usize, used: f64) {
        let spared = (lines as f64 * (1.0 - 1.0 / MAX_STALENESS as f64) - used) * (width / LANES) as f64;
        if 3.0 * spared > self.state.penalty_of.len() as f64 {
            (self.moved_at, self.width) = (vec![0; lines], width / LANES);
        }
    }

    /// Moves the weights, and clears the loss's gradient, which is that on these rows.
    pub fn step(&mut self, weights: &mut [f32], gradient: &mut [f32], rate: f32, features: &Features, rows: &[usize]) {
        // The floor keeps the powers clear of the slow subnormal floats.
        self.decayed = ((self.decayed.0 * FIRST_DECAY).max(1e-20), (self.decayed.1 * SECOND_DECAY).max(1e-20));
        self.steps += 1;
        // Each mean is kept without its factor of one less the decay, which goes into the rate.
        let correction = ((1.0 - self.decayed.1) / (1.0 - SECOND_DECAY)).sqrt() * (1.0 - FIRST_DECAY);
        let rate = -rate * correction / (1.0 - self.decayed.0);
        let (weights, gradients) = (weights.as_chunks_mut().0, gradient.as_chunks_mut().0);
        if self.state.has_l1 {
            dispatch!(Level::new(), simd => self.update::<_, true>(simd, weights, gradients, rate, features, rows));
        } else {
            dispatch!(Level::new(), simd => self.update::<_, false>(simd, weights, gradients, rate, features, rows));
        }
    }

    #[inline(always)]
    fn update<S: Simd, const HAS_L1: bool>(
        &mut self,
        simd: S,
        weights: &mut [Vector],
        gradients: &mut [Vector],
        rate: f32,
        features: &Features,
        rows: &[usize],
    ) {
        let (width, now, moved_at, catch_ups) = (self.width, self.steps, &mut self.moved_at[..], &self.catch_ups[..]);
        let (lines, all) = (moved_at.len(), weights.len());
        let mut step = Update::<S, HAS_L1> {
            simd,
            weights,
            gradients: &mut gradients[..all],
            moments: &mut self.state.moments.vectors_mut().as_chunks_mut().0[..all],
            penalty_of: &self.state.penalty_of[..all],
            penalties: self.state.penalties.vectors().as_chunks().0,
            rate,
        };
        step.catch_up(lines * width..all, CatchUp::STEP);
        if lines == 0 {
            return;
        }
        macro_rules! catch_up {
            ($line:expr, $least_lag:expr) => {
                if let Some(moved_at) = moved_at.get_mut($line)
                    && now - *moved_at >= $least_lag
                {
                    step.catch_up(
                        $line * width..($line + 1) * width,
                        catch_ups[now - std::mem::replace(moved_at, now) - 1],
                    );
                }
            };
        }
        for &row in rows {
            for &line in features.on(row) {
                catch_up!(line as usize, 1);
            }
            for &(line, _) in features.partly_on(row) {
                catch_up!(line as usize, 1);
            }
        }
        let share = lines.div_ceil(MAX_STALENESS);
        for line in (now % MAX_STALENESS * share..).take(share) {
            catch_up!(line, MAX_STALENESS);
        }
    }
}

struct Update<'a, S, const HAS_L1: bool> {
    simd: S,
    weights: &'a mut [Vector],
    gradients: &'a mut [Vector],
    moments: &'a mut [[Vector; 2]],
    penalty_of: &'a [u32],
    penalties: &'a [[Vector; 4]],
    rate: f32,
}

impl<S: Simd, const HAS_L1: bool> Update<'_, S, HAS_L1> {
    #[inline(always)]
    fn catch_up(&mut self, vectors: Range<usize>, catch_up: CatchUp) {
        let simd = self.simd;
        let own = self.weights[vectors.clone()].iter_mut().zip(&mut self.gradients[vectors.clone()]);
        let kept = self.moments[vectors.clone()].iter_mut().zip(&self.penalty_of[vectors]);
        for ((weights, gradients), ([firsts, seconds], &penalty)) in own.zip(kept) {
            let [anchors, l2s, l1s, rate_scales] = &self.penalties[penalty as usize];
            let weight = load(simd, weights);
            let deviation = weight - load(simd, anchors);
            let mut pull = deviation * load(simd, l2s);
            if HAS_L1 {
                // The sign of the deviation, rounded off so that a weight at rest stays there.
                pull = (deviation * 100.0).max(-1.0).min(1.0).mul_add(load(simd, l1s), pull);
            }
            let gradient = pull.mul_add(catch_up.steps, load(simd, gradients));
            let first = load(simd, firsts);
            // The small constant plays the part of Adam's ε.
            let second = load(simd, seconds).mul_add(catch_up.second_decay, gradient.mul_add(gradient, 1e-16));
            let direction = first.mul_add(catch_up.momentum_sum, gradient) * rough_inverse_root(simd, second);
            (load(simd, rate_scales) * self.rate).mul_add(direction, weight).store_array(weights);
            first.mul_add(catch_up.first_decay, gradient).store_array(firsts);
            second.store_array(seconds);
            *gradients = [0.0; LANES];
        }
    }
}

/// `1 / √x` to within 4%, by halving and negating the exponent. It scales only the size of a step.
#[inline(always)]
fn rough_inverse_root<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    f32x8::from_bits(u32x8::splat(simd, 0x5f37_642f) - (x.to_bits() >> 1))
}
