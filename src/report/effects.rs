//! What a model has learnt: a small chart of each input's effect, and each written threshold beside its learnt value.

use maud::{Markup, html};
use serde_json::Value;

use super::markup::{SERIES, clip, code, legend, table};
use crate::explain::{Effect, EffectPoint, Effects, LearntThreshold};
use crate::model::Expert;
use crate::present::{ASSUMED, MIN_SPREAD, class_label, count, response_in_words, value_text};
use crate::theory::syntax::quoting::{date, read_date};

const WIDTH: f64 = 300.0;
const HEIGHT: f64 = 170.0;
const MARGIN: f64 = 10.0;

/// The room for the labels of a curve's axes, and for those of bars.
const LEFT: f64 = 40.0;
const BELOW: f64 = 24.0;
const BAR_LABELS: f64 = 110.0;

/// The charts that are in view, and the most that are drawn at all.
const MAX_SHOWN: usize = 12;
const MAX_CHARTS: usize = 48;
const MAX_BARS: usize = 10;

/// There is a colour for so many classes.
const MAX_CLASSES: usize = 6;

pub fn section(expert: &Expert) -> Option<Markup> {
    let Effects { classes, inputs, unmeasured, thresholds, omitted, is_assumed } = &Effects::of(expert)?;
    let colours = classes.len().min(MAX_CLASSES);
    let has_effect = |effect: &&Effect| (0..classes.len()).any(|class| effect.spread(class) >= MIN_SPREAD);
    let (mut drawn, idle): (Vec<_>, Vec<_>) = inputs.iter().partition(has_effect);
    let weaker = drawn.split_off(drawn.len().min(MAX_CHARTS));
    let sizes = drawn.iter().flat_map(|effect| &effect.points).flat_map(|point| &point.log_odds[..colours]);
    let scale = Scale { colours, reach: (2.0 * sizes.fold(0.5, |most: f64, it| most.max(it.abs()))).ceil() / 2.0 };
    let charts = |effects: &[&Effect]| html! { div.effects { @for effect in effects { (scale.figure(effect)) } } };
    let (first, others) = drawn.split_at(drawn.len().min(MAX_SHOWN));
    let name = |class| code(&class_label(expert.schema(), class));
    let protected = expert.schema().inputs.iter().filter(|field| field.protected);
    Some(html! {
        p {
            "What each input's values add to the log-odds of "
            @if let [only] = classes[..] { (name(only)) } @else { "each class" }
            ", on rows like those that the model was fitted to. The most important input comes first, and all have one \
             scale. A dashed line marks a written threshold. These describe the model, and say nothing of causes."
        }
        @if *is_assumed { p.note.sentence { (ASSUMED) "." } }
        @if colours > 1 { (legend(SERIES.into_iter().zip(classes[..colours].iter().map(|&class| name(class))))) }
        (charts(first))
        @if !others.is_empty() { details { summary { (others.len()) " more" } (charts(others)) } }
        (names("Weaker", weaker.iter().map(|effect| &effect.name)))
        (names("No effect on typical rows", idle.iter().map(|effect| &effect.name)))
        (names("Not measured", unmeasured.iter()))
        (names("Protected, so that only the written rules may use it", protected.map(|field| &field.name)))
        @for of_theory in thresholds.chunk_by(|one, next| one.theory == next.theory) {
            h3 { "The thresholds of " (code(&of_theory[0].theory)) }
            (table(&["Line", "Written", "Learnt", "The log-odds make"], &Vec::from_iter(of_theory.iter().map(row)), 15))
        }
        @if !thresholds.is_empty() {
            p.note {
                "A learnt value is where the probability has made half of its step, on typical rows whose written answer \
                 the comparison decides. A slope has no such value."
                @if *omitted > 0 { " " (count(*omitted, "more comparison")) " went unmeasured." }
            }
        }
    })
}

fn names<'a>(title: &str, names: impl Iterator<Item = &'a String>) -> Markup {
    let names = Vec::from_iter(names);
    html! { @if !names.is_empty() {
        p.note {
            (title) ":" @for name in names.iter().take(MAX_CHARTS) { " " (code(name)) }
            @if names.len() > MAX_CHARTS { " and " (names.len() - MAX_CHARTS) " more" }
        }
    } }
}

fn row(threshold: &LearntThreshold) -> Markup {
    let (learnt, words) = response_in_words(threshold);
    html! {
        td { (threshold.line) }
        td { (code(&threshold.comparison)) }
        td { @match learnt { Some(learnt) => (code(learnt)), None => "–" } }
        td { (words) }
    }
}

/// What every chart shares: how many classes it draws, and the log-odds at either end of its axis.
struct Scale {
    colours: usize,
    reach: f64,
}

fn tenths(coordinate: f64) -> f64 {
    (10.0 * coordinate).round() / 10.0
}

impl Scale {
    fn figure(&self, effect: &Effect) -> Markup {
        let number = |value: &Value| value.as_f64().or_else(|| read_date(value.as_str().filter(|_| effect.is_date)?));
        let numbers = Vec::from_iter(effect.points.iter().filter_map(|point| Some((number(&point.value)?, point))));
        let (height, drawing) =
            if numbers.len() > 2 { (HEIGHT, self.curve(effect, &numbers)) } else { self.bars(effect) };
        let missing = effect.points.last().filter(|point| numbers.len() > 2 && point.value.is_null());
        html! {
            figure {
                h3 { (code(&effect.name)) }
                svg.chart role="img" aria-label={ "The effect of " (clip(&effect.name, 80)) } viewBox={ "0 0 " (WIDTH) " " (height) } { (drawing) }
                @if let Some(point) = missing {
                    figcaption.note { "Where it is missing:" @for amount in &point.log_odds[..self.colours] { (format!(" {amount:+.2}")) } }
                }
            }
        }
    }

    fn curve(&self, effect: &Effect, numbers: &[(f64, &EffectPoint)]) -> Markup {
        let (least, most) = (numbers[0].0, numbers[numbers.len() - 1].0);
        // Halves keep the difference of any two finite numbers finite.
        let x = |number: f64| {
            tenths(LEFT + (number / 2.0 - least / 2.0) / (most / 2.0 - least / 2.0) * (WIDTH - LEFT - MARGIN))
        };
        let y = |log_odds: f64| tenths(MARGIN + (1.0 - log_odds / self.reach) / 2.0 * (HEIGHT - BELOW - MARGIN));
        let is_clear = |number: &&f64| (LEFT + 65.0..WIDTH - MARGIN - 65.0).contains(&x(**number));
        let inner = effect.thresholds.iter().chain(numbers[numbers.len() / 2..].iter().map(|it| &it.0)).find(is_clear);
        let ticks = [(least, "start"), (most, "end")].into_iter().chain(inner.map(|&number| (number, "middle")));
        html! {
            @for level in [-self.reach, 0.0, self.reach] {
                line.zero[level == 0.0] x1=(LEFT) x2=(WIDTH - MARGIN) y1=(y(level)) y2=(y(level)) {}
                text x=(LEFT - 6.0) y=(y(level) + 4.0) text-anchor="end" { (level) }
            }
            @for &written in effect.thresholds.iter().filter(|written| (least..=most).contains(written)) {
                line.written x1=(x(written)) x2=(x(written)) y1=(MARGIN) y2=(HEIGHT - BELOW) {}
            }
            @for (number, anchor) in ticks {
                text x=(x(number)) y=(HEIGHT - BELOW + 16.0) text-anchor=(anchor) {
                    @if effect.is_date { (date(number)) } @else { (value_text(&number.into())) }
                }
            }
            @for (class, colour) in SERIES[..self.colours].iter().enumerate() {
                @let vertices = numbers.iter().map(|(number, point)| format!("{},{} ", x(*number), y(point.log_odds[class])));
                polyline stroke=(colour) points=(vertices.collect::<String>()) {}
            }
        }
    }

    /// Of many values, those with the largest effects. Also gives the drawing's height.
    fn bars(&self, effect: &Effect) -> (f64, Markup) {
        let size = |point: &EffectPoint| point.log_odds.iter().fold(0.0, |most: f64, it| most.max(it.abs()));
        let mut points = Vec::from_iter(effect.points.iter().enumerate());
        points.sort_by(|one, other| size(other.1).total_cmp(&size(one.1)));
        let more = points.split_off(points.len().min(MAX_BARS)).len();
        points.sort_by_key(|it| it.0);
        let thickness = if self.colours == 1 { 12.0 } else { 5.0 };
        let (pitch, right) =
            (thickness * self.colours as f64 + 6.0, if self.colours == 1 { WIDTH - 42.0 } else { WIDTH });
        let x = |log_odds: f64| tenths(BAR_LABELS + (1.0 + log_odds / self.reach) / 2.0 * (right - BAR_LABELS));
        let bottom = pitch * points.len() as f64;
        let drawing = html! {
            @for (index, (_, point)) in points.iter().enumerate() {
                @let (top, middle) = (pitch * index as f64 + 3.0, pitch * (index as f64 + 0.5) + 4.0);
                text x=(BAR_LABELS - 6.0) y=(middle) text-anchor="end" { (clip(&value_text(&point.value), 16)) }
                @for (class, (&amount, colour)) in point.log_odds[..self.colours].iter().zip(SERIES).enumerate() {
                    rect x=(x(amount.min(0.0))) y=(top + thickness * class as f64) width=(tenths((x(amount) - x(0.0)).abs()))
                        height=(thickness) fill=(colour) {}
                }
                @if self.colours == 1 { text x=(WIDTH) y=(middle) text-anchor="end" { (format!("{:+.2}", point.log_odds[0])) } }
            }
            line.zero x1=(x(0.0)) x2=(x(0.0)) y1="0" y2=(bottom) {}
            @if more > 0 { text x=(x(0.0)) y=(bottom + 14.0) text-anchor="middle" { "and " (more) " with smaller effects" } }
        };
        (bottom + if more > 0 { 20.0 } else { 2.0 }, drawing)
    }
}
