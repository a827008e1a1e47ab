//! A chart of lines and points, with its axes and its key.

use maud::{Markup, html};

const WIDTH: f64 = 440.0;
const HEIGHT: f64 = 330.0;

/// The room for the axes' labels.
const LEFT: f64 = 58.0;
const BELOW: f64 = 42.0;
const MARGIN: f64 = 18.0;

/// An axis of shares from zero to a round number, with a tick at each multiple of 1, 2 or 5 times a power of ten.
#[derive(Clone, Copy)]
pub struct Axis<'a> {
    title: &'a str,
    /// What follows each tick's number, which is in hundredths.
    unit: &'a str,
    step: f64,
    steps: usize,
}

impl<'a> Axis<'a> {
    pub fn reaching(most: f64, title: &'a str, unit: &'a str) -> Axis<'a> {
        let most = most.clamp(1e-6, 1.0);
        let power = 10f64.powf((most / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|step| most / step <= 6.0);
        let step = step.unwrap_or(10.0 * power);
        Axis { title, unit, step, steps: (most / step - 1e-9).ceil() as usize }
    }

    pub fn end(self) -> f64 {
        self.step * self.steps as f64
    }

    fn ticks(self) -> impl Iterator<Item = (f64, String)> {
        let digits = (-(100.0 * self.step + 1e-12).log10().floor()).max(0.0) as usize;
        let values = (0..=self.steps).map(move |tick| tick as f64 * self.step);
        values.map(move |value| (value, format!("{:.digits$}{}", 100.0 * value, self.unit)))
    }
}

/// Shapes tell the series apart for those who cannot see the colours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Line,
    Dashed,
    Dotted,
    Circle,
    Diamond,
}

pub struct Series {
    /// A series without a name is not in the key.
    pub name: String,
    pub colour: &'static str,
    pub style: Style,
    pub points: Vec<(f64, f64)>,
}

impl Series {
    pub fn new(name: &str, colour: &'static str, style: Style, points: impl IntoIterator<Item = (f64, f64)>) -> Series {
        Series { name: name.into(), colour, style, points: points.into_iter().collect() }
    }

    /// At these coordinates in the picture.
    fn draw(&self, coordinates: &[(f64, f64)]) -> Markup {
        let dashes = match self.style {
            Style::Dashed => Some("6 4"),
            Style::Dotted => Some("2 3"),
            _ => None,
        };
        html! {
            @match self.style {
                Style::Circle => { @for (x, y) in coordinates { circle cx=(x) cy=(y) r="4.5" fill=(self.colour) stroke="white" {} } }
                Style::Diamond => { @for (x, y) in coordinates {
                    path d={ "M" (x) " " (y) "m0-8l8 8-8 8-8-8z" } fill="none" stroke=(self.colour) stroke-width="2.5" {}
                } }
                _ => {
                    polyline stroke=(self.colour) stroke-dasharray=[dashes]
                        points=(coordinates.iter().map(|(x, y)| format!("{x},{y} ")).collect::<String>()) {}
                }
            }
        }
    }
}

/// Lines are cut off at the axes.
pub fn figure(title: &str, [across, up]: [Axis; 2], series: &[Series], note: Markup) -> Markup {
    let (width, height) = (WIDTH - LEFT - MARGIN, HEIGHT - BELOW - MARGIN);
    let x = |value: f64| (10.0 * (LEFT + value / across.end() * width)).round() / 10.0;
    let y = |value: f64| (10.0 * (HEIGHT - BELOW - value / up.end() * height)).round() / 10.0;
    let coordinates =
        |series: &Series| Vec::from_iter(above_zero(&series.points).into_iter().map(|it| (x(it.0), y(it.1))));
    let sample = |series: &Series| match series.style {
        Style::Circle | Style::Diamond => series.draw(&[(10.0, 10.0)]),
        _ => series.draw(&[(0.0, 10.0), (20.0, 10.0)]),
    };
    html! {
        figure {
            h3 { (title) }
            svg.chart role="img" aria-label=(title) viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } {
                @for (value, label) in up.ticks() {
                    line x1=(LEFT) x2=(WIDTH - MARGIN) y1=(y(value)) y2=(y(value)) {}
                    text x=(LEFT - 8.0) y=(y(value) + 4.0) text-anchor="end" { (label) }
                }
                @for (value, label) in across.ticks() {
                    line x1=(x(value)) x2=(x(value)) y1=(MARGIN) y2=(HEIGHT - BELOW) {}
                    text x=(x(value)) y=(HEIGHT - BELOW + 18.0) text-anchor="middle" { (label) }
                }
                text x=(LEFT + width / 2.0) y=(HEIGHT - 4.0) text-anchor="middle" { (across.title) }
                text transform="rotate(-90)" x=(-MARGIN - height / 2.0) y="12" text-anchor="middle" { (up.title) }
                @for each in series { (each.draw(&coordinates(each))) }
            }
            figcaption {
                ul.legend { @for each in series.iter().filter(|each| !each.name.is_empty() && !each.points.is_empty()) {
                    li { svg.sample aria-hidden="true" viewBox="0 0 20 20" { (sample(each)) } (each.name) }
                } }
                p.note { (note) }
            }
        }
    }
}

/// A line that runs along zero wherever this one is below it.
fn above_zero(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let mut kept = Vec::new();
    for (index, &(x, y)) in points.iter().enumerate() {
        if let Some(&(last_x, last_y)) = points[..index].last().filter(|last| last.1 * y < 0.0) {
            kept.push((last_x + (x - last_x) * last_y / (last_y - y), 0.0));
        }
        kept.push((x, y.max(0.0)));
    }
    kept
}
