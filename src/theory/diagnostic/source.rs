//! A theory's text, and byte ranges in it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The least span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// Whether the whole of another span lies in this one.
    pub fn encloses(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }

    /// The empty span just before this one, where an edit can insert text.
    pub fn before(self) -> Span {
        Span { start: self.start, end: self.start }
    }

    /// The empty span just after this one.
    pub fn after(self) -> Span {
        Span { start: self.end, end: self.end }
    }

    /// The span as indices into the text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Span {
        Span { start: range.start as u32, end: range.end as u32 }
    }
}

/// The text of a theory, under the name that messages call it by.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    /// `name` is usually the file's path.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Source {
        Source { name: name.into(), text: text.into(), line_starts: OnceLock::new() }
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What ends this text's lines, so that an edit adds more of the same.
    pub fn line_break(&self) -> &'static str {
        let first = self.line_starts().get(1).map_or("", |&second| &self.text[..second as usize]);
        ["\r\n", "\r"].into_iter().find(|end| first.ends_with(end)).unwrap_or("\n")
    }

    /// The text under a span, or nothing if the span is not of this text.
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// The line on which a span starts, counting from 1.
    pub fn line(&self, span: Span) -> usize {
        self.line_starts().partition_point(|&start| start <= span.start)
    }

    /// The column at which a span starts, in characters and counting from 1.
    pub fn column(&self, span: Span) -> usize {
        let start = self.line_starts()[self.line(span) - 1];
        self.slice(Span { start, end: span.start }).trim_start_matches('\u{feff}').chars().count() + 1
    }

    /// The whole lines that a span touches, with the last one's line break.
    pub fn lines_around(&self, span: Span) -> Span {
        let starts = self.line_starts();
        let end = starts.get(self.line(span.after())).copied().unwrap_or(self.text.len() as u32);
        Span { start: starts[self.line(span) - 1], end }
    }

    /// The text under a span as a message quotes it: on one line, and cut short if it is long.
    pub fn excerpt(&self, span: Span) -> String {
        let text = self.slice(span);
        let kept = &text[..text.floor_char_boundary(80)];
        let words: Vec<_> = kept.split_whitespace().collect();
        words.join(" ") + if kept.len() < text.len() { "..." } else { "" }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let text = with_line_feeds(&self.text);
            let breaks = memchr::memchr_iter(b'\n', text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at as u32 + 1)).collect()
        })
    }
}

/// The text with a line feed for each lone carriage return, which also ends a line. Every offset stays the same.
pub(crate) fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let mut result = Cow::from(text);
    for at in memchr::memchr_iter(b'\r', text.as_bytes()).filter(|&at| !text[at..].starts_with("\r\n")) {
        result.to_mut().replace_range(at..=at, "\n");
    }
    result
}
