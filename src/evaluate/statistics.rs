//! Means with their uncertainty, Wilson's interval for a share, and the paired t-test.

use std::f64::consts::PI;

use super::estimate::Estimate;
/// A mean and its standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mean {
    /// The mean.
    pub value: f64,
    /// The sample's standard deviation over the root of its size; 0 for a single value.
    pub std_error: f64,
}

impl Mean {
    /// Of independent values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Mean {
        let values: Vec<f64> = values.into_iter().collect();
        let count = values.len().max(1) as f64;
        let value = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|sample| (sample - value).powi(2)).sum();
        Mean { value, std_error: (squares / (count - 1.0).max(1.0) / count).sqrt() }
    }
}

/// Wilson's 95% confidence interval for a share, of which `hits` in `trials` are a sample.
pub fn wilson_interval(hits: usize, trials: usize) -> (f64, f64) {
    let Estimate { low, high, .. } = Estimate::wilson(hits as f64 / trials.max(1) as f64, trials as f64);
    (low, high)
}

/// Student's t for the pairs' differences, and the one-tailed chance of so large a t if `higher` is in truth no higher.
pub fn paired_t_test(higher: &[f64], lower: &[f64]) -> (f64, f64) {
    let difference = Mean::of(higher.iter().zip(lower).map(|(higher, lower)| higher - lower));
    let t = if difference.value == 0.0 { 0.0 } else { difference.value / difference.std_error };
    (t, upper_tail(t, higher.len().saturating_sub(1).max(1)))
}

/// The finite series for Student's distribution with a whole number of degrees of freedom.
fn upper_tail(t: f64, freedom: usize) -> f64 {
    let angle = (t / (freedom as f64).sqrt()).atan();
    let odd = freedom % 2;
    let (mut term, mut series) = (angle.cos().powi(odd as i32), 0.0);
    for power in (odd..freedom - 1).step_by(2) {
        series += term;
        term *= angle.cos().powi(2) * (power + 1) as f64 / (power + 2) as f64;
    }
    let within = if odd == 1 { 2.0 / PI * (angle + angle.sin() * series) } else { angle.sin() * series };
    ((1.0 - within) / 2.0).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::{paired_t_test, upper_tail, wilson_interval};

    #[test]
    fn the_interval_matches_newcombe_s_example() {
        let (low, high) = wilson_interval(81, 263);
        assert!((low - 0.2553).abs() < 1e-4 && (high - 0.3662).abs() < 1e-4, "{low} to {high}");
        assert_eq!(wilson_interval(20, 20).1, 1.0);
    }

    #[test]
    fn tails_match_the_printed_table() {
        for (t, freedom, tail) in [(3.169, 10, 0.005), (6.314, 1, 0.05), (2.262, 9, 0.025), (-2.920, 2, 0.95)] {
            assert!((upper_tail(t, freedom) - tail).abs() < 1e-4, "{t} with {freedom}");
        }
    }

    #[test]
    fn t_is_the_mean_difference_in_standard_errors() {
        let (t, _) = paired_t_test(&[3.0, 5.0, 7.0], &[2.0, 3.0, 4.0]);
        assert!((t - 2.0 * 3f64.sqrt()).abs() < 1e-12);
    }
}
