//! Diagnostics as a SARIF 2.1.0 log, for code review tools. Numbers in brackets are sections of that standard.

use std::collections::BTreeSet;
use std::path::{Component, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::json::{Streamed, each};
use super::{Diagnostic, DiagnosticCode, Edit, Label, Source, Span};

/// What relative paths start from [3.4.4].
const BASE: &str = "WORKING_DIRECTORY";

/// All but the characters that RFC 3986 leaves unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Serialize)]
struct SarifLog<Results> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [SarifRun<Results>; 1],
}

#[derive(Serialize)]
struct SarifRun<Results> {
    #[serde(flatten)]
    fields: Value,
    results: Results,
}

/// A log with one run. Each source's name is its path. `is_complete` says whether every theory could be read.
pub fn sarif<'a>(checked: &'a [(&'a Source, &'a [Diagnostic])], is_complete: bool) -> impl Serialize + 'a {
    let codes: BTreeSet<DiagnosticCode> = each(checked).map(|(_, diagnostic)| diagnostic.code).collect();
    let codes = Vec::from_iter(codes);
    let rules: Value = codes.iter().copied().map(rule).collect();
    let fields = json!({
        "tool": {"driver": {"name": "kbann", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "invocations": [{"executionSuccessful": is_complete}],
        "originalUriBaseIds": {BASE: {"description": message("The folder in which kbann was run.")}},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
    });
    let results = Streamed(checked, move |source: &Source, diagnostic: &Diagnostic| {
        result(source, diagnostic, codes.partition_point(|&code| code < diagnostic.code))
    });
    SarifLog {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [SarifRun { fields, results }],
    }
}

fn rule(code: DiagnosticCode) -> Value {
    let title = code.name().replace('-', " ");
    let entry = code.explanation().unwrap_or(&title);
    let summary = entry.split("\n\n").nth(1).unwrap_or(entry).replace('\n', " ");
    json!({
        "id": code.id(),
        "name": code.name(),
        "shortDescription": message(&format!("{}{}.", title[..1].to_uppercase(), &title[1..])),
        "fullDescription": message(&without_links(&summary)),
        "help": {"text": doubled_braces(&without_links(entry)), "markdown": doubled_braces(&without_links(entry))},
        "defaultConfiguration": {"level": if code.is_lint() { "warning" } else { "error" }},
    })
}

/// The manual's links are relative to it, and would lead nowhere from a log.
fn without_links(markdown: &str) -> String {
    let mut text = markdown.to_owned();
    while let Some(middle) = text.find("](")
        && let (Some(start), Some(length)) = (text[..middle].rfind('['), text[middle..].find(')'))
    {
        text.replace_range(middle..=middle + length, "");
        text.remove(start);
    }
    text
}

/// A lone brace would start a placeholder [3.11.5].
fn doubled_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

/// Text that stays text, even if a theory's own words look like an embedded link [3.11.6].
fn message(text: &str) -> Value {
    let text = doubled_braces(text);
    let escaped = || text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({"text": if text.contains("](") { escaped() } else { text }})
}

fn result(source: &Source, diagnostic: &Diagnostic, rule_index: usize) -> Value {
    let location = |label: &Label| {
        let source = label.source_or(source);
        let physical = json!({"artifactLocation": artifact(source), "region": region(source, label.span)});
        match &*label.message {
            "" => json!({"physicalLocation": physical}),
            words => json!({"physicalLocation": physical, "message": message(words)}),
        }
    };
    let related = diagnostic.labels.iter().enumerate().map(|(id, label)| {
        let mut location = location(label);
        location["id"] = id.into();
        location
    });
    let help = diagnostic.help.as_ref().map(|help| format!("\nHelp: {help}")).unwrap_or_default();
    let mut result = json!({
        "ruleId": diagnostic.code.id(),
        "ruleIndex": rule_index,
        "level": diagnostic.severity.name(),
        "message": message(&(diagnostic.message.clone() + &help)),
        "locations": [location(&diagnostic.primary)],
        "relatedLocations": related.collect::<Value>(),
    });
    if !diagnostic.fix.is_empty() {
        let replacement =
            |edit: Edit| json!({"deletedRegion": region(source, edit.span), "insertedContent": {"text": edit.text}});
        let replacements: Value = Edit::disjoint(diagnostic.fix.clone()).into_iter().map(replacement).collect();
        result["fixes"] = json!([{
            "description": message(diagnostic.help.as_ref().unwrap_or(&diagnostic.message)),
            "artifactChanges": [{"artifactLocation": artifact(source), "replacements": replacements}],
        }]);
    }
    result
}

/// An absolute path is a `file` URI, and any other a relative reference [3.4.3].
fn artifact(source: &Source) -> Value {
    let path = Path::new(source.name());
    let escaped = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
    let segments = path.components().filter_map(|component| match component {
        Component::RootDir | Component::CurDir => None,
        Component::Prefix(drive) => {
            Some(drive.as_os_str().to_string_lossy().trim_start_matches(r"\\?\").replace('\\', "/"))
        }
        other => Some(escaped(&other.as_os_str().to_string_lossy())),
    });
    let reference = segments.collect::<Vec<_>>().join("/");
    if path.has_root() {
        json!({"uri": format!("file:///{reference}")})
    } else {
        json!({"uri": reference, "uriBaseId": BASE})
    }
}

fn region(source: &Source, span: Span) -> Value {
    json!({
        "startLine": source.line(span),
        "startColumn": source.column(span),
        "endLine": source.line(span.after()),
        "endColumn": source.column(span.after()),
    })
}
