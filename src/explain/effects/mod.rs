//! Each input's learnt effect: the partial dependence of a model's log-odds on it, over typical rows.

mod grid;
mod step;
mod sweep;
mod threshold;

use std::collections::HashSet;

use rayon::prelude::*;
use serde_json::Value;

use self::grid::Quantiles;
use self::sweep::Thresholds;
pub use self::threshold::{LearntThreshold, Response};
use super::attribution::width;
use super::background::{background, explained_class, log_odds, with_value};
use super::facts::Fact;
use crate::interrupt;
use crate::model::{Distribution, Expert, QUANTILES};
use crate::table::{Column, Table};
use crate::theory::print;
use crate::theory::schema::{Bases, Code, Field, InputId, Kind, MISSING};

/// The most typical rows that an effect is a mean over, and a bound on those rows times their width squared.
const MAX_ROWS: usize = 64;
const MAX_CELLS: usize = 1 << 20;

/// Of a category with more values than this, only the commonest are measured.
const MAX_VALUES: usize = 100;

/// So many points stand for a curve in a short table.
const LANDMARKS: usize = 7;

/// A longer sequence is not measured position by position.
const MAX_POSITIONS: usize = 2000;

/// What a model has learnt of each input, and of each written threshold.
#[derive(Clone, Debug)]
pub struct Effects {
    /// The classes whose log-odds are measured: the one of two that contributions are for, or else all.
    pub classes: Vec<Code>,
    /// The most important first.
    pub inputs: Vec<Effect>,
    /// The names of the inputs that have no typical values to measure at, or are sequences that are too long.
    pub unmeasured: Vec<String>,
    /// In the order of the text. A model that has seen no labels has none.
    pub thresholds: Vec<LearntThreshold>,
    /// How many more thresholds are written.
    pub omitted: usize,
    /// Whether the model keeps no background, so that typical rows had to be assumed.
    pub is_assumed: bool,
}

/// How the log-odds depend on one input, or on one position of a sequence.
#[derive(Clone, Debug)]
pub struct Effect {
    /// As a theory writes it.
    pub name: String,
    /// The input, or the sequence that the position is in.
    pub input: InputId,
    /// Whether the input is a date, whose `thresholds` are day numbers.
    pub is_date: bool,
    /// The mean size of the effect over the training rows' values, in log-odds.
    pub importance: f64,
    /// Numbers rise, other values are in their declared order, and a missing value comes last.
    pub points: Vec<EffectPoint>,
    /// The numbers that the written rules compare the input with.
    pub thresholds: Vec<f64>,
}

/// The effect of one value.
#[derive(Clone, Debug)]
pub struct EffectPoint {
    /// As in [`Fact::value`].
    pub value: Value,
    /// Whether it belongs in a short table, as any value does but most of those along a curve.
    pub is_landmark: bool,
    /// For each of [`Effects::classes`]: the mean log-odds of typical rows that are given this value, less the mean
    /// of that over the input's values.
    pub log_odds: Vec<f64>,
}

/// A value to measure: the share of the training rows that it stands for, and whether it is a landmark.
type Weight = (f64, bool);

impl Effects {
    /// Nothing for an expert that has been fitted to no rows.
    pub fn of(expert: &Expert) -> Option<Effects> {
        if expert.is_theory() || expert.training().is_none() && expert.background.is_none() {
            return None;
        }
        let (schema, background) = (expert.schema(), &background(expert));
        let all = || (0..schema.class_count() as Code).collect();
        let classes = explained_class(expert).map_or_else(all, |class| vec![class]);
        let rows = (MAX_CELLS / width(expert).pow(2).max(1)).clamp(4, MAX_ROWS) / 4 * 4;
        let dependence = PartialDependence { expert, classes: &classes, typical: &background.rows(schema, rows) };
        let thresholds = Thresholds::of(expert);
        let measure = |(input, field): (InputId, &Field)| match (&field.kind, background.input(input)) {
            (Kind::Dna(_), _) => dependence.positions(input, field),
            (_, distribution) => {
                let written = thresholds.on(input);
                let effect = values(field, distribution, &written)
                    .map(|(values, weights)| dependence.input(input, &values, &weights));
                Vec::from_iter(effect.map(|effect| Effect { thresholds: written, ..effect }))
            }
        };
        let mut inputs: Vec<Effect> =
            Vec::from_iter(schema.inputs_by_id()).into_par_iter().flat_map_iter(measure).collect();
        inputs
            .sort_by(|one, other| other.importance.total_cmp(&one.importance).then_with(|| one.name.cmp(&other.name)));
        let (thresholds, omitted) =
            if expert.training().is_some() { thresholds.learnt(background) } else { Default::default() };
        let measured: HashSet<InputId> = inputs.iter().map(|effect| effect.input).collect();
        let unmeasured = schema.inputs_by_id().filter(|(input, field)| !measured.contains(input) && field.is_feature());
        let unmeasured = unmeasured.map(|(_, field)| print::name(&field.name)).collect();
        Some(Effects { classes, inputs, unmeasured, thresholds, omitted, is_assumed: expert.background.is_none() })
    }
}

impl Effect {
    /// From the least to the greatest log-odds of the class at this index in [`Effects::classes`].
    pub fn spread(&self, class: usize) -> f64 {
        let log_odds = || self.points.iter().map(|point| point.log_odds[class]);
        log_odds().fold(f64::MIN, f64::max) - log_odds().fold(f64::MAX, f64::min)
    }
}

/// The values at which to measure an input. A number's reach just past the written thresholds.
fn values(field: &Field, distribution: &Distribution, thresholds: &[f64]) -> Option<(Column, Vec<Weight>)> {
    match distribution {
        Distribution::Unknown => None,
        &Distribution::Numbers { missing, .. } => {
            let quantiles = Quantiles::of(distribution)?;
            let mut numbers = quantiles.grid(thresholds, 0.05);
            let (first, last, share) = (numbers[0], numbers[numbers.len() - 1], 1.0 - f64::from(missing));
            let weight = |&number: &f64| {
                let count = quantiles.values[1..QUANTILES - 1].iter().filter(|&&it| it == number).count();
                let is_landmark = [1, 4, 8, 12, 15].iter().any(|&sixteenths| quantiles.values[sixteenths] == number);
                (
                    share * count as f64 / (QUANTILES - 2) as f64,
                    is_landmark || number == first || number == last || numbers.len() <= LANDMARKS,
                )
            };
            let mut weights = Vec::from_iter(numbers.iter().map(weight));
            if missing > 0.0 {
                numbers.push(f64::NAN);
                weights.push((missing.into(), true));
            }
            Some((Column::Numbers(numbers.into()), weights))
        }
        Distribution::Texts(texts) => {
            let seen = || texts.iter().filter(|text| text.1 > 0.0);
            let weights = Vec::from_iter(seen().map(|text| (text.1.into(), true)));
            (!weights.is_empty()).then(|| (Column::Texts(seen().map(|text| &text.0).collect()), weights))
        }
        Distribution::Shares(shares) => {
            let mut seen = Vec::from_iter((0..shares.len()).filter(|&code| shares[code] > 0.0));
            seen.sort_by(|&one, &other| shares[other].total_cmp(&shares[one]));
            seen.truncate(MAX_VALUES);
            seen.sort_unstable();
            let codes = seen.iter().map(|&code| if code + 1 == shares.len() { MISSING } else { code as Code });
            // Ordered values make a curve, of which a few points show the shape.
            let is_ordered = field.kind.category().is_some_and(|category| category.ordered);
            let is_landmark =
                |index: usize| !is_ordered || (0..LANDMARKS).any(|it| it * (seen.len() - 1) / (LANDMARKS - 1) == index);
            let weights = seen.iter().enumerate().map(|(index, &code)| (shares[code].into(), is_landmark(index)));
            (!seen.is_empty()).then(|| (Column::Codes(codes.collect()), weights.collect()))
        }
    }
}

struct PartialDependence<'a> {
    expert: &'a Expert,
    classes: &'a [Code],
    typical: &'a Table,
}

impl PartialDependence<'_> {
    fn input(&self, input: InputId, values: &Column, weights: &[Weight]) -> Effect {
        let schema = self.expert.schema();
        let tables = (0..weights.len()).map(|index| {
            let table = with_value(self.typical, input, values, index);
            (Fact::new(schema, &table, input, 0).value, table)
        });
        self.effect(print::name(&schema.input(input).name), input, tables, weights)
    }

    fn positions(&self, input: InputId, field: &Field) -> Vec<Effect> {
        let (length, typical) = self.typical.sequences(input);
        let with_base = |offset: usize, base: u8| {
            let mut bases = typical.to_vec();
            bases[offset..].iter_mut().step_by(length).for_each(|bits| *bits = 1 << base);
            let sequences = Column::Sequences { length, bases };
            (Bases(1 << base).letter().to_string().into(), self.typical.with_column(input, sequences))
        };
        let position = |offset: usize| {
            let tables = (0..4).map(|base| with_base(offset, base));
            self.effect(print::position(field, offset as u32), input, tables, &[(0.25, true); 4])
        };
        (0..length).filter(|_| length <= MAX_POSITIONS).map(position).collect()
    }

    fn effect(
        &self,
        name: String,
        input: InputId,
        tables: impl Iterator<Item = (Value, Table)>,
        weights: &[Weight],
    ) -> Effect {
        interrupt::checkpoint();
        let points = tables.zip(weights).map(|((value, table), &(_, is_landmark))| {
            let probabilities = self.expert.probabilities(&table);
            let sum = |class| probabilities.rows().into_iter().map(|row| log_odds(row, class)).sum::<f64>();
            let log_odds = self.classes.iter().map(|&class| sum(class) / table.rows() as f64).collect();
            EffectPoint { value, is_landmark, log_odds }
        });
        let mut points = Vec::from_iter(points);
        let total = weights.iter().map(|weight| weight.0).sum::<f64>().max(f64::MIN_POSITIVE);
        let mean = |points: &[EffectPoint], of: &dyn Fn(&EffectPoint) -> f64| {
            points.iter().zip(weights).map(|(point, weight)| weight.0 * of(point)).sum::<f64>() / total
        };
        let mut importance = 0.0;
        for class in 0..self.classes.len() {
            // Measuring from the first point keeps an input that changes nothing at exactly zero.
            let first = points[0].log_odds[class];
            let centre = mean(&points, &|point| point.log_odds[class] - first);
            points.iter_mut().for_each(|point| point.log_odds[class] = point.log_odds[class] - first - centre);
            importance += mean(&points, &|point| point.log_odds[class].abs()) / self.classes.len() as f64;
        }
        let is_date = self.expert.schema().input(input).kind.is_date();
        Effect { name, input, is_date, importance, points, thresholds: Vec::new() }
    }
}
