//! The small pieces that every section is made of.

use maud::{Markup, html};
use unicode_width::UnicodeWidthChar;

use crate::evaluate::Estimate;
use crate::present::percent;

/// Okabe and Ito's colours, which colour-blind readers can tell apart. The last is for "none of these".
pub const SERIES: [&str; 7] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#9aa3ad"];

/// Pictures carry their own fonts, so that they can stand alone.
pub const MONOSPACE: &str = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

pub fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// Text on one line, at most so many columns wide, and without the control characters that XML forbids.
pub fn clip(text: &str, columns: usize) -> String {
    let (mut clipped, mut used) = (String::new(), 0);
    for letter in text.chars() {
        let letter = if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') { ' ' } else { letter };
        used += letter.width().unwrap_or(1);
        if used > columns {
            clipped.pop();
            return clipped + "…";
        }
        clipped.push(letter);
    }
    clipped
}

/// A name or a rule from the user's files.
pub fn code(text: &str) -> Markup {
    html! { code { (clip(text, 400)) } }
}

/// A message of ours, with what it has between backticks set as code. That may hold a name in backticks of its own.
pub fn message(text: &str) -> Markup {
    let (mut pieces, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, _) in text.match_indices('`') {
        let opens = depth == 0 || depth == 1 && (at == start || text[..at].ends_with([' ', '(', '-']));
        depth += if opens { 1 } else { -1 };
        if depth == i32::from(opens) {
            pieces.push((&text[start..at], !opens));
            start = at + 1;
        }
    }
    pieces.push((&text[start..], false));
    html! { @for (piece, is_quoted) in pieces { @if is_quoted { (code(piece)) } @else { (piece) } } }
}

/// A table cell with a percentage and its bar, or a dash.
pub fn gauge(share: Option<f64>) -> Markup {
    html! {
        td.gauge { @match share {
            Some(share) => { span { (percent(share)) } i style=(format!("--share:{:.0}%", 100.0 * share)) {} }
            None => span { "–" },
        } }
    }
}

/// A table cell with a percentage over its interval, or a dash.
pub fn estimate(share: Option<Estimate>) -> Markup {
    html! {
        td.figure { @match share {
            Some(Estimate { value, low, high }) => {
                (percent(value)) " " small { (format!("{:.1} to {:.1}", 100.0 * low, 100.0 * high)) }
            }
            None => "–",
        } }
    }
}

/// A table of the first `shown` rows, with the others folded away below. `#` starts the heading of figures.
pub fn table(headings: &[&str], rows: &[Markup], shown: usize) -> Markup {
    let table = |rows: &[Markup]| {
        html! {
            div.scroll { table {
                thead { tr { @for heading in headings {
                    th.figure[heading.starts_with('#')] scope="col" { (heading.trim_start_matches('#')) }
                } } }
                tbody { @for row in rows { tr { (row) } } }
            } }
        }
    };
    // Folding a row or two away saves nothing.
    let (first, others) = rows.split_at(if rows.len() > shown + 3 { shown } else { rows.len() });
    html! {
        (table(first))
        @if !others.is_empty() { details { summary { (others.len()) " more" } (table(others)) } }
    }
}

/// Says which colour stands for what.
pub fn legend<'a>(entries: impl IntoIterator<Item = (&'a str, Markup)>) -> Markup {
    html! { ul.legend { @for (colour, name) in entries { li { i style={ "background:" (colour) } {} (name) } } } }
}

#[cfg(test)]
mod tests {
    #[test]
    fn code_keeps_the_backticks_of_its_names() {
        let marked = super::message("change ``a b` > 1` to `x or `a b``, or `y`").into_string();
        assert_eq!(marked, "change <code>`a b` &gt; 1</code> to <code>x or `a b`</code>, or <code>y</code>");
    }
}
