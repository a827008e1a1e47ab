//! The edits to a theory that the data asks for: `diagnose`'s findings.

use maud::{Markup, html};

use super::markup::{clip, message};
use crate::present::{count, grouped};
use crate::refine::{ChangeKind, Diagnosis, Finding};
use crate::theory::Theory;
use crate::theory::diagnostic::{Source, Span};

pub fn findings(theory: &Theory, Diagnosis { errors, set_aside, findings, allowed, .. }: &Diagnosis) -> Markup {
    html! {
        p {
            "The rules as written make " (count(*errors, "error")) " on these rows."
            @if *set_aside > 0 { " Missing values cause " (grouped(*set_aside)) ", which no edit is judged on." }
            @if findings.is_empty() && *allowed == 0 && *errors > 0 {
                " No single edit corrects more than chance would."
            }
            @if *allowed > 0 { " The theory's comments silence " (count(*allowed, "finding")) "." }
        }
        @if !findings.is_empty() { ol.findings { @for each in findings { li { (finding(theory.source(), each)) } } } }
    }
}

fn finding(source: &Source, Finding { diagnostic, kind, .. }: &Finding) -> Markup {
    let (span, lines) = (diagnostic.span(), source.lines_around(diagnostic.span()));
    let before = source.slice(Span { end: span.start, ..lines });
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(200))..];
    let after = source.slice(Span { start: span.end, ..lines });
    // A missing rule's message already spells it out.
    let cure = diagnostic.help.as_ref().filter(|_| *kind != ChangeKind::AddedRule);
    html! {
        p.sentence { (message(&diagnostic.message)) "." }
        pre { (before.trim_start()) mark { (clip(source.slice(span), 300)) } (clip(after.trim_end(), 200)) }
        p.note {
            "Line " (source.line(span)) ": " (diagnostic.primary.message) "."
            @if let Some(cure) = cure { " To follow the data, " (message(cure)) }
        }
        @for label in &diagnostic.labels {
            p.note { "Line " (source.line(label.span)) ", " (message(&label.message)) "." }
        }
    }
}
