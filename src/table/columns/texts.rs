//! A column of texts, end to end in one buffer, and the search of it.

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem::Finder;

use crate::theory::schema::{Placement, fold_value, is_blank};

/// A text for each row. An empty one is missing. Collect it from strings, which lose the blanks at their ends.
#[derive(Clone, Debug)]
pub struct Texts {
    /// Each text is UTF-8.
    bytes: Vec<u8>,
    /// Where each row's text starts, and then where the last ends.
    starts: Vec<usize>,
    /// The same texts without letter case, which all the tests of a column share.
    folded: OnceLock<Box<Texts>>,
}

impl Default for Texts {
    fn default() -> Texts {
        Texts::with_capacity(0)
    }
}

impl PartialEq for Texts {
    fn eq(&self, other: &Texts) -> bool {
        (&self.bytes, &self.starts) == (&other.bytes, &other.starts)
    }
}

impl<T: AsRef<str>> FromIterator<T> for Texts {
    fn from_iter<All: IntoIterator<Item = T>>(all: All) -> Texts {
        let mut texts = Texts::default();
        all.into_iter().for_each(|text| texts.push(text.as_ref().trim_matches(is_blank).as_bytes()));
        texts
    }
}

impl Texts {
    pub(crate) fn with_capacity(rows: usize) -> Texts {
        let mut starts = Vec::with_capacity(rows + 1);
        starts.push(0);
        Texts { bytes: Vec::with_capacity(16 * rows), starts, folded: OnceLock::new() }
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// A row's text, which is empty if it is missing.
    pub fn get(&self, row: usize) -> &str {
        str::from_utf8(self.bytes(row)).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn bytes(&self, row: usize) -> &[u8] {
        &self.bytes[self.starts[row]..self.starts[row + 1]]
    }

    /// The text must be UTF-8, and the column must not have been searched yet.
    #[inline]
    pub(crate) fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.starts.push(self.bytes.len());
    }

    /// Nothing if there is no memory for them.
    pub(crate) fn append(&mut self, more: &Texts) -> Option<()> {
        self.bytes.try_reserve(more.bytes.len()).and(self.starts.try_reserve(more.rows())).ok()?;
        (0..more.rows()).for_each(|row| self.push(more.bytes(row)));
        Some(())
    }

    fn folded(&self) -> &Texts {
        self.folded.get_or_init(|| {
            if self.bytes.is_ascii() {
                let (bytes, starts) = (self.bytes.to_ascii_lowercase(), self.starts.clone());
                return Box::new(Texts { bytes, starts, folded: OnceLock::new() });
            }
            let mut folded = Texts::with_capacity(self.rows());
            for row in 0..self.rows() {
                match self.bytes(row) {
                    text if text.is_ascii() => folded.push(text),
                    _ => folded.push(fold_value(self.get(row)).as_bytes()),
                }
            }
            folded.bytes.make_ascii_lowercase();
            Box::new(folded)
        })
    }

    /// Calls `found` at least once for each of these rows that has one of `parts`, which are folded and sorted.
    pub(crate) fn search(
        &self,
        rows: Range<usize>,
        placement: Placement,
        parts: &[String],
        mut found: impl FnMut(usize),
    ) {
        let folded = self.folded();
        if placement == Placement::Whole {
            let is_listed = |text: &[u8]| parts.binary_search_by(|part| part.as_bytes().cmp(text)).is_ok();
            return rows.filter(|&row| is_listed(folded.bytes(row))).for_each(found);
        }
        for part in parts.iter().map(String::as_bytes) {
            // Most texts differ in their first byte, which is quicker to compare than a slice is.
            let is_at = |text: &[u8], at: usize| text.get(at) == part.first() && text[at..].starts_with(part);
            let offset =
                |text: &[u8]| if placement == Placement::End { text.len().wrapping_sub(part.len()) } else { 0 };
            match placement {
                Placement::Anywhere => folded.scan(rows.clone(), part, &mut found),
                _ => {
                    rows.clone().filter(|&row| is_at(folded.bytes(row), offset(folded.bytes(row)))).for_each(&mut found)
                }
            }
        }
    }

    /// One search runs through all the rows' text, which is far quicker than one for each row.
    fn scan(&self, rows: Range<usize>, part: &[u8], mut found: impl FnMut(usize)) {
        let (finder, end, mut row) = (Finder::new(part), self.starts[rows.end], rows.start);
        while let Some(offset) = finder.find(&self.bytes[self.starts[row]..end]) {
            let at = self.starts[row] + offset;
            while self.starts[row + 1] <= at {
                row += 1;
            }
            // If the first match in a row runs over its end, so would any later one.
            if at + part.len() <= self.starts[row + 1] {
                found(row);
            }
            row += 1;
        }
    }
}
