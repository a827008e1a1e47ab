//! The recall and precision of the classes that matter, as `refine` and `diagnose` give them.

use serde_json::{Value, json};

use super::performance::set_estimate;
use super::{Grid, percent};
use crate::evaluate::{ClassScore, Confusion};
use crate::refine::ChangeEvidence;
use crate::theory::schema::{Code, Schema};

/// The text shows at most so many classes.
const MAX_CLASSES: usize = 6;

/// The classes that are rare, or that a goal favours.
#[derive(Clone, Copy)]
pub(super) struct WatchedClasses<'a> {
    pub schema: &'a Schema,
    pub classes: &'a [Code],
}

impl WatchedClasses<'_> {
    fn scores(self, score: &Confusion) -> Vec<(String, ClassScore)> {
        let (names, scores) = (self.schema.classes(), score.by_class(self.schema.class_count()));
        self.classes.iter().map(|&class| usize::from(class)).map(|it| (names[it].to_owned(), scores[it])).collect()
    }

    /// The commonest class, and its share of the rows.
    fn commonest(self, score: &Confusion) -> (String, f64) {
        let (class, share) = score.commonest(self.schema.class_count());
        (self.schema.classes()[usize::from(class)].to_owned(), share)
    }

    /// A line for each class under each named score, and what the commonest answer scores. Nothing, if there are none.
    pub fn text(self, scores: &[(&str, &Confusion)]) -> String {
        let Some((_, first)) = scores.first().filter(|_| !self.classes.is_empty()) else { return String::new() };
        let mut grid = Grid::new(2);
        grid.row(["class", "", "recall", "precision", "caught", "false alarms", "right"]);
        for class in 0..self.classes.len().min(MAX_CLASSES) {
            for &(title, score) in scores {
                let (name, of_class) = self.scores(score).swap_remove(class);
                let [recall, precision] =
                    [of_class.recall(), of_class.precision()].map(|it| it.map_or("-".into(), percent));
                let (caught, alarms) =
                    (format!("{} of {}", of_class.correct, of_class.rows), of_class.answered - of_class.correct);
                grid.row([
                    name,
                    title.into(),
                    recall,
                    precision,
                    caught,
                    alarms.to_string(),
                    percent(score.accuracy()),
                ]);
            }
        }
        let (commonest, share) = self.commonest(first);
        format!("\n{grid}always answering `{commonest}` is right on {}\n", percent(share))
    }

    /// An object with each class's figures.
    pub fn json(self, score: &Confusion) -> Value {
        let figures = |(name, of_class): (String, ClassScore)| {
            let figures = json!({
                "rows": of_class.rows,
                "caught": of_class.correct,
                "false_alarms": of_class.answered - of_class.correct,
                "recall": of_class.recall(),
                "precision": of_class.precision(),
            });
            (name, figures)
        };
        Value::Object(self.scores(score).into_iter().map(figures).collect())
    }

    /// The accuracy of always giving the commonest answer.
    pub fn baseline(self, score: &Confusion) -> f64 {
        self.commonest(score).1
    }
}

/// Sets the keys that a change and a finding share.
pub(super) fn set_evidence(fields: &mut Value, evidence: ChangeEvidence) {
    fields["fixes"] = evidence.fixes.into();
    fields["breaks"] = evidence.breaks.into();
    fields["misanswers"] = evidence.misanswers.into();
    fields["caught"] = json!(evidence.catches.map(|it| it.caught));
    fields["false_alarms"] = json!(evidence.catches.map(|it| it.false_alarms));
    set_estimate(fields, "share_right", evidence.share_right());
    set_estimate(fields, "share_of_class", evidence.catches.and_then(|it| it.share_of_class()));
    fields["found_in_folds"] = json!(evidence.folds.map(|it| it.found));
}
