//! Diagnostics as programs read them: our own JSON, and SARIF 2.1.0 for code review tools.
//!
//! Lines and columns count from 1, in characters. An end is the place just after the last character.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Diagnostic, Edit, Label, Source, Span};

/// `{"diagnostics": [...]}`, for the diagnostics of any number of theories.
pub fn to_json<'a>(checked: impl IntoIterator<Item = (&'a Source, &'a [Diagnostic])>) -> Value {
    let diagnostics = each(checked).map(|(source, diagnostic)| {
        let label = |label: &Label| placed(label.source_or(source), label.span, json!({"message": label.message}));
        let edits = |edits: &[Edit]| -> Value {
            edits.iter().map(|edit| placed(source, edit.span, json!({"text": edit.text}))).collect()
        };
        let fields = json!({
            "severity": diagnostic.severity.name(),
            "code": diagnostic.code.id(),
            "name": diagnostic.code.name(),
            "message": diagnostic.message,
            "label": diagnostic.primary.message,
            "help": diagnostic.help,
            "related": diagnostic.labels.iter().map(label).collect::<Value>(),
            "fix": edits(&diagnostic.fix),
        });
        placed(source, diagnostic.span(), fields)
    });
    json!({"diagnostics": diagnostics.collect::<Value>()})
}

fn each<'a>(
    checked: impl IntoIterator<Item = (&'a Source, &'a [Diagnostic])>,
) -> impl Iterator<Item = (&'a Source, &'a Diagnostic)> {
    checked.into_iter().flat_map(|(source, diagnostics)| diagnostics.iter().map(move |diagnostic| (source, diagnostic)))
}

fn placed(source: &Source, span: Span, mut fields: Value) -> Value {
    fields["file"] = source.name().into();
    fields["line"] = source.line(span).into();
    fields["column"] = source.column(span).into();
    fields["end_line"] = source.line(span.after()).into();
    fields["end_column"] = source.column(span.after()).into();
    fields
}

/// A SARIF log with one run.
pub fn to_sarif<'a>(checked: impl IntoIterator<Item = (&'a Source, &'a [Diagnostic])>) -> Value {
    let mut codes = BTreeSet::new();
    let results: Value =
        each(checked).inspect(|(_, diagnostic)| _ = codes.insert(diagnostic.code)).map(sarif_result).collect();
    let rules = codes.into_iter().map(|code| {
        let mut rule = json!({"id": code.id(), "name": code.name()});
        if let Some(entry) = code.explanation() {
            rule["help"] = json!({"text": entry, "markdown": entry});
        }
        rule
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "kbann", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Value>()}},
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

fn sarif_result((source, diagnostic): (&Source, &Diagnostic)) -> Value {
    let place = |label: &Label| {
        let source = label.source_or(source);
        json!({"artifactLocation": artifact(source), "region": region(source, label.span)})
    };
    let related = diagnostic
        .labels
        .iter()
        .enumerate()
        .map(|(id, label)| json!({"id": id, "physicalLocation": place(label), "message": {"text": label.message}}));
    let help = diagnostic.help.as_ref().map(|help| format!("\nHelp: {help}")).unwrap_or_default();
    let mut result = json!({
        "ruleId": diagnostic.code.id(),
        "level": diagnostic.severity.name(),
        "message": {"text": diagnostic.message.clone() + &help},
        "locations": [{"physicalLocation": place(&diagnostic.primary)}],
        "relatedLocations": related.collect::<Value>(),
    });
    if !diagnostic.fix.is_empty() {
        let replacement =
            |edit: &Edit| json!({"deletedRegion": region(source, edit.span), "insertedContent": {"text": edit.text}});
        let replacements: Value = diagnostic.fix.iter().map(replacement).collect();
        result["fixes"] =
            json!([{"artifactChanges": [{"artifactLocation": artifact(source), "replacements": replacements}]}]);
    }
    result
}

/// SARIF names a file by a URI reference, in which most bytes are escaped.
fn artifact(source: &Source) -> Value {
    let escaped = |byte: u8| match byte {
        b'/' | b'\\' => "/".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    json!({"uri": source.name().bytes().map(escaped).collect::<String>()})
}

fn region(source: &Source, span: Span) -> Value {
    json!({
        "startLine": source.line(span),
        "startColumn": source.column(span),
        "endLine": source.line(span.after()),
        "endColumn": source.column(span.after()),
    })
}
