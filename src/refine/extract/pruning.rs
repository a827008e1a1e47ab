//! Cuts a network down to the links that move its answers most, as if each unit were simply on or off.

use std::collections::BTreeMap;

use crate::model::network::{DenseFeature, Network, Role, Signal, SparseFeature};
use crate::table::Table;

/// A unit's weighted sum over crisp signals. It is on where the sum is positive.
#[derive(Clone, Debug, Default)]
pub(super) struct UnitSum {
    pub bias: f64,
    pub terms: Vec<UnitTerm>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct UnitTerm {
    pub signal: Signal,
    pub weight: f64,
    /// The signal's mean, which the bias takes over when the weight is dropped or rounded.
    pub mean: f64,
    /// About how far the network's outputs move with this term.
    pub importance: f64,
}

/// How one signal varies over a table: as if it were `off` or `on`, with `share` of the rows on.
#[derive(Clone, Copy, Debug, Default)]
struct Levels {
    off: f64,
    on: f64,
    share: f64,
    /// For a unit, the mean slope of its sigmoid.
    slope: f64,
}

impl Levels {
    /// The two levels that best stand for some activations, by Lloyd's iteration.
    fn of(activations: &[f32]) -> Levels {
        let mean = |values: &mut dyn Iterator<Item = f32>| {
            let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + f64::from(value), count + 1));
            (sum / f64::from(count.max(1)), count)
        };
        let (overall, rows) = mean(&mut activations.iter().copied());
        let slope = mean(&mut activations.iter().map(|value| value * (1.0 - value))).0;
        let mut levels = Levels { off: overall, on: overall, share: 0.0, slope };
        for _ in 0..8 {
            let side = |on: bool| mean(&mut activations.iter().copied().filter(|&it| (it > levels.cut() as f32) == on));
            let ((off, _), (on, count)) = (side(false), side(true));
            if (1..rows).contains(&count) {
                levels = Levels { off, on, share: f64::from(count) / f64::from(rows), slope };
            }
        }
        levels
    }

    fn cut(self) -> f64 {
        self.off.midpoint(self.on)
    }
}

/// Each unit's sum. Where there are several outputs, each is measured against the output for class `reference`.
pub(super) fn crisp_sums(network: &Network, table: &Table, reference: usize) -> Vec<UnitSum> {
    let (graph, features) = (network.graph(), network.encoder.encode(table));
    let mut activations = vec![Vec::new(); graph.units.len()];
    network.net.packed.forward_all(&features, |rows, pass| {
        activations.iter_mut().enumerate().for_each(|(unit, all)| all.extend(&pass.activations(unit)[..rows.len()]));
    });
    let levels: Vec<_> = activations.iter().map(|activations| Levels::of(activations)).collect();
    let mut shares = vec![0.0; network.encoding().indicators().len()];
    for &indicator in (0..features.rows()).flat_map(|row| features.on(row)) {
        shares[indicator as usize] += 1.0 / features.rows() as f64;
    }
    for &(indicator, part) in (0..features.rows()).flat_map(|row| features.partly_on(row)) {
        shares[indicator as usize] += f64::from(part) / features.rows() as f64;
    }
    let means = features.dense().mean_axis(ndarray::Axis(0)).unwrap_or_default();

    let (mut sums, mut influences) = (vec![UnitSum::default(); graph.units.len()], vec![0.0; graph.units.len()]);
    for unit in users_first(graph.units.len(), &graph.outputs).filter(|&unit| graph.units[unit].role != Role::Relu) {
        let is_output = graph.outputs.contains(&unit);
        let rival = (is_output && graph.outputs.len() > 1).then(|| graph.outputs[reference]);
        let (mut bias, weights) =
            weights(network, [(unit, 1.0)].into_iter().chain(rival.map(|rival| (rival, -1.0))), &shares);
        let influence = if is_output { 1.0 } else { influences[unit] * levels[unit].slope };
        if !is_output {
            let cut = levels[unit].cut().clamp(1e-6, 1.0 - 1e-6);
            bias -= (cut / (1.0 - cut)).ln();
        }
        for (signal, weight) in weights {
            let deviation = |share: f64| (share * (1.0 - share)).max(0.0).sqrt();
            let (weight, mean, deviation) = match signal {
                // No condition says what a knot says, so only its mean is kept.
                Signal::Sparse(index) if index >= network.encoding().first_knot() => (weight, shares[index], 0.0),
                Signal::Sparse(index) => (weight, shares[index], deviation(shares[index])),
                Signal::Dense(index) => {
                    let (feature, mean) = (network.encoding().dense()[index], f64::from(means[index]));
                    let is_writable = matches!(feature, DenseFeature::ZScore(..) | DenseFeature::Step(_));
                    let deviation =
                        if let DenseFeature::Step(_) = feature { deviation(mean) } else { f64::from(is_writable) };
                    (weight, mean, deviation)
                }
                Signal::Unit(from) => {
                    let Levels { off, on, share, .. } = levels[from];
                    influences[from] += influence * weight.abs();
                    bias += weight * off;
                    // Only the mean is kept of a free unit, which has no rule to become, and of an output that opposes
                    // the default's, since comparing their sums already does that.
                    let is_rule = graph.units[from].role != Role::Relu && !graph.outputs.contains(&from);
                    (weight * (on - off), share, if is_rule { deviation(share) } else { 0.0 })
                }
            };
            sums[unit].terms.push(UnitTerm { signal, weight, mean, importance: influence * weight.abs() * deviation });
        }
        sums[unit].bias = bias;
    }
    sums
}

/// The bias and the weights of a signed sum of units.
///
/// One of a column's indicators is always on, so their median weight can move into the bias, leaving many near zero.
fn weights(
    network: &Network,
    units: impl Iterator<Item = (usize, f64)>,
    shares: &[f64],
) -> (f64, BTreeMap<Signal, f64>) {
    let (mut bias, mut weights) = (0.0, BTreeMap::new());
    for (unit, sign) in units {
        let unit = &network.graph().units[unit];
        let gain = sign * f64::from(unit.log_gain).exp();
        bias += gain * f64::from(unit.bias);
        unit.links.iter().for_each(|link| *weights.entry(link.from).or_default() += gain * f64::from(link.weight));
    }
    let indicators: Vec<_> = network.encoding().indicators().iter().enumerate().collect();
    for group in indicators.chunk_by(|one, next| are_exclusive(*one.1, *next.1)).filter(|group| group.len() > 1) {
        let weight = |index: usize| weights.get(&Signal::Sparse(index)).copied().unwrap_or(0.0);
        let mut sorted: Vec<_> = group.iter().map(|&(index, _)| (weight(index), shares[index])).collect();
        sorted.sort_by(|one, other| one.0.total_cmp(&other.0));
        let mut passed = 0.0;
        let median = sorted.into_iter().find(|&(_, share)| {
            passed += share;
            passed >= 0.5
        });
        let Some((median, _)) = median.filter(|median| median.0 != 0.0) else { continue };
        bias += median;
        group.iter().for_each(|&(index, _)| *weights.entry(Signal::Sparse(index)).or_default() -= median);
    }
    (bias, weights)
}

/// An output's sum takes in the links of the reference output, wherever that stands, so the outputs lead.
fn users_first(units: usize, outputs: &[usize]) -> impl DoubleEndedIterator<Item = usize> {
    outputs.iter().copied().chain((0..units).rev().filter(|unit| !outputs.contains(unit)))
}

fn are_exclusive(one: SparseFeature, next: SparseFeature) -> bool {
    match (one, next) {
        (SparseFeature::Missing(input) | SparseFeature::Value(input, _), SparseFeature::Value(other, _)) => {
            input == other
        }
        (SparseFeature::Base { input, offset, .. }, SparseFeature::Base { input: other, offset: next, .. }) => {
            (input, offset) == (other, next)
        }
        _ => false,
    }
}

/// The sums with only their terms of at least this importance. A unit that nothing then uses has none.
pub(super) fn pruned(sums: &[UnitSum], outputs: &[usize], least: f64) -> Vec<Option<UnitSum>> {
    let mut kept: Vec<Option<UnitSum>> = vec![None; sums.len()];
    for unit in users_first(sums.len(), outputs).rev() {
        let sum = &sums[unit];
        let varies = |term: &UnitTerm| !matches!(term.signal, Signal::Unit(from) if kept[from].as_ref().is_none_or(|it| it.terms.is_empty()));
        let (terms, dropped): (Vec<UnitTerm>, Vec<UnitTerm>) =
            sum.terms.iter().partition(|term| term.importance >= least && varies(term));
        kept[unit] =
            Some(UnitSum { bias: sum.bias + dropped.iter().map(|term| term.weight * term.mean).sum::<f64>(), terms });
    }
    let mut is_used = vec![false; sums.len()];
    outputs.iter().for_each(|&output| is_used[output] = true);
    for unit in users_first(sums.len(), outputs) {
        kept[unit].take_if(|_| !is_used[unit]);
        for term in kept[unit].iter().flat_map(|sum| &sum.terms) {
            if let Signal::Unit(from) = term.signal {
                is_used[from] = true;
            }
        }
    }
    kept
}
