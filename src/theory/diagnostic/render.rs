//! Diagnostics as people read them, drawn by ariadne under the lines that they speak of.

use std::collections::HashMap;
use std::fmt::Write;
use std::iter::once;
use std::ops::Range;

use ariadne::{Color, Config, IndexType, Report, ReportKind};

use super::{Diagnostic, Label, Severity, Source, Span, with_line_feeds};

/// Nobody reads further, and the formats for programs have them all.
const MAX_SHOWN: usize = 200;

/// In bytes. ariadne draws a line whole, so a label on a longer one is quoted instead.
const LONGEST_DRAWN_LINE: usize = 500;

/// The diagnostics as plain text.
pub fn render(source: &Source, diagnostics: &[Diagnostic]) -> String {
    render_all(source, diagnostics, false)
}

/// The diagnostics with a terminal's colours.
pub fn render_coloured(source: &Source, diagnostics: &[Diagnostic]) -> String {
    render_all(source, diagnostics, true)
}

fn render_all(source: &Source, diagnostics: &[Diagnostic], coloured: bool) -> String {
    let shown = &diagnostics[..diagnostics.len().min(MAX_SHOWN)];
    let sources = shown.iter().flat_map(labels).map(|label| label.source_or(source));
    let sources: HashMap<_, _> = sources.map(|source| (printable(source.name()), source)).collect();
    let mut cache = ariadne::sources(
        sources.into_iter().map(|(name, source)| (name, printable(&with_line_feeds(visible(source))))),
    );

    let mut reports = Vec::new();
    for diagnostic in shown {
        let fits = |label: &Label| {
            let source = label.source_or(source);
            let lines = source.slice(source.lines_around(label.span));
            !source.text().trim().is_empty() && lines.split(['\r', '\n']).all(|line| line.len() <= LONGEST_DRAWN_LINE)
        };
        let mut drawn = Vec::new();
        let is_drawn =
            labels(diagnostic).all(fits) && report(source, diagnostic, coloured).write(&mut cache, &mut drawn).is_ok();
        let text = if is_drawn { String::from_utf8_lossy(&drawn).into_owned() } else { quoted(source, diagnostic) };
        reports.push(text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect::<String>());
    }
    if diagnostics.len() > shown.len() {
        reports.push(format!("... and {} more\n", diagnostics.len() - shown.len()));
    }
    reports.join("\n")
}

fn labels(diagnostic: &Diagnostic) -> impl Iterator<Item = &Label> {
    once(&diagnostic.primary).chain(&diagnostic.labels)
}

fn report(source: &Source, diagnostic: &Diagnostic, coloured: bool) -> Report<'static, (String, Range<usize>)> {
    let (kind, colour) = match diagnostic.severity {
        Severity::Error => (ReportKind::Error, Color::Red),
        Severity::Warning => (ReportKind::Warning, Color::Yellow),
    };
    let mut report = Report::build(kind, drawn_range(source, diagnostic.span()))
        .with_config(Config::new().with_index_type(IndexType::Byte).with_color(coloured))
        .with_code(diagnostic.code)
        .with_message(printable(&diagnostic.message));
    // ariadne starts a new excerpt whenever a label lies above the one before it.
    let mut ordered: Vec<_> = labels(diagnostic).enumerate().collect();
    ordered.sort_by_key(|(_, label)| (label.source.as_ref().map(|source| source.name()), label.span.start));
    for (index, label) in ordered {
        let message = if label.message.is_empty() { "here" } else { &label.message };
        report.add_label(
            ariadne::Label::new(drawn_range(label.source_or(source), label.span))
                .with_message(printable(message))
                .with_color(if index == 0 { colour } else { Color::Blue }),
        );
    }
    report.with_helps(diagnostic.help.as_deref().map(printable));
    report.finish()
}

/// A span as ariadne needs it: inside the visible text, and on whole characters.
fn drawn_range(source: &Source, span: Span) -> (String, Range<usize>) {
    let text = visible(source);
    let hidden = source.text().len() - text.len();
    let clamp = |offset: u32| text.floor_char_boundary((offset as usize).saturating_sub(hidden));
    (printable(source.name()), clamp(span.start)..clamp(span.end.max(span.start)))
}

fn visible(source: &Source) -> &str {
    source.text().trim_start_matches('\u{feff}')
}

/// Text of the same length in bytes, without what a terminal would obey or ariadne would take for a line's end.
fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' => safe.push(character),
            '\u{2028}' | '\u{2029}' => safe.push('\u{2002}'),
            '\u{80}'..='\u{9f}' => safe.push('\u{a0}'),
            _ if character.is_control() => safe.push(' '),
            _ => safe.push(character),
        }
    }
    safe
}

/// A diagnostic without a drawing: each label's place, and the start of its text.
fn quoted(checked: &Source, diagnostic: &Diagnostic) -> String {
    let mut text = format!("[{}] {:?}: {}\n", diagnostic.code, diagnostic.severity, diagnostic.message);
    for label in labels(diagnostic) {
        let (source, span) = (label.source_or(checked), label.span);
        let _ = write!(text, "  at {}:{}:{}", source.name(), source.line(span), source.column(span));
        let excerpt = source.excerpt(span);
        if !excerpt.is_empty() {
            let _ = write!(text, ": `{excerpt}` {}", label.message);
        }
        text.push('\n');
    }
    if let Some(help) = &diagnostic.help {
        let _ = writeln!(text, "  Help: {help}");
    }
    printable(&text)
}
