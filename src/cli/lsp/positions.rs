//! Between spans of bytes and the protocol's lines and columns, which count UTF-16 units.

use gen_lsp_types::{Position, Range, TextEdit};
use line_index::{LineIndex, WideEncoding, WideLineCol};

use crate::theory::diagnostic::{Edit, Span, with_line_feeds};

/// A position that the text does not have is taken for the nearest one that it has, as the protocol asks.
pub(super) struct PositionMap<'a> {
    text: &'a str,
    lines: LineIndex,
}

impl PositionMap<'_> {
    pub fn new(text: &str) -> PositionMap<'_> {
        PositionMap { text, lines: LineIndex::new(&with_line_feeds(text)) }
    }

    pub fn offset(&self, Position { line, character }: Position) -> u32 {
        let Some(whole) = self.lines.line(line) else { return self.text.len() as u32 };
        let content = self.text[whole].trim_end_matches(['\r', '\n']);
        let column = self.lines.to_utf8(WideEncoding::Utf16, WideLineCol { line, col: character });
        u32::from(whole.start()) + content.floor_char_boundary(column.map_or(usize::MAX, |it| it.col as usize)) as u32
    }

    pub fn span(&self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        Span { start: start.min(end), end: start.max(end) }
    }

    pub fn position(&self, offset: u32) -> Position {
        let narrow = self.lines.line_col((self.text.floor_char_boundary(offset as usize) as u32).into());
        Position::new(narrow.line, self.lines.to_wide(WideEncoding::Utf16, narrow).map_or(0, |wide| wide.col))
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    pub fn edit(&self, edit: Edit) -> TextEdit {
        TextEdit { range: self.range(edit.span), new_text: edit.text }
    }
}
