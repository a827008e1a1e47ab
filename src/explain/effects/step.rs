//! Finds where a curve of probabilities makes its step, if it makes one.

use crate::explain::background::CERTAIN;

/// A smaller change in the log-odds is no response.
const MIN_CHANGE: f64 = 0.1;

/// A step makes the middle half of its rise within this share of the curve's points. A straight line needs half of them.
const MAX_SHARE: f64 = 0.3;

/// A step levels off: on either side of that middle half, the curve goes on for this many times its width. A straight
/// line goes on for half of it, and an exponential for a quarter.
const MIN_PLATEAU: f64 = 0.75;

/// A probability that rises by so much has gone from one answer to the other, which is a step however wide it is.
const WHOLE_RISE: f64 = 0.8;

/// What a probability does as a quantity passes a written threshold, on one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    Flat,
    Falling,
    /// With the quantities at which it has made a quarter, half and three quarters of its rise.
    Rising {
        quartiles: [f64; 3],
        is_step: bool,
        /// The whole rise, in log-odds.
        size: f64,
    },
}

/// `points` are quantities, each with a probability that the written rules raise just after the point at `flip`.
/// A rise that is half made in that same interval is put exactly at `written`.
pub(super) fn shape(points: &[(f64, f64)], flip: usize, written: f64) -> Shape {
    let probability = |index: usize| points[index].1;
    let logit = |index: usize| (probability(index) / (1.0 - probability(index))).ln().clamp(-CERTAIN, CERTAIN);
    let greatest_rise = |sign: f64| {
        let (mut lowest, mut best) = (0, (0, 0));
        for index in 0..points.len() {
            if sign * probability(index) <= sign * probability(lowest) {
                lowest = index;
            } else if sign * (probability(index) - probability(lowest))
                > sign * (probability(best.1) - probability(best.0))
            {
                best = (lowest, index);
            }
        }
        best
    };
    let ((start, end), (top, bottom)) = (greatest_rise(1.0), greatest_rise(-1.0));
    let (rise, fall) = (probability(end) - probability(start), probability(top) - probability(bottom));
    // A band's far edge falls by as much as its near edge rises.
    if fall > 2.0 * rise && logit(top) - logit(bottom) >= MIN_CHANGE {
        return Shape::Falling;
    } else if logit(end) - logit(start) < MIN_CHANGE {
        return Shape::Flat;
    }
    let crossings = [0.25, 0.5, 0.75].map(|share| {
        let level = probability(start) + share * rise;
        let after = (start + 1..end).find(|&index| probability(index) >= level).unwrap_or(end);
        (after - 1, (level - probability(after - 1)) / (probability(after) - probability(after - 1)))
    });
    let mut quartiles = crossings.map(|(index, part)| points[index].0 * (1.0 - part) + points[index + 1].0 * part);
    let [first, _, last] = crossings.map(|(index, part)| index as f64 + part);
    let width = (quartiles[2] - quartiles[0]).abs();
    let plateau = (quartiles[0] - points[0].0).abs().min((points[points.len() - 1].0 - quartiles[2]).abs());
    let is_narrow = last - first <= MAX_SHARE * points.len() as f64 && plateau >= MIN_PLATEAU * width;
    let is_step = is_narrow || last - first <= 1.0 || rise >= WHOLE_RISE;
    if crossings[1].0 == flip {
        quartiles[1] = written;
    }
    quartiles.sort_unstable_by(f64::total_cmp);
    Shape::Rising { quartiles, is_step, size: logit(end) - logit(start) }
}

/// The median rise of those that rise, in log-odds.
pub(super) fn median_size(shapes: &[Shape]) -> Option<f64> {
    let size = |shape: &Shape| if let Shape::Rising { size, .. } = shape { Some(*size) } else { None };
    let mut sizes = Vec::from_iter(shapes.iter().filter_map(size));
    sizes.sort_unstable_by(f64::total_cmp);
    sizes.get(sizes.len() / 2).copied()
}
