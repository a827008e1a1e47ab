//! A change's evidence in words, in the terms of the goal.

use crate::evaluate::Estimate;
use crate::refine::cost::{Catches, ChangeEvidence, FoldSupport, Hypothesis};
use crate::theory::print;
use crate::theory::schema::{Code, Kind};

/// The most classes that are named.
const MAX_NAMED: usize = 3;

/// Words the evidence for changes to one theory on one table.
pub(crate) struct Effects {
    rows: usize,
    /// The classes that are rare or that the goal favours, as in "`bad`".
    watched: String,
    /// Whether two classes or more are not watched, so that a row can be fixed with no change in the catches.
    has_other_errors: bool,
}

impl Effects {
    pub fn new(Hypothesis { draft, objective, .. }: &Hypothesis) -> Effects {
        let output = &draft.original.theory.schema().output;
        let name = |&class: &Code| match output.kind {
            Kind::Bool => format!("`{}{}`", if class == 0 { "not " } else { "" }, print::name(&output.name)),
            _ => format!("`{}`", print::listed(&output.kind, class)),
        };
        let watched = match objective.watched.len() {
            0..=MAX_NAMED => Vec::from_iter(objective.watched.iter().map(name)).join(" or "),
            _ => "less common".to_owned(),
        };
        let has_other_errors = objective.labelled.len() > objective.watched.len() + 1;
        Effects { rows: draft.original.rows(), watched, has_other_errors }
    }

    /// As in "fixes 96 of 1000 rows and breaks 0".
    pub fn done(&self, evidence @ ChangeEvidence { fixes, breaks, spares, .. }: ChangeEvidence) -> String {
        let spared = if spares > 0 { format!(", saves {spares} from the other changes,") } else { String::new() };
        self.effect(evidence, format!("fixes {fixes} of {} rows{spared} and breaks {breaks}", self.rows), "catches")
    }

    /// As in "would fix 96 and break 0".
    pub fn possible(&self, evidence @ ChangeEvidence { fixes, breaks, .. }: ChangeEvidence) -> String {
        self.effect(evidence, format!("would fix {fixes} and break {breaks}"), "would catch")
    }

    fn effect(&self, evidence: ChangeEvidence, rows: String, verb: &str) -> String {
        let rows = (evidence.catches.is_none() || self.has_other_errors).then_some(rows);
        let catches = evidence.catches.filter(|it| rows.is_none() || it.caught != 0 || it.false_alarms != 0);
        let catches = catches.map(|catches| format!("{verb} {}", self.catches(catches)));
        Vec::from_iter(rows.into_iter().chain(catches)).join(", and ") + &misanswers(evidence)
    }

    fn catches(&self, Catches { caught, false_alarms, class_rows }: Catches) -> String {
        let more = |rows: isize| match rows {
            0 => "no more".to_owned(),
            _ => format!("{} {}", rows.abs(), if rows > 0 { "more" } else { "fewer" }),
        };
        let (catches, ending) =
            (if caught == 0 { "as many".to_owned() } else { more(caught) }, false_alarms.abs() != 1);
        let link = if caught.signum() * false_alarms.signum() > 0 { "for" } else { "with" };
        let alarms = format!("{} false alarm{}", more(false_alarms), if ending { "s" } else { "" });
        format!("{catches} of the {class_rows} {} rows, {link} {alarms}", self.watched)
    }

    /// How sure it is: a share with its 95% interval, and the folds that agree. There is none without folds.
    pub fn certainty(&self, evidence: ChangeEvidence) -> Option<String> {
        let FoldSupport { found, of } = evidence.folds?;
        let percent = |Estimate { value, low, high }| {
            format!("{:.0}% (95%: {:.0}% to {:.0}%)", 100.0 * value, (100.0 * low).floor(), (100.0 * high).ceil())
        };
        let of_class = evidence.catches.filter(|_| !self.has_other_errors).and_then(|catches| catches.share_of_class());
        let share = match (of_class, evidence.share_right()) {
            (Some(share), _) => format!("{} of the rows that it moves are {}; ", percent(share), self.watched),
            (_, Some(share)) => format!("{} of the rows that it moves become right; ", percent(share)),
            (None, None) => String::new(),
        };
        Some(format!("{share}{found} of {of} folds found it too"))
    }
}

fn misanswers(evidence: ChangeEvidence) -> String {
    match evidence.misanswers {
        0 => String::new(),
        1 => "; 1 unanswered row becomes wrong".to_owned(),
        rows => format!("; {rows} unanswered rows become wrong"),
    }
}
