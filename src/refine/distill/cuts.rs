//! Round numbers at which to cut a column, all inside the range of its values.

/// The most values that are sorted.
const SAMPLE: usize = 4096;
/// The quantiles between each two of which there is a cut, in percent. Rare outcomes lie in the tails.
const QUANTILES: [usize; 21] = [1, 2, 4, 7, 11, 16, 22, 29, 36, 43, 50, 57, 64, 71, 78, 84, 89, 93, 96, 98, 99];

/// How close together the cuts lie.
#[derive(Clone, Copy)]
pub(super) enum Spacing {
    Coarse,
    /// A cut for every percentile, with which a recall or a rate can be met closely.
    Fine,
}

/// In rising order. A value that equals a cut goes with the higher values if `ties_go_up`, or else with the lower.
pub(super) fn round_cuts(numbers: &[f64], ties_go_up: bool, spacing: Spacing) -> Vec<f64> {
    let sign = if ties_go_up { 1.0 } else { -1.0 };
    let sample = numbers.iter().step_by(numbers.len().div_ceil(SAMPLE).max(1)).filter(|number| number.is_finite());
    let mut sorted = Vec::from_iter(sample.map(|number| sign * number));
    sorted.sort_unstable_by(f64::total_cmp);
    let quantiles = (1..100).filter(|share| matches!(spacing, Spacing::Fine) || QUANTILES.contains(share));
    let mut edges = Vec::from_iter(quantiles.filter_map(|share| sorted.get(share * sorted.len() / 100).copied()));
    edges.dedup();
    // A column that is mostly one value is still cut where it varies.
    if edges.len() < QUANTILES.len() / 2 {
        sorted.dedup();
        edges.extend((0..8).filter_map(|eighth| sorted.get((eighth * sorted.len()).div_ceil(8))));
        edges.sort_unstable_by(f64::total_cmp);
        edges.dedup();
    }
    let mut cuts =
        Vec::from_iter(edges.windows(2).filter_map(|pair| roundest(pair[0], pair[1])).map(|it| sign * it + 0.0));
    cuts.sort_unstable_by(f64::total_cmp);
    cuts
}

/// The number with the fewest digits that is above `low` and at most `high`. Of several, it is the middle one.
fn roundest(low: f64, high: f64) -> Option<f64> {
    let size = low.abs().max(high.abs());
    let (magnitude, tolerance) = (size.log10().floor() as i32, size * 1e-9);
    let units = (0..9).flat_map(|digits| [(10.0, magnitude - digits), (5.0, magnitude - digits)]);
    units.into_iter().find_map(|(multiple, exponent): (f64, i32)| {
        let power = 10f64.powi(exponent.abs());
        let scaled = |count: f64| if exponent >= 0 { count * multiple * power } else { count * multiple / power };
        let [below, last] = [low, high].map(|end| ((end + tolerance) / scaled(1.0)).floor());
        Some(scaled(below.midpoint(last).floor() + 1.0)).filter(|cut| last > below && cut.is_finite())
    })
}
