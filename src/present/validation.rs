//! The results of cross-validation: one recipe beside the untrained theory, or a learning curve.

use std::fmt;

use serde_json::{Value, json};

use super::scores::calibration;
use super::{Figures, Grid, count, percent};
use crate::evaluate::Mean;
use crate::train::{CrossValidation, Recipe};

/// A recipe's cross-validated score, beside the untrained theory's.
pub struct RecipeScores {
    /// The score of each fold.
    pub validation: CrossValidation,
    /// What was trained.
    pub recipe: Recipe,
    /// How many rows the table has.
    pub rows: usize,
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
        writeln!(out, "{repeats}{}-fold cross-validation on {}\n", self.folds(), count(self.rows, "row"))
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
        let details = format!("{}, {:.1} epochs", calibration(&validation.pooled()), validation.epochs());
        let mut grid = Grid::new(1);
        grid.row(["the rules as written".into(), with_error(validation.untrained_accuracy())]);
        grid.row([format!("trained by `{}`", self.recipe.name()), with_error(validation.accuracy()), details]);
        write!(out, "{grid}")
    }
}

impl Figures for RecipeScores {
    fn json(&self) -> Value {
        let (trained, pooled) = (self.validation.accuracy(), self.validation.pooled());
        json!({
            "rows": self.rows,
            "folds": self.folds(),
            "repeats": self.validation.repeats.len(),
            "recipe": self.recipe.name(),
            "accuracy": trained.value,
            "std_error": trained.std_error,
            "log_loss": pooled.log_loss(),
            "auc": pooled.auc(),
            "epochs": self.validation.epochs(),
            "theory": mean_json(self.validation.untrained_accuracy()),
        })
    }
}

/// For each number of training rows, the recipe's score and a plain network's.
pub struct LearningCurve(pub Vec<(usize, RecipeScores, CrossValidation)>);

impl fmt::Display for LearningCurve {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some((_, first, _)) = self.0.first() else { return Ok(()) };
        first.write_title(out)?;
        let mut grid = Grid::new(0);
        grid.row([
            "training rows",
            "the rules as written",
            "a plain network",
            &format!("trained by `{}`", first.recipe.name()),
        ]);
        for (rows, RecipeScores { validation, .. }, plain) in &self.0 {
            let means = [validation.untrained_accuracy(), plain.accuracy(), validation.accuracy()];
            grid.row([rows.to_string()].into_iter().chain(means.map(with_error)));
        }
        write!(out, "{grid}")
    }
}

impl Figures for LearningCurve {
    /// The last point's figures, with all the points under `curve`.
    fn json(&self) -> Value {
        let point = |(rows, comparison, plain): &(usize, RecipeScores, CrossValidation)| {
            let mut point = comparison.json();
            point["train_rows"] = (*rows).into();
            point["plain"] = mean_json(plain.accuracy());
            point
        };
        let mut figures = self.0.last().map_or(json!({}), point);
        figures["curve"] = self.0.iter().map(point).collect();
        figures
    }
}
