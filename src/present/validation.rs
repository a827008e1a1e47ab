//! The results of cross-validation: one recipe beside the untrained theory, or a learning curve.

use std::fmt;

use serde_json::{Value, json};

use super::performance::Criteria;
use super::{Figures, Grid, count, percent};
use crate::evaluate::{Mean, rare_classes};
use crate::model::Expert;
use crate::table::{Labelled, write_cell};
use crate::theory::Goal;
use crate::train::{CrossValidation, Recipe};

/// A recipe's cross-validated score, beside the untrained theory's.
pub struct RecipeScores {
    /// The score of each fold.
    pub validation: CrossValidation,
    /// What was trained.
    pub recipe: Recipe,
    /// How many rows the table has.
    pub rows: usize,
    /// What training started from.
    pub start: Expert,
    /// What the answers are judged by.
    pub goal: Goal,
    /// The column that put the folds in order of time.
    pub time: Option<String>,
}

impl RecipeScores {
    fn folds(&self) -> usize {
        self.validation.repeats.first().map_or(0, Vec::len)
    }

    fn write_title(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let repeats = match self.validation.repeats.len() {
            1 => String::new(),
            repeats => format!("{repeats} x "),
        };
        writeln!(out, "{repeats}{}-fold cross-validation on {}", self.folds(), count(self.rows, "row"))?;
        if let Some(time) = &self.time {
            let tested: usize = self.validation.repeats.iter().flatten().map(|fold| fold.rows.len()).sum();
            let untested = count(self.rows - tested, "row");
            writeln!(
                out,
                "each fold trains on rows with an earlier `{time}`, which leaves the first {untested} untested"
            )?;
        }
        writeln!(out)
    }

    /// The out-of-fold answers and probabilities as CSV, for the rows that were cross-validated.
    pub fn predictions(&self, labelled: &Labelled) -> Vec<u8> {
        let (schema, repeats) = (self.start.schema(), &self.validation.repeats);
        let (classes, numbers, mut out) = (schema.classes(), labelled.row_numbers(), Vec::new());
        let mut write = |cells: Vec<String>| {
            for (index, cell) in cells.iter().enumerate() {
                write_cell(&mut out, cell);
                out.push(if index + 1 < cells.len() { b',' } else { b'\n' });
            }
        };
        let answer = &schema.output.name;
        let names = ["row", "repeat", "fold", "label"]
            .map(|name| if name == answer { format!("{name}_2") } else { name.into() });
        write(
            names.into_iter().chain([answer.clone()]).chain(classes.iter().map(|class| format!("p_{class}"))).collect(),
        );
        for (repeat, folds) in (1..).zip(repeats) {
            let tested = (1..).zip(folds).flat_map(|(number, fold)| {
                fold.rows.iter().enumerate().map(move |(index, &row)| (row, number, &fold.prediction, index))
            });
            let mut tested: Vec<_> = tested.collect();
            tested.sort_unstable_by_key(|tested| tested.0);
            for (row, fold, prediction, index) in tested {
                let mut cells = Vec::from([numbers[row], repeat, fold].map(|number| number.to_string()));
                let codes = [labelled.examples.labels[row], prediction.answers[index]];
                cells.extend(codes.map(|code| classes.get(usize::from(code)).copied().unwrap_or_default().to_string()));
                cells.extend(prediction.probabilities.row(index).iter().map(f32::to_string));
                write(cells);
            }
        }
        out
    }
}

fn with_error(mean: Mean) -> String {
    format!("{} ± {:.1}", percent(mean.value), 100.0 * mean.std_error)
}

fn mean_json(mean: Mean) -> Value {
    json!({"accuracy": mean.value, "std_error": mean.std_error})
}

impl fmt::Display for RecipeScores {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write_title(out)?;
        let validation = &self.validation;
        let (before, after) = (validation.pooled_untrained(), validation.pooled());
        let (criteria, mut grid) = (Criteria::new(&self.start, &self.goal, &before), Grid::new(3));
        grid.row(["", "the rules as written", &format!("trained by `{}`", self.recipe.name())]);
        grid.row(["accuracy".into(), with_error(validation.untrained_accuracy()), with_error(validation.accuracy())]);
        if before.unknown() > 0 {
            let both = [&before, &after.confusion];
            grid.row(["rows answered".into()].into_iter().chain(both.map(|it| percent(it.coverage()))));
            grid.row(["accuracy on those".into()].into_iter().chain(both.map(|it| percent(it.answered().accuracy()))));
        }
        criteria.add_rows(&mut grid, &[&before, &after.confusion]);
        write!(out, "{grid}{}{}", criteria.baseline(&before), criteria.probabilities(&after))?;
        writeln!(
            out,
            "\n± is a standard error, and brackets hold 95% intervals; training took {:.1} epochs",
            validation.epochs()
        )
    }
}

impl Figures for RecipeScores {
    fn json(&self) -> Value {
        let validation = &self.validation;
        let before = validation.pooled_untrained();
        let criteria = Criteria::new(&self.start, &self.goal, &before);
        let mut figures = criteria.json(&validation.pooled());
        figures["rows"] = self.rows.into();
        figures["tested_rows"] = (before.rows() / validation.repeats.len().max(1)).into();
        figures["folds"] = self.folds().into();
        figures["repeats"] = validation.repeats.len().into();
        figures["recipe"] = self.recipe.name().into();
        figures["std_error"] = validation.accuracy().std_error.into();
        figures["epochs"] = validation.epochs().into();
        figures["theory"] = criteria.answers_json(&before);
        figures["theory"]["std_error"] = validation.untrained_accuracy().std_error.into();
        figures
    }
}

/// For each number of training rows, the recipe's score and a plain network's.
pub struct LearningCurve(pub Vec<(usize, RecipeScores, CrossValidation)>);

impl fmt::Display for LearningCurve {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some((_, first, _)) = self.0.first() else { return Ok(()) };
        first.write_title(out)?;
        let mut grid = Grid::new(0);
        let before = first.validation.pooled_untrained();
        let criteria = Criteria::new(&first.start, &first.goal, &before);
        let rare = rare_classes(&before.class_weights(criteria.classes.len()));
        let rare = criteria.rare.first().or(rare.first()).copied();
        let trained = format!("trained by `{}`", first.recipe.name());
        let titles = ["training rows", "the rules as written", "a plain network", &trained];
        grid.row(titles);
        let mut of_rare = grid.clone();
        for (rows, RecipeScores { validation, .. }, plain) in &self.0 {
            let means = [validation.untrained_accuracy(), plain.accuracy(), validation.accuracy()];
            grid.row([rows.to_string()].into_iter().chain(means.map(with_error)));
            let Some(class) = rare else { continue };
            let cells = [&before, &plain.pooled().confusion, &validation.pooled().confusion].map(|confusion| {
                let score = criteria.score(confusion, class);
                [score.recall(), score.precision()].map(|share| share.map_or("-".into(), percent)).join(" / ")
            });
            of_rare.row([rows.to_string()].into_iter().chain(cells));
        }
        write!(out, "{grid}{}", criteria.baseline(&before))?;
        rare.map_or(Ok(()), |class| write!(out, "\nrecall / precision of `{}`\n{of_rare}", criteria.name(class)))
    }
}

impl Figures for LearningCurve {
    /// The last point's figures, with all the points under `curve`.
    fn json(&self) -> Value {
        let point = |(rows, scores, plain): &(usize, RecipeScores, CrossValidation)| {
            let mut point = scores.json();
            point["train_rows"] = (*rows).into();
            point["plain"] = mean_json(plain.accuracy());
            point
        };
        let mut figures = self.0.last().map_or(json!({}), point);
        figures["curve"] = self.0.iter().map(point).collect();
        figures
    }
}
