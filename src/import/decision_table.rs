//! Reads a decision table: finds its header and what each column is for, and makes a branch of each row below.

use std::collections::HashSet;
use std::ops::Range;

use super::error::{ImportError, Outcome, Position, quoted, refuse};
use super::expression::{Branch, Rules};
use super::unary_tests::CellReader;
use crate::table::{Grid, GridRow, ReadOptions, fold_name};

/// Headings of a column that names the rules. DMN writes its hit policy there.
const RULE_NAMES: [&str; 16] = [
    "",
    "#",
    "rule",
    "rules",
    "rule_id",
    "ruleid",
    "rule_no",
    "rule_#",
    "rule_number",
    "rule_name",
    "id",
    "no",
    "nr",
    "first",
    "unique",
    "any",
];
const FIRST_MATCH_POLICIES: [&str; 3] = ["f", "u", "a"];
const OTHER_POLICIES: [&str; 12] =
    ["p", "c", "c+", "c<", "c>", "c#", "r", "o", "priority", "collect", "rule_order", "output_order"];
const REASONS: [&str; 5] = ["reason", "reasons", "reason_code", "because", "why"];
const REMARKS: [&str; 11] = [
    "",
    "annotation",
    "annotations",
    "description",
    "comment",
    "comments",
    "note",
    "notes",
    "remark",
    "remarks",
    "source",
];

const LAYOUT: &str = "give it a header, a column for each input and then one for the answer, and a row for each rule";

pub struct DecisionTable {
    header: GridRow,
    rows: Vec<GridRow>,
    titles: Vec<String>,
    separator: Option<u8>,
    /// The columns, by what they hold.
    names: Option<usize>,
    inputs: Range<usize>,
    answer: usize,
}

impl DecisionTable {
    /// The label, if a column has its name, is the answer.
    pub fn read(bytes: &[u8], options: &ReadOptions) -> Outcome<DecisionTable> {
        let Grid { mut rows, separator } = Grid::read(bytes, options).map_err(ImportError::Table)?;
        let filled = |row: &GridRow| row.cells.iter().filter(|cell| !cell.is_empty()).count();
        // Above the header may stand titles, and headings for groups of columns. Its corner may be empty.
        let most = rows.iter().map(filled).max().unwrap_or(0);
        let is_header = |row: &GridRow| {
            let mut cells = row.cells.iter().filter(|cell| !cell.is_empty());
            let first = cells.next();
            filled(row) + usize::from(row.cells[0].is_empty()) >= most && cells.any(|cell| Some(cell) != first)
        };
        let has_cells = |row: &GridRow| filled(row) > 1;
        let is_rule = |row: &GridRow| {
            filled(row) + 1 >= most.min(4) && row.cells.iter().any(|cell| is_test(cell) || cell.parse::<i64>().is_ok())
        };
        let above_rules = &rows[..rows.iter().position(|row| has_cells(row) && is_rule(row)).unwrap_or(rows.len())];
        let found = above_rules.iter().position(is_header).or_else(|| above_rules.iter().position(has_cells));
        let Some(found) = found.filter(|found| found + 1 < rows.len()) else {
            return refuse(None, "this is not a decision table: there is no header with rules below it", LAYOUT);
        };
        let (mut below, titles) = (rows.split_off(found), rows.iter().map(|row| row.cells.join(" ").trim().to_owned()));
        let titles = titles.filter(|title| title != "sep=").collect();
        let header = below.remove(0);
        let mut table = DecisionTable { header, rows: below, titles, separator, names: None, inputs: 0..0, answer: 0 };
        if let Some(title) = rows.iter().find(|row| names_other_policy(&row.cells.join(" "))) {
            let column = title.cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
            let help = "put the rules in the order in which they win, and remove this title";
            return refuse(
                table.position(title, column),
                "this title names a hit policy that is not first match",
                help,
            );
        }
        table.check_cells()?;
        table.assign_columns(options.label.as_deref())?;
        Ok(table)
    }

    fn position(&self, row: &GridRow, column: usize) -> Position {
        match self.separator {
            Some(_) => Position::Field { line: row.line, column: column + 1 },
            None => Position::Cell { row: row.line, column: column + 1 },
        }
    }

    fn check_cells(&self) -> Outcome<()> {
        let width = self.header.cells.len();
        let is_padded = |row: &GridRow| row.cells.len() == width + 1 && row.cells[width].is_empty();
        let are_padded = self.rows.len() > 1 && self.rows.iter().all(is_padded);
        for row in std::iter::once(&self.header).chain(&self.rows) {
            if let Some(column) = row.cells.iter().position(|cell| cell.contains(char::REPLACEMENT_CHARACTER)) {
                return refuse(self.position(row, column), "this is not UTF-8 text", "save the table as UTF-8 or xlsx");
            } else if row.cells.len() != width && !are_padded {
                let message = format!("the header has {width} cells, and this row has {}", row.cells.len());
                let help =
                    "give each rule a cell in every column, and put one that holds a comma between double quotes";
                return refuse(self.position(row, row.cells.len().min(width)), message, help);
            }
        }
        Ok(())
    }

    fn assign_columns(&mut self, label: Option<&str>) -> Outcome<()> {
        let headings =
            Vec::from_iter(self.header.cells.iter().map(|name| fold_name(name).trim_matches('_').to_owned()));
        let cells = |column: usize| self.rows.iter().map(move |row| row.cells[column].as_str());
        let first = (0..headings.len()).find(|&it| !headings[it].is_empty() || cells(it).any(|it| !it.is_empty()));
        let (first, mut seen) = (first.unwrap_or(0), HashSet::new());
        let heading = headings[first].as_str();
        let are_numbered = cells(first).zip(1..).all(|(cell, number): (_, usize)| cell.parse() == Ok(number));
        let are_names = cells(first).all(|cell| !is_test(cell) && !cell.is_empty() && seen.insert(cell));
        if OTHER_POLICIES.contains(&heading) && (are_numbered || heading.len() > 2 && are_names) {
            let message = format!("the hit policy {} is not first match", quoted(&self.header.cells[first]));
            let help = "put the rules in the order in which they win, and head this column `Rule`";
            return refuse(self.position(&self.header, first), message, help);
        }
        let has_names = heading.starts_with("rule") && RULE_NAMES.contains(&heading)
            || RULE_NAMES.contains(&heading) && are_names
            || FIRST_MATCH_POLICIES.contains(&heading) && are_numbered;
        let start = first + usize::from(has_names);
        let is_beside = |column: &usize| {
            let heading = headings[*column].as_str();
            REASONS.contains(&heading)
                || REMARKS.contains(&heading)
                || heading.starts_with("rule") && RULE_NAMES.contains(&heading)
        };
        let labelled = label.and_then(|label| headings.iter().rposition(|heading| *heading == fold_name(label)));
        let after_first = || (start + 1..headings.len()).rev();
        let last =
            after_first().find(|it| !is_beside(it)).or_else(|| after_first().rfind(|&it| !headings[it].is_empty()));
        let Some(answer) = labelled.or(last).filter(|&answer| answer > start) else {
            return refuse(self.position(&self.header, start), "the table has no input before its answer", LAYOUT);
        };
        let is_unnamed =
            |&column: &usize| self.header.cells[column].is_empty() && cells(column).any(|it| !it.is_empty());
        if let Some(column) = (start..answer).find(is_unnamed) {
            let help = "head it with the name of the column that it tests";
            return refuse(self.position(&self.header, column), "this column has no name", help);
        }
        (self.names, self.inputs, self.answer) = (has_names.then_some(first), start..answer, answer);
        Ok(())
    }

    pub fn input_names(&self) -> Vec<&str> {
        self.header.cells[self.inputs.clone()].iter().map(String::as_str).filter(|name| !name.is_empty()).collect()
    }

    pub fn output(&self) -> &str {
        &self.header.cells[self.answer]
    }

    /// A test may compare its input with any of `columns`.
    pub fn rules(&self, columns: &[&str], options: &ReadOptions) -> Outcome<Rules> {
        let columns = columns.iter().copied().chain(self.input_names()).map(fold_name).collect();
        let reader = CellReader { columns, decimal: options.decimal, separator: self.separator };
        let mut branches = Vec::new();
        for row in &self.rows {
            let mut conditions = Vec::new();
            for column in self.inputs.clone() {
                let (input, at) = (&self.header.cells[column], self.position(row, column));
                conditions.extend(reader.condition(input, &row.cells[column], at)?);
            }
            let (written, at) = (&row.cells[self.answer], self.position(row, self.answer));
            if written.is_empty() || is_test(written) {
                let message = format!("this rule has no answer under {}", quoted(self.output()));
                return refuse(at, message, "write its class there, or name the answers' column with {label}");
            }
            let name = self.names.map(|column| row.cells[column].clone()).filter(|name| !name.is_empty());
            let (mut because, mut comments) = (None, Vec::new());
            let beside = self.header.cells.iter().zip(&row.cells).skip(self.answer + 1);
            for (heading, cell) in beside.filter(|(_, cell)| !cell.is_empty() && *cell != "-") {
                match fold_name(heading).as_str() {
                    it if REASONS.contains(&it) && because.is_none() => because = Some(cell.clone()),
                    it if REMARKS.contains(&it) => comments.push(cell.clone()),
                    _ => comments.push(format!("{heading}: {cell}")),
                }
            }
            branches.push(Branch { conditions, answer: reader.answer(written, at)?, name, because, comments });
        }
        Ok(Rules { output: Some(self.output().to_owned()), branches, comments: self.titles.clone() })
    }
}

/// As `Hit policy: COLLECT` does.
fn names_other_policy(title: &str) -> bool {
    let title = fold_name(title).replace("hitpolicy", "hit_policy").replace("policy_is_", "policy_");
    let Some((_, named)) = title.split_once("hit_policy") else { return false };
    let named = named.trim_start_matches(|it: char| !it.is_alphanumeric());
    OTHER_POLICIES.iter().filter_map(|it| named.strip_prefix(it)).any(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// Whether a cell is plainly a test, and so neither a heading nor an answer.
fn is_test(cell: &str) -> bool {
    let is_range = cell.starts_with(['[', '(', ']']) && cell.contains("..");
    cell == "-" || is_range || cell.starts_with(['<', '>', '≤', '≥', '=']) || cell.starts_with("not(")
}
