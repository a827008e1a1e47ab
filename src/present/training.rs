//! What `train` has to say when it is done.

use std::fmt;

use serde_json::{Value, json};

use super::{Figures, count, percent};
use crate::evaluate::Confusion;
use crate::model::Expert;
use crate::table::Examples;
use crate::train::{Recipe, TrainOptions, Trained};

pub struct TrainingSummary {
    recipe: Recipe,
    epochs: f64,
    before: Confusion,
    after: Confusion,
}

impl TrainingSummary {
    pub fn new(start: &Expert, trained: &Trained, examples: &Examples, options: &TrainOptions) -> TrainingSummary {
        let score = |expert: &Expert| Confusion::new(&examples.labels, &expert.answers(&examples.table));
        TrainingSummary {
            recipe: options.recipe,
            epochs: trained.epochs,
            before: score(start),
            after: score(&trained.expert),
        }
    }
}

impl fmt::Display for TrainingSummary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (rows, epochs) = (count(self.after.rows(), "row"), count(self.epochs.round() as usize, "epoch"));
        writeln!(out, "trained by `{}` on {rows}, for {epochs}", self.recipe.name())?;
        let (before, after) = (percent(self.before.accuracy()), percent(self.after.accuracy()));
        writeln!(out, "right on these rows: {before} before, {after} after (`kbann cv` scores it on unseen rows)")
    }
}

impl Figures for TrainingSummary {
    fn json(&self) -> Value {
        json!({
            "recipe": self.recipe.name(),
            "rows": self.after.rows(),
            "epochs": self.epochs,
            "start_accuracy": self.before.accuracy(),
            "training_accuracy": self.after.accuracy(),
        })
    }
}
