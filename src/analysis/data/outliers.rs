//! Numbers that lie too far beyond the rest of their column for its own tail to explain.

use crate::table::{self, ReadOptions, Storage, TableError, Tails};
use crate::theory::diagnostic::{Diagnostic, DiagnosticCode};
use crate::theory::print;
use crate::theory::schema::{Field, Kind, Schema};

const MIN_CELLS: usize = 10;

/// The most different values at one end that can be outliers together.
const MAX_VALUES: usize = 5;

/// How many of the next values show how heavy the tail is.
const TAIL: usize = 15;

/// How often a column with a Pareto tail is wrongly reported.
const FALSE_ALARMS: f64 = 0.002;

/// Measured from the other end, an outlier is at least the first of these times as far out as the next value, and need
/// never be more than the second.
const RATIOS: (f64, f64) = (3.0, 1000.0);

struct Outliers {
    /// Different values and their counts, the farthest first.
    values: Vec<(f64, usize)>,
    /// The least and the greatest of the other values.
    rest: (f64, f64),
    are_missing_codes: bool,
}

/// One for each input that has outliers. The table is read again only to find their lines.
pub fn warnings(
    schema: &Schema,
    name: &str,
    input: &Storage,
    options: &ReadOptions,
    tails: &[Tails],
) -> Result<Vec<Diagnostic>, TableError> {
    let found = schema.inputs_by_id().filter_map(|(id, _)| Some((id, Outliers::of(&tails[id.index()])?)));
    let found: Vec<_> = found.collect();
    if found.is_empty() {
        return Ok(Vec::new());
    }
    let farthest: Vec<_> = found.iter().map(|(id, outliers)| (*id, outliers.values[0].0)).collect();
    let places = table::find_numbers(input, schema, options, &farthest)?;
    let warnings = found
        .iter()
        .zip(places)
        .filter_map(|((id, outliers), place)| Some(outliers.warning(schema.input(*id), name, &place?)));
    Ok(warnings.collect())
}

impl Outliers {
    fn of(tails: &Tails) -> Option<Outliers> {
        let codes: Vec<f64> = tails.missing_codes().filter(|it| it.is_certain).flat_map(|it| it.codes).collect();
        let (mut values, mut rest): (Vec<_>, Vec<_>) = tails.values().iter().partition(|it| codes.contains(&it.0));
        let coded = values.len();
        // The top, then the bottom.
        for _ in 0..2 {
            let outlying = if tails.count < MIN_CELLS { 0 } else { outlying(&rest, tails.count) };
            values.extend(rest.drain(rest.len() - outlying..));
            rest.reverse();
        }
        let rest = (rest.first()?.0, rest.last()?.0);
        let beyond = |value: f64| (value - rest.1).max(rest.0 - value);
        values.sort_by(|one, other| beyond(other.0).total_cmp(&beyond(one.0)));
        (!values.is_empty()).then_some(Outliers { are_missing_codes: values.len() == coded, values, rest })
    }

    fn warning(&self, field: &Field, name: &str, place: &str) -> Diagnostic {
        let [farthest, least, greatest] = [self.values[0].0, self.rest.0, self.rest.1].map(print::number);
        let message = format!(
            "{name}: {place}, column `{}`: {farthest} is far from the other values, which run from {least} to {greatest}",
            field.name
        );
        let mut missing = field.kind.missing_codes().to_vec();
        missing.extend(self.values.iter().map(|value| value.0));
        let kind = print::declared_type(&Field { kind: Kind::Number { missing }, ..field.clone() });
        let listed = self.values.iter().map(|value| print::number(value.0)).collect::<Vec<_>>().join(" or ");
        let primary = match self.values.iter().map(|value| value.1).sum() {
            1usize => "one cell is an outlier".to_owned(),
            cells => format!("{cells} cells hold {listed}"),
        };
        let help = if self.are_missing_codes {
            format!("this looks like a code for missing: if so, declare `{kind}`; if not, correct the data")
        } else {
            "correct the data, or empty the cell; if the value is right, write `# allow(outlier)` here".to_owned()
        };
        DiagnosticCode::Outlier.at(field.span, message).with_primary(primary).with_help(help)
    }
}

/// How many of the last values are outliers. The values rise or fall, and have `cells` cells in all.
fn outlying(values: &[(f64, usize)], cells: usize) -> usize {
    // A little way in, so that an outlier at the other end hides none at this one.
    let Some(&(origin, _)) = values.get((values.len() / 8).min(MAX_VALUES)) else { return 0 };
    let distance = |value: f64| (value - origin).abs();
    let is_outlying = |&count: &usize| {
        let (rest, outer) = values.split_at(values.len() - count);
        let is_few = outer.iter().map(|value| value.1).sum::<usize>() <= (cells / 10).min(3).max(cells / 50);
        // Ties say that a tail is short where the values are few, and mostly that they are rounded where they are many.
        let times = |count: usize| if rest.len() > TAIL { count.min(2) } else { count };
        let inward = rest.iter().rev().flat_map(|&(value, count)| std::iter::repeat_n(distance(value), times(count)));
        let tail: Vec<f64> = inward.take_while(|&it| it > 0.0).take((TAIL + 1).min(cells / 2)).collect();
        is_few && !tail.is_empty() && distance(outer[0].0) / tail[0] > least_ratio(&tail, rest.len())
    };
    (1..=MAX_VALUES.min(values.len().saturating_sub(2))).rev().find(is_outlying).unwrap_or(0)
}

/// How many times the first of some falling distances the next above may be, among `different` values.
///
/// In a Pareto tail the logarithm of that ratio is exponential, and Hill's estimator gives its mean from `k` others. The
/// bound allows for the error of that estimate.
fn least_ratio(tail: &[f64], different: usize) -> f64 {
    let k = tail.len() - 1;
    let sum: f64 = tail[..k].iter().map(|distance| (distance / tail[k]).ln()).sum();
    let bound = if k == 0 { RATIOS.1 } else { (sum * (FALSE_ALARMS.powf(-1.0 / k as f64) - 1.0)).exp() };
    // Counts that are nearly all 0 or 1 still reach 5 or 10.
    bound.max(30.0 / different as f64).clamp(RATIOS.0, RATIOS.1)
}
