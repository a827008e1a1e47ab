//! How an expert does at every threshold: ROC, precision and recall, calibration, and net benefit.

use maud::{Markup, html};
use ndarray::Array2;

use super::chart::{Axis, Series, Style, figure};
use super::markup::{SERIES, code};
use super::subject::Subject;
use crate::evaluate::{ClassScore, Confusion, CurvePoint, Estimate, Ranking, Scorecard, net_benefit};
use crate::present::{class_label, percent};
use crate::table::Examples;
use crate::theory::schema::Code;

const MODEL: &str = SERIES[0];
const RULES: &str = SERIES[5];
const NEUTRAL: &str = SERIES[6];

const MAX_POINTS: usize = 300;
const THRESHOLDS: usize = 100;

/// Some way of answering, which is one point on a curve.
struct Point<'a> {
    name: &'a str,
    colour: &'static str,
    style: Style,
    sensitivity: f64,
    specificity: f64,
    precision: Option<f64>,
}

impl<'a> Point<'a> {
    fn new(name: &'a str, colour: &'static str, style: Style, score: ClassScore) -> Option<Point<'a>> {
        let (sensitivity, specificity) = (score.sensitivity()?.value, score.specificity()?.value);
        Some(Point { name, colour, style, sensitivity, specificity, precision: score.precision() })
    }
}

/// For the class that matters most, against all the others. Nothing unless both occur.
pub fn section(subject: &Subject) -> Option<Markup> {
    let (class, expert, examples) = (subject.class?, subject.expert, subject.examples);
    let binary = |codes: &[Code]| Vec::from_iter(codes.iter().map(|&code| Code::from(code == class)));
    let one_against_rest = Examples { labels: binary(&examples.labels), ..examples.clone() };
    let score = |answers: &[Code]| Confusion::of(&one_against_rest, &binary(answers)).by_class(2)[1];
    let prevalence = score(&subject.answers).prevalence()?.value;
    let (judged, ranking) =
        match expert.is_theory() {
            true => (Point::new("the theory", RULES, Style::Diamond, score(&subject.answers))?, None),
            false => {
                let all = expert.probabilities(&examples.table);
                let of_class = all.column(class.into());
                let pair = Array2::from_shape_fn((of_class.len(), 2), |(row, is)| {
                    if is == 1 { of_class[row] } else { 1.0 - of_class[row] }
                });
                let ranking = Scorecard::weighted(&one_against_rest, &pair, &binary(&subject.answers)).ranking(1);
                (Point::new("the model's answers", MODEL, Style::Circle, score(&subject.answers))?, ranking)
            }
        };
    let rival = subject.predecessor.as_ref();
    let rival = rival.and_then(|rival| Point::new(&rival.name, RULES, Style::Diamond, score(&rival.answers)));
    let points: Vec<Point> = rival.into_iter().chain([judged]).collect();
    let threshold = expert.threshold();
    let threshold = threshold.filter(|it| it.0 == class && ranking.is_some() && !expert.policy().keeps_rules);
    Some(html! {
        p { "For " (code(&class_label(expert.schema(), class))) ", which " (percent(prevalence)) " of these rows have." }
        div.columns {
            @if let Some(ranking) = &ranking {
                @let curve = ranking.curve(MAX_POINTS);
                (roc(ranking, &curve, &points))
                (precision_recall(ranking, &curve, &points))
                (calibration(ranking))
            }
            (benefit(ranking.as_ref(), &points[..points.len() - usize::from(ranking.is_some())], prevalence, threshold))
        }
    })
}

fn roc(ranking: &Ranking, curve: &[CurvePoint], points: &[Point]) -> Markup {
    let line = [(0.0, 0.0)].into_iter().chain(curve.iter().map(|it| (1.0 - it.specificity, it.sensitivity)));
    let mut series = vec![
        Series::new("chance", NEUTRAL, Style::Dashed, [(0.0, 0.0), (1.0, 1.0)]),
        Series::new("the model", MODEL, Style::Line, line.chain([(1.0, 1.0)])),
    ];
    series.extend(
        points.iter().map(|it| Series::new(it.name, it.colour, it.style, [(1.0 - it.specificity, it.sensitivity)])),
    );
    let axes = ["false alarms (1 − specificity)", "recall (sensitivity)"].map(|title| Axis::reaching(1.0, title, "%"));
    let note = html! {
        @if let Some(Estimate { value, low, high }) = ranking.auc() { (format!("AUC {value:.3} ({low:.3} to {high:.3}). ")) }
        "A point below the curve is beaten by the model at some threshold."
    };
    figure("ROC curve", axes, &series, note)
}

fn precision_recall(ranking: &Ranking, curve: &[CurvePoint], points: &[Point]) -> Markup {
    let prevalence = ranking.prevalence();
    let mut series = vec![
        Series::new("chance", NEUTRAL, Style::Dashed, [(0.0, prevalence), (1.0, prevalence)]),
        Series::new("the model", MODEL, Style::Line, curve.iter().map(|it| (it.sensitivity, it.precision))),
    ];
    series.extend(
        points.iter().map(|it| Series::new(it.name, it.colour, it.style, Some(it.sensitivity).zip(it.precision))),
    );
    let highest = series.iter().flat_map(|it| &it.points).map(|point| point.1).fold(0.0, f64::max);
    let axes = [Axis::reaching(1.0, "recall (sensitivity)", "%"), Axis::reaching(highest, "precision", "%")];
    let note = html! {
        @if let Some(average) = ranking.average_precision() {
            (format!("Average precision {average:.3}, where chance has {prevalence:.3}."))
        }
    };
    figure("Precision and recall", axes, &series, note)
}

fn calibration(ranking: &Ranking) -> Markup {
    let calibration = ranking.calibration();
    let bins = || calibration.bins.iter();
    let highest = bins().map(|bin| bin.predicted.max(bin.observed.high)).fold(0.0, f64::max);
    let axes = ["predicted probability", "observed rate"].map(|title| Axis::reaching(highest, title, "%"));
    let mut series = vec![Series::new("perfect", NEUTRAL, Style::Dashed, [(0.0, 0.0), (axes[0].end(), axes[1].end())])];
    series.extend(bins().map(|bin| {
        Series::new("", SERIES[4], Style::Line, [bin.observed.low, bin.observed.high].map(|end| (bin.predicted, end)))
    }));
    let centres = bins().map(|bin| (bin.predicted, bin.observed.value));
    series.push(Series::new("rows of like probability, with a 95% interval", MODEL, Style::Circle, centres));
    let note = html! {
        "It predicts " (percent(calibration.predicted)) " in all, and " (percent(calibration.observed)) " is observed."
        @if let Some(Estimate { value, low, high }) = calibration.slope {
            (format!(" The calibration slope is {value:.2} ({low:.2} to {high:.2}), where 1 is perfect."))
        }
    };
    figure("Calibration", axes, &series, note)
}

/// Vickers and Elkin's decision curve.
fn benefit(ranking: Option<&Ranking>, points: &[Point], prevalence: f64, threshold: Option<(Code, f64)>) -> Markup {
    let threshold = threshold.map(|it| it.1).filter(|&level| level < 0.99);
    let widest = (5.0 * prevalence).max(1.2 * threshold.unwrap_or(0.0));
    let across = Axis::reaching(widest, "the probability at which acting is worth it", "%");
    let levels = || (0..=THRESHOLDS).map(|step| (across.end() * step as f64 / THRESHOLDS as f64).clamp(1e-9, 0.99));
    let line = |sensitivity: f64, specificity: f64| {
        levels().map(move |level| (level, net_benefit(sensitivity, specificity, prevalence, level)))
    };
    let mut series = vec![
        Series::new("treat all", NEUTRAL, Style::Dashed, line(1.0, 0.0)),
        Series::new("treat none", "#1b2430", Style::Dotted, line(0.0, 1.0)),
    ];
    series.extend(
        points.iter().map(|it| Series::new(it.name, it.colour, Style::Line, line(it.sensitivity, it.specificity))),
    );
    if let Some(ranking) = ranking {
        let at = |level: f64| (level, ranking.net_benefit(level));
        series.push(Series::new("the model", MODEL, Style::Line, levels().map(at)));
        series.push(Series::new("its threshold", MODEL, Style::Circle, threshold.map(at)));
    }
    let note = html! {
        "Catches minus false alarms, where a false alarm counts as the odds of that probability. The highest line is \
        the best policy there. A line below zero is drawn at zero."
    };
    figure("Net benefit", [across, Axis::reaching(prevalence, "net catches in 100 rows", "")], &series, note)
}
