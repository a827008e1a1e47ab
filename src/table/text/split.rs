//! Finds the cells and rows of delimited text, 64 bytes at a time.
//!
//! A quote opens a quoted cell only at the cell's start, blanks aside. Anywhere else, as in `5" x`, it is a character.

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};

use fearless_simd::{Level, dispatch, i8x64, prelude::*, u8x64, u32x8};

const QUOTE: u8 = b'"';

/// The bytes that end a cell and a row. The CR of a CRLF is a blank, trimmed with the row's last cell.
#[derive(Clone, Copy, Debug)]
pub struct Delimiters {
    pub separator: u8,
    pub line_end: u8,
}

/// What 64 bytes hold, a bit for each byte.
struct Block {
    start: usize,
    cell_ends: u64,
    row_ends: u64,
    quoted_line_ends: u64,
    /// The bytes after a closing quote that are neither a delimiter, nor a quote, nor the CR of a CRLF.
    strays: u64,
    /// Bytes that prove a row not to be blank.
    non_blank: u64,
}

impl Delimiters {
    /// The length of the first row, with its line end, if it is complete.
    pub fn first_row_end(self, text: &[u8]) -> Option<usize> {
        let mut end = None;
        self.scan(text, |block| {
            if block.row_ends == 0 {
                return ControlFlow::Continue(());
            }
            end = Some(block.start + block.row_ends.trailing_zeros() as usize + 1);
            ControlFlow::Break(())
        });
        end
    }

    /// The length of all the complete rows, if there are any.
    pub fn last_row_end(self, text: &[u8]) -> Option<usize> {
        if memchr::memchr(QUOTE, text).is_none() {
            return memchr::memrchr(self.line_end, text).map(|at| at + 1);
        }
        let mut end = None;
        self.scan(text, |block| {
            if block.row_ends != 0 {
                end = Some(block.start + 64 - block.row_ends.leading_zeros() as usize);
            }
            ControlFlow::Continue(())
        });
        end
    }

    pub fn count_lines(self, text: &[u8]) -> usize {
        memchr::memchr_iter(self.line_end, text).count()
    }

    fn scan(self, text: &[u8], visit: impl FnMut(Block) -> ControlFlow<()>) {
        dispatch!(Level::new(), simd => self.scan_blocks(simd, text, visit));
    }

    #[inline(always)]
    fn scan_blocks<S: Simd>(self, simd: S, text: &[u8], mut visit: impl FnMut(Block) -> ControlFlow<()>) {
        let (whole, rest) = text.as_chunks::<64>();
        let mut padded = [b'x'; 64];
        padded[..rest.len()].copy_from_slice(rest);
        // All ones while a quoted cell runs on from the block before.
        let mut in_quotes = 0u64;
        // One if a quote in the block's first byte would open a cell, or be the second of a doubled pair.
        let mut may_open = 1u64;
        // Quotes come and go too irregularly for a branch to be predicted, so the first one switches their handling on.
        let mut has_quotes = false;
        let (mut closed, mut returned) = (0u64, 0u64);
        for index in 0..=whole.len() {
            let start = index * 64;
            let bytes = u8x64::from_slice(simd, whole.get(index).unwrap_or(&padded));
            let line_ends = bytes.simd_eq(self.line_end).to_bitmask();
            let delimiters = bytes.simd_eq(self.separator).to_bitmask() | line_ends;
            let mut quotes = bytes.simd_eq(QUOTE).to_bitmask();
            let (mut quoted, mut strays) = (0, 0);
            has_quotes |= quotes != 0;
            if has_quotes {
                quoted = running_parity(quotes) ^ in_quotes;
                if quotes & quoted & !((delimiters | quotes) << 1 | may_open) != 0 {
                    quotes = self.drop_literal_quotes(text, start, quotes, in_quotes != 0, may_open);
                    quoted = running_parity(quotes) ^ in_quotes;
                }
                in_quotes = (quoted >> 63).wrapping_neg();
                let after_quote = (quotes & !quoted) << 1 | closed;
                let returns = after_quote & bytes.simd_eq(b'\r').to_bitmask() & !delimiters;
                strays = after_quote & !(delimiters | quotes | returns) | (returns << 1 | returned) & !delimiters;
                (closed, returned) = ((quotes & !quoted) >> 63, returns >> 63);
            }
            may_open = (delimiters | quotes) >> 63;
            let (cell_ends, row_ends) = (delimiters & !quoted, line_ends & !quoted);
            let non_blank = bytes.bitcast::<i8x64<S>>().simd_gt(QUOTE as i8).to_bitmask() & !delimiters;
            if visit(Block { start, cell_ends, row_ends, quoted_line_ends: line_ends & quoted, strays, non_blank })
                .is_break()
            {
                return;
            }
        }
    }

    /// Goes through a block's quotes one by one, and keeps those that open or close.
    fn drop_literal_quotes(self, text: &[u8], start: usize, mut quotes: u64, mut inside: bool, may_open: u64) -> u64 {
        let mut kept = 0;
        while quotes != 0 {
            let bit = quotes.trailing_zeros();
            quotes &= quotes - 1;
            if inside || (kept << 1 | may_open) >> bit & 1 == 1 || self.ends_before_cell(&text[..start + bit as usize])
            {
                kept |= 1 << bit;
                inside = !inside;
            }
        }
        kept
    }

    fn ends_before_cell(self, text: &[u8]) -> bool {
        let last = text.iter().rfind(|&&byte| byte == self.separator || !matches!(byte, b' ' | b'\t'));
        last.is_none_or(|&byte| byte == self.separator || byte == self.line_end)
    }
}

/// Sets each bit that has an odd number of ones at or below it.
#[inline(always)]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// Where the cells and rows of a text start. Its buffers serve one text after another.
#[derive(Default)]
pub struct CellIndex {
    /// The offset of each cell, then one more. A cell ends one byte before the next starts.
    pub cell_starts: Vec<u32>,
    /// The number of each complete row's first cell, then one more.
    pub row_starts: Vec<u32>,
    /// False if every row is sure to have something in it.
    pub may_have_blank_rows: bool,
    /// The offset of the first cell whose quote is never closed.
    pub unclosed_quote: Option<usize>,
    /// Whether any row takes several lines.
    pub has_quoted_line_ends: bool,
}

impl CellIndex {
    pub fn split(&mut self, text: &[u8], delimiters: Delimiters) {
        dispatch!(Level::new(), simd => self.split_blocks(simd, text, delimiters));
    }

    #[inline(always)]
    fn split_blocks<S: Simd>(&mut self, simd: S, text: &[u8], delimiters: Delimiters) {
        let (mut cells, mut rows) = (Offsets::new(&mut self.cell_starts), Offsets::new(&mut self.row_starts));
        let (mut quoted_line_ends, mut strays, mut blank_rows, mut row_has_text) = (0, 0, 0, false);
        delimiters.scan_blocks(
            simd,
            text,
            #[inline(always)]
            |block| {
                let (start, next_cell) = (block.start as u32, cells.count as u32);
                let cell_start = |bits: u64| start + 1 + bits.trailing_zeros();
                match block.cell_ends.count_ones() {
                    ..=4 => cells.push::<4>(block.cell_ends, cell_start),
                    _ => cells.push_bit_offsets(simd, block.cell_ends, start + 1),
                }
                rows.push::<3>(block.row_ends, |bits| {
                    next_cell + (block.cell_ends & !bits & bits.wrapping_sub(1)).count_ones()
                });
                quoted_line_ends |= block.quoted_line_ends;
                strays |= block.strays;
                // Adding carries a one from any text in a row up to that row's end.
                let with_text;
                (with_text, row_has_text) = (!block.row_ends).carrying_add(block.non_blank, row_has_text);
                blank_rows |= block.row_ends & !with_text;
                ControlFlow::Continue(())
            },
        );
        cells.finish();
        rows.finish();
        (self.may_have_blank_rows, self.has_quoted_line_ends) = (blank_rows != 0, quoted_line_ends != 0);
        let ends_with_a_cell = self.cell_starts.last() == Some(&(text.len() as u32));
        let is_suspect = quoted_line_ends != 0 && (strays != 0 || !ends_with_a_cell);
        self.unclosed_quote = is_suspect.then(|| self.find_unclosed_quote(text, delimiters.line_end)).flatten();
    }

    /// The numbers of each row's cells.
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        self.row_starts.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
    }

    /// A cell's bytes, with its blanks and quotes.
    #[inline(always)]
    pub fn span(&self, cell: usize) -> Range<usize> {
        let starts = &self.cell_starts[cell..cell + 2];
        starts[0] as usize..starts[1] as usize - 1
    }

    /// The offset of the first quoted cell that is really several rows of `width` cells, from one ditto mark to the next,
    /// and its number of lines.
    pub fn find_swallowed_rows(&self, text: &[u8], delimiters: Delimiters, width: usize) -> Option<(usize, usize)> {
        let is_end = |byte: &u8| *byte == delimiters.separator || *byte == delimiters.line_end;
        let is_blank = |byte: &&u8| !is_end(byte) && byte.is_ascii_whitespace();
        let separators = |line: &[u8]| memchr::memchr_iter(delimiters.separator, line).count();
        let swallows = |column: usize, cell: usize| {
            let [QUOTE, inner @ .., QUOTE] = text[self.span(cell)].trim_ascii() else { return None };
            let first = inner.iter().find(|byte| !is_blank(byte)).filter(|byte| is_end(byte))?;
            // Text may well start with a line break, but not with a separator.
            let is_lone =
                *first == delimiters.separator || inner.iter().rfind(|byte| !is_blank(byte)).is_some_and(is_end);
            let lines: Vec<&[u8]> = inner.split(|&byte| byte == delimiters.line_end).collect();
            let [top, middle @ .., bottom] = &lines[..] else { return None };
            let are_rows = column + separators(top) + 1 >= width
                && separators(bottom) == column
                && middle.iter().all(|line| separators(line) + 1 >= width || line.trim_ascii().is_empty());
            (is_lone && are_rows).then_some((self.span(cell).start, lines.len()))
        };
        let has_several_lines = |cells: &Range<usize>| {
            memchr::memchr(delimiters.line_end, &text[self.span(cells.start).start..self.span(cells.end - 1).end])
                .is_some()
        };
        let mut rows = self.rows().filter(has_several_lines);
        rows.find_map(|cells| cells.enumerate().find_map(|(column, cell)| swallows(column, cell)))
    }

    /// Such a cell runs on to the end of the text, or to the opening quote of a later row's cell: then it holds a line
    /// end, and more text follows its "closing" quote.
    fn find_unclosed_quote(&self, text: &[u8], line_end: u8) -> Option<usize> {
        let (mut next, mut checked_to) = (1, 0);
        for at in memchr::memchr_iter(line_end, text) {
            next += self.cell_starts[next..].iter().take_while(|&&start| start as usize <= at).count();
            let start = self.cell_starts[next - 1] as usize;
            match self.cell_starts.get(next).map(|&start| start as usize - 1) {
                Some(end) if at == end || at < checked_to => {}
                Some(end) if is_well_quoted(text[start..end].trim_ascii()) => checked_to = end,
                _ => return Some(start),
            }
        }
        None
    }
}

/// For a block's offsets, and the excess that is written after them.
const ROOM: usize = 72;

/// A list of offsets that starts with zero. It writes over its buffer's old contents, to spare zeroing them.
struct Offsets<'a> {
    buffer: &'a mut Vec<u32>,
    count: usize,
}

impl Offsets<'_> {
    fn new(buffer: &mut Vec<u32>) -> Offsets<'_> {
        if buffer.is_empty() {
            buffer.push(0);
        }
        Offsets { buffer, count: 1 }
    }

    /// Pushes `value` of the bits that are left, once for each bit from the lowest.
    /// It writes `STEP` at a time and ignores the excess, because a loop of unpredictable length costs more.
    #[inline(always)]
    fn push<const STEP: usize>(&mut self, mut bits: u64, value: impl Fn(u64) -> u32) {
        let count = bits.count_ones() as usize;
        for step in self.room().as_chunks_mut::<STEP>().0 {
            for slot in step {
                *slot = value(bits);
                bits &= bits.wrapping_sub(1);
            }
            if bits == 0 {
                break;
            }
        }
        self.count += count;
    }

    /// Pushes `start` plus the offset of each bit, eight bits at a time and without a branch.
    #[inline(always)]
    fn push_bit_offsets<S: Simd>(&mut self, simd: S, bits: u64, start: u32) {
        static BIT_OFFSETS: [[u32; 8]; 256] = {
            let (mut offsets, mut byte) = ([[0; 8]; 256], 0);
            while byte < 256 {
                let (mut left, mut found) = (byte, 0);
                while left != 0 {
                    offsets[byte][found] = usize::trailing_zeros(left);
                    (left, found) = (left & (left - 1), found + 1);
                }
                byte += 1;
            }
            offsets
        };
        let room = self.room();
        let (mut start, mut filled) = (u32x8::splat(simd, start), 0);
        for byte in bits.to_le_bytes() {
            (u32x8::from_slice(simd, &BIT_OFFSETS[usize::from(byte)]) + start)
                .store_slice(&mut room[filled..filled + 8]);
            filled += byte.count_ones() as usize;
            start += 8;
        }
        self.count += filled;
    }

    #[inline(always)]
    fn room(&mut self) -> &mut [u32] {
        if self.buffer.len() < self.count + ROOM {
            self.buffer.resize(self.count + 4 * ROOM, 0);
        }
        &mut self.buffer[self.count..][..ROOM]
    }

    fn finish(self) {
        self.buffer.truncate(self.count);
    }
}

/// Whether the cell stands between quotes, and every quote inside it is doubled.
fn is_well_quoted(cell: &[u8]) -> bool {
    let [QUOTE, inner @ .., QUOTE] = cell else { return false };
    inner.iter().all(|&byte| byte != QUOTE) || inner.split(|&byte| byte != QUOTE).all(|quotes| quotes.len() % 2 == 0)
}

/// What a cell says: its bytes without blanks and quoting.
pub fn content(cell: &[u8]) -> Cow<'_, [u8]> {
    let cell = crate::table::cells::matching::trim(cell);
    if !is_well_quoted(cell) {
        return Cow::Borrowed(cell);
    }
    let inner = crate::table::cells::matching::trim(&cell[1..cell.len() - 1]);
    if !inner.contains(&QUOTE) {
        return Cow::Borrowed(inner);
    }
    let mut is_first_of_pair = false;
    let undoubled = inner.iter().copied().filter(|&byte| {
        is_first_of_pair = byte == QUOTE && !is_first_of_pair;
        !is_first_of_pair
    });
    Cow::Owned(undoubled.collect())
}

/// A quick form of [`content`] for the paths that accept only what they know: it takes off ASCII blanks and one pair
/// of quotes. It agrees with [`content`] whenever what is left has no quote in it and no blank at either end.
#[inline(always)]
pub fn narrow(text: &[u8], span: Range<usize>) -> Range<usize> {
    let Range { mut start, mut end } = span;
    match text[start..end] {
        [QUOTE, .., QUOTE] => return start + 1..end - 1,
        [first, .., last] | [first @ last] if first.min(last) > QUOTE => return start..end,
        _ => {}
    }
    while start < end && text[end - 1].is_ascii_whitespace() {
        end -= 1;
    }
    // Padding to a fixed width is common, so it is skipped eight bytes at a time.
    while let Some(word) = text[start..end].first_chunk::<8>() {
        let spaces = (u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8;
        start += spaces;
        if spaces < 8 {
            break;
        }
    }
    while start < end && text[start].is_ascii_whitespace() {
        start += 1;
    }
    if let [QUOTE, .., QUOTE] = text[start..end] { start + 1..end - 1 } else { start..end }
}
