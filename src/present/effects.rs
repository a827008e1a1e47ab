//! What a model has learnt of each input and of each written threshold, in the columns' own units.

use std::fmt;

use serde_json::{Value, json};

use super::goal::class_label;
use super::{Figures, Grid, count};
use crate::explain::wording::{listed, shortened};
use crate::explain::{Effect, EffectPoint, Effects, LearntThreshold, Response};
use crate::model::Expert;
use crate::theory::print;

/// An input whose effects all lie within so many log-odds is said to have none.
pub(crate) const MIN_SPREAD: f64 = 0.01;

/// What to say where the typical rows are assumed.
pub(crate) const ASSUMED: &str =
    "this model keeps no summary of its training rows, so typical rows are assumed; train it again for better figures";

const MAX_INPUTS: usize = 40;
/// Of a sequence in which a motif moves, since the motif's matrix says more than any fixed position does.
const MAX_POSITIONS: usize = 5;
const MAX_POINTS: usize = 8;
const MAX_CLASSES: usize = 6;

pub(super) struct EffectTables<'a> {
    pub expert: &'a Expert,
    pub effects: &'a Effects,
}

/// An input's value, without its name.
pub(crate) fn value_text(value: &Value) -> String {
    match value {
        Value::Null => "missing".into(),
        Value::Number(number) => print::number(number.as_f64().unwrap_or_default()),
        Value::String(text) => shortened(text),
        Value::Bool(truth) => truth.to_string(),
        _ => "others".into(),
    }
}

/// A threshold as it was learnt, if it has such a value, and what the model does there.
pub(crate) fn response_in_words(threshold: &LearntThreshold) -> (Option<&str>, String) {
    let range = |[low, high]: &[Value; 2]| format!("between {} and {}", value_text(low), value_text(high));
    let size = threshold.size.unwrap_or_default();
    match &threshold.response {
        Response::AsWritten => (Some(&threshold.comparison), format!("a step of {size:.1}, where it is written")),
        Response::Moved { comparison, between, .. } => {
            (Some(comparison), format!("a step of {size:.1}, half of it {}", range(between)))
        }
        Response::Gradual { midpoint, between } => {
            let halfway = value_text(midpoint);
            (None, format!("a slope of {size:.1} in all, halfway at {halfway}, half of it {}", range(between)))
        }
        Response::Flat => (None, "no change".into()),
        Response::Reversed => (None, "a change against the rule".into()),
        Response::Unmeasured => (None, "(not measured: it decides no typical row)".into()),
        Response::Fixed => (Some(&threshold.comparison), "(fixed)".into()),
    }
}

impl EffectTables<'_> {
    fn class_name(&self, index: usize) -> &str {
        self.expert.schema().classes()[usize::from(self.effects.classes[index])]
    }

    /// A line of values, and under it one of log-odds for each class that the input moves most.
    fn write_effect(&self, out: &mut fmt::Formatter, effect: &Effect, name_width: usize) -> fmt::Result {
        let mut classes = Vec::from_iter(0..self.effects.classes.len());
        classes.sort_by(|&one, &other| effect.spread(other).total_cmp(&effect.spread(one)));
        let mut points = Vec::from_iter(effect.points.iter().filter(|point| point.is_landmark).map(Some));
        if points.len() > MAX_POINTS {
            let log_odds = |point: &Option<&EffectPoint>| point.map_or(0.0, |point| point.log_odds[classes[0]]);
            points.sort_by(|one, other| log_odds(one).total_cmp(&log_odds(other)));
            points.splice(MAX_POINTS / 2..points.len() - MAX_POINTS / 2, [None]);
        }
        classes.truncate(MAX_CLASSES);
        classes.sort_unstable();
        let mut grid = Grid::new(1);
        let values = points.iter().map(|point| point.map_or("...".into(), |point| value_text(&point.value)));
        grid.row([format!("{:name_width$}", shortened(&effect.name))].into_iter().chain(values));
        for &class in &classes {
            let name =
                if classes.len() > 1 { format!("  {}", shortened(self.class_name(class))) } else { String::new() };
            let text = |point: &EffectPoint| format!("{:+.2}", point.log_odds[class]).replace("-0.00", "+0.00");
            grid.row([name].into_iter().chain(points.iter().map(|point| point.map_or(String::new(), text))));
        }
        write!(out, "{grid}")
    }

    fn write_thresholds(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Effects { thresholds, omitted, .. } = self.effects;
        for of_theory in thresholds.chunk_by(|one, next| one.theory == next.theory) {
            let theory = shortened(&of_theory[0].theory);
            writeln!(out, "\nthe thresholds of {theory}, each on typical rows whose written answer it decides")?;
            let mut grid = Grid::new(4);
            grid.row(["line", "written", "learnt", "the log-odds make"]);
            for threshold in of_theory {
                let (learnt, words) = response_in_words(threshold);
                grid.row([
                    format!("{:>4}", threshold.line),
                    shortened(&threshold.comparison),
                    shortened(learnt.unwrap_or("-")),
                    words,
                ]);
            }
            write!(out, "{grid}")?;
        }
        if *omitted > 0 { writeln!(out, "... and {}", count(*omitted, "more comparison")) } else { Ok(()) }
    }
}

impl fmt::Display for EffectTables<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Effects { classes, inputs, unmeasured, is_assumed, .. } = self.effects;
        let class = if let [only] = classes[..] {
            format!("`{}`", class_label(self.expert.schema(), only))
        } else {
            "each class".into()
        };
        let has_effect = |effect: &&Effect| (0..classes.len()).any(|class| effect.spread(class) >= MIN_SPREAD);
        let (active, idle): (Vec<_>, Vec<_>) = inputs.iter().partition(has_effect);
        let searched = Vec::from_iter(self.expert.theory().moving_motifs().map(|(_, motif)| motif.input));
        let (mut shown, mut weaker, mut positions) = (Vec::new(), Vec::new(), 0);
        for effect in active {
            let is_searched = searched.contains(&effect.input);
            positions += usize::from(is_searched);
            let has_room = shown.len() < MAX_INPUTS && (!is_searched || positions <= MAX_POSITIONS);
            if has_room { shown.push(effect) } else { weaker.push(effect) }
        }
        writeln!(out, "what each input's values add to the log-odds of {class}, the most important first")?;
        if *is_assumed {
            writeln!(out, "({ASSUMED})")?;
        }
        let width = shown.iter().map(|effect| shortened(&effect.name).chars().count()).max().unwrap_or(0);
        shown.iter().try_for_each(|effect| self.write_effect(out, effect, width))?;
        for (title, effects) in
            [("weaker", weaker), ("no effect on typical rows", idle)].iter().filter(|list| !list.1.is_empty())
        {
            writeln!(out, "{title}: {}", listed(effects.iter().map(|effect| shortened(&effect.name))))?;
        }
        if !unmeasured.is_empty() {
            writeln!(out, "not measured: {}", listed(unmeasured.iter().map(|name| shortened(name))))?;
        }
        let protected = Vec::from_iter(self.expert.schema().inputs.iter().filter(|field| field.protected));
        if !protected.is_empty() {
            let names = listed(protected.iter().map(|field| shortened(&print::name(&field.name))));
            writeln!(out, "protected, so that only the written rules may use it: {names}")?;
        }
        self.write_thresholds(out)
    }
}

impl Figures for EffectTables<'_> {
    fn json(&self) -> Value {
        let point = |point: &EffectPoint| {
            let by_class = point.log_odds.iter().enumerate().map(|(index, &amount)| (self.class_name(index), amount));
            json!({"value": point.value, "log_odds": Value::from_iter(by_class)})
        };
        let effect = |it: &Effect| json!({"input": it.name, "importance": it.importance, "points": Value::from_iter(it.points.iter().map(point))});
        let threshold = |it: &LearntThreshold| {
            let (response, learnt, between) = match &it.response {
                Response::AsWritten => ("as_written", Some(&it.written), None),
                Response::Moved { value, between, .. } => ("moved", Some(value), Some(between)),
                Response::Gradual { between, .. } => ("gradual", None, Some(between)),
                Response::Flat => ("flat", None, None),
                Response::Reversed => ("reversed", None, None),
                Response::Unmeasured => ("unmeasured", None, None),
                Response::Fixed => ("fixed", Some(&it.written), None),
            };
            json!({
                "theory": it.theory,
                "line": it.line,
                "comparison": it.comparison,
                "written": it.written,
                "learnt": learnt,
                "response": response,
                "between": between,
                "size": it.size,
            })
        };
        json!({
            "effects": Value::from_iter(self.effects.inputs.iter().map(effect)),
            "thresholds": Value::from_iter(self.effects.thresholds.iter().map(threshold)),
        })
    }
}
