//! The kinds of file, as names and first bytes tell them, so that one kind never takes the place of another.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use super::error::WriteError;
use crate::model;
use crate::theory::diagnostic::Source;
use crate::theory::syntax::{self, ast::StatementKind};

/// Enough for a theory's opening comments and a declaration.
const START_BYTES: u64 = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Theory,
    Model,
    Table,
    Report,
    Sql,
    Onnx,
    Dot,
}

/// Documents, programs and data that are never written here.
const FOREIGN: [&str; 32] = [
    "db", "do", "doc", "docx", "dta", "duckdb", "fa", "fasta", "fna", "ipynb", "joblib", "jpg", "json", "md", "ods",
    "odt", "pdf", "pkl", "png", "pptx", "py", "r", "rds", "sas", "sas7bdat", "sav", "sh", "sqlite", "toml", "yaml",
    "yml", "zip",
];

impl Content {
    const ALL: [Content; 7] =
        [Content::Theory, Content::Model, Content::Table, Content::Report, Content::Sql, Content::Onnx, Content::Dot];

    /// What messages call it, and its extensions, the usual one first.
    fn names(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Content::Theory => ("a theory", &["rules"]),
            Content::Model => ("a model", &["kbann"]),
            Content::Table => ("a table", &["csv", "tsv", "tab", "gz", "parquet", "pq", "xlsx", "xls", "bed"]),
            Content::Report => ("a page", &["html", "htm"]),
            Content::Sql => ("an SQL query", &["sql"]),
            Content::Onnx => ("an ONNX model", &["onnx"]),
            Content::Dot => ("a Graphviz diagram", &["dot", "gv"]),
        }
    }

    /// Whether it may go to `file`, to which the name `given` leads.
    pub(super) fn may_replace(self, given: &Path, file: &Path) -> Result<(), WriteError> {
        let (written, extension) = (self.names().0, self.names().1[0]);
        let extensions = [file, given].map(|path| path.extension().unwrap_or_default().to_ascii_lowercase());
        let is_named = |names: &[&str]| extensions.iter().any(|found| names.iter().any(|name| found == name));
        // Commands go by these two extensions when they read, so they are refused even for a new file.
        let mut reserved = [Content::Theory, Content::Model].into_iter();
        if let Some(named) = reserved.find(|&content| content != self && is_named(content.names().1)) {
            return Err(WriteError::ReservedName { written, named: named.names().0, extension });
        }
        let start = start_of(file);
        if start.is_empty() {
            return Ok(());
        }
        let named = || Content::ALL.into_iter().find(|content| is_named(content.names().1));
        let held = match shown_by(&start).or_else(named) {
            Some(held) => held.names().0,
            None if is_named(&FOREIGN) => "another program's work",
            None if is_table(&start) => Content::Table.names().0,
            None => return Ok(()),
        };
        if held == written { Ok(()) } else { Err(WriteError::OtherContent { written, held, extension }) }
    }
}

/// Nothing, for a file that is not there or cannot be read.
fn start_of(file: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    let _ = File::open(file).and_then(|file| DecodeReaderBytes::new(file).take(START_BYTES).read_to_end(&mut start));
    start
}

/// The kinds that are known for certain under any name.
fn shown_by(start: &[u8]) -> Option<Content> {
    let declares = || {
        let (tree, _) = syntax::parse(&Source::new("", String::from_utf8_lossy(start).into_owned()));
        tree.statements.iter().any(|it| matches!(it.kind, StatementKind::Input { .. } | StatementKind::Output { .. }))
    };
    match start {
        _ if model::is_model(start) => Some(Content::Model),
        _ if start.get(..14).is_some_and(|tag| tag.eq_ignore_ascii_case(b"<!doctype html")) => Some(Content::Report),
        _ => declares().then_some(Content::Theory),
    }
}

/// Parquet, or text whose first two lines have as many cells as each other.
fn is_table(start: &[u8]) -> bool {
    let mut lines = start.split(|&byte| byte == b'\n');
    let (header, row) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let count = |line: &[u8], separator: u8| memchr::memchr_iter(separator, line).count();
    let is_separator = |&byte: &u8| count(header, byte) > 0 && count(header, byte) == count(row, byte);
    start.starts_with(b"PAR1") || !start.contains(&0) && b",;\t|".iter().any(is_separator)
}
