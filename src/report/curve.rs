//! The training curve of each network, from the history in its model file.

use maud::{Markup, html};

use super::Part;
use super::markup::{SERIES, legend};
use crate::model::Training;
use crate::present::count;

const WIDTH: f64 = 880.0;
const HEIGHT: f64 = 250.0;

/// The room for the axes' labels.
const LEFT: f64 = 64.0;
const BELOW: f64 = 42.0;
const MARGIN: f64 = 14.0;

struct Curve<'a> {
    name: &'a str,
    training: &'a Training,
    losses: &'a [f32],
}

/// An axis from zero to a round number, with a tick at each multiple of 1, 2 or 5 times a power of ten.
struct Axis {
    step: f64,
    steps: usize,
}

impl Axis {
    fn reaching(values: impl Iterator<Item = f64>) -> Axis {
        let most = values.fold(1e-3, f64::max).min(1e12);
        let power = 10f64.powf((most / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|factor| factor * power)
            .into_iter()
            .find(|step| most / step <= 6.0)
            .unwrap_or(10.0 * power);
        Axis { step, steps: (most / step).ceil() as usize }
    }

    /// From 0 to 1.
    fn place(&self, value: f64) -> f64 {
        value / (self.step * self.steps as f64)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let digits = (-self.step.log10().floor()).max(0.0) as usize;
        (0..=self.steps).map(|tick| tick as f64 * self.step).map(move |value| (value, format!("{value:.digits$}")))
    }
}

pub fn section(parts: &[Part]) -> Option<Markup> {
    let trained = parts.iter().filter_map(|part| Some((part.name, part.expert.training()?)));
    let curves = trained.map(|(name, training)| Curve { name, training, losses: &training.losses });
    let curves: Vec<Curve> = curves.filter(|curve| curve.losses.len() > 1).take(SERIES.len()).collect();
    let across = Axis::reaching(curves.iter().map(|curve| curve.training.epochs));
    let up = Axis::reaching(curves.iter().flat_map(|curve| curve.losses).map(|&loss| loss.into()));
    let x = |epochs| (LEFT + across.place(epochs) * (WIDTH - LEFT - 2.0 * MARGIN)).round();
    let y = |loss| (10.0 * (HEIGHT - BELOW - up.place(loss) * (HEIGHT - BELOW - MARGIN))).round() / 10.0;
    let points = |Curve { training, losses, .. }: &Curve| {
        let epochs = |point: usize| training.epochs * (point as f64 + 0.5) / losses.len() as f64;
        losses
            .iter()
            .enumerate()
            .map(|(point, &loss)| format!("{},{} ", x(epochs(point)), y(loss.into())))
            .collect::<String>()
    };
    let caption = |Curve { name, training, losses }: &Curve| {
        html! {
            span {
                bdi { (name) } ": " (format!("from {:.3} to {:.3}", losses[0], losses[losses.len() - 1])) " on "
                (count(training.rows, "row")) ", seed " (training.seed)
            }
        }
    };
    (!curves.is_empty()).then(|| {
        html! {
            p {
                "How badly each network fitted its own training rows as it learnt; lower is better. This shows how \
                training went, and says nothing of new rows."
            }
            (legend(SERIES.into_iter().zip(curves.iter().map(caption))))
            svg.chart role="img" aria-label="Log loss by epoch" viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } {
                @for (loss, label) in up.ticks() {
                    line x1=(LEFT) x2=(WIDTH - 2.0 * MARGIN) y1=(y(loss)) y2=(y(loss)) {}
                    text x=(LEFT - 8.0) y=(y(loss) + 4.0) text-anchor="end" { (label) }
                }
                @for (epochs, label) in across.ticks() {
                    text x=(x(epochs)) y=(HEIGHT - BELOW + 18.0) text-anchor="middle" { (label) }
                }
                text x=((WIDTH + LEFT) / 2.0 - MARGIN) y=(HEIGHT - 4.0) text-anchor="middle" {
                    "passes over the training rows"
                }
                text transform="rotate(-90)" x=(-(HEIGHT - BELOW + MARGIN) / 2.0) y="12" text-anchor="middle" {
                    "log loss"
                }
                @for (colour, curve) in SERIES.iter().zip(&curves) {
                    polyline stroke=(colour) points=(points(curve)) {}
                }
            }
        }
    })
}
