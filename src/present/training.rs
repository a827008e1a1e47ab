//! What `train` has to say when it is done.

use std::cmp::Reverse;
use std::fmt;

use serde_json::{Value, json};

use super::{Figures, Grid, count, percent};
use crate::evaluate::{Confusion, Fate, Standing};
use crate::model::Expert;
use crate::table::Examples;
use crate::train::{Recipe, Trained};

/// The summary names at most so many rules, those that training changed most first.
const MOST_RULES: usize = 15;

/// What `train` prints.
pub struct TrainingSummary<'a> {
    trained: &'a Trained,
    recipe: Recipe,
    rules: Confusion,
    model: Confusion,
    standings: Vec<Standing>,
}

impl<'a> TrainingSummary<'a> {
    /// Scores the model and its rules on the rows that it was trained on.
    pub fn new(trained: &'a Trained, recipe: Recipe, examples: &Examples) -> TrainingSummary<'a> {
        let Examples { table, labels, .. } = &*examples.bind_or_empty(trained.expert.schema());
        let (theory, answers) = (trained.expert.theory(), trained.expert.answers(table));
        let mut standings = Standing::of_rules(theory, table, &answers);
        standings.sort_by_key(|own| (Reverse(own.contradicted * 100 / own.holds.max(1)), own.holds == 0));
        let rules = Confusion::new(labels, &Expert::from(theory.clone()).answers(table));
        TrainingSummary { trained, recipe, rules, model: Confusion::new(labels, &answers), standings }
    }

    fn keeps_the_rules(&self) -> bool {
        self.trained.expert.policy().keeps_rules
    }

    fn write_standings(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (theory, mut grid) = (self.trained.expert.theory(), Grid::new(4));
        for standing in self.standings.iter().take(MOST_RULES) {
            let rule = &theory[standing.rule];
            let evidence = match standing.fate() {
                Fate::Untried => String::new(),
                _ => format!(
                    "followed on {} of its {}",
                    standing.holds - standing.contradicted,
                    count(standing.holds, "row")
                ),
            };
            let line = format!("line {}", theory.source().line(rule.span));
            grid.row([standing.fate().name().into(), line, theory.print_head(rule.head), evidence]);
        }
        if let Some(others @ 1..) = self.standings.len().checked_sub(MOST_RULES) {
            grid.row(["…".into(), count(others, "more rule")]);
        }
        if self.standings.is_empty() { Ok(()) } else { write!(out, "\n{grid}") }
    }
}

impl fmt::Display for TrainingSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (rows, epochs) = (count(self.model.rows(), "row"), count(self.trained.epochs.round() as usize, "epoch"));
        writeln!(out, "trained by `{}` on {rows}, for {epochs}\n", self.recipe.name())?;
        let mut grid = Grid::new(1);
        grid.row(["the rules as written".into(), percent(self.rules.accuracy())]);
        match &self.trained.out_of_fold {
            Some(card) => grid.row([
                match card.confusion.rows() {
                    rows if rows < self.model.rows() => format!("the model, on {} left out", count(rows, "row")),
                    _ => "the model, on rows left out".into(),
                },
                percent(card.confusion.accuracy()),
                super::scores::calibration(card),
            ]),
            None => grid.row(["the model, on its training rows".into(), percent(self.model.accuracy())]),
        };
        write!(out, "{grid}")?;
        if self.keeps_the_rules() {
            writeln!(out, "\nNothing learnt was clearly better than the rules, so the model keeps their answers.")?;
            return writeln!(out, "It adds probabilities, and answers the rows that they leave open.");
        }
        self.write_standings(out)
    }
}

impl Figures for TrainingSummary<'_> {
    fn json(&self) -> Value {
        let theory = self.trained.expert.theory();
        let standings = self.standings.iter().map(|own| {
            json!({
                "line": theory.source().line(theory[own.rule].span),
                "rule": theory.print_head(theory[own.rule].head),
                "fate": own.fate().name(),
                "holds": own.holds,
                "contradicted": own.contradicted,
            })
        });
        json!({
            "recipe": self.recipe.name(),
            "rows": self.model.rows(),
            "epochs": self.trained.epochs,
            "theory_accuracy": self.rules.accuracy(),
            "training_accuracy": self.model.accuracy(),
            "out_of_fold": self.trained.out_of_fold.as_ref().map(|card| {
                json!({"accuracy": card.confusion.accuracy(), "log_loss": card.log_loss(), "auc": card.auc()})
            }),
            "keeps_the_rules": self.keeps_the_rules(),
            "rules": standings.collect::<Vec<_>>(),
        })
    }
}
