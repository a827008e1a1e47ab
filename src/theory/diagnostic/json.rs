//! Diagnostics as JSON, for programs to read.
//!
//! Lines and columns count from 1, in characters. An end is the place just after the last character.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Diagnostic, Edit, Label, Source, Span};

/// `{"diagnostics": [...]}`, for the diagnostics of any number of theories.
pub fn json<'a>(checked: &'a [(&'a Source, &'a [Diagnostic])]) -> impl Serialize + 'a {
    BTreeMap::from([("diagnostics", Streamed(checked, fields))])
}

/// The same as a value.
pub fn to_json<'a>(checked: impl IntoIterator<Item = (&'a Source, &'a [Diagnostic])>) -> Value {
    json!(json(&Vec::from_iter(checked)))
}

/// A list whose items are made as they are written, since the value of one diagnostic takes kilobytes.
pub(super) struct Streamed<'a, Item>(pub &'a [(&'a Source, &'a [Diagnostic])], pub Item);

impl<Item: Fn(&Source, &Diagnostic) -> Value> Serialize for Streamed<'_, Item> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(each(self.0).map(|(source, diagnostic)| self.1(source, diagnostic)))
    }
}

pub(super) fn each<'a>(
    checked: &'a [(&'a Source, &'a [Diagnostic])],
) -> impl Iterator<Item = (&'a Source, &'a Diagnostic)> {
    checked.iter().flat_map(|&(source, diagnostics)| diagnostics.iter().map(move |diagnostic| (source, diagnostic)))
}

fn fields(source: &Source, diagnostic: &Diagnostic) -> Value {
    let label = |label: &Label| placed(label.source_or(source), label.span, json!({"message": label.message}));
    let edit = |edit: &Edit| placed(source, edit.span, json!({"text": edit.text}));
    let fields = json!({
        "severity": diagnostic.severity.name(),
        "code": diagnostic.code.id(),
        "name": diagnostic.code.name(),
        "message": diagnostic.message,
        "label": diagnostic.primary.message,
        "help": diagnostic.help,
        "related": diagnostic.labels.iter().map(label).collect::<Value>(),
        "fix": diagnostic.fix.iter().map(edit).collect::<Value>(),
    });
    placed(source, diagnostic.span(), fields)
}

fn placed(source: &Source, span: Span, mut fields: Value) -> Value {
    fields["file"] = source.name().into();
    fields["line"] = source.line(span).into();
    fields["column"] = source.column(span).into();
    fields["end_line"] = source.line(span.after()).into();
    fields["end_column"] = source.column(span.after()).into();
    fields
}
