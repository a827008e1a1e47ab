//! What a scan has found, beside what chance would give.

use std::fmt;

use serde_json::{Value, json};

use super::{Figures, count, grouped};
use crate::explain::wording::shortened;
use crate::scan::{Chance, ScanSummary, Selection};

/// To two digits, which is all that a sample gives.
fn roughly(number: f64) -> String {
    let rounded: f64 = format!("{number:.1e}").parse().unwrap_or(number);
    if rounded < 10.0 { rounded.to_string() } else { grouped(rounded as usize) }
}

impl fmt::Display for ScanSummary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let many = |number: u64, noun| count(number as usize, noun);
        let (records, windows) = (many(self.records, "record"), many(self.windows, "window"));
        writeln!(f, "Scanned {} in {records}: {windows} of {}.", many(self.bases, "base"), self.window)?;
        if self.masked_windows > 0 {
            writeln!(f, "Not counted: {} with an N or a masked base.", many(self.masked_windows, "window"))?;
        }
        if self.unscanned_records > 0 {
            let names = Vec::from_iter(self.unscanned_names.iter().map(|name| shortened(name))).join(", ");
            let more = if self.unscanned_records > self.unscanned_names.len() as u64 { ", ..." } else { "" };
            writeln!(f, "Too short, or masked all along: {} ({names}{more}).", many(self.unscanned_records, "record"))?;
        }
        match self.selection {
            Selection::All => write!(f, "Found {}.", many(self.hits, "hit"))?,
            Selection::NonOverlapping => write!(f, "Found {}, without overlaps.", many(self.hits, "hit"))?,
            Selection::Best => write!(f, "Found a hit in {}.", many(self.hits, "record"))?,
        }
        let Some(Chance { hits, is_bound }) = self.chance else { return writeln!(f) };
        let size = if is_bound { "fewer than" } else { "about" };
        writeln!(f, " Random sequence of the same composition would give {size} {}.", roughly(hits))?;
        if !is_bound && self.hits > 0 && 2.0 * hits > self.hits as f64 {
            writeln!(f, "So most of these hits could be chance.")?;
        }
        Ok(())
    }
}

impl Figures for ScanSummary {
    fn json(&self) -> Value {
        json!({
            "records": self.records,
            "unscanned_records": self.unscanned_records,
            "unscanned_names": self.unscanned_names,
            "bases": self.bases,
            "window": self.window,
            "windows": self.windows,
            "masked_windows": self.masked_windows,
            "hits": self.hits,
            "chance_hits": self.chance.map(|chance| chance.hits),
            "chance_is_bound": self.chance.map(|chance| chance.is_bound),
        })
    }
}
