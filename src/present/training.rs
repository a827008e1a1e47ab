//! What `train` has to say when it is done.

use std::fmt;

use serde_json::{Value, json};

use super::goal::{OperatingPoint, class_label, classes_of_interest, merged};
use super::reversals::Reversals;
use super::{Contributions, Figures, Grid, count, percent};
use crate::evaluate::{Confusion, Contribution, Estimate, Reversal, rare_classes};
use crate::model::Expert;
use crate::table::Examples;
use crate::theory::schema::Code;
use crate::train::{Recipe, Trained};

/// The text lists at most so many rules, and gives the recall and precision of so many classes.
const MAX_RULES: usize = 30;
const MAX_CLASSES: usize = 3;

/// What `train` prints.
pub struct TrainingSummary<'a> {
    trained: &'a Trained,
    recipe: Recipe,
    rare: Vec<Code>,
    /// The classes whose recall and precision are given.
    classes: Vec<Code>,
    commonest: Code,
    /// The scores of always giving that class, of the written rules, and of the model.
    baseline: Confusion,
    rules: Confusion,
    model: Confusion,
    contributions: Vec<Contribution>,
    reversals: Vec<Reversal>,
}

impl<'a> TrainingSummary<'a> {
    /// Scores the model and its rules on the rows that it was trained on.
    pub fn new(trained: &'a Trained, recipe: Recipe, examples: &Examples) -> TrainingSummary<'a> {
        let (expert, theory) = (&trained.expert, trained.expert.theory());
        let examples = &*examples.bind_or_empty(expert.schema());
        let class_rows = examples.class_rows(expert.schema().class_count());
        let model = Confusion::of(examples, &expert.answers(&examples.table));
        let (commonest, _) = model.commonest(class_rows.len());
        TrainingSummary {
            trained,
            recipe,
            rare: rare_classes(&class_rows),
            classes: classes_of_interest(expert.goal(), &class_rows),
            commonest,
            baseline: Confusion::of(examples, &vec![commonest; examples.rows()]),
            rules: Confusion::of(examples, &Expert::from(theory.clone()).answers(&examples.table)),
            model,
            contributions: Contribution::of_rules(theory, examples, expert.goal()),
            reversals: Reversal::all(expert, &examples.table),
        }
    }

    fn operating_point(&self) -> OperatingPoint<'_> {
        OperatingPoint { expert: &self.trained.expert, rare: Some(&self.rare) }
    }

    fn contributions(&self) -> Contributions<'_> {
        let expert = &self.trained.expert;
        Contributions { theory: expert.theory(), rules: &self.contributions, goal: expert.goal(), most: MAX_RULES }
    }

    fn reversals(&self) -> Reversals<'_> {
        Reversals { schema: self.trained.expert.schema(), all: &self.reversals }
    }

    fn scores(&self) -> Grid {
        let (schema, goal) = (self.trained.expert.schema(), self.trained.expert.goal());
        let (classes, has_costs) = (&self.classes[..self.classes.len().min(MAX_CLASSES)], !goal.costs.is_empty());
        let headings = classes.iter().flat_map(|&class| {
            [format!("recall of `{}`", class_label(schema, class)), "precision".into(), "given to".into()]
        });
        let mut grid = Grid::new(1);
        let cost = has_costs.then(|| "cost a row".to_owned());
        grid.row([String::new(), "accuracy".into()].into_iter().chain(headings).chain(cost));
        let mut row = |name: String, confusion: &Confusion| {
            let scores = confusion.by_class(schema.class_count());
            let scores = classes.iter().map(|&class| scores[usize::from(class)]);
            let shares = scores.flat_map(|it| [it.recall(), it.precision(), it.rate().map(|rate| rate.value)]);
            let shares =
                [Some(confusion.accuracy())].into_iter().chain(shares).map(|it| it.map_or("-".into(), percent));
            grid.row([name].into_iter().chain(shares).chain(has_costs.then(|| format!("{:.3}", confusion.cost(goal)))));
        };
        row(format!("always `{}`", schema.classes()[usize::from(self.commonest)]), &self.baseline);
        row("the rules as written".into(), &self.rules);
        match self.trained.out_of_fold.as_ref().map(|card| &card.confusion) {
            Some(held_out) if held_out.rows() < self.model.rows() => {
                row(format!("the model, on {} left out", count(held_out.rows(), "row")), held_out)
            }
            Some(held_out) => row("the model, on rows left out".into(), held_out),
            None => row("the model, on its training rows".into(), &self.model),
        }
        if let Some(equal) = &self.trained.under_equal_weights {
            row("  if class weights were `equal`".into(), equal);
        }
        grid
    }

    fn scores_json(&self, confusion: &Confusion) -> Value {
        let (names, goal) = (self.trained.expert.schema().classes(), self.trained.expert.goal());
        let scores = confusion.by_class(names.len());
        let classes = self.classes.iter().map(|&class| {
            let (name, score) = (names[usize::from(class)], scores[usize::from(class)]);
            let rate = score.rate().map(|Estimate { value, .. }| value);
            json!({"class": name, "recall": score.recall(), "precision": score.precision(), "rate": rate})
        });
        json!({"accuracy": confusion.accuracy(), "cost": confusion.cost(goal), "classes": Value::from_iter(classes)})
    }
}

impl fmt::Display for TrainingSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (rows, epochs) = (count(self.model.rows(), "row"), count(self.trained.epochs.round() as usize, "epoch"));
        writeln!(out, "trained by `{}` on {rows}, for {epochs}", self.recipe.name())?;
        write!(out, "{}\n{}", self.operating_point(), self.scores())?;
        if let Some(card) = &self.trained.out_of_fold {
            writeln!(out, "\nits probabilities, on rows left out: {}", super::scores::log_loss_and_auc(card))?;
        }
        if self.trained.expert.policy().keeps_rules {
            writeln!(out, "\nNothing learnt was clearly better than the rules, so the model keeps their answers.")?;
            writeln!(out, "It adds probabilities, and answers the rows that they leave open.")?;
        }
        write!(out, "{}", self.reversals())?;
        if !self.contributions.is_empty() {
            write!(out, "\nwhat each rule adds to the rules as written, by the labels\n{}", self.contributions())?;
        }
        Ok(())
    }
}

impl Figures for TrainingSummary<'_> {
    fn json(&self) -> Value {
        let commonest = self.trained.expert.schema().classes()[usize::from(self.commonest)];
        let figures = json!({
            "recipe": self.recipe.name(),
            "rows": self.model.rows(),
            "epochs": self.trained.epochs,
            "theory_accuracy": self.rules.accuracy(),
            "training_accuracy": self.model.accuracy(),
            "baseline": merged(json!({"class": commonest}), self.scores_json(&self.baseline)),
            "theory": self.scores_json(&self.rules),
            "training": self.scores_json(&self.model),
            "out_of_fold": self.trained.out_of_fold.as_ref().map(|card| {
                merged(self.scores_json(&card.confusion), json!({"log_loss": card.log_loss(), "auc": card.auc()}))
            }),
            "under_equal_weights": self.trained.under_equal_weights.as_ref().map(|it| self.scores_json(it)),
            "keeps_the_rules": self.trained.expert.policy().keeps_rules,
            "reversed": self.reversals().json(),
            "rules": self.contributions().json(),
        });
        merged(figures, self.operating_point().json())
    }
}
