//! Whether the labels overwhelmingly contradict a direction that the written rules imply.
//!
//! A model that is held to a wrong direction leaves residuals that run against it. The worst such slope or step is
//! found, among all the rows or within a half of another input. It is then tested with the model's own effect of the
//! input taken out, so that an effect which is only too steep is not mistaken for a reversed one.

use ndarray::Array2;

use crate::evaluate::levels;
use crate::model::network::{Network, TooLarge};
use crate::table::{Examples, Table};
use crate::theory::Direction;
use crate::theory::schema::{Schema, Trend};

/// The z-score that is overwhelming among all the rows. Within a part of them, of which many are tried, it is 1 more.
const OVERWHELMING: f64 = 4.0;

const MAX_ROWS: usize = 20_000;

/// The most pairs of a direction and another input to split the rows by.
const MAX_PAIRS: usize = 512;

/// What `fit` gives when it is held to these directions, less any that the labels then refute.
pub(super) fn fit_unrefuted<T>(
    mut directions: Vec<Direction>,
    examples: &Examples,
    fit: impl Fn(&[Direction]) -> Result<(Network, T), TooLarge>,
) -> Result<(Network, T), TooLarge> {
    loop {
        let (network, rest) = fit(&directions)?;
        let refuted = refuted(&network, examples, &directions);
        if !refuted.contains(&true) {
            return Ok((network, rest));
        }
        directions = directions.into_iter().zip(refuted).filter(|own| !own.1).map(|own| own.0).collect();
    }
}

/// For each direction, whether it is refuted. The network was held to them all.
/// Neither a declared direction nor that of a protected input ever is.
fn refuted(network: &Network, examples: &Examples, directions: &[Direction]) -> Vec<bool> {
    let schema = network.theory().schema();
    let is_open = |direction: &Direction| !direction.is_declared && !schema.input(direction.input).protected;
    let Some(splits) = MAX_PAIRS.checked_div(directions.iter().filter(|own| is_open(own)).count()) else {
        return vec![false; directions.len()];
    };
    let rows = (0..examples.rows()).step_by(examples.rows().div_ceil(MAX_ROWS).max(1));
    let examples = &examples.select(&Vec::from_iter(rows));
    let (probabilities, parts) = (network.probabilities(&examples.table), parts(schema, &examples.table, splits));
    let is_refuted = |direction: &Direction| {
        let test = TrendTest::new(direction, examples);
        let residuals = test.residuals(&probabilities);
        let needed = |part: usize| OVERWHELMING + f64::from(part > 0);
        let worst = parts.iter().enumerate().filter_map(|(part, rows)| {
            let sums = test.running_sums(&residuals, rows);
            let found = test.contrasts().map(|contrast| (contrast.z_score(&sums) - needed(part), part, contrast));
            found.max_by(|left, right| left.0.total_cmp(&right.0))
        });
        // The worst of all the rows comes first, since a part that merely shows it more sharply may not bear it out.
        let mut candidates: Vec<_> = worst.filter(|found| found.0 > 0.0).collect();
        candidates.sort_by(|left, right| (left.1 > 0).cmp(&(right.1 > 0)).then(right.0.total_cmp(&left.0)));
        candidates.into_iter().take(3).any(|(_, part, contrast)| {
            let level = test.levels[contrast.middle(test.levels.len())];
            let residuals = test.residuals(&network.probabilities(&direction.set(&examples.table, level)));
            contrast.z_score(&test.running_sums(&residuals, &parts[part])) > needed(part)
        })
    };
    directions.iter().map(|direction| is_open(direction) && is_refuted(direction)).collect()
}

/// All the rows, and then those on each side of the median of so many inputs.
fn parts(schema: &Schema, table: &Table, inputs: usize) -> Vec<Vec<usize>> {
    let mut parts = vec![Vec::from_iter(0..table.rows())];
    for (input, field) in schema.inputs_by_id().filter(|(_, own)| own.kind.has_order() && !own.protected).take(inputs) {
        let positions = match field.kind.value_names().is_empty() {
            true => table.numbers(input).to_vec(),
            false => table.codes(input).iter().copied().map(f64::from).collect(),
        };
        let levels = levels(&positions);
        let Some(&middle) = levels.get(levels.len().saturating_sub(1) / 2) else { continue };
        let (low, high) = (0..table.rows()).partition(|&row| positions[row] <= middle);
        parts.extend([low, high]);
    }
    parts
}

/// The rows in bins along one direction.
struct TrendTest<'a> {
    direction: &'a Direction,
    examples: &'a Examples,
    /// The top of each bin.
    levels: Vec<f64>,
    bins: Vec<Option<usize>>,
}

/// Of some rows: their weight, their weighted residuals, and the variance of that sum by the model and as observed.
type Sums = [f64; 4];

impl<'a> TrendTest<'a> {
    fn new(direction: &'a Direction, examples: &'a Examples) -> TrendTest<'a> {
        let positions = direction.positions(&examples.table);
        let levels = levels(&positions);
        let bin = |position: &f64| levels.iter().position(|level| position <= level);
        TrendTest { direction, examples, bins: positions.iter().map(bin).collect(), levels }
    }

    /// Each row's, signed so that the direction says they should not fall.
    fn residuals(&self, probabilities: &Array2<f32>) -> Vec<Sums> {
        let sign = if self.direction.trend == Trend::Rising { 1.0 } else { -1.0 };
        let of_row = |(row, &probability): (usize, &f32)| {
            let (weight, probability) = (self.examples.weight(row), f64::from(probability));
            let residual = weight * (f64::from(self.examples.labels[row] == self.direction.class) - probability);
            [weight, sign * residual, weight * weight * probability * (1.0 - probability), residual * residual]
        };
        probabilities.column(self.direction.class.into()).iter().enumerate().map(of_row).collect()
    }

    /// The sums over these rows in all the bins before each bin, and in them all.
    fn running_sums(&self, residuals: &[Sums], rows: &[usize]) -> Vec<Sums> {
        let add = |left: Sums, right: Sums| std::array::from_fn(|at| left[at] + right[at]);
        let mut sums = vec![[0.0; 4]; self.levels.len() + 1];
        for (row, bin) in rows.iter().filter_map(|&row| Some((row, self.bins[row]?))) {
            sums[bin + 1] = add(sums[bin + 1], residuals[row]);
        }
        (1..sums.len()).for_each(|bin| sums[bin] = add(sums[bin], sums[bin - 1]));
        sums
    }

    fn contrasts(&self) -> impl Iterator<Item = Contrast> {
        let starts = |end: usize| (0..end).flat_map(move |cut| (0..cut).map(move |start| [start, cut, end]));
        (0..=self.levels.len()).flat_map(starts).map(Contrast::Ranges).chain([Contrast::Slope])
    }
}

/// A way in which residuals can run against a direction.
#[derive(Clone, Copy)]
enum Contrast {
    /// From one range of bins to the next: where the first starts, where they meet, and where the second ends.
    Ranges([usize; 3]),
    /// Steadily, along the ranks of all the bins, as in the Cochran-Armitage test.
    Slope,
}

impl Contrast {
    /// By how many standard errors the residuals fall.
    fn z_score(self, running_sums: &[Sums]) -> f64 {
        let between = |start: usize, end: usize| -> Sums {
            std::array::from_fn(|at| running_sums[end][at] - running_sums[start][at])
        };
        let term = |factor: f64, [_, total, expected, observed]: Sums| {
            (factor * total, factor * factor * expected.max(observed))
        };
        let add = |left: (f64, f64), right: (f64, f64)| (left.0 + right.0, left.1 + right.1);
        let (total, variance) = match self {
            Contrast::Ranges([start, cut, end]) => {
                let (low, high) = (between(start, cut), between(cut, end));
                add(term(1.0 / low[0], low), term(-1.0 / high[0], high))
            }
            Contrast::Slope => {
                let all = running_sums[running_sums.len() - 1][0];
                let of_bin =
                    |bin: usize| term(all - running_sums[bin - 1][0] - running_sums[bin][0], between(bin - 1, bin));
                (1..running_sums.len()).map(of_bin).fold((0.0, 0.0), add)
            }
        };
        Some(total / variance.sqrt()).filter(|z| z.is_finite()).unwrap_or(0.0)
    }

    /// The last bin of its lower side.
    fn middle(self, bins: usize) -> usize {
        if let Contrast::Ranges([_, cut, _]) = self { cut - 1 } else { (bins - 1) / 2 }
    }
}
