//! Results go to standard output; progress, notes and errors go to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::Ordering;

use clap::builder::styling::{AnsiColor, Style};
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};

use super::files::{Destination, PRODUCT_IS_ON_STANDARD_ERROR};
use super::{Failure, Outcome};
use crate::learn::Progress;
use crate::present::Figures;
use crate::theory::diagnostic::{self, Diagnostic, Source};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Args)]
pub struct FormatFlag {
    /// How to print the results
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub format: Format,
}

impl FormatFlag {
    pub fn print(&self, figures: &impl Figures) -> Outcome {
        match self.format {
            Format::Text => print(figures),
            Format::Json => print(format_args!("{:#}\n", figures.json())),
        }
    }

    /// Prints the figures, unless standard output already holds the command's product.
    pub fn print_beside(&self, product: &Destination, figures: &impl Figures) -> Outcome {
        if product.is_standard_output() { Ok(()) } else { self.print(figures) }
    }
}

/// Writes to standard output, without colours unless that is a terminal.
pub fn print(text: impl Display) -> Outcome {
    let mut output = anstream::stdout().lock();
    let written = output.write_all(text.to_string().as_bytes()).and_then(|()| output.flush());
    written.map_err(|error: io::Error| Failure::writing("to standard output", &error))
}

/// Writes JSON to standard output as it is made.
pub fn print_json(value: &impl serde::Serialize) -> Outcome {
    let mut output = io::BufWriter::new(io::stdout().lock());
    let written = serde_json::to_writer_pretty(&mut output, value).map_err(io::Error::from);
    let written = written.and_then(|()| writeln!(output)).and_then(|()| output.flush());
    written.map_err(|error| Failure::writing("to standard output", &error))
}

/// There is nowhere left to report a failure to write to standard error.
fn tell(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn tell_as(kind: &str, colour: AnsiColor, message: impl Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    tell(&format!("{style}{kind}{style:#}: {message}\n"));
}

pub fn error(message: impl Display) {
    tell_as("error", AnsiColor::Red, message);
}

pub fn help(message: impl Display) {
    tell_as("help", AnsiColor::Cyan, message);
}

pub fn note(message: impl Display) {
    match PRODUCT_IS_ON_STANDARD_ERROR.load(Ordering::Relaxed) {
        true => drop(print(format_args!("note: {message}\n"))),
        false => tell_as("note", AnsiColor::Yellow, message),
    }
}

pub fn diagnostics(source: &Source, diagnostics: &[Diagnostic]) {
    tell(&diagnostic::render_coloured(source, diagnostics));
}

/// Shows a bar while `work` runs, if standard error is a terminal.
pub fn with_progress<T>(activity: &'static str, work: impl FnOnce(Progress) -> T) -> T {
    const TICKS: f64 = 1000.0;
    let style = ProgressStyle::with_template("{msg} {bar:40} {percent}%  {elapsed}");
    let bar = ProgressBar::new(TICKS as u64).with_message(activity);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let result = work(&|share| bar.set_position((share * TICKS) as u64));
    bar.finish_and_clear();
    result
}
