//! Finds the rows of a report that are not data: totals, subtotals and the footnotes below them.
//!
//! A label such as `Total` makes a row a candidate, and its numbers decide. Every column counts, whether it is read or
//! not. Chunks are judged apart, so a total over rows in other chunks is known by its size beside the first rows.

mod labels;
mod sums;

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use self::labels::{TotalLabel, may_have_totals, starts_a_footnote};
use self::sums::{Fit, Sums, Unseen, add_up, readings};
use crate::table::cells::matching::{fold_value, means_missing};
use crate::table::cells::placeholder::is_formula_error;
use crate::table::cells::untyped::Cells;
use crate::table::error::Problem;
use crate::theory::schema::{Schema, Value};

/// How many rows of totals, or of footnotes, may close a table.
const FOOTER_ROWS: usize = 16;

/// So few rows are quicker to look at than to rule out.
const FEW_ROWS: usize = 200;

/// A label is among this many of a row's first cells that are not blank.
const LABEL_CELLS: usize = 3;

/// A label that has been on this many more rows of data than totals is a value, and not worth more arithmetic.
const MAX_FALSE_LABELS: isize = 8;

/// Consecutive rows of a table.
pub struct RowRun<'a> {
    pub rows: &'a dyn Cells,
    /// What the rows were cut from.
    pub text: &'a [u8],
    pub is_first: bool,
    pub is_last: bool,
    /// Whether there is an empty row above this one.
    pub follows_gap: &'a dyn Fn(usize) -> bool,
}

/// The values that a theory declares, and that would otherwise label a total. Rows that hold one are data.
pub fn declared_labels(schema: Option<&Schema>) -> HashSet<String> {
    let fields = schema.into_iter().flat_map(|schema| schema.inputs.iter().chain([&schema.output]));
    let spellings =
        fields.filter_map(|field| field.kind.category()).flat_map(|it| &it.values).flat_map(Value::all_spellings);
    spellings.filter(|spelling| TotalLabel::of(spelling.as_bytes()).is_some()).map(|it| fold_value(it)).collect()
}

pub struct Totals<'a> {
    width: usize,
    declared: HashSet<String>,
    /// The first rows, and their sums if they have been needed.
    sample: &'a (dyn Cells + Sync),
    sample_sums: OnceLock<Sums>,
    has_subtotals: bool,
}

enum RowKind {
    Data,
    Total,
    /// Neither keeping the row nor leaving it out is safe.
    Doubtful(&'static str),
}

impl<'a> Totals<'a> {
    /// `sample`, which is cut from `text`, may be empty if the table is one run.
    pub fn new(width: usize, declared: HashSet<String>, sample: &'a (dyn Cells + Sync), text: &[u8]) -> Totals<'a> {
        let mut totals = Totals { width, declared, sample, sample_sums: OnceLock::new(), has_subtotals: false };
        let run = RowRun { rows: sample, text, is_first: true, is_last: false, follows_gap: &|_| false };
        totals.has_subtotals = totals.find(&run).is_ok_and(|found| found.iter().any(|&row| row > 0));
        totals
    }

    /// The rows to leave out, in rising order, or a row that may be a total.
    pub fn find(&self, run: &RowRun) -> Result<Vec<usize>, (usize, Problem)> {
        let count = run.rows.count();
        let lone = (0..count).rev().take(FOOTER_ROWS).take_while(|&row| run.is_last && self.is_lone(run.rows, row));
        let end = count - lone.count();
        let mut found = self.find_totals(run, end)?;
        let follows_total = |row: usize| row > 0 && found.last() == Some(&(row - 1));
        let first_note = (end..count).find(|&row| follows_total(row) || self.is_footnote(run, row));
        found.extend(first_note.unwrap_or(count)..count);
        Ok(found)
    }

    /// Among the rows before `end`.
    fn find_totals(&self, run: &RowRun, end: usize) -> Result<Vec<usize>, (usize, Problem)> {
        let (mut sums, mut summed) = (Sums::new(self.width), 0);
        let mut found: Vec<(usize, Vec<u8>)> = Vec::new();
        // For each label, how many more of its rows are data than totals.
        let mut false_labels: HashMap<Vec<u8>, isize> = HashMap::default();
        let is_in_footer = |row: usize| run.is_last && row + FOOTER_ROWS >= end;
        let is_suspect =
            end <= FEW_ROWS || self.has_subtotals || may_have_totals(run.text, run.is_first || run.is_last);
        let (top, bottom) =
            (usize::from(run.is_first), if run.is_last { end.saturating_sub(FOOTER_ROWS) } else { end });
        for row in if is_suspect { (0..end).chain(0..0) } else { (0..top).chain(bottom..end) } {
            let is_final = run.is_last && row + 1 == end;
            let Some(candidate) = self.candidate(run.rows, row, is_final) else { continue };
            let text = run.rows.content(row, candidate.column).into_owned();
            let times_false = false_labels.entry(text.clone()).or_default();
            let follows_total = found.last().is_some_and(|(last, _)| last + 1 == row);
            let is_possible = match candidate.label {
                Some(TotalLabel::Mean) => is_in_footer(row) && *times_false <= 0,
                Some(TotalLabel::OtherStatistic) => is_in_footer(row) && follows_total,
                Some(TotalLabel::SureTotal) => true,
                _ => is_final || (!candidate.has_words && *times_false < MAX_FALSE_LABELS),
            };
            let verdict = if !is_possible {
                RowKind::Data
            } else if row == 0 && run.is_first {
                self.judge_first_row(run, end, &candidate)
            } else {
                (summed..row).for_each(|above| sums.add(run.rows, above));
                summed = row;
                let context =
                    Surroundings { is_final, follows_total, has_totals: self.has_subtotals || !found.is_empty() };
                self.judge(run, row, &candidate, &sums, context)
            };
            match verdict {
                RowKind::Data => *times_false += 1,
                RowKind::Total => {
                    *times_false -= 1;
                    found.push((row, text));
                    sums.end_group();
                    summed = row + 1;
                }
                RowKind::Doubtful(cause) => return Err((row, Problem::DoubtfulTotal { cause })),
            }
        }
        // Where a label is mostly on rows of data, one of them may add up by chance.
        let closing = found.iter().rev().zip((0..end).rev()).take_while(|(total, row)| run.is_last && total.0 == *row);
        let footer = end - closing.count();
        let is_total = |(row, text): &(usize, Vec<u8>)| *row >= footer || false_labels[text] <= 0;
        Ok(found.into_iter().filter(is_total).map(|(row, _)| row).collect())
    }

    /// The table's final row needs no label, if it starts with a blank.
    fn candidate(&self, rows: &dyn Cells, row: usize, is_final: bool) -> Option<PossibleTotal> {
        let first_cells = self.filled(rows, row).take(LABEL_CELLS);
        let labels = first_cells.filter_map(|(column, cell)| Some((column, Some(TotalLabel::of(&cell)?), cell)));
        let labelled = labels.min_by_key(|&(_, label, _)| label);
        let unlabelled = || (is_final && rows.content(row, 0).is_empty()).then_some((0, None, Cow::default()));
        let (column, label, text) = labelled.or_else(unlabelled)?;
        if self.declared.contains(&fold_value(&String::from_utf8_lossy(&text))) {
            return None;
        }
        let mut candidate = PossibleTotal { column, label, ..PossibleTotal::default() };
        // A merged label fills several cells.
        for (other, cell) in self.filled(rows, row).filter(|(_, cell)| *cell != text) {
            let is_sum = |name: &[u8]| cell.to_ascii_uppercase().starts_with(name);
            let repeats = || row > 0 && rows.content(row - 1, other) == cell;
            match readings(&cell) {
                _ if other < column && repeats() => candidate.has_group = true,
                _ if other < column => candidate.has_key = true,
                Some(readings) => candidate.numbers.push((other, readings)),
                None if is_sum(b"=SUM(") || is_sum(b"=SUBTOTAL(") => candidate.sum_formulas += 1,
                None if !is_word(&cell) => {}
                None if repeats() => candidate.has_repeated_words = true,
                None => candidate.has_words = true,
            }
        }
        Some(candidate)
    }

    fn judge(
        &self,
        run: &RowRun,
        row: usize,
        candidate: &PossibleTotal,
        sums: &Sums,
        context: Surroundings,
    ) -> RowKind {
        let rows = run.rows;
        let unseen = match run.is_first {
            true => Unseen::Nothing,
            false if self.has_subtotals && candidate.label != Some(TotalLabel::Mean) => Unseen::RestOfGroup,
            false => Unseen::Like(self.sample_sums.get_or_init(|| self.sums_of(self.sample, 0..self.sample.count()))),
        };
        let names_its_group = row > 0 && {
            let (cell, above) = (rows.content(row, candidate.column), rows.content(row - 1, candidate.column));
            !above.is_empty() && cell != above && (cell.starts_with(&above) || cell.ends_with(&above))
        };
        let least_terms = if context.has_totals || names_its_group { 1 } else { 2 };
        let fits = candidate.fits(sums, least_terms, unseen);
        let is_plain = !candidate.has_words && !candidate.has_repeated_words && !candidate.has_key && !fits.is_empty();
        let is_total = match candidate.label {
            Some(TotalLabel::SureTotal) => (!candidate.has_key && !fits.is_empty()) || add_up(&fits),
            Some(TotalLabel::Total | TotalLabel::QualifiedTotal) => {
                // A company in a list has a key of its own, and its number may be the sum of two others by chance.
                let is_telling = fits.contains(&Fit::Sum) || candidate.has_group || !candidate.has_key;
                let is_subtotal = names_its_group || (candidate.has_group && fits.contains(&Fit::Sum));
                !candidate.has_words && (is_subtotal || !candidate.has_repeated_words) && is_telling && add_up(&fits)
            }
            Some(TotalLabel::Mean) => is_plain && (context.follows_total || fits.iter().all(|&fit| fit == Fit::Mean)),
            Some(TotalLabel::OtherStatistic) => is_plain,
            None => is_plain && sums.has_only_words(0) && add_up(&fits) && fits.contains(&Fit::Sum),
        };
        let lacks_words =
            || (0..self.width).any(|column| sums.has_only_words(column) && rows.content(row, column).is_empty());
        let is_largest = || candidate.numbers.iter().any(|&(column, readings)| sums.is_largest(column, readings));
        if is_total {
            RowKind::Total
        } else if !context.is_final || candidate.label != Some(TotalLabel::Total) {
            RowKind::Data
        } else if fits.contains(&Fit::Sum) && add_up(&fits) {
            RowKind::Doubtful("it adds up, but has words in it as the rows above do")
        } else if is_plain && is_largest() && (lacks_words() || (run.follows_gap)(row)) {
            RowKind::Doubtful("it is set apart from the rows above, but is not their sum")
        } else {
            RowKind::Data
        }
    }

    /// Some reports have their total at the top.
    fn judge_first_row(&self, run: &RowRun, end: usize, candidate: &PossibleTotal) -> RowKind {
        let is_labelled =
            matches!(candidate.label, Some(TotalLabel::SureTotal | TotalLabel::Total | TotalLabel::QualifiedTotal));
        if !is_labelled || candidate.has_words || candidate.has_key {
            return RowKind::Data;
        }
        let has_label = |row: usize| {
            matches!(
                TotalLabel::of(&run.rows.content(row, candidate.column)),
                Some(TotalLabel::SureTotal | TotalLabel::Total)
            )
        };
        let below = self.sums_of(run.rows, (1..end).filter(|&row| !has_label(row)));
        let fits = candidate.fits(&below, 2, if run.is_last { Unseen::Nothing } else { Unseen::Like(&below) });
        let is_sure = candidate.label == Some(TotalLabel::SureTotal) && !fits.is_empty();
        if is_sure || (add_up(&fits) && fits.contains(&Fit::Sum)) { RowKind::Total } else { RowKind::Data }
    }

    fn sums_of(&self, rows: &dyn Cells, which: impl Iterator<Item = usize>) -> Sums {
        let mut sums = Sums::new(self.width);
        which.for_each(|row| sums.add(rows, row));
        sums
    }

    fn filled<'r>(&self, rows: &'r dyn Cells, row: usize) -> impl Iterator<Item = (usize, Cow<'r, [u8]>)> + use<'r> {
        (0..self.width).map(move |column| (column, rows.content(row, column))).filter(|(_, cell)| !cell.is_empty())
    }

    /// Whether the row is one piece of text, which may be merged over several cells, or a pair such as `Author:,Ada`.
    fn is_lone(&self, rows: &dyn Cells, row: usize) -> bool {
        let mut cells = self.filled(rows, row).map(|(_, cell)| cell);
        let Some(first) = cells.next().filter(|first| readings(first).is_none()) else { return false };
        let is_pair = first.ends_with(b":") && TotalLabel::of(&first).is_none();
        cells.filter(|cell| *cell != first).count() <= usize::from(is_pair)
    }

    /// A lone row may also be a name whose other cells are missing.
    fn is_footnote(&self, run: &RowRun, row: usize) -> bool {
        let Some((column, cell)) = self.filled(run.rows, row).next() else { return false };
        let text = String::from_utf8_lossy(&cell);
        let is_phrase = text.contains(':') || text.split_whitespace().count() > 2;
        let starts_its_row = row > 0 && self.filled(run.rows, row - 1).next().is_some_and(|above| column <= above.0);
        let is_below_numbers = || readings(&run.rows.content(row - 1, column)).is_some();
        match starts_its_row {
            true => starts_a_footnote(&text) || (is_phrase && ((run.follows_gap)(row) || is_below_numbers())),
            false => row == 0 && !run.is_first && starts_a_footnote(&text),
        }
    }
}

/// A row that may be a total.
#[derive(Default)]
struct PossibleTotal {
    column: usize,
    label: Option<TotalLabel>,
    /// Before the label: a cell that repeats the one above, and one that does not.
    has_group: bool,
    has_key: bool,
    /// After the label, by column.
    numbers: Vec<(usize, [f64; 2])>,
    /// Those that have no saved result.
    sum_formulas: usize,
    /// Those that repeat the cell above, as a unit does, and any others.
    has_repeated_words: bool,
    has_words: bool,
}

impl PossibleTotal {
    fn fits(&self, sums: &Sums, least_terms: usize, unseen: Unseen) -> Vec<Fit> {
        let numbers = self.numbers.iter().map(|&(column, readings)| sums.fit(column, readings, least_terms, unseen));
        numbers.chain(std::iter::repeat_n(Fit::Sum, self.sum_formulas)).collect()
    }
}

/// Where a candidate stands.
#[derive(Clone, Copy)]
struct Surroundings {
    is_final: bool,
    follows_total: bool,
    /// Whether there is a total anywhere above it.
    has_totals: bool,
}

/// Not a dash, a formula or its error, which a row of totals may have where there is nothing to add.
fn is_word(cell: &[u8]) -> bool {
    let text = String::from_utf8_lossy(cell);
    text.contains(char::is_alphanumeric) && !means_missing(cell) && !text.starts_with('=') && !is_formula_error(&text)
}
