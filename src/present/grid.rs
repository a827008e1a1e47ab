//! Aligned columns of text, and the way that numbers are written in them.

use std::fmt;

use unicode_width::UnicodeWidthStr;

/// Rows of cells. The first columns are words, set left; the others are figures, set right.
#[derive(Clone, Debug)]
pub struct Grid {
    word_columns: usize,
    rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new(word_columns: usize) -> Grid {
        Grid { word_columns, rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<String>>) -> &mut Grid {
        self.rows.push(cells.into_iter().map(Into::into).collect());
        self
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut widths = vec![0; self.rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &self.rows {
            row.iter().zip(&mut widths).for_each(|(cell, width)| *width = cell.width().max(*width));
        }
        for row in &self.rows {
            let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
                let padding = " ".repeat(width - cell.width());
                if column < self.word_columns { format!("{cell}{padding}") } else { format!("{padding}{cell}") }
            });
            writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

/// A share from 0 to 1, as in `97.3%`. Only all and nothing are written as `100.0%` and `0.0%`.
pub fn percent(share: f64) -> String {
    let digits = (1..6).find(|&digits| share.min(1.0 - share) * 10f64.powi(digits + 2) >= 0.5).unwrap_or(1);
    format!("{:.*}%", digits as usize, 100.0 * share)
}

/// A whole number, as in `3,190`.
pub(crate) fn grouped(number: usize) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// So many of something, as in `1 row` and `3,190 rows`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 {
        ""
    } else if noun.ends_with('s') {
        "es"
    } else {
        "s"
    };
    format!("{} {noun}{ending}", grouped(number))
}
