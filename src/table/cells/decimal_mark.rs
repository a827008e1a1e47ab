//! What a table's cells show of its decimal mark. Every column counts, whether it is read or not.
//!
//! The first rows settle the mark. If a number such as `1.500` is then read by it, the other rows must not contradict it.

use std::sync::atomic::{AtomicBool, Ordering};

use super::matching::means_missing;
use super::number::{Notation, is_currency, parse};
use super::untyped::Cells;
use crate::table::error::{CellProblem, Place, Problem, TableError};
use crate::table::options::Decimal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// It counts only if nothing proves the other mark.
    Weak,
    /// It casts doubt even on a proof of the other mark.
    Strong,
    /// A number that can be read in one way only, in a column of numbers.
    Proof,
}

/// A cell that speaks for a mark.
#[derive(Clone, Debug)]
struct TellingCell {
    strength: Strength,
    value: String,
    place: Option<Place>,
}

#[derive(Debug, Default)]
pub struct MarkEvidence {
    /// The strongest for each [`Decimal`].
    witnesses: [Option<TellingCell>; 2],
    /// The first cell of a number column that has two readings, and whose column proves neither.
    ambiguous: Option<Ambiguous>,
}

#[derive(Debug)]
struct Ambiguous {
    column: usize,
    value: String,
    readings: [f64; 2],
    part: Option<String>,
    place: Option<Place>,
}

/// The columns to look at.
pub struct WatchedColumns {
    pub columns: Vec<usize>,
    /// Those that are read as numbers, in rising order.
    pub numbers: Vec<usize>,
    pub separator: Option<u8>,
}

impl MarkEvidence {
    pub fn of(rows: &dyn Cells, scope: &WatchedColumns) -> MarkEvidence {
        let mut evidence = MarkEvidence::default();
        let mut first_ambiguous: Option<(usize, usize, [f64; 2])> = None;
        let text = |row, column| String::from_utf8_lossy(&rows.content(row, column)).into_owned();
        if !rows.may_show(Decimal::Point) && !rows.may_show(Decimal::Comma) {
            return evidence;
        }
        let is_marked = |byte: &u8| matches!(byte, b'.' | b',' | 0x80..);
        let has_marks =
            |&&column: &&usize| (0..rows.count()).any(|row| rows.content(row, column).iter().any(is_marked));
        for &column in scope.columns.iter().filter(has_marks) {
            let found = ColumnEvidence::of(rows, column, scope.separator);
            for (decimal, strength, row) in found.witnesses {
                let best = &mut evidence.witnesses[decimal as usize];
                if best.as_ref().is_none_or(|best| strength > best.strength) {
                    *best = Some(TellingCell { strength, value: text(row, column), place: rows.place(row, column).1 });
                }
            }
            if let Some((row, readings)) = found.ambiguous
                && scope.numbers.binary_search(&column).is_ok()
                && first_ambiguous.is_none_or(|(first, ..)| row < first)
            {
                first_ambiguous = Some((row, column, readings));
            }
        }
        evidence.ambiguous = first_ambiguous.map(|(row, column, readings)| {
            let (part, place) = rows.place(row, column);
            Ambiguous { column, value: text(row, column), readings, part, place }
        });
        evidence
    }

    pub fn notation(&self, separator: Option<u8>) -> Notation {
        use Strength::{Proof, Strong};
        match self.witnesses.each_ref().map(|witness| witness.as_ref().map(|witness| witness.strength)) {
            [Some(Strong | Proof), Some(Strong | Proof)] => Notation::Unknown,
            [Some(Proof), _] => Notation::Known(Decimal::Point),
            [_, Some(Proof)] => Notation::Known(Decimal::Comma),
            [Some(_), None] if separator == Some(b',') => Notation::Known(Decimal::Point),
            [_, None] if separator != Some(b';') => Notation::LikelyPoint,
            _ => Notation::Unknown,
        }
    }

    fn merge(&mut self, later: MarkEvidence) {
        for (best, later) in self.witnesses.iter_mut().zip(later.witnesses) {
            if later.as_ref().map(|it| it.strength) > best.as_ref().map(|it| it.strength) {
                *best = later;
            }
        }
        self.ambiguous = self.ambiguous.take().or(later.ambiguous);
    }

    /// Whether a number depends on the mark, or may yet do so while nothing has proved it.
    pub fn needs_watching(&self) -> bool {
        let is_proof = |witness: &TellingCell| witness.strength == Strength::Proof;
        self.ambiguous.is_some() || !self.witnesses.iter().flatten().any(is_proof)
    }
}

/// Looks through the whole table for what contradicts the mark that it is read with.
pub struct Watch {
    pub scope: WatchedColumns,
    decimal: Decimal,
    /// Whether the first rows already have an ambiguous number.
    has_ambiguous: bool,
    is_over: AtomicBool,
}

impl Watch {
    pub fn new(scope: WatchedColumns, decimal: Decimal, first_rows: &MarkEvidence) -> Watch {
        Watch { scope, decimal, has_ambiguous: first_rows.ambiguous.is_some(), is_over: AtomicBool::new(false) }
    }

    /// May be called in any order, on any thread.
    pub fn look(&self, rows: &dyn Cells) -> MarkEvidence {
        let is_of_interest = !self.is_over.load(Ordering::Relaxed)
            && (rows.may_show(self.decimal.other()) || (!self.has_ambiguous && rows.may_show(self.decimal)));
        if is_of_interest { MarkEvidence::of(rows, &self.scope) } else { MarkEvidence::default() }
    }

    /// Must be called in the table's order, so that the outcome does not depend on what `look` was spared.
    pub fn judge(&self, so_far: &mut MarkEvidence, later: MarkEvidence, names: &[String]) -> Result<(), TableError> {
        if self.is_over.load(Ordering::Relaxed) {
            return Ok(());
        }
        so_far.merge(later);
        let holds = so_far.notation(self.scope.separator).plain_mark() == Some(self.decimal.mark());
        self.is_over.store(holds && !so_far.needs_watching(), Ordering::Relaxed);
        match (&so_far.ambiguous, &so_far.witnesses[self.decimal.other() as usize]) {
            (Some(Ambiguous { column, value, readings: [point, comma], part, place }), Some(witness)) if !holds => {
                let problem = CellProblem::ContestedNumber {
                    point: *point,
                    comma: *comma,
                    witness: witness.value.clone(),
                    place: witness.place,
                    suggests: self.decimal.other(),
                };
                let problem = Problem::Cell { column: names[*column].clone(), value: value.clone(), problem };
                Err(TableError { part: part.clone(), place: *place, problem: Box::new(problem) })
            }
            _ => Ok(()),
        }
    }
}

/// What one column shows, by rows.
#[derive(Default)]
struct ColumnEvidence {
    witnesses: Vec<(Decimal, Strength, usize)>,
    ambiguous: Option<(usize, [f64; 2])>,
}

/// The first row of each sort of cell in a column.
#[derive(Default)]
struct FirstRows {
    /// A number that only a decimal comma explains.
    comma: Option<usize>,
    /// The same with a unit or other words, or `700 €`, which is how those who use a decimal comma write money.
    comma_hint: Option<usize>,
    /// By the decimal mark under which their one separator groups thousands: those that end in zero, and money.
    round: [Option<usize>; 2],
    money: [Option<usize>; 2],
}

impl ColumnEvidence {
    fn of(rows: &dyn Cells, column: usize, separator: Option<u8>) -> ColumnEvidence {
        let (mut firsts, mut ambiguous) = (FirstRows::default(), None);
        let (mut numbers, mut words, mut has_lists, mut has_short_integer) = (0, 0, false, false);
        for row in 0..rows.count() {
            let cell = &*rows.content(row, column);
            let has = |mark: Decimal| cell.windows(2).any(|pair| pair[0] == mark.mark() && pair[1].is_ascii_digit());
            if means_missing(cell) {
                continue;
            } else if cell.ends_with("€".as_bytes()) && cell[0].is_ascii_digit() {
                firsts.comma_hint.get_or_insert(row);
            }
            if !has(Decimal::Point) && !has(Decimal::Comma) {
                let number = parse(cell, Decimal::Point);
                *if number.is_some() { &mut numbers } else { &mut words } += 1;
                has_short_integer |= number.is_some_and(|number| (1.0..1000.0).contains(&number.abs()));
                continue;
            } else if !rows.is_text(row, column) {
                continue;
            }
            match (parse(cell, Decimal::Point), parse(cell, Decimal::Comma)) {
                (Some(_), None) if firsts.comma.is_none() && numbers >= words => {
                    return ColumnEvidence { witnesses: vec![(Decimal::Point, Strength::Proof, row)], ambiguous: None };
                }
                // Between commas, `1.234.567` is likelier a slip than a reason to read every `1.234` as thousands.
                (None, Some(_)) if has(Decimal::Comma) || separator.is_some_and(|separator| separator != b',') => {
                    firsts.comma.get_or_insert(row);
                }
                (None, Some(_)) => _ = firsts.comma_hint.get_or_insert(row),
                (Some(point), Some(comma)) => {
                    ambiguous.get_or_insert((row, [point, comma]));
                    let grouping = if has(Decimal::Point) { Decimal::Comma } else { Decimal::Point };
                    if is_money(cell, grouping) {
                        firsts.money[grouping as usize].get_or_insert(row);
                    } else if cell.iter().rfind(|byte| byte.is_ascii_digit()) == Some(&b'0') {
                        firsts.round[grouping as usize].get_or_insert(row);
                    }
                }
                (Some(_), None) => {}
                (None, None) => {
                    words += 1;
                    if has(Decimal::Comma) && has_decimal_comma(cell) {
                        firsts.comma_hint.get_or_insert(row);
                    } else {
                        has_lists |= has(Decimal::Comma);
                    }
                    continue;
                }
            }
            numbers += 1;
        }

        // `1,2` beside `1,2,3` is a list.
        if let Some(row) = firsts.comma.filter(|_| numbers >= words && !has_lists) {
            return ColumnEvidence { witnesses: vec![(Decimal::Comma, Strength::Proof, row)], ambiguous: None };
        }
        let hint = firsts.comma.or(firsts.comma_hint);
        let mut witnesses = Vec::from_iter(hint.map(|row| (Decimal::Comma, Strength::Weak, row)));
        // Money seldom has three decimals, and whoever wrote 4.5 as `4.500` would not write 900 as `900`.
        for decimal in [Decimal::Point, Decimal::Comma] {
            let strong_if = |is_strong| if is_strong { Strength::Strong } else { Strength::Weak };
            let round = firsts.round[decimal as usize].filter(|_| has_short_integer);
            let suits_separator = decimal == Decimal::Comma && separator == Some(b';');
            witnesses.extend(firsts.money[decimal as usize].map(|row| (decimal, strong_if(has_short_integer), row)));
            witnesses.extend(round.map(|row| (decimal, strong_if(suits_separator), row)));
        }
        ColumnEvidence { witnesses, ambiguous }
    }
}

/// Any currency may group its thousands with points. Only dollars and pounds are sure to have no decimal comma.
fn is_money(cell: &[u8], decimal: Decimal) -> bool {
    str::from_utf8(cell).is_ok_and(|cell| match decimal {
        Decimal::Point => cell.starts_with(['$', '£']),
        Decimal::Comma => cell.contains(is_currency),
    })
}

/// Whether the one number among the cell's words, as in `12,5 kg`, needs a decimal comma.
fn has_decimal_comma(cell: &[u8]) -> bool {
    let ends = cell.iter().position(u8::is_ascii_digit).zip(cell.iter().rposition(u8::is_ascii_digit));
    let digits = ends.map_or(cell, |(first, last)| &cell[first..=last]);
    parse(digits, Decimal::Comma).is_some() && parse(digits, Decimal::Point).is_none()
}
