//! The inner loops that every network and every learner share, in SIMD chosen at run time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8};

/// The floats in one vector. Batches and matrix rows are padded to a multiple of it.
pub(super) const LANES: usize = 8;

pub(super) type Vector = [f32; LANES];

/// Exponents are capped here: far past anything that a probability can show, and clear of the slow subnormal floats.
const LARGEST_EXPONENT: f32 = 30.0;

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, vector: &Vector) -> f32x8<S> {
    f32x8::load_array_ref(simd, vector)
}

/// `e^x`, to a relative error of about 2e-7.
#[inline(always)]
pub(super) fn exp<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    let powers_of_two = x.max(-LARGEST_EXPONENT).min(LARGEST_EXPONENT) * std::f32::consts::LOG2_E;
    let whole = powers_of_two.round_ties_even();
    let rest = (powers_of_two - whole) * std::f32::consts::LN_2;
    let mut series = f32x8::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, coefficient);
    }
    // Adding 2^23 leaves the biased exponent in the low bits, from where a shift moves it into place.
    series * f32x8::from_bits((whole + (8_388_608.0 + 127.0)).to_bits() << 23)
}

#[inline(always)]
pub(super) fn sigmoid<S: Simd>(simd: S, x: f32x8<S>) -> f32x8<S> {
    f32x8::splat(simd, 1.0) / (exp(simd, -x) + 1.0)
}

/// Calls a kernel on each stretch of a matrix row, with a length that is constant so that it stays in registers.
macro_rules! in_stretches {
    ($width:expr, $kernel:ident($($argument:expr),*)) => {
        for start in (0..$width).step_by(4) {
            match $width - start {
                1 => $kernel::<S, 1>(start, $($argument),*),
                2 => $kernel::<S, 2>(start, $($argument),*),
                3 => $kernel::<S, 3>(start, $($argument),*),
                _ => $kernel::<S, 4>(start, $($argument),*),
            }
        }
    };
}

/// The indicators of one row: those that are 1, and those with another value.
pub(super) type Active<'a> = (&'a [u32], &'a [(u32, f32)]);

/// Multiplies a matrix by a sparse row, by summing the matrix rows that it names.
#[inline(always)]
pub(super) fn gather<S: Simd>(simd: S, matrix: &[Vector], active: Active, sums: &mut [Vector]) {
    #[inline(always)]
    fn stretch<S: Simd, const N: usize>(start: usize, simd: S, matrix: &[Vector], active: Active, sums: &mut [Vector]) {
        let (width, matrix) = (sums.len(), &matrix[start..]);
        let mut totals = [f32x8::splat(simd, 0.0); N];
        for &indicator in active.0 {
            let first = indicator as usize * width;
            for (total, weights) in totals.iter_mut().zip(&matrix[first..first + N]) {
                *total += load(simd, weights);
            }
        }
        for &(indicator, value) in active.1 {
            for (total, weights) in totals.iter_mut().zip(&matrix[indicator as usize * width..][..N]) {
                *total += load(simd, weights) * value;
            }
        }
        for (total, sum) in totals.into_iter().zip(&mut sums[start..]) {
            total.store_array(sum);
        }
    }
    in_stretches!(sums.len(), stretch(simd, matrix, active, sums));
}

/// The transpose of [`gather`]: adds `changes` to the matrix rows that a sparse row names.
#[inline(always)]
pub(super) fn scatter<S: Simd>(simd: S, matrix: &mut [Vector], active: Active, changes: &[Vector]) {
    #[inline(always)]
    fn stretch<S: Simd, const N: usize>(start: usize, simd: S, matrix: &mut [Vector], active: Active, all: &[Vector]) {
        let (width, matrix) = (all.len(), &mut matrix[start..]);
        let mut changes = [f32x8::splat(simd, 0.0); N];
        for (change, own) in changes.iter_mut().zip(&all[start..]) {
            *change = load(simd, own);
        }
        for &indicator in active.0 {
            let first = indicator as usize * width;
            for (change, weights) in changes.iter().zip(&mut matrix[first..first + N]) {
                (load(simd, weights) + *change).store_array(weights);
            }
        }
        for &(indicator, value) in active.1 {
            for (change, weights) in changes.iter().zip(&mut matrix[indicator as usize * width..][..N]) {
                (load(simd, weights) + *change * value).store_array(weights);
            }
        }
    }
    in_stretches!(changes.len(), stretch(simd, matrix, active, changes));
}

/// `target += factor · source`
#[inline(always)]
pub(super) fn add_scaled<S: Simd>(simd: S, target: &mut [Vector], factor: f32, source: &[Vector]) {
    for (target, source) in target.iter_mut().zip(source) {
        load(simd, source).mul_add(factor, load(simd, target)).store_array(target);
    }
}

#[inline(always)]
pub(super) fn dot<S: Simd>(simd: S, left: &[Vector], right: &[Vector]) -> f32 {
    let mut total = f32x8::splat(simd, 0.0);
    for (left, right) in left.iter().zip(right) {
        total = load(simd, left).mul_add(load(simd, right), total);
    }
    total.reduce_sum()
}

/// Adam's running means of each weight's gradient and of its square.
#[derive(Clone, Debug)]
pub(crate) struct Moments {
    first: Vec<f32>,
    second: Vec<f32>,
    steps: i32,
}

/// One step of Adam on `loss + ½ Σ stiffness · (weight − anchor)²`. Every slice is laid out as the weights are.
pub(crate) struct AdamStep<'a> {
    pub weights: &'a mut [f32],
    /// The loss's gradient, which the step clears.
    pub gradient: &'a mut [f32],
    pub anchors: &'a [f32],
    pub stiffnesses: &'a [f32],
    /// Empty, or for each weight the factor of a further penalty on `|weight − anchor|`.
    pub sparsities: &'a [f32],
    /// Each weight's share of the rate. Zero freezes it.
    pub paces: &'a [f32],
    pub rate: f32,
}

impl Moments {
    const FIRST_DECAY: f32 = 0.9;
    const SECOND_DECAY: f32 = 0.999;

    pub fn new(weights: usize) -> Moments {
        Moments { first: vec![0.0; weights], second: vec![0.0; weights], steps: 0 }
    }

    pub fn take(&mut self, step: AdamStep) {
        self.steps = self.steps.saturating_add(1);
        dispatch!(Level::new(), simd => self.update(simd, step));
    }

    #[inline(always)]
    fn update<S: Simd>(&mut self, simd: S, step: AdamStep) {
        let unbiased = (1.0 - Self::SECOND_DECAY.powi(self.steps)).sqrt() / (1.0 - Self::FIRST_DECAY.powi(self.steps));
        let rate = step.rate * unbiased;
        let weights = step.weights.as_chunks_mut::<LANES>().0;
        let count = weights.len();
        let gradients = &mut step.gradient.as_chunks_mut::<LANES>().0[..count];
        let firsts = &mut self.first.as_chunks_mut::<LANES>().0[..count];
        let seconds = &mut self.second.as_chunks_mut::<LANES>().0[..count];
        let anchors = &step.anchors.as_chunks::<LANES>().0[..count];
        let stiffnesses = &step.stiffnesses.as_chunks::<LANES>().0[..count];
        let paces = &step.paces.as_chunks::<LANES>().0[..count];
        let sparsities = step.sparsities.as_chunks::<LANES>().0;
        for at in 0..count {
            let weight = load(simd, &weights[at]);
            let strain = weight - load(simd, &anchors[at]);
            let mut gradient = strain.mul_add(load(simd, &stiffnesses[at]), load(simd, &gradients[at]));
            if let Some(sparsities) = sparsities.get(at) {
                // The sign of the strain, rounded off so that a weight at rest stays there.
                gradient = (strain * 100.0).max(-1.0).min(1.0).mul_add(load(simd, sparsities), gradient);
            }
            let first = load(simd, &firsts[at]).mul_add(Self::FIRST_DECAY, gradient * (1.0 - Self::FIRST_DECAY));
            // The small constant is Adam's ε, squared, and keeps the mean clear of the subnormal floats.
            let squared = (gradient * (1.0 - Self::SECOND_DECAY)).mul_add(gradient, 1e-19);
            let second = load(simd, &seconds[at]).mul_add(Self::SECOND_DECAY, squared);
            (weight - load(simd, &paces[at]) * rate * first / second.sqrt()).store_array(&mut weights[at]);
            first.store_array(&mut firsts[at]);
            second.store_array(&mut seconds[at]);
            gradients[at] = [0.0; LANES];
        }
    }
}
