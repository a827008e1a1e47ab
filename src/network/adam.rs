//! Adam's update, on a loss with a penalty that ties each weight to an anchor.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use indexmap::IndexSet;

use super::kernels::{Floats, LANES, Vector, load};

const FIRST_DECAY: f32 = 0.9;
const SECOND_DECAY: f32 = 0.999;

/// The penalty is `Σ ½ stiffness · strain² + sparsity · |strain|`, where strain is weight less anchor. Each slice is laid
/// out as the weights are.
pub(crate) struct Penalty<'a> {
    pub anchors: &'a [f32],
    pub stiffnesses: &'a [f32],
    pub sparsities: &'a [f32],
    /// Each weight's share of the rate. Zero freezes it.
    pub paces: &'a [f32],
}

#[derive(Clone, Debug)]
pub(crate) struct Adam {
    /// The running means of each weight's gradient and of its square, a vector of each in turn.
    moments: Floats,
    /// The anchors, stiffnesses, sparsities and paces of a vector. Most vectors share theirs, which saves the cache.
    penalties: Floats,
    penalty_of: Vec<u32>,
    is_sparse: bool,
    /// The two decays, to the power of the steps taken.
    decayed: (f32, f32),
}

impl Adam {
    pub fn new(Penalty { anchors, stiffnesses, sparsities, paces }: Penalty) -> Adam {
        let mut distinct = IndexSet::<_, foldhash::fast::FixedState>::default();
        let place = |at: usize| {
            let parts = [anchors, stiffnesses, sparsities, paces].map(|own| own.as_chunks::<LANES>().0[at]);
            distinct.insert_full(parts.map(|vector| vector.map(f32::to_bits))).0 as u32
        };
        let penalty_of = (0..anchors.len() / LANES).map(place).collect();
        let penalties: Vec<f32> = distinct.into_iter().flatten().flatten().map(f32::from_bits).collect();
        Adam {
            moments: Floats::zeros(2 * anchors.len()),
            penalties: Floats::from(&penalties[..]),
            penalty_of,
            is_sparse: sparsities.iter().any(|&own| own > 0.0),
            decayed: (1.0, 1.0),
        }
    }

    /// Moves the weights, and clears the loss's gradient.
    pub fn step(&mut self, weights: &mut [f32], gradient: &mut [f32], rate: f32) {
        // The floor keeps the powers clear of the slow subnormal floats.
        self.decayed = ((self.decayed.0 * FIRST_DECAY).max(1e-20), (self.decayed.1 * SECOND_DECAY).max(1e-20));
        let rate = rate * (1.0 - self.decayed.1).sqrt() / (1.0 - self.decayed.0);
        dispatch!(Level::new(), simd => self.update(simd, weights.as_chunks_mut().0, gradient.as_chunks_mut().0, rate));
    }

    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, weights: &mut [Vector], gradients: &mut [Vector], rate: f32) {
        let penalties = self.penalties.vectors().as_chunks::<4>().0;
        let moments = self.moments.vectors_mut().as_chunks_mut::<2>().0;
        // Each mean is kept without its factor of one less the decay, which goes into the rate.
        let rate = -rate * (1.0 - FIRST_DECAY) / (1.0 - SECOND_DECAY).sqrt();
        let is_sparse = self.is_sparse;
        for (((weights, gradients), [firsts, seconds]), &penalty) in
            weights.iter_mut().zip(gradients).zip(moments).zip(&self.penalty_of)
        {
            let [anchors, stiffnesses, sparsities, paces] = &penalties[penalty as usize];
            let weight = load(simd, weights);
            let strain = weight - load(simd, anchors);
            let mut gradient = strain.mul_add(load(simd, stiffnesses), load(simd, gradients));
            if is_sparse {
                // The sign of the strain, rounded off so that a weight at rest stays there.
                gradient = (strain * 100.0).max(-1.0).min(1.0).mul_add(load(simd, sparsities), gradient);
            }
            let first = load(simd, firsts).mul_add(FIRST_DECAY, gradient);
            // The small constant plays the part of Adam's ε.
            let second = load(simd, seconds).mul_add(SECOND_DECAY, gradient.mul_add(gradient, 1e-16));
            let direction = first * second.sqrt().approximate_recip();
            (load(simd, paces) * rate).mul_add(direction, weight).store_array(weights);
            first.store_array(firsts);
            second.store_array(seconds);
            *gradients = [0.0; LANES];
        }
    }
}
