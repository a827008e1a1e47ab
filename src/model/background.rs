//! What a model keeps of its training table so that it can be explained: each input's distribution, and no row.
//!
//! Explanations measure a row against typical rows, which are drawn from these distributions. No answer depends on them.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::network::Scale;
use crate::table::{Column, Table};
use crate::theory::schema::{Code, Field, InputId, Kind, MISSING, Placement, Schema, fold_value};
use crate::theory::{Condition, Node, Range, Theory};

/// A number's quantiles: at 1%, at each sixteenth, and at 99%.
pub(crate) const QUANTILES: usize = 17;

/// Those of the standard normal distribution, from the median up.
const NORMAL_QUANTILES: [f64; 9] = [0.0, 0.157, 0.319, 0.489, 0.674, 0.887, 1.15, 1.534, 2.326];

/// A number that fewer rows than this have could identify one of them, so it is never kept.
const MIN_HOLDERS: usize = 5;

/// So many rows are enough to estimate a distribution.
const SAMPLE: usize = 4096;

/// Stands for every text in which the rules find nothing.
const OTHER_TEXT: &str = "…";

/// Of the parts that the rules look for in one text, only so many get a share.
const MAX_PARTS: usize = 100;

/// A distribution for each input, in the schema's order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Background(Vec<Distribution>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Distribution {
    /// Typical rows lack the input, except that a sequence has random bases.
    Unknown,
    Numbers {
        /// Round numbers near the [`QUANTILES`] of the known values.
        quantiles: Vec<f64>,
        whole: bool,
        /// The share of the rows that have no value.
        missing: f32,
    },
    /// The share of the rows that have each code, and last of those that have none.
    Shares(Vec<f32>),
    /// Each part of a text that the rules look for, with the share of the rows in which it is the first that is found;
    /// then [`OTHER_TEXT`], and the empty text of the rows that have none. No row's own text is among them.
    Texts(Vec<(String, f32)>),
}

impl Background {
    /// `readers` gives the nodes of the written rules that read an input.
    pub fn of<'t>(table: &Table, readers: impl Fn(InputId) -> Vec<(&'t Theory, Node)>) -> Background {
        // Steps of the golden ratio spread evenly, and fall in with no period that the rows may have.
        let spread = |index: usize| ((index as f64 * 0.618_033_988_749_895).fract() * table.rows() as f64) as usize;
        let sample = (table.rows() > SAMPLE).then(|| table.select(&Vec::from_iter((0..SAMPLE).map(spread))));
        let sample = sample.as_ref().unwrap_or(table);
        let distribution = |(input, field): (InputId, &Field)| match (!field.is_feature()).then(|| readers(input)) {
            // Of an input that only the rules may use, a model keeps nothing unless their use of it must be explained.
            Some(none) if none.is_empty() => Distribution::Unknown,
            readers => Distribution::of(sample.column(input), field, &readers.unwrap_or_default()),
        };
        Background(table.schema().inputs_by_id().map(distribution).collect())
    }

    /// For a model that keeps none. The values of a category are taken to be equally common, and a number to be normal,
    /// by the last of `scales` that is for it, within that range.
    pub fn assumed(schema: &Schema, scales: impl IntoIterator<Item = (InputId, Scale, Range)>) -> Background {
        let uniform = |field: &Field| match field.kind.value_names().len() {
            0 => Distribution::Unknown,
            listed => {
                let share = |code| if code < listed { 1.0 / listed as f32 } else { 0.0 };
                Distribution::Shares((0..=code_count(&field.kind)).map(share).collect())
            }
        };
        let mut distributions = Vec::from_iter(schema.inputs.iter().map(uniform));
        for (input, Scale { mean, deviation }, range) in scales {
            let scores = NORMAL_QUANTILES[1..].iter().rev().map(|score| -score).chain(NORMAL_QUANTILES);
            let quantiles = scores.map(|score| range.nearest_to(rounded(mean + score * deviation, 3))).collect();
            distributions[input.index()] = Distribution::Numbers { quantiles, whole: false, missing: 0.0 };
        }
        Background(distributions)
    }

    pub fn fits(&self, schema: &Schema) -> bool {
        let is_share = |share: &f32| (0.0..=1.0).contains(share);
        let fits =
            |(distribution, field): (&Distribution, &Field)| match (distribution, Column::missing(&field.kind, 0)) {
                (Distribution::Unknown, _) => true,
                (Distribution::Numbers { quantiles, missing, .. }, Column::Numbers(_)) => {
                    quantiles.len() == QUANTILES && quantiles.is_sorted() && is_share(missing)
                }
                (Distribution::Shares(shares), Column::Codes(_)) => {
                    shares.len() == code_count(&field.kind) + 1 && shares.iter().all(is_share)
                }
                (Distribution::Texts(texts), Column::Texts(_)) => {
                    (1..=MAX_PARTS + 2).contains(&texts.len()) && texts.iter().all(|text| is_share(&text.1))
                }
                _ => false,
            };
        self.0.len() == schema.inputs.len() && self.0.iter().zip(&schema.inputs).all(fits)
    }

    pub fn input(&self, input: InputId) -> &Distribution {
        &self.0[input.index()]
    }

    /// Typical rows, as a Latin hypercube: each column holds evenly spaced quantiles of its input, in a random order.
    ///
    /// That order is seeded by the input's name, so it does not depend on what else is declared, or where.
    pub fn rows(&self, schema: &Schema, rows: usize) -> Table {
        let columns = self.0.iter().zip(&schema.inputs).map(|(distribution, field)| {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(crc32fast::hash(field.name.as_bytes()).into());
            let mut levels = Vec::from_iter((0..rows).map(|row| (row as f64 + 0.5) / rows as f64));
            levels.shuffle(&mut random);
            match (distribution, Column::missing(&field.kind, rows)) {
                (_, Column::Sequences { length, mut bases }) => {
                    for offset in 0..length {
                        levels.shuffle(&mut random);
                        let cells = bases.iter_mut().skip(offset).step_by(length).zip(&levels);
                        cells.for_each(|(base, level)| *base = 1 << (4.0 * level) as u8);
                    }
                    Column::Sequences { length, bases }
                }
                (Distribution::Unknown, missing) => missing,
                (Distribution::Numbers { quantiles, whole, missing }, _) => {
                    let inner = &quantiles[1..QUANTILES - 1];
                    let at =
                        |level: f64| inner.get((level / (1.0 - f64::from(*missing)) * inner.len() as f64) as usize);
                    let number = |level| at(level).map_or(f64::NAN, |&it| if *whole { it.round() } else { it });
                    Column::Numbers(levels.into_iter().map(number).collect())
                }
                (Distribution::Texts(texts), _) => {
                    let shares = Vec::from_iter(texts.iter().map(|text| text.1));
                    let text = |level| texts.get(usize::from(code_at(&shares, level))).map_or("", |text| &text.0);
                    Column::Texts(levels.into_iter().map(text).collect())
                }
                (Distribution::Shares(shares), _) => {
                    Column::Codes(levels.into_iter().map(|level| code_at(shares, level)).collect())
                }
            }
        });
        Table::unchecked(schema.clone().into(), rows, columns)
    }
}

impl Distribution {
    fn of(column: &Column, field: &Field, readers: &[(&Theory, Node)]) -> Distribution {
        let share = |rows: usize| rounded(rows as f64 / column.rows().max(1) as f64, 1) as f32;
        match column {
            Column::Numbers(numbers) => {
                let mut known = Vec::from_iter(numbers.iter().copied().filter(|number| !number.is_nan()));
                known.sort_unstable_by(f64::total_cmp);
                let (whole, missing) = (known.iter().all(|it| it.fract() == 0.0), share(numbers.len() - known.len()));
                quantiles(&known).map_or(Distribution::Unknown, |quantiles| Distribution::Numbers {
                    quantiles,
                    whole,
                    missing,
                })
            }
            Column::Codes(codes) => {
                let (mut counts, last) = (vec![0; code_count(&field.kind) + 1], code_count(&field.kind));
                codes.iter().for_each(|&code| counts[usize::from(code).min(last)] += 1);
                Distribution::Shares(counts.into_iter().map(share).collect())
            }
            Column::Texts(texts) => {
                let mut rest = Vec::from_iter((0..texts.rows()).map(|row| fold_value(texts.get(row))));
                let mut shares = Vec::new();
                for (placement, part) in readers.iter().flat_map(|&(theory, node)| parts(theory, node)).take(MAX_PARTS)
                {
                    let (before, folded) = (rest.len(), fold_value(part));
                    rest.retain(|text| !placement.holds(text, &folded));
                    shares.extend((rest.len() < before).then(|| (part.to_owned(), share(before - rest.len()))));
                }
                let missing = rest.iter().filter(|text| text.is_empty()).count();
                shares.extend([(OTHER_TEXT.into(), share(rest.len() - missing)), (String::new(), share(missing))]);
                Distribution::Texts(shares)
            }
            Column::Sequences { .. } => Distribution::Unknown,
        }
    }
}

/// What a node looks for in a text, and where.
fn parts(theory: &Theory, node: Node) -> Vec<(Placement, &str)> {
    match node {
        Node::Condition(id) if let Condition::Text { placement, parts, .. } = &theory[id] => {
            parts.iter().map(|part| (*placement, &**part)).collect()
        }
        _ => Vec::new(),
    }
}

/// The listed values of a bool or a category, and one for all others if it is open.
fn code_count(kind: &Kind) -> usize {
    kind.value_names().len() + usize::from(kind.category().is_some_and(|category| category.open))
}

/// The code that has this share of the rows before it.
fn code_at(shares: &[f32], level: f64) -> Code {
    let mut rest = level as f32 * shares.iter().sum::<f32>();
    let code = shares[..shares.len() - 1].iter().position(|share| {
        rest -= share;
        rest < 0.0
    });
    code.map_or(MISSING, |code| code as Code)
}

/// Each quantile that many rows share as it is, and for any other the roundest number near it that gives no row away.
fn quantiles(sorted: &[f64]) -> Option<Vec<f64>> {
    let last = sorted.len().checked_sub(MIN_HOLDERS).map(|_| sorted.len() - 1)?;
    let holders = |number: f64| sorted.partition_point(|&it| it < number)..sorted.partition_point(|&it| it <= number);
    let near = |quantile: usize| {
        let level = (quantile as f64 / (QUANTILES - 1) as f64).clamp(0.01, 0.99);
        let (index, reach) = ((level * last as f64).round() as usize, sorted.len() / 200);
        let (exact, run) = (sorted[index], holders(sorted[index]));
        if run.len() >= MIN_HOLDERS {
            return Some(exact + 0.0);
        }
        let (low, high) = (sorted[run.start.saturating_sub(1 + reach)], sorted[(run.end + reach).min(last)]);
        // The last two lie off any grid that the data may fill.
        let points = [
            exact,
            exact.midpoint(high),
            exact.midpoint(low),
            0.618 * exact + 0.382 * high,
            0.618 * exact + 0.382 * low,
        ];
        let mut candidates = (0..17).flat_map(|digits| points.map(|point| rounded(point, digits)));
        candidates.find(|&it| (low..=high).contains(&it) && !(1..MIN_HOLDERS).contains(&holders(it).len()))
    };
    let mut quantiles: Vec<f64> = (0..QUANTILES).map(near).collect::<Option<_>>()?;
    quantiles.sort_unstable_by(f64::total_cmp);
    Some(quantiles)
}

/// The number with so many digits after its first.
pub(crate) fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.digits$e}").parse().unwrap_or(number) + 0.0
}
