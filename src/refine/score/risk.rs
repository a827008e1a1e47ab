//! The table from points to the risk that was observed.

use std::collections::BTreeMap;

use crate::evaluate::{Estimate, Tally};
use crate::table::Examples;
use crate::theory::schema::Code;

/// A band has at least so many rows, and this share of them, unless it is all that lies on its side of the cut-off.
const MIN_ROWS: usize = 10;
const MIN_SHARE: f64 = 0.02;

/// The rows whose totals lie in a range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RiskBand {
    /// The least total. The first band has none.
    pub from: Option<i32>,
    /// The greatest total. The last band has none.
    pub to: Option<i32>,
    /// How many rows it has.
    pub rows: usize,
    /// Those of them that have the class.
    pub events: usize,
    /// Their share, by weight.
    pub risk: Estimate,
}

/// Bands in rising order, one of which starts at the cut-off. Neighbours are pooled until each has enough rows and the
/// risk rises, as in isotonic regression.
pub(super) fn risk_bands(totals: &[f64], examples: &Examples, class: Code, cut_off: i32) -> Vec<RiskBand> {
    let mut levels = BTreeMap::<i32, [Tally; 2]>::new();
    for (row, (&total, &label)) in totals.iter().zip(&examples.labels).enumerate() {
        levels.entry(total as i32).or_default()[usize::from(label == class)] += Tally::of_row(examples.weight(row));
    }
    let least = MIN_ROWS.max((MIN_SHARE * totals.len() as f64) as usize);
    let is_small = |[others, events]: [Tally; 2]| others.rows + events.rows < least;
    let risk = |[others, events]: [Tally; 2]| events.weight / (others + events).weight;
    let mut bands: Vec<(i32, [Tally; 2])> = levels.into_iter().collect();
    let mut pool = |is_due: &dyn Fn([Tally; 2], [Tally; 2]) -> bool| {
        let is_due =
            |pair: &[(i32, [Tally; 2])]| (pair[0].0 < cut_off) == (pair[1].0 < cut_off) && is_due(pair[0].1, pair[1].1);
        while let Some(index) = bands.windows(2).position(is_due) {
            let (_, upper) = bands.remove(index + 1);
            bands[index].1 = [0, 1].map(|side| bands[index].1[side] + upper[side]);
        }
    };
    pool(&|lower, _| is_small(lower));
    pool(&|lower, upper| is_small(upper) || risk(upper) <= risk(lower));

    let band = |(index, &(from, [others, events])): (usize, &(i32, [Tally; 2]))| {
        let (from, to) = ((index > 0).then_some(from), bands.get(index + 1).map(|next| next.0 - 1));
        Some(RiskBand {
            from,
            to,
            rows: others.rows + events.rows,
            events: events.rows,
            risk: events.share_beside(others)?,
        })
    };
    bands.iter().enumerate().filter_map(band).collect()
}

impl RiskBand {
    /// As in `3 to 5`.
    pub fn points(&self) -> String {
        match (self.from, self.to) {
            (Some(from), Some(to)) if from == to => from.to_string(),
            (Some(from), Some(to)) => format!("{from} to {to}"),
            (Some(from), None) => format!("{from} or more"),
            (None, Some(to)) => format!("up to {to}"),
            (None, None) => "any".to_owned(),
        }
    }
}
