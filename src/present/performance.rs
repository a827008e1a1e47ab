//! The figures that every validation gives, as text and JSON: of answers, of probabilities, and under a goal.

use serde_json::{Value, json};

use super::{Grid, percent};
use crate::evaluate::{
    BoundCheck, Calibration, ClassScore, Confusion, Estimate, Scorecard, positive_class, rare_classes,
};
use crate::model::Expert;
use crate::theory::Goal;
use crate::theory::schema::Code;

/// With more classes than this, the confusion matrix is left out.
const MAX_CLASSES_SHOWN: usize = 30;

/// A summary names at most so many rare classes.
const MAX_RARE_CLASSES: usize = 3;

/// One of a class's shares.
pub(super) type Share = fn(ClassScore) -> Option<Estimate>;

/// Each with its key in JSON, and its name in text.
const SHARES: [(&str, &str, Share); 4] = [
    ("sensitivity", "sensitivity (recall)", ClassScore::sensitivity),
    ("specificity", "specificity", ClassScore::specificity),
    ("precision", "precision (PPV)", ClassScore::ppv),
    ("npv", "NPV", ClassScore::npv),
];

/// A share and its interval, as in `86.0% (81.2 to 89.8)`.
pub fn with_interval(Estimate { value, low, high }: Estimate) -> String {
    format!("{} ({:.1} to {:.1})", percent(value), 100.0 * low, 100.0 * high)
}

pub(super) fn share_text(share: Option<Estimate>) -> String {
    share.map_or("-".into(), with_interval)
}

/// As in `0.812 (0.790 to 0.834)`.
pub(super) fn number_text(number: Option<Estimate>, digits: usize) -> String {
    number.map_or("-".into(), |Estimate { value, low, high }| {
        format!("{value:.digits$} ({low:.digits$} to {high:.digits$})")
    })
}

/// Sets `key` to the figure, and `key_interval` to its interval.
pub(super) fn set_estimate(figures: &mut Value, key: &str, estimate: Option<Estimate>) {
    figures[key] = json!(estimate.map(|it| it.value));
    figures[format!("{key}_interval")] = json!(estimate.map(|it| [it.low, it.high]));
}

/// What answers are judged by: an expert's classes, which of them matter most, and a goal.
pub(super) struct Criteria<'a> {
    pub classes: Vec<&'a str>,
    pub positive: Option<Code>,
    /// The rare classes other than the positive one.
    pub rare: Vec<Code>,
    pub goal: &'a Goal,
}

impl<'a> Criteria<'a> {
    /// `all` is the whole table's, so that every part of it is judged alike.
    pub fn new(expert: &'a Expert, goal: &'a Goal, all: &Confusion) -> Criteria<'a> {
        let (classes, positive) = (expert.schema().classes(), positive_class(expert, all));
        let weights = all.class_weights(classes.len());
        let mut rare = rare_classes(&weights);
        rare.retain(|&class| Some(class) != positive);
        rare.sort_by(|&left, &right| weights[usize::from(left)].total_cmp(&weights[usize::from(right)]));
        rare.truncate(MAX_RARE_CLASSES);
        Criteria { classes, positive, rare, goal }
    }

    pub fn name(&self, class: Code) -> &'a str {
        self.classes[usize::from(class)]
    }

    pub fn score(&self, confusion: &Confusion, class: Code) -> ClassScore {
        confusion.by_class(self.classes.len())[usize::from(class)]
    }

    /// What no skill at all would score, and how rows are weighted.
    pub fn baseline(&self, confusion: &Confusion) -> String {
        let (class, accuracy) = confusion.commonest(self.classes.len());
        let mut text = format!("always answering `{}` scores {}\n", self.name(class), percent(accuracy));
        if confusion.is_weighted() {
            let rows = confusion.effective_rows();
            text += &format!("shares are weighted, and counts are not; the effective sample size is {rows:.0}\n");
        }
        text
    }

    /// Adds lines on the classes that matter and on the goal, with a column for each confusion matrix.
    pub fn add_rows(&self, grid: &mut Grid, columns: &[&Confusion]) {
        let mut row = |name: String, cell: &dyn Fn(&Confusion) -> String| {
            grid.row([name].into_iter().chain(columns.iter().map(|confusion| cell(confusion))));
        };
        let positive = self.positive.into_iter().flat_map(|class| SHARES.map(|share| (class, share)));
        let rare = self.rare.iter().flat_map(|&class| [(class, SHARES[0]), (class, SHARES[2])]);
        for (class, (key, name, share)) in positive.chain(rare) {
            let name = match key {
                "sensitivity" | "precision" => format!("{name} of `{}`", self.name(class)),
                _ => name.into(),
            };
            row(name, &|confusion| share_text(share(self.score(confusion, class))));
        }
        if !self.goal.costs.is_empty() {
            row("goal: cost for each row".into(), &|confusion| format!("{:.4}", confusion.cost(self.goal)));
        }
        let bounds = |confusion: &Confusion| confusion.bounds(self.goal, self.classes.len());
        for (index, BoundCheck { kind, class, wanted, .. }) in bounds(columns[0]).into_iter().enumerate() {
            let sign = if kind == "recall" { ">=" } else { "<=" };
            row(format!("goal: {kind} of `{}` {sign} {}", self.name(class), percent(wanted)), &|confusion| {
                let BoundCheck { found, met, .. } = bounds(confusion)[index];
                let verdict = met.map_or("no such rows", |met| if met { "met" } else { "not met" });
                found.map_or(verdict.into(), |found| format!("{verdict}: {}", with_interval(found)))
            });
        }
    }

    /// For each label, the rows that got each of these answers.
    pub fn matrix(&self, confusion: &Confusion, answers: &[Code]) -> Option<Vec<Vec<usize>>> {
        let row = |label| answers.iter().map(|&answer| confusion.count(label, answer)).collect();
        (self.classes.len() <= MAX_CLASSES_SHOWN).then(|| (0..self.classes.len() as Code).map(row).collect())
    }

    /// The figures of the answers, with those of the rows that have one under `answered`.
    pub fn answers_json(&self, confusion: &Confusion) -> Value {
        let (mut figures, classes) = (self.shares_json(confusion), self.classes.len());
        let (commonest, accuracy) = confusion.commonest(classes);
        figures["unknown"] = confusion.unknown().into();
        figures["coverage"] = confusion.coverage().into();
        figures["effective_rows"] = confusion.effective_rows().into();
        figures["baseline"] = json!({"class": self.name(commonest), "accuracy": accuracy});
        figures["confusion"] = json!(self.matrix(confusion, &Vec::from_iter(0..classes as Code)));
        figures["answered"] = self.shares_json(&confusion.answered());
        figures
    }

    fn shares_json(&self, confusion: &Confusion) -> Value {
        let scores = confusion.by_class(self.classes.len());
        let mut figures = json!({"rows": confusion.rows(), "correct": confusion.correct()});
        set_estimate(&mut figures, "accuracy", confusion.accuracy_estimate());
        figures["positive_class"] = json!(self.positive.map(|class| self.name(class)));
        for (key, _, share) in SHARES {
            set_estimate(&mut figures, key, self.positive.and_then(|class| share(scores[usize::from(class)])));
        }
        figures["cost"] = confusion.cost(self.goal).into();
        let bound = |BoundCheck { kind, class, wanted, found, met }| {
            let mut figures = json!({"kind": kind, "class": self.name(class), "bound": wanted, "met": met});
            set_estimate(&mut figures, "value", found);
            figures
        };
        figures["goals"] = confusion.bounds(self.goal, self.classes.len()).into_iter().map(bound).collect();
        let class = |(class, score): (&&str, ClassScore)| {
            let mut figures = json!({"class": class, "rows": score.rows, "f1": score.f1()});
            set_estimate(&mut figures, "recall", score.sensitivity());
            set_estimate(&mut figures, "rate", score.rate());
            SHARES[1..].iter().for_each(|(key, _, share)| set_estimate(&mut figures, key, share(score)));
            figures
        };
        figures["classes"] = self.classes.iter().zip(scores).map(class).collect();
        figures
    }

    /// The figures of the answers and of the probabilities.
    pub fn json(&self, card: &Scorecard) -> Value {
        let (mut figures, ranking) =
            (self.answers_json(&card.confusion), self.positive.and_then(|it| card.ranking(it)));
        figures["log_loss"] = json!(card.log_loss());
        figures["brier"] = json!(card.brier());
        set_estimate(&mut figures, "auc", ranking.as_ref().and_then(|ranking| ranking.auc()));
        figures["average_precision"] = json!(ranking.as_ref().and_then(|ranking| ranking.average_precision()));
        figures["calibration"] = json!(ranking.map(|ranking| calibration_json(&ranking.calibration())));
        figures
    }

    /// A paragraph on the probabilities, if there are any.
    pub fn probabilities(&self, card: &Scorecard) -> String {
        let Some((log_loss, brier)) = card.log_loss().zip(card.brier()) else { return String::new() };
        let losses = format!("Brier score {brier:.4}, log loss {log_loss:.3}");
        let Some((class, ranking)) = self.positive.and_then(|class| Some((class, card.ranking(class)?))) else {
            return format!("\n{losses}\n");
        };
        let Calibration { bins, predicted, observed, intercept, slope } = ranking.calibration();
        let mut grid = Grid::new(1);
        let predicted_name = format!("predicted `{}`", self.name(class));
        let cell = |share: f64| format!("{:.1}", 100.0 * share);
        grid.row([predicted_name + ", %"].into_iter().chain(bins.iter().map(|bin| cell(bin.predicted))));
        grid.row(["observed, %".to_string()].into_iter().chain(bins.iter().map(|bin| cell(bin.observed.value))));
        format!(
            "\nAUC {}, {losses}\ncalibration: {} predicted, {} observed; intercept {}, slope {}\n{grid}",
            number_text(ranking.auc(), 3),
            percent(predicted),
            percent(observed),
            number_text(intercept, 2),
            number_text(slope, 2),
        )
    }
}

fn calibration_json(calibration: &Calibration) -> Value {
    let mut figures = json!({"predicted": calibration.predicted, "observed": calibration.observed});
    set_estimate(&mut figures, "intercept", calibration.intercept);
    set_estimate(&mut figures, "slope", calibration.slope);
    let bins = calibration.bins.iter().map(|bin| {
        let mut figures = json!({"rows": bin.rows, "predicted": bin.predicted});
        set_estimate(&mut figures, "observed", Some(bin.observed));
        figures
    });
    figures["bins"] = bins.collect();
    figures
}
