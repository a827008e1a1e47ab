//! Joins the stretches of each record, reduces their hits as was asked, and counts what it sees.

use std::collections::BTreeSet;
use std::io;

use super::search::{Searched, Site};
use super::{ScanSummary, Selection};

/// So many records' lengths are kept, to stand for those of all.
const SAMPLED_RECORDS: usize = 10_000;

const NAMED_RECORDS: usize = 5;

pub struct Selector<F> {
    give: F,
    summary: ScanSummary,
    /// The record that is being read, with no sites.
    record: Option<Searched>,
    /// Sites that may yet lose to a later one, and the best of them.
    pending: Vec<Site>,
    best: Option<Site>,
    /// Where the first hit of the last clump ends.
    clump_end: u64,
    /// For the first records, their windows on one strand.
    record_windows: Vec<u64>,
}

impl<F: FnMut(&str, &Site) -> io::Result<()>> Selector<F> {
    pub fn new(selection: Selection, window: usize, give: F) -> Selector<F> {
        let summary = ScanSummary { selection, window, ..ScanSummary::default() };
        Selector {
            give,
            summary,
            record: None,
            pending: Vec::new(),
            best: None,
            clump_end: 0,
            record_windows: Vec::new(),
        }
    }

    pub fn add(&mut self, mut searched: Searched) -> io::Result<()> {
        let sites = std::mem::take(&mut searched.sites);
        match &mut self.record {
            Some(record) if record.stretch.record == searched.stretch.record => {
                (record.end, record.windows) = (searched.end, record.windows + searched.windows);
            }
            _ => {
                self.end_record()?;
                self.record = Some(searched);
            }
        }
        for site in sites {
            // Nothing later can overlap the best site, which in turn beats all that stand between it and this one.
            let is_clear = self.best.is_some_and(|best| site.start >= best.start + self.summary.window as u64);
            match self.summary.selection {
                Selection::All => self.give(&site)?,
                Selection::NonOverlapping if is_clear => self.flush().map(|()| self.hold(site))?,
                Selection::NonOverlapping => self.hold(site),
                Selection::Best => self.best = self.best.filter(|best| !site.beats(best)).or(Some(site)),
            }
        }
        Ok(())
    }

    fn hold(&mut self, site: Site) {
        self.pending.push(site);
        self.best = self.best.filter(|best| !site.beats(best)).or(Some(site));
    }

    fn give(&mut self, site: &Site) -> io::Result<()> {
        self.summary.hits += u64::from(site.is_hit);
        if site.is_hit && site.start >= self.clump_end {
            self.summary.clumps += 1;
            self.clump_end = site.start + self.summary.window as u64;
        }
        (self.give)(self.record.as_ref().map_or("", |record| &record.stretch.name), site)
    }

    fn flush(&mut self) -> io::Result<()> {
        let (mut sites, best) = (std::mem::take(&mut self.pending), self.best.take());
        if self.summary.selection == Selection::Best {
            return best.iter().try_for_each(|best| self.give(best));
        }
        let (mut starts, reach) = (BTreeSet::new(), self.summary.window as u64 - 1);
        sites.sort_by(|one, other| other.score.total_cmp(&one.score));
        sites.retain(|Site { start, .. }| {
            starts.range(start.saturating_sub(reach)..=start + reach).next().is_none() && starts.insert(*start)
        });
        sites.sort_by_key(|site| site.start);
        sites.iter().try_for_each(|site| self.give(site))
    }

    fn end_record(&mut self) -> io::Result<()> {
        self.flush()?;
        self.clump_end = 0;
        if let Some(Searched { stretch, end, windows, strands, .. }) = self.record.take() {
            let summary = &mut self.summary;
            summary.records += 1;
            summary.unscanned_records += u64::from(windows == 0);
            if windows == 0 && summary.unscanned_names.len() < NAMED_RECORDS {
                summary.unscanned_names.push(stretch.name.to_string());
            }
            summary.bases += end;
            summary.windows += windows * strands;
            summary.masked_windows += ((end + 1).saturating_sub(summary.window as u64) - windows) * strands;
            self.record_windows.extend((self.record_windows.len() < SAMPLED_RECORDS).then_some(windows));
        }
        Ok(())
    }

    /// The summary, and how many windows each of the first records has on one strand.
    pub fn finish(mut self) -> io::Result<(ScanSummary, Vec<u64>)> {
        self.end_record()?;
        Ok((self.summary, self.record_windows))
    }
}
